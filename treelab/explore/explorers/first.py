"""A first slider: how a deeper tree bends to one predictor."""

import numpy as np
import pandas as pd
from ipywidgets import Widget

import treelab as tl
from treelab.explore import Click, Explorer, LessonData, View, controls
from treelab.plots import marks
from treelab.plots.panel import Panel, arrange, axis
from treelab.plots.text import axis_title, count, number


class FirstExplorer(Explorer):
    """Move the depth of a tree with one predictor, and click to ask it for a prediction."""

    lesson_data = LessonData(
        "tl.datasets.penguins().dropna()", target="body_mass_g", predictors=["flipper_length_mm"]
    )
    outcome = "number"
    axes = 1

    def make_controls(self) -> dict[str, Widget]:
        return {"depth": controls.slider("Depth of the tree", 1, 1, 8)}

    def start(self) -> None:
        self.asked_at: float | None = None

    def clicked(self, click: Click) -> None:
        self.asked_at = click.x

    def draw(self, depth: int) -> View:
        X, y = self.data.X, self.data.y
        (name,) = X.columns
        tree = self.fit(tl.TreeRegressor(max_depth=depth))
        # Cuts lie midway between neighbouring values, which is just where "hvh" takes its steps.
        values = np.unique(X[name])
        steps = tree.predict(pd.DataFrame({name: values}))
        drawn: list = [
            marks.points(X[name], y, "data", opacity=0.55),
            marks.line(values, steps, "the tree's prediction", shape="hvh", width=3.5),
        ]
        sentence = (
            f"Asking at most {count(depth, 'question')}, the tree sorts the rows into "
            f"{count(tree.n_leaves_, 'leaf', 'leaves')} and predicts the mean of each. "
            f"Its RMSE on these rows is {number(tl.rmse(y, tree.predict(X)))}."
        )
        if self.asked_at is not None:
            (answer,) = tree.predict(pd.DataFrame({name: [self.asked_at]}))
            drawn.append(marks.ring(self.asked_at, answer))
            sentence += f" At {number(self.asked_at, 4)} it predicts {number(answer)}."
        across = axis(axis_title(name), marks.padded(X[name]))
        up = axis(axis_title(y.name), marks.padded(y))
        return View(
            arrange(Panel(drawn, across, up), height=self.height), sentence, self.data.code(tree)
        )
