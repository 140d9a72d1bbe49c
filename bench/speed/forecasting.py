"""Fitting, forecasting and the rest of a model's life, beside their peers."""

import itertools
import pickle
import subprocess
import sys
import tempfile
import tracemalloc
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import phasecast as pc
import pyEDM
from pynumdiff import butterdiff, rtsdiff, savgoldiff, splinediff
from pynumdiff.optimize import optimize
from threadpoolctl import threadpool_limits

from bench import peers
from bench.speed.measure import in_new_process, race, row, second_thread, seconds

LORENZ = pc.systems.lorenz()


def record(samples: int, seed: int = 0) -> np.ndarray:
    x = LORENZ.simulate(samples, dt=0.025, noise=0.25, seed=seed)
    return (x - x.mean(axis=0)) / x.std(axis=0)


def fitting() -> Iterator[str]:
    y = record(2000)
    one_fit, peer = seconds(lambda: peers.fit_reservoir(y)), "one reservoirpy fit, 1000 units"
    for label, data in (
        ("2,000 × 3", y),
        ("the same through nonlinear sensors", np.tanh(y)),
        ("its first variable", y[:, 0]),
    ):
        yield row(f"`forecast`, 1,500 steps, {label}", seconds(lambda: pc.forecast(data, 1500)), peer, one_fit)
        yield row("the same with bands", seconds(lambda: pc.forecast(data, 1500).interval()), peer, one_fit)
    yield second_thread("the same", lambda threads: pc.forecast(y[:, 0], 1500, threads=threads).interval())
    yield row(
        "`backtest`, 2,000 × 3, 20 origins, 5 fits",
        seconds(lambda: pc.backtest(y, 300)),
        "5 reservoirpy fits",
        5 * one_fit,
    )
    yield row(
        "`fit_many`, 8 of 2,000 × 3",
        seconds(lambda: pc.fit_many([record(2000, seed) for seed in range(8)])),
        "8 reservoirpy fits",
        8 * one_fit,
    )


def growth() -> Iterator[str]:
    for columns, sizes in (("", (2000, 20_000, 1_000_000)), ("[:, 0]", (2000, 20_000))):
        for samples in sizes:
            setup = f"y = pc.systems.lorenz().simulate({samples}, dt=0.025, noise=0.25){columns}; pc.fit(y[:20])"
            elapsed, memory = in_new_process(setup, "pc.forecast(y, 1500)")
            yield row(f"`forecast`, {samples:,} × {1 if columns else 3}, peak memory {memory:.0f} MB", elapsed)


def streaming() -> Iterator[str]:
    y = record(14_000)
    model, network = pc.fit(y[:2000]), peers.fit_reservoir(y[:2000])
    step = seconds(lambda: model.update(y[2000]).forecast(100))
    yield row("`update` of one row, and 100 steps", step, "its own fit", seconds(lambda: pc.fit(y[:2000])))
    yield row("the same", step, "reservoirpy's 101 steps", seconds(lambda: [network.step(y[2000]) for _ in range(101)]))
    tracemalloc.start()
    for first, last in itertools.pairwise((2000, 5000, 14_000)):
        for sample in y[first:last]:
            model = model.update(sample)
        yield row(f"memory held after {last - 2000:,} updates", tracemalloc.get_traced_memory()[0] / 1e6, unit="MB")
    tracemalloc.stop()
    yield race(
        "`model.filter`, 14,000 × 3",
        lambda: model.filter(y),
        {"PyNumDiff's Kalman smoother": lambda: [rtsdiff(x, 1, 2, -2, False) for x in y.T]},
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model")
        yield race(
            "`save` and `load`",
            lambda: (model.save(path), pc.load(path)),
            {
                "pickling the reservoir": lambda: (
                    path.write_bytes(pickle.dumps(network)),
                    pickle.loads(path.read_bytes()),
                )
            },
        )


def simple_methods() -> Iterator[str]:
    import kedm  # Late, as it binds the process to one core.

    x = record(20_000)[:, 0]
    method, frame = pc.Analogue(embedding=pc.Embedding(dimension=3, delay=4)), pd.DataFrame({"x": x})
    peer = {
        "pyEDM's simplex": lambda: pyEDM.Simplex(
            frame, "x", "x", [1, len(x)], [len(x) - 1, len(x)], E=3, tau=-4, noTime=True, generateSteps=100
        )
    }
    yield race("`Analogue`, 20,000 samples, 100 steps", lambda: pc.forecast(x, 100, method=method), peer)
    peer = {"kEDM's `edim`": lambda: kedm.edim(x, E_max=8, tau=4)}
    yield race(
        "`prediction_map`, 1 × 8, 20,000 samples",
        lambda: pc.prediction_map(x, delays=[4], dimensions=range(1, 9)),
        peer,
    )
    windows = np.lib.stride_tricks.sliding_window_view(x, 25)
    peer = {"NumPy's `lstsq` alone": lambda: np.linalg.lstsq(windows[:, :24], windows[:, 24])}
    yield race("`Linear(order=24)`, 20,000 samples", lambda: pc.forecast(x, 100, method=pc.Linear(order=24)), peer)


def derivatives() -> Iterator[str]:
    x, true = LORENZ.simulate(1104, noise=0.1**0.5)[:, 0], LORENZ(LORENZ.simulate(1104))[:, 0]
    tuned = {
        m: optimize(m, x, 0.01, dxdt_truth=true, parallel=False)[0]
        for m in (butterdiff, savgoldiff, splinediff, rtsdiff)
    }
    errors = {m: np.sqrt(np.mean((m(x, 0.01, **settings)[1] - true) ** 2)) for m, settings in tuned.items()}
    best = min(errors, key=errors.get)
    peer = f"PyNumDiff's `{best.__name__}`, tuned on the truth"
    yield row(
        "`smooth`, RMS error of Lorenz's dx/dt",
        np.sqrt(np.mean((pc.smooth(x, dt=0.01).u - true) ** 2)),
        peer,
        errors[best],
        "",
    )
    yield race(
        "the same, time",
        lambda: pc.smooth(x, dt=0.01),
        {"one call of it, without the tuning": lambda: best(x, 0.01, **tuned[best])},
    )


def commands() -> Iterator[str]:
    def run(*arguments: object) -> None:
        subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)

    yield race(
        "`import phasecast`",
        lambda: run("-c", "import phasecast"),
        {"`import numpy`": lambda: run("-c", "import numpy")},
    )
    yield race(
        "the same, and `pc.forecast` loaded",
        lambda: run("-c", "from phasecast import forecast"),
        {"`import numpy`": lambda: run("-c", "import numpy")},
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "record.csv")
        for samples in (500_000, 2000):
            pd.DataFrame(record(samples)).to_csv(path, header=list("xyz"), index_label="t", float_format="%.6f")
            # pandas reads a large file on two threads, whatever the limit.
            with threadpool_limits(2):
                found = race(
                    f"`read`, {samples:,} × 4, two threads",
                    lambda: pc.read(path),
                    {"`pandas.read_csv`, which checks nothing": lambda: pd.read_csv(path)},
                )
            yield found
        for command in ("forecast --steps 500", "backtest --steps 300", "embed", "density", "smooth"):
            yield row(
                f"`phasecast {command}`, 2,000 × 3", seconds(lambda: run("-m", "phasecast", *command.split(), path))
            )


GROUPS = (fitting, growth, streaming, simple_methods, derivatives, commands)
