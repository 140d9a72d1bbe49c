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
from phasecast.embedding import grid
from phasecast.embedding.prediction import analogue_errors
from phasecast.embedding.series import Series
from phasecast.embedding.vectors import Embedding
from phasecast.preparation.training import Training

_MOST_CANDIDATES = 500
# The latest samples are used, with this many delays up to this share of a cycle.
_SAMPLES, _DELAYS, _DELAY_CYCLES = 30_000, 6, 0.4


@dataclass(frozen=True)
class RankedVariables:
    """One entry of a `Ranking`.

    Attributes
    ----------
    variables
        Their names.
    error
        The NRMSE of predicting every variable of the record from these.
    embedding
        That in which they did best.

    Examples
    --------
    >>> import phasecast as pc
    >>> record = pc.Recording.from_runs([pc.systems.rossler().simulate(5000, dt=0.1)], names="xyz")
    >>> pc.rank_variables(record)[-1].variables
    ('z',)
    """

    variables: tuple[str, ...]
    error: float
    embedding: Embedding


@dataclass(frozen=True, repr=False)
class Ranking:
    """What `pc.rank_variables` gives: a sequence of variables and combinations, the best first.

    Attributes
    ----------
    candidates
        Each has `variables`, their `error`, and their best `embedding`.

    Examples
    --------
    >>> import phasecast as pc
    >>> record = pc.Recording.from_runs([pc.systems.rossler().simulate(5000, dt=0.1)], names="xyz")
    >>> len(pc.rank_variables(record, combine=2))
    6
    """

    candidates: tuple[RankedVariables, ...]

    @property
    def names(self) -> list[str]:
        """The single variables, the best first."""
        return [candidate.variables[0] for candidate in self if len(candidate.variables) == 1]

    def __iter__(self) -> Iterator[RankedVariables]:
        return iter(self.candidates)

    def __getitem__(self, rank: int) -> RankedVariables:
        return self.candidates[rank]

    def __len__(self) -> int:
        return len(self.candidates)

    def to_frame(self) -> Any:
        """The ranking as a table.

        Returns
        -------
        pandas.DataFrame
            Indexed by the variables' names.

        Examples
        --------
        >>> import phasecast as pc
        >>> record = pc.Recording.from_runs([pc.systems.rossler().simulate(5000, dt=0.1)], names="xyz")
        >>> list(pc.rank_variables(record).to_frame())
        ['error', 'dimension', 'delay']
        """
        import pandas as pd

        rows = [(", ".join(c.variables), c.error, c.embedding.dimension, c.embedding.delay) for c in self]
        return pd.DataFrame(rows, columns=["variables", "error", "dimension", "delay"]).set_index("variables")

    def __repr__(self) -> str:
        return "\n".join(f"{', '.join(c.variables)}: NRMSE {c.error:.3g} ({c.embedding})" for c in self)


def rank_variables(
    data: Data, *, combine: int = 1, dimension: int = 3, threads: int | None = None, progress: bool = False
) -> Ranking:
    """Rank the variables, and their combinations, by how well they reveal the whole state.

    Each is embedded at its best delay, and its nearest neighbours then predict all the variables a quarter of a cycle
    ahead. Constant and redundant columns are left out.

    Parameters
    ----------
    data
        Several variables, as for `pc.fit`.
    combine
        The most variables in a combination.
    dimension
        The fewest coordinates that each is embedded in.
    threads, progress
        How many threads to use, by default all; and whether a long call shows a bar.

    Returns
    -------
    Ranking

    References
    ----------
    Krakovská et al., who show that the choice of variable matters, and rank Rössler's as y, x, z.

    Examples
    --------
    >>> import phasecast as pc
    >>> record = pc.Recording.from_runs([pc.systems.rossler().simulate(5000, dt=0.1)], names="xyz")
    >>> pc.rank_variables(record).names[-1]
    'z'
    """
    training = Training.of(as_recording(data))
    sizes = range(1, min(checks.whole("combine", combine), training.variables) + 1)
    count = sum(math.comb(training.variables, size) for size in sizes)
    checks.within_limit("The number of combinations", count, _MOST_CANDIDATES, "Lower combine.")
    dimension, names = checks.whole("dimension", dimension), training.standardisation.coordinate_names
    with execution.running(threads, progress), execution.task("Ranking variables"):
        series, _ = Series(training.filled(), training.timescale).latest(_SAMPLES).denoised()
        targets, delays = np.concatenate(series.runs), grid.default_delays(series, dimension, _DELAYS, _DELAY_CYCLES)
        lead = max(round(series.cycle / 4), 1)
        theiler = series.window(None, (dimension - 1) * delays[-1] + lead)

        def judge(chosen: tuple[int, ...]) -> RankedVariables:
            part = dataclasses.replace(series, runs=[run[:, chosen] for run in series.runs])
            each = -(-dimension // len(chosen))
            tried = [Embedding(dimension=each, delay=delay) for delay in (delays if each > 1 else [1])]
            errors = [np.sqrt(np.mean(analogue_errors(part, e, targets, lead, False, theiler) ** 2)) for e in tried]
            return RankedVariables(tuple(names[k] for k in chosen), float(min(errors)), tried[int(np.argmin(errors))])

        order = np.argsort(training.standardisation.columns).tolist()
        candidates = execution.map_in_threads(judge, [c for size in sizes for c in itertools.combinations(order, size)])
    return Ranking(tuple(sorted(candidates, key=lambda candidate: candidate.error)))
