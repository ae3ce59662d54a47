"""The baselines that a tree has to beat: least squares and logistic regression."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from treelab import limits
from treelab.engine.arrays import Floats
from treelab.engine.table import Points
from treelab.models.estimator import Classifier, Estimator, Regressor
from treelab.models.training import Training
from treelab.waiting import progress_bar

MOST_NEWTON_STEPS = 100
TOO_WIDE = "Use fewer predictors or levels, or pass baseline=False to compare."


class _Linear(Estimator):
    """Turns a table into a design matrix, using only what it learned from the training rows.

    Numbers and dates are standardised, and a category becomes a centred indicator per level.
    A missing value or an unseen level becomes 0, which is the training mean.
    """

    def _learn_design(self, data: Training, outputs: int) -> Floats:
        self._schema = data.schema
        width = 1 + sum(max(len(column.levels), 1) for column in self.columns_)
        limits.check_limit(
            width * outputs, limits.MAX_COEFFICIENTS, "linear coefficients", TOO_WIDE
        )
        raw = np.ma.masked_invalid(self._expanded(data.points))
        is_level = np.array([bool(c.levels) for c in self.columns_ for _ in c.levels or [None]])
        self.centres_ = raw.mean(axis=0).filled(0)
        # In these units, a power of two, the squares of very large or small numbers stay in range.
        unit = np.ldexp(0.5, np.frexp(abs(raw).max(axis=0).filled(1))[1])
        spreads = np.where(
            is_level, 1, np.ma.masked_invalid(raw.data / unit).std(axis=0).filled(1) * unit
        )
        # The rounding in a constant column's mean must not be blown up into a predictor.
        self.scales_ = np.where(np.ma.ptp(raw, axis=0).filled(0) > 0, spreads, np.inf)
        return self._design(data.points)

    def _design(self, points: Points) -> Floats:
        standard = np.nan_to_num((self._expanded(points) - self.centres_) / self.scales_)
        return np.column_stack([np.ones(len(standard)), standard])

    def _expanded(self, points: Points) -> Floats:
        cells = points.n_rows * sum(max(len(c.levels), 1) for c in self.columns_)
        limits.check_limit(cells, limits.MAX_CELLS, "cells in a linear model's table", TOO_WIDE)
        blocks = []
        for column, values in zip(self.columns_, points.values[:, :, None], strict=True):
            indicators = values == np.arange(len(column.levels))
            blocks.append(np.where(values >= 0, indicators, np.nan) if column.levels else values)
        return np.hstack(blocks)


@dataclass(kw_only=True, eq=False, repr=False)
class LinearRegressor(_Linear, Regressor):
    """Least squares. Of equally good fits, it takes the one with the smallest coefficients."""

    def _fit(self, data: Training) -> Self:
        self.weights_ = np.linalg.lstsq(self._learn_design(data, 1), data.y, rcond=1e-10)[0]
        return self

    def _predict(self, points: Points) -> Floats:
        return self._design(points) @ self.weights_


@dataclass(kw_only=True, eq=False, repr=False)
class LinearClassifier(_Linear, Classifier):
    """Multinomial logistic regression: the least total log loss + `ridge` / 2 × Σ slopes².

    The ridge keeps the slopes finite when the classes can be separated.
    """

    ridge: float = 1.0

    def _fit(self, data: Training) -> Self:
        design = self._learn_design(data, data.n_classes - 1)
        self.weights_ = _newton(design, np.eye(data.n_classes)[data.y], self.ridge)
        return self

    def _predict(self, points: Points) -> Floats:
        return np.exp(_log_softmax(self._design(points) @ self.weights_))


def _newton(design: Floats, targets: Floats, ridge: float) -> Floats:
    """The (d, K) weights for a (n, d) design and one-hot (n, K) targets."""
    width, classes = design.shape[1], targets.shape[1]
    # Adding a constant to every score changes nothing, so move only in the K - 1 other directions.
    directions = np.linalg.svd(np.ones((1, classes)))[2][1:]
    penalty = np.append(0, np.full(width - 1, ridge))[:, None]  # the intercept is free

    def loss(weights: Floats) -> float:
        return np.sum(penalty * weights**2) / 2 - np.sum(targets * _log_softmax(design @ weights))

    weights = np.zeros((width, classes))
    with progress_bar(MOST_NEWTON_STEPS, "Logistic regression") as advance:
        for _ in range(MOST_NEWTON_STEPS):
            shares = np.exp(_log_softmax(design @ weights))
            gradient = (design.T @ (shares - targets) + penalty * weights) @ directions.T
            hessian = _curvature(design, shares, directions)
            hessian += np.diag(np.tile(penalty[:, 0], classes - 1))
            move = np.linalg.solve(hessian, gradient.T.ravel())
            step, before = move.reshape(classes - 1, width).T @ directions, loss(weights)
            if move @ gradient.T.ravel() <= 1e-10 * before:
                return weights - step
            while loss(weights - step) > before:  # far from the optimum, a full step can overshoot
                step /= 2
            weights -= step
            advance(1)
    raise ValueError("The logistic regression did not converge. Use a larger ridge.")


def _curvature(design: Floats, shares: Floats, directions: Floats) -> Floats:
    """The log loss's second derivatives: a (d, d) block for each pair of directions."""
    size, width = len(directions), design.shape[1]
    blocks, means = np.empty((size, width, size, width)), shares @ directions.T
    for a, b in zip(*np.triu_indices(size), strict=True):
        covariance = shares @ (directions[a] * directions[b]) - means[:, a] * means[:, b]
        blocks[a, :, b] = blocks[b, :, a] = (design.T * covariance) @ design
    return blocks.reshape(size * width, size * width)


def _log_softmax(scores: Floats) -> Floats:
    shifted = scores - scores.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
