"""How long forecasts last on chaotic systems from the dysts package, beside reservoirpy, PySINDy and pyEDM.

    python -m bench.skill [--systems 20] [--tracks full warped partial]

A case is 2000 standardised samples at 60 to the period, with Gaussian noise of 0.03. The full track sees every
variable, the warped one sees them through saturating sensors with cross-talk, and the partial one sees the first.
A forecast is valid until its RMS error reaches 0.4; the score is the geometric mean of the valid steps, each
counted as at least 6 and at most 1500.
"""

import argparse
import itertools
import warnings
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import phasecast as pc
from scipy.integrate import solve_ivp
from threadpoolctl import threadpool_limits

from bench import peers

TRAIN, STEPS, TRANSIENT, NOISE = 2000, 1500, 600, 0.03
TRACKS = ("full", "warped", "partial")
LEADS = ((0, 60), (60, 300), (300, STEPS))
CACHE = Path("out/skill")


def trajectory(name: str) -> np.ndarray | None:
    """None for a system that is forced, unbounded, drifting or too fast for this sampling."""
    from dysts import flows

    if not (path := CACHE / f"{name}.npy").exists():
        system = getattr(flows, name)()
        if system.nonautonomous or system.unbounded_indices or not 3 <= len(system.ic) <= 6:
            return None
        t = system.period / 60 * np.arange(TRANSIENT + TRAIN + STEPS)
        solution = solve_ivp(lambda s, x: system.rhs(x, s), t[[0, -1]], system.ic, "LSODA", t, rtol=1e-10, atol=1e-12)
        CACHE.mkdir(parents=True, exist_ok=True)
        np.save(path, solution.y.T[TRANSIENT:])
    x = standardise(np.load(path))
    usable = (
        len(x) == TRAIN + STEPS
        and np.diff(x, axis=0).std(axis=0).max() < 0.7
        and np.abs(x[TRAIN:].mean(axis=0)).max() < 1
    )
    return x if usable else None


def standardise(x: np.ndarray) -> np.ndarray:
    return (x - x[:TRAIN].mean(axis=0)) / x[:TRAIN].std(axis=0)


def valid_steps(rows: Iterable[np.ndarray], truth: np.ndarray) -> int:
    """Takes rows only while they are right, which spares the slow peers most of their work."""
    right = (np.sqrt(np.mean((row - true) ** 2)) < 0.4 for row, true in zip(rows, truth, strict=False))
    return sum(itertools.takewhile(bool, right))


def score(name: str, tracks: list[str]) -> dict[str, dict[str, float]]:
    warnings.simplefilter("ignore")
    threadpool_limits(1)
    x, scores = trajectory(name), {}
    for track in tracks if x is not None else []:
        seen = {
            "full": x,
            "warped": standardise(np.arcsinh(1.2 * x + 0.5) + 0.15 * np.sin(np.roll(x, 1, axis=1))),
            "partial": x[:, :1],
        }[track]
        past, future = np.split(
            seen + NOISE * np.random.default_rng(list(name.encode())).standard_normal(seen.shape), [TRAIN]
        )
        ours = pc.forecast(past, STEPS)
        low, high = ours.interval(0.9)
        forecasts = {"phasecast": ours.values} | {peer: forecast(past) for peer, forecast in peers.FORECASTERS.items()}
        scores[track] = {peer: valid_steps(rows, seen[TRAIN:]) for peer, rows in forecasts.items()}
        scores[track] |= {f"band {a + 1}–{b}": np.mean((low <= future)[a:b] & (future <= high)[a:b]) for a, b in LEADS}
        print(name, track, {key: round(float(value), 2) for key, value in scores[track].items()}, flush=True)
    return scores


def table(results: list[dict[str, dict[str, float]]], tracks: list[str]) -> Iterator[str]:
    yield f"| {len(results)} systems | {' | '.join(tracks)} |\n|---|{'---|' * len(tracks)}"
    means = {}
    for key in results[0][tracks[0]]:
        values = np.array([[result[track][key] for track in tracks] for result in results])
        if key.startswith("band"):
            yield f"| held by the 90% {key} | {' | '.join(f'{share:.0%}' for share in values.mean(axis=0))} |"
        else:
            means[key] = np.exp(np.log(np.maximum(values, 6)).mean(axis=0))
            yield f"| {key} | {' | '.join(f'{steps:.0f}' for steps in means[key])} |"
    ratios = means.pop("phasecast") / np.max(list(means.values()), axis=0)
    yield f"| ratio to the best peer | {' | '.join(f'{ratio:.2f}' for ratio in ratios)} |"


def main() -> None:
    from dysts.systems import get_attractor_list

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--systems", type=int, default=1000, help="try this many, evenly spaced through dysts' list")
    parser.add_argument("--tracks", nargs="+", choices=TRACKS, default=list(TRACKS))
    options = parser.parse_args()
    names = get_attractor_list("continuous_no_delay")
    names = [names[k] for k in np.unique(np.linspace(0, len(names) - 1, options.systems).astype(int))]
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        results = list(filter(None, pool.map(score, names, itertools.repeat(options.tracks))))
    print(*table(results, options.tracks), sep="\n")


if __name__ == "__main__":
    main()
