"""Every candidate's predictions for every fold, with as few fits as will give them exactly."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from treelab.engine.arrays import Floats, Ints
from treelab.engine.table import Points
from treelab.evaluate.splits import Folds
from treelab.models import TreeModel, clone
from treelab.models.boosting import Boosting
from treelab.models.ensemble import Ensemble
from treelab.models.estimator import Estimator
from treelab.models.growing import predict_pruned
from treelab.models.training import Training

Candidate = dict[str, Any]
PREDICTIONS_AT_ONCE = 200_000


class HeldOut(NamedTuple):
    """Some candidates' predictions for one fold: (candidates, n) or (candidates, n, K)."""

    fold: int
    candidates: list[int]
    predictions: Floats


class Problem:
    """A table, checked once, on whose rows any model can be fitted."""

    def __init__(self, model: Any, X: Any, y: Any, for_classes: bool) -> None:
        if isinstance(model, Estimator):
            self.data = Training.of(X, y, for_classes)
        else:
            # Another library's model has its own rules for X. Only y needs to be coded.
            self.data = Training.of(np.zeros((len(X), 1)), y, for_classes)
            self.X = X.copy() if hasattr(X, "iloc") else np.array(X)
        self.classes, self.n_columns = self.data.schema.classes, np.shape(X)[-1]
        self.labels = self.data.y if self.classes is None else self.classes[self.data.y]

    def fit(self, model: Any, rows: Ints) -> Any:
        if isinstance(model, Estimator):
            return clone(model).fit_training(self.data.take(rows))
        return clone(model).fit(self.X.take(rows, axis=0), self.labels[rows])

    def predict(self, fitted: Any, rows: Ints) -> Floats:
        if isinstance(fitted, Estimator):
            return fitted.fitted_.predict(self.data.points.take(rows))
        X = self.X.take(rows, axis=0)
        if self.classes is None:
            return np.ravel(fitted.predict(X))
        if hasattr(fitted, "predict_proba"):
            return np.asarray(fitted.predict_proba(X))
        return (np.reshape(fitted.predict(X), (-1, 1)) == fitted.classes_).astype(float)

    def with_every_class(self, fitted: Any, predictions: Floats) -> Floats:
        """A class that the training rows lacked keeps its column, with probability zero."""
        if self.classes is None or len(fitted.classes_) == len(self.classes):
            return predictions
        return predictions @ (fitted.classes_[:, None] == self.classes)


def held_out(
    model: Any, candidates: list[Candidate], problem: Problem, folds: Folds
) -> Iterator[HeldOut]:
    if isinstance(model, TreeModel):
        shared = {"n_estimators", "learning_rate", "alpha" if "alpha" in candidates[0] else "cp"}
        for family in _grouped(candidates, range(len(candidates)), set(candidates[0]) - shared):
            yield from _from_one_fit(model, candidates, family, problem, folds)
        return
    for i, candidate in enumerate(candidates):
        for k, (train, test) in enumerate(folds):
            fitted = problem.fit(clone(model, **candidate), train)
            predictions = problem.with_every_class(fitted, problem.predict(fitted, test))
            yield HeldOut(k, [i], predictions[None])


def _from_one_fit(
    model: TreeModel, candidates: list[Candidate], family: list[int], problem: Problem, folds: Folds
) -> Iterator[HeldOut]:
    """The largest model of a family holds the rest: fewer trees come first, and pruning last."""
    largest = dict(candidates[family[0]])
    if "n_estimators" in largest:
        largest["n_estimators"] = max(candidates[i]["n_estimators"] for i in family)
    pruning = next((name for name in ("alpha", "cp") if name in largest), None)
    if pruning == "cp":
        largest["cp"] = None
    largest.pop("alpha", None)
    model = clone(model, **largest)

    by_rate = _grouped(candidates, family, {"learning_rate"})
    jobs = [(k, members) for k in range(len(folds)) for members in by_rate]
    row_sets = [folds[k][0] for k, _ in jobs]
    if isinstance(model, Boosting) and "learning_rate" in largest:
        rates = [candidates[members[0]]["learning_rate"] for _, members in jobs]
        fits: Iterator[Any] = model.fit_each(problem.data, row_sets, rates)
    else:
        fits = model.fit_each(problem.data, row_sets)

    for (k, members), fitted in zip(jobs, fits, strict=True):
        points = problem.data.points.take(folds[k][1])
        step = max(1, PREDICTIONS_AT_ONCE // (points.n_rows * len(fitted.fitted_.start)))
        for some in (members[first : first + step] for first in range(0, len(members), step)):
            predictions = _predictions(fitted, points, [candidates[i] for i in some], pruning)
            yield HeldOut(k, some, problem.with_every_class(fitted, predictions))


def _predictions(
    fitted: Any, points: Points, candidates: list[Candidate], pruning: str | None
) -> Floats:
    sizes = [each.get("n_estimators", fitted.fitted_.n_rounds) for each in candidates]
    if pruning:
        strengths = list(dict.fromkeys(each[pruning] for each in candidates))
        place, distinct = {value: i for i, value in enumerate(strengths)}, sorted(set(sizes))
        table = predict_pruned(fitted.fitted_, points, pruning, strengths, distinct)
        return table[
            np.searchsorted(distinct, sizes), [place[each[pruning]] for each in candidates]
        ]
    if isinstance(fitted, Ensemble):
        return fitted.fitted_.predict_at(points, sizes)
    return fitted.fitted_.predict(points)[None].repeat(len(candidates), axis=0)


def _grouped(candidates: list[Candidate], among: Sequence[int], by: set[str]) -> list[list[int]]:
    groups = defaultdict(list)
    for i in among:
        groups[repr([value for name, value in candidates[i].items() if name in by])].append(i)
    return list(groups.values())
