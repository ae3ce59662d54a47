"""What a model of one or two predictors predicts, with the data on top."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from treelab.evaluate.dependence import partial_dependence
from treelab.limits import check_limit
from treelab.models import is_classifier
from treelab.models.checks import check_paired
from treelab.plots import marks, theme
from treelab.plots.data import free_panel
from treelab.plots.dependence import pair_panel
from treelab.plots.figure import Figure, by_name, figure, grid_figure, in_rows
from treelab.plots.panel import Limits, Panel
from treelab.plots.scales import Scale, as_table, outcome_title, row_points, scale_for

CURVE_STEPS = 800  # about one per pixel, so that a tree's steps stand upright
MOST_MAPS = 16

# From X and a grid of every predictor to a table like that of `partial_dependence`.
Surface = Callable[[Any, dict[str, pd.Series]], pd.DataFrame]


def plot_fit(
    models: Any,
    X: Any,
    y: Any,
    *,
    x_range: Limits | None = None,
    log_x: bool = False,
    members: int = 0,
    title: str = "",
    height: float = 440,
) -> Figure:
    """The data and each model's curve, for one predictor.

    `models` is a model, a function of x, or a dict of those by name. `x_range` can reach beyond
    the data, to show extrapolation. A classifier draws a probability curve for each class.
    `members` draws that many of a bagged or forest regressor's trees behind their average.
    """
    named = by_name(models)
    first = next(iter(named.values()))
    table = as_table(X, first)
    name = _predictors(table, 1, "plot_fit")[0]
    check_paired(table, y, "X", "y")
    across = scale_for(first, table, name)
    grid = _curve_grid(across, table[name], x_range, log_x)
    at = across.positions(grid)
    style = {"mode": "markers", "marker": {"size": 13}} if across.kind == "category" else {}
    curves: dict[str, Any] = {}
    for label, model in named.items():
        curves |= _curves(label, model, grid, isinstance(X, pd.DataFrame | pd.Series))
    drawn = [
        marks.line(at, curve, label, colour) | style
        for (label, curve), colour in zip(
            curves.items(), theme.curve_colours([*curves]), strict=True
        )
    ]
    if members:
        drawn.insert(0, _members(first, members, grid, at))
    if hasattr(first, "predict") and is_classifier(first):
        up = Scale("probability", "number", (0, 1))
        drawn += _rugs(across.positions(table[name], jitter=True), y, first.classes_)
    else:
        outcome = pd.Series(np.ravel(y), name=f"not {name}")
        up = Scale.of(outcome)
        drawn[:0] = row_points(table[[name]].assign(**{up.name: outcome.array}), across, up)
        up = replace(up, name=outcome_title(first, y))
    return figure(free_panel(drawn, across, up, log_x, False, title), height=height)


def plot_surface(
    models: Any, X: Any, y: Any = None, *, height: float | None = None, **options: Any
) -> Figure:
    """Predictions over two predictors, with the data on top: a colour map, or class regions.

    `models` is any model, or a dict of them to set side by side. The options are those of
    `surface_panel`.
    """
    models = by_name(models)
    check_limit(len(models), MOST_MAPS, "maps in one figure", "Pass fewer models.")
    if y is None and not any(map(is_classifier, models.values())):
        options = {"limits": marks.extent([m.predict(X) for m in models.values()])} | options
    panels = [surface_panel(m, X, y, **{"title": name} | options) for name, m in models.items()]
    rows = in_rows(panels)
    for i, panel in enumerate(panels, 1):  # they share one legend, and a colour bar for each row
        panel.legend = i == 1
        if i % len(rows[0]):
            panel.marks[0] = marks.without_colour_bar(panel.marks[0])
    each = (460, 390, 320)[len(rows[0]) - 1]  # which leaves each map about square
    return grid_figure(rows, height or each * len(rows))


plot_regions = plot_surface


def surface_panel(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    grid_size: int = 120,
    limits: Limits | None = None,
    title: str = "",
    quick: Surface | None = None,
) -> Panel:
    """The map of one model. Its colour scale spans `limits`, or else `y`, so it holds still.

    `quick` gives the model's predictions, for a caller that has a faster way to them.
    """
    table = as_table(X, model)
    names = _predictors(table, 2, "plot_surface")
    across, up = (scale_for(model, table, name) for name in names)
    grid = {scale.name: scale.grid(grid_size) for scale in (across, up)}
    # With no other predictors to average over, one row gives the same answer as all of them.
    surface = quick(X, grid) if quick else partial_dependence(model, X[:1], names, grid=grid)
    classes = model.classes_ if is_classifier(model) else None
    if classes is None:
        limits = limits or marks.extent(surface["prediction"] if y is None else y)
    panel = pair_panel(surface, [across, up], "heatmap", outcome_title(model, y), limits, title)
    if y is not None:  # the points are then the legend, and must stand out from the map
        panel.marks = [panel.marks[0] | {"opacity": theme.TINT if classes is None else 1}]
    panel.marks += row_points(table, across, up, y, classes=classes, limits=limits)
    return panel


def _predictors(table: pd.DataFrame, wanted: int, caller: str) -> list[str]:
    names = list(table.columns)
    if len(names) != wanted:
        raise ValueError(
            f"{caller} draws a model of {('one predictor', 'two predictors')[wanted - 1]}, but "
            f"this has {len(names)}. Use plot_fit for one, plot_surface for two and "
            "plot_partial_dependence for more."
        )
    return names


def _curve_grid(scale: Scale, values: pd.Series, x_range: Limits | None, log: bool) -> pd.Series:
    if x_range is not None:
        values = pd.Series(pd.to_datetime([*x_range]) if scale.kind == "date" else x_range)
    at = scale.positions(values)
    if log and scale.kind == "number":
        return pd.Series(np.geomspace(*marks.extent(at[at > 0]), CURVE_STEPS), name=scale.name)
    return replace(scale, limits=marks.extent(at)).grid(CURVE_STEPS)


def _curves(label: str, model: Any, x: pd.Series, named: bool) -> dict[str, Any]:
    if not hasattr(model, "predict"):
        return {label: model(x.to_numpy())}
    grid = x.to_frame() if named else x.to_frame().to_numpy()
    if not is_classifier(model):
        return {label: np.ravel(model.predict(grid))}
    names = [f"{name}, {label}" if label else str(name) for name in model.classes_]
    return dict(zip(names, model.predict_proba(grid).T, strict=True))


def _members(model: Any, how_many: int, x: pd.Series, at: np.ndarray) -> dict[str, Any]:
    if not hasattr(model, "member_predictions") or is_classifier(model):
        raise ValueError("members needs a BaggingRegressor or a ForestRegressor. Leave it out.")
    curves = model.first(how_many).member_predictions(x.to_frame().to_numpy())
    return marks.bundle(at, curves, f"{how_many:,} of the trees", theme.ORANGE)


def _rugs(at: np.ndarray, y: Any, classes: Any) -> list[dict[str, Any]]:
    """Below the curves, a row of ticks for each class."""
    rugs = []
    for i, colour in enumerate(theme.curve_colours(classes)):
        own = np.unique(at[np.ravel(y) == classes[i]])
        own = own[:: len(own) // CURVE_STEPS + 1]
        level = np.full(len(own), -0.04 * (i + 1))
        rugs.append(marks.points(own, level, "", colour, symbol="line-ns-open"))
    return [rug | marks.SILENT for rug in rugs]
