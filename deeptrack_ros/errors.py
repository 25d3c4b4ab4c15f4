"""Errors whose message is written for the user, and is shown without a traceback."""


class DeeptrackError(Exception):
    """Something that the user can put right."""


class InputError(DeeptrackError, ValueError):
    """A box, frame or file cannot be used."""


class SettingError(DeeptrackError, ValueError):
    """A setting is unknown, or its value is not allowed."""


class ModelError(DeeptrackError, RuntimeError):
    """The weights or the device are not available."""
