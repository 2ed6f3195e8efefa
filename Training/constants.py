"""Writing the package's fitted constants."""

import subprocess
import sys
from pathlib import Path

from nerve_tracker import fitted


def store(**values: object) -> None:
    """Change some, and write all as they now are."""
    vars(fitted).update(values)
    lines = (f"{name} = {value!r}\n" for name, value in vars(fitted).items() if name.isupper())
    Path(fitted.__file__).write_text(f'"""{fitted.__doc__}"""\n\n{"".join(lines)}', "utf-8")
    subprocess.run([sys.executable, "-m", "ruff", "format", "-q", fitted.__file__], check=True)
