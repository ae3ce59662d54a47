"""One moment of boosting: the fit so far, and what it leaves to the next tree."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from treelab.plots import marks, theme
from treelab.plots.fits import Surface, surface_panel
from treelab.plots.panel import Limits, Mark, Panel, axis
from treelab.plots.partition import rectangles
from treelab.plots.scales import Scale
from treelab.plots.text import axis_title

# Clear in the middle, so that a residual of zero fades into a light page or a dark one.
SIGNED = [
    [0, "#6a3fd0"],
    [0.36, theme.translucent("#8c6bd9", 0.6)],
    [0.5, theme.translucent(theme.GREY, 0.05)],
    [0.64, theme.translucent("#f59a23", 0.6)],
    [1, "#e66a00"],
]


@dataclass(frozen=True)
class Step:
    """A model, and the tree that comes next. For classes, `truth` is one class's 0/1 column."""

    model: Any
    X: pd.DataFrame
    y: pd.Series
    truth: np.ndarray
    fitted: np.ndarray
    next_tree: Any

    @property
    def residuals(self) -> np.ndarray:
        return self.truth - self.fitted


def map_panels(step: Step, quick: Surface | None = None) -> list[Panel]:
    """Two predictors: the prediction as a map, and the residuals over the next tree's leaves."""
    fit = surface_panel(step.model, step.X, step.y, grid_size=90, quick=quick)
    fit.marks[0] = marks.without_colour_bar(fit.marks[0])
    if not hasattr(step.model, "classes_"):
        fit.marks.append(_colour_strip(marks.extent(step.y), theme.COLOUR_SCALE))
    across, up = (Scale.of(step.X[c.name], c.levels or None) for c in step.model.columns_)

    reach = float(step.truth.std())
    scale = {"colorscale": SIGNED, "cmin": -reach, "cmax": reach}
    nodes = step.next_tree.node_list_
    regions = rectangles(nodes, across, up)
    pieces = [(box, node.value) for node in nodes if not node.split for box in regions[node.id]]
    values = np.array([value for _, value in pieces])
    leaves = marks.boxes([box for box, _ in pieces], [], {"color": theme.GREY, "width": 1.2})
    leaves["marker"] |= scale | {"color": values, "opacity": 0.55}
    leaves |= {"name": "next tree", "hovertemplate": "%{marker.color:+,.3~r}"}

    # A point's area is its residual, so the points shrink as the model learns.
    sizes = 2 + 8.5 * np.sqrt(np.minimum(abs(step.residuals) / reach, 2))
    x, y = (each.positions(step.X[each.name], jitter=True) for each in (across, up))
    rows = marks.points(x, y, size=sizes, opacity=0.9)
    rows["marker"] |= scale | {"color": step.residuals, "line": {"color": theme.EDGE, "width": 0.5}}
    rows["hovertemplate"] = "residual %{marker.color:+,.3~r}<extra></extra>"
    drawn = [leaves, rows, _colour_strip((-reach, reach), SIGNED)]
    return [fit, Panel(drawn, fit.x, fit.y | {"title": {"text": ""}, "showticklabels": False})]


def profile_panels(step: Step, name: str, of_class: Any = None) -> list[Panel]:
    """The same along one predictor. With others in the model, predictions are dots, not a line."""
    across = Scale.of(step.X[name])
    x = across.positions(step.X[name], jitter=True)
    order = np.argsort(x)

    def over_rows(values: np.ndarray, predicted: np.ndarray, label: str, colour: str) -> list[Mark]:
        size = 6 if len(x) < 400 else 4
        rows = marks.points(x, values, size=size, opacity=0.4)
        if step.X.shape[1] > 1 or across.kind == "category":
            return [rows, marks.points(x, predicted, label, colour, size=size - 1)]
        return [rows, marks.line(x[order], predicted[order], label, colour, shape="hvh", width=3)]

    outcome = axis_title(step.y.name) if of_class is None else f"probability of {of_class}"
    reach = 1.05 * (abs(step.truth - step.truth.mean()).max() if of_class is None else 1)
    fit = over_rows(step.truth, step.fitted, "prediction", theme.TRAIN)
    rest = over_rows(step.residuals, step.next_tree.predict(step.X), "next tree", theme.HIGHLIGHT)
    return [
        Panel(fit, across.axis(), axis(outcome, marks.padded(step.truth))),
        Panel(rest, across.axis(), axis("residual", (-reach, reach))),
    ]


def _colour_strip(limits: Limits, colours: list[Any]) -> Mark:
    """A colour key that lies above its panel, as a narrow one has no room at its side."""
    key = marks.colour_key(limits, "")
    key["marker"] |= {"colorscale": colours, "showscale": True, "colorbar": {"orientation": "h"}}
    return key
