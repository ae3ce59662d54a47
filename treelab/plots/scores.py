"""How models did: ROC curves, the confusion matrix, importance, and a comparison."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from treelab.evaluate.metrics import confusion_matrix, roc_curve
from treelab.plots import marks, theme
from treelab.plots.figure import Figure, figure
from treelab.plots.panel import MOST_LABELS, Mark, Panel, axis
from treelab.plots.text import escape, metric_title, number, text_width

ROW_HEIGHT = 30  # pixels for each bar or model


def plot_roc(
    y: Any, proba: Any, classes: Any = None, *, title: str = "", height: float = 480
) -> Figure:
    """The ROC curve of each class against the rest, with its area."""
    panel = roc_panel(roc_curve(y, proba, classes), classes, title=title)
    panel.x |= {"constrain": "domain", "constraintoward": "left", "scaleanchor": "y"}
    return figure(panel, height=height)


def roc_panel(curves: pd.DataFrame, classes: Any = None, *, title: str = "") -> Panel:
    """`roc_curve`'s table as a panel. `classes` keeps each colour when a class has no curve."""
    names = list(curves["class"].unique() if classes is None else classes)
    colours = dict(zip(names, theme.class_colours(names), strict=True))
    drawn = [
        marks.line([0, 1], [0, 1], "", theme.EDGE, width=1, dash="dot", meta="", **marks.SILENT)
    ]
    for i, (name, curve) in enumerate(curves.groupby("class", sort=False)):
        x, y = curve["false_positive_rate"], curve["true_positive_rate"]
        label = f"{name} (AUC {np.trapezoid(y, x):.3f})"
        hover = (
            "threshold %{customdata:.3~g}<br>%{y:.1%} found, %{x:.1%} false alarms<extra></extra>"
        )
        thresholds = curve["threshold"].to_numpy()
        dash = ("solid", "dash", "dot")[i % 3]
        drawn.append(
            marks.line(
                x, y, label, colours[name], dash=dash, customdata=thresholds, hovertemplate=hover
            )
        )
    rates = (axis(f"{kind} positive rate", (-0.02, 1.02)) for kind in ("false", "true"))
    return Panel(drawn, next(rates), next(rates), title)


def plot_confusion(
    y: Any,
    predicted: Any = None,
    classes: Any = None,
    *,
    title: str = "",
    height: float | None = None,
) -> Figure:
    """Counts of truth against prediction, from the labels or from `confusion_matrix`'s table."""
    if predicted is None and not isinstance(y, pd.DataFrame):
        raise ValueError("Pass the truth and the predictions, or confusion_matrix's table.")
    counts = y if predicted is None else confusion_matrix(y, predicted, classes)
    panel = confusion_panel(counts, title=title)
    if len(counts) <= 4:
        panel.x |= {
            "constrain": "domain",
            "scaleanchor": "y",
            "scaleratio": 1.4,
            "constraintoward": "left",
        }
    return figure(panel, height=height or min(240 + 40 * len(counts), 720))


def confusion_panel(counts: pd.DataFrame, *, title: str = "") -> Panel:
    """Right answers in blue and mistakes in red, each stronger with its share of the true class."""
    cells = counts.to_numpy()
    rows, columns = np.indices(cells.shape).reshape(2, -1)
    is_right = counts.index.to_numpy()[:, None] == counts.columns.to_numpy()
    strength = np.sqrt(cells / np.maximum(cells.sum(axis=1, keepdims=True), 1))
    tints = [theme.translucent(theme.RED, 0.7), theme.translucent(theme.RED, 0.1), theme.WASH]
    tints += [theme.translucent(theme.BLUE, 0.1), theme.translucent(theme.BLUE, 0.55)]
    grid = np.arange(cells.shape[1]), np.arange(cells.shape[0])
    shades = marks.heatmap(*grid, np.where(is_right, strength, -strength), (-1, 1), xgap=3, ygap=3)
    stops = zip((0, 0.499, 0.5, 0.501, 1), tints, strict=True)
    right = cells[is_right].sum()
    shades |= {"colorscale": [*map(list, stops)], "customdata": cells}
    shades["hovertemplate"] = "%{customdata:,} rows<extra></extra>"
    shades["meta"] = f"{right:,} of {cells.sum():,} right" + f": {cells.tolist()}" * (
        len(cells) <= 6
    )
    texts = [f"{cell:,}" for cell in cells.flat] if len(cells) <= MOST_LABELS else []

    def within_cells(width: float, height: float) -> list[Mark]:
        widest = max((text_width(text, 1) for text in texts), default=np.inf)
        size = min(20, 0.6 * height / len(cells), 0.8 * width / cells.shape[1] / widest)
        return (
            [marks.labels(columns, rows, texts, textfont={"size": size}, meta="")]
            if size >= 9
            else []
        )

    bare: dict[str, Any] = {"showline": False, "tickcolor": theme.CLEAR}
    x = axis("predicted", (-0.5, cells.shape[1] - 0.5), labels=counts.columns, **bare)
    y = axis("truth", (len(cells) - 0.5, -0.5), labels=counts.index, **bare)
    return Panel([shades, within_cells], x, y, title)


def plot_importance(importance: Any, *, top: int = 15, height: float | None = None) -> Figure:
    """The `top` predictors as bars, in the order of the first measure.

    `importance` is a fitted model (for its impurity importance), a Series, the table from
    `permutation_importance`, or a dict or a DataFrame of several to set side by side.
    """
    if isinstance(importance, pd.DataFrame) and "importance" not in importance:
        importance = dict(importance.items())
    if isinstance(importance, list | tuple):
        importance = {getattr(one, "name", None) or i: one for i, one in enumerate(importance, 1)}
    named = importance if isinstance(importance, Mapping) else {"": importance}
    tables = {str(title): _importance_table(one) for title, one in named.items()}
    ranked = [
        table["importance"].sort_values(ascending=False, kind="stable") for table in tables.values()
    ]
    names = list(dict.fromkeys(name for series in ranked for name in series.index))
    order = names[: min(top, MOST_LABELS)]
    panels = [
        importance_panel(table.reindex(order), title=title, colour=colour)
        for (title, table), colour in zip(tables.items(), theme.class_colours(tables), strict=True)
    ]
    if named is not importance:  # With no title to name the measure, the axis must.
        panels[0].x["title"]["text"] = _measure(importance)
    if len(order) < len(names):
        panels[-1].marks.append(marks.footnote(f"the top {len(order)} of {len(names):,}"))
    return _sharing_labels(panels, height or 110 + ROW_HEIGHT * len(order))


def _measure(importance: Any) -> str:
    if isinstance(importance, pd.DataFrame | pd.Series):
        was_shuffled = isinstance(importance, pd.DataFrame) and "std_error" in importance
        return "importance: the score lost by shuffling" if was_shuffled else "importance"
    return "importance: the share of impurity removed"


def importance_panel(importance: Any, *, title: str = "", colour: str = theme.BLUE) -> Panel:
    """One measure's bars in the order given, with standard errors where it has them."""
    table = _importance_table(importance)
    values = table["importance"]
    bars = marks.bars(np.arange(len(table)), values, "", colour, horizontal=True, width=0.7)
    if "std_error" in table:
        error = table["std_error"]
        bars["error_x"] = marks.error_bars(values - error, values, values + error, theme.GREY)
    x = axis("importance", zeroline=True, zerolinecolor=theme.EDGE, nticks=6)
    return Panel([bars], x, _rows_axis(table.index), title)


def plot_comparison(table: pd.DataFrame, *, height: float | None = None) -> Figure:
    """`compare`'s table: a panel for each metric, with each model's score and its interval."""
    metrics = [str(name) for name in table if f"{name}_low" in table and f"{name}_high" in table]
    if not metrics:
        raise ValueError(
            "Expected the table from compare, with columns such as rmse, rmse_low and rmse_high."
        )
    panels = [comparison_panel(table, metric) for metric in metrics]
    return _sharing_labels(panels, height or 90 + 52 * len(table))


def comparison_panel(table: pd.DataFrame, metric: str, *, title: str = "") -> Panel:
    low, score, high = (table[f"{metric}{end}"].to_numpy(float) for end in ("_low", "", "_high"))
    rows, texts = np.arange(len(table)), [number(value) for value in score]
    dots = marks.points(score, rows, "", theme.BLUE, size=11, opacity=1) | {
        "mode": "markers+text",
        "text": texts,
        "textposition": "top center",
        "textfont": {"size": theme.SMALL_FONT_SIZE},
        "cliponaxis": False,
        "error_x": marks.error_bars(low, score, high, theme.BLUE),
        "hovertext": [
            escape(f"{name}: {number(a)} to {number(b)}")
            for name, a, b in zip(table.index, low, high, strict=True)
        ],
        "hovertemplate": "%{hovertext}<extra></extra>",
    }
    x = axis(f"test {metric_title(metric)}", marks.padded([low, score, high], 0.1), nticks=6)
    return Panel([dots], x, _rows_axis(table.index, room=0.7), title)


def _rows_axis(names: pd.Index, room: float = 0.5) -> dict[str, Any]:
    return axis("", (len(names) - 0.5, -room), labels=names, showline=False, tickcolor=theme.CLEAR)


def _sharing_labels(panels: list[Panel], height: float) -> Figure:
    """Panels side by side, with the rows named once, at the left."""
    labels = max(text_width(text, theme.SMALL_FONT_SIZE) for text in panels[0].y["ticktext"])
    for panel in panels[1:]:
        panel.y["ticktext"] = [""] * len(panel.y["ticktext"])
    each = (theme.WIDTH - labels) / len(panels)
    return figure(panels, height=height, widths=[each + labels, *[each] * (len(panels) - 1)])


def _importance_table(importance: Any) -> pd.DataFrame:
    if hasattr(importance, "feature_importances_") and hasattr(importance, "columns_"):
        names = [column.name for column in importance.columns_]
        importance = pd.Series(importance.feature_importances_, names)
    if isinstance(importance, pd.Series):
        return importance.to_frame("importance")
    if not isinstance(importance, pd.DataFrame) or "importance" not in importance:
        raise ValueError(
            "Expected a fitted treelab model, a Series indexed by predictor or the table from "
            f"permutation_importance, not this {type(importance).__name__}."
        )
    return importance
