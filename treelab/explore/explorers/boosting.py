"""Boosting under three sliders: the number of trees B, their depth d and the learning rate λ."""

from collections.abc import Iterator
from functools import cached_property, partial
from time import perf_counter
from typing import Any

import numpy as np
from ipywidgets import Widget

import treelab as tl
from treelab.evaluate.growth import error_curve_on
from treelab.explore import Click, Explorer, View, controls
from treelab.explore.explorers._boosting_panels import Step, map_panels, profile_panels
from treelab.explore.explorers._error_curves import ENDS, MOST_TREES, error_panel
from treelab.explore.explorers._penguins import MASS
from treelab.explore.staged import Replay
from treelab.plots import marks, theme
from treelab.plots.panel import Panel, arrange
from treelab.plots.text import count, metric_title, number

# Seconds of growing: before a slow fit shows its first trees, and between its later views. A fit
# that will reach B within the longer wait shows nothing early, which would only delay it.
FIRST_WAIT, LATER_WAIT = 0.02, 0.3
NOTHING = 1e-4  # An error that is this share of the outcome's spread is shown as none.
# Fitting ahead pays only for many shallow trees, on a small table.
AHEAD_TREES, AHEAD_DEPTH, AHEAD_SETTINGS = 200, 3, 12


class BoostingExplorer(Explorer):
    """The fit, the residuals with the next tree, and both errors. Click the curves to set B."""

    lesson_data = MASS
    holds_out = True
    cache_size = 2 * AHEAD_SETTINGS + 6
    height = 345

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
            self.controls["B"].value = round(click.x)

    def draw(
        self, B: int, d: int, learning_rate: float, of_class: Any = None
    ) -> Iterator[View | None]:
        """One fit serves every B. Show it at B, at the end, and on the way if that is slow."""
        start = perf_counter()
        shown, due = 0, start + FIRST_WAIT
        for grown in self.growing(d, learning_rate, B):
            size, now = grown.n_estimators, perf_counter()
            is_slow = shown or (now - start) * B / size > LATER_WAIT
            if shown < B <= size or size == MOST_TREES or (is_slow and now > due):
                yield self.picture(grown, B, of_class)
                shown, due = size, perf_counter() + LATER_WAIT
            elif shown:
                yield None

    def prepare(self, **values: Any) -> Iterator[object]:
        """Fit the settings that one slider can reach, the nearest first."""
        B, d, learning_rate = values["B"], values["d"], values["learning_rate"]
        if B < AHEAD_TREES or not self.data.is_small:
            return
        rates = self.controls["learning_rate"]
        moves = {(d, rate): abs(i - rates.index) for i, (_, rate) in enumerate(rates.options)}
        moves |= {(depth, learning_rate): abs(depth - d) for depth in range(1, AHEAD_DEPTH + 1)}
        shallow = [(depth, rate) for depth, rate in moves if depth <= AHEAD_DEPTH]
        for depth, rate in sorted(shallow, key=moves.__getitem__)[: 1 + AHEAD_SETTINGS]:
            yield from map(self.errors, self.growing(depth, rate, B))

    def growing(self, d: int, learning_rate: float, B: int) -> Iterator[Any]:
        """The model as it grows, in steps so short that the controls are not kept waiting."""
        kind = tl.BoostingClassifier if self.data.has_classes else tl.BoostingRegressor
        model = kind(n_estimators=MOST_TREES, max_depth=d, learning_rate=learning_rate)
        step = 50 if self.data.is_small else 25
        return self.grow(model, (10, B, *range(step, MOST_TREES, step)))

    def replay(self, grown: Any) -> Replay:
        return self.remember(("replay", grown.max_depth, grown.learning_rate), Replay).follow(grown)

    def errors(self, grown: Any) -> np.ndarray:
        """(2, trees): the training and the test error after each tree."""
        data, replay = self.data, self.replay(grown)
        rows = {"training": (data.X, data.y), "test": (data.X_test, data.y_test)}
        losses = np.array([replay.curve(name, X, y, self.loss) for name, (X, y) in rows.items()])
        return losses if data.has_classes else np.sqrt(losses)

    def picture(self, grown: Any, wanted: int, of_class: Any) -> View:
        model = grown.first(B := min(wanted, grown.n_estimators))
        replay, errors = self.replay(grown), self.errors(grown)
        forest = self.remember("forest's error", self.forest_error)
        metric = metric_title(self.metric)

        fit, residuals = self.step_panels(model, replay, of_class)
        curves = error_panel(errors, ["training", "test"], B, metric, self.ceiling)
        curves.marks.append(marks.line(ENDS, [forest] * 2, "forest", theme.GREEN, dash="dot"))
        curves.title, best = "Error", errors[1].argmin()
        if grown.n_estimators == MOST_TREES:  # Until then, the best may be still to come.
            curves.marks.append(marks.ring(best + 1, errors[1, best], size=17))
            curves.title += f", and the best B: {best + 1:,}"
        fit.title = f"The fit after {count(B, 'tree')}"
        residuals.title = f"Residuals, and tree {B + 1:,}"
        widths = [25, 21, 26] if len(self.data.predictors) == 2 else None
        figure = arrange([fit, residuals, curves], widths=widths, height=self.height)

        train, test = (number(e * (e > NOTHING * self.ceiling)) for e in errors[:, B - 1])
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
        if abs(truth - fitted).max() < NOTHING * truth.std():
            fitted = truth  # A tree would find shapes even in rounding error.
        next_tree = tl.TreeRegressor(max_depth=model.max_depth).fit(X, truth - fitted)
        step = Step(model, X, y, truth, fitted, next_tree)
        if X.shape[1] == 2:
            return map_panels(step, partial(replay.surface, B))
        return profile_panels(step, self.main_predictor, of_class)

    @property
    def loss(self) -> str:
        return "log loss" if self.data.has_classes else "MSE"

    @property
    def metric(self) -> str:
        return "log_loss" if self.data.has_classes else "rmse"

    @property
    def forest(self) -> Any:
        kind = tl.ForestClassifier if self.data.has_classes else tl.ForestRegressor
        return self.fit(kind(random_state=0))

    def forest_error(self) -> float:
        curve = error_curve_on(self.forest, self.data.X_test, self.data.y_test, self.loss)
        return curve.of(self.forest.fitted_)[-1] ** (1 if self.data.has_classes else 0.5)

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
