"""The two errors that phasecast raises."""


class InputError(ValueError):
    """The input cannot be used. The message names the cause, the place and the way out."""


class LimitError(RuntimeError):
    """The request passes a stated limit. The message names the setting to change."""
