"""What a user has said about a table, and how a message asks for more."""

import bisect
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from phasecast import checks
from phasecast.errors import InputError

Column = str | int

#: As the value of `time`, `run` or `header`, says that there is none.
NONE = "none"
_SEPARATOR_NAMES = {"tab": "\t", "space": " "}


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The options of `pc.read`, checked. What is empty or None is to be found from the data."""

    columns: tuple[Column, ...] = ()
    inputs: tuple[Column, ...] = ()
    time: tuple[Column, ...] = ()
    run: tuple[Column, ...] = ()
    missing: tuple[str, ...] = ()
    separator: str | None = None
    decimal: str | None = None
    date_format: str | None = None
    zone: str | None = None
    encoding: str | None = None
    #: Line numbers, in order.
    skip: Sequence[int] = ()
    header: int | str | None = None
    sheet: Column | None = None

    @classmethod
    def checked(cls, **given: Any) -> "ReadOptions":
        for name in ("time", "header"):
            if given[name] is False:
                given[name] = NONE
        for name in ("columns", "inputs", "time", "run"):
            given[name] = _listed(given[name])
        given["missing"] = tuple(str(mark).strip() for mark in _listed(given["missing"]))
        checks.one_of("decimal", given["decimal"], (None, ".", ","))
        if given["header"] not in (None, NONE):
            given["header"] = checks.whole('header (a line counted from 1, or "none")', given["header"])
        if given["encoding"] is not None:
            _check_encoding(given["encoding"])
        if given["zone"] is not None:
            _check_zone(given["zone"])
        given["separator"], given["skip"] = _separator(given["separator"]), _lines(given["skip"])
        return cls(**given)

    @property
    def header_line(self) -> int:
        """Zero unless one was given."""
        return self.header if isinstance(self.header, int) else 0

    def skips(self, line: int) -> bool:
        at = bisect.bisect_left(self.skip, line)
        return at < len(self.skip) and self.skip[at] == line

    def may_be_a_row(self, line: int) -> bool:
        return not self.skips(line) and line > self.header_line


def in_python(**options: object) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in options.items())


def in_python_and_shell(**options: object) -> str:
    """Such as `time=[1, 2] (--time 1,2)`, ready to paste."""
    flags = []
    for name, value in options.items():
        items = list(map(str, value)) if isinstance(value, list) else [str(value)]
        flag = "--skip-lines" if name == "skip" and isinstance(value, list) else f"--{name.replace('_', '-')}"
        for text in items if name == "missing" else [",".join(items)]:
            flags.append(f"{flag}{'=' if text.startswith('-') else ' '}{shlex.quote(text)}")
    return f"{in_python(**options)} ({' '.join(flags)})"


def separator_name(separator: str) -> str:
    return {mark: name for name, mark in _SEPARATOR_NAMES.items()}.get(separator, separator)


def _listed(given: Any) -> tuple[Any, ...]:
    if given is None:
        return ()
    return tuple(given) if isinstance(given, range) or np.ndim(given) else (given,)


def _separator(given: str | None) -> str | None:
    separator = (_SEPARATOR_NAMES | {"\\t": "\t"}).get(given or "", given)
    if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
        raise InputError(f'The separator must be one character, "tab" or "space", not {separator!r}.')
    return separator


def _lines(skip: Any) -> Sequence[int]:
    if skip is None:
        return ()
    if isinstance(skip, range) or np.ndim(skip):
        return sorted({checks.whole("A line to skip", line) for line in skip})
    return range(1, checks.whole("skip", skip, minimum=0) + 1)[: checks.MAX_FILE_BYTES]


def _check_encoding(encoding: str) -> None:
    try:
        "".encode(encoding)
    except (LookupError, TypeError, ValueError):
        raise InputError(
            f'There is no encoding {encoding!r}. Examples are "utf-8", "cp1251" and "shift_jis".'
        ) from None


def _check_zone(zone: str) -> None:
    import pandas as pd

    try:
        pd.Timestamp(0, tz=str(zone))
    except (KeyError, ValueError, OSError):
        raise InputError(f'There is no time zone {zone!r}. Examples are "Europe/Berlin", "UTC" and "+02:00".') from None
