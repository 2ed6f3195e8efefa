"""The commands and their options."""

from argparse import ArgumentParser, Namespace
from dataclasses import fields
from pathlib import Path

from .. import __version__
from ..tracking import Settings

_SETTINGS = {
    "min_diameter_mm": "the least width of the nerve at the seeds",
    "max_diameter_mm": "the greatest width of the nerve",
    "max_length_mm": "how far to follow the nerve beyond the clicks, each way",
    "max_gap_mm": "how far to look across a stretch where the nerve is not seen",
    "particles": "particles drawn at each step",
    "kept": "particles that survive each step",
}
_SERIES = "the number or description of a DICOM series, if the folder holds several"
_STUDY_SERIES = "a DICOM series to use, by number or description. Repeat it for more: the first is traced"


def parser() -> ArgumentParser:
    """`options.command` names the module of this package whose `run` does the work."""
    main = ArgumentParser(prog="nerve-tracker", description="Segment spinal nerves in MRI. For research use only.")
    main.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = main.add_subparsers(dest="command", required=True, metavar="COMMAND")

    demo = commands.add_parser("demo", help="track a root in the simulated sample scan")
    demo.add_argument("--canals", action="store_true", help="write simulated canals to try train and segment on")
    _add_output(demo, required=False, about="where to write (default: a new folder here)")

    track = commands.add_parser("track", help="segment one nerve from two clicks")
    track.add_argument("image", type=Path, metavar="IMAGE", help="the scan: NRRD, NIfTI, MetaImage or a DICOM folder")
    track.add_argument("--series", metavar="N", action="append", default=[], help=_STUDY_SERIES)
    track.add_argument("--seeds", type=Path, metavar="FILE", required=True, help="markups: two points on the nerve")
    track.add_argument("--picks", type=Path, metavar="FILE", help="markups: further points on it")
    track.add_argument("--region", type=Path, metavar="FILE", help="markups: an ROI that bounds the search")
    track.add_argument("--name", default="", help='the name of the nerve, such as "L5 left"')
    _add_contact(track)
    _add_output(track, required=True, about="where to write")
    _add_tracking(track)

    batch = commands.add_parser("batch", help="track, measure and score the nerves that a table lists")
    batch.add_argument("table", type=Path, metavar="TABLE", help="CSV with the columns scan, seeds and name")
    batch.add_argument("--jobs", type=int, default=0, metavar="N", help="scans at a time (default: one for each core)")
    _add_output(batch, required=True, about="where to write, or to resume")
    _add_tracking(batch)

    train = commands.add_parser("train", help="learn a structure from labelled scans")
    _add_exemplars(train)
    train.add_argument("--out", type=Path, metavar="FILE", required=True, help="the model file to write")
    train.add_argument("--overwrite", action="store_true", help="replace that file")

    segment = commands.add_parser("segment", help="segment a trained structure from a click on each end")
    segment.add_argument("image", type=Path, metavar="IMAGE", help="the scan, as for track")
    segment.add_argument("--series", metavar="N", help=_SERIES)
    segment.add_argument("--model", type=Path, metavar="FILE", required=True, help="what train wrote")
    segment.add_argument("--seeds", type=Path, metavar="FILE", required=True, help="markups: a point on each end")
    segment.add_argument("--name", default="", help="the name of the structure")
    segment.add_argument("--identify", action="store_true", help="put the scan's path in the report and its tables")
    _add_contact(segment)
    _add_output(segment, required=True, about="where to write")

    validate = commands.add_parser("validate", help="score each labelled scan with a model of the others")
    _add_exemplars(validate)
    _add_output(validate, required=True, about="where to write the table and the plot")

    compare = commands.add_parser("compare", help="score a segmentation against a reference")
    compare.add_argument("segmentation", type=Path, metavar="SEGMENTATION", help="a .seg.nrrd file or a label map")
    compare.add_argument("reference", type=Path, metavar="REFERENCE", help="the same; its grid is the one used")
    compare.add_argument("--segment", metavar="NAME", help="a segment's name or label (default: all, merged)")
    compare.add_argument("--reference-segment", metavar="NAME", help="the same, for the reference")
    compare.add_argument("--json", action="store_true", help="print JSON instead of a table")
    return main


def settings_from(options: Namespace) -> Settings:
    """The tracker's settings among parsed options."""
    return Settings(**{name: getattr(options, name) for name in _SETTINGS})


def _add_tracking(command: ArgumentParser) -> None:
    command.add_argument("--identify", action="store_true", help="put the scan's path in the report and its tables")
    group = command.add_argument_group("advanced settings")
    for field in fields(Settings):
        if field.name in _SETTINGS:
            group.add_argument(
                f"--{field.name.replace('_', '-')}",
                type=int if field.type is int else float,
                default=field.default,
                metavar="N",
                help=f"{_SETTINGS[field.name]} (default: %(default)g)",
            )


def _add_contact(command: ArgumentParser) -> None:
    command.add_argument("--contact", type=Path, metavar="FILE", help="a mask, such as a disc, to measure contact with")
    command.add_argument("--contact-segment", metavar="NAME", help="its segment's name or label (default: all, merged)")


def _add_exemplars(command: ArgumentParser) -> None:
    command.add_argument("table", type=Path, metavar="TABLE", help="CSV with the columns scan and mask")
    command.add_argument("--localities", type=int, metavar="N", help="stretches to cut it into (default: automatic)")


def _add_output(command: ArgumentParser, required: bool, about: str) -> None:
    command.add_argument("--out", type=Path, metavar="DIR", required=required, help=about)
    command.add_argument("--overwrite", action="store_true", help="replace the results of an earlier run there")
