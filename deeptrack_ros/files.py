"""Writing files without losing any, and so that a reader never meets half of one."""

import hashlib
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from deeptrack_ros.errors import InputError


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A private folder, from which a file moves into `parent` in one step."""
    parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=parent, prefix=".partial-") as folder:
        yield Path(folder)


@contextmanager
def written_whole(destination: Path) -> Iterator[Path]:
    """Yield a scratch path; it becomes `destination` if the block ends well."""
    with scratch_folder(destination.parent) as folder:
        yield folder / destination.name
        (folder / destination.name).replace(destination)


def digest_of(files: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()[:16]


def refuse_to_overwrite(
    files: Sequence[Path], source: Path, overwrite: bool, bag: Path | None = None
) -> None:
    """Check before any work is done that every output can be written, and loses nothing."""
    taken = [source.expanduser().resolve()]
    for output in [*files, *([bag] if bag else [])]:
        if any(path.is_relative_to(output.resolve()) for path in taken):
            raise InputError(f"{output} is named twice; each output needs a place of its own")
        if (output.exists() if output is bag else output.is_file()) and not overwrite:
            raise InputError(f"{output} exists; choose another name, or add --overwrite")
        if not output.parent.is_dir():
            raise InputError(f"cannot write {output}: there is no folder {output.parent}")
        taken.append(output.resolve())
    if bag and bag.exists() and not (bag.is_dir() and all(map(_is_of_a_bag, bag.iterdir()))):
        raise InputError(f"{bag} is not just a bag, so it is not replaced; choose another name")


def remove_bag(folder: Path) -> None:
    if folder.exists():
        for file in filter(_is_of_a_bag, folder.iterdir()):
            file.unlink()
        folder.rmdir()


def _is_of_a_bag(file: Path) -> bool:
    return file.name == "metadata.yaml" or file.suffix in (".db3", ".mcap")
