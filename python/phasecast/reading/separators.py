"""What stands between the cells of a line, and what to ask when that is in doubt."""

import csv
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from phasecast.errors import InputError
from phasecast.reading.body import Body
from phasecast.reading.cells import Kind
from phasecast.reading.lines import split_cells
from phasecast.reading.numerals import to_numbers
from phasecast.reading.read_options import ReadOptions, in_python_and_shell, separator_name
from phasecast.reading.shape import COMMENT_MARKS, Fit, Shape
from phasecast.reading.table import Line

# In order of preference: a comma may be a decimal mark, and a space may be anything.
_SEPARATORS = "\t;|, "
_SNIFFED_LINES, _LONGEST_SNIFFED = 15, 20_000


def find_separator(lines: Sequence[str], decimal: str | None) -> str:
    """From the lines with digits that are most alike, which leaves out titles, settings and messages."""
    written = [line for line in lines if re.search(r"\d", line) and not line.lstrip().startswith(COMMENT_MARKS)]
    # One space after every word, so that aligned columns and a single column both show as spaces.
    tidy = [
        re.sub(r" +", " ", re.sub(r'"[^"]*"', "0", line[:_LONGEST_SNIFFED]).strip(" ") + " ").replace("'", "")
        for line in written
    ]
    looks = [
        (len(re.findall(r"[^\W\d]{2,}", line)), *map(line.count, "\t;|"), line.count(",") if "." in line else None)
        for line in tidy
    ]
    if not looks:
        return " "
    usual = Counter(looks).most_common(1)[0][0]
    alike = [line for line, look in zip(tidy, looks, strict=True) if look == usual]
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    try:
        sample = "\n".join(alike[:: len(alike) // _SNIFFED_LINES + 1]).replace('"', "")
        return str(sniffer.sniff(sample, _SEPARATORS.replace(decimal or ".", "")).delimiter)
    except csv.Error:
        # Lines of one word each have nothing between their cells.
        return " "


def why_no_numbers(label: str, sample: list[str], separator: str) -> str:
    if not any(line.strip() for line in sample):
        return f"{label} holds no data."
    other = _better_separator(sample, separator, [*_SEPARATORS, ":"])
    way_out = f" Pass {in_python_and_shell(separator=separator_name(other))}." if other else ""
    return f"{label} holds no columns of numbers.{way_out}"


def question_the_separator(
    label: str, body: Body, rows: Sequence[Line], sample: list[str], separator: str, options: ReadOptions
) -> None:
    if separator == "," and not options.decimal and not any(body.names) and _may_be_decimals(rows):
        raise InputError(
            f"{label}, line {body.rows[0].number} may be two whole numbers or one with a decimal comma. Pass "
            f"{in_python_and_shell(separator=',')} for two, or {in_python_and_shell(decimal=',')} for one."
        )
    split_badly = body.odd or any(re.fullmatch(r"\d+\s+[-+]?\d+", cell) for line in rows[:1] for cell in line.cells)
    if split_badly and (other := _better_separator(sample, separator, _SEPARATORS)):
        line = (body.odd or body.rows)[0].number
        raise InputError(
            f'{label}, line {line} does not split at "{separator_name(separator)}" into numbers like the other lines. '
            f"Pass {in_python_and_shell(separator=separator_name(other))}."
        )


def _may_be_decimals(rows: Sequence[Line]) -> bool:
    """Whether each is like "12,5", and the first number is no clock."""
    if not rows or not all(re.fullmatch(r"[-+]?\d{1,15},\d+(?:[eE][-+]?\d+)?", line.text.strip()) for line in rows):
        return False
    steps = np.diff([int(line.cells[0]) for line in rows])
    return not ((steps > 0).all() or (steps < 0).all())


def _better_separator(sample: list[str], tried: str, others: Sequence[str]) -> str | None:
    """For advice alone: one that splits more of the lines into the same number of values."""

    def whole_rows(separator: str) -> int:
        lines = [Line(0, split_cells(text, separator), text) for text in sample]
        shape = Shape.of(lines)
        if shape is None or Kind.TEXT in shape.kinds[1:]:
            return 0
        numeric = [column for column, kind in enumerate(shape.kinds) if kind is Kind.NUMBER]
        rows = ([line.cells[column] for column in numeric] for line in lines if shape.fit(line) is Fit.ROW)
        return sum(not to_numbers(cells, shape.decimal or ".")[1].any() for cells in rows)

    best = max([tried, *others], key=whole_rows)
    return None if best == tried else best
