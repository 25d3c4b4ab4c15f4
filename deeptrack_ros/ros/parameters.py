"""Declares settings as ROS parameters, and checks what the user gave."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.node import Node
from rclpy.parameter import Parameter

from deeptrack_ros.errors import SettingError
from deeptrack_ros.settings import Declaration, Group, Settings, refuse_unknown

ROS_OWN_PARAMETERS = ("use_sim_time", "start_type_description_service", "qos_overrides.")


class ConfiguredNode(Node):
    """A node whose parameters are `Settings`, and which refuses a name that is not among them."""

    def __init__(self, name: str, **options: Any) -> None:
        # Declaring every override is rclpy's only public way to learn of a misspelt one.
        super().__init__(name, automatically_declare_parameters_from_overrides=True, **options)
        self._given = {
            key: self.get_parameter(key).value
            for key in self.get_parameters_by_prefix("")
            if not key.startswith(ROS_OWN_PARAMETERS)
        }
        for key in self._given:
            self.undeclare_parameter(key)
        self._known: dict[str, Declaration] = {}

    def declare_settings(self, group: type[Group]) -> Group:
        declarations = group.declarations()
        settings = group.from_values(
            {
                name: _as_declared(self._given[name], declaration)
                for name, declaration in declarations.items()
                if name in self._given
            }
        )
        self._declare(settings)
        return settings

    def refuse_other_parameters(self) -> None:
        refuse_unknown(self._given, self._known)

    def on_changes(self, apply: Callable[[Mapping[str, Any]], None]) -> None:
        """`apply` gets the new values of live settings, once all of them have been checked."""

        def check(parameters: list[Parameter]) -> SetParametersResult:
            known = ((p, self._known[p.name]) for p in parameters if p.name in self._known)
            try:
                apply({p.name: d.check(p.name, _as_declared(p.value, d)) for p, d in known})
            except SettingError as error:
                return SetParametersResult(successful=False, reason=str(error))
            return SetParametersResult(successful=True)

        self.add_on_set_parameters_callback(check)

    def _declare(self, settings: Settings) -> None:
        declarations = settings.declarations()
        for name, value in asdict(settings).items():
            self.declare_parameter(name, value, _describe(declarations[name]), ignore_override=True)
            self._known[name] = declarations[name]


def _as_declared(value: Any, declaration: Declaration) -> Any:
    """Undo YAML's guess where text was meant: a webcam's number, or a box as a list."""
    if not isinstance(declaration.default, str) or isinstance(value, str):
        return value
    if value is None:  # An empty list.
        return ""
    return ",".join(map(str, value)) if isinstance(value, Sequence) else str(value)


def _describe(declaration: Declaration) -> ParameterDescriptor:
    descriptor = ParameterDescriptor(
        description=declaration.description,
        additional_constraints=declaration.allowed,
        read_only=not declaration.live,
        # So that 2 is taken for 2.0, and 0 for a class named "0".
        dynamic_typing=declaration.live,
    )
    if declaration.limits:
        low, high = map(type(declaration.default), declaration.limits)
        if isinstance(declaration.default, int):
            descriptor.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
        else:
            descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
    return descriptor
