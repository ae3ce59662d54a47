"""An ensemble's predictions after any number of rounds, at a cost that does not grow with it.

A prediction is a sum over rounds. Keep that sum at every hundredth round, and the rest of the way
to any B is fewer than a hundred rounds.
"""

from collections.abc import Callable
from typing import Any

import pandas as pd

from treelab.engine import Floats
from treelab.evaluate.growth import error_curve_on
from treelab.evaluate.surfaces import surfaces
from treelab.models.ensemble import Ensemble
from treelab.models.errors import ErrorCurve
from treelab.models.fitted import Fitted

STRIDE = 100


class Replay:
    """Answers for one growing ensemble, and for the same rows and the same grid every time."""

    def __init__(self) -> None:
        self._sums: dict[str, list[Any]] = {}
        self._curves: dict[str, ErrorCurve] = {}

    def follow(self, grown: Ensemble) -> "Replay":
        """Take the ensemble as far as it has grown. Its earlier rounds must not have changed."""
        self._grown = grown
        return self

    def predict(self, B: int, X: pd.DataFrame) -> Floats:
        """What the first B rounds give for the rows: numbers, or (n, K) probabilities."""
        points = self._grown.points(X)
        return self._after(B, "rows", lambda rounds: rounds.total(points))

    def surface(self, B: int, X: pd.DataFrame, grid: dict[str, Any]) -> pd.DataFrame:
        """The same over a grid of every predictor, as `partial_dependence` would lay it out."""
        model, axes = self._grown, {name: pd.Index(values) for name, values in grid.items()}
        row = model.frame(X[:1])
        values = self._after(
            B, "grid", lambda rounds: surfaces(rounds, row, axes, by_row=False, linked=False)
        )
        places = pd.MultiIndex.from_product(list(axes.values()), names=list(axes))
        outputs = model.classes_ if model.predicts_classes else ["prediction"]
        predicted = pd.DataFrame(values.reshape(len(places), -1), columns=outputs)
        return pd.concat([places.to_frame(index=False), predicted], axis=1)

    def curve(self, name: str, X: pd.DataFrame, y: pd.Series, measure: str) -> Floats:
        """The error on these rows after each round. Only new rounds cost anything."""
        model = self._grown
        if name not in self._curves:
            self._curves[name] = error_curve_on(model, X, y, measure)
        return self._curves[name].of(model.fitted_)

    def _after(self, B: int, where: str, add_up: Callable[[Fitted], Floats]) -> Floats:
        fitted = self._grown.fitted_
        # Someone is waiting for the first answer, so the keeping of sums starts with the second.
        last = fitted.n_rounds if where in self._sums else 0
        sums = self._sums.setdefault(where, [0.0])
        for done in range(STRIDE * (len(sums) - 1), last - STRIDE + 1, STRIDE):
            sums.append(sums[-1] + add_up(fitted.rounds(done, done + STRIDE)))
        kept = min(B // STRIDE, len(sums) - 1)
        predicted = fitted.link(sums[kept] + add_up(fitted.rounds(kept * STRIDE, B)), B)
        return predicted.clip(0, 1) if self._grown.predicts_classes else predicted
