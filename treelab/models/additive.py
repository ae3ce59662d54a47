"""What all eight models share: a prediction is a sum of leaves, passed through a link."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import fields
from typing import Any, Self

import numpy as np
import pandas as pd

from treelab.engine.arrays import Bools, Floats, Ints
from treelab.engine.stopping import StoppingRules
from treelab.engine.table import Points
from treelab.engine.trees import Term, Trees
from treelab.models.columns import as_frame
from treelab.models.estimator import LEARNED, Estimator, clone
from treelab.models.training import Training
from treelab.waiting import progress_bar


class TreeModel(Estimator):
    """`_batches` holds the trees, and `_settings` the parameters as they were at `fit`."""

    _batches: list[Trees]

    def _fit(self, data: Training) -> Self:
        [fitted] = self._fit_each(data, [np.arange(len(data.y))])
        return fitted

    def _fit_each(self, data: Training, row_sets: Sequence[Ints]) -> Iterator[Self]:
        """A fitted copy for each set of rows, grown together where that is quicker."""
        raise NotImplementedError

    def _fitted(self, data: Training, batches: list[Trees], **learned: Any) -> Self:
        model = clone(self)
        vars(model).update(learned, _schema=data.schema, _batches=batches, _settings=clone(self))
        return model

    def _with(self, batches: list[Trees], **parameters: Any) -> Self:
        """This fitted model with other trees, and nothing cached from its own."""
        model = clone(self._settings, **parameters)
        vars(model).update({name: vars(self)[name] for name in LEARNED & set(vars(self))})
        model._batches, model._settings = batches, copy(self._settings).set_params(**parameters)
        return model

    def _rules(self) -> StoppingRules:
        given = self.get_params()
        rules = {f.name: given[f.name] for f in fields(StoppingRules) if f.name in given}
        return StoppingRules(**rules)

    def _terms(self, batch: Trees) -> list[Term]:
        return [Term(batch, batch.value.reshape(len(batch.value), -1))]

    def _start(self) -> Floats:
        """(outputs,) the sum before any tree."""
        return np.zeros(len(self._schema.classes) if self.predicts_classes else 1)

    def _link(self, total: Floats, n_rounds: Any) -> Floats:
        """Turn sums over `n_rounds` trees, (..., outputs), into numbers or probabilities."""
        return (total / n_rounds) if self.predicts_classes else (total / n_rounds)[..., 0]

    @property
    def _n_rounds(self) -> int:
        return sum(len(batch) for batch in self._batches)

    def _predict(self, points: Points) -> Floats:
        total = self._start()[:, None].repeat(points.n_rows, axis=1)
        terms = (term for batch in self._batches for term in self._terms(batch))
        with progress_bar(sum(map(len, self._batches)) * points.n_rows, "Predicting") as tick:
            for trees, value, outputs in terms:
                by_output = np.ascontiguousarray(value.T)
                for _, rows, leaf in trees.leaves(points):
                    # Adding in the order of the trees keeps every digit, however they are batched.
                    parts = by_output.take(leaf, axis=1, mode="wrap")
                    parts[:, 0] += total[outputs, rows]
                    total[outputs, rows] = parts.sum(axis=1)
                    tick(leaf.size)
        return self._link(np.ascontiguousarray(total.T), self._n_rounds)

    def _splits_on(self, X: Any) -> Bools:
        """Whether any tree splits on each column of `X`."""
        used = np.zeros(self.n_features_in_, bool)
        for trees in self._batches:
            for nodes in trees.inner_levels():
                used[trees.column[nodes]] = True
        if self._schema.by_name and isinstance(X, pd.DataFrame | pd.Series):
            return as_frame(X).columns.isin(self.feature_names_in_[used])
        return used

    @property
    def feature_importances_(self) -> Floats:
        """Each predictor's share of all the impurity that splits removed."""
        gain = np.zeros(self.n_features_in_)
        for trees in self._batches:
            for nodes in trees.inner_levels():
                np.add.at(gain, trees.column[nodes], trees.gain(trees.impurity, nodes))
        return gain / (gain.sum() or 1)


def running_total(parts: Any, so_far: Any) -> Any:
    """Running sums down axis 0, carrying on from `so_far`. Overwrites `parts`."""
    parts[0] += so_far
    return np.cumsum(parts, axis=0, out=parts)


def at_sizes(stages: Iterable[Floats], sizes: list[int]) -> Floats:
    """The stages after these numbers of rounds, out of all of them, which come some at a time."""
    found, done = {}, 0
    for some in stages:
        for size in sizes:
            if done < size <= done + len(some):
                found[size] = some[size - done - 1].copy()
        done += len(some)
    return np.array([found[size] for size in sizes])
