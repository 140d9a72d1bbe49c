"""What the rows of a table look like, and which lines are such rows."""

import enum
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from phasecast import checks
from phasecast.reading.cells import PLAIN_NUMBER, Kind, is_value, is_word, kind_of
from phasecast.reading.numerals import decimal_mark, to_numbers
from phasecast.reading.table import Line

COMMENT_MARKS = ("#", "%", "//")
# A column of numbers may be a clock if it runs one way in this share of its steps.
_ONE_WAY = 0.9
_RULE = re.compile(r"(?=.*[-=_~]{5})[-=_~+|:,;\s]+")


class Fit(enum.Enum):
    """How a line compares with the rows."""

    #: Blank, a comment or a rule.
    NOTHING = enum.auto()
    #: Only separators, and marks such as "-".
    EMPTY_ROW = enum.auto()
    ROW = enum.auto()
    #: As wide as a row, with something else in place of a value.
    DOUBTFUL = enum.auto()
    #: Values, but too few or too many.
    WRONG_WIDTH = enum.auto()
    #: A title, a header, a summary or a status message.
    WORDS = enum.auto()


@dataclass(frozen=True)
class Shape:
    #: What each column mostly holds.
    kinds: tuple[Kind, ...]
    #: A column that looks like a clock. A word there shows that a line is no sample.
    key: int | None
    #: The mark that the sampled numbers show to be decimal.
    decimal: str | None

    @classmethod
    def of(cls, sample: Sequence[Line]) -> "Shape | None":
        """None if the lines hold no values."""
        kinds = [(line.cells, list(map(kind_of, line.cells))) for line in sample if not is_comment(line)]
        widths: Counter[int] = Counter()
        for cells, own in kinds:
            widths[len(cells)] += len(own) - own.count(Kind.BLANK) - own.count(Kind.TEXT)
        if not widths.total():
            return None
        width = widths.most_common(1)[0][0]
        checks.within_limit("The number of columns", width, checks.MAX_FILE_COLUMNS, "Time must run down the rows.")
        rows = [(cells, own) for cells, own in kinds if len(cells) == width and set(own) - {Kind.BLANK, Kind.TEXT}]
        # The first lines may be a preamble of the same width.
        rows = rows[len(rows) // 3 :]
        cells_by_column = list(zip(*(cells for cells, _ in rows), strict=True))
        usual = [_usual_kind(column) for column in zip(*(own for _, own in rows), strict=True)]
        valued = [column for column, kind in enumerate(usual) if kind not in (Kind.BLANK, Kind.TEXT)]
        if not valued:
            # Every column is sparse.
            usual = [Kind.NUMBER if any(map(is_value, column)) else Kind.TEXT for column in cells_by_column]
            valued = [column for column, kind in enumerate(usual) if kind is Kind.NUMBER]
        decimal = decimal_mark(cell for c in valued if usual[c] is Kind.NUMBER for cell in cells_by_column[c])
        dated = [column for column in valued if usual[column] in (Kind.DATE, Kind.DURATION)]
        varying = next((column for column in valued if len(set(cells_by_column[column])) > 1), valued[0])
        key = dated[0] if dated else varying if _runs_one_way(cells_by_column[varying], decimal) else None
        return cls(tuple(usual), key if width > 1 else None, decimal)

    @property
    def width(self) -> int:
        return len(self.kinds)

    @cached_property
    def valued(self) -> list[int]:
        """The columns that mostly hold values."""
        return [column for column, kind in enumerate(self.kinds) if kind not in (Kind.BLANK, Kind.TEXT)]

    @cached_property
    def _plain_row(self) -> re.Pattern[str]:
        """Tells most rows at once, so that their cells need not be looked at one by one."""
        cells = {Kind.NUMBER: PLAIN_NUMBER, Kind.TEXT: r"\w.*", Kind.BLANK: ""}
        return re.compile("\n".join(cells.get(kind, "(?!)") for kind in self.kinds))

    def without_strays(self, cells: list[str]) -> list[str]:
        """The cells of a line that is too wide, if it is so only through empty ones."""
        if not any(cells[self.width :]):
            return cells[: self.width]
        filled = [cell for cell in cells if cell]
        return filled if len(filled) == self.width and Kind.BLANK not in self.kinds else cells

    def fit(self, line: Line) -> Fit:
        """Of a line that has no stray separators."""
        cells = line.cells
        if len(cells) == len(self.kinds) and self._plain_row.fullmatch("\n".join(cells)):
            return Fit.ROW
        if not any(cells):
            return Fit.EMPTY_ROW if len(cells) > 1 or line.text.strip() == '""' else Fit.NOTHING
        if is_comment(line) or _RULE.fullmatch(line.text):
            return Fit.NOTHING
        if len(cells) == self.width and not re.search(r"[\w∞]", "".join(cells)):
            return Fit.EMPTY_ROW
        present = [column for column in self.valued if column < len(cells)]
        misfits = [c for c in present if (kind := kind_of(cells[c])) is not self.kinds[c] and kind is not Kind.BLANK]
        beyond = cells[self.width :]
        # What follows a row is a remark, unless it has values or might be the rest of a sentence.
        is_remark = (
            not beyond or beyond[0].startswith(COMMENT_MARKS) or (self.width > 1 and not any(map(is_value, beyond)))
        )
        whole = len(present) == len(self.valued) and is_remark and not (beyond and misfits)
        values = sum(is_value(cells[column]) for column in present if column != self.key)
        if not misfits and whole:
            # A word beside empty cells is a padded title, or the label of a row with no values.
            is_lone_word = is_word(cells[0]) and not any(cells[1:])
            return Fit.ROW if not is_lone_word else Fit.DOUBTFUL if self.kinds[0] is Kind.TEXT else Fit.WORDS
        words = {cells[column] for column in misfits if is_word(cells[column])}
        # With digits it may be a date that is not understood, whose row must not be lost.
        if (
            self.key in misfits
            and cells[self.key] in words
            and not (whole and values and re.search(r"\d", cells[self.key]))
        ):
            return Fit.WORDS
        if not whole:
            return Fit.WORDS if not present or is_word(cells[present[0]]) or (words and not values) else Fit.WRONG_WIDTH
        # A failed sample has the same word in every column, and a message has different ones.
        is_sentence = not values and any(len(word.split()) > 2 for word in words)
        return Fit.WORDS if is_sentence or len(words) > max(values, 1) else Fit.DOUBTFUL


def is_comment(line: Line) -> bool:
    """#N/A and its like are values."""
    if not line.text.lstrip(' \t"').startswith(COMMENT_MARKS):
        return False
    first = line.cells[0] if line.cells else ""
    return not (first[1:2].isalpha() and kind_of(first) is Kind.BLANK)


def _usual_kind(kinds: Sequence[Kind]) -> Kind:
    counts = Counter(kinds)
    if 2 * counts.pop(Kind.BLANK, 0) > len(kinds):
        return Kind.BLANK
    # Marks for gaps may outnumber the values.
    counts[Kind.TEXT] //= 2 if len(counts) > 1 else 1
    return counts.most_common(1)[0][0]


def _runs_one_way(cells: Sequence[str], decimal: str | None) -> bool:
    numbers, _ = to_numbers(cells, decimal or ".")
    numbers = numbers[np.isfinite(numbers)]
    rising, falling = (numbers[1:] > numbers[:-1]).sum(), (numbers[1:] < numbers[:-1]).sum()
    return bool(max(rising, falling) > _ONE_WAY * (rising + falling))
