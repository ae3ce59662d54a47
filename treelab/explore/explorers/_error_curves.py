"""An ensemble's errors against its number of trees."""

import numpy as np

from treelab.plots import marks, theme
from treelab.plots.panel import Panel, axis

MOST_TREES = 1000
ENDS = (0.85, 1.2 * MOST_TREES)
COLOURS = {"training": theme.TRAIN, "out of bag": theme.VALIDATION, "test": theme.TEST}


def error_panel(errors: np.ndarray, names: list[str], B: int, measure: str, top: float) -> Panel:
    """`errors` has a row for each name. The curves are bold up to B, and thin beyond it."""
    trees, colours = np.arange(1, errors.shape[1] + 1), [COLOURS[name] for name in names]
    drawn = [marks.rule(x=B, dash="solid", width=1, colour=theme.EDGE)]
    for curve, name, colour in zip(errors, names, colours, strict=True):
        drawn.append(marks.line(trees[B - 1 :], curve[B - 1 :], "", colour, width=1.5))
        drawn.append(marks.line(trees[:B], curve[:B], name, colour, width=3))
    drawn.append(marks.points([B] * len(names), errors[:, B - 1], "", colours, size=10, opacity=1))
    top = max(top, 1.05 * np.nanmax(errors)) or 1  # A model can end up worse than none at all.
    return Panel(drawn, axis("trees, B", ENDS, log=True), axis(measure, (0, top)))
