"""Command-line options, made from the trackers' declared settings."""

import argparse
from typing import Any

from deeptrack_ros.settings import Declaration
from deeptrack_ros.trackers import TRACKERS


def add_setting_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("tracker settings")
    for name, by_tracker in _declarations().items():
        first = next(iter(by_tracker.values()))
        if len(by_tracker) == len(TRACKERS) and len(set(by_tracker.values())) == 1:
            defaults = repr(first.default)
        else:
            defaults = ", ".join(f"{d.default!r} for {kind}" for kind, d in by_tracker.items())
        option: dict[str, Any] = {"type": type(first.default)}
        if isinstance(first.default, bool):
            option = {"action": argparse.BooleanOptionalAction}
        text = f"{first.description} Takes {first.allowed}; default {defaults}."
        group.add_argument(f"--{name.replace('_', '-')}", help=text.replace("%", "%%"), **option)


def given_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    values = {name: getattr(arguments, name) for name in _declarations()}
    return {name: value for name, value in values.items() if value is not None}


def _declarations() -> dict[str, dict[str, Declaration]]:
    """For each setting's name, its declaration in each tracker that has it."""
    found: dict[str, dict[str, Declaration]] = {}
    for tracker, kind in TRACKERS.items():
        for name, declaration in kind.settings.declarations().items():
            found.setdefault(name, {})[tracker] = declaration
    return found
