"""Boosted trees."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from treelab.engine.arrays import BATCH_CELLS, Ints
from treelab.engine.boosting import Booster, LogLoss, Run, SquaredLoss
from treelab.engine.table import Table
from treelab.engine.trees import Trees
from treelab.models.ensemble import Ensemble, by_round
from treelab.models.errors import ErrorCurve
from treelab.models.estimator import Classifier, clone, once_per_fit
from treelab.models.fitted import Fitted
from treelab.models.growing import stopping_rules
from treelab.models.parameters import as_seed
from treelab.models.training import Training
from treelab.models.tree import TreeRegressor
from treelab.waiting import progress_bar

RUNAWAY = 1e110  # beyond any outcome that `fit` accepts, and short of squares that overflow


@dataclass(kw_only=True, eq=False, repr=False)
class Boosting(Ensemble):
    n_estimators: int = 100
    max_depth: int | None = 3
    learning_rate: float = 0.1
    max_leaf_nodes: int | None = None
    min_samples_leaf: int = 1
    subsample: float = 1.0
    random_state: Any = None
    max_bins: int | None = 255

    def fit_each(
        self, data: Training, row_sets: Sequence[Ints], rates: Sequence[float] = ()
    ) -> Iterator[Self]:
        """`rates` gives each set of rows a learning rate of its own."""
        rates = rates or [self.learning_rate] * len(row_sets)
        runs = [Run(*run) for run in zip(row_sets, rates, strict=True)]
        table = Table(data.points, self.max_bins)
        if len(runs) > 1 and any(_needs_own_table(data, table, run.rows) for run in runs):
            # Bins and classes must come from each run's own rows, so nothing can be shared.
            for run in runs:
                yield clone(self, learning_rate=run.learning_rate).fit_training(data.take(run.rows))
            return
        together = max(1, BATCH_CELLS // (len(data.y) * max(1, data.n_classes)))
        for first in range(0, len(runs), together):
            booster = self._booster(data, table, runs[first : first + together])
            batches = self._advance(booster, self.n_estimators)
            for i in range(len(booster.runs)):
                yield self._from_run(data, booster, batches, i)

    def _fit_to_sizes(self, data: Training, sizes: list[int]) -> Iterator[Self]:
        run = Run(np.arange(len(data.y)), self.learning_rate)
        booster = self._booster(data, Table(data.points, self.max_bins), [run])
        batches: list[Trees] = []
        for size in sizes:
            batches += self._advance(booster, size - booster.rounds_done)
            yield self._from_run(data, booster, batches, 0).first(size)

    def _booster(self, data: Training, table: Table, runs: Sequence[Run]) -> Booster:
        depth, leaves = self.max_depth, self.max_leaf_nodes
        if depth is not None and leaves is not None and int(leaves - 1).bit_length() > depth:
            raise ValueError(
                f"max_leaf_nodes={leaves} needs deeper trees than max_depth={depth}, which allows "
                f"{2**depth} leaves. Raise max_depth, or set it to None."
            )
        loss = LogLoss(data.y, data.n_classes) if self.predicts_classes else SquaredLoss(data.y)
        self._check_size(loss.n_scores * self._most_nodes(len(data.y)))
        seed = as_seed(self.random_state) if self.subsample < 1 else 0
        return Booster(table, loss, runs, stopping_rules(self, data), self.subsample, seed)

    def _advance(self, booster: Booster, rounds: int) -> list[Trees]:
        nodes = booster.loss.n_scores * self._most_nodes(booster.table.n_rows)
        step = min(500, max(1, BATCH_CELLS // 4 // nodes))
        batches = []
        with progress_bar(rounds, "Boosting") as tick:
            for done in range(0, rounds, step):
                batches.append(booster.advance(min(step, rounds - done), tick))
                if not (abs(batches[-1].value) < RUNAWAY).all():
                    raise ValueError(
                        "Boosting diverged: each step overshoots by more than it corrects. "
                        "Use a smaller learning_rate or a larger subsample."
                    )
        return batches

    def _from_run(self, data: Training, booster: Booster, batches: list[Trees], i: int) -> Self:
        if (n_runs := len(booster.runs)) > 1:
            batches = [batch[i::n_runs].compact() for batch in batches]
        parameters = self.get_params() | {"learning_rate": booster.runs[i].learning_rate}
        return self.from_fitted(
            Fitted(data.schema, parameters, list(batches), booster.initial[i], training=data)
        )

    @property
    def initial_(self) -> Any:
        """Where boosting starts: the mean, the log odds of two classes, or K scores."""
        start = self.fitted_.start
        return float(start[0]) if len(start) == 1 else start.copy()

    @property
    @once_per_fit
    def trees_(self) -> list[Any]:
        """Each round's tree, before the learning rate. With K > 2 classes, its list of K trees."""
        schema = replace(self.fitted_.schema, classes=None, target_name="residual")
        members, k = self._members(TreeRegressor, schema), self.fitted_.trees_per_round
        return members if k == 1 else [members[b : b + k] for b in range(0, len(members), k)]

    @property
    @once_per_fit
    def error_curve_(self) -> pd.Series:
        """The training MSE or log loss after each round."""
        errors, measure = self.fitted_.errors, "log loss" if self.predicts_classes else "MSE"
        if data := self.fitted_.training:
            errors = ErrorCurve(data.points, data.y, measure, data.weight).of(self.fitted_)
        return by_round(errors, f"training {measure}")


def _needs_own_table(data: Training, table: Table, rows: Ints) -> bool:
    if table.is_binned:
        return not np.array_equal(rows, np.arange(table.n_rows))
    return data.n_classes > 0 and len(np.unique(data.y[rows])) < data.n_classes


def fit_at_rates(model: Boosting, X: Any, y: Any, rates: Sequence[float]) -> list[Boosting]:
    """A fitted copy for each learning rate. Side by side, they take a fraction of the time."""
    data = model._training(X, y, None)
    return list(model.fit_each(data, [np.arange(len(data.y))] * len(rates), rates))


@dataclass(kw_only=True, eq=False, repr=False)
class BoostingRegressor(Boosting):
    """Gradient boosting: start at the mean, and keep adding a small tree fitted to the residuals.

    n_estimators, max_depth, learning_rate: the lecture's B, d and λ.
    max_leaf_nodes, min_samples_leaf: as in `TreeRegressor`.
    subsample: the share of the rows that each tree sees, drawn by `random_state`.
    max_bins: a column with more distinct values than this is cut only between bins of about equal
        rows, which is much quicker on long tables. None is always exact.
    """


@dataclass(kw_only=True, eq=False, repr=False)
class BoostingClassifier(Boosting, Classifier):
    """Gradient boosting of the log loss, with the parameters of `BoostingRegressor`.

    Each round fits a tree for each class (one, for two classes) to the class's 0/1 column less
    its probability. A leaf's value is a Newton step. `class_weight` is as in `TreeClassifier`.
    """

    class_weight: Any = None
