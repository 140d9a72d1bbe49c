"""Where the rows of a table begin and end."""

import itertools
import re

from phasecast.errors import InputError
from phasecast.reading.cells import Kind, is_value, is_word, kind_of
from phasecast.reading.column_names import names_summary, names_time
from phasecast.reading.read_options import NONE, in_python_and_shell
from phasecast.reading.shape import Fit, is_comment
from phasecast.reading.sorted_lines import ENOUGH_LINES, IN_TABLE, SortedLines

#: Up to this many lines of values may lie apart from the table: cut ones, a count of rows, or values of settings.
MOST_STRAY_LINES = 2
# It takes this many rows to show that all are written with the same number of decimals.
_FEWEST_ALIKE = 10


def first_row(found: SortedLines, header: int | None) -> int:
    """Below the header, if that is known."""
    start = 0 if header is None else header + 1
    rows = [at for at in range(start, len(found)) if found.fits[at] in IN_TABLE and not _is_setting(found, at)]
    sure = [at for at in rows[:ENOUGH_LINES] if found.fits[at] is Fit.ROW] or rows
    if not sure:
        raise InputError(f"{found.label} holds no rows of numbers{' below its header' if start else ''}.")
    first = _past_a_table_of_settings(found, sure) if header is None and found.options.header is None else sure[0]
    while first > start and found.fits[first - 1] is Fit.DOUBTFUL and _is_damaged_row(found, first - 1, header):
        first -= 1
    return first


def last_row(found: SortedLines, first: int) -> int:
    last = len(found) - 1
    while last > first and (found.fits[last] not in IN_TABLE or _is_footer(found, first, last)):
        last -= 1
    return last


def _is_setting(found: SortedLines, at: int) -> bool:
    """A word where the rows have nothing, and its value where they have theirs."""
    shape = found.shape
    return shape.kinds[0] is Kind.BLANK and shape.valued[0] == 1 and is_word(found.lines[at].cells[0])


def _past_a_table_of_settings(found: SortedLines, rows: list[int]) -> int:
    """A line or two of values before the real header are not the first rows."""
    sample = [found.lines[at] for at in rows]
    labels = {line.cells[0] for line in sample}

    def names_at(at: int) -> list[str] | None:
        # Beside a label, one word over numbers looks like a row with a mark for a gap.
        has_own_label = found.shape.kinds[0] is Kind.TEXT and not labels.intersection(found.lines[at].cells[:1])
        is_words = found.fits[at] is Fit.WORDS or (found.fits[at] is Fit.DOUBTFUL and has_own_label)
        return found.names_at(at, sample) if is_words else None

    earlier: list[str] = next(filter(None, map(names_at, reversed(range(rows[0])))), [])
    for before, after in itertools.pairwise(rows[: MOST_STRAY_LINES + 1]):
        names = next(filter(None, map(names_at, range(before + 1, after))), earlier)
        may_be_a_message = found.separator == " " and found.fits[before + 1] is Fit.WORDS
        is_better = any(map(names_time, names)) or not (may_be_a_message or any(map(names_time, earlier)))
        if names != earlier and is_better:
            return after
    return rows[0]


def _is_damaged_row(found: SortedLines, at: int, header: int | None) -> bool:
    """Whether a doubtful line just above the rows is one of them."""
    line, shape, options = found.lines[at], found.shape, found.options
    if shape.key is not None:
        return kind_of(line.cells[shape.key]) is shape.kinds[shape.key]
    cells = [line.cells[column] for column in shape.valued]
    words = set(filter(is_word, cells))
    if not words:
        # Over one column, "Gain: 2" is a setting.
        return shape.width > 1 or kind_of(cells[0]) is not Kind.QUANTITY
    if words <= set(options.missing):
        return True
    if not any(map(is_value, cells)):
        return False
    if header is not None or (at and not is_comment(found.lines[at - 1]) and found.names_at(at - 1, [line])):
        return True
    if options.header == NONE or (at and found.fits[at - 1] is Fit.DOUBTFUL):
        return False
    raise InputError(
        f"{found.label}, line {line.number} has both words and numbers. If they name the columns, pass "
        f"{in_python_and_shell(header=line.number)}. If the line is a setting, pass "
        f"{in_python_and_shell(skip=line.number)}."
    )


def _is_footer(found: SortedLines, first: int, at: int) -> bool:
    cells, shape = found.lines[at].cells, found.shape
    earlier = [line.cells for line in found.among(max(first, at - ENOUGH_LINES), at, Fit.ROW)]
    for column, cell in enumerate(cells):
        if names_summary(cell) and not any(row[column : column + 1] == [cell] for row in earlier):
            # Elsewhere, beside a time, such a word is a remark on a sample.
            timed = shape.key is not None and kind_of(cells[shape.key]) is shape.kinds[shape.key]
            return not timed or column == 0 or column in shape.valued
    is_only_words = not any(is_value(cell) or cell in found.options.missing for cell in cells)
    if found.fits[at] is Fit.DOUBTFUL and is_only_words:
        # One word right under one column may be a mark for a gap.
        return shape.width > 1 or found.fits[at - 1] is not Fit.ROW or " " in cells[0]
    has_no_line_break = bool(found.separator) and at == len(found) - 1
    ends_in_a_number = len(cells) == shape.width and shape.kinds[-1] is Kind.NUMBER
    return has_no_line_break and ends_in_a_number and _has_lost_digits(cells[-1], [row[-1] for row in earlier])


def _has_lost_digits(cell: str, earlier: list[str]) -> bool:
    def ending(number: str) -> int:
        """The characters from its decimal mark on."""
        return len(re.sub(r"^[^.,]*", "", number))

    lengths = set(map(ending, earlier))
    is_started = bool(re.match(r"[-+]?\d|[-+]$", cell))
    return is_started and len(earlier) >= _FEWEST_ALIKE and len(lengths) == 1 and ending(cell) < lengths.pop()
