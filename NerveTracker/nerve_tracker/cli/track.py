"""`nerve-tracker track`."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from threading import Thread

from ..worker import Job, Worker
from .arguments import settings_from
from .output import OutputFolder, quiet

RESULT_FILES = (
    "nerves.seg.nrrd",
    "tube.vtk",
    "centerline.mrk.json",
    "scene.mrb",
    "preview.png",
    "summary.json",
    "report.html",
    "measures.csv",
    "profiles.csv",
)
_PATIENCE_SECONDS = 3.0


def run(options: Namespace) -> None:
    settings = settings_from(options)
    inputs = [path for path in (options.image, options.seeds, options.picks, options.region, options.contact) if path]
    folder = OutputFolder(options.out, RESULT_FILES, options.overwrite, inputs)
    with warming_worker() as (worker, warm_up), Worker() as reader:
        # A study takes longer to read and align than MRML takes to import, so the two go side by side.
        read = "nerve_tracker.dicom:read_study"
        study = reader.submit(read, options.image.absolute(), options.series) if options.image.is_dir() else None
        from ..scene import Tracker, files
        from ..scene.nodes import remove_node
        from . import results
        from .contacts import load_contacts

        scene = files.new_scene()
        with quiet():
            if study:
                scan, choice = files.add_reading(scene, study.result())
            else:
                scan, choice = files.load_scan(scene, options.image, options.series)
            seeds = files.load_markups(scene, options.seeds)
            picks = options.picks and files.load_markups(scene, options.picks)
            region = options.region and files.load_region(scene, options.region)
            contacts = load_contacts(files.new_scene(), options.contact, options.contact_segment)
        if choice:
            print("\n".join(["Series:", *choice]))
        wait_for(warm_up)
        Thread(target=import_module, args=["scipy.ndimage"]).start()  # for the report, while the worker tracks
        output = Tracker(worker).track(scan, seeds, picks, options.name, settings, region)
    for copied in (seeds, picks):
        remove_node(copied)
    with folder.writing() as staging, quiet():
        facts = results.write(output, staging, {"Scan": str(options.image)} if options.identify else None, contacts)
    print(results.describe(facts, folder.path))


@contextmanager
def warming_worker(warm_up: str = "nerve_tracker.tracking:warm_up") -> Iterator[tuple[Worker, Job]]:
    """A worker that loads the kernels on another core while this process imports MRML, which takes as long."""
    with Worker() as worker:
        yield worker, worker.submit(warm_up)


def wait_for(warm_up: Job) -> None:
    """Explain the wait if the kernels turn out not to be compiled yet."""
    if not warm_up.wait(_PATIENCE_SECONDS):
        print("Compiling the tracker. Only the first run needs this.", file=sys.stderr)
    warm_up.result()
