"""The `phasecast` command."""

import io
import sys
from typing import Annotated

import typer

from phasecast import __version__
from phasecast.cli import commands
from phasecast.errors import InputError, LimitError

app = typer.Typer(
    help="Forecast a chaotic system from a short, noisy record, and know how far to trust it.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in commands.ALL:
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"phasecast {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version and exit.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Only declares the options that come before a command."""


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A terminal that lacks a character must not cost the user the report.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(arguments, prog_name="phasecast")
    except (InputError, LimitError) as error:
        print(f"phasecast: {error}", file=sys.stderr)
        sys.exit(2)
