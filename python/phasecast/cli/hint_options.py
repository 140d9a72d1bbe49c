"""The options --seasons, --bounds and --angles, as those of `pc.fit`."""

from typing import Any

from phasecast.errors import InputError

_NONE = "none"


def hints_from(
    seasons: list[str] | None = None, bounds: list[str] | None = None, angles: list[str] | None = None
) -> dict[str, Any]:
    hints: dict[str, Any] = {}
    if seasons:
        hints["seasons"] = list(map(_season, _listed(seasons)))
    if bounds:
        hints["bounds"] = dict(_limits(text) for text in bounds if text != _NONE)
    if angles:
        hints["angles"] = _listed(angles)
    return hints


def _listed(texts: list[str]) -> list[str]:
    return [part.strip() for text in texts if text != _NONE for part in text.split(",")]


def _season(text: str) -> str | float:
    try:
        return float(text)
    except ValueError:
        return text


def _limits(text: str) -> tuple[str, tuple[float | None, float | None]]:
    name, _, limits = text.rpartition("=")
    try:
        low, high = (float(limit) if limit.strip() else None for limit in limits.split(":"))
    except ValueError:
        raise InputError(f"--bounds takes NAME=LOW:HIGH, such as cases=0: or share=0:1, not {text!r}.") from None
    return name, (low, high)
