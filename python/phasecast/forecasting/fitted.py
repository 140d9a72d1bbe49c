"""What was learned from a record, and what follows from that on first use."""

import contextlib
import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass

from phasecast import execution
from phasecast.evaluation.calibration import Calibration
from phasecast.evaluation.long_run import LongRun, long_runs_of
from phasecast.evaluation.trials import Entry
from phasecast.evaluation.weighing import weigh
from phasecast.methods import BASELINE
from phasecast.methods.choice.mixture import Mixture, sources_of
from phasecast.predictor import Method, Predictor
from phasecast.preparation.training import Training

# With no room for folds, a predictor's own uncertainties are widened this much.
_UNTESTED_SPREAD = 1.5


@dataclass(eq=False)
class Memo:
    """What is worked out on first use. All are deterministic, so threads that race only repeat the work.

    Attributes
    ----------
    field_predictor
        One with a vector field, for a model whose own predictor has none.
    """

    calibration: Calibration | None = None
    field_predictor: Predictor | None = None
    long_runs: list[LongRun] | None = None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fitted:
    """The part of a `Model` that its forecasts need. `Model` describes the attributes."""

    method: Method
    training: Training
    predictor: Predictor
    seed: int
    threads: int | None = None
    memo: Memo = dataclasses.field(default_factory=Memo)

    @property
    def calibration(self) -> Calibration:
        """The shares, spreads and fade that held-out forecasts gave. If the fit needed none, they are found now."""
        if isinstance(self.predictor, Mixture) and self.predictor.calibration:
            return self.predictor.calibration
        if self.memo.calibration is None:
            with self.running(), execution.task("Calibrating"):
                (source,) = sources_of(self.predictor)
                judged = weigh([Entry(source, 1.0)], BASELINE.fit(self.training), self.training)
            untested = Calibration.neutral(self.training.variables, _UNTESTED_SPREAD)
            self.memo.calibration = judged.calibration if judged else untested
        return self.memo.calibration

    @property
    def long_runs(self) -> list[LongRun]:
        """What the forecast fades to: one for each part of the state space that the record stays in."""
        if self.memo.long_runs is None:
            self.memo.long_runs = long_runs_of(self.training)
        return self.memo.long_runs

    @contextlib.contextmanager
    def running(self, progress: bool = False) -> Iterator[None]:
        """Applies the model's `threads` to the work done within."""
        with execution.running(self.threads, progress), execution.serial_blas:
            yield
