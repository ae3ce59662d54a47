"""An ensemble's predictions after any number of rounds, at a cost that does not grow with it.

A prediction is a sum over rounds. Keep that sum at every hundredth round, and the rest of the way
to any B is fewer than a hundred rounds.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from treelab.engine.arrays import Floats
from treelab.evaluate.surfaces import surfaces
from treelab.models.additive import TreeModel
from treelab.models.ensemble import Ensemble

STRIDE = 100


class Rounds(TreeModel):
    """Some of an ensemble's rounds as a model of their own, which predicts their plain sum."""

    predicts_classes = False

    def __init__(self, model: Ensemble, first: int, last: int) -> None:
        self._model, self._schema = model, model._schema
        self._batches = model._batches_of(first, last)

    def _terms(self, batch: Any) -> Any:
        return self._model._terms(batch)

    def _start(self) -> Floats:
        return 0 * self._model._start()

    def _link(self, total: Floats, n_rounds: Any) -> Floats:
        return total


class Replay:
    """Answers for one growing ensemble, and for the same rows and the same grid every time."""

    def __init__(self) -> None:
        self._sums: dict[str, list[Any]] = {}
        self._curves: dict[str, tuple[Floats, Floats]] = {}

    def follow(self, grown: Ensemble) -> "Replay":
        """Take the ensemble as far as it has grown. Its earlier rounds must not have changed."""
        self._grown = grown
        return self

    def predict(self, B: int, X: pd.DataFrame) -> Floats:
        """What the first B rounds give for the rows: numbers, or (n, K) probabilities."""
        points = self._grown._points(X)
        return self._after(B, "rows", lambda rounds: rounds._predict(points))

    def surface(self, B: int, X: pd.DataFrame, grid: dict[str, Any]) -> pd.DataFrame:
        """The same over a grid of every predictor, as `partial_dependence` would lay it out."""
        model, axes = self._grown, {name: pd.Index(values) for name, values in grid.items()}
        row = model._frame(X[:1])
        values = self._after(B, "grid", lambda rounds: surfaces(rounds, row, axes, by_row=False))
        places = pd.MultiIndex.from_product(list(axes.values()), names=list(axes))
        outputs = model.classes_ if model.predicts_classes else ["prediction"]
        predicted = pd.DataFrame(values.reshape(len(places), -1), columns=outputs)
        return pd.concat([places.to_frame(index=False), predicted], axis=1)

    def curve(self, name: str, X: pd.DataFrame, score: Callable[[Floats], Floats]) -> Floats:
        """The `score` of the rows' predictions after each round. Only new rounds cost anything."""
        model = self._grown
        total, scores = self._curves.get(name, (model._start(), np.empty(0)))
        if len(scores) < model._n_rounds:
            for stages, so_far in model._staged_after(len(scores), total, model._points(X)):
                scores = np.append(scores, score(stages))
                self._curves[name] = so_far.copy(), scores
        return scores[: model._n_rounds]

    def _after(self, B: int, where: str, add_up: Callable[[Rounds], Floats]) -> Floats:
        model = self._grown
        # Someone is waiting for the first answer, so the keeping of sums starts with the second.
        last = model._n_rounds if where in self._sums else 0
        sums = self._sums.setdefault(where, [model._start()])
        for done in range(STRIDE * (len(sums) - 1), last - STRIDE + 1, STRIDE):
            sums.append(sums[-1] + add_up(Rounds(model, done, done + STRIDE)))
        kept = min(B // STRIDE, len(sums) - 1)
        total = sums[kept] + add_up(Rounds(model, kept * STRIDE, B))
        predicted = model._link(total, B)
        return predicted.clip(0, 1) if model.predicts_classes else predicted
