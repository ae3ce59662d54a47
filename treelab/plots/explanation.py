"""One prediction as a waterfall: from the baseline, a step for each predictor."""

from typing import Any

import numpy as np
import pandas as pd

from treelab.models.columns import in_pandas
from treelab.plots import marks, theme
from treelab.plots.figure import Figure, figure
from treelab.plots.panel import MOST_LABELS, Limits, Panel, axis, rows_axis
from treelab.plots.text import axis_title, value_text


def plot_explanation(
    explanation: Any, values: Any = None, *, height: float | None = None, **options: Any
) -> Figure:
    """One row of `explain`, labelled with that row's `values`. See `explanation_panel`."""
    panel = explanation_panel(explanation, values, **options)
    return figure(panel, height=height or 110 + 32 * len(panel.y["tickvals"]))


def explanation_panel(
    explanation: Any,
    values: Any = None,
    *,
    top: int = 10,
    limits: Limits | None = None,
    title: str = "",
    x_title: str = "",
) -> Panel:
    """The `top` steps from the largest down, then the rest as one. `limits` hold the axis still."""
    row = _one_row(explanation, "explanation")
    if list(row.index[-1:]) != ["baseline"]:
        raise ValueError("Expected a row of explain's table, whose last column is baseline.")
    steps = row.iloc[:-1].astype(float).sort_values(key=abs, ascending=False, kind="stable")
    given: Any = {} if values is None else _one_row(in_pandas(values), "values", row.name)
    known = {str(k): "missing" if pd.isna(v) else value_text(v) for k, v in given.items()}
    names = [f"{name} = {known[name]}" if name in known else name for name in steps.index]
    sizes, top = steps.tolist(), min(max(top, 1), MOST_LABELS - 3)
    if len(sizes) > top + 1:
        names[top:], sizes[top:] = [f"{len(sizes) - top} others"], [sum(sizes[top:])]
    totals = np.cumsum([row.iloc[-1], *sizes])
    rows, ends = np.arange(len(totals) + 1), totals[[0, -1]]
    colours = [theme.RED if size > 0 else theme.BLUE for size in sizes]
    # Every number gets the decimals that the largest step needs, so that they add up on sight.
    decimals = int(np.clip(2 - np.floor(np.log10(np.abs(sizes).max() or 1)), 0, 12))
    texts = [f" {size:+z,.{decimals}f}".replace("-", "−") for size in sizes]
    texts += [f"  {end:z,.{decimals}f}".replace("-", "−") for end in ends]
    beside = np.r_[np.maximum(totals[:-1], totals[1:]), ends], np.r_[rows[1:-1], rows[[0, -1]]]
    links = np.repeat(totals, 3), (rows[:-1, None] + [0, 1, np.nan]).ravel()
    drawn = [
        marks.line(*links, "", theme.EDGE, width=1, meta="", **marks.SILENT),
        marks.bars(rows[1:-1], sizes, "", colours, horizontal=True, base=totals[:-1], width=0.66),
        marks.points(ends, rows[[0, -1]], "", theme.GREY, size=11, opacity=1),
        marks.labels(*beside, texts, textposition="middle right", meta=""),
    ]
    drawn[1] |= marks.hover(map("{}:{}".format, names, texts))
    low, high = marks.padded(totals)
    outcome = x_title or axis_title(explanation.attrs.get("outcome", "prediction"))
    x = axis(outcome, limits or (low, high + 0.12 * (high - low)))
    return Panel(drawn, x, rows_axis(["baseline", *names, "prediction"]), title)


def _one_row(table: Any, name: str, label: Any = None) -> pd.Series:
    if isinstance(table, pd.DataFrame):
        table = table.loc[[label]] if len(table) > 1 and label in table.index else table
        table = table.astype(object).iloc[0] if len(table) == 1 else None
    if not isinstance(table, pd.Series):
        raise ValueError(f"{name} must be one row of a DataFrame, such as table.iloc[7].")
    return table
