"""Boosting under three sliders: the number of trees B, their depth d and the learning rate λ."""

from collections.abc import Iterator
from functools import cached_property, partial
from time import perf_counter
from typing import Any

import numpy as np
from ipywidgets import Widget

import treelab as tl
from treelab.evaluate.inputs import class_codes
from treelab.evaluate.metrics import METRICS
from treelab.explore import Click, Explorer, View, controls
from treelab.explore.explorers._penguins import MASS
from treelab.models.replay import Replay
from treelab.plots.boosting import Step, error_panel, map_panels, profile_panels
from treelab.plots.panel import Panel, arrange
from treelab.plots.text import count, metric_title, number

MOST_TREES = 1000
STOPS = (10, 50, *range(100, MOST_TREES, 100))  # Sizes at which a growing model can be shown.
FIRST_WAIT, LATER_WAIT = 0.02, 0.1  # Seconds of growing before another view is worth its cost.


class BoostingExplorer(Explorer):
    """The fit, the residuals with the next tree, and both errors. Click the curves to set B."""

    lesson_data = MASS
    holds_out = True
    cache_size = 36

    def make_controls(self) -> dict[str, Widget]:
        trees = controls.log_int_slider("Trees B", 30, 1, MOST_TREES)
        made = {
            "B": trees,
            "d": controls.slider("Depth d", 3, 1, 6),
            "learning_rate": controls.log_slider("Learning rate λ", 0.1, 0.001, 1),
            "play": controls.play(trees, seconds_per_step=0.12),
        }
        if self.data.has_classes:
            classes = self.forest.classes_.tolist()
            rarest = min(classes, key=lambda label: (self.data.y == label).sum())
            made["of_class"] = controls.choice("Residuals of", rarest, classes)
        return made

    def clicked(self, click: Click) -> None:
        if click.panel == 2:
            self.controls["B"].value = int(np.clip(round(click.x), 1, MOST_TREES))

    def draw(self, B: int, d: int, learning_rate: float, of_class: Any = None) -> Iterator[View]:
        """One fit serves every B. Show it early, again as soon as it reaches B, and at the end."""
        kind = tl.BoostingClassifier if self.data.has_classes else tl.BoostingRegressor
        whole = kind(n_estimators=MOST_TREES, max_depth=d, learning_rate=learning_rate)
        shown, due = 0, perf_counter() + FIRST_WAIT
        for model in self.grow(whole, (*STOPS, B)):
            size = model.n_estimators
            if shown < B <= size or size == MOST_TREES or perf_counter() > due:
                yield self.picture(model, B, of_class)
                shown, due = size, perf_counter() + LATER_WAIT

    def picture(self, grown: Any, wanted: int, of_class: Any) -> View:
        model = grown.first(B := min(wanted, grown.n_estimators))
        errors = self.remember(("errors", repr(grown)), lambda: self.errors(grown.stages))
        forest = self.remember("forest's error", lambda: self.errors(self.forest_predicts)[1])
        metric = metric_title(self.metric)

        replay = self.remember(("replay", grown.max_depth, grown.learning_rate), Replay)
        fit, residuals = self.step_panels(model, replay.follow(grown), of_class)
        curves = error_panel(errors, B, MOST_TREES, forest, self.ceiling, metric)
        fit.title = f"The fit after {count(B, 'tree')}"
        residuals.title = f"Residuals, and tree {B + 1:,}"
        widths = [23, 21, 24] if len(self.data.predictors) == 2 else None
        figure = arrange([fit, residuals, curves], widths=widths, height=400)

        # A training error of 3e-15 is better read as 0.
        train, test = (number(e * (e > 1e-4 * self.ceiling)) for e in errors[:, B - 1])
        sentence = f"After {count(B, 'tree')}, training {metric} is {train} and test {metric} is "
        sentence += f"{test}; a forest's is {number(forest)}. {verdict(errors[1], B)}"
        return View(figure, sentence, self.data.code(model))

    def step_panels(self, model: Any, replay: Replay, of_class: Any) -> list[Panel]:
        X, y, B = self.data.X, self.data.y, model.n_estimators
        if self.data.has_classes:
            truth = (y == of_class).to_numpy(float)
            fitted = replay.predict(B, X)[:, model.classes_.tolist().index(of_class)]
        else:
            truth, fitted = y.to_numpy(float), replay.predict(B, X)
        next_tree = tl.TreeRegressor(max_depth=model.max_depth).fit(X, truth - fitted)
        step = Step(model, X, y, truth, fitted, next_tree)
        if X.shape[1] == 2:
            return map_panels(step, partial(replay.surface, B))
        return profile_panels(step, self.main_predictor, of_class)

    def errors(self, predict: Any) -> np.ndarray:
        """The training and the test error of whatever `predict` gives for each."""
        data, found = self.data, []
        for X, y in ((data.X, data.y), (data.X_test, data.y_test)):
            truth = y.to_numpy(object if data.has_classes else float)
            if data.has_classes:
                truth = class_codes(truth, self.forest.classes_)
            found.append(METRICS[self.metric].score(truth, predict(X)))
        return np.array(found)

    @property
    def metric(self) -> str:
        return "log_loss" if self.data.has_classes else "rmse"

    @property
    def forest(self) -> Any:
        kind = tl.ForestClassifier if self.data.has_classes else tl.ForestRegressor
        return self.fit(kind(random_state=0))

    def forest_predicts(self, X: Any) -> np.ndarray:
        return self.forest.predict_proba(X) if self.data.has_classes else self.forest.predict(X)

    @cached_property
    def main_predictor(self) -> str:
        return self.data.predictors[self.forest.feature_importances_.argmax()]

    @cached_property
    def ceiling(self) -> float:
        """A little above the error with no trees at all."""
        y = self.data.table[self.data.target]
        if not self.data.has_classes:
            return 1.1 * y.std()
        shares = y.astype(str).value_counts(normalize=True)
        return 1.1 * -(shares * np.log(shares)).sum()


def verdict(test_errors: np.ndarray, B: int) -> str:
    """Where B stands against the best B."""
    if len(test_errors) < MOST_TREES:
        return f"Still growing: {count(len(test_errors), 'tree')} so far…"
    best, least = test_errors.argmin() + 1, test_errors.min()
    if best == B == MOST_TREES:
        return "Test error is still falling: take larger steps."
    place = f"Test error is least, {number(least)}, at B = {best:,}"
    if test_errors[B - 1] <= 1.01 * least:
        return f"{place}: this is about right."
    return f"{place}: this model {'underfits' if best > B else 'overfits'}."
