"""Cutting text into lines of cells."""

import contextlib
import csv
from collections.abc import Iterator, Mapping, Sequence

from phasecast.reading.shape import COMMENT_MARKS
from phasecast.reading.table import Line

# A quoted cell may hold this many line breaks. Beyond that, its closing mark is more likely missing.
_MOST_BREAKS = 5


def tokenise(lines: Mapping[int, str], separator: str) -> Iterator[Line]:
    """Of lines by their numbers. A row with a line break in a quoted cell has the number of its first line."""
    taken_up_to = 0
    for number, text in lines.items():
        if number > taken_up_to:
            if text.count('"') % 2:
                parts = _lines_of_row(lines, number, separator)
                text, taken_up_to = " ".join(parts), number + len(parts) - 1
            yield Line(number, split_cells(text, separator), text)


def split_cells(line: str, separator: str) -> list[str]:
    if '"' not in line:
        return line.split() if separator == " " else [cell.strip() for cell in line.split(separator)]
    try:
        return [cell.strip() for cell in _rows([line], separator, strict=False)[0]]
    except csv.Error:
        return [line]


def _lines_of_row(lines: Mapping[int, str], number: int, separator: str) -> list[str]:
    parts = [lines[number]]
    while (
        len(parts) <= _MOST_BREAKS and number + len(parts) in lines and not parts[0].lstrip().startswith(COMMENT_MARKS)
    ):
        parts.append(lines[number + len(parts)])
        if parts[-1].count('"') % 2:
            with contextlib.suppress(csv.Error):
                if len(_rows(parts, separator, strict=True)) == 1:
                    return parts
            break
    return parts[:1]


def _rows(lines: Sequence[str], separator: str, *, strict: bool) -> list[list[str]]:
    if separator == " ":
        lines = [line.strip().replace("\t", " ") for line in lines]
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict))
