"""Finding the table in a file: its separator, its header, and the lines that are only text."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from phasecast import checks
from phasecast.arraytypes import IntArray
from phasecast.errors import InputError
from phasecast.reading.cells import is_blank, is_value, names_time

_COMMENT_MARKS = ("#", "%", "//")
# In order of preference: a comma may be a decimal mark, and a space may be anything.
_SEPARATORS = "\t;|, "
_SAMPLE = 200


@dataclass
class Table:
    label: str
    #: A pandas frame with columns numbered from 0; a column that is not plainly numeric holds text.
    cells: Any
    #: The line of the file behind each row.
    lines: IntArray
    header: list[str] | None = None
    separator: str = ""
    #: The cells of the other lines above and below the table, with their line numbers.
    above: list[tuple[int, list[str]]] = field(default_factory=list)
    below: list[tuple[int, list[str]]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_table(path: Path, separator: str | None, decimal: str | None) -> Table:
    if path.suffix.lower() == ".npy":
        return _array_table(path)
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return _text_table(path.name, _sheet_as_lines(path), "\t", decimal)
    from charset_normalizer import from_path

    text = from_path(path).best()
    if text is None or "\0" in str(text):
        raise InputError(f"{path.name} is not a text, .npy or .xlsx file.")
    return _text_table(path.name, str(text).lstrip("\ufeff").splitlines(), separator, decimal)


def _array_table(path: Path) -> Table:
    import pandas as pd

    try:
        array = np.load(path, allow_pickle=False)
    except (ValueError, EOFError) as error:
        raise InputError(f"{path.name} is not a readable array of numbers: {error}") from None
    header = list(array.dtype.names) if array.dtype.names else None
    given = np.column_stack([array[name] for name in header]) if header else array
    values = checks.sample_table(checks.real_array(path.name, given, allow_missing=True), path.name)
    return Table(path.name, pd.DataFrame(values), np.arange(1, len(values) + 1), header)


def _sheet_as_lines(path: Path) -> list[str]:
    import zipfile

    import pandas as pd

    try:
        sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=object, na_filter=False, engine="openpyxl")
    except (ValueError, KeyError, OSError, zipfile.BadZipFile) as error:
        raise InputError(f"{path.name} is not a readable workbook: {error}") from None
    tables = {name: sheet for name, sheet in sheets.items() if len(sheet) >= 4} or sheets
    if len(tables) > 1:
        raise InputError(
            f"{path.name} has tables on several sheets ({', '.join(tables)}). Save the one you want alone."
        )
    sheet = next(iter(tables.values())).replace(r"\s+", " ", regex=True)
    return list(sheet.to_csv(sep="\t", header=False, index=False).splitlines())


def _text_table(label: str, lines: list[str], separator: str | None, decimal: str | None) -> Table:
    has_content = re.compile(r'[^\s,;|"]|^""$').search
    is_comment = re.compile(rf"\s*\"?({'|'.join(_COMMENT_MARKS)})(?![A-Z/0]+[!?]|N/A)").match
    content = [number for number, line in enumerate(lines) if has_content(line) and not is_comment(line)]
    if not content:
        raise InputError(f"{label} holds no data.")
    # Titles and footers stay out of a sample from the middle.
    middle = max(len(content) // 2 - _SAMPLE // 2, len(content) // 3)
    sample = [lines[number] for number in content[middle : middle + min(_SAMPLE, len(content) // 3 + 1)]]
    separator = separator or _find_separator(label, sample, decimal)

    def cells(number: int) -> list[str]:
        return _split(lines[number], separator)

    rows = [_split(line, separator) for line in sample]
    width = Counter(map(len, rows)).most_common(1)[0][0]
    usual = max(sum(map(is_value, row)) for row in rows if len(row) == width)
    if not usual:
        raise InputError(f"{label} holds no columns of numbers. If it should, name the separator (--separator).")

    def in_table(number: int) -> bool:
        row = cells(number)
        values, words = sum(map(is_value, row)), sum(not is_value(cell) and not is_blank(cell) for cell in row)
        return len(row) == width and (2 * values > usual or (values > 0 and values >= words) or not words)

    first = next(i for i, number in enumerate(content) if in_table(number))
    last = next(i for i in reversed(range(len(content))) if in_table(content[i]))
    body = content[first : last + 1]
    table = Table(
        label, _parse(label, lines, body, separator, width, decimal == ","), np.array(body) + 1, None, separator
    )
    table.above = [(number + 1, cells(number)) for number in content[:first]]
    table.below = [(number + 1, cells(number)) for number in content[last + 1 :]]
    _take_header(table, lines, width)
    if width == 1 and any(not has_content(line) for line in lines[body[0] : body[-1]]):
        table.notes.append("Blank lines were skipped. Write NaN where a sample is missing.")
    return table


def _find_separator(label: str, sample: list[str], decimal: str | None) -> str:
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    # One space after every word, so that aligned columns and a single column both show as spaces.
    tidy = (re.sub(r" +", " ", re.sub(r'"[^"]*"', "text", line).strip(" ") + " ") for line in sample)
    try:
        return str(sniffer.sniff("\n".join(tidy), _SEPARATORS.replace(decimal or ".", "")).delimiter)
    except csv.Error:
        raise InputError(
            f"{label}: the lines do not have the same number of columns under any separator. "
            "Name it with separator= (--separator) to see which line differs."
        ) from None


def _split(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = line.strip().replace("\t", " ")
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]
    except csv.Error:
        return [line]


def _parse(label: str, lines: list[str], body: list[int], separator: str, width: int, as_text: bool) -> Any:
    import pandas as pd

    rows = [lines[number] for number in body]
    for number, row in zip(body, rows, strict=True):
        count = len(row.split()) if separator == " " else row.count(separator) + 1
        if count != width and (count := len(_split(row, separator))) != width:
            raise InputError(f"{label}, line {number + 1} has {count} columns, but the other lines have {width}.")
    # From 3.1 on, pandas always parses numbers exactly.
    exact = {"float_precision": "round_trip"} if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1) else {}
    try:
        cells = pd.read_csv(
            io.StringIO("\n".join(rows)),
            sep=r"\s+" if separator == " " else separator,
            header=None,
            dtype=str if as_text else None,
            na_filter=False,
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
            **exact,
        )
    except pd.errors.ParserError:
        cells = ()
    if len(cells) != len(rows):
        line = next((number + 1 for number in body if lines[number].count('"') % 2), body[0] + 1)
        raise InputError(f"{label}, line {line}: a quotation mark is not closed.")
    if separator == ";" and not as_text and any(dtype.kind == "f" for dtype in cells.dtypes):
        # Beside semicolons, 1.234 may mean a thousand and more; only the text can tell.
        return _parse(label, lines, body, separator, width, True)
    return cells


def _take_header(table: Table, lines: list[str], width: int) -> None:
    """The header is the line of words above the table, or the one above that if it holds units."""
    above = table.above
    fitting = [len(row) == width and 2 * sum(map(bool, row)) >= width for _, row in above[-2:]]
    first_row = _split(lines[table.lines[0] - 1], table.separator)
    counting = [str(number) for number in range(width)]
    if len(table.cells) > 1 and (first_row == ["", *counting[:-1]] or (width > 2 and first_row == counting)):
        # The column numbers that pandas writes for a frame without names.
        table.header = [f"x{int(cell) + 1}" if cell else "" for cell in first_row]
        table.cells, table.lines = table.cells.iloc[1:], table.lines[1:]
    elif fitting == [True, True] and width > 1 and _are_units(above):
        table.header = above[-2][1]
        del above[-2:]
    elif above and (fitting[-1] or (len(above[-1][1]) > 1 and table.separator != " " and any(above[-1][1][1:]))):
        table.header = above.pop()[1]
    elif above and width == 1:
        table.header = [lines[above.pop()[0] - 1].strip(' "')]
    elif not above and table.lines[0] > 1 and lines[table.lines[0] - 2].lstrip().startswith(_COMMENT_MARKS):
        words = _split(lines[table.lines[0] - 2].strip().lstrip("#%/ "), table.separator)
        if len(words) == width and not any(map(is_value, words)):
            table.header = words


def _are_units(above: list[tuple[int, list[str]]]) -> bool:
    (names_line, names), (units_line, units) = above[-2:]
    bracketed = all(re.fullmatch(r"[(\[].*[)\]]|-?", cell) for cell in units)
    # Otherwise the upper line is more likely a heading over groups of columns.
    symbols = max(map(len, units)) <= 4 and len(set(names)) == len(names) and names_time(names[0]) and units[0] != "t"
    return units_line == names_line + 1 and (bracketed or (symbols and units[0].lower() not in ("time", "date")))
