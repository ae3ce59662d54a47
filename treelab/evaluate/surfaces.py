"""A tree model's exact predictions over a grid, painted from its leaves."""

from itertools import product
from math import prod

import numpy as np
import pandas as pd

from treelab.engine.arrays import Floats
from treelab.engine.dependence import paint
from treelab.engine.table import Points
from treelab.models.columns import encode
from treelab.models.fitted import Fitted
from treelab.waiting import progress_bar

CANVAS_CELLS = 1_000_000


def surfaces(
    fitted: Fitted,
    frame: pd.DataFrame,
    grids: dict[str, pd.Index],
    by_row: bool,
    linked: bool = True,
) -> Floats:
    """(rows, *grid) or (rows, *grid, K). Unless `by_row`, the one row is the average.

    Unless `linked`, they are the plain sums that `Fitted.total` gives: (rows, *grid, outputs).
    """
    points, coded = encode(frame, fitted.schema.columns), {}
    for name, grid in grids.items():
        column = frame.columns.tolist().index(name)
        coded[column] = fitted.schema.columns[column].encode(pd.Series(grid))
    if len(coded) == points.n_columns and not by_row:
        points = points.take(slice(1))  # with every column set, all rows are the same

    # Only numbers have an order to paint along. Levels and missing values are set one by one.
    set_in_turn = [c for c, grid in coded.items() if points.is_category[c] or np.isnan(grid).any()]
    axes = [(column, np.sort(grid)) for column, grid in coded.items() if column not in set_in_turn]
    settings = list(product(*(coded[column] for column in set_in_turn)))
    # A softmax of an average is not the average of the softmax, so that needs each row's own.
    each_row = by_row or (linked and fitted.is_boosted and fitted.schema.classes is not None)
    row_cells = len(fitted.start) * prod(len(grid) + 1 for _, grid in axes)
    step = max(1, CANVAS_CELLS // row_cells) if each_row else points.n_rows

    painted = []
    with progress_bar(len(settings) * points.n_rows, "Walking the trees") as tick:
        for setting in settings:
            points.values[set_in_turn] = np.reshape(setting, (-1, 1))
            parts = []
            for first in range(0, points.n_rows, step):
                some = points.take(slice(first, first + step))
                part = _predictions(fitted, some, axes, each_row, linked)
                parts.append(part if by_row else part.mean(0, keepdims=True) * some.n_rows)
                tick(some.n_rows)
            painted.append(np.concatenate(parts) if by_row else sum(parts) / points.n_rows)

    result = np.stack(painted, axis=1)
    result = result.reshape(len(result), *(len(coded[c]) for c in set_in_turn), *result.shape[2:])
    for axis, (column, rising) in enumerate(axes, start=1 + len(set_in_turn)):
        result = result.take(rising.searchsorted(coded[column]), axis)  # back to the given order
    order = set_in_turn + [column for column, _ in axes]
    return result if order == list(coded) else result.swapaxes(1, 2)


def _predictions(
    fitted: Fitted, points: Points, axes: list[tuple[int, Floats]], by_row: bool, linked: bool
) -> Floats:
    total = np.moveaxis(paint(list(fitted.terms()), len(fitted.start), points, axes, by_row), 0, -1)
    if not linked:
        return total + fitted.start
    predictions = fitted.link(total + fitted.start, fitted.n_rounds)
    # Running sums leave dust, and a probability of -1e-17 would be no probability.
    return predictions if fitted.schema.classes is None else predictions.clip(0, 1)
