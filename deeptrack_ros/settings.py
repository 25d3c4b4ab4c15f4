"""Declares a setting once; Python keywords, CLI options and ROS parameters all come from that."""

import difflib
import json
import numbers
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from typing import Any, TypeVar

from deeptrack_ros.errors import SettingError

Value = TypeVar("Value", bool, int, float, str)
Group = TypeVar("Group", bound="Settings")

RETIRED = {
    "without": "remove it; it only served to measure fusion's parts",
    "box_weights": "remove it; fusion has new networks, and fusion_weights takes retrained ones",
}
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


@dataclass(frozen=True)
class Declaration:
    """A setting's default, which also gives its type, and the values that it allows."""

    default: Any
    description: str
    limits: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()
    live: bool = False
    """Whether it can change while a node runs."""

    @property
    def allowed(self) -> str:
        """The values that the setting takes, in words."""
        if self.choices:
            return "one of " + ", ".join(self.choices)
        kind = _KINDS[type(self.default)]
        return f"{kind} from {self.limits[0]} to {self.limits[1]}" if self.limits else kind

    def check(self, name: str, given: Any) -> Any:
        """Return `given` in the setting's own type, or raise SettingError."""
        value = self._converted(given)
        if (
            type(value) is not type(self.default)
            or (self.limits and not self.limits[0] <= value <= self.limits[1])
            or (self.choices and value not in self.choices)
        ):
            raise SettingError(f"{name} must be {self.allowed}, not {given!r}")
        return value

    def _converted(self, value: Any) -> Any:
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if isinstance(value, str) and self.choices:
            return value.strip().lower()
        if isinstance(value, str) and not isinstance(self.default, str):
            with suppress(ValueError):  # A number or a flag in quotes; other text is refused later.
                value = json.loads(value.lower())
        if isinstance(value, numbers.Real) and not isinstance(value, bool):
            number = float(value)
            return int(number) if type(self.default) is int and number.is_integer() else number
        return value


def setting(
    default: Value,
    description: str,
    limits: tuple[float, float] | None = None,
    choices: Iterable[str] = (),
    live: bool = False,
) -> Value:
    """Declare a field of a `Settings` dataclass."""
    declaration = Declaration(default, description, limits, tuple(choices), live)
    return field(default=default, metadata={"declaration": declaration})


@dataclass(frozen=True)
class Settings:
    """A group of settings, which is valid once it exists."""

    def __post_init__(self) -> None:
        for name, declaration in self.declarations().items():
            object.__setattr__(self, name, declaration.check(name, getattr(self, name)))

    @classmethod
    def declarations(cls) -> dict[str, Declaration]:
        return {entry.name: entry.metadata["declaration"] for entry in fields(cls)}

    @classmethod
    def from_values(cls: type[Group], values: Mapping[str, Any]) -> Group:
        refuse_unknown(values, cls.declarations())
        return cls(**values)

    def changed(self: Group, values: Mapping[str, Any]) -> Group:
        """With those of the values that belong to this group."""
        return replace(
            self, **{name: values[name] for name in self.declarations() if name in values}
        )


def refuse_unknown(names: Iterable[str], known: Iterable[str]) -> None:
    """Raise SettingError for the first name that is not known, and offer the nearest that is."""
    known = sorted(known)
    for name in names:
        if name in RETIRED:
            raise SettingError(f"the setting {name!r} is gone: {RETIRED[name]}")
        if name not in known:
            raise SettingError(f"unknown setting {name!r}; {did_you_mean(name, known)}")


def did_you_mean(name: str, known: list[str]) -> str:
    nearest = difflib.get_close_matches(name, known, n=1) or difflib.get_close_matches(
        name.lower(), known, n=1
    )
    return f"did you mean {nearest[0]!r}?" if nearest else f"there are: {', '.join(known[:40])}"
