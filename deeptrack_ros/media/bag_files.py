"""Which files make up a bag. What a file holds is judged by its first bytes, not by its name."""

import re
from pathlib import Path

from deeptrack_ros.files import in_natural_order
from deeptrack_ros.media.image_files import is_image

METADATA = "metadata.yaml"
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
MAGICS = {
    "sqlite3": b"SQLite format 3\0",
    "mcap": b"\x89MCAP0\r\n",
    "ros1": b"#ROSBAG V",
    "zstd": ZSTD_MAGIC,
}
# What sqlite keeps beside a database until a write is finished.
JOURNALS = ("-wal", "-journal")
STORAGE_NAME = r".*\.(db3|mcap|bag)(\.zstd|\.active)?"
PART_NAME = rf"{METADATA}(\.tmp)?|{STORAGE_NAME}(-wal|-journal|-shm)?"


def kind_of(file: Path) -> str | None:
    with file.open("rb") as stream:
        start = stream.read(16)
    return next((kind for kind, magic in MAGICS.items() if start.startswith(magic)), None)


def is_bag(path: Path) -> bool:
    if path.is_dir():
        has_images = any(map(is_image, path.iterdir()))
        signs = (path / METADATA).is_file(), bool(storage_files(path))
        return all(signs) if has_images else any(signs)
    return path.is_file() and (path.name == METADATA or _is_storage(path, by_content=True))


def is_of_a_bag(file: Path) -> bool:
    return bool(re.fullmatch(PART_NAME, file.name, re.IGNORECASE)) and not file.is_dir()


def storage_files(folder: Path) -> list[Path]:
    has_metadata = (folder / METADATA).is_file()
    visible = (f for f in folder.iterdir() if f.is_file() and not f.name.startswith("."))
    files = {file for file in visible if _is_storage(file, by_content=has_metadata)}
    # A recorder that was stopped while it compressed a file leaves both.
    return in_natural_order(files - {file.with_name(f"{file.name}.zstd") for file in files})


def _is_storage(file: Path, by_content: bool) -> bool:
    named = re.fullmatch(STORAGE_NAME, file.name, re.IGNORECASE)
    return bool(named or (by_content and kind_of(file)))
