"""The ways to a model: fit one record, forecast it at once, fit many, or open a saved one."""

import dataclasses
import functools
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from phasecast import checks, execution
from phasecast.arraytypes import Data
from phasecast.data.plan import plan_for
from phasecast.data.recording import Recording, as_recording, listed_inputs
from phasecast.errors import InputError
from phasecast.evaluation.conformance import check_shapes
from phasecast.forecasting.fitted import Memo
from phasecast.forecasting.forecast import Forecast
from phasecast.forecasting.model import Model
from phasecast.methods import BY_NAME, as_method, learn, require_inputs_taken, training_for
from phasecast.predictor import Method
from phasecast.preparation.domain import Bounds, Variable
from phasecast.preparation.hints import Hints
from phasecast.preparation.seasons import Season

if TYPE_CHECKING:
    from concurrent.futures import Executor


def fit(
    data: Data,
    *,
    dt: float | None = None,
    t: Any = None,
    inputs: Iterable[Variable] | None = None,
    method: Method | str | None = None,
    seasons: Iterable[Season] | None = None,
    bounds: Bounds | None = None,
    angles: Iterable[Variable] | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: bool = False,
) -> Model:
    """Learn the dynamics of a record.

    Parameters
    ----------
    data
        An array or list with time along the rows, a frame (pandas, polars, Arrow, xarray), or a `Recording`.
        NaN marks a gap.
    dt, t
        The sampling interval, or the time of each row (for a DataFrame, also a column's name).
    inputs
        The columns that are known inputs, by name or by number from 0. They are given for the future, as the
        `planned=` of `Model.forecast`, and are not forecast. One on a row may act on the outputs of that row.
    method
        A method's settings, such as `pc.Flow(degree=2)`; or its name, such as "delay-map"; or your own `Method`.
        By default `Auto`.
    seasons
        Periods that the data follow: "day", "week", "year", or a number of samples; `()` for none. By default `Auto`
        looks for those of the calendar and for sharp spectral lines.
    bounds
        The limits of some variables, such as `{"cases": (0, None)}`; `{}` for none. By default they are found.
    angles
        The variables that wrap round, in radians or degrees; `()` for none. By default they are found.
    seed
        Fixes the members that forecasts draw.
    threads
        How many threads the model uses; by default all. It changes no result.
    progress
        Whether a long fit shows a bar.

    Returns
    -------
    Model

    Raises
    ------
    InputError
        If the data cannot be used. The message names the cause.

    Examples
    --------
    >>> import phasecast as pc
    >>> model = pc.fit(pc.systems.lorenz().simulate(1000, noise=0.1), dt=0.01)
    >>> model.forecast(100).values.shape
    (100, 3)
    """
    settings, recording = as_method(method), as_recording(data, dt=dt, t=t, inputs=inputs)
    hints = Hints.of(recording, seasons, bounds, angles)
    with execution.running(threads, progress), execution.task("Fitting"):
        model = fit_recording(recording, settings, hints, seed)
    return dataclasses.replace(model, threads=None if threads is None else int(threads))


def fit_recording(recording: Recording, method: Method, hints: Hints, seed: int) -> Model:
    seed = checks.whole("seed", seed, minimum=0)
    if recording.inputs:
        require_inputs_taken(method)
    with execution.serial_blas:
        training = training_for(method, recording, hints)
        predictor = learn(method, training)
        if type(method) not in BY_NAME.values():
            check_shapes(predictor, training)
    return Model(method=method, recording=recording, training=training, predictor=predictor, seed=seed)


def forecast(data: Data, steps: int, *, planned: Data = None, members: int = 200, **options: Any) -> Forecast:
    """Fit a model to a record, and forecast on from its end.

    Parameters
    ----------
    data
        As for `fit`.
    steps
        How many samples to forecast.
    planned
        The future of the `inputs`, as for `Model.forecast`.
    members
        The size of the ensemble behind the bands. It is drawn only when they are first asked for.
    **options
        Those of `fit`: `dt`, `t`, `inputs`, `method`, `seasons`, `bounds`, `angles`, `seed`, `threads` and `progress`.

    Returns
    -------
    Forecast

    Examples
    --------
    >>> import phasecast as pc
    >>> lorenz = pc.systems.lorenz()
    >>> record, truth = lorenz.simulate(1000, noise=0.1), lorenz.simulate(1050)[1000:]
    >>> bool(abs(pc.forecast(record, 50, dt=0.01).values - truth).max() < 0.5)
    True
    """
    checks.within_limit("steps", checks.whole("steps", steps), checks.MAX_FORECAST_VALUES, "Ask for fewer.")
    recording = as_recording(data, **{name: options.pop(name, None) for name in ("dt", "t", "inputs")})
    # A fault in the plan should not wait for the fit.
    plan_for(recording, planned, int(steps))
    return fit(recording, **options).forecast(steps, planned=planned, members=members)


def fit_many(
    series: Iterable[Data] | Mapping[Any, Data],
    *,
    dt: float | None = None,
    inputs: Iterable[Variable] | None = None,
    method: Method | str | None = None,
    seasons: Iterable[Season] | None = None,
    bounds: Bounds | None = None,
    angles: Iterable[Variable] | None = None,
    seed: int = 0,
    executor: "Executor | None" = None,
    threads: int | None = None,
    progress: bool = False,
) -> list[Model | Exception] | dict[Any, Model | Exception]:
    """Fit each of many records, in parallel.

    Parameters
    ----------
    series
        The records, as a list or a mapping. A DataFrame is taken as a mapping of its columns; any inputs among
        them then drive each of the others.
    dt, inputs, method, seasons, bounds, angles, seed, threads, progress
        As for `fit`.
    executor
        Any `concurrent.futures` executor, such as Dask's `client.get_executor()`. Each of its tasks uses one thread.

    Returns
    -------
    list or dict
        The models, in the same order or under the same keys. A fit that failed gives its exception instead.

    Examples
    --------
    >>> import numpy as np, phasecast as pc
    >>> models = pc.fit_many({"sine": np.sin(np.arange(200)), "stuck": np.ones(200)}, method="linear")
    >>> {name: type(model).__name__ for name, model in models.items()}
    {'sine': 'Model', 'stuck': 'InputError'}
    """
    if not isinstance(series, Iterable):
        raise InputError("fit_many takes a list or a mapping of records.")
    inputs = None if inputs is None else listed_inputs(inputs)
    named = dict(series.items()) if hasattr(series, "items") else None
    if inputs and hasattr(series, "iloc"):
        whole = as_recording(series, dt=dt, inputs=inputs)
        named = {name: whole.with_only([*whole.inputs, name]) for name in whole.output_names}
        inputs, dt = whole.inputs, None
    # Every fit reads them, and an iterator would serve only the first.
    seasons = tuple(seasons) if isinstance(seasons, Iterator) else seasons
    angles = tuple(angles) if isinstance(angles, Iterator) else angles
    attempt = functools.partial(
        _fit_or_error,
        dt=dt,
        inputs=inputs,
        method=as_method(method),
        seasons=seasons,
        bounds=bounds,
        angles=angles,
        seed=seed,
    )
    with execution.running(threads, progress), execution.task("Fitting"):
        models = execution.distribute(
            attempt, list(series if named is None else named.values()), executor, if_lost=lambda error: error
        )
    return models if named is None else dict(zip(named, models, strict=True))


def _fit_or_error(data: Data, **options: Any) -> Model | Exception:
    try:
        return fit(data, **options)
    except Exception as error:
        return error


def load(path: str | os.PathLike[str]) -> Model:
    """Open a model that `Model.save` wrote, in this release or an earlier one. Nothing in the file is executed.

    Parameters
    ----------
    path
        The model's file.

    Returns
    -------
    Model
        It forecasts the same numbers as the one that was saved.

    Raises
    ------
    InputError
        If the file is missing, cut short, altered, or from a newer release.

    Examples
    --------
    >>> import phasecast as pc
    >>> pc.fit(pc.systems.lorenz().simulate(300), method="linear").save("lorenz.phasecast")
    >>> pc.load("lorenz.phasecast").method
    Linear(order=None)
    """
    from phasecast.storage.archive import read_model

    saved = read_model(path)
    return Model(
        method=saved.method,
        recording=saved.recording,
        training=saved.training,
        predictor=saved.predictor,
        seed=saved.seed,
        threads=saved.threads,
        latest=saved.latest,
        memo=Memo(saved.calibration, saved.field_predictor),
    )
