"""Other forecasters, each as an endless stream of rows that continue a standardised record."""

import itertools
from collections.abc import Iterator

import numpy as np
import phasecast as pc


def fit_reservoir(y: np.ndarray) -> object:
    """The best of 45 settings on this protocol: one for several variables, and one for a single variable."""
    from reservoirpy.mat_gen import uniform
    from reservoirpy.nodes import Reservoir, Ridge

    units, radius, ridge = (1000, 0.9, 1e-3) if y.shape[1] > 1 else (400, 1.2, 1e-5)
    bias = uniform(units, low=-0.7, high=0.7, seed=0)
    reservoir = Reservoir(
        units, lr=0.2, sr=radius, input_scaling=0.3, input_connectivity=1.0, rc_connectivity=0.03, bias=bias, seed=0
    )
    return (reservoir >> Ridge(ridge)).fit(y[:-1], y[1:], warmup=100)


def reservoir(y: np.ndarray) -> Iterator[np.ndarray]:
    model = fit_reservoir(y)
    row = model.run(y[-300:])[-1]
    while True:
        yield row
        row = model.step(row)


def sindy(y: np.ndarray) -> Iterator[np.ndarray]:
    """Weak form, cubic, from the smoothed last state; on three delay coordinates if there is one variable."""
    import pysindy

    def states(values: np.ndarray) -> np.ndarray:
        return values if y.shape[1] > 1 else pc.embed(values, dimension=3, delay=8)

    x = states(y)
    t, terms = np.arange(len(x)) / 60, pysindy.PolynomialLibrary(3).fit(x)
    np.random.seed(0)  # noqa: NPY002 (PySINDy places its windows with the global generator)
    weak = pysindy.WeakPDELibrary(function_library=terms, spatiotemporal_grid=t, K=1000, H_xt=0.25)
    weights = pysindy.SINDy(pysindy.STLSQ(threshold=0.05), weak).fit(x, t).coefficients() / 60

    def velocity(state: np.ndarray) -> np.ndarray:
        return weights @ (state**terms.powers_).prod(axis=1)

    state = states(pc.smooth(y).x)[-1]
    while True:
        a = velocity(state)
        b = velocity(state + a / 2)
        c = velocity(state + b / 2)
        state = state + (a + 2 * b + 2 * c + velocity(state + c)) / 6
        yield state[: y.shape[1]]


def s_map(y: np.ndarray) -> Iterator[np.ndarray]:
    """pyEDM's S-map, iterated, on two delays of each of several variables or six of one."""
    import pandas as pd
    import pyEDM

    lags = range(0, 10 if y.shape[1] > 1 else 30, 5)
    known, options = len(y) - lags[-1], {"theta": 8, "knn": 100, "embedded": True, "noTime": True, "kdWorkers": 1}
    for end in itertools.count(known):
        frame = pd.DataFrame(np.hstack([y[lags[-1] - lag : len(y) - lag] for lag in lags])).add_prefix("x")
        names = list(frame.columns)
        found = (pyEDM.SMap(frame, names, name, [1, known], [end - 1, end], **options) for name in names[: y.shape[1]])
        y = np.vstack([y, [result["predictions"]["Predictions"].iloc[-1] for result in found]])
        yield y[-1]


FORECASTERS = {"reservoirpy": reservoir, "PySINDy": sindy, "pyEDM": s_map}
