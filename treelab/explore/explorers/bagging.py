"""Bagging: the average of B trees, the votes behind it, and its error out of bag."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from ipywidgets import Widget

import treelab as tl
from treelab.evaluate.growth import error_curve_on
from treelab.explore import Click, Explorer, View, controls
from treelab.explore.explorers._bagging_panels import FAINT, curve_panel, row_places, votes_panel
from treelab.explore.explorers._error_curves import MOST_TREES, error_panel
from treelab.explore.explorers._penguins import SPECIES
from treelab.explore.staged import Replay
from treelab.plots import marks
from treelab.plots.fits import surface_panel
from treelab.plots.panel import ABOVE, Panel, arrange
from treelab.plots.text import count, number

# One row is a whole point of error, so some seeds wander. This one follows the average of many.
SEED = 19


class BaggingExplorer(Explorer):
    """Add trees to the bag, and click a row to see what each of them predicts for it."""

    lesson_data = SPECIES
    axes, fewest_axes = 2, 1
    holds_out = True
    max_rows = 600
    cache_size = 16  # A bag of a thousand full trees is large.

    def make_controls(self) -> dict[str, Widget]:
        if self.data.groups:
            self.data.notes.append("Trees draw rows, not groups, so trust the test error alone.")
        B = controls.log_int_slider("Trees B", 100, 1, MOST_TREES)
        return {"B": B, "play": controls.play(B), "alone": controls.checkbox("Show tree B alone")}

    def start(self) -> None:
        self.place: list[float] | None = None

    def clicked(self, click: Click) -> None:
        if click.panel == 0:
            self.place = [click.x, click.y]

    def draw(self, B: int, alone: bool) -> Iterator[View]:
        kind = tl.BaggingClassifier if self.data.has_classes else tl.BaggingRegressor
        whole = kind(n_estimators=MOST_TREES, random_state=SEED)
        for bag in self.grow(whole, sizes=(100, 300, 500, 750)):
            yield self.picture(bag, min(B, bag.n_estimators), alone)

    def picture(self, bag: Any, B: int, alone: bool) -> View:
        X, y = self.data.X, self.data.y
        places = row_places(bag, X, y)
        row = self.nearest(places)
        votes = self.remember(
            ("votes", bag.n_estimators, row), lambda: bag.member_predictions(X.iloc[[row]])[:, 0]
        )[:B]
        votes = votes.argmax(axis=1) if self.data.has_classes else votes
        left_out = bag.in_bag_[:B] == 0
        errors = self.remember(("errors", bag.n_estimators), lambda: self.errors(bag))

        chart = self.fit_panel(bag, B, alone, left_out[-1])
        chart.marks.append(marks.ring(*places[row]))
        squares = votes_panel(bag, y, votes, left_out[:, row])
        oob, test = (self.worded(curve[B - 1]) for curve in errors)
        sentence = (
            f"With {count(B, 'tree')} the {'error' if self.data.has_classes else 'RMSE'} is {oob} "
            f"out of bag and {test} on test rows. "
            + self.verdict(bag, y.iloc[row], votes, votes[left_out[:, row]])
        )
        measure = "error (%)" if self.data.has_classes else "RMSE"
        below = [ABOVE, error_panel(errors, ["out of bag", "test"], B, measure, 0)]
        figure = arrange([chart, squares], below, heights=[40, 60], height=self.height)
        return View(figure, sentence, self.data.code(bag.first(B)))

    def nearest(self, places: np.ndarray) -> int:
        """The row that looks closest to the last click, or at first to the middle."""
        spans = np.ptp(places, axis=0)
        offsets = (places - (self.place or places.mean(axis=0))) / np.where(spans > 0, spans, 1)
        return int(np.linalg.norm(offsets, axis=1).argmin())

    def errors(self, bag: Any) -> np.ndarray:
        """(2, B): the out-of-bag and the test error after each tree, as percentages or RMSE."""
        measure = "error rate" if self.data.has_classes else "MSE"
        test = error_curve_on(bag, self.data.X_test, self.data.y_test, measure).of(bag.fitted_)
        both = np.array([bag.error_curve_, test])
        return 100 * both if self.data.has_classes else np.sqrt(both)

    def worded(self, error: float) -> str:
        return f"{error:.1f}%" if self.data.has_classes else number(error)

    def verdict(self, bag: Any, truth: Any, votes: np.ndarray, unseen: np.ndarray) -> str:
        if self.data.has_classes:
            right, fair = ((bag.classes_[some] == truth).sum() for some in (votes, unseen))
            said = f"The ringed row is {truth}, which gets {right:,} of {count(len(votes), 'vote')}"
            others = f"and {fair:,} of {len(unseen):,} from trees that never saw it"
        else:
            said = f"For the ringed row, {number(truth)}, the bag predicts {number(votes.mean())}"
            mean = number(unseen.sum() / max(len(unseen), 1))
            others = f"or {mean} from the {count(len(unseen), 'tree')} that never saw it"
        return f"{said}, {others}." if len(unseen) else f"{said}, but every tree has seen it."

    def fit_panel(self, bag: Any, B: int, alone: bool, left_out: np.ndarray) -> Panel:
        X, y = self.data.X, self.data.y
        replay = self.remember("replay", Replay).follow(bag)

        def surface(X: Any, grid: dict[str, Any]) -> Any:
            if alone:
                return tl.partial_dependence(bag.trees_[B - 1], X[:1], list(grid), grid=grid)
            return replay.surface(B, X, grid)

        if X.shape[1] == 2:
            panel = surface_panel(bag, X, y, grid_size=90, quick=surface)
        else:
            panel = curve_panel(bag, X, y, surface)
        panel.title = f"The average of {count(B, 'tree')}"
        if alone:
            panel.title = f"Tree {B:,} (solid if it never saw the row)"
            for dots in (mark for mark in panel.marks if "customdata" in mark):
                dots["marker"]["opacity"] = np.where(left_out[dots["customdata"]], 1, FAINT)
        return panel
