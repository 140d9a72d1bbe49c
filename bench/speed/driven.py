"""Learning a driven rig and running it on a plan, beside SysIdentPy."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import phasecast as pc
from scipy.signal import lfilter
from sysidentpy.basis_function import Polynomial
from sysidentpy.model_structure_selection import FROLS

from bench.speed.measure import in_new_process, race, row, second_thread, seconds

STEPS = 1000
PEER = "one fit of SysIdentPy's FROLS"


def rig(rows: int) -> np.ndarray:
    """A valve with a dead band, a resonance, and a sensor that saturates. The input is the first column."""
    rng = np.random.default_rng(0)
    u = np.repeat(rng.normal(size=rows // 4 + 1), 4)[:rows]
    y = np.tanh(lfilter([0, 0.1, 0.08], [1, -1.6, 0.8], u - np.clip(u, -0.2, 0.2)))
    return np.column_stack([u, y + 0.01 * rng.normal(size=rows)])


def narmax(record: np.ndarray) -> FROLS:
    """Cubic in six lags of each, with its terms counted by an information criterion."""
    model = FROLS(ylag=6, xlag=6, n_info_values=20, basis_function=Polynomial(degree=3))
    return model.fit(X=record[:, :1], y=record[:, 1:])


def fitting() -> Iterator[str]:
    for rows in (1000, 20_000):
        record, later = np.split(rig(rows + STEPS), [rows])
        yield race(f"`fit`, {rows:,} rows", lambda: pc.fit(record, inputs=[0]), {PEER: lambda: narmax(record)})
        ours, theirs = pc.fit(record, inputs=[0]), narmax(record)
        inputs = np.vstack([record[-6:, :1], later[:, :1]])

        def our_run() -> np.ndarray:
            return ours.forecast(STEPS, planned=later[:, 0]).values

        def their_run() -> np.ndarray:
            return theirs.predict(X=inputs, y=record[-6:, 1:])[6:]

        errors = [np.sqrt(np.mean((run() - later[:, 1:]) ** 2)) for run in (our_run, their_run)]
        yield row("its RMS error, with noise of 0.01", errors[0], "that fit's", errors[1], unit="")
        yield race(f"`forecast`, {STEPS:,} steps", our_run, {"its free run": their_run})
    bands = seconds(lambda: ours.forecast(STEPS, planned=later[:, 0]).interval())
    yield row("the same with bands", bands, "its free run, which has none", seconds(their_run))
    yield row(
        "`update` of one row, and 100 steps", seconds(lambda: ours.update(later[0]).forecast(100, planned=later[1:, 0]))
    )
    yield row("`model.filter`, 20,000 rows", seconds(lambda: ours.filter(record)))
    yield second_thread("`fit`, 20,000 rows", lambda threads: pc.fit(record, inputs=[0], threads=threads))
    yield row("`backtest`, 2,000 rows, 20 origins, 5 fits", seconds(lambda: pc.backtest(rig(2000), 100, inputs=[0])))
    elapsed, memory = in_new_process("from bench.speed.driven import rig; y = rig(10**6)", "pc.fit(y, inputs=[0])")
    yield row(f"`fit`, 1,000,000 rows, peak memory {memory:.0f} MB", elapsed)


def command() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        log = pd.DataFrame(rig(1000 + STEPS), columns=["u", "y"])
        log[:1000].to_csv(Path(folder) / "log.csv", index=False)
        log.u[1000:].to_csv(Path(folder) / "plan.csv", index=False)
        words = [sys.executable, "-m", "phasecast", "forecast", "log.csv", "--inputs", "u", "--planned", "plan.csv"]
        elapsed = seconds(lambda: subprocess.run(words, cwd=folder, check=True, capture_output=True), 4)
        yield row("`phasecast forecast --inputs u --planned`, 1,000 rows", elapsed)


GROUPS = (fitting, command)
