"""The reading and output options that every command on a file shares."""

import functools
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from phasecast import execution
from phasecast.cli.output import Outputs, Result
from phasecast.data.from_file import read

_FORMAT = ("missing", "separator", "decimal", "date_format", "zone", "encoding")


def _shared(
    file: Annotated[Path, Argument(help="A text table, or an .xlsx, .npy, .npz, .mat, .wav, .parquet or HDF5 file.")],
    columns: Annotated[str | None, Option(help="The variables, by name or by number from 1, as a,b.")] = None,
    inputs: Annotated[str | None, Option(help="The columns that are known inputs, in the same way.")] = None,
    time: Annotated[
        str | None, Option(help="The column of times; or year,month; or none, year-rows or wrapped.")
    ] = None,
    run: Annotated[str | None, Option(help="The columns that mark separate runs; or restarts; or none.")] = None,
    dt: Annotated[float | None, Option(help="The sampling interval, if the file has no times.")] = None,
    missing: Annotated[list[str] | None, Option(help="What marks a gap. May be repeated.")] = None,
    separator: Annotated[str | None, Option(help="One character, tab or space.")] = None,
    decimal: Annotated[str | None, Option(help="The decimal mark: . or ,")] = None,
    date_format: Annotated[str | None, Option(help="The layout of dates, such as %d/%m/%Y.")] = None,
    zone: Annotated[str | None, Option(help="The time zone of the dates, such as Europe/Berlin.")] = None,
    encoding: Annotated[str | None, Option(help="Of text that is not in UTF-8, UTF-16 or Windows-1252.")] = None,
    skip: Annotated[int, Option(min=0, max=1_000_000, help="How many lines to skip at the top.")] = 0,
    skip_lines: Annotated[str | None, Option(help="The lines to leave out, as 12,40.")] = None,
    header: Annotated[str | None, Option(help="The line that names the columns, from 1; or none.")] = None,
    sheet: Annotated[str | None, Option(help="A workbook's sheet, by name or by number from 1.")] = None,
    out: Annotated[Path | None, Option(help="Write the numbers to this .csv or .json file.")] = None,
    plot: Annotated[Path | None, Option(help="Draw the result in this .png, .pdf or .svg file.")] = None,
    json: Annotated[bool, Option("--json", help="Print the report and the numbers as JSON.")] = False,
    threads: Annotated[int | None, Option(help="How many threads to use; all by default.")] = None,
) -> None:
    """Only the signature is used."""


def _as_read_takes_them(given: dict[str, Any]) -> dict[str, Any]:
    def number(text: str) -> int | str:
        return int(text) if text.strip().isdecimal() else text

    for name in ("columns", "inputs", "time", "run"):
        if given[name] and "," in given[name]:
            given[name] = given[name].split(",")
    if lines := given.pop("skip_lines"):
        given["skip"] = [*range(1, given["skip"] + 1), *map(number, lines.split(","))]
    return given | {"header": given["header"] and number(given["header"])}


def on_a_file(command: Callable[..., Result]) -> Callable[..., None]:
    """Make a function of a Recording into a command that reads a file and delivers the result.

    If it has a parameter `read_alike`, that is given a `read` for further files in the same format.
    """
    file, *shared = inspect.signature(_shared).parameters.values()
    _, *every = inspect.signature(command).parameters.values()
    own = [parameter for parameter in every if parameter.name != "read_alike"]

    @functools.wraps(command)
    def run(**given: Any) -> None:
        options = {parameter.name: given.pop(parameter.name) for parameter in own}
        path, threads = given.pop("file"), given.pop("threads")
        outputs = Outputs(
            given.pop("out"), given.pop("plot"), given.pop("json"), options.get("save") or options.get("animation")
        )
        outputs.check(inputs=[path, options.get("model"), options.get("planned")])
        if len(own) < len(every):
            options["read_alike"] = functools.partial(read, **{name: given[name] for name in _FORMAT})
        with execution.running(threads, progress=sys.stderr.isatty()):
            outputs.deliver(command(read(path, **_as_read_takes_them(given)), **options))

    parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in (file, *own, *shared)]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    del run.__wrapped__
    return run
