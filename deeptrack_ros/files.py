"""Ordering files, and writing them so that a failure is named and no reader meets half of one."""

import atexit
import errno
import hashlib
import logging
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from functools import cache
from pathlib import Path

from deeptrack_ros.errors import DeeptrackError

WHOLE_NUMBER = re.compile(r"(\d+)")
# 0.05 is one number, but 2024.01.05 is three.
ANY_NUMBER = re.compile(r"((?:^-)?(?:(?<!\d\.)\d+\.\d+(?!\.?\d)|\d+)(?:e[-+]\d\d$)?)")
NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG

logger = logging.getLogger(__name__)


def in_natural_order(files: Iterable[Path]) -> list[Path]:
    """2.png comes before 10.png, and 0.15.png before 0.2.png."""

    def key(file: Path, number: re.Pattern[str]) -> tuple[str | Decimal, ...]:
        parts = number.split(file.stem.lower())
        return tuple(Decimal(part) if index % 2 else part for index, part in enumerate(parts))

    files = sorted(files)
    # Beside take1.1, take1.10 is no decimal.
    are_decimals = len({key(f, ANY_NUMBER) for f in files}) == len({f.stem.lower() for f in files})
    return sorted(files, key=lambda file: key(file, ANY_NUMBER if are_decimals else WHOLE_NUMBER))


@contextmanager
def writing(place: object, *errors: type[Exception]) -> Iterator[None]:
    """Turns a failed write into an error that names its place. `errors` are a library's own."""
    caught: tuple[type[Exception], ...] = (OSError, *errors)
    try:
        yield
    except caught as error:
        cause = getattr(error, "strerror", None) or error
        raise DeeptrackError(f"cannot write {place}: {cause}") from error


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A private folder, from which a file moves into `parent` in one step."""
    with writing(f"in {parent}"):
        parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=parent, prefix=".partial-") as folder:
            yield Path(folder)


@contextmanager
def written_whole(destination: Path) -> Iterator[Path]:
    """Yield a scratch path; it becomes `destination` if the block ends well."""
    with scratch_folder(destination.parent) as folder, writing(destination):
        yield folder / destination.name
        (folder / destination.name).replace(destination)


def cache_folders(folder: Path) -> Iterator[Path]:
    """Where to look for a cached file. The last is where to put one that is in neither."""
    yield folder
    if (stand_in := writable(folder)) != folder:
        yield stand_in


def writable(folder: Path) -> Path:
    """`folder`, made if need be. If it is read-only, a stand-in that lasts until the exit."""
    with writing(f"in {folder}"):
        try:
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            return folder
        except OSError as error:
            if error.errno in NO_ROOM:
                raise
        return _stand_in(folder)


@cache
def _stand_in(folder: Path) -> Path:
    stand_in = Path(tempfile.mkdtemp(prefix="deeptrack-"))
    atexit.register(shutil.rmtree, stand_in, ignore_errors=True)
    logger.warning("%s cannot be written to; using %s until the exit", folder, stand_in)
    return stand_in


def digest_of(files: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()[:16]
