"""Results that appear whole or not at all, and a terminal free of the readers' chatter."""

import os
import shutil
import sys
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import InputError


class OutputFolder:
    """Refuses at once, before any work, a folder where writing `names` would destroy something."""

    def __init__(self, path: Path, names: Collection[str], overwrite: bool, inputs: Collection[Path] = ()) -> None:
        self.path, self._names, self._overwrite = path, names, overwrite
        self._inputs = [source for source in inputs if source.exists()]
        self._check()

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Give a hidden folder to write into. Only if all goes well do its files move into place."""
        target = self.path.resolve()
        staging = next(p for p in (target, *target.parents) if p.is_dir()) / f".nerve-tracker-{uuid.uuid4().hex[:8]}"
        try:
            staging.mkdir()
        except OSError as error:
            raise InputError(f"Cannot write to {self.path} ({error.strerror}). Choose another folder.") from error
        try:
            yield staging
            self._check()  # another run may have finished meanwhile
            if target.is_dir():
                self._swap(staging, target)
            else:
                target.parent.mkdir(parents=True, exist_ok=True)
                staging.rename(target)
        finally:
            shutil.rmtree(staging, ignore_errors=True)

    def _swap(self, staging: Path, target: Path) -> None:
        """The earlier results leave before the new ones come, so the two never mix. A failure puts them back."""
        earlier = staging / ".earlier"
        earlier.mkdir()
        moves = [(target / name, earlier / name) for name in self._names if (target / name).exists()]
        moves += [(staging / name, target / name) for name in self._names]
        begun = []
        try:
            for source, destination in moves:
                begun.append((source, destination))
                source.replace(destination)
        except BaseException:  # Ctrl-C, or on Windows a table that is open in a spreadsheet
            for source, destination in reversed(begun):
                if not source.exists() and destination.exists():
                    destination.replace(source)
            raise

    def _check(self) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file. Give a folder as --out.")
        for present in (self.path / name for name in self._names if (self.path / name).exists()):
            if present.is_dir() or any(map(present.samefile, self._inputs)):
                raise InputError(f"A result would replace {present}, which is not one. Choose another --out.")
            if not self._overwrite:
                raise InputError(f"{present} exists. Choose another --out, or add --overwrite.")


@contextmanager
def quiet() -> Iterator[None]:
    """Silence VTK, ITK and the archive library, which write straight to the terminal. Their failures are raised."""
    for stream in (sys.stdout, sys.stderr):
        stream.flush()
    saved = {number: os.dup(number) for number in (1, 2)}
    with Path(os.devnull).open("wb") as nowhere:
        for number in saved:
            os.dup2(nowhere.fileno(), number)
    try:
        yield
    finally:
        for number, original in saved.items():
            os.dup2(original, number)
            os.close(original)
