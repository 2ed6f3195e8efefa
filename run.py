"""Run the demo or the tests from a fresh clone, whichever Python starts this.

python3 run.py demo
python3 run.py test [PYTEST ARGUMENTS]           ruff, mypy and pytest
python3 run.py test-arrays [PYTEST ARGUMENTS]    the array library's tests, installed on the newest Python

uv finds or fetches the Python that each job needs. It is installed in .uv, and the project in .venv, beside this file.
"""

import argparse
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
TOOLS = ROOT / ".uv" / ("Scripts" if os.name == "nt" else "bin")
NEWEST_PYTHON = "3.15"
IN_PARALLEL = "--numprocesses=2", "--dist=loadfile"


def call(*command: str | Path, cwd: Path = ROOT) -> None:
    # A pyenv shim that started this pins its own version for all children, which would hide the others from uv.
    environment = {name: value for name, value in os.environ.items() if name not in ("PYENV_VERSION", "PYENV_DIR")}
    if status := subprocess.call(command, cwd=cwd, env=environment):
        sys.exit(status)


def uv_run(*arguments: str) -> None:
    uv = TOOLS / ("uv.exe" if os.name == "nt" else "uv")
    if not uv.exists():
        venv.create(TOOLS.parent, clear=True, with_pip=True)
        call(TOOLS / "python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "uv")
    call(uv, "run", "--quiet", "--compile-bytecode", *arguments)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("job", choices=["demo", "test", "test-arrays"])
    parser.add_argument("rest", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    if options.job == "demo":
        uv_run("--extra=cli", "python", "-c", "")  # installs; the demo then writes where the user is
        call(ROOT / ".venv" / TOOLS.name / "nerve-tracker", "demo", *options.rest, cwd=Path.cwd())
    elif options.job == "test":
        for check in (
            ["ruff", "check"],
            ["ruff", "format", "--check"],
            ["mypy"],
            ["pytest", *IN_PARALLEL, *options.rest],
        ):
            uv_run("--extra=cli", "--extra=dev", *check)
    else:
        installed = "--isolated", "--no-editable", "--reinstall-package=nerve-tracker", f"--python={NEWEST_PYTHON}"
        uv_run(*installed, "--with=pytest-xdist", "pytest", "--arrays-only", *IN_PARALLEL, *options.rest)
