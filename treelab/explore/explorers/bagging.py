"""Bagging: the average of B trees, the votes behind it, and its error out of bag."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from ipywidgets import Widget

import treelab as tl
from treelab.explore import Click, Explorer, LessonData, View, controls
from treelab.plots import marks, theme
from treelab.plots.fits import surface_panel
from treelab.plots.panel import ABOVE, Panel, arrange, axis
from treelab.plots.text import count, number

MOST_TREES = 1000
WIDE = 2.8  # The panel of votes is about this many times as wide as it is tall.


class BaggingExplorer(Explorer):
    """Add trees to the bag, and click a row to see what each of them predicts for it."""

    lesson_data = LessonData(
        'tl.datasets.penguins().drop(columns=["island", "sex", "year"]).dropna()',
        target="species",
        predictors=["flipper_length_mm", "bill_length_mm"],
    )
    axes = 2
    holds_out = True
    max_rows = 600
    cache_size = 12  # A bag of a thousand full trees is large.

    def make_controls(self) -> dict[str, Widget]:
        B = controls.log_int_slider("Trees B", 25, 1, MOST_TREES)
        return {"B": B, "play": controls.play(B), "alone": controls.checkbox("Show tree B alone")}

    def start(self) -> None:
        self.place = self.data.table[self.data.predictors].mean().tolist()

    def clicked(self, click: Click) -> None:
        if click.panel == 0:
            self.place = [click.x, click.y]

    def draw(self, B: int, alone: bool) -> Iterator[View]:
        kind = tl.BaggingClassifier if self.data.has_classes else tl.BaggingRegressor
        for bag in self.grow(kind(n_estimators=MOST_TREES, random_state=0), sizes=(100, 400)):
            yield self.picture(bag, min(B, bag.n_estimators), alone)

    def picture(self, bag: Any, B: int, alone: bool) -> View:
        X, model = self.data.X, bag.first(B)
        spans = np.ptp(self.data.table[X.columns].to_numpy(float), axis=0)
        places = X.to_numpy(float)
        row = int(np.linalg.norm((places - self.place) / spans, axis=1).argmin())
        votes = model.member_predictions(X.iloc[[row]])[:, 0]
        votes = votes.argmax(axis=1) if self.data.has_classes else votes
        left_out = bag.in_bag_[:B] == 0
        errors = self.remember(("errors", bag.n_estimators), lambda: self.errors(bag))

        chart = self.map_panel(bag.trees_[B - 1] if alone else model, B, alone, left_out[-1])
        chart.marks.append(marks.ring(*places[row]))
        squares = self.votes_panel(bag, votes, left_out[:, row])
        oob, test = (self.worded(curve[B - 1]) for curve in errors)
        sentence = (
            f"With {count(B, 'tree')} the {'error' if self.data.has_classes else 'RMSE'} is {oob} "
            f"out of bag and {test} on test rows. "
            + self.verdict(bag, self.data.y.iloc[row], votes, votes[left_out[:, row]])
        )
        below = [ABOVE, self.error_panel(errors, B)]
        figure = arrange([chart, squares], below, heights=[44, 56], height=410)
        return View(figure, sentence, self.data.code(model))

    def errors(self, bag: Any) -> np.ndarray:
        """(2, B): the out-of-bag and the test error after each tree, as percentages or RMSE."""
        stages, truth = bag.stages(self.data.X_test), self.data.y_test.to_numpy()
        if self.data.has_classes:
            wrong = (bag.classes_ != truth[:, None])[np.arange(len(truth)), stages.argmax(axis=2)]
            return 100 * np.array([bag.error_curve_, wrong.mean(axis=1)])
        return np.sqrt([bag.error_curve_, ((stages - truth.astype(float)) ** 2).mean(axis=1)])

    def worded(self, error: float) -> str:
        return f"{error:.1f}%" if self.data.has_classes else number(error)

    def verdict(self, bag: Any, truth: Any, votes: np.ndarray, unseen: np.ndarray) -> str:
        if self.data.has_classes:
            right, fair = ((bag.classes_[some] == truth).sum() for some in (votes, unseen))
            said = f"The ringed row is {truth}, which gets {right:,} of {count(len(votes), 'vote')}"
            others = f"and {fair:,} of {len(unseen):,} from trees that never saw it"
        else:
            said = f"The ringed row is {number(truth)}. The bag predicts {number(votes.mean())}"
            mean = number(unseen.sum() / max(len(unseen), 1))
            others = f"and the {count(len(unseen), 'tree')} that never saw it, {mean}"
        return f"{said}, {others}." if len(unseen) else f"{said}, but every tree has seen it."

    def map_panel(self, model: Any, B: int, alone: bool, left_out: np.ndarray) -> Panel:
        title = f"Tree {B:,} and its resample" if alone else f"The average of {count(B, 'tree')}"
        panel = surface_panel(model, self.data.X, self.data.y, grid_size=90, title=title)
        if alone:
            for dots in (mark for mark in panel.marks if "customdata" in mark):
                dots["marker"]["opacity"] = np.where(left_out[dots["customdata"]], 0.2, 1)
        return panel

    def votes_panel(self, bag: Any, votes: np.ndarray, left_out: np.ndarray) -> Panel:
        """A square for each tree, in reading order, in the colour of its prediction."""
        rows = max(3, math.ceil(math.sqrt(len(votes) / WIDE)))
        columns = max(math.ceil(len(votes) / rows), int(WIDE * rows))
        if self.data.has_classes:
            colours = theme.class_colours(bag.classes_)
            limits = (-0.5, len(colours) - 0.5)
            scale = [[(k + e) / len(colours), c] for k, c in enumerate(colours) for e in (0, 1)]
        else:
            limits, scale = marks.extent(self.data.y), theme.COLOUR_SCALE
        gap = 3 if rows < 8 else 1
        style = {"colorscale": scale, "xgap": gap, "ygap": gap, **marks.SILENT}
        edges = np.arange(columns + 1), np.arange(rows + 1)
        squares = []
        for shown, opacity in ((left_out, 1), (~left_out, 0.3)):
            cells = np.full((rows, columns), np.nan)
            cells.flat[np.flatnonzero(shown)] = votes[shown]
            squares.append(marks.heatmap(*edges, cells, limits, opacity=opacity, **style))
        across, up = (axis("", ends, visible=False) for ends in ((0, columns), (rows, 0)))
        return Panel(squares, across, up, "Each tree's vote (solid if it never saw the row)")

    def error_panel(self, errors: np.ndarray, B: int) -> Panel:
        sizes, drawn = np.arange(1, B + 1), []
        styles = {"out of bag": theme.VALIDATION, "test": theme.TEST}
        for curve, (name, colour) in zip(errors, styles.items(), strict=True):
            drawn.append(marks.line(sizes, curve[:B], name, colour, width=2))
            drawn.append(marks.points([B], curve[[B - 1]], "", colour, size=9, opacity=1))
        measure = "error (%)" if self.data.has_classes else "RMSE"
        across = axis("trees, B", (0.8, 1.3 * MOST_TREES), log=True)
        return Panel(drawn, across, axis(measure, (0, 1.1 * errors.max() or 1)))
