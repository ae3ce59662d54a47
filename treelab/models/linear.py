"""The baselines that a tree has to beat: least squares and logistic regression."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from treelab import limits
from treelab.engine.arrays import Floats, Ints
from treelab.engine.table import Points
from treelab.models.estimator import Classifier, Estimator
from treelab.models.training import Schema, Training
from treelab.waiting import progress_bar

MOST_NEWTON_STEPS = 100
TOO_WIDE = "Use fewer predictors or levels, or pass baseline=False to compare."


@dataclass(frozen=True, eq=False)
class FittedLine:
    """A linear model's `fitted_`.

    Numbers and dates are standardised, and a category becomes a centred indicator per level.
    A missing value or an unseen level becomes 0, which is the training mean.
    """

    schema: Schema
    parameters: dict[str, Any]
    centres: Floats
    scales: Floats
    coefficients: Floats  # the intercept first

    def design(self, points: Points) -> Floats:
        standard = np.nan_to_num((_expanded(self.schema, points) - self.centres) / self.scales)
        return np.column_stack([np.ones(len(standard)), standard])

    def predict(self, points: Points) -> Floats:
        scores = self.design(points) @ self.coefficients
        return scores if self.schema.classes is None else np.exp(_log_softmax(scores))


def _expanded(schema: Schema, points: Points) -> Floats:
    cells = points.n_rows * sum(max(len(c.levels), 1) for c in schema.columns)
    limits.check_limit(cells, limits.MAX_CELLS, "cells in a linear model's table", TOO_WIDE)
    blocks = []
    for column, values in zip(schema.columns, points.values[:, :, None], strict=True):
        indicators = values == np.arange(len(column.levels))
        blocks.append(np.where(values >= 0, indicators, np.nan) if column.levels else values)
    return np.hstack(blocks)


class Linear(Estimator):
    def fit_each(self, data: Training, row_sets: Sequence[Ints]) -> Iterator[Self]:
        return (self.from_fitted(self._learn(data.take(rows))) for rows in row_sets)

    def _learn(self, data: Training) -> FittedLine:
        is_level = [bool(c.levels) for c in data.schema.columns for _ in c.levels or [None]]
        size = (1 + len(is_level)) * (data.n_classes - 1 if self.predicts_classes else 1)
        limits.check_limit(size, limits.MAX_COEFFICIENTS, "linear coefficients", TOO_WIDE)
        weight = np.ones(len(data.y)) if data.weight is None else data.weight
        raw = _expanded(data.schema, data.points)
        known = np.where(np.isnan(raw), 0, weight[:, None])
        share = known / np.where(known.any(axis=0), known.sum(axis=0), 1)
        centres = np.nansum(share * raw, axis=0)
        # The rounding in a constant column's mean must not be blown up into a predictor.
        varies = (span := np.fmax.reduce(raw) - np.fmin.reduce(raw)) > 0
        # In units of the span, the squares of very large or small numbers stay in range.
        span = np.where(varies, span, np.inf)
        spreads = np.sqrt(np.nansum(share * ((raw - centres) / span) ** 2, axis=0))
        scales = span * np.where(varies & ~np.array(is_level), spreads, 1)
        line = FittedLine(data.schema, self.get_params(), centres, scales, np.empty(0))
        design = line.design(data.points)
        if self.predicts_classes:
            targets = np.eye(data.n_classes)[data.y]
            return replace(line, coefficients=_newton(design, targets, weight, self.ridge))
        root = np.sqrt(weight)
        best = np.linalg.lstsq(design * root[:, None], data.y * root, rcond=1e-10)[0]
        return replace(line, coefficients=best)


@dataclass(kw_only=True, eq=False, repr=False)
class LinearRegressor(Linear):
    """Least squares. Of equally good fits, it takes the one with the smallest coefficients."""


@dataclass(kw_only=True, eq=False, repr=False)
class LinearClassifier(Linear, Classifier):
    """Multinomial logistic regression: the least total log loss + `ridge` / 2 × Σ slopes².

    The ridge keeps the slopes finite when the classes can be separated.
    """

    ridge: float = 1.0
    class_weight: Any = None


def _newton(design: Floats, targets: Floats, weight: Floats, ridge: float) -> Floats:
    """The (d, K) coefficients for a (n, d) design and one-hot (n, K) targets."""
    penalty = np.append(0, np.full(design.shape[1] - 1, ridge))[:, None]  # the intercept is free
    weighted = design.T * weight

    def loss(beta: Floats) -> float:
        fits = (targets * _log_softmax(design @ beta)).sum(axis=1)
        return np.sum(penalty * beta**2) / 2 - weight @ fits

    beta = np.zeros((design.shape[1], targets.shape[1]))
    now = loss(beta)
    with progress_bar(None, "Logistic regression") as tick:
        for _ in range(MOST_NEWTON_STEPS):
            shares = np.exp(_log_softmax(design @ beta))
            gradient = weighted @ (shares - targets) + penalty * beta
            step = _newton_step(design, weighted, shares, penalty, gradient)
            if np.vdot(step, gradient) <= 1e-10 * now:
                return beta - step
            while (after := loss(beta - step)) > now:  # far from the optimum, a step can overshoot
                step /= 2
            beta, now = beta - step, after
            tick(1)
    raise ValueError("The logistic regression did not converge. Use a larger ridge.")


def _newton_step(
    design: Floats, weighted: Floats, shares: Floats, penalty: Floats, gradient: Floats
) -> Floats:
    """Solve hessian @ step = gradient by conjugate gradients, which never write the hessian out.

    It has (d K)² cells. Its K diagonal blocks, which are small, serve as the preconditioner.
    """
    blocks = np.array([(weighted * each) @ design for each in (shares * (1 - shares)).T])
    inverses = np.linalg.inv(blocks + np.diag(penalty[:, 0] + 1e-12 * (1 + blocks.max())))

    def curvature(move: Floats) -> Floats:
        change = shares * (design @ move)
        return weighted @ (change - shares * change.sum(axis=1, keepdims=True)) + penalty * move

    step, direction, residual, sizes = 0 * gradient, 0 * gradient, gradient.copy(), [np.inf]
    for _ in range(2 * gradient.size):
        guess = np.einsum("kij,jk->ik", inverses, residual)
        guess -= guess.mean(axis=1, keepdims=True)  # adding to every score would change nothing
        sizes.append(np.vdot(guess, residual))
        if sizes[-1] <= sizes[1] * np.clip(sizes[1], 1e-8, 0.01):  # roughly, until near the end
            break
        direction = guess + direction * (sizes[-1] / sizes[-2])
        bend = curvature(direction)
        length = sizes[-1] / np.vdot(direction, bend)
        step, residual = step + length * direction, residual - length * bend
    return step


def _log_softmax(scores: Floats) -> Floats:
    shifted = scores - scores.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
