"""The table in a text file."""

import re

import numpy as np

from phasecast.arraytypes import IntArray
from phasecast.errors import InputError
from phasecast.reading import layouts
from phasecast.reading.body import Body
from phasecast.reading.lines import tokenise
from phasecast.reading.plain_rows import PlainRows, TextLines
from phasecast.reading.read_options import ReadOptions
from phasecast.reading.separators import find_separator, question_the_separator, why_no_numbers
from phasecast.reading.shape import Fit, Shape
from phasecast.reading.sorted_lines import SortedLines
from phasecast.reading.table import Table

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
# Text has no null in so many of its first bytes, though a logger that lost power may pad its end with them.
_START = 2000
# The shape of the rows is learned from this many stretches of lines, from all over the file.
_STRETCHES, _STRETCH = 12, 10
# This many plain rows at each end are read as text all the same, as one may be a header, a setting or a sum.
_FIRST_ROWS, _LAST_ROWS = 30, 15


def read_text(label: str, data: bytes, options: ReadOptions) -> Table:
    utf8, notes = _with_usual_breaks(_as_utf8(label, data, options.encoding), options)
    lines = TextLines(utf8)
    sample_text = lines.at(_sampled_lines(len(lines), options))
    separator = options.separator or find_separator(list(sample_text.values()), options.decimal)
    sample = list(tokenise(sample_text, separator))
    if (shape := Shape.of(sample)) is None:
        raise InputError(why_no_numbers(label, list(sample_text.values()), separator))
    rows = [line for line in sample if len(line.cells) == shape.width and shape.fit(line) is Fit.ROW]
    printed = [list(line.cells) for line in rows]

    decimal = options.decimal or shape.decimal or (None if separator == ";" else ".")
    plain = PlainRows(lines, shape, separator, decimal, printed, options.date_format)
    plain.taken[: options.header_line] = False
    plain.taken[[line - 1 for line in options.skip[: len(lines)] if line <= len(lines)]] = False
    found = np.flatnonzero(plain.taken)
    plain.taken[found[:_FIRST_ROWS]] = plain.taken[found[-_LAST_ROWS:]] = False
    others = list(tokenise(lines.at(np.flatnonzero(~plain.taken) + 1), separator))

    body = Body(SortedLines(label, others, shape, options, separator))
    if not options.separator:
        question_the_separator(label, body, rows, list(sample_text.values()), separator, options)
    table = body.table([line.cells for line in body.rows])
    table.notes[:0] = notes
    table.printed = printed
    # A layout may have put the header below lines that look like rows.
    plain.taken[: body.rows[0].number] = False
    if plain.taken.any():
        plain.add_to(table)
    return table


def _as_utf8(label: str, data: bytes, encoding: str | None) -> bytes:
    from charset_normalizer import from_bytes

    try:
        if encoding:
            utf8 = data.decode(encoding).encode()
        elif (found := from_bytes(data, cp_isolation=_ENCODINGS, threshold=1.0).best()) is not None:
            utf8 = data if found.encoding == "utf_8" else str(found).encode()
    except UnicodeError as error:
        raise InputError(f"{label} is not in the encoding {encoding}: {error}.") from None
    if not encoding and (found is None or b"\0" in utf8[:_START].rstrip(b"\0")):
        raise InputError(
            f"{label} is not a text file in UTF-8, Windows-1252, or UTF-16 with a byte-order mark, and is not named as "
            ".xlsx, .npy, .npz, .mat, .wav, .parquet or .h5. If it is text, give its encoding with encoding= "
            "(--encoding): latin-1 passes over stray bytes. Open any other format with its own library."
        )
    return utf8


def _with_usual_breaks(utf8: bytes, options: ReadOptions) -> tuple[bytes, list[str]]:
    """With a line feed after each line and one separator between cells; and a note, if that took a layout."""
    if re.search(rb"\r[^\r\n]", utf8[: 10 * _START]):
        utf8 = re.sub(rb"\r\n?", b"\n", utf8)
    start = utf8[:_START].decode(errors="ignore")
    if re.search(r":\d\d [AP]M +[-+]?\d", start):
        # Between spaces, this would be a column of its own.
        utf8 = re.sub(rb"(?<=:\d\d) (?=[AP]M )", b"", utf8)
    if (layout := layouts.recognise(start)) is None or (second := layout.second_separator) is None:
        return utf8, []
    after = [re.sub(second, "", line).strip() for line in start.split("\n")]
    separator = (options.separator or find_separator(after, options.decimal)).encode()
    return re.sub(second.encode(), lambda found: found[1] + separator, utf8, flags=re.MULTILINE), [layout.note]


def _sampled_lines(count: int, options: ReadOptions) -> IntArray:
    skipped_at_top = len(options.skip) if isinstance(options.skip, range) else 0
    first = max(skipped_at_top, options.header_line) + 1
    starts = np.linspace(min(first, count), max(count - _STRETCH + 1, min(first, count)), _STRETCHES).astype(np.int64)
    numbers = np.unique(starts[:, None] + np.arange(_STRETCH)).tolist()
    return np.array([number for number in numbers if number <= count and options.may_be_a_row(number)], np.int64)
