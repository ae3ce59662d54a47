"""Choose a model's parameters by cross-validation."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

import treelab
from treelab.engine.arrays import Floats, Ints
from treelab.evaluate import grids, metrics
from treelab.evaluate.any_model import check_model, seeded
from treelab.evaluate.held_out import Problem, held_out
from treelab.evaluate.splits import Folds, checked_folds, kfold
from treelab.models import clone, is_classifier
from treelab.models.checks import check_paired
from treelab.models.estimator import Estimator
from treelab.models.parameters import check_values, is_whole, unknown_parameter
from treelab.models.tree import Tree
from treelab.waiting import progress_bar


def tune(
    model: Any,
    grid: dict[str, Any],
    X: Any,
    y: Any,
    folds: Any = 10,
    metric: Any = None,
    random_state: int | None = 0,
) -> "Tuning":
    """Cross-validate every combination of the values in `grid`.

    `folds` is a number (stratified, for classes) or a list from `kfold`. `metric` is "rmse" or
    "roc_auc" (the defaults), "mse", "accuracy", "log_loss", or a function `loss(y, predicted)`.
    For a single tree, `grid` may also name `alpha`, to cross-validate its pruning path.
    """
    check_model(model, "model", needs="get_params")
    for_classes = is_classifier(model)
    if metric is None:
        metric = "roc_auc" if for_classes else "rmse"
    check_values(random_state=random_state)
    problem = Problem(model, X, y, for_classes)
    check_paired(X, y, "X", "y")
    # With one seed for all, candidates differ by their parameters and not by luck.
    model = seeded(model, random_state)
    if is_whole(folds):
        strata = pd.Categorical(problem.data.y) if for_classes else None
        folds = kfold(problem.data.y, folds, strata=strata, random_state=random_state)
    return Tuning(model, grid, problem, checked_folds(folds, len(problem.data.y)), metric)


class Tuning:
    """What `tune` found. `results` has a row for each candidate, and `fold_scores` its scores."""

    def __init__(self, model: Any, grid: Any, problem: Problem, folds: Folds, metric: Any) -> None:
        self._model, self._problem, self._folds, self._loss = model, problem, folds, metric
        self.grid = _checked_grid(model, grid)
        self.parameters = list(self.grid)
        name = metrics.name_of(metric, model, problem.labels)
        self._known = metrics.METRICS[name] if name else None
        self.metric = name or getattr(metric, "__name__", "loss").strip("<>")
        self.higher_is_better = bool(self._known and self._known.higher_is_better)

        candidates = grids.candidates(self.grid)
        self.fold_scores = self._cross_validate(candidates)
        scores = pd.DataFrame(self.fold_scores)  # a fold with one class has no AUC, and is skipped
        mean, std_error = scores.mean(axis=1).to_numpy(), scores.sem(axis=1).to_numpy()
        self.results = pd.DataFrame({name: _column(candidates, name) for name in self.grid})
        if self.parameters == ["alpha"] and isinstance(model, Tree):
            path = self._fit({}).pruning_path()
            step = path.alpha.searchsorted(np.multiply(self.grid["alpha"], 1 + 1e-9), "right") - 1
            self.results["n_leaves"] = path.n_leaves.to_numpy()[step]
        self.results["mean"], self.results["std_error"] = mean, std_error

        loss = np.nan_to_num(-mean if self.higher_is_better else mean, nan=np.inf)

        def simplest_within(margin: float) -> int:
            near = np.flatnonzero(loss <= loss.min() + margin + 1e-12 * abs(loss.min())).tolist()
            return min(near, key=lambda i: (grids.complexity(candidates[i]), loss[i]))

        best = simplest_within(0)
        self.best_params = candidates[best]
        self.best_score = float(mean[best])
        self.one_se_params = candidates[simplest_within(np.nan_to_num(std_error[best]))]
        self.note = grids.edge_note(self.grid, self.best_params, problem.n_columns, model)

    def _cross_validate(self, candidates: list[dict[str, Any]]) -> Floats:
        scores = np.empty((len(candidates), len(self._folds)))
        with progress_bar(scores.size, "Tuning") as tick:
            for k, some, found in held_out(self._model, candidates, self._problem, self._folds):
                scores[some, k] = self._score(self._folds[k][1], found)
                tick(len(some))
        if np.isnan(scores).all():
            remedy = 'AUC needs two classes in a fold: use fewer folds, or metric="accuracy".'
            raise ValueError(
                f"{self.metric} could not be worked out on any fold. "
                + (remedy if self._known else "It must return a number, not NaN.")
            )
        return scores

    def _score(self, rows: Ints, predictions: Floats) -> Any:
        problem = self._problem
        if self._known:
            return self._known.score(problem.data.y[rows], predictions)
        if problem.classes is not None:
            predictions = problem.classes[predictions.argmax(axis=-1)]
        return [self._loss(problem.labels[rows], predicted) for predicted in predictions]

    def _fit(self, parameters: dict[str, Any]) -> Any:
        parameters, rows = dict(parameters), np.arange(len(self._problem.labels))
        alpha = parameters.pop("alpha", None) if isinstance(self._model, Tree) else None
        fitted = self._problem.fit(clone(self._model, **parameters), rows)
        return fitted if alpha is None else fitted.prune(alpha)

    @cached_property
    def best_model(self) -> Any:
        """The best candidate, fitted to all the rows."""
        return self._fit(self.best_params)

    def refine(self) -> "Tuning":
        """The second stage: a finer grid around the best candidate, on the same folds."""
        grid = grids.finer(self.grid, self.best_params, self._problem.n_columns, self._model)
        return Tuning(self._model, grid, self._problem, self._folds, self._loss)

    def plot(self, **options: Any) -> Any:
        """The scores against the parameters. The options are those of `plot_tuning`."""
        return treelab.plot_tuning(self, **options)

    def __repr__(self) -> str:
        def spelled(parameters: dict[str, Any]) -> str:
            shown = {k: f"{v:.6g}" if isinstance(v, float) else v for k, v in parameters.items()}
            if repr(parameters.get("max_features")) == "1.0":  # every predictor, where 1 is one
                shown["max_features"] = "1.0"
            return ", ".join(f"{name} = {value}" for name, value in shown.items())

        lines = [
            f"{len(self.results)} candidates, {len(self._folds)} folds",
            f"Best: {spelled(self.best_params)} ({self.metric} {self.best_score:.4g})",
            f"Simplest within one standard error: {spelled(self.one_se_params)}",
        ]
        return "\n".join([*lines, self.note] if self.note else lines)


def _column(candidates: list[dict[str, Any]], name: str) -> pd.Series:
    values = [candidate[name] for candidate in candidates]
    # As a float, the max_features of 1 predictor would read as the share 1.0, which is all of them.
    is_mixed = name == "max_features" and len(set(map(type, values))) > 1
    return pd.Series(values, dtype=object if is_mixed or None in values else None)


def _checked_grid(model: Any, given: Any) -> grids.Grid:
    grid = grids.checked(given)
    known = [*model.get_params(), *["alpha"] * isinstance(model, Tree)]
    if message := unknown_parameter(type(model).__name__, grid, known):
        raise ValueError(message)
    if isinstance(model, Estimator):
        check_values(**{k: v for k, v in model.get_params().items() if k not in grid})
        for name, values in grid.items():
            for value in values:
                check_values(**{name: value})
    return grid
