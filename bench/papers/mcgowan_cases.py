"""The case studies: table 1 and figures 4, 5 and 8."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import phasecast as pc
from phasecast.plotting.canvas import panels
from phasecast.plotting.marginals import draw_density, draw_slice
from scipy.optimize import brentq
from scipy.signal import butter, sosfiltfilt

from bench.papers import claim, save

COLOURS = {
    "truth": "black",
    "imperfect model": "tab:green",
    "full": "tab:blue",
    "partial": "tab:red",
    "default": "tab:orange",
}


@dataclass(frozen=True)
class Case:
    name: str
    system: Callable[..., pc.systems.System]
    discarded: int
    samples: int
    variance: float
    mu: tuple[float, ...]
    embedding: pc.Embedding
    steps: int

    def simulate(self, x0: tuple[float, ...]) -> tuple[np.ndarray, np.ndarray]:
        """The noisy record, and the true path through it and the forecast."""
        system = self.system()
        options = {"x0": x0, "transient": self.discarded * system.lyapunov_time}
        truth = system.simulate(self.samples + self.steps, **options)
        return system.simulate(self.samples, noise=self.variance**0.5, **options), truth

    def fit(self, record: np.ndarray, *, full: bool, default: bool = False) -> pc.Model:
        paper = pc.Delaunay(
            mu=self.mu if full else self.mu[0], embedding=pc.Embedding(dimension=1) if full else self.embedding
        )
        return pc.fit(record if full else record[:, :1], dt=self.system().dt, method=None if default else paper)

    def imperfect(self, truth: np.ndarray, epsilon: float = 0.05) -> np.ndarray:
        system = self.system(epsilon=epsilon)
        return system.integrate(truth[-self.steps - 1], system.dt * np.arange(self.steps + 1))[1:]

    def error(self, x: np.ndarray, truth: np.ndarray) -> float:
        system = self.system()
        return pc.metrics.weighted_error(x, truth[-self.steps :, 0], dt=system.dt, lyapunov_time=system.lyapunov_time)


LORENZ = Case("Lorenz", pc.systems.lorenz, 30, 1104, 0.1, (1000,) * 3, pc.Embedding(dimension=3, delay=11), 500)
ROSSLER = Case(
    "hyperchaotic Rössler",
    pc.systems.hyperchaotic_rossler,
    60,
    7143,
    0.05,
    (250, 250, 500, 50),
    pc.Embedding(dimension=4, delay=35),
    800,
)


def attractors() -> None:
    record, truth = LORENZ.simulate((0.6456, -0.3384, 12))
    smoothed = pc.smooth(record, dt=0.01, mu=1000).x
    paths = {
        "truth": record,
        "imperfect model": pc.systems.lorenz(epsilon=0.05).simulate(1104, x0=truth[0]),
        "full": smoothed,
        "partial": pc.embed(smoothed[:, 0], embedding=LORENZ.embedding),
        "default": LORENZ.fit(record, full=True, default=True).filter(record),
    }
    figure, (axes,) = panels(1, 5, height=2.6, width=15)
    for panel, (name, path) in zip(axes, paths.items(), strict=True):
        panel.plot(path[:, 0], path[:, 2], color=COLOURS[name], lw=0.6)
        panel.set(
            title="noisy data" if name == "truth" else name,
            xlabel="x",
            ylabel="x(t − 2τ)" if name == "partial" else "z",
        )
    save(figure, "mcgowan-table-1")


def forecasts() -> None:
    studies = [
        (LORENZ, True, (0.6456, -0.3384, 12), "5.19, and 4.64 for the imperfect model"),
        (ROSSLER, True, (-8, -8, 15, 20), "not given"),
        (LORENZ, False, (-0.5826, -0.9403, 12), "6.03, and 9.25 for the imperfect model"),
        (ROSSLER, False, (-6, -6, 15, 15), "not given"),
    ]
    (paths_figure, path_axes), (errors_figure, error_axes) = (panels(2, 2, height=2.8, width=13) for _ in range(2))
    for (case, full, x0, theirs), paths, errors in zip(studies, path_axes.flat, error_axes.flat, strict=True):
        (record, truth), system, kind = case.simulate(x0), case.system(), "full" if full else "partial"
        t, future = system.dt * np.arange(1, case.steps + 1), truth[-case.steps :, 0]
        found = {
            "imperfect model": case.imperfect(truth)[:, 0],
            kind: case.fit(record, full=full).forecast(case.steps).values[:, 0],
            "default": case.fit(record, full=full, default=True).forecast(case.steps).values[:, 0],
        }
        paths.plot(t, future, color="black", lw=2.5, alpha=0.35, label="truth")
        errors.plot(
            t, case.variance**0.5 * np.exp(t / system.lyapunov_time), "k:", label="Lyapunov growth of the noise"
        )
        for name, x in found.items():
            paths.plot(t, x, color=COLOURS[name], lw=1, label=f"{name}, E = {case.error(x, truth):.2f}")
            errors.semilogy(t, np.abs(x - future), color=COLOURS[name], lw=0.8, label=name)
        for panel, label in ((paths, "x"), (errors, "absolute error")):
            panel.set(title=f"{case.name}, {kind}", xlabel="time after the record", ylabel=label)
            panel.legend(fontsize=7, loc="lower right")
        ours = ", ".join(f"{name} {case.error(x, truth):.2f}" for name, x in found.items())
        print(f"Figure 4, {case.name}: E is {ours}. The paper's: {theirs}.")
    save(paths_figure, "mcgowan-figure-4")
    save(errors_figure, "mcgowan-figure-8")


def densities() -> None:
    record, truth = LORENZ.simulate((0.6883, 0.1461, 12))
    fields = {"true field": pc.systems.lorenz(), "imperfect model": pc.systems.lorenz(epsilon=0.05)}
    models = {
        "full": LORENZ.fit(record, full=True),
        "partial": LORENZ.fit(record, full=False),
        "default": LORENZ.fit(record, full=True, default=True),
    }
    # The paper's step of one sample spreads mass so thinly that the usual cut-off would drop most of it.
    for settings, suffix in (({"step": 1, "cutoff": 1e-10}, ""), ({}, "-default-step")):
        found = {name: pc.density(field, truth[1103], 500, dt=0.01, **settings) for name, field in fields.items()}
        found |= {name: model.density(500, **settings) for name, model in models.items()}
        figure, axes = panels(5, 4, height=1.8, width=12, sharey=True, width_ratios=[6, 1, 1, 1])
        for (name, density), (over_time, *slices) in zip(found.items(), axes, strict=True):
            draw_density(over_time, density.picture())
            over_time.plot(density.t, truth[1104:, 0], color="white", lw=0.8, ls="--")
            over_time.set_ylabel(f"{name}\n{density.escaped[-1] + density.dropped[-1]:.0%} lost")
            for panel, times in zip(slices, (1, 2, 3), strict=True):
                draw_slice(panel, density.picture(), round(110.4 * times))
        save(figure, f"mcgowan-figure-5{suffix}")
        entropy = {name: density.entropy[109] for name, density in found.items()}
        evidence = f"Entropy after one Lyapunov time, step {found['full'].step}: " + ", ".join(
            f"{n} {e:.1f}" for n, e in entropy.items()
        )
        claim(
            "the reconstructed fields spread a density faster than the true one",
            min(entropy["full"], entropy["partial"]) > entropy["true field"],
            evidence,
        )


def short_timescales() -> None:
    record, truth = ROSSLER.simulate((-8, -8, 15, 20))
    z, noise = truth[: ROSSLER.samples, 2], record[:, 2] - truth[: ROSSLER.samples, 2]

    def control(y: np.ndarray) -> np.ndarray:
        return pc.smooth(y, dt=0.05, mu=500).x

    cutoff = brentq(lambda f: sosfiltfilt(butter(4, f, output="sos"), noise).std() - control(noise).std(), 0.01, 0.9)
    ours, theirs = control(z), sosfiltfilt(butter(4, cutoff, output="sos"), z)
    errors = [np.std(path - z) for path in (ours, theirs)]
    evidence = f"RMS distortion of Rössler's z at equal noise: {errors[0]:.2f}; Butterworth's: {errors[1]:.2f}."
    claim("the smoother harms short timescales less than a low-pass filter", errors[0] < errors[1], evidence)
    peak = ours.max() / z.max()
    claim("the smoother attenuates amplitudes", peak < 1, f"The tallest peak of z keeps {peak:.0%} of its height.")
