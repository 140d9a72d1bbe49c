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
    #: Stands between some of the cells, beside the usual separator.
    second_separator: str | None = None
    gap_marks: tuple[str, ...] = ()
    #: These are gaps if they lie far from a column's other values, or fill it.
    fill_values: tuple[float, ...] = ()

    @property
    def note(self) -> str:
        return f"Read in the layout of {self.name}."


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
    Layout(name="Arduino serial monitor", signature=r"^\d\d:\d\d:\d\d\.\d{3} -> ", second_separator=" -> "),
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
    interval=r"(?i)(?:\b(?:sampl(?:e|ing)|time|scan|log(?:ging)?)[ _|]?(?:interval|period|step)"
    r"|^\W*(?:dt|ts|delta[ _]?t))",
    rate=r"(?i)(?:\bsampl(?:e|ing)[ _|]?(?:rate|freq(?:uency)?)|^\W*(?:fs|srate|sfreq))",
)

_VALUE = (
    r"[ |]*(?:[(\[](?P<before>[^)\]\n]*)[)\]])?[ |:=]*(?P<number>[-+]?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?)(?![\d:])"
    r"[ |]?(?P<after>[^\W\d][\w/]*)?"
)
_PREFIXES = {
    "p": 1e-12,
    "n": 1e-9,
    "u": 1e-6,
    "µ": 1e-6,
    "μ": 1e-6,
    "m": 1e-3,
    "": 1,
    "k": 1e3,
    "K": 1e3,
    "M": 1e6,
    "G": 1e9,
}
_LONG_UNITS = {r"milliseconds?": 1e-3, r"microseconds?": 1e-6, r"min(?:ute)?s?": 60, r"h(?:ou)?r?s?": 3600}


@dataclass(frozen=True)
class Timing:
    """In seconds, if the file gives a unit."""

    interval: float
    start: float = 0.0


def recognise(preamble: str) -> Layout | None:
    return next((layout for layout in LAYOUTS if re.search(layout.signature, preamble, re.MULTILINE)), None)


def timing_in(preamble: str, layout: Layout | None = None) -> Timing | None:
    words = layout or _USUAL_WORDS
    rate = _setting(words.rate, preamble)
    interval = _setting(words.interval, preamble) or (1 / rate if rate else 0.0)
    return Timing(interval, _setting(words.start, preamble)) if 0 < interval < math.inf else None


def _setting(key: str | None, preamble: str) -> float:
    """Zero if it is not there."""
    if key is None or not (found := re.search(key + _VALUE, preamble, re.MULTILINE)):
        return 0.0
    value = float(found["number"].replace(",", ".")) * _size_of(found["before"] or found["after"] or "")
    return value if math.isfinite(value) else 0.0


def _size_of(unit: str) -> float:
    if found := re.fullmatch(r"(.?)(?i:s|secs?|hz|sa?/s|sps)", unit):
        return _PREFIXES.get(found[1], 1)
    return next((size for name, size in _LONG_UNITS.items() if re.fullmatch(name, unit, re.IGNORECASE)), 1)
