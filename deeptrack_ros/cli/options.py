"""Command-line options, made from the trackers' declared settings."""

import argparse
import re
from collections.abc import Collection, Iterable
from typing import Any

from deeptrack_ros.settings import Declaration, Group, Settings
from deeptrack_ros.trackers import TRACKER_CHOICE, TRACKERS

MOST_USED = ("preset", "device")
METAVARS = {int: "N", float: "X", str: "TEXT"}


def add_setting_options(parser: argparse.ArgumentParser, common: Any = None) -> None:
    """A group for each set of trackers that share settings. `common` takes the most used."""
    groups: dict[tuple[str, ...], Any] = {}
    for name, by_tracker in sorted(_declarations().items(), key=lambda pair: _rank(pair[1])):
        first, owners = next(iter(by_tracker.values())), tuple(by_tracker)
        defaults = ", ".join(f"{d.default!r} for {kind}" for kind, d in by_tracker.items())
        if len({declaration.default for declaration in by_tracker.values()}) == 1:
            defaults = repr(first.default)
        if owners not in groups:
            whose = "every tracker" if len(owners) == len(TRACKERS) else ", ".join(owners)
            groups[owners] = parser.add_argument_group(f"settings of {whose}")
        _add_option(
            common if common and name in MOST_USED else groups[owners], name, first, defaults
        )


def add_group(parser: argparse.ArgumentParser, title: str, settings: type[Settings]) -> None:
    group = parser.add_argument_group(title)
    for name, declaration in settings.declarations().items():
        _add_option(group, name, declaration, repr(declaration.default))


def given_group(arguments: argparse.Namespace, settings: type[Group]) -> Group:
    return settings.from_values(_given(arguments, settings.declarations()))


def given_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    return _given(arguments, _declarations())


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1, not {text!r}")
    return int(text)


def seconds(text: str) -> float:
    """From 90, 1:30 or 0:01:30."""
    if not re.fullmatch(r"(\d+:){0,2}(\d+\.?\d*|\.\d+)", text):
        raise argparse.ArgumentTypeError(f"expected seconds, or a time like 1:30, not {text!r}")
    return sum(float(part) * 60**place for place, part in enumerate(text.split(":")[::-1]))


def _rank(owners: Collection[str]) -> tuple[bool, int]:
    return TRACKER_CHOICE.default not in owners, -len(owners)


def _given(arguments: argparse.Namespace, names: Iterable[str]) -> dict[str, Any]:
    values = {name: getattr(arguments, name) for name in names}
    return {name: value for name, value in values.items() if value is not None}


def _add_option(group: Any, name: str, declaration: Declaration, default: str) -> None:
    option: dict[str, Any] = {"action": argparse.BooleanOptionalAction}
    if (kind := type(declaration.default)) is not bool:
        option = {"type": kind, "metavar": "NAME" if declaration.choices else METAVARS[kind]}
    text = f"{declaration.description} Takes {declaration.allowed}; default {default}."
    if default == "''" and not declaration.choices:
        text = declaration.description.replace("Empty:", "Default:")
    group.add_argument(f"--{name.replace('_', '-')}", help=text.replace("%", "%%"), **option)


def _declarations() -> dict[str, dict[str, Declaration]]:
    """For each setting's name, its declaration in each tracker that has it."""
    found: dict[str, dict[str, Declaration]] = {}
    for tracker, kind in TRACKERS.items():
        for name, declaration in kind.settings.declarations().items():
            found.setdefault(name, {})[tracker] = declaration
    return found
