"""Linear models with a state, by regression alone: the state is what the past says of the future."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from phasecast.arraytypes import FloatArray
from phasecast.preparation.least_squares import coefficients, residuals

# The past and the future each have a sample for this many rows of each column, within these numbers; and so many values
# at most. A run holds this many of them.
_ROWS_PER_LAG, _LAGS, _MOST_VALUES, _LAGS_PER_RUN = 20, (7, 25), 240, 4
# A smooth input's lags are nearly alike, and without a ridge the state would be mostly their differences. It is this
# many times the residual variance, which was tuned on the measured rigs.
_RIDGE = 300
_LEAST_VARIANCE = 1e-12


@dataclass(frozen=True, eq=False)
class LinearModel:
    """[next state − state; values] = weights @ [state; inputs; 1], with the variances that this leaves of each."""

    weights: FloatArray
    process_variance: FloatArray
    noise_variance: FloatArray


@dataclass(frozen=True, eq=False)
class Subspace:
    """For each run: the states, uncorrelated and the most telling first, and the inputs and values beside them."""

    states: list[FloatArray]
    inputs: list[FloatArray]
    values: list[FloatArray]

    @classmethod
    def of(cls, runs: Sequence[FloatArray], inputs: Sequence[FloatArray]) -> "Subspace":
        columns = runs[0].shape[1] + inputs[0].shape[1]
        lags = int(np.clip(sum(map(len, runs)) // (_ROWS_PER_LAG * columns), *_LAGS))
        lags = max(min(lags, _MOST_VALUES // columns, max(map(len, runs)) // _LAGS_PER_RUN), 1)
        pairs = [(run, own) for run, own in zip(runs, inputs, strict=True) if len(run) > 2 * lags]

        def windows(rows: FloatArray) -> FloatArray:
            return sliding_window_view(rows, lags, axis=0).reshape(len(rows) - lags + 1, lags * rows.shape[1])

        pasts = [windows(np.hstack(pair))[:-lags] for pair in pairs]
        past, future = np.concatenate(pasts), np.concatenate([windows(run)[lags:] for run, _ in pairs])
        planned, centre = np.concatenate([windows(own)[lags:] for _, own in pairs]), past.mean(axis=0)
        effect = _regression(np.column_stack([past, planned, np.ones(len(past))]), future, _RIDGE)[: len(centre)]
        explained = (past - centre) @ effect
        power, axes = np.linalg.eigh(explained.T @ explained / len(past))
        # With the largest entry positive, the sign does not depend on the solver.
        axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(len(axes))])
        projection = (effect @ axes / np.sqrt(power.clip(_LEAST_VARIANCE**2)))[:, ::-1]
        states = [(own - centre) @ projection for own in pasts]
        rows = [slice(lags, lags + len(own)) for own in states]
        return cls(
            states,
            [own[at] for (_, own), at in zip(pairs, rows, strict=True)],
            [run[at] for (run, _), at in zip(pairs, rows, strict=True)],
        )

    @property
    def highest_order(self) -> int:
        return int(self.states[0].shape[1])

    def linear_model(self, order: int) -> LinearModel:
        """It is made stable, if it is not."""
        runs = list(zip(self.states, self.inputs, self.values, strict=True))
        design = np.concatenate([np.column_stack([x[:-1, :order], u[:-1], np.ones(len(u) - 1)]) for x, u, _ in runs])
        targets = np.concatenate([np.hstack([x[1:, :order], y[:-1]]) for x, _, y in runs])
        weights = _regression(design, targets, 1).T
        variances = (targets - design @ weights.T).var(axis=0) + _LEAST_VARIANCE
        transition = weights[:order, :order]
        transition[:] = transition / max(np.abs(np.linalg.eigvals(transition)).max(), 1) - np.eye(order)
        return LinearModel(weights, variances[:order], variances[order:])


def _regression(design: FloatArray, targets: FloatArray, ridge: float) -> FloatArray:
    """With a ridge of so many times the residual variance."""
    return coefficients(design, targets, ridge * float(np.mean(residuals(design, targets) ** 2)))
