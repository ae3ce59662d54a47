"""Choose a model's parameters by cross-validation."""

from functools import cached_property
from math import prod
from typing import Any

import numpy as np
import pandas as pd

import treelab
from treelab import limits
from treelab.engine import Floats
from treelab.evaluate import grids
from treelab.evaluate.growth import A_HAIR_OVER
from treelab.evaluate.held_out import PRUNING, Candidate, Problem, held_out, out_of_bag
from treelab.evaluate.scoring import Metric, metric_for
from treelab.evaluate.splits import Folds, as_folds
from treelab.models import clone
from treelab.models.estimator import Estimator
from treelab.models.forest import Bagging
from treelab.models.parameters import check_values, unknown_parameter
from treelab.models.tree import Tree
from treelab.waiting import progress_bar

OOB_RESAMPLES = 100


def tune(
    model: Any,
    grid: dict[str, Any],
    X: Any,
    y: Any,
    folds: Any = 10,
    metric: Any = None,
    random_state: int | None = 0,
    positive: Any = None,
) -> "Tuning":
    """Cross-validate every combination of the values in `grid`.

    `folds` is a number (stratified, for classes), a list from `kfold`, or "oob" for a forest.
    `metric` names one of treelab's, by default "rmse" or "roc_auc", with `positive` for the class
    sought. Or it is a function to minimise: `loss(y, predicted)` or `loss(y, proba)`.
    For a single tree, `grid` may also name the arguments of `prune`, such as `alpha`.
    """
    problem = Problem(model, X, y, random_state)
    metric = metric_for(model, metric, problem.data.y, problem.classes, positive)
    if not (isinstance(folds, str) and folds == "oob"):
        folds = as_folds(folds, problem.data.y, problem.classes is not None, random_state)
        return Tuning(problem, grid, folds, metric)
    if not isinstance(model, Bagging):
        raise ValueError('folds="oob" needs bagging or a forest from treelab. Use folds=10.')
    return Tuning(problem, grid, None, metric)


class Tuning:
    """What `tune` found. `results` has a row for each candidate, and `fold_scores` its scores."""

    def __init__(self, problem: Problem, grid: Any, folds: Folds | None, metric: Metric) -> None:
        self._problem, self._folds, self._metric = problem, folds, metric
        self.metric, self.higher_is_better = metric.name, metric.higher_is_better
        self.grid = self._checked(grid)
        self.parameters, candidates = list(self.grid), grids.candidates(self.grid)
        self.fold_scores, std_error = (
            self._cross_validate(candidates, folds) if folds else self._out_of_bag(candidates)
        )
        mean = _on_common_folds(self.fold_scores).mean(axis=1, skipna=False).to_numpy()
        if np.isnan(mean).all():
            raise ValueError(
                f"{self.metric} could not be worked out for any candidate. It must be a number, "
                "not NaN. A fold may lack the classes that it needs: if so, use fewer folds."
            )
        self.results = pd.DataFrame({name: _column(candidates, name) for name in self.grid})
        if self._only_prunes("alpha"):
            path = self._full_tree.pruning_path(*self.grid.get("cost", []))
            step = path.alpha.searchsorted(np.multiply(self.grid["alpha"], A_HAIR_OVER), "right")
            self.results["n_leaves"] = path.n_leaves.to_numpy()[step - 1]
        self.results["mean"], self.results["std_error"] = mean, std_error

        loss = np.nan_to_num(-mean if self.higher_is_better else mean, nan=np.inf)
        least = loss.min() + 1e-12 * abs(loss.min())
        best = grids.simplest(candidates, loss, least)
        one_se = grids.simplest(candidates, loss, least + np.nan_to_num(std_error[best]))
        self.best_params, self.one_se_params = candidates[best], candidates[one_se]
        self.best_score = float(mean[best])
        self.ranks_simplicity = len({tuple(grids.complexity(each)) for each in candidates}) > 1
        notes = [self._edge_note()]
        if lost := np.isnan(mean).sum():
            notes.append(f"{lost} candidate(s) had no score on some fold, and were passed over.")
        self.note = "\n".join(filter(None, notes)) or None

    def _checked(self, given: Any) -> grids.Grid:
        model = self._problem.model
        pruning = PRUNING if isinstance(model, Tree) else ()
        grid = grids.checked(given, cheap=pruning)
        known = [*model.get_params(), *pruning]
        if message := unknown_parameter(type(model).__name__, grid, known):
            raise ValueError(message)
        if isinstance(model, Estimator):
            for name, values in grid.items():
                for value in values:
                    check_values(**{name: value})
        if set(pruning) & set(grid) and ("alpha" in grid) == ("n_leaves" in grid):
            raise ValueError("To prune, the grid needs either alpha or n_leaves, and not both.")
        if pruning and "alpha" in grid and "cost" not in grid and model.predicts_classes:
            cost = getattr(given["alpha"], "attrs", {}).get("cost") or self._cost_of(grid["alpha"])
            return grid if cost == "deviance" else grid | {"cost": [cost]}
        return grid

    def _cost_of(self, alphas: list[float]) -> str:
        """A path's column knows its cost, but a list made from it must be recognised."""
        path = set(self._full_tree.pruning_path("error").alpha.round(6))
        given = {round(alpha, 6) for alpha in alphas if isinstance(alpha, float)}
        is_from_path = given - {0} and given <= path and 2 * len(given) >= len(path) - 1
        return "error" if is_from_path else "deviance"

    def _edge_note(self) -> str | None:
        problem, best = self._problem, self.best_params
        if self._only_prunes("n_leaves") and best["n_leaves"] >= self._full_tree.n_leaves_:
            return None
        return grids.edge_note(self.grid, best, problem.n_columns, problem.model)

    def _only_prunes(self, by: str) -> bool:
        varied = [name for name, values in self.grid.items() if name != "cost" or len(values) > 1]
        return isinstance(self._problem.model, Tree) and varied == [by]

    def _cross_validate(self, candidates: list[Candidate], folds: Folds) -> tuple[Floats, Floats]:
        problem, metric, size = self._problem, self._metric, len(candidates) * len(folds)
        limits.check_limit(size, limits.MAX_CELLS, "scores", "Use fewer folds or candidates.")
        scores = np.empty((len(candidates), len(folds)))
        with progress_bar(size, "Tuning") as tick:
            for k, some, rows, found, samples in held_out(problem, candidates, folds, metric.reads):
                scores[some, k] = metric.score(problem.data.y[rows], found, samples)
                tick(len(some))
        return scores, _on_common_folds(scores).sem(axis=1, skipna=False).to_numpy()

    def _out_of_bag(self, candidates: list[Candidate]) -> tuple[Floats, Floats]:
        """One score each, on the rows that all can predict, with a bootstrap standard error."""
        y, metric = self._problem.data.y, self._metric
        shape = len(candidates), *self._problem.shape
        limits.check_limit(prod(shape), limits.MAX_CELLS, "predictions", "Use fewer candidates.")
        found = np.empty(shape)
        with progress_bar(len(candidates), "Tuning") as tick:
            for i, predicted in out_of_bag(self._problem, candidates):
                found[i] = predicted
                tick(1)
        if not (rows := ~np.isnan(found).reshape(*shape[:2], -1).any(axis=(0, 2))).any():
            raise ValueError("No row is out of bag for every candidate. Use more trees, or folds.")
        resampled = [metric.bootstrap(y[rows], each[rows], OOB_RESAMPLES, 0) for each in found]
        std_error = pd.DataFrame(resampled).std(axis=1).to_numpy()
        return metric.score(y[rows], found[:, rows])[:, None], std_error

    def _fit(self, parameters: Candidate) -> Any:
        model, rest = self._problem.model, dict(parameters)
        pruning = {key: rest.pop(key) for key in PRUNING if key in rest and isinstance(model, Tree)}
        fitted = self._problem.fit(clone(model, **rest), np.arange(len(self._problem.labels)))
        return fitted.prune(**pruning) if pruning else fitted

    @cached_property
    def _full_tree(self) -> Any:
        return self._fit({})

    @cached_property
    def best_model(self) -> Any:
        """The best candidate, fitted to all the rows."""
        return self._fit(self.best_params)

    def refine(self) -> "Tuning":
        """The second stage: a finer grid around the best candidate, on the same folds."""
        problem = self._problem
        grid = grids.finer(self.grid, self.best_params, problem.n_columns, problem.model)
        return Tuning(problem, grid, self._folds, self._metric)

    def plot(self, **options: Any) -> Any:
        """The scores against the parameters. The options are those of `plot_tuning`."""
        return treelab.plot_tuning(self, **options)

    def __repr__(self) -> str:
        def spelled(parameters: dict[str, Any]) -> str:
            shown = {k: f"{v:.6g}" if isinstance(v, float) else v for k, v in parameters.items()}
            if repr(parameters.get("max_features")) == "1.0":  # every predictor, where 1 is one
                shown["max_features"] = "1.0"
            return ", ".join(f"{name} = {value}" for name, value in shown.items())

        scored = _on_common_folds(self.fold_scores).shape[1]
        where = f"{len(self._folds)} folds" if self._folds else "out of bag"
        if scored < self.fold_scores.shape[1]:
            where += f", of which {scored} could be scored"
        lines = [
            f"{len(self.results)} candidates, {where}",
            f"Best: {spelled(self.best_params)} ({self.metric} {self.best_score:.4g})",
        ]
        if self.ranks_simplicity:
            lines.append(f"Simplest within one standard error: {spelled(self.one_se_params)}")
        return "\n".join([*lines, self.note] if self.note else lines)


def _on_common_folds(scores: Floats) -> pd.DataFrame:
    """A fold that scores no candidate, as one class has no AUC, is left out for all alike."""
    return pd.DataFrame(scores[:, ~np.isnan(scores).all(axis=0)])


def _column(candidates: list[dict[str, Any]], name: str) -> pd.Series:
    values = [candidate[name] for candidate in candidates]
    # As a float, the max_features of 1 predictor would read as the share 1.0, which is all of them.
    is_mixed = name == "max_features" and len(set(map(type, values))) > 1
    return pd.Series(values, dtype=object if is_mixed or None in values else None)
