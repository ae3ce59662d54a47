"""One row's prediction, taken apart into a step for each predictor."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from ipywidgets import Widget

import treelab as tl
from treelab.evaluate.explanation import explained_output
from treelab.explore import Click, Explorer, LessonData, View, controls
from treelab.plots import marks
from treelab.plots.explanation import explanation_panel
from treelab.plots.panel import Panel, arrange
from treelab.plots.scales import Scale, row_points
from treelab.plots.text import axis_title, number

MODELS: dict[str, tuple[Any, Any, dict[str, Any]]] = {
    "boosting": (tl.BoostingRegressor, tl.BoostingClassifier, {}),
    "forest": (tl.ForestRegressor, tl.ForestClassifier, {"random_state": 0}),
    "tree of depth 2": (tl.TreeRegressor, tl.TreeClassifier, {"max_depth": 2}),
}
MOST_STEPS = 7  # in the waterfall, and in the menu of predictors to leave out


class ExplainExplorer(Explorer):
    """Click a row for its waterfall. Change the model, or take a predictor away from it."""

    lesson_data = LessonData('tl.datasets.penguins().drop(columns="year").dropna()', "body_mass_g")
    max_rows = 600

    def make_controls(self) -> dict[str, Widget]:
        data, tree = self.data, self.model("tree of depth 2", "", max_depth=6)
        order = np.argsort(-tree.feature_importances_, kind="stable")[:MOST_STEPS]
        names = [data.predictors[j] for j in order]
        spare = {name: name for name in names if name and len(names) > 1}
        made = {
            "row": controls.slider("Row", 6 * len(data.y) // 10, 0, len(data.y) - 1),
            "kind": controls.choice("Model", "boosting", list(MODELS)),
            "without": controls.choice("Leave out", "", {"(nothing)": ""} | spare),
        }
        if data.has_classes:
            classes = pd.Index(tree.classes_).tolist()
            made["target"] = controls.choice("Class", classes[-1], classes)
        return made

    def clicked(self, click: Click) -> None:
        if click.panel == 0 and click.customdata is not None:
            self.controls["row"].value = int(click.customdata)

    def model(self, kind: str, without: str, **changes: Any) -> Any:
        data, (regressor, classifier, settings) = self.data, MODELS[kind]
        model = (classifier if data.has_classes else regressor)(**settings | changes)
        X = data.X.drop(columns=without) if without else data.X
        return self.remember((repr(model), without), lambda: model.fit(X, data.y))

    def draw(self, row: int, kind: str, without: str, target: Any = None) -> View:
        data, model = self.data, self.model(kind, without)
        predicted = self.remember((kind, without, target), lambda: self.predicted(model, target))
        explanation = tl.explain(model, data.X.iloc[[row]], target)
        steps, baseline = explanation.iloc[0].drop("baseline"), explanation["baseline"].item()
        outcome = explanation.attrs["outcome"] if data.has_classes else "prediction"

        # The axis holds still from row to row, unless a waterfall would overrun it.
        totals = baseline + steps.sort_values(key=abs, ascending=False).cumsum()
        low, high = marks.padded([*predicted, *totals, *([] if data.has_classes else data.y)])
        limits = low, high + 0.15 * (high - low)
        waterfall = explanation_panel(
            explanation, data.X.iloc[[row]], top=MOST_STEPS, limits=limits, title=f"Row {row}"
        )
        panels = [self.rows_panel(predicted, row, outcome), waterfall]
        figure = arrange(panels, widths=[38, 62], height=self.height)

        largest = str(steps.abs().idxmax())
        sentence = (
            f"From a baseline of {number(baseline)}, the {outcome} "
            f"for row {row} comes to {number(baseline + steps.sum())}. Its largest step is "
            f"{largest}, at {number(steps[largest])}."
        )
        columns = "data[predictors]" + (f".drop(columns={without!r})" if without else "")
        of_class = ""
        if data.has_classes:  # by position, as not every kind of label can be written as code
            of_class = f", model.classes_[{pd.Index(model.classes_).get_loc(target)}]"
        code = data.code(
            None,
            f"model = tl.{model!r}.fit({columns}, data[target])",
            f"explanation = tl.explain(model, data.iloc[[{row}]]{of_class})",
            "figure = tl.plot_explanation(explanation, data)",
        )
        return View(figure, sentence, code)

    def predicted(self, model: Any, target: Any) -> np.ndarray:
        """What each row's explanation adds up to."""
        mix, _ = explained_output(model.fitted_, target)
        return model.fitted_.total(model.points(self.data.X)) @ mix

    def rows_panel(self, predicted: np.ndarray, row: int, outcome: str) -> Panel:
        y = self.data.y.astype("category") if self.data.has_classes else self.data.y
        table = pd.DataFrame({"truth": y.array, "predicted": predicted})
        across, up = Scale.of(table["truth"]), Scale.of(table["predicted"])
        if self.data.has_classes:
            drawn = row_points(table, across, up, y.array, classes=across.levels)
        else:
            up = replace(up, limits=across.limits)
            drawn = [marks.guide(across.limits, up.limits), *row_points(table, across, up)]
        drawn.append(marks.ring(across.positions(table["truth"], jitter=True)[row], predicted[row]))
        x = across.axis(title=f"true {axis_title(self.data.target)}")
        return Panel(drawn, x, up.axis(title=outcome), "Click a row", legend=False)
