"""The table in a text file."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from phasecast import execution
from phasecast.errors import InputError
from phasecast.reading import layouts
from phasecast.reading.body import PREAMBLE_LINES, Body, find_body
from phasecast.reading.cells import Kind
from phasecast.reading.lines import SEPARATORS, find_separator, split_cells, split_lines, tokenise
from phasecast.reading.numerals import to_numbers
from phasecast.reading.plain_rows import iso_columns, read_plain_rows
from phasecast.reading.read_options import ReadOptions, in_python_and_shell, separator_name
from phasecast.reading.shape import Fit, Shape
from phasecast.reading.table import Line, Table

KNOWN_FORMATS = ".xlsx, .npy, .npz, .mat, .wav, .parquet or HDF5"
# The shape of the rows is learned from the first lines, and from this many in the middle and at the end.
_MIDDLE_LINES, _LAST_LINES = 60, 30
# The rest is read in pieces of this many characters, so that threads share the work and an odd line slows only its own.
_PIECE = 2_000_000
_SHORTEST_PIECE = 4000
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
# Text has no null among its first characters, though a logger that lost power may pad its end with them.
_BINARY_WITHIN = 1000


def read_text(label: str, data: bytes, options: ReadOptions) -> Table:
    first_lines = options.last_line_named + PREAMBLE_LINES
    text, notes = _with_one_separator(_decoded(label, data, options.encoding), options)
    pieces, sampled = _cut(text, first_lines)
    # All but the last end in a line break, after which there is no line.
    texts = {at: split_lines(pieces[at])[: None if at == len(pieces) - 1 else -1] for at in sampled}
    every = len(texts[0]) // (3 * first_lines) + 1

    def is_sampled(at: int, number: int) -> bool:
        return at > 0 or (options.may_be_a_row(number) and (number <= first_lines or number % every == 0))

    sample_text = [line for at in sampled for number, line in enumerate(texts[at], 1) if is_sampled(at, number)]
    separator = options.separator or find_separator(sample_text, options.decimal)
    tokens = {at: list(tokenise(texts[at], separator)) for at in sampled}
    sample = [line for at in sampled for line in tokens[at] if is_sampled(at, line.number)]
    if (shape := Shape.of(sample)) is None:
        raise InputError(_why_no_numbers(label, sample_text, separator))
    rows = [line for line in sample if len(line.cells) == shape.width and shape.fit(line) is Fit.ROW]
    decimal = options.decimal or shape.decimal or (None if separator == ";" else ".")
    dates = iso_columns(rows[-1].cells) if rows and not options.date_format else []

    rest = [at for at in range(len(pieces)) if at not in tokens]
    read = execution.map_in_threads(lambda at: read_plain_rows(pieces[at], shape, separator, decimal, dates), rest)
    frames = dict(zip(rest, read, strict=True))
    lines: list[Line] = []
    blocks, before = {}, 0
    for at, piece in enumerate(pieces):
        if frames.get(at) is not None:
            blocks[before + 1] = frames[at]
            before += len(frames[at])
            continue
        own = texts[at] if at in texts else split_lines(piece)[:-1]
        found = tokens[at] if at in tokens else tokenise(own, separator)
        lines += [Line(before + number, cells, text) for number, cells, text in found]
        before += len(own)

    body = find_body(label, lines, shape, options, separator)
    if not options.separator:
        _question_the_separator(label, body, rows, sample_text, separator, options)
    table = body.table(label, options, [line.cells for line in body.rows], separator)
    table.notes[:0] = notes
    table.printed = [line.cells for line in rows]
    if blocks:
        _add_blocks(table, blocks, decimal or ".")
    return table


def _decoded(label: str, data: bytes, encoding: str | None) -> str:
    from charset_normalizer import from_bytes

    try:
        text = data.decode(encoding) if encoding else from_bytes(data, cp_isolation=_ENCODINGS, threshold=1.0).best()
    except UnicodeError as error:
        raise InputError(f"{label} is not in the encoding {encoding}: {error}.") from None
    if text is None or "\0" in str(text)[:_BINARY_WITHIN].rstrip("\0"):
        raise InputError(
            f"{label} is not a text file in UTF-8, UTF-16 or Windows-1252, and is not named as {KNOWN_FORMATS}. "
            "If it is text, give its encoding with encoding= (--encoding)."
        )
    return str(text).removeprefix("\ufeff")


def _with_one_separator(text: str, options: ReadOptions) -> tuple[str, list[str]]:
    start = text[:_SHORTEST_PIECE]
    if (layout := layouts.recognise(start)) is None or (second := layout.second_separator) is None:
        return text, []
    after = [line.partition(second)[2] for line in split_lines(start)]
    return text.replace(second, options.separator or find_separator(after, options.decimal)), [layout.note]


def _cut(text: str, first_lines: int) -> tuple[list[str], list[int]]:
    """Pieces of whole lines, and which of them are the sample."""

    def after_lines(start: int, count: int) -> int:
        for _ in range(count):
            if not (start := text.find("\n", start) + 1):
                return len(text)
        return start

    head_end, tail_start = after_lines(0, first_lines), len(text)
    for _ in range(_LAST_LINES):
        tail_start = max(text.rfind("\n", 0, tail_start), 0)
    middle_start = after_lines((head_end + tail_start) // 2, 1)
    middle_end = after_lines(middle_start, _MIDDLE_LINES)
    if min(middle_start - head_end, tail_start - middle_end) < _SHORTEST_PIECE:
        return [text], [0]
    cuts, sampled = [0, head_end], [0]
    for stop, sample_end in ((middle_start, middle_end), (tail_start + 1, len(text))):
        while cuts[-1] < stop:
            cuts.append(min(after_lines(cuts[-1] + _PIECE, 1), stop))
        sampled.append(len(cuts) - 1)
        cuts.append(sample_end)
    return [text[start:stop] for start, stop in zip(cuts, cuts[1:], strict=False)], sampled


def _add_blocks(table: Table, blocks: dict[int, Any], decimal: str) -> None:
    """Put the rows that pandas read among the others. Each block is known by its first line."""
    import pandas as pd

    assert table.lines is not None
    cuts = np.searchsorted(table.lines, list(blocks))

    def interleaved(own: Any, parts: list[Any]) -> Any:
        between = np.split(own, cuts)
        return np.concatenate([part for pair in zip(between, [*parts, own[:0]], strict=True) for part in pair])

    for column, cells in enumerate(table.columns):
        own = cells.to_numpy()
        parts = [
            frame[column].to_numpy() if column in frame else np.full(len(frame), "", object)
            for frame in blocks.values()
        ]
        if parts[0].dtype.kind in "if":
            numbers, unread = to_numbers(own, decimal)
            own = np.where(unread, own, numbers) if unread.any() else numbers
        elif parts[0].dtype.kind == "M":
            if (
                all(iso_columns([cell]) or not cell for cell in own)
                and (dates := pd.to_datetime(own, format="ISO8601", errors="coerce")).isna().sum() == (own == "").sum()
            ):
                own = dates.to_numpy()
            else:
                parts = [np.datetime_as_string(part).astype(object) for part in parts]
        joined = interleaved(own, parts)
        table.columns[column] = pd.Series(joined, dtype=joined.dtype, copy=False)
    table.lines = interleaved(table.lines, [np.arange(first, first + len(frame)) for first, frame in blocks.items()])


def _why_no_numbers(label: str, sample: list[str], separator: str) -> str:
    if not any(line.strip() for line in sample):
        return f"{label} holds no data."
    other = _better_separator(sample, separator, [*SEPARATORS, ":"])
    way_out = f" Pass {in_python_and_shell(separator=separator_name(other))}." if other else ""
    return f"{label} holds no columns of numbers.{way_out}"


def _question_the_separator(
    label: str, body: Body, rows: Sequence[Line], sample: list[str], separator: str, options: ReadOptions
) -> None:
    if separator == "," and rows and not options.decimal and not any(body.names):
        if all(re.fullmatch(r"[-+]?\d+,\d+(?:[eE][-+]?\d+)?", line.text.strip()) for line in rows):
            steps = np.diff([float(line.cells[0]) for line in rows])
            if not ((steps > 0).all() or (steps < 0).all()):
                raise InputError(
                    f"{label}, line {body.rows[0].number} may be two whole numbers or one with a decimal comma. Pass "
                    f"{in_python_and_shell(separator=',')} for two, or {in_python_and_shell(decimal=',')} for one."
                )
    split_badly = body.odd or any(re.fullmatch(r"\d+\s+[-+]?\d+", cell) for line in rows[:1] for cell in line.cells)
    if split_badly and (other := _better_separator(sample, separator, SEPARATORS)):
        line = (body.odd or body.rows)[0].number
        raise InputError(
            f'{label}, line {line} does not split at "{separator_name(separator)}" into numbers like the other lines. '
            f"Pass {in_python_and_shell(separator=separator_name(other))}."
        )


def _better_separator(sample: list[str], tried: str, others: Sequence[str]) -> str | None:
    """For advice alone: one that splits more of the lines into the same number of values."""

    def whole_rows(separator: str) -> int:
        lines = [Line(0, split_cells(text, separator), text) for text in sample]
        shape = Shape.of(lines)
        if shape is None or Kind.TEXT in shape.kinds[1:]:
            return 0
        rows = [line for line in lines if shape.fit(line) is Fit.ROW]
        return sum(
            not to_numbers(
                [line.cells[c] for c in shape.valued if shape.kinds[c] is Kind.NUMBER], shape.decimal or "."
            )[1].any()
            for line in rows
        )

    best = max([tried, *others], key=whole_rows)
    return None if best == tried else best
