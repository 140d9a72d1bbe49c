"""Reading a file or a frame into a Recording, or saying what is needed to read it."""

import dataclasses
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from phasecast.data.from_table import sources_in
from phasecast.data.recording import Recording, assemble
from phasecast.errors import InputError
from phasecast.reading.formats import read_table
from phasecast.reading.frame_libraries import as_pandas
from phasecast.reading.frames import frame_table
from phasecast.reading.read_options import Column, ReadOptions


def read(
    path: str | os.PathLike[str] | Any,
    *,
    columns: Column | Sequence[Column] | None = None,
    inputs: Column | Sequence[Column] | None = None,
    time: Column | Sequence[Column] | None = None,
    run: Column | Sequence[Column] | None = None,
    dt: float | None = None,
    missing: str | float | Sequence[str | float] | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    date_format: str | None = None,
    zone: str | None = None,
    encoding: str | None = None,
    skip: int | Sequence[int] | None = None,
    header: int | str | None = None,
    sheet: str | int | None = None,
) -> Recording:
    """Read a file or a frame. One that is ambiguous is refused.

    A file is a text table, an .xlsx workbook, or a .npy, .npz, .mat, .wav, .parquet or HDF5 file, and may be
    compressed. Columns are given by name or by number, and columns and lines are counted from 1.

    Parameters
    ----------
    path
        The file; or a pandas, polars, Arrow or xarray object.
    columns
        The variables. By default, every column of numbers that is not a clock, a counter or a label.
    inputs
        The known inputs, as for `pc.fit`, which then need not be told. They are kept whatever they look like.
    time
        The column of times; or the columns of a date's parts; or "none"; or "year-rows" for a year and its twelve
        months on each line; or "wrapped" for one series with many values on each line.
    run
        The column or columns that mark separate runs; or "restarts", for a new run wherever the time goes back;
        or "none".
    dt
        The sampling interval, if the data have no times.
    missing
        What marks a gap, besides an empty cell, NA and NaN. With "NaN" among them, -999 and its like are measurements.
    separator, decimal, date_format
        Settle what the text leaves open. The last is a `strptime` layout.
    zone
        The time zone of the dates, such as "Europe/Berlin".
    encoding
        Of text that is not in UTF-8, UTF-16 or Windows-1252.
    skip
        How many lines to skip at the top, or a list of the lines to leave out.
    header
        The line that names the columns, or "none".
    sheet
        Of a workbook, by name or by number.

    Returns
    -------
    Recording
        Its `notes` say what was skipped or decided.

    Raises
    ------
    InputError
        If the data cannot be read, or are ambiguous. The message names the line, and the option that settles it.

    Examples
    --------
    >>> import phasecast as pc
    >>> with open("tank.csv", "w") as file:
    ...     print("date;level", "2024-01-01;1,5", "2024-02-01;1,7", "2024-03-01;1,6", sep="\\n", file=file)
    >>> pc.read("tank.csv")
    3 samples of level, every 1 month
    """
    options = ReadOptions.checked(
        columns=columns,
        inputs=inputs,
        time=time,
        run=run,
        missing=missing,
        separator=separator,
        decimal=decimal,
        date_format=date_format,
        zone=zone,
        encoding=encoding,
        skip=skip,
        header=header,
        sheet=sheet,
    )
    if isinstance(path, str | os.PathLike):
        return assemble(sources_in(read_table(Path(path), options), dt=dt, ask=True), dt, None)
    if (frame := as_pandas(path, "frame")) is None:
        raise InputError(
            f"pc.read takes a path or a frame, not a {type(path).__name__}. pc.fit takes arrays as they are."
        )
    if options.skip or options.header:
        raise InputError("skip= and header= count the lines of a file. Drop a frame's rows before you pass it.")
    recording = assemble(sources_in(frame_table(frame, "frame", options), dt=dt), dt, None)
    return dataclasses.replace(recording, one_dimensional=frame.ndim == 1)
