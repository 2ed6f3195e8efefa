"""`nerve-tracker segment`."""

from argparse import Namespace

from ..exemplars import load_model
from .exemplar_table import WARM_UP
from .output import OutputFolder, quiet
from .track import RESULT_FILES, wait_for, warming_worker


def run(options: Namespace) -> None:
    inputs = [path for path in (options.image, options.model, options.seeds, options.contact) if path]
    folder = OutputFolder(options.out, RESULT_FILES, options.overwrite, inputs)
    model = load_model(options.model)
    with warming_worker(WARM_UP) as (worker, warm_up):
        from ..scene import Tracker, files
        from ..scene.nodes import remove_node
        from . import results
        from .contacts import load_contacts

        scene = files.new_scene()
        with quiet():
            scan = files.load_volume(scene, options.image, options.series)
            ends = files.load_markups(scene, options.seeds)
            contacts = load_contacts(files.new_scene(), options.contact, options.contact_segment)
        wait_for(warm_up)
        output = Tracker(worker).track(scan, ends, name=options.name, model=model)
    remove_node(ends)
    with folder.writing() as staging, quiet():
        facts = results.write(output, staging, {"Scan": str(options.image)} if options.identify else None, contacts)
    print(results.describe(facts, folder.path))
