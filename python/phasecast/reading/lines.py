"""Cutting text into lines of cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from phasecast.reading.shape import COMMENT_MARKS
from phasecast.reading.table import Line

# In order of preference: a comma may be a decimal mark, and a space may be anything.
SEPARATORS = "\t;|, "
_SNIFFED_LINES = 30
_LONGEST_SNIFFED = 20_000
# A quoted cell may hold this many line breaks. Beyond that, its closing mark is more likely missing.
_MOST_BREAKS = 5


def split_lines(text: str) -> list[str]:
    """Not `str.splitlines`, which also breaks at characters that no editor does, and so miscounts."""
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")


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
    sniffer.preferred = list(SEPARATORS)
    try:
        sample = "\n".join(alike[:: len(alike) // _SNIFFED_LINES + 1]).replace('"', "")
        return str(sniffer.sniff(sample, SEPARATORS.replace(decimal or ".", "")).delimiter)
    except csv.Error:
        # Lines of one word each have nothing between their cells.
        return " "


def tokenise(lines: Sequence[str], separator: str) -> Iterator[Line]:
    """Numbered from 1. A row with a line break in a quoted cell has the number of its first line."""
    at = 0
    while at < len(lines):
        count = _lines_in_row(lines, at, separator) if lines[at].count('"') % 2 else 1
        text = lines[at] if count == 1 else " ".join(lines[at : at + count])
        yield Line(at + 1, split_cells(text, separator), text)
        at += count


def split_cells(line: str, separator: str) -> list[str]:
    if '"' not in line:
        return line.split() if separator == " " else [cell.strip() for cell in line.split(separator)]
    try:
        return [cell.strip() for cell in _rows([line], separator, strict=False)[0]]
    except csv.Error:
        return [line]


def _lines_in_row(lines: Sequence[str], at: int, separator: str) -> int:
    if lines[at].lstrip().startswith(COMMENT_MARKS):
        return 1
    for count, line in enumerate(lines[at + 1 : at + 1 + _MOST_BREAKS], start=2):
        if line.count('"') % 2:
            try:
                return count if len(_rows(lines[at : at + count], separator, strict=True)) == 1 else 1
            except csv.Error:
                return 1
    return 1


def _rows(lines: Sequence[str], separator: str, *, strict: bool) -> list[list[str]]:
    if separator == " ":
        lines = [line.strip().replace("\t", " ") for line in lines]
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict))
