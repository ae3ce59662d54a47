"""What bagging, forests and boosting share: they are built, and can be read, a round at a time."""

from collections.abc import Iterable, Iterator
from typing import Any, Self

import numpy as np
import pandas as pd

from treelab import limits
from treelab.engine.arrays import BATCH_CELLS, Floats
from treelab.engine.table import Points
from treelab.engine.trees import Trees
from treelab.models.additive import TreeModel, at_sizes, running_total
from treelab.models.estimator import Classifier, Estimator, clone
from treelab.models.parameters import check_values, is_whole
from treelab.models.training import Schema, Training
from treelab.waiting import progress_bar


class Ensemble(TreeModel):
    """`_data` keeps the training rows, for the errors that are worked out on first use."""

    _data: Training

    @property
    def _trees_per_round(self) -> int:
        return 1

    @property
    def _n_rounds(self) -> int:
        return super()._n_rounds // self._trees_per_round

    def first(self, n_estimators: int) -> Self:
        """The model as it stood after this many rounds. Nothing is refitted."""
        if not is_whole(n_estimators) or not 1 <= n_estimators <= self._n_rounds:
            raise ValueError(
                f"first takes a whole number from 1 to {self._n_rounds}, not {n_estimators!r}."
            )
        rounds = int(n_estimators)
        return self._with(self._batches_of(0, rounds), n_estimators=rounds)

    def _batches_of(self, first: int, last: int) -> list[Trees]:
        """The trees of the rounds from `first` up to `last`."""
        start, stop, batches = first * self._trees_per_round, last * self._trees_per_round, []
        for batch in self._batches:
            if some := batch[max(start, 0) : max(stop, 0)]:
                batches.append(some)
            start, stop = start - len(batch), stop - len(batch)
        return batches

    def fit_gradually(self, X: Any, y: Any, sizes: Iterable[int]) -> Iterator[Self]:
        """Yield a fitted copy at each of these rising sizes, growing on from the one before."""
        if not isinstance(sizes, Iterable) or not (sizes := list(sizes)):
            raise ValueError(f"sizes must list numbers of trees, as in [10, 100], not {sizes!r}.")
        for size in sizes:
            check_values(**self.get_params() | {"n_estimators": size})
        sizes = sorted(set(map(int, sizes)))
        model = clone(self, n_estimators=sizes[-1])
        return model._fit_to_sizes(Training.of(X, y, self.predicts_classes), sizes)

    def _fit_to_sizes(self, data: Training, sizes: list[int]) -> Iterator[Self]:
        raise NotImplementedError

    def _most_nodes(self, n_rows: float) -> int:
        """In one tree. Refuses an ensemble that could outgrow the machine's memory."""
        leaves = min(n_rows / self.min_samples_leaf, self.max_leaf_nodes or np.inf)
        leaves = min(leaves, 2 ** min(64 if self.max_depth is None else self.max_depth, 64))
        return 2 * int(leaves) + 1

    def _check_size(self, nodes_per_round: int) -> None:
        remedy = "Use fewer trees, a smaller max_depth or a larger min_samples_leaf."
        nodes = self.n_estimators * nodes_per_round
        limits.check_limit(nodes, limits.MAX_NODES, "possible nodes", remedy)

    def _members(self, kind: type[Estimator], schema: Schema) -> list[Any]:
        """Each tree as a fitted model of its own."""
        given = self._settings.get_params()
        settings = kind(**{name: given[name] for name in kind().get_params() if name in given})
        members = []
        for batch in self._batches:
            for b in range(len(batch)):
                members.append(member := clone(settings))
                vars(member).update(_schema=schema, _batches=[batch[b : b + 1]], _settings=settings)
        return members

    def _contributions(self, points: Points, done: int = 0) -> Iterator[Floats]:
        """What each round after `done` adds to each row, some at a time: (rounds, n, outputs)."""
        n_outputs, per_round = len(self._start()), self._trees_per_round
        step = max(1, 16 * BATCH_CELLS // (points.n_rows * n_outputs)) * per_round
        for batch in self._batches_of(done, self._n_rounds):
            for first in range(0, len(batch), step):
                some = batch if len(batch) <= step else batch[first : first + step].compact()
                parts = [
                    value.take(trees.apply(points), axis=0) for trees, value, _ in self._terms(some)
                ]
                yield np.concatenate(parts, axis=2)

    def _staged(self, points: Points) -> Iterator[Floats]:
        """The predictions after each round, some rounds at a time."""
        return (stages for stages, _ in self._staged_after(0, self._start(), points))

    def _staged_after(
        self, done: int, total: Floats, points: Points
    ) -> Iterator[tuple[Floats, Floats]]:
        """The same from `done` rounds that add up to `total`, each time with the new total."""
        for parts in self._contributions(points, done):
            totals = running_total(parts, total)
            rounds = done + 1 + np.arange(len(totals))[:, None, None]
            total, done = totals[-1], done + len(totals)
            yield self._link(totals, rounds), total

    def _predict_at(self, points: Points, sizes: list[int]) -> Floats:
        """The predictions after each of these numbers of rounds."""
        return at_sizes(self._staged(points), sizes)

    def _joined(self, chunks: Iterator[Floats], points: Points) -> Floats:
        cells = self._n_rounds * points.n_rows * len(self._start())
        remedy = "Use fewer rows, or loop over staged_predict."
        limits.check_limit(cells, limits.MAX_CELLS, "predictions at once", remedy)
        kept = []
        with progress_bar(self._n_rounds, "Predicting") as tick:
            for chunk in chunks:
                kept.append(chunk)
                tick(len(chunk))
        return np.concatenate(kept)

    def stages(self, X: Any) -> Floats:
        """The predictions after 1, 2, ... B rounds: (B, n) numbers or (B, n, K) probabilities."""
        points = self._points(X)
        return self._joined(self._staged(points), points)

    def staged_predict(self, X: Any) -> Iterator[np.ndarray]:
        """Yield what `predict` would give after each round."""
        for stages in self._staged(self._points(X)):
            yield from self.classes_[stages.argmax(axis=2)] if self.predicts_classes else stages

    def plot(self, *data: Any, **options: Any) -> Any:
        """Error against the number of trees. Give `X, y` of held-out rows to add theirs."""
        from treelab.plots import plot_error_curve

        return plot_error_curve(self, *data, **options)


class EnsembleClassifier(Ensemble, Classifier):
    def staged_predict_proba(self, X: Any) -> Iterator[Floats]:
        """Yield what `predict_proba` would give after each round."""
        for stages in self._staged(self._points(X)):
            yield from stages


def error_curve(errors: Iterable[Floats], name: str) -> pd.Series:
    values = np.concatenate(list(errors))
    return pd.Series(values, pd.RangeIndex(1, len(values) + 1, name="trees"), name=name)
