"""Writing files without losing any, and so that a reader never meets half of one."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from deeptrack_ros.errors import InputError


@contextmanager
def written_whole(destination: Path) -> Iterator[Path]:
    """Yield a scratch path in a private folder; it becomes `destination` if the block ends well."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=destination.parent, prefix=".partial-") as folder:
        scratch = Path(folder) / destination.name
        yield scratch
        os.replace(scratch, destination)


def refuse_to_overwrite(outputs: Sequence[Path], source: Path, overwrite: bool) -> None:
    """Check before any work is done that every output can be written, and loses nothing."""
    taken = {source.expanduser().resolve()}
    for output in outputs:
        if output.resolve() in taken:
            raise InputError(f"{output} is named twice; each output needs a file of its own")
        if output.is_file() and not overwrite:
            raise InputError(f"{output} exists; choose another name, or add --overwrite")
        if not output.parent.is_dir():
            raise InputError(f"cannot write {output}: there is no folder {output.parent}")
        taken.add(output.resolve())
