"""Tuning in two stages: a rough grid of B and λ as a map, then a finer grid round one cell."""

from collections.abc import Iterator
from copy import copy
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from ipywidgets import Widget

import treelab as tl
from treelab.evaluate import grids
from treelab.explore import Click, Explorer, View, controls
from treelab.explore.explorers._penguins import MASS
from treelab.plots import marks, theme
from treelab.plots.panel import Limits, Panel, arrange, axis
from treelab.plots.text import count, metric_title, number
from treelab.plots.tuning import tuning_map_panel

ROUGH: grids.Grid = {
    "n_estimators": [3, 10, 30, 100, 300],
    "learning_rate": [0.01, 0.03, 0.1, 0.3, 1.0],
}
FOLDS = 5


class TuningExplorer(Explorer):
    """Cross-validate boosting on a rough grid, and click a cell to search finely around it."""

    lesson_data = MASS
    holds_out = True
    max_rows = 600

    def make_controls(self) -> dict[str, Widget]:
        return {"d": controls.slider("Depth d", 2, 1, 4)}

    def make_buttons(self) -> dict[str, Any]:
        return {"Zoom on the best": self.zoom_on_best, "Test the winner": self.test_winner}

    def start(self) -> None:
        self.centre: dict[str, Any] | None = None
        self.finished: set[tuple[int, int, str]] = set()  # Split, depth and grid.
        self.tested: set[tuple[int, str]] = set()  # Each look at the test rows: split and model.

    def clicked(self, click: Click) -> None:
        if click.panel == 0:
            cell = zip(ROUGH.items(), (click.x, click.y), strict=True)
            self.centre = {name: v[np.clip(round(at), 0, len(v) - 1)] for (name, v), at in cell}

    def zoom_on_best(self) -> None:
        self.centre = self.tune(ROUGH).best_params

    def test_winner(self) -> None:
        self.tested.add((self.seed, repr(self.winner(self.tune(self.fine or ROUGH)))))

    @property
    def fine(self) -> grids.Grid | None:
        return self.centre and grids.finer(ROUGH, self.centre, len(self.data.predictors))

    @property
    def model(self) -> Any:
        kind = tl.BoostingClassifier if self.data.has_classes else tl.BoostingRegressor
        return kind(max_depth=self.controls["d"].value)

    @property
    def metric(self) -> str:
        return "log_loss" if self.data.has_classes else "rmse"

    def winner(self, result: Any) -> Any:
        return self.model.set_params(**result.best_params)

    def tuning(self, grid: grids.Grid) -> Iterator[Any]:
        """A grid's first columns need few trees, so they come first, and the whole grid last."""
        tune = partial(
            tl.tune, self.model, X=self.data.X, y=self.data.y, folds=FOLDS, metric=self.metric
        )

        def start() -> Iterator[Any]:
            few = grid | {"n_estimators": [B for B in grid["n_estimators"] if B <= 10]}
            yield padded(tune(few), grid) if few["n_estimators"] else None
            yield tune(grid)

        return self.gradually((repr(self.model), repr(grid)), start)

    def tune(self, grid: grids.Grid) -> Any:
        return list(self.tuning(grid))[-1]

    def draw(self, d: int) -> Iterator[View]:
        done: list[Any] = []
        arguments = f"{self.fine or ROUGH}, train[predictors], train[target], {FOLDS}"
        call = f"result = tl.tune(tl.{self.model!r}, {arguments}, {self.metric!r})"
        code = self.data.code(None, call, "model = result.best_model")
        for grid in filter(None, [ROUGH, self.fine]):
            if (key := (self.seed, d, repr(grid))) not in self.finished:
                results = self.tuning(grid)
                early = filter(None, [next(results)])
                yield (view := View(self.maps([*done, *early]), "Cross-validating…", code))
                yield from (view for _ in results)
            done.append(self.tune(grid))
            self.finished.add(key)
        yield View(self.maps(done), self.sentence(done), code)

    @cached_property
    def limits(self) -> Limits:
        """Colour tells the better cells apart. It is set once, so that it holds still."""
        means = self.tune(ROUGH).results["mean"]
        return 0.97 * means.min(), means.quantile(0.75)

    def maps(self, results: list[Any]) -> dict[str, Any]:
        hidden = axis(visible=False)
        words = "" if self.centre else "Click a cell of the rough grid\nto search around it"
        panels = [Panel([marks.key("", theme.CLEAR), marks.note(words)], hidden, hidden)] * 2
        for place, result in enumerate(results):
            panel = panels[place] = tuning_map_panel(result, limits=self.limits)
            panel.marks[0] = marks.without_colour_bar(panel.marks[0])
            panel.x["title"]["text"], panel.y["title"]["text"] = "trees, B", "learning rate, λ"
            panel.title = f"{('Rough', 'Fine')[place]} grid: CV {metric_title(result.metric)}"
        if self.centre:
            x, y = (values.index(self.centre[name]) for name, values in ROUGH.items())
            # A veil with a hole where the fine grid lies: over the colours, but under the numbers.
            across = [-1, 9, 9, -1, -1, x - 1.5, x - 1.5, x + 1.5, x + 1.5, x - 1.5]
            up = [-1, -1, 9, 9, -1, y - 1.5, y + 1.5, y + 1.5, y - 1.5, y - 1.5]
            veil = {"fill": "toself", "fillcolor": theme.translucent(theme.GREY, 0.6)}
            panels[0].marks.insert(1, marks.line(across, up, width=0, **marks.SILENT) | veil)
        return arrange(panels, height=410)

    def sentence(self, results: list[Any]) -> str:
        parts, metric = [], metric_title(results[0].metric)
        for name, result in zip(("Rough", "Fine"), results, strict=False):
            B, rate = result.best_params.values()
            error = result.results["std_error"][result.results["mean"].idxmin()]
            score = f"{number(result.best_score)} ± {number(error, 2)}"
            parts.append(f"{name} grid: best {metric} {score}, at B = {B:,} and λ = {rate:g}.")
        winner = self.winner(results[-1])
        if (self.seed, repr(winner)) not in self.tested:
            return " ".join([*parts, "This winner has not seen the test rows."])
        X, y, model = self.data.X_test, self.data.y_test, self.fit(winner)
        if self.data.has_classes:
            tested = tl.log_loss(y, model.predict_proba(X), model.classes_)
        else:
            tested = tl.rmse(y, model.predict(X))
        looks = count(sum(seed == self.seed for seed, _ in self.tested), "model")
        return " ".join([*parts, f"Test {metric}: {number(tested)} ({looks} tested so far)."])


def padded(result: Any, grid: grids.Grid) -> Any:
    """A result for part of a grid, with blank scores for the rest."""
    whole = copy(result)
    whole.results = pd.DataFrame(grids.candidates(grid)).merge(result.results, how="left")
    return whole
