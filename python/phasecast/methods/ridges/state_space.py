"""The settings of `StateSpace`, and the search that `Auto` shares with it."""

import dataclasses
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from phasecast import checks, execution
from phasecast.evaluation.trials import Entry
from phasecast.methods.choice.candidate import Candidate
from phasecast.methods.choice.comparison import Survivor, screened, weighed
from phasecast.methods.choice.view import View
from phasecast.methods.linear import PlainLinear
from phasecast.methods.ridges.committee import Committee
from phasecast.methods.ridges.forms import Form, Rig, Structure
from phasecast.methods.ridges.search import MOST_ORDER, affordable, best_free_runs, usual_forms
from phasecast.predictor import Predictor
from phasecast.preparation.training import TRIAL_SAMPLES, Training
from phasecast.preparation.transforms.dead_time import DeadTime
from phasecast.statespace.free_run import ANNEALING
from phasecast.statespace.gauss_newton import anneal
from phasecast.statespace.initial_guess import InitialGuess

MOST_VARIABLES, FEWEST_SAMPLES = 8, 40
_MOST_RIDGES = 32
# A free run starts after this many samples, and at least so many blocks; or after this part of a typical segment.
_BURN_IN, _FEWEST_BLOCKS, _BURN_INS_PER_SEGMENT = 50, 10, 8
# A record follows from its inputs if a free run leaves less than this share of its variance, beyond the noise.
_LEFT_BY_FREE_RUN = 0.1
_MEMORY = 1000


@dataclass(frozen=True, kw_only=True)
class StateSpace:
    """A linear model with a state of its own, plus a few learned ridge functions, fitted as a free run.

    It suits systems that known inputs drive, such as circuits, motors, tanks and structures, with up to 8 outputs. They
    may integrate their input, saturate, have friction or have a rectified output. A setting that is left out is tried
    several ways, from several starts, and the forecast is the middle of the best few. If no free run follows the
    record, as in chaos or with no inputs, it tries fits that keep some process noise.

    Parameters
    ----------
    order
        The size of the state, up to 16.
    ridges
        The number of ridge functions, up to 32. With none the model is linear.

    Examples
    --------
    >>> import numpy as np, phasecast as pc
    >>> u, y = np.random.default_rng(0).normal(size=400), np.zeros(400)
    >>> for k in range(399):
    ...     y[k + 1] = 0.8 * y[k] + np.tanh(u[k])
    >>> model = pc.fit(np.c_[u, y][:300], inputs=[0], method=pc.StateSpace(order=2))
    >>> bool(abs(model.forecast(100, planned=u[300:]).values[:, 0] - y[300:]).max() < 0.05)
    True
    """

    takes_inputs: ClassVar[bool] = True
    order: int | None = None
    ridges: int | None = None

    def fit(self, training: Training) -> Predictor:
        """As `Method.fit`; `pc.fit` calls it."""
        checks.within_limit(
            "For StateSpace, the number of outputs", training.variables, MOST_VARIABLES, "Choose fewer."
        )
        checks.setting("order", self.order, most=MOST_ORDER)
        checks.setting("ridges", self.ridges, least=0, most=_MOST_RIDGES)
        training.require(max(FEWEST_SAMPLES, 4 * int(self.order or 0)), "a state-space model")
        whole = View(training)
        given = {name: int(value) for name, value in vars(self).items() if value is not None}
        view = whole.forced_by_the_seasons()
        # With nothing to drive it, a free run soon parts from any record.
        search = FreeRunSearch.of(whole, **given) if view.training.inputs else _NO_FREE_RUN
        survivors, count = search.survivors, search.count
        if not search.follows_the_record:
            rig = Rig(view.guess.data)
            general = [form for form in _forms(training.variables, given) if form.structure is Structure.GENERAL]
            guided = execution.map_in_threads(view.learn, [_Guided(form, rig) for form in affordable(general, rig)])
            survivors, count = survivors + screened(guided), count + len(guided)
        return weighed(survivors, PlainLinear().fit(training), training, candidates=count)


@dataclass(frozen=True, eq=False, kw_only=True)
class FreeRunSearch:
    """What came of one.

    Attributes
    ----------
    survivors, count
        The committee, unless every fit diverged; and how many were fitted.
    unexplained
        The share of the variance that a free run leaves beyond the noise, in the variable where that is most.
    """

    survivors: list[Survivor]
    count: int
    unexplained: float

    @property
    def follows_the_record(self) -> bool:
        return self.unexplained < _LEFT_BY_FREE_RUN

    @classmethod
    def of(cls, whole: View, **given: int) -> "FreeRunSearch":
        # A free run is as good at any rate, so it is coarsened only to keep many slow cycles within the usual work.
        coarse = whole.forced_by_the_seasons().at_a_sensible_rate(
            -(-whole.training.trial_part().samples // TRIAL_SAMPLES)
        )
        view = coarse.through(DeadTime.found_in(coarse.training.segments, whole.training.inputs))
        part = view.training.trial_part()
        usual = max(round(_BURN_IN * whole.training.dt / part.dt), _FEWEST_BLOCKS)
        burn_in = max(min(usual, part.typical_span // _BURN_INS_PER_SEGMENT), 1)
        kept, count = best_free_runs(_forms(part.variables, given), part, burn_in, grow="ridges" not in given)
        if not kept:
            return cls(survivors=[], count=count, unexplained=1.0)
        committee = Committee.of(kept, part, burn_in)
        # A free run can be fitted to one chaotic path. Its members then spread more widely than it erred.
        narrowing = min(float(np.median([own.spread for own in committee.fits])), 1)
        # Each overstates the noise at times: the first if the fit has failed, and the second for a rough signal.
        noise = np.minimum(committee.noise_sd**2, whole.guess.noise_variance)
        left = (kept[0].fit.errors - noise).max() / narrowing**2
        survivor = Survivor("StateSpace", Entry(view.around(committee), 1.0))
        return cls(survivors=[survivor], count=count, unexplained=float(left))


_NO_FREE_RUN = FreeRunSearch(survivors=[], count=0, unexplained=1.0)


def _forms(variables: int, given: dict[str, Any]) -> list[Form]:
    return [dataclasses.replace(form, **given) for form in usual_forms(variables)]


@dataclass(frozen=True)
class _Guided:
    """A form that is annealed only as far as the evidence grows."""

    form: Form
    rig: Rig

    def learn(self, guess: InitialGuess) -> Candidate:
        estimate = anneal(self.form.first_estimate(self.rig), guess.data, ANNEALING)
        return Candidate.of("StateSpace", estimate, guess, memory=_MEMORY)
