"""The ways in: fit one record, forecast it at once, or fit many."""

import functools
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from phasecast import checks, execution
from phasecast.arraytypes import Data
from phasecast.data.recording import as_recording
from phasecast.data.training import Training
from phasecast.errors import InputError
from phasecast.forecasting.forecast import Forecast
from phasecast.forecasting.model import Model
from phasecast.methods import as_method
from phasecast.validation.protocol import Method

if TYPE_CHECKING:
    from concurrent.futures import Executor


def fit(
    data: Data,
    *,
    dt: float | None = None,
    t: Any = None,
    method: Method | str | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: bool = False,
) -> Model:
    """Learn the dynamics of a record.

    Parameters
    ----------
    data
        An array or list with time along the rows, a pandas Series or DataFrame, or a `Recording`.
    dt, t
        The sampling interval, or the time of each row (for a DataFrame, also a column's name).
    method
        A method's settings, or its name in lower case; `Auto` by default.
    seed
        Fixes the members that forecasts draw.
    threads, progress
        How many threads the model uses, by default all; and whether a long fit shows a bar.
    """
    settings, recording = as_method(method), as_recording(data, dt=dt, t=t)
    seed = checks.whole("seed", seed, minimum=0)
    with execution.running(threads, progress), execution.serial_blas, execution.task("Fitting"):
        training = Training.of(recording)
        return Model(settings, recording, training, settings.fit(training), seed, threads and int(threads))


def forecast(data: Data, steps: int, *, members: int = 200, **options: Any) -> Forecast:
    """Fit a model, with the options of `fit`, and forecast `steps` samples."""
    checks.within_limit("steps", checks.whole("steps", steps), checks.MAX_VALUES // 10, "Ask for fewer.")
    return fit(data, **options).forecast(steps, members=members)


def fit_many(
    series: Iterable[Data] | Mapping[Any, Data],
    *,
    dt: float | None = None,
    method: Method | str | None = None,
    seed: int = 0,
    executor: "Executor | None" = None,
    threads: int | None = None,
    progress: bool = False,
) -> list[Model | Exception] | dict[Any, Model | Exception]:
    """Fit each of many records, in parallel. One that fails gives its exception in place of a model.

    A mapping gives a dict with the same keys, and a DataFrame is taken as a mapping of its columns.
    `executor` is any `concurrent.futures` executor, such as Dask's `client.get_executor()`; each of its
    tasks uses one thread.
    """
    if not isinstance(series, Iterable):
        raise InputError("fit_many takes a list or a mapping of records.")
    named = dict(series.items()) if hasattr(series, "items") else None
    attempt = functools.partial(_fit_or_error, dt=dt, method=as_method(method), seed=seed)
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
