"""Choosing the line that names the columns, among those above the rows."""

import itertools
import re
from collections.abc import Iterator, Sequence

import numpy as np

from phasecast.reading.cells import Kind, is_value, kind_of
from phasecast.reading.column_names import is_unit, names_remark, names_time
from phasecast.reading.numerals import to_numbers
from phasecast.reading.shape import Shape, is_comment
from phasecast.reading.table import Line

# Any sentence splits at spaces, so a header of such cells, or one in a comment, must be this near the rows.
_NEAREST_LINES = 3


def find_header(
    above: Sequence[Line], rows: Sequence[Line], shape: Shape, separator: str
) -> tuple[Line, list[str]] | None:
    """The line and its names. Of several lines that fit, it is the one that is not units or a heading."""
    written = [line for line in reversed(above) if re.search(r"\w", line.text)]
    fitting: list[tuple[Line, list[str]]] = []
    only_comments = True
    for distance, line in enumerate(written):
        only_comments = only_comments and is_comment(line)
        if is_comment(line) and not only_comments:
            continue
        near_enough = distance < _NEAREST_LINES or not (separator == " " or is_comment(line))
        if (
            fitting
            and line.number < fitting[-1][0].number - 1
            and not is_comment(line)
            and not _are_units(fitting[-1][1], shape)
        ):
            break
        if near_enough and (names := names_in(line, rows, shape, separator)):
            fitting.append((line, names))
        elif fitting and not is_comment(line):
            break
    if shape.width == 1:
        return fitting[0] if fitting else None

    def merit(found: tuple[Line, list[str]]) -> tuple[bool, ...]:
        names = [found[1][column] for column in shape.valued]
        names_the_clock = shape.key is not None and any(map(names_time, names))
        return len(set(names)) == len(names), names_the_clock, not _are_units(found[1], shape)

    return max(fitting, key=merit, default=None)


def names_in(line: Line, rows: Sequence[Line], shape: Shape, separator: str) -> list[str] | None:
    """One for each column, if the line could be the header. There may be more, for columns that few rows reach."""
    for cells in _ways_to_split(line, shape, separator):
        names = _aligned(cells, rows, shape)
        if names and _are_names(names, shape):
            return names
    return None


def given_names(line: Line, rows: Sequence[Line], shape: Shape, separator: str) -> list[str]:
    """Of a line that is known to be the header."""
    aligned = (_aligned(cells, rows, shape) for cells in _ways_to_split(line, shape, separator))
    return next(filter(None, aligned), (_tidied(_bare_cells(line)) + [""] * shape.width)[: shape.width])


def numbers_as_names(rows: Sequence[Line], shape: Shape) -> list[str] | None:
    """The names, if the first row is a header although it holds only numbers."""
    if _numbers_the_columns(rows, shape):
        return [""] * shape.width
    is_over_an_index = shape.key == 0 and not rows[0].cells[0] and all(line.cells[0] for line in rows[1:])
    return list(rows[0].cells) if is_over_an_index and len(rows[0].cells) == shape.width else None


def _numbers_the_columns(rows: Sequence[Line], shape: Shape) -> bool:
    """Whether the first row is the 0, 1, 2 that pandas writes over a frame without names."""
    first, counting = rows[0].cells, [str(number) for number in range(shape.width)]
    if len(rows) < 2 or first not in (counting, ["", *counting[:-1]]):
        return False
    if shape.width > 2 or first != counting:
        return True
    # 0 and 1 may well be a first sample. It would be written like the others, and follow on from them.
    if not all(re.search(r"[.,]", line.cells[-1]) for line in rows[1:] if line.cells[-1]):
        return False
    numbers, _ = to_numbers([line.cells[0] for line in rows], shape.decimal or ".")
    with np.errstate(all="ignore"):
        steps = np.abs(np.diff(numbers[np.isfinite(numbers)]))
    if len(steps) < 2:
        return False
    return bool(steps[0] > steps[1:].max() if shape.width == 1 else not np.isclose(steps[0], steps[1]))


def _are_units(cells: list[str], shape: Shape) -> bool:
    return 2 * sum(is_unit(cells[column]) for column in shape.valued) > len(shape.valued)


def _ways_to_split(line: Line, shape: Shape, separator: str) -> Iterator[list[str]]:
    if line.cells[:1] == ["#"] and separator != " ":
        # The sign is the name of a column that numbers the rows.
        yield line.cells
    yield _bare_cells(line)
    text = line.text.strip().lstrip("#%/ ") if is_comment(line) else line.text.strip()
    if shape.width == 1:
        if not is_comment(line):
            yield [text.strip('"')]
    elif separator == " " or is_comment(line):
        # Names may hold spaces, as in "Time (s)", and a comment need not have the table's separator.
        for between in (r"\s*[,;\t]\s*", r"\s{2,}", r"\s+(?![(\[])"):
            yield re.split(between, text)


def _bare_cells(line: Line) -> list[str]:
    if not is_comment(line):
        return line.cells
    first = line.cells[0].lstrip("#%/ ")
    return [first, *line.cells[1:]] if first else line.cells[1:]


def _tidied(cells: list[str]) -> list[str]:
    return [" ".join(re.sub(r"^'(.*)'$", r"\1", cell).split()) for cell in cells]


def _aligned(cells: list[str], rows: Sequence[Line], shape: Shape) -> list[str] | None:
    names = _tidied(cells)
    while len(names) > shape.width and not names[-1]:
        names.pop()
    if len(names) >= shape.width:
        beyond = names[shape.width :]
        reached = any(len(line.cells) == len(names) for line in rows)
        return names if reached or all(map(names_remark, beyond)) else None
    for column, pair in enumerate(itertools.pairwise(shape.kinds)):
        if pair == (Kind.DATE, Kind.DURATION) and len(names) == shape.width - 1:
            # One name for a stamp that has the separator in it.
            return [*names[: column + 1], "", *names[column + 1 :]]
    if len(names) == shape.width - 1 and _has_row_names(names, rows, shape):
        return ["", *names]
    is_short_of_empty_columns = set(shape.kinds[len(names) :]) == {Kind.BLANK} and len(names) > shape.valued[-1]
    return names + [""] * (shape.width - len(names)) if is_short_of_empty_columns else None


def _has_row_names(names: list[str], rows: Sequence[Line], shape: Shape) -> bool:
    """R and pandas print them with no name above: in quotation marks, counting from 1, or as dates."""
    labels = [line.cells[0] for line in rows]
    if not names or len(set(labels)) < len(labels):
        return False
    if all(line.text.lstrip().startswith('"') and not line.text.rstrip().endswith('"') for line in rows):
        return True
    is_an_index = labels[:3] == ["1", "2", "3"] or shape.kinds[0] is Kind.DATE
    return is_an_index and not names_time(names[0]) and len(names) > 1


def _are_names(names: list[str], shape: Shape) -> bool:
    over_values = [names[column] for column in shape.valued]
    is_title = shape.width > 1 and names[0] and not any(names[1:])
    is_setting = names[0].rstrip(",;").endswith(":")
    if is_title or is_setting or 2 * sum(map(bool, over_values)) < len(over_values):
        return False
    numbered = [name for name in over_values if is_value(name) and kind_of(name) is not Kind.QUANTITY]
    if not numbered:
        return True
    # Channels and wavelengths are named by numbers, but a setting with its value looks much the same.
    if shape.key is None or is_value(names[shape.key]) or len(set(numbered)) < len(numbered):
        return False
    return len(numbered) > 1 or not names[shape.key] or names_time(names[shape.key])
