"""What is refused as too large, before any time or memory is spent on it."""

from deeptrack_ros.errors import InputError

SHORTEST_SIDE, LONGEST_SIDE = 2, 8192
MOST_PIXELS = 8192 * 4320
LONGEST_NAME = 128


def check_image_size(width: int, height: int) -> None:
    if min(width, height) < SHORTEST_SIDE:
        raise InputError(f"a {width}x{height} image is too small to hold a target")
    if max(width, height) > LONGEST_SIDE or width * height > MOST_PIXELS:
        raise InputError(f"a {width}x{height} image is past the limit, 8K (8192x4320)")


def check_name(kind: str, name: str) -> None:
    if len(name) > LONGEST_NAME:
        raise InputError(f"{kind} has {len(name)} characters; the limit is {LONGEST_NAME}")
