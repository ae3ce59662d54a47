"""An ensemble's error after each round: on its training rows, out of bag, or on any others."""

from collections.abc import Callable
from typing import Any

import numpy as np

from treelab.engine import Bools, Floats
from treelab.engine.table import Points
from treelab.models.fitted import Fitted, running_total
from treelab.waiting import progress_bar

EPSILON = np.finfo(float).eps
# Each row's loss, from (rounds, n) numbers or (rounds, n, K) probabilities.
LOSSES: dict[str, Callable[[Any, Floats], Any]] = {
    "MSE": lambda y, predicted: (predicted - y) ** 2,
    "MAE": lambda y, predicted: abs(predicted - y),
    "error rate": lambda y, shares: shares.argmax(axis=2) != y,
    "log loss": lambda y, shares: -np.log(shares[:, np.arange(len(y)), y].clip(EPSILON)),
}


class ErrorCurve:
    """Follows one ensemble as it grows. `y` is numbers, or positions among the model's classes."""

    def __init__(self, points: Points, y: Any, measure: str, weight: Floats | None = None) -> None:
        self.points, self.y, self.loss = points, y, LOSSES[measure]
        self.weight = 1.0 if weight is None else weight
        self.errors, self.total, self.votes = np.empty(0), np.zeros(1), np.zeros(1, np.intp)

    def of(self, fitted: Fitted, counts: Callable[[range], Bools] | None = None) -> Floats:
        """The error after each round. Only rounds that are new since the last call cost anything.

        Out of bag, `counts` says in which rows each of some rounds has a vote: (rounds, n).
        """
        new = fitted.rounds(len(self.errors), fitted.n_rounds)
        with progress_bar(new.n_rounds, "Scoring") as tick, np.errstate(invalid="ignore"):
            for parts in new.contributions(self.points):
                rounds = range(done := len(self.errors), done + len(parts))
                voting = counts(rounds)[..., None] if counts else np.ones((len(parts), 1, 1), bool)
                totals = running_total(parts * voting, self.total if done else fitted.start)
                votes = running_total(voting.astype(np.intp), self.votes)
                stages = fitted.link(totals, votes)
                weight = np.broadcast_to((votes[..., 0] > 0) * self.weight, stages.shape[:2])
                loss = np.where(weight, weight * self.loss(self.y, stages), 0)
                self.errors = np.append(self.errors, loss.sum(axis=1) / weight.sum(axis=1))
                self.total, self.votes = totals[-1].copy(), votes[-1].copy()
                tick(len(parts))
        return self.errors[: fitted.n_rounds]
