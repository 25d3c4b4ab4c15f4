"""Checks, before any work is done, that each output can be written and destroys nothing."""

from collections.abc import Sequence
from pathlib import Path

from deeptrack_ros.errors import InputError
from deeptrack_ros.media.bag_files import is_bag, is_of_a_bag
from deeptrack_ros.media.image_files import is_image


def refuse_to_overwrite(
    files: Sequence[Path], source: Path, overwrite: bool, bag: Path | None = None
) -> None:
    source = source.expanduser()
    taken = [source]
    for output in [*files, *([bag] if bag else [])]:
        if any(_is_or_holds(output, path) for path in taken):
            raise InputError(f"{output} is named twice; each output needs a place of its own")
        if _is_part_of(output, source):
            raise InputError(f"{output} would change the input, {source}; choose another place")
        if (output.exists() if output is bag else output.is_file()) and not overwrite:
            raise InputError(f"{output} exists; choose another name, or add --overwrite")
        if not output.parent.is_dir():
            raise InputError(f"cannot write {output}: there is no folder {output.parent}")
        if output is not bag and output.is_dir():
            raise InputError(f"cannot write {output}: it is a folder")
        taken.append(output)
    if bag and bag.exists() and not (bag.is_dir() and all(map(is_of_a_bag, bag.iterdir()))):
        raise InputError(f"{bag} is not just a bag, so it is not replaced; choose another name")


def remove_bag(folder: Path) -> None:
    if folder.exists():
        for file in filter(is_of_a_bag, folder.iterdir()):
            file.unlink()
        folder.rmdir()


def _is_or_holds(output: Path, path: Path) -> bool:
    """Links of both kinds are seen through."""
    both_exist = output.exists() and path.exists()
    return path.resolve().is_relative_to(output.resolve()) or (both_exist and output.samefile(path))


def _is_part_of(output: Path, source: Path) -> bool:
    place = output.resolve()
    if source.is_file():  # One file of a bag stands for the whole recording.
        return is_bag(source) and is_of_a_bag(place) and place.parent == source.resolve().parent
    if not source.is_dir():
        return False
    if is_bag(source):
        inside, parts = place.is_relative_to(source.resolve()), list(source.iterdir())
    else:
        inside = is_image(place) and place.parent == source.resolve()
        parts = list(filter(is_image, source.iterdir()))
    return inside or (output.exists() and any(_is_or_holds(output, part) for part in parts))
