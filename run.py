"""Run the demo or the tests from a fresh clone. What they need is installed in .venv, beside this file.

python run.py demo
python run.py test [PYTEST ARGUMENTS]
"""

import argparse
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
PYTHON = ROOT / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def module(*arguments: str) -> None:
    if status := subprocess.call([PYTHON, "-m", *arguments], cwd=ROOT):
        sys.exit(status)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("job", choices=["demo", "test"])
    parser.add_argument("rest", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    if not (3, 11) <= sys.version_info[:2] <= (3, 13):
        sys.exit("Run this with Python 3.11, 3.12 or 3.13: slicer-core has no wheels for other versions.")
    if not PYTHON.exists():
        venv.create(ROOT / ".venv", with_pip=True)
    extra = "cli" if options.job == "demo" else "cli,dev"
    module("pip", "install", "--quiet", "--disable-pip-version-check", "--editable", f".[{extra}]")
    if options.job == "demo":
        sys.exit(subprocess.call([PYTHON.with_stem("nerve-tracker"), "demo", *options.rest]))
    else:
        module("ruff", "check")
        module("ruff", "format", "--check")
        module("mypy")
        module("pytest", *options.rest)
