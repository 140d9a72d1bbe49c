"""What instruments and agencies say above their tables, where that cannot be seen from the table itself."""

import math
import re
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Layout:
    """The patterns are sought in a file's first lines, with the cells of each joined by "|".

    Those for `interval`, `rate` and `start` end where the number begins. A unit after it, or in brackets before it,
    is understood.
    """

    name: str
    signature: str
    #: Matches the line that names the columns.
    header: str | None = None
    interval: str | None = None
    rate: str | None = None
    start: str | None = None
    #: Matches a cell, as its first group, and what stands after it in place of the usual separator.
    second_separator: str | None = None
    gap_marks: tuple[str, ...] = ()
    #: These are gaps if they lie far from a column's other values, or fill it.
    fill_values: tuple[float, ...] = ()

    @property
    def note(self) -> str:
        return f"Read in the layout of {self.name}."


_SERIAL_STAMP = r"^\[?(?:\d{4}-\d\d-\d\d )?\d\d:\d\d:\d\d(?:\.\d+)?\]?"
_AFTER_SERIAL_STAMP = r"(?: -> | (?=[-+]?\d+\.?\d*[,;\t] ?[-+]?\d+\.))"

LAYOUTS = (
    Layout(
        name="Rigol DS",
        signature=r"\|Start\|Increment\|?$",
        header=r"\|Start\|Increment",
        start=r"Increment\|?\n(?:[A-Za-z]*\|)+",
        interval=r"Increment\|?\n(?:[A-Za-z]*\|)+[^|]+\|",
    ),
    Layout(name="Rigol MSO and DHO", signature=r"\btInc ?=", header=r"\btInc ?=", start=r"\bt0", interval=r"\btInc"),
    Layout(name="Keysight InfiniiVision", signature=r"^x-axis\|", header=r"^x-axis\|"),
    Layout(name="Keysight Infiniium", signature=r"^XInc", start=r"^XOrg", interval=r"^XInc"),
    Layout(name="Tektronix and Siglent", signature=r"^Record Length", interval=r"^Sample Interval\|(?:CH\d)?"),
    Layout(name="GW Instek", signature=r"^Memory Length", interval=r"^Sampling Period"),
    Layout(
        name="Yokogawa", signature=r"^HResolution", header=r"^TraceName\|", start=r"^HOffset", interval=r"^HResolution"
    ),
    Layout(name="LabVIEW", signature=r"^LabVIEW Measurement", header=r"^X_Value", start=r"^X0", interval=r"^Delta_X"),
    Layout(
        name="serial monitors",
        signature=rf"{_SERIAL_STAMP}{_AFTER_SERIAL_STAMP}",
        second_separator=rf"({_SERIAL_STAMP}){_AFTER_SERIAL_STAMP}",
    ),
    Layout(
        name="Campbell TOA5",
        signature=r"\ATOA5\|",
        header=r"^TIMESTAMP\||^RECORD\|",
        gap_marks=("INF", "-INF"),
        fill_values=(-7999, 7999, -6999, 6999),
    ),
    Layout(
        name="NOAA buoys",
        signature=r"\A#?YY(?:YY)?\|MM\|DD\|hh\|",
        header=r"^#?YY",
        gap_marks=("MM",),
        fill_values=(99, 999, 9999),
    ),
    Layout(
        name="USGS RDB",
        signature=r"^agency_cd\|site_no\|",
        header=r"^agency_cd\|",
        gap_marks=("Ice", "Eqp", "Ssn", "Dis", "Mnt", "Rat", "Bkw", "Fld"),
    ),
)
# For any other preamble, and for the scalars and attributes of a container.
_USUAL_WORDS = Layout(
    name="",
    signature="",
    interval=r"(?i)(?:\b(?:sampl(?:e|ing)|time|scan|log(?:ging)?)[ _|]?(?:interval|step)|\bsampl(?:e|ing)[ _|]?period"
    r"|^\W*(?:dt|ts|tinterval|delta[ _]?t))",
    rate=r"(?i)(?:\bsampl(?:e|ing)[ _|]?(?:rate|freq(?:uency)?)|^\W*(?:fs|srate|sfreq))",
)

_VALUE = (
    r"[ |]*(?:[(\[](?P<before>[^)\]\n]*)[)\]])?[ |:=,;]*"
    r"(?:(?P<grouped>[1-9]\d{0,2}(?:[ ,|]\d{3})+(?=[ |]?Hz))|(?P<number>[-+]?\d++(?:[.,]\d++)?(?:[eE][-+]?\d++)?))"
    r"(?![-:/.])[ |]?(?P<after>[^\W\d][\w/]*)?"
)
_PREFIXES = {"p": -12, "n": -9, "u": -6, "µ": -6, "μ": -6, "m": -3, "": 0, "k": 3, "K": 3, "M": 6, "G": 9}
_PREFIX = f"([{''.join(_PREFIXES)}]?)"
_LONG_UNITS = {
    r"seconds?": 1,
    r"milliseconds?": 1e-3,
    r"microseconds?": 1e-6,
    r"min(?:ute)?s?": 60,
    r"h(?:ou)?r?s?": 3600,
}


@dataclass(frozen=True)
class Timing:
    """In seconds, if the file gives a unit."""

    interval: float
    start: float = 0.0


def recognise(preamble: str) -> Layout | None:
    return next((layout for layout in LAYOUTS if re.search(layout.signature, preamble, re.MULTILINE)), None)


def timing_in(preamble: str, layout: Layout | None = None) -> Timing | None:
    words = layout or _USUAL_WORDS
    for key, is_rate in ((words.interval, False), (words.rate, True)):
        value, unit = _setting(key, preamble)
        if (found := _in_seconds(value, unit, is_rate)) is None and layout:
            # What follows the number in a known layout may be the next setting.
            found = _in_seconds(value, "", is_rate)
        if found and 0 < found < math.inf:
            start = _setting(words.start, preamble)[0]
            return Timing(found, start if math.isfinite(start) else 0.0)
    return None


def _setting(key: str | None, preamble: str) -> tuple[float, str]:
    """The number and its unit; zero if it is not there."""
    if key is None or not (found := re.search(key + _VALUE, preamble, re.MULTILINE)):
        return 0.0, ""
    number = re.sub(r"\D", "", found["grouped"]) if found["grouped"] else found["number"].replace(",", ".")
    return float(number), found["before"] or found["after"] or ""


def _in_seconds(value: float, unit: str, is_rate: bool) -> float | None:
    """A unit overrules the word, as loggers speak of a rate of 10 s. One that is not of time shows another setting."""
    if not value:
        return None
    if not unit:
        return 1 / value if is_rate else value
    if found := re.fullmatch(rf"{_PREFIX}(?i:hz|sps|(?:sa?|samples)/s(?:ec)?)", unit):
        return 10.0 ** -_PREFIXES[found[1]] / value
    if found := re.fullmatch(rf"{_PREFIX}(?i:s|secs?)", unit):
        return 10.0 ** _PREFIXES[found[1]] * value
    return next((size * value for name, size in _LONG_UNITS.items() if re.fullmatch(name, unit, re.IGNORECASE)), None)
