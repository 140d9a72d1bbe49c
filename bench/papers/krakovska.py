"""Krakovská, Mezeiová and Budáčová: figures 1 to 3, table 1, and the claims of the discussion."""

import dataclasses

import numpy as np
import phasecast as pc
import sympy
from phasecast.embedding.grid import Map
from phasecast.plotting.canvas import panels
from phasecast.plotting.maps import draw_map
from scipy.spatial import cKDTree

from bench.papers import claim, save

X, Y, Z = sympy.symbols("x y z")
SYSTEMS = {
    "Rössler": (pc.systems.rossler(), 0.02, {X: -Y - Z, Y: X + 0.398 * Y, Z: 2 + Z * (X - 4)}, ("140", "156", "330")),
    "Lorenz": (
        pc.systems.lorenz(),
        0.005,
        {X: 10 * (Y - X), Y: 28 * X - Y - X * Z, Z: X * Y - 8 * Z / 3},
        ("about 75",) * 3,
    ),
}


class DimensionError(Map):
    label = "error of the correlation dimension"


def growth_of_mean_distance(x: np.ndarray, dimension: int) -> float:
    """The paper's wording: Euclidean distances averaged before they are compared, with no Theiler window."""
    vectors = pc.embed(x, dimension=dimension + 1, delay=77)
    distance, index = cKDTree(vectors[:, 1:]).query(vectors[:, 1:], 2)
    return np.linalg.norm(vectors - vectors[index[:, 1]], axis=1).mean() / distance[:, 1].mean()


def cao(record: np.ndarray) -> None:
    figure, (axes,) = panels(1, 2, height=3, width=10, sharey=True)
    forms = {
        "pc.cao: mean of the ratios, maximum norm": lambda x: pc.cao(x, delay=77, max_dimension=7).growth,
        "ratio of the means, Euclidean": lambda x: np.array([growth_of_mean_distance(x, m) for m in range(1, 8)]),
    }
    for panel, (title, form) in zip(axes, forms.items(), strict=True):
        needed = {}
        for name, growth in zip("xyz", map(form, record.T), strict=True):
            panel.plot(range(1, 8), growth, "o-", label=name)
            needed[name] = [
                next((m for m, value in enumerate(growth, 1) if value < limit), None) for limit in (1.4, 1.2)
            ]
        for limit in (1.4, 1.2):
            panel.axhline(limit, color="grey", ls=":")
        panel.set(title=title, xlabel="dimension", ylabel="growth of the neighbour's distance", ylim=(1, 3))
        evidence = f"{title}, at 1.4 and 1.2: {needed}. Paper: x and y [2, 4], z [4, 7]."
        claim("Cao's dimension depends on the threshold", any(a != b for a, b in needed.values()), evidence)
    axes[0].legend()
    save(figure, "krakovska-figure-1")


def explained(values: np.ndarray, by: np.ndarray) -> float:
    """The share of the variance that twelve bins of one quantity account for."""
    bins = np.searchsorted(np.quantile(by, np.linspace(0, 1, 13)[1:-1]), by)
    means = np.bincount(bins, values) / np.maximum(np.bincount(bins), 1)
    return 1 - np.var(values - means[bins]) / np.var(values)


def maps(system: str, record: np.ndarray, windows: tuple[str, ...], number: int) -> None:
    figure, axes = panels(3, 3, height=2.8, width=16)
    reference = pc.correlation_dimension(record).value
    for name, x, column, theirs in zip("xyz", record.T, axes.T, windows, strict=True):
        false, prediction, dimension = pc.ffnn_map(x), pc.prediction_map(x), pc.dimension_map(x)
        error = DimensionError(dimension.dimensions, dimension.delays, np.abs(dimension.values - reference).clip(0.005))
        for panel, found, best in zip(
            column, (false, prediction, error), (false.best, prediction.best, dimension.best), strict=True
        ):
            draw_map(panel, found.picture(best))
        column[0].set_title(f"{system} {name}")
        chosen = [best.window if best else None for best in (prediction.best, dimension.best)]
        print(f"{system} {name}: window {false.window} (paper: {theirs}); for prediction and dimension: {chosen}.")

        upper = dataclasses.replace(false, dimensions=false.dimensions[2:], values=false.values[2:])
        level = np.log(upper.values / upper.values[:, :3].mean(axis=1, keepdims=True)).ravel()
        by_window, by_delay = (
            explained(level, np.outer(scale, upper.delays).ravel()) for scale in (upper.dimensions, np.ones(5))
        )
        claim(
            "  the window matters more than the delay",
            by_window > by_delay,
            f"They explain {by_window:.0%} and {by_delay:.0%}.",
        )
        claim("  prediction wants a shorter window than dimension", None not in chosen and chosen[0] < chosen[1], "")
        least = prediction.values.min(axis=1)
        claim(
            "  the lowest sufficient dimension predicts best",
            least[2:4].min() <= least[4:].min(),
            f"Least NRMSE at 3 and 7: {least[2]:.1e}, {least[6]:.1e}.",
        )
    save(figure, f"krakovska-figure-{number}")


def ranking(system: str, record: np.ndarray, equations: dict) -> None:
    found, symbolic = pc.rank_variables(pc.Recording.from_runs([record], names="xyz")), pc.observability(equations)
    for candidate in found:
        known = symbolic[candidate.variables[0]]
        print(
            f"{system} {candidate.variables[0]}: NRMSE {candidate.error:.3f},",
            f"coefficient {known.coefficient:.2f}, determinant {known.determinant}",
        )
    coefficients = [symbolic[name].coefficient for name in found.names]
    claim(
        "the ranking from data follows the observability",
        coefficients == sorted(coefficients, reverse=True),
        f"From data: {found.names}.",
    )


for number, (system, (field, dt, equations, windows)) in enumerate(SYSTEMS.items(), 2):
    record = field.simulate(100_000, dt=dt)
    if system == "Rössler":
        cao(record)
    maps(system, record, windows, number)
    ranking(system, record, equations)
