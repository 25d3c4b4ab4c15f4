"""Command-line options, made from the trackers' declared settings."""

import argparse
from collections.abc import Iterable
from typing import Any

from deeptrack_ros.settings import Declaration, Group, Settings
from deeptrack_ros.trackers import TRACKERS


def add_setting_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("tracker settings")
    for name, by_tracker in _declarations().items():
        first = next(iter(by_tracker.values()))
        if len(by_tracker) == len(TRACKERS) and len(set(by_tracker.values())) == 1:
            defaults = repr(first.default)
        else:
            defaults = ", ".join(f"{d.default!r} for {kind}" for kind, d in by_tracker.items())
        _add_option(group, name, first, defaults)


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


def _given(arguments: argparse.Namespace, names: Iterable[str]) -> dict[str, Any]:
    values = {name: getattr(arguments, name) for name in names}
    return {name: value for name, value in values.items() if value is not None}


def _add_option(group: Any, name: str, declaration: Declaration, default: str) -> None:
    option: dict[str, Any] = {"type": type(declaration.default)}
    if isinstance(declaration.default, bool):
        option = {"action": argparse.BooleanOptionalAction}
    text = f"{declaration.description} Takes {declaration.allowed}; default {default}."
    group.add_argument(f"--{name.replace('_', '-')}", help=text.replace("%", "%%"), **option)


def _declarations() -> dict[str, dict[str, Declaration]]:
    """For each setting's name, its declaration in each tracker that has it."""
    found: dict[str, dict[str, Declaration]] = {}
    for tracker, kind in TRACKERS.items():
        for name, declaration in kind.settings.declarations().items():
            found.setdefault(name, {})[tracker] = declaration
    return found
