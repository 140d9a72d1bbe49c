"""What a model makes of one query, in the data's units: the values at once, and the rest when they are asked for."""

import dataclasses
import functools
from dataclasses import dataclass

from phasecast import checks
from phasecast.evaluation.calibration import Calibration
from phasecast.evaluation.ensemble import Ensemble, Paths, single_path
from phasecast.evaluation.findings import Finding, RunsAway
from phasecast.evaluation.horizon import look_ahead
from phasecast.evaluation.long_run import LongRun, nearest_long_run
from phasecast.evaluation.verdicts import judge
from phasecast.forecasting.fitted import Fitted
from phasecast.methods import BASELINE, gives_the_median, tries_nonlinear_models
from phasecast.methods.choice.mixture import Mixture, sources_of
from phasecast.predictor import Query
from phasecast.preparation.domain import Domain

# A hidden state or a window takes about the memory of this many variables.
_LEAST_WIDTH = 4
# About what calibration finds for a model that leaves nothing but noise, on the skill benchmark.
_USUAL_SPREAD = 0.3
_OFTEN = 0.2
# A value that rests on a limit comes back from standardised variables within this many standard deviations of it.
_ROUNDING = 1e-8


@dataclass(frozen=True, eq=False)
class Outlook:
    """The query's values are in the data's units, as `history.prepared` gives them. Angles stay unwrapped."""

    model: Fitted
    query: Query

    @functools.cached_property
    def values(self) -> Paths:
        """The median, for our own methods; for the papers' and those from outside, the predictor's own path."""
        model, predictor, training = self.model, self.model.predictor, self.model.training
        # An autoregression's own path is its median, except beside a floor that the record often rests on.
        rests = bool((training.shares_on_floor > _OFTEN).any())
        with model.running():
            if isinstance(predictor, Mixture) and not predictor.calibration and not rests:
                # On the fast path nothing is calibrated for the median, which hardly depends on the spread.
                found = self._ensemble(Calibration.neutral(training.variables, _USUAL_SPREAD)).median(self._asked)
            elif isinstance(predictor, Mixture) or (rests and gives_the_median(model.method)):
                found = self._ensemble(model.calibration).median(self._asked)
            else:
                found = single_path(predictor, self._asked, self._long_run, training)
        return self._in_data_units(found)

    @functools.cached_property
    def domain(self) -> Domain:
        """That of the record, less any limit that this past breaks."""
        return self.model.training.domain.allowing(self.query.past.values)

    def most_members(self) -> int:
        return checks.MAX_MEMBER_VALUES // self._values_per_member

    def members(self, count: int) -> Paths:
        """They run on past the last step by the horizon's `look_ahead`."""
        size = count * self.query.steps * max(self.query.past.values.shape[1], _LEAST_WIDTH)
        checks.within_limit(
            "members × steps × variables", size, checks.MAX_MEMBER_VALUES, "Ask for fewer members or steps."
        )
        longer = self._asked.lasting(self.query.steps + look_ahead(self.model.training))
        with self.model.running():
            return self._in_data_units(self._ensemble(self.model.calibration).members(longer, count, self.model.seed))

    def findings(self) -> tuple[Finding, ...]:
        model = self.model
        with model.running():
            nonlinear = tries_nonlinear_models(model.method)
            found = judge(model.training, model.calibration.errors, self._asked.past, BASELINE, nonlinear=nonlinear)
        return (*found, RunsAway(self.values.ran_away)) if self.values.ran_away else found

    @property
    def _values_per_member(self) -> int:
        return (self.query.steps + look_ahead(self.model.training)) * max(self.query.past.values.shape[1], _LEAST_WIDTH)

    @functools.cached_property
    def _asked(self) -> Query:
        return dataclasses.replace(self.query, past=self.model.training.standardisation.apply(self.query.past))

    @property
    def _long_run(self) -> LongRun:
        return nearest_long_run(self.model.long_runs, self._asked.past)

    def _ensemble(self, calibration: Calibration) -> Ensemble:
        model = self.model
        return Ensemble(
            predictors=sources_of(model.predictor),
            calibration=calibration,
            long_run=self._long_run,
            training=model.training,
        )

    def _in_data_units(self, paths: Paths) -> Paths:
        standardisation = self.model.training.standardisation
        values = self.domain.confined(standardisation.inverse(paths.values), _ROUNDING * standardisation.scale)
        return dataclasses.replace(paths, values=values)
