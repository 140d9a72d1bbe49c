"""Fitting many forms as free runs, and keeping the few that the evidence favours.

Each fit ends in a local minimum of its own, so several together forecast better than the best alone. The constants
were tuned on the measured rigs and on simulated ones.
"""

import dataclasses
from collections.abc import Sequence

import numpy as np

from phasecast import execution
from phasecast.methods.ridges.forms import Form, Rig, Structure, with_more_ridges
from phasecast.predictor import Query
from phasecast.statespace.free_run import FreeRun, anneal_to_free_run, fit_free_run

MOST_ORDER = 16
# Orders and numbers of ridge functions, for one variable.
_GENERAL = ((2, 0), (4, 0), (2, 2), (3, 2), (2, 5), (3, 5), (4, 4), (6, 6), (8, 4))
_INTEGRATING, _RECTIFIED = ((2, 1), (2, 4), (3, 3)), ((3, 1), (3, 3), (4, 3))
# A form has at least this many measurements for each weight, unless it is the simplest.
_MEASUREMENTS_PER_WEIGHT = 3
# The second round tries the best few forms again, from so many other starts.
_TRIED_AGAIN, _FURTHER_STARTS = 3, 3
# The rounds of each free run's fit.
_ROUNDS = 6
# The most that are kept; and the factor by which their squared errors may exceed that of the best.
_MOST_KEPT, _WITHIN = 7, 4.0
# The redundancy at which evidence is compared is the median of this many of the closest fits.
_CLOSEST = 5
# With this many measurements for each weight, the best are tried with more ridge functions.
_AMPLE, _GROWN = 25, 2
# Inputs this many times as strong must not drive a fit so many standard deviations out.
_STRESS, _BLOWN_UP = 1.5, 1000


def usual_forms(rig: Rig) -> list[Form]:
    more = rig.variables - 1
    by_structure = {Structure.GENERAL: _GENERAL, Structure.INTEGRATING: _INTEGRATING, Structure.RECTIFIED: _RECTIFIED}
    return [
        Form(min(order + more * (2 if structure is Structure.INTEGRATING else 1), MOST_ORDER), ridges, structure, seed)
        for structure, sizes in by_structure.items()
        for seed, (order, ridges) in enumerate(sizes)
    ]


def affordable(forms: Sequence[Form], rig: Rig) -> list[Form]:
    """Those that suit the record, and that it has enough measurements for; or else the first that suits it."""
    suited = [form for form in dict.fromkeys(forms) if form.suits(rig)]
    return [form for form in suited if _MEASUREMENTS_PER_WEIGHT * form.unknowns(rig) <= rig.measurements] or suited[:1]


def best_free_runs(forms: Sequence[Form], rig: Rig, *, grow: bool) -> tuple[list[FreeRun], int]:
    """The best first, and how many were fitted."""
    fits = _fitted(affordable(forms, rig), rig)
    best = [fits[fit] for fit in _ranked(list(fits)) if fits[fit].ridges][:_TRIED_AGAIN]
    again = [dataclasses.replace(form, seed=form.seed + 1 + more) for form in best for more in range(_FURTHER_STARTS)]
    fits |= _fitted(again, rig)

    def grown(fit: FreeRun) -> FreeRun | None:
        return fit_free_run(with_more_ridges(fit.estimate, np.random.default_rng(0)), rig.data, 2 * _ROUNDS)

    ample = [
        own for own in _ranked(list(fits)) if fits[own].ridges and _AMPLE * len(own.estimate.free) <= rig.measurements
    ]
    every = [*fits, *filter(None, execution.map_in_threads(grown, ample[: _GROWN * grow]))]
    ranked = _ranked([fit for fit in every if _withstands_more(fit, rig)] or every)
    return [fit for fit in ranked if fit.error < _WITHIN * ranked[0].error][:_MOST_KEPT], len(every)


def _fitted(forms: Sequence[Form], rig: Rig) -> dict[FreeRun, Form]:
    fits = execution.map_in_threads(lambda form: anneal_to_free_run(form.first_estimate(rig), rig.data, _ROUNDS), forms)
    return {fit: form for fit, form in zip(fits, forms, strict=True) if fit}


def _withstands_more(fit: FreeRun, rig: Rig) -> bool:
    """Hinges can make a model blow up just outside the data, so it is tried on stronger inputs in another order."""
    past = max(rig.data.segments, key=len)
    planned = _STRESS * past.inputs[::-1]
    return bool(
        np.abs(fit.estimate.kalman.forecast(Query(past[-rig.data.burn_in :], len(past), planned))).max() < _BLOWN_UP
    )


def _ranked(fits: Sequence[FreeRun]) -> list[FreeRun]:
    if not fits:
        return []
    closest = sorted(fits, key=lambda fit: fit.error)[:_CLOSEST]
    redundancy = float(np.median([fit.redundancy.mean() for fit in closest]))
    return sorted(fits, key=lambda fit: -fit.evidence(redundancy))
