"""Every candidate's predictions for every fold, with as few fits as will give them exactly."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from treelab.engine import Floats, Ints
from treelab.evaluate import any_model
from treelab.evaluate.growth import pruned_in_steps
from treelab.evaluate.samples import ALL, Rows
from treelab.evaluate.splits import Folds, as_folds
from treelab.models import TreeModel, clone, is_classifier
from treelab.models.columns import in_pandas
from treelab.models.estimator import Estimator
from treelab.models.growing import predict_pruned
from treelab.models.parameters import check_values
from treelab.models.training import Training
from treelab.models.tree import Tree
from treelab.waiting import progress_bar

Candidate = dict[str, Any]
PREDICTIONS_AT_ONCE = 200_000
PRUNING = ("alpha", "n_leaves", "cost")  # the arguments of a tree's `prune`


def cross_val_predict(
    model: Any, X: Any, y: Any, folds: Any = 10, method: str = "predict", random_state: Any = 0
) -> np.ndarray:
    """Each row's prediction from the fit that left it out, or NaN if no fold tests that row.

    `method="predict_proba"` gives probabilities, with the classes in sorted order. A pruned tree is
    pruned again in each fold.
    """
    if method not in ("predict", "predict_proba"):
        raise ValueError(f'method must be "predict" or "predict_proba", not {method!r}.')
    problem = Problem(model, X, y, random_state)
    if method == "predict_proba":
        any_model.check_probabilities(model, "That method", 'Use method="predict".')
    folds = as_folds(folds, problem.data.y, problem.classes is not None, random_state)
    tested = np.bincount(np.concatenate([test for _, test in folds]), minlength=len(problem.labels))
    if tested.max() > 1:
        raise ValueError("folds test a row twice, so it has no one prediction. Use tl.kfold(X).")
    found = np.full(problem.shape, np.nan)
    reads = "labels" if method == "predict" else "probabilities"
    with progress_bar(len(folds), "Cross-validating") as tick:
        for (_, test), fitted in zip(folds, problem.fit_each(problem.model, folds), strict=True):
            pruned = fitted.pruned_like(model) if isinstance(model, Tree) else fitted
            found[test] = problem.predict(pruned, test, reads)
            tick(1)
    if problem.classes is None or method == "predict_proba":
        return found
    labels = problem.classes[found.argmax(axis=1)]
    return labels if tested.all() else np.where(tested, labels.astype(object), np.nan)


class Problem:
    """A model and a table, checked once, so that copies can be fitted to any of the rows."""

    def __init__(self, model: Any, X: Any, y: Any, random_state: Any) -> None:
        any_model.check_model(model, "model", needs="get_params")
        check_values(random_state=random_state)
        # With one seed for all, fits differ by their parameters and not by luck.
        self.model = any_model.seeded(model, random_state)
        if isinstance(model, Estimator):
            self.data = Training.of(X, y, is_classifier(model))
        else:  # another library's model has its own rules for X
            self.data, X = Training.of_outcome(X, y, is_classifier(model)), in_pandas(X)
            self.X = X.copy() if hasattr(X, "iloc") else np.array(X)
        self.classes, self.n_columns = self.data.schema.classes, np.shape(X)[-1]
        self.labels = self.data.y if self.classes is None else self.classes[self.data.y]
        self.shape = (len(self.labels), *filter(None, [self.data.n_classes]))  # of predictions

    def fit(self, model: Any, rows: Any) -> Any:
        if not isinstance(model, Estimator):
            return clone(model).fit(self.X.take(rows, axis=0), self.labels[rows])
        check_values(**(parameters := model.get_params()))
        data = self.data.take(rows).weighted(parameters.get("class_weight"), self.classes)
        return clone(model).fit_training(data)

    def fit_each(self, model: Any, folds: Folds, rates: Sequence[float] = ()) -> Iterator[Any]:
        """A fit to each fold's training rows, at each fold's learning rate if those are given."""
        row_sets = [train for train, _ in folds]
        if isinstance(model, Estimator) and getattr(model, "class_weight", None) is None:
            check_values(**model.get_params())
            together: Any = partial(model.fit_each, self.data, row_sets)
            return together(rates) if rates else together()
        # "balanced" weights, like all of another library's work, depend on the fold's own rows.
        models = [clone(model, learning_rate=rate) for rate in rates] or [model] * len(folds)
        return map(self.fit, models, row_sets)

    def predict(self, fitted: Any, rows: Ints, reads: str) -> Floats:
        ours = isinstance(fitted, Estimator)
        X = self.data.points.take(rows) if ours else self.X.take(rows, axis=0)
        return any_model.predictions(fitted, X, self.classes, reads)


class HeldOut(NamedTuple):
    """Some candidates' predictions for a fold's `rows`, told apart by `samples` or by axis 0."""

    fold: int
    candidates: Any
    rows: Ints
    predictions: Floats
    samples: Rows = ALL


def held_out(
    problem: Problem, candidates: list[Candidate], folds: Folds, reads: str
) -> Iterator[HeldOut]:
    for model, family in _families(problem.model, candidates, {"cp", "learning_rate"}):
        if not isinstance(model, TreeModel):
            for k, fitted in enumerate(problem.fit_each(model, folds)):
                test = folds[k][1]
                yield HeldOut(k, family, test, problem.predict(fitted, test, reads)[None])
            continue
        by_rate = _grouped(candidates, family, {"learning_rate"})
        jobs = [(k, members) for k in range(len(folds)) for members in by_rate]
        rates = [candidates[members[0]].get("learning_rate") for _, members in jobs]
        fits = problem.fit_each(model, [folds[k] for k, _ in jobs], list(filter(None, rates)))
        for (k, members), fitted in zip(jobs, fits, strict=True):
            chosen, test = [candidates[i] for i in members], folds[k][1]
            for some, rows, found, samples in _from_one_fit(fitted, problem, test, chosen):
                found = any_model.with_every_class(found, fitted, problem.classes)
                yield HeldOut(k, np.take(members, some), rows, found, samples)


def out_of_bag(problem: Problem, candidates: list[Candidate]) -> Iterator[tuple[int, Floats]]:
    """Each candidate's number, and each row's prediction from the trees that never saw it."""
    for model, family in _families(problem.model, candidates, set()):
        fitted = problem.fit(model, np.arange(len(problem.labels)))
        for i in family:
            first = fitted.first(candidates[i].get("n_estimators", model.n_estimators))
            found = first.oob_prediction_
            if len(unseen := np.flatnonzero(~fitted.fitted_.drawn_from)):  # a class of weight 0
                found[unseen] = first.fitted_.predict(problem.data.points.take(unseen))
            yield i, any_model.with_every_class(found, fitted, problem.classes)


def _families(
    model: Any, candidates: list[Candidate], also_shared: set[str]
) -> Iterator[tuple[Any, list[int]]]:
    """The largest model of each family of candidates. One fit of it answers for them all."""
    names = set(candidates[0])
    if not isinstance(model, TreeModel):
        yield from ((clone(model, **each), [i]) for i, each in enumerate(candidates))
        return
    shared = {"n_estimators", "alpha", "n_leaves"} | also_shared
    if names & {"alpha", "n_leaves"}:  # these prune what `cp` leaves
        shared -= {"cp"}
    if "n_iter_no_change" in names or getattr(model, "n_iter_no_change", None):
        shared -= {"n_estimators"}  # the best round depends on how many were allowed
    for family in _grouped(candidates, range(len(candidates)), names - shared):
        largest = {name: v for name, v in candidates[family[0]].items() if name not in PRUNING}
        if "n_estimators" in names:
            largest["n_estimators"] = max(candidates[i]["n_estimators"] for i in family)
        if "cp" in names & shared:
            largest["cp"] = None
        yield clone(model, **largest), family


def _from_one_fit(
    model: Any, problem: Problem, test: Ints, candidates: list[Candidate]
) -> Iterator[tuple[Any, Ints, Floats, Rows]]:
    """Some of the candidates, and the last three parts of their `HeldOut`."""
    fitted, points = model.fitted_, problem.data.points.take(test)
    if candidates[0].keys() & {"alpha", "n_leaves"}:
        for some, rows, found, steps in pruned_in_steps(model, points, candidates):
            yield some, test[rows], found, steps
        return
    step = max(1, PREDICTIONS_AT_ONCE // (len(test) * len(fitted.start)))
    for first in range(0, len(candidates), step):
        chosen = candidates[first : first + step]
        sizes = [min(each.get("n_estimators", np.inf), fitted.n_rounds) for each in chosen]
        if "cp" in chosen[0]:
            place = {cp: i for i, cp in enumerate({each["cp"] for each in chosen})}
            table = predict_pruned(fitted, points, list(place), distinct := sorted({*sizes}))
            found = table[np.searchsorted(distinct, sizes), [place[each["cp"]] for each in chosen]]
        else:
            found = fitted.predict_at(points, sizes)
        yield range(first, first + len(chosen)), test, found, ALL


def _grouped(candidates: list[Candidate], among: Sequence[int], by: set[str]) -> list[list[int]]:
    groups = defaultdict(list)
    for i in among:
        groups[repr([value for name, value in candidates[i].items() if name in by])].append(i)
    return list(groups.values())
