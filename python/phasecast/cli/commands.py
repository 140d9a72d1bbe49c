"""What each command computes and reports."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from typer import Option

import phasecast as pc
from phasecast import checks
from phasecast.cli.hint_options import hints_from
from phasecast.cli.options import on_a_file
from phasecast.cli.output import Outputs, Result
from phasecast.data.continuation import conform
from phasecast.data.plan import plan_for
from phasecast.embedding.selection import PURPOSES
from phasecast.methods import BY_NAME

_QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)

Steps = Annotated[int, Option(help="How many samples to forecast.")]
MethodName = Annotated[str | None, Option(help=f"One of {', '.join(BY_NAME)}.")]
Seasons = Annotated[list[str] | None, Option(help="Periods: day, week, year or samples, such as year,168; or none.")]
Angles = Annotated[list[str] | None, Option(help="The variables that wrap round, by name, as a,b; or none.")]
Bounds = Annotated[
    list[str] | None, Option(help="A variable's limits, such as cases=0: or share=0:1; or none. May be repeated.")
]


def demo(plot: Annotated[Path, Option(help="Where to write the picture.")] = Path("phasecast-demo.png")) -> None:
    """Forecast a noisy Lorenz record, and draw it beside the truth."""
    outputs = Outputs(None, plot)
    outputs.check(inputs=[])
    lorenz, samples, steps = pc.systems.lorenz(), 1104, 1200
    measured, truth = lorenz.simulate(samples, noise=0.1**0.5), lorenz.simulate(samples + steps)[samples:]
    model = pc.fit(pc.Recording.from_runs([measured], dt=lorenz.dt, names=lorenz.names))
    result = model.forecast(steps)
    valid = pc.metrics.valid_time(result.values, truth, dt=lorenz.dt) / lorenz.lyapunov_time
    report = (
        model.describe()
        | result.describe()
        | {"outcome": f"the forecast stayed with the truth for {valid:.1f} Lyapunov times"}
    )
    outputs.deliver(Result(report, result.to_frame, lambda: result.plot(truth=truth)))


@on_a_file
def forecast(
    recording: pc.Recording,
    read_alike: Callable[..., pc.Recording],
    steps: Annotated[int | None, Option(help="How many samples to forecast; by default, all of the plan.")] = None,
    planned: Annotated[Path | None, Option(help="A file with the future of the --inputs, a row for each step.")] = None,
    method: MethodName = None,
    seasons: Seasons = None,
    bounds: Bounds = None,
    angles: Angles = None,
    seed: Annotated[int, Option(help="Fixes the ensemble behind the bands.")] = 0,
    save: Annotated[Path | None, Option(help="Save the fitted model in this file.")] = None,
    model: Annotated[Path | None, Option(help="Use this saved model, starting from the end of FILE.")] = None,
) -> Result:
    """Forecast a recording, with bands, a horizon and a verdict."""
    if steps is not None:
        checks.whole("--steps", steps)
    elif not planned and not recording.inputs:
        raise pc.InputError("Say how many samples to forecast, with --steps.")
    for name, given in {"method": method, "seasons": seasons, "bounds": bounds, "angles": angles}.items():
        if model and given:
            raise pc.InputError(f"A saved model has its {name} already. Give --model or --{name}, not both.")
    saved = dataclasses.replace(pc.load(model), seed=checks.whole("--seed", seed, minimum=0)) if model else None
    if saved and recording.inputs and set(recording.inputs) != set(saved.recording.inputs):
        raise pc.InputError(
            f"The saved model's inputs are {', '.join(saved.recording.inputs) or 'none'}. Leave out --inputs."
        )
    origin = conform(recording, saved.recording) if saved else recording
    plan = plan_for(origin, _plan_in(planned, origin, read_alike) if planned else None, steps)
    fitted = saved or pc.fit(recording, method=method, seed=seed, **hints_from(seasons, bounds, angles))
    result = fitted.forecast(len(plan), planned=plan if planned else None, history=recording if saved else None)
    report = fitted.describe() | ({"history": recording.summary()} if model else {}) | result.describe()
    facts = {
        "horizon": result.horizon,
        "horizon_steps": result.horizon_steps,
        "horizons": result.horizons,
        "verdict": result.verdict,
    }
    return Result(report, lambda: result.to_frame(quantiles=_QUANTILES), result.plot, facts, fitted.save)


def _plan_in(path: Path, origin: pc.Recording, read_alike: Callable[..., pc.Recording]) -> pc.Recording:
    try:
        return read_alike(path, columns=origin.inputs)
    except pc.InputError:
        # It may have no header. Any other fault is found again, or shows as other columns than the inputs.
        return read_alike(path)


@on_a_file
def backtest(
    recording: pc.Recording,
    steps: Steps,
    method: MethodName = None,
    seasons: Seasons = None,
    bounds: Bounds = None,
    angles: Angles = None,
    origins: Annotated[int, Option(help="How many points of the record to forecast from.")] = 20,
    fits: Annotated[int, Option(help="How many times to fit the model along the way.")] = 5,
) -> Result:
    """Score forecasts on the recording itself, beside the mean, persistence, any season and an autoregression."""
    result = pc.backtest(
        recording, steps, origins=origins, fits=fits, method=method, **hints_from(seasons, bounds, angles)
    )
    return Result(result.describe(), result.to_frame, result.plot, {"verdict": result.verdict})


@on_a_file
def smooth(
    recording: pc.Recording,
    mu: Annotated[list[float] | None, Option(help="The energy parameter; repeat it for each variable.")] = None,
    order: Annotated[int | None, Option(help="The derivative that is penalised: 1, 2 or 3.")] = None,
    angles: Angles = None,
) -> Result:
    """Denoise a recording and estimate its derivative."""
    result = pc.smooth(recording, mu=mu or None, order=order, **hints_from(angles=angles))
    chosen = np.atleast_1d(result.mu).tolist()
    values = ", ".join(f"{value:.4g} for {name}" for name, value in zip(recording.names, chosen, strict=True))
    report = {
        "data": result.recording.summary(),
        "smoothing": f"order {result.order}, mu {values}, {'as given' if mu else 'by cross-validation'}",
    }
    return Result(report, result.to_frame, result.plot, {"order": result.order, "mu": chosen})


@on_a_file
def embed(recording: pc.Recording) -> Result:
    """Choose delay embeddings for a recording, and draw the maps behind them."""
    report = {"data": recording.summary()}
    if len(recording.names) > 1:
        ranking = pc.rank_variables(recording)
        report |= {"ranking": str(ranking), "variable": f"{ranking.names[0]}, the best; choose another with --columns"}
        recording = recording.only(ranking.names[0])
    choices = {purpose: pc.select_embedding(recording, purpose=purpose) for purpose in PURPOSES}
    report |= {f"for {purpose}": str(choice) for purpose, choice in choices.items()}
    information, exponent = pc.mutual_information(recording), pc.lyapunov(recording)
    report["classical"] = f"first minimum of the mutual information: {information.delay or 'none'}"
    if choices["prediction"].embedding and exponent.time:
        report["Lyapunov time"] = f"about {exponent.time:.3g} {recording.time_unit}"

    def frame() -> Any:
        import pandas as pd

        return pd.concat([choice.map.to_frame() for choice in choices.values()], axis=1).sort_index()

    def figure() -> Any:
        from phasecast.plotting.maps import plot_maps

        return plot_maps([choice.map.picture(choice.embedding) for choice in choices.values()])

    facts = {purpose: {"dimension": choice.dimension, "delay": choice.delay} for purpose, choice in choices.items()}
    return Result(report, frame, figure, facts)


@on_a_file
def density(
    recording: pc.Recording,
    steps: Steps = 0,
    method: MethodName = None,
    boxes: Annotated[int, Option(help="The number of boxes in the grid.")] = pc.DensitySettings.boxes,  # type: ignore[assignment]
    samples: Annotated[int, Option(help="The points followed from each box.")] = pc.DensitySettings.samples,
    step: Annotated[int | None, Option(help="The samples between multiplications; 3/4 of a cycle by default.")] = None,
    animation: Annotated[Path | None, Option(help="Animate the density in this .gif file.")] = None,
) -> Result:
    """Forecast the density of a recording's state, for five cycles unless --steps says otherwise."""
    if animation and animation.suffix.lower() != ".gif":
        raise pc.InputError(f"{animation} must end in .gif.")
    model = pc.fit(recording, method=method)
    result = model.density(steps or round(5 * model.training.cycle), boxes=boxes, samples=samples, step=step)
    return Result(model.describe() | result.describe(), result.to_frame, result.plot, extra=result.animate)


ALL = (demo, forecast, backtest, embed, density, smooth)
