"""Figures 6 and 7, on the Lorenz case."""

import dataclasses
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import phasecast as pc
from phasecast.plotting.canvas import panels

from bench.papers import claim, save
from bench.papers.mcgowan_cases import COLOURS, LORENZ, Case

DROPPED = 10


def over_runs(error: Callable[[np.random.Generator], float], runs: int) -> np.ndarray:
    with ThreadPoolExecutor() as pool:
        return np.array(list(pool.map(error, map(np.random.default_rng, range(runs)))))


def random_start(rng: np.random.Generator) -> tuple[float, ...]:
    return (*rng.uniform(-1, 1, 2), 12)


def errors_of(case: Case, runs: int, **options: bool) -> np.ndarray:
    def error(rng: np.random.Generator) -> float:
        record, truth = case.simulate(random_start(rng))
        record = truth[: case.samples] + case.variance**0.5 * rng.standard_normal(record.shape)
        return case.error(case.fit(record, **options).forecast(case.steps).values[:, 0], truth)

    return over_runs(error, runs)


class Reconstructed:
    """The paper's steps one by one, so that the start can be moved."""

    def __init__(self, record: np.ndarray, mu: float, *, full: bool) -> None:
        smoothed = pc.smooth(record if full else record[:, 0], dt=0.01, mu=mu)
        embedding = pc.Embedding(dimension=1) if full else LORENZ.embedding
        self.states, velocities = (
            pc.embed(values[:-DROPPED], embedding=embedding) for values in (smoothed.x, smoothed.u)
        )
        self.field = pc.DelaunayField(self.states, velocities)
        self.slowest = 50 - int(np.linalg.norm(velocities[-50:], axis=1).argmin())

    def forecast(self, back: int, shift: np.ndarray | float = 0.0) -> np.ndarray:
        return self.field.integrate(self.states[-back] + shift, 0.01 * np.r_[1 - DROPPED - back, 1:501])[1:, 0]


def robustness(runs: int, default_runs: int) -> None:
    def both(case: Case, *, default: bool = True) -> dict[str, np.ndarray]:
        found = {kind: errors_of(case, runs, full=kind == "full") for kind in ("full", "partial")}
        if default:
            found |= {
                f"default, {kind}": errors_of(case, default_runs, full=kind == "full", default=True)
                for kind in ("full", "partial")
            }
        return found

    clean = LORENZ.simulate((0.7730, 0.9876, 12))[1]
    fitted = {kind: Reconstructed(clean[:1104], 5000, full=kind == "full") for kind in ("full", "partial")}

    def perturbed(model: Reconstructed, variance: float) -> np.ndarray:
        return over_runs(
            lambda rng: LORENZ.error(model.forecast(model.slowest, variance**0.5 * rng.standard_normal(3)), clean), runs
        )

    def imperfect(epsilon: float) -> np.ndarray:
        def error(rng: np.random.Generator) -> float:
            truth = LORENZ.simulate(random_start(rng))[1]
            return LORENZ.error(LORENZ.imperfect(truth, epsilon)[:, 0], truth)

        return over_runs(error, runs)

    change = dataclasses.replace
    noises = zip((0.01, 0.05, 0.1, 0.5, 1), (2500, 1750, 1000, 400, 300), strict=True)
    studies = {
        "μ": {mu: both(change(LORENZ, mu=(mu,) * 3), default=False) for mu in (100, 300, 1000, 3000, 10_000)},
        "record length (Lyapunov times)": {
            n: both(change(LORENZ, samples=round(110.4 * n))) for n in (3, 5, 10, 20, 50)
        },
        "noise variance": {v: both(change(LORENZ, variance=v, mu=(mu,) * 3)) for v, mu in noises},
        "variance of the starting error": {
            v: {kind: perturbed(m, v) for kind, m in fitted.items()} for v in (1e-4, 1e-3, 0.01, 0.1, 1)
        },
        "model error ε": {e: {"imperfect model": imperfect(e)} for e in (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1)},
    }
    figure, axes = panels(2, 3, height=3, width=14, sharey=True)
    medians = [_draw(panel, label, study) for panel, (label, study) in zip(axes.flat, studies.items(), strict=False)]
    axes[1, 2].legend(*axes[0, 1].get_legend_handles_labels(), loc="center", title="runs, median and MAD")
    axes[1, 2].axis("off")
    save(figure, "mcgowan-figure-6")
    _check(*medians)


def _draw(panel: object, label: str, study: dict[float, dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    kinds, medians = list(next(iter(study.values()))), {}
    for number, kind in enumerate(kinds):
        errors = np.array([setting[kind] for setting in study.values()])
        middle, place = np.median(errors, axis=1), np.arange(len(study)) + 0.17 * (number - (len(kinds) - 1) / 2)
        colour = COLOURS.get(kind, "tab:orange" if "full" in kind else "tab:purple")
        panel.plot(np.repeat(place, errors.shape[1]), errors.ravel(), "_", color=colour, alpha=0.15)
        panel.errorbar(
            place,
            middle,
            np.median(np.abs(errors - middle[:, None]), axis=1),
            fmt="o",
            color=colour,
            capsize=3,
            label=kind,
        )
        medians[kind] = middle
        print(f"Figure 6, {label} {list(study)}, {kind}: median E {middle.round(2).tolist()}")
    panel.set(
        xticks=range(len(study)), xticklabels=[f"{value:g}" for value in study], xlabel=label, ylabel="E", ylim=(0, 15)
    )
    return medians


def _check(mu: dict, length: dict, noise: dict, start: dict, model: dict) -> None:
    full, imperfect = mu["full"], model["imperfect model"]
    claim(
        "a wide range of μ gives much the same error",
        full[1:4].max() < 1.25 * full.min(),
        f"From 300 to 3000: {full[1:4].round(1)}.",
    )
    claim(
        "more data helps",
        all(length[k][-1] < length[k][0] for k in ("full", "partial")),
        f"Full: {length['full'].round(1)}.",
    )
    for what, study in (("noise", noise), ("the starting error", start)):
        gap = study["partial"] - study["full"]
        claim(
            f"partial observation approaches full as {what} grows",
            gap[0] > 0 and abs(gap[-1]) < gap[0] / 2,
            f"The gap: {gap.round(1)}.",
        )
    partial = noise["partial"][2]
    claim(
        "ε = 0.05 matches the partial forecast best",
        np.abs(imperfect - partial).argmin() == 2,
        f"{partial:.1f} against {imperfect.round(1)}.",
    )
    claim(
        "a slightly wrong model beats very noisy data, and a very wrong one loses",
        imperfect[0] < noise["full"][-1] < imperfect[-1],
        "",
    )


def start_time(runs: int) -> None:
    offsets = np.arange(-16, 15, 2)
    figure, ((one, many),) = panels(1, 2, height=3, width=11)

    def errors(rng: np.random.Generator, x0: tuple[float, ...]) -> np.ndarray:
        truth = LORENZ.simulate(x0)[1]
        model = Reconstructed(truth[:1104] + 0.1 * rng.standard_normal((1104, 3)), 2500, full=False)
        return np.array([LORENZ.error(model.forecast(max(model.slowest - offset, 1)), truth) for offset in offsets])

    curves = {
        "one trajectory, as in the paper": over_runs(lambda rng: errors(rng, (0.6456, -0.3384, 12)), runs),
        "a new trajectory in each run": over_runs(lambda rng: errors(rng, random_start(rng)), runs),
    }
    for panel, (title, found) in zip((one, many), curves.items(), strict=True):
        panel.errorbar(
            0.01 * offsets, found.mean(axis=0), found.std(axis=0) / np.sqrt(runs), fmt="o-", color=COLOURS["partial"]
        )
        panel.set(title=title, xlabel="start, relative to the slowest point", ylabel="mean E")
    save(figure, "mcgowan-figure-7")
    gain = np.delete(found, 8, axis=1).mean(axis=1) - found[:, 8]
    evidence = f"Other starts err by {gain.mean():+.2f} ± {gain.std() / np.sqrt(runs):.2f} more."
    claim("the slowest point is the best start", gain.mean() > 2 * gain.std() / np.sqrt(runs), evidence)
