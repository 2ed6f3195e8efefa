"""`nerve-tracker train`."""

from argparse import Namespace

from ..errors import InputError
from .exemplar_table import read_cases, work_on
from .output import OutputFolder


def run(options: Namespace) -> None:
    cases, inputs = read_cases(options.table)
    if options.out.is_dir():
        raise InputError(f"{options.out} is a folder. Give a file as --out, such as canal.ntmodel.")
    folder = OutputFolder(options.out.parent, [options.out.name], options.overwrite, inputs)
    model = work_on(cases, "train", options.localities, "Training")
    with folder.writing() as staging:
        model.save(staging / options.out.name)
    length = model.locality_lengths_mm.sum(axis=1).mean()
    print(f"Trained on {model.exemplar_count} exemplars: {length:.0f} mm long, in {model.locality_count} localities.")
    print(f"The model is {options.out}. To see how accurate it is, run validate on the same table.")
