"""The settings of `Direct`."""

from dataclasses import dataclass
from typing import ClassVar

from phasecast import checks
from phasecast.evaluation.held_out import leads_worth_judging
from phasecast.methods.choice.mixture import Mixture
from phasecast.methods.choice.reason import Ground, Reason
from phasecast.methods.choice.view import View
from phasecast.methods.direct.learning import MOST_LEAD_VALUES, MOST_WINDOW_VALUES, learn_directly
from phasecast.methods.linear import on_its_better_scale
from phasecast.predictor import Predictor
from phasecast.preparation.training import Training
from phasecast.preparation.transforms.input_response import InputResponse


@dataclass(frozen=True, kw_only=True)
class Direct:
    """Every lead regressed on the recent past at once, so that errors do not feed back.

    It suits records that drift, jitter or are driven by chance, as most measured ones are. Several look-backs, linear
    and not, and from a local level and not, are blended by their errors out of fold. Members add whole paths of
    those errors, from recent and similar states. Skewed variables may be taken on a log or root scale. With known
    inputs it forecasts what is left about their linear response.

    Parameters
    ----------
    window
        The samples looked back over. By default several lengths are blended.
    leads
        How many samples are forecast at once; by default a few cycles. A longer forecast goes on from its own end.

    Examples
    --------
    >>> import numpy as np, phasecast as pc
    >>> rising = np.arange(300) / 10 + np.sin(2 * np.pi * np.arange(300) / 12)
    >>> bool(abs(pc.forecast(rising[:240], 60, method=pc.Direct()).values - rising[240:]).max() < 0.01)
    True
    """

    takes_inputs: ClassVar[bool] = True
    window: int | None = None
    leads: int | None = None

    def fit(self, training: Training) -> Predictor:
        """As `Method.fit`; `pc.fit` calls it."""
        checks.setting("window", self.window, least=2, most=max(MOST_WINDOW_VALUES // training.variables, 2))
        checks.setting("leads", self.leads, most=MOST_LEAD_VALUES // training.variables)
        if self.window:
            training.require(2 * int(self.window), f"a window of {self.window}")
        given = {name: int(value) for name, value in vars(self).items() if value is not None}
        reason = Reason(ground=Ground.ONLY_CANDIDATE, candidates=1, leader="Direct", leads=())
        return Mixture.of_one(direct_of(View(training), **given), reason)


def direct_of(view: View, **settings: int) -> Predictor:
    """It follows a trend and a season by itself, so it is taken about them only if seasons were given."""
    view = on_its_better_scale(view)
    if view.training.hints.seasons:
        view = view.about_the_seasons()
    if view.training.inputs:
        view = view.through(InputResponse.fitted(view.training.segments, leads_worth_judging(view.training)))
    return view.around(learn_directly(view.training, **settings))
