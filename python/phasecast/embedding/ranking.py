"""Which variables reconstruct the state best, judged from data alone."""

import dataclasses
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from phasecast import checks, execution
from phasecast.arraytypes import Data
from phasecast.data.recording import as_recording
from phasecast.data.training import Training
from phasecast.embedding import grid
from phasecast.embedding.prediction import analogue_errors
from phasecast.embedding.series import Series
from phasecast.embedding.vectors import Embedding

_MOST_CANDIDATES = 500


@dataclass(frozen=True)
class Candidate:
    variables: tuple[str, ...]
    #: The NRMSE of predicting every variable of the record from these.
    error: float
    embedding: Embedding


@dataclass(frozen=True, repr=False)
class Ranking:
    """Variables and combinations, the best first."""

    candidates: tuple[Candidate, ...]

    @property
    def names(self) -> list[str]:
        """The single variables, the best first."""
        return [candidate.variables[0] for candidate in self if len(candidate.variables) == 1]

    def __iter__(self) -> Iterator[Candidate]:
        return iter(self.candidates)

    def __getitem__(self, rank: int) -> Candidate:
        return self.candidates[rank]

    def __len__(self) -> int:
        return len(self.candidates)

    def to_frame(self) -> Any:
        import pandas as pd

        rows = [(", ".join(c.variables), c.error, c.embedding.dimension, c.embedding.delay) for c in self]
        return pd.DataFrame(rows, columns=["variables", "error", "dimension", "delay"]).set_index("variables")

    def __repr__(self) -> str:
        return "\n".join(f"{', '.join(c.variables)}: NRMSE {c.error:.3g} ({c.embedding})" for c in self)


def rank_variables(
    data: Data, *, combine: int = 1, dimension: int = 3, threads: int | None = None, progress: bool = False
) -> Ranking:
    """Rank the variables, and combinations of up to `combine` of them, by how well they reveal the whole state.

    Each is embedded in at least `dimension` coordinates, at its best delay, and its nearest neighbours then
    predict all the variables a quarter of a cycle ahead. Constant and redundant columns are left out.
    """
    training = Training.of(as_recording(data))
    sizes = range(1, min(checks.whole("combine", combine), training.variables) + 1)
    count = sum(math.comb(training.variables, size) for size in sizes)
    checks.within_limit("The number of combinations", count, _MOST_CANDIDATES, "Lower combine.")
    dimension, names = checks.whole("dimension", dimension), training.scaling.coordinate_names
    with execution.running(threads, progress), execution.task("Ranking variables"):
        series, _ = Series(training.filled(), training.cycle).latest(30_000).denoised()
        targets, delays = np.concatenate(series.runs), grid.default_delays(series, dimension, 6, 0.4)
        lead = max(round(series.cycle / 4), 1)
        theiler = series.window(None, (dimension - 1) * delays[-1] + lead)

        def judge(chosen: tuple[int, ...]) -> Candidate:
            part = dataclasses.replace(series, runs=[run[:, chosen] for run in series.runs])
            each = -(-dimension // len(chosen))
            tried = [Embedding(dimension=each, delay=delay) for delay in (delays if each > 1 else [1])]
            errors = [np.sqrt(np.mean(analogue_errors(part, e, targets, lead, False, theiler) ** 2)) for e in tried]
            return Candidate(tuple(names[k] for k in chosen), float(min(errors)), tried[int(np.argmin(errors))])

        order = np.argsort(training.scaling.columns).tolist()
        candidates = execution.map_in_threads(judge, [c for size in sizes for c in itertools.combinations(order, size)])
    return Ranking(tuple(sorted(candidates, key=lambda candidate: candidate.error)))
