"""What kind of thing the text of one cell is."""

import enum
import re
from collections.abc import Iterable


class Kind(enum.Enum):
    BLANK = enum.auto()
    NUMBER = enum.auto()
    #: A number with a label or a unit, as in "ax:1.2" or "21.5 °C".
    QUANTITY = enum.auto()
    DATE = enum.auto()
    #: A time of day, or one that has elapsed.
    DURATION = enum.auto()
    TEXT = enum.auto()


#: Some programs put these around values.
WRAPPING = " \t\xa0'[]"
#: Stands for a workbook's formula that was never calculated.
UNCALCULATED = "=formula"
GAP_MARKS = ("", "NA", "N/A", "#N/A", "NaN", "-NaN", "NaT", "<NA>", "null", "None", "missing")

PLAIN_NUMBER = r"[-+]?\d++[.,]?+\d*+(?:[eE][-+]?\d++)?"
MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t(?:ember)?)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*"
TIME_OF_DAY = r"\d\d?:\d\d(?::\d\d(?:[.,:]\d+)?)?(?:\s?[ap]\.?m\.?)?"
#: A number's label and unit, and the number between them.
QUANTITY = re.compile(
    r"(?P<label>[^\W\d][\w ()/°-]{0,30}[:=]\s*|[$€£¥]\s?)?(?P<number>[-+−]?\d[\d.,]*(?:[eE][-+]?\d+)?)"
    r"(?P<unit>\s?(?:[%‰$€£¥]|°\s?[CF]?|[a-zA-ZµμΩ]{1,4}(?:/[a-zA-Z]{1,3}[²³23]?)?))?"
)

_GAP = "|".join(map(re.escape, GAP_MARKS))
# Also what spreadsheets and C libraries write for a failed sum, and marks such as "--" or Fortran's "****".
_BLANK = rf"{_GAP}|#[A-Z/0]+[!?]|-?nan\(\w+\)|-?1\.#(?:IND|QNAN)\d*|[-–—*.?_#+]+"
# Fortran writes D for E, and drops it from an exponent of three digits.
_NUMBER = r"[-+−]?\s?(?:[.,]?\d[\d.,'’\s]*(?:[ed][-+−]?\d+)?|\d?\.\d+[-+]\d{3}|inf(?:inity)?|∞)"
_DAY = (
    r"\d{1,4}(?P<mark>[-/]|\. ?)\d\d?(?P=mark)\d{1,4}|\d{4}[-/]\d\d?|\d\d?[-/]\d{4}|\d{4}-\d{3}"
    r"|\d{8}(?=[T\s]\d\d:?\d\d)|\d{4}[-\s]?[QMW]\d\d?|Q[1-4][-\s]\d{4}"
    rf"|(?:\d\d?(?:st|nd|rd|th)?\.?[-/\s]?)?{MONTH}\.?[-/\s]{{0,2}}(?:\d\d?(?:st|nd|rd|th)?,?[-/\s])?\d{{1,4}}"
    rf"|\d{{4}}[-/\s]{MONTH}(?:[-/\s]\d\d?)?"
)
_DATE = (
    rf"(?:{TIME_OF_DAY}\s|{WEEKDAY},?\s)?(?:{_DAY})"
    rf"(?:[T\s,_:-]{{1,3}}{TIME_OF_DAY}(?:\s?[A-Z]{{1,5}})?(?:\s?[-+]\d\d?:?\d{{0,2}})?(?:\s\d{{4}})?"
    r"|[T\s]\d{4,6}(?:\.\d+)?Z?)?"
)
_DURATION = rf"(?:-?\d+ days?,? \+?)?-?\d*{TIME_OF_DAY}(?:[.,]\d+)?|\d+ days?"
_PLAIN_NUMBER = re.compile(PLAIN_NUMBER)
_PATTERNS = {
    Kind.BLANK: re.compile(_BLANK, re.IGNORECASE),
    Kind.DATE: re.compile(_DATE, re.IGNORECASE),
    Kind.DURATION: re.compile(_DURATION, re.IGNORECASE),
    Kind.NUMBER: re.compile(_NUMBER, re.IGNORECASE),
    Kind.QUANTITY: QUANTITY,
}
# No value is this long, and the patterns need not be tried on a cell that is.
_LONGEST_VALUE = 80


def kind_of(cell: str) -> Kind:
    if len(cell) > _LONGEST_VALUE:
        return Kind.TEXT
    if _PLAIN_NUMBER.fullmatch(cell) or cell == UNCALCULATED:
        return Kind.NUMBER
    bare = cell.strip(WRAPPING)
    return next((kind for kind, pattern in _PATTERNS.items() if pattern.fullmatch(bare)), Kind.TEXT)


def is_blank(cell: str) -> bool:
    return bool(_PATTERNS[Kind.BLANK].fullmatch(cell.strip(WRAPPING)))


def is_value(cell: str) -> bool:
    return kind_of(cell) not in (Kind.BLANK, Kind.TEXT)


def is_word(cell: str) -> bool:
    """Text that is not a damaged value either."""
    return kind_of(cell) is Kind.TEXT and not re.match(r"\W{0,2}\d", cell)


def printed_precision(cells: Iterable[str]) -> float | None:
    """The last digit, if all show the same one; in seconds for times of day."""
    found = set()
    for cell in cells:
        if seconds := re.search(r"\d:\d\d(?::\d\d|(?=[.,]))(?:[.,](\d+))?", cell):
            found.add(len(seconds[1] or ""))
        # A lone zero is how many programs write a whole number, whatever its precision.
        elif decimals := re.fullmatch(r"[-+]?\d*[.,](\d\d+)", cell):
            found.add(len(decimals[1]))
        else:
            return None
    return 10.0 ** -found.pop() if len(found) == 1 else None
