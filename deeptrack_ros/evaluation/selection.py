"""Chooses sequences by name, by pattern, or from a file of those."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from deeptrack_ros.errors import InputError
from deeptrack_ros.evaluation.annotations import read_text
from deeptrack_ros.evaluation.sequence import Sequence
from deeptrack_ros.settings import did_you_mean


def choose(dataset: list[Sequence], given: list[str]) -> list[Sequence]:
    """Each of `given` is names and patterns with commas between, or @ and a file of them."""
    names, wanted = [sequence.name for sequence in dataset], set()
    for place, pattern in _patterns(given):
        matches = [name for name in names if name == pattern or fnmatchcase(name, pattern)]
        matches = matches or [name for name in names if name.lower() == pattern.lower()]
        if not matches:
            advice = did_you_mean(pattern, names)
            raise InputError(f"{place}no sequence is named {pattern!r}; {advice}")
        wanted.update(matches)
    if not wanted:
        raise InputError(f"{' '.join(given)} names no sequence")
    return [sequence for sequence in dataset if sequence.name in wanted]


def _patterns(given: list[str]) -> Iterator[tuple[str, str]]:
    for text in given:
        if not text.startswith("@"):
            yield from (("", pattern) for pattern in text.split(","))
            continue
        path = Path(text[1:]).expanduser()
        for number, line in enumerate(read_text(path).splitlines(), 1):
            fields = (field.strip(' "\xa0') for field in re.split(r"[,;\t]", line))
            if not line.lstrip().startswith("#"):
                place = f"{path}, line {number} (a title or a comment starts with #): "
                yield from ((place, field) for field in fields if field)
