"""Printing a command's report and writing its files."""

import contextlib
import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from phasecast.errors import InputError
from phasecast.files import replacing
from phasecast.reporting import topics

_PICTURES = (".png", ".pdf", ".svg", ".jpg", ".jpeg", ".eps", ".tif", ".tiff")
_TABLES = {".csv": ",", ".txt": ",", ".dat": ",", ".tsv": "\t", ".json": None, "": ","}


@dataclass(frozen=True)
class Result:
    report: dict[str, str]
    frame: Callable[[], Any]
    figure: Callable[[], Any]
    #: The report's main figures, for JSON.
    facts: dict[str, Any] = field(default_factory=dict)
    #: Writes the command's own further file: a model or an animation.
    extra: Callable[[Path], None] | None = None


@dataclass(frozen=True)
class Outputs:
    out: Path | None
    plot: Path | None
    as_json: bool = False
    extra: Path | None = None

    def check(self, inputs: Sequence[Path | None]) -> None:
        """Refuse, before any work, a name that cannot be written or that would replace something needed."""
        taken = [path for path in inputs if path]
        for path, suffixes in ((self.out, _TABLES), (self.plot, _PICTURES), (self.extra, None)):
            if path is None:
                continue
            for other in taken:
                if path.resolve() == other.resolve() or (path.exists() and other.exists() and path.samefile(other)):
                    role = "an input" if other in inputs else "another output"
                    raise InputError(f"{path} is also {role}, and would be replaced. Choose another name.")
            if suffixes and path.suffix.lower() not in suffixes:
                raise InputError(f"{path} must end in one of {', '.join(filter(None, suffixes))}.")
            if path.is_dir() or not path.parent.is_dir():
                raise InputError(f"Cannot write {path}: {'it is a folder' if path.is_dir() else 'no such folder'}.")
            taken.append(path)

    def deliver(self, result: Result) -> None:
        # No file takes its place until all are written.
        with contextlib.ExitStack() as drafts:
            if self.out:
                draft, separator = drafts.enter_context(replacing(self.out)), _TABLES[self.out.suffix.lower()]
                if separator:
                    _as_text(result.frame()).to_csv(draft, sep=separator)
                else:
                    draft.write_text(_to_json(result) + os.linesep, encoding="utf-8")
            if self.plot:
                result.figure().savefig(drafts.enter_context(replacing(self.plot)))
            if self.extra and result.extra:
                result.extra(drafts.enter_context(replacing(self.extra)))
        written = ", ".join(str(path) for path in (self.out, self.plot, self.extra) if path)
        print(_to_json(result) if self.as_json else topics(result.report | ({"wrote": written} if written else {})))


def _as_text(frame: Any) -> Any:
    """Keeps a spreadsheet from running a column's name as a formula."""

    def guard(name: object) -> object:
        return f"'{name}" if isinstance(name, str) and name.lstrip().startswith(("=", "+", "-", "@")) else name

    return frame.rename(columns=guard).rename_axis([guard(name) for name in frame.index.names])


def _to_json(result: Result) -> str:
    table = result.frame().reset_index(allow_duplicates=True)
    for position, (_, column) in enumerate(table.items()):
        if column.dtype.kind == "M":
            table.isetitem(position, column.map(lambda date: date.isoformat()))
    rows = table.astype(object).where(table.notna(), None).to_numpy().tolist()
    return json.dumps({"report": result.report, **result.facts, "columns": list(table.columns), "rows": rows})
