"""One moment of bagging: the average along one predictor, and the trees' votes."""

import math
from typing import Any

import numpy as np
import pandas as pd

from treelab.plots import marks, theme
from treelab.plots.fits import Surface
from treelab.plots.panel import Panel, axis
from treelab.plots.scales import Scale
from treelab.plots.text import axis_title

WIDE = 2.8  # The panel of votes is about this many times as wide as it is tall.
CURVE_STEPS = 400
FAINT = 0.3  # The opacity of whatever is in the bag, on the map and among the votes alike.


def row_places(model: Any, X: pd.DataFrame, y: pd.Series) -> np.ndarray:
    """(n, 2): where each row is drawn. With one predictor, each class has a lane below zero."""
    if X.shape[1] == 2:
        return X.to_numpy(float)
    if hasattr(model, "classes_"):
        lane = (model.classes_ == y.to_numpy()[:, None]).argmax(axis=1)
        return np.c_[X.to_numpy(float), -0.08 - 0.2 * lane / len(model.classes_)]
    return np.c_[X.to_numpy(float), y.to_numpy(float)]


def curve_panel(model: Any, X: pd.DataFrame, y: pd.Series, surface: Surface) -> Panel:
    """The prediction, or each class's probability, along the only predictor."""
    across, places = Scale.of(X.iloc[:, 0]), row_places(model, X, y)
    x, *curves = surface(X, {across.name: across.grid(CURVE_STEPS)}).to_numpy(float).T
    if hasattr(model, "classes_"):
        drawn = marks.class_points(places[:, 0], places[:, 1], y, model.classes_)
        colours = theme.class_colours(model.classes_)
        up = axis("probability", (-0.3, 1.05), tickvals=[0, 0.5, 1])
    else:
        rows = list(range(len(y)))
        drawn = [marks.points(places[:, 0], places[:, 1], size=6, opacity=0.5, customdata=rows)]
        colours, up = [theme.BLUE], axis(axis_title(y.name), marks.padded(y))
    drawn += [marks.line(x, c, "", colour) for c, colour in zip(curves, colours, strict=True)]
    return Panel(drawn, across.axis(), up)


def votes_panel(bag: Any, y: pd.Series, votes: np.ndarray, left_out: np.ndarray) -> Panel:
    """A square for each tree, in reading order, in the colour of its prediction."""
    rows = max(3, math.ceil(math.sqrt(len(votes) / WIDE)))
    columns = max(math.ceil(len(votes) / rows), int(WIDE * rows))
    if hasattr(bag, "classes_"):
        colours = theme.class_colours(bag.classes_)
        limits = (-0.5, len(colours) - 0.5)
        scale = [[(k + e) / len(colours), c] for k, c in enumerate(colours) for e in (0, 1)]
    else:
        limits, scale = marks.extent(y), theme.COLOUR_SCALE
    gap = 3 if rows < 8 else 1
    style = {"colorscale": scale, "xgap": gap, "ygap": gap, **marks.SILENT}
    edges = np.arange(columns + 1), np.arange(rows + 1)
    squares = []
    for shown, opacity in ((left_out, 1), (~left_out, FAINT)):
        cells = np.full((rows, columns), np.nan)
        cells.flat[np.flatnonzero(shown)] = votes[shown]
        squares.append(marks.heatmap(*edges, cells, limits, opacity=opacity, **style))
    across, up = (axis("", ends, visible=False) for ends in ((0, columns), (rows, 0)))
    return Panel(squares, across, up, "Each tree's vote (solid if it never saw the row)")
