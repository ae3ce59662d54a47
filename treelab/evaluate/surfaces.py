"""A tree model's exact predictions over a grid, without predicting at each grid point.

A leaf covers a box of the grid. Adding its value at the box's corners, with alternating signs,
and taking running sums along each axis at the end, fills the whole box at the price of a corner.
"""

from itertools import product
from math import prod

import numpy as np
import pandas as pd

from treelab.engine import Floats, Ints
from treelab.engine.dependence import Axes, Blocks, grid_boxes, reached_leaves
from treelab.models.columns import encode
from treelab.models.fitted import Fitted, Term
from treelab.waiting import Tick, progress_bar

CELLS_AT_ONCE = 1_000_000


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

    # Only numbers have an order to sum along. Levels and missing values are set one by one.
    set_in_turn = [c for c, grid in coded.items() if points.is_category[c] or np.isnan(grid).any()]
    axes = [(column, np.sort(grid)) for column, grid in coded.items() if column not in set_in_turn]
    settings = list(product(*(coded[column] for column in set_in_turn)))
    # A softmax of an average is not the average of the softmax, so that needs each row's own.
    each_row = by_row or (linked and fitted.is_boosted and fitted.schema.classes is not None)
    row_cells = len(fitted.start) * prod(len(grid) + 1 for _, grid in axes)
    step = max(1, CELLS_AT_ONCE // max(points.n_columns, row_cells * each_row))

    importance = fitted.rounds(0, 10).importances()
    importance[list(coded)] = -1
    important = np.argsort(-importance)[:3]  # rows that are alike in these mostly travel together

    def predictions(rows: slice, tick: Tick) -> Floats:
        blocks = Blocks(points.take(rows), important)
        values = _totals(fitted, blocks, axes, each_row, tick)
        if linked:
            values = fitted.link(values, fitted.n_rounds)
            # Running sums leave dust, and a probability of -1e-17 would be no probability.
            values = values if fitted.schema.classes is None else values.clip(0, 1)
        return values if by_row else values.mean(0, keepdims=True) * blocks.points.n_rows

    found, work = [], len(settings) * points.n_rows * sum(map(len, fitted.batches))
    with progress_bar(work, "Walking the trees") as tick:
        for setting in settings:
            points.values[set_in_turn] = np.reshape(setting, (-1, 1))
            parts = [predictions(slice(i, i + step), tick) for i in range(0, points.n_rows, step)]
            found.append(np.concatenate(parts) if by_row else sum(parts) / points.n_rows)

    result = np.stack(found, axis=1)
    result = result.reshape(len(result), *(len(coded[c]) for c in set_in_turn), *result.shape[2:])
    for axis, (column, rising) in enumerate(axes, start=1 + len(set_in_turn)):
        result = result.take(rising.searchsorted(coded[column]), axis)  # back to the given order
    order = set_in_turn + [column for column, _ in axes]
    return result if order == list(coded) else result.swapaxes(1, 2)


def _totals(fitted: Fitted, blocks: Blocks, axes: Axes, by_row: bool, tick: Tick) -> Floats:
    """(rows, *grid, outputs), or with the rows' average as the only row."""
    n_rows, sides = blocks.points.n_rows, (len(grid) + 1 for _, grid in axes)
    steps = np.zeros((len(fitted.start), n_rows if by_row else 1, *sides))
    for term in fitted.terms():
        box, visits = grid_boxes(term.trees, axes), np.zeros(len(term.value), int)
        for leaf, block, sets in reached_leaves(term.trees, blocks, axes, box):
            if by_row:
                which, _, row = blocks.members(block, sets)
                _add_at_corners(steps, term, box, row, leaf[which], 1.0)
            else:
                np.add.at(visits, leaf, np.bitwise_count(sets).astype(int))
        leaf = np.flatnonzero(visits)
        _add_at_corners(steps, term, box, 0 * leaf, leaf, visits[leaf] / n_rows)
        tick(len(term.trees) * n_rows)
    for axis in range(2, steps.ndim):
        steps = np.delete(steps.cumsum(axis), -1, axis)
    return np.moveaxis(steps, 0, -1) + fitted.start


def _add_at_corners(
    steps: Floats, term: Term, box: Ints, row: Ints, leaf: Ints, share: Floats | float
) -> None:
    ends, amounts = box.take(leaf, axis=2), term.value.take(leaf, axis=0).T * share
    for corner in product((0, 1), repeat=len(box)):
        cell = row
        for axis, end in enumerate(corner):
            cell = cell * steps.shape[axis + 2] + ends[axis, end]
        for output, amount in zip(steps[term.outputs], amounts, strict=True):
            np.add.at(output.ravel(), cell, amount * (-1) ** sum(corner))
