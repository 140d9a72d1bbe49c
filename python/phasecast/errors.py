"""The two errors that phasecast raises."""


class InputError(ValueError):
    """The input cannot be used. The message names the cause, the place and the way out.

    It is a `ValueError`.

    Examples
    --------
    >>> import phasecast as pc
    >>> pc.fit([1, 2, 3])
    Traceback (most recent call last):
    phasecast.errors.InputError: The record is too short: phasecast needs at least 16 samples in a row, and there are 3.
    """


class LimitError(RuntimeError):
    """The request passes a stated limit. The message names the setting to change.

    It is a `RuntimeError`, and comes before the work starts.

    Examples
    --------
    >>> import phasecast as pc
    >>> pc.fit(range(100), method=pc.Flow(degree=9))
    Traceback (most recent call last):
    phasecast.errors.LimitError: degree is 9, and the limit is 4. Lower it.
    """
