"""Predictions over a grid of one or two columns, without predicting at each grid point.

A leaf covers a box of the grid. Adding its value at the box's corners, with alternating signs,
and taking running sums along each axis at the end, paints the whole box at the price of a corner.
"""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from treelab.engine.arrays import BATCH_CELLS, Floats, Ints
from treelab.engine.table import Points
from treelab.engine.trees import Trees

Axes = Sequence[tuple[int, Floats]]  # numeric columns, each with its rising grid values


def paint(
    terms: Sequence[tuple[Trees, Floats, slice]],
    n_outputs: int,
    points: Points,
    axes: Axes,
    by_row: bool,
) -> Floats:
    """The sum of the terms: (outputs, n, *grid), or averaged over rows (outputs, 1, *grid)."""
    shape = (points.n_rows if by_row else 1, *(len(grid) + 1 for _, grid in axes))
    canvas = np.zeros((n_outputs, *shape))
    for trees, value, outputs in terms:
        box, visits = boxes(trees, axes), np.zeros(len(value), np.int64)
        for row, leaf in reachable_leaves(trees, points, [column for column, _ in axes], box):
            if by_row:
                mark_corners(canvas[outputs], row, box.take(leaf, axis=2), value.take(leaf, axis=0))
            else:
                np.add.at(visits, leaf, 1)
        leaf = np.flatnonzero(visits)
        amount = value[leaf] * (visits[leaf] / points.n_rows)[:, None]
        mark_corners(canvas[outputs], np.zeros_like(leaf), box[..., leaf], amount)
    for axis in range(2, canvas.ndim):
        canvas = np.delete(canvas.cumsum(axis), -1, axis)
    return canvas


def mark_corners(canvas: Floats, row: Ints, box: Ints, amount: Floats) -> None:
    for corner in product((0, 1), repeat=len(box)):
        cell = row
        for axis, end in enumerate(corner):
            cell = cell * canvas.shape[axis + 2] + box[axis, end]
        for layer, amounts in zip(canvas, amount.T, strict=True):
            np.add.at(layer.ravel(), cell, amounts * (-1) ** sum(corner))


def boxes(trees: Trees, axes: Axes) -> Ints:
    """(axes, 2, nodes): the first grid position in each node, and the first beyond it."""
    box = np.zeros((len(axes), 2, len(trees.stop)), np.intp)
    for (start, end), (column, grid) in zip(box, axes, strict=True):
        end[:] = len(grid)
        for nodes in trees.inner_levels():
            left, right = trees.children[nodes].T
            here, first, last = trees.column[nodes] == column, start[nodes], end[nodes]
            cut = grid.searchsorted(trees.threshold[nodes]).clip(first, last)
            start[left], end[left] = first, np.where(here, cut, last)
            start[right], end[right] = np.where(here, cut, first), last
    return box


def reachable_leaves(
    trees: Trees, points: Points, free: list[int], box: Ints
) -> Iterator[tuple[Ints, Ints]]:
    """Pairs of row and leaf, going both ways at splits on the `free` columns."""
    router, is_leaf = trees.router(points), trees.is_leaf
    children = trees.children.astype(np.intp).ravel()
    on_grid = np.logical_and.reduce(box[:, 0] < box[:, 1])[trees.children]
    is_free = np.isin(trees.column, free) & ~is_leaf
    forks = is_free & on_grid.all(axis=1)
    only_right = is_free & ~on_grid[:, 0]
    step = max(1, BATCH_CELLS // len(trees))
    for first in range(0, points.n_rows, step):
        rows = np.arange(first, min(first + step, points.n_rows))
        waiting = [(np.tile(rows, len(trees)), trees.root.repeat(len(rows)))]
        while waiting:
            row, node = waiting.pop()
            if len(node) > BATCH_CELLS:  # forks multiply the walkers, so keep some for later
                waiting += [(row[half::2], node[half::2]) for half in (0, 1)]
                continue
            arrived = is_leaf.take(node)
            done, walking = arrived.nonzero()[0], (~arrived).nonzero()[0]
            yield row.take(done), node.take(done)
            if len(walking):
                row, node = row.take(walking), node.take(walking)
                right = router.goes_right(node, row) & ~is_free.take(node) | only_right.take(node)
                fork = forks.take(node).nonzero()[0]
                turns = np.concatenate((2 * node + right, 2 * node.take(fork) + 1))
                waiting.append((np.concatenate((row, row.take(fork))), children.take(turns)))
