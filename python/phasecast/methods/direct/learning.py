"""Choosing the look-backs of a direct forecast, their ridges and their blend, by their errors out of fold.

The forms and the constants here were tuned on the measured records.
"""

import itertools
from typing import NamedTuple

import numpy as np

from phasecast.arraytypes import FloatArray
from phasecast.evaluation.held_out import leads_worth_judging
from phasecast.evaluation.scores import least_on_simplex
from phasecast.methods.direct.blend import DirectPredictor, Part
from phasecast.methods.direct.look_back import LookBack
from phasecast.methods.direct.regression import Examples, Regression
from phasecast.preparation.training import Training


class _Form(NamedTuple):
    cycles: float
    local: bool = False
    width: float = 0


_FORMS = (
    _Form(0.7, width=0.6),
    _Form(2, width=1),
    _Form(2, local=True),
    _Form(4, local=True, width=1),
    _Form(8, local=True),
    _Form(8),
    _Form(0.15),
)
# The most values in a window and in a block of leads, over all the variables; and the windows in a run, at least.
MOST_WINDOW_VALUES, MOST_LEAD_VALUES, _WINDOWS_PER_RUN = 360, 1200, 4
# A finer record is seen in the means of blocks that leave this many in a typical oscillation.
_BLOCKS_PER_OSCILLATION = 40
# Each group of leads has its own ridges and blend, which are chosen at this many of them. They end at these shares.
_LEADS_TRIED, _GROUP_ENDS = 6, (0.1, 1 / 3, 1.0)
# Each look-back's own error counts this much more, which spreads the blend; and a smaller share than this is dropped.
_OWN_ERROR, _LEAST_SHARE = 0.1, 0.05


def learn_directly(training: Training, *, window: int | None = None, leads: int | None = None) -> DirectPredictor:
    leads = leads or max(min(leads_worth_judging(training), MOST_LEAD_VALUES // training.variables), 1)
    ends = tuple(sorted({max(round(share * leads), 1) for share in _GROUP_ENDS}))
    examples = Examples.of(training, leads)
    regressions = _regressions(training, examples, window)
    tried = [np.unique(np.linspace(a, b - 1, _LEADS_TRIED).astype(int)) for a, b in itertools.pairwise((0, *ends))]
    found = [regression.best_ridges(tried) for regression in regressions]
    weights = examples.weights[examples.reaching(leads)]
    shares = np.array([_blend([own[group][1] for own in found], weights) for group in range(len(ends))]).T
    kept = [place for place, own in enumerate(shares) if place == 0 or own.any()]
    parts = [
        Part(
            look_back=regressions[place].look_back,
            shares=shares[place],
            ridges=np.array([ridge for ridge, _ in found[place]]),
            weights=np.zeros(0),
        )
        for place in kept
    ]
    return DirectPredictor.solved(parts, ends, examples, [regressions[place] for place in kept])


def _regressions(training: Training, examples: Examples, given_window: int | None) -> list[Regression]:
    pool = 1 if given_window else max(int(training.timescale // _BLOCKS_PER_OSCILLATION), 1)
    longest = min(max(map(len, examples.runs)) // _WINDOWS_PER_RUN // pool, MOST_WINDOW_VALUES // training.variables)
    # In a short record, some forms become the same.
    distinct = dict.fromkeys(
        (given_window or max(min(round(form.cycles * training.cycle / pool), longest), 2), *form[1:]) for form in _FORMS
    )
    regressions = []
    for window, local, width in distinct:
        windows = examples.windows(window, pool)
        look_back = LookBack.suited_to(windows, pool=pool, local=local, width=width)
        regressions.append(Regression(look_back, examples, windows))
    return regressions


def _blend(errors: list[FloatArray], weights: FloatArray) -> FloatArray:
    flat = (np.array(errors) * np.sqrt(weights)[:, None]).reshape(len(errors), -1)
    products = flat @ flat.T
    return least_on_simplex(products + _OWN_ERROR * np.diag(products.diagonal()), _LEAST_SHARE)
