"""Partial dependence: the leaves that rows reach when some columns are free to cross a grid.

A row reaches more leaves as trees grow, so no exact partial dependence is linear in the rows. To
come near, a block of similar rows goes down together.
"""

from collections.abc import Iterator, Sequence
from itertools import cycle
from math import ceil

import numpy as np

from treelab.engine import BATCH_CELLS, Floats, Ints
from treelab.engine.predict import Router
from treelab.engine.table import Points
from treelab.engine.trees import Trees

Axes = Sequence[tuple[int, Floats]]  # the free columns, each with its rising grid values
BLOCK = 63  # rows, as an int64 has so many bits beside its sign
BITS = 1 << np.arange(BLOCK)


def grid_boxes(trees: Trees, axes: Axes) -> Ints:
    """(axes, 2, nodes): the first grid position in each node, and the first beyond it."""
    box = np.zeros((len(axes), 2, len(trees.stop)), np.intp)
    for (start, end), (column, grid) in zip(box, axes, strict=True):
        end[:] = len(grid)
        for nodes in trees.inner_nodes():
            left, right = trees.children[nodes].T
            here, first, last = trees.column[nodes] == column, start[nodes], end[nodes]
            cut = grid.searchsorted(trees.threshold[nodes]).clip(first, last)
            start[left], end[left] = first, np.where(here, cut, last)
            start[right], end[right] = np.where(here, cut, first), last
    return box


class Blocks:
    """The rows, in blocks of similar ones. A *set* of a block's rows is the bits of one integer."""

    def __init__(self, points: Points, important: Ints) -> None:
        order, halvings = np.arange(points.n_rows), (points.n_rows // BLOCK).bit_length()
        for left, x in zip(range(halvings, 0, -1), cycle(points.values[important])):
            order = order[np.lexsort((x[order], np.arange(len(order)) // (BLOCK << left)))]
        self.points, self.rows = points, np.resize(order, (ceil(len(order) / BLOCK), BLOCK))
        self.whole = np.full(len(self.rows), BITS.sum())
        self.whole[-1] >>= self.rows.size - len(order)  # the last block is filled up with repeats
        numbers = np.where(points.is_category[:, None], np.nan, points.values).take(self.rows, 1)
        self.not_numbers = np.isnan(numbers) @ BITS
        # For each column and block: its numbers in order, and the set of rows before each.
        self.sorted = np.insert(np.sort(numbers), BLOCK, np.nan, axis=2)
        self.before = np.insert(BITS[numbers.argsort()].cumsum(axis=2), 0, 0, axis=2)

    def below(self, column: Ints, block: Ints, threshold: Floats) -> Ints:
        """The set of each block's rows with a number below the threshold, by binary search."""
        place = (column * len(self.rows) + block) * (BLOCK + 1)
        for step in (32, 16, 8, 4, 2, 1):
            place += step * (self.sorted.take(place + (step - 1)) < threshold)
        return self.before.take(place)

    def members(self, block: Ints, sets: Ints) -> tuple[Ints, Ints, Ints]:
        """For every row in these sets: which set it is in, its bit, and its number."""
        on = np.flatnonzero(np.unpackbits(sets.view(np.uint8), bitorder="little").view(bool))
        which, place = on // 64, on & 63
        return which, BITS[place], self.rows.take(block[which] * BLOCK + place)


def reached_leaves(
    trees: Trees, blocks: Blocks, axes: Axes, box: Ints
) -> Iterator[tuple[Ints, Ints, Ints]]:
    """Leaves, each with a block and a set of its rows. A free split sends rows both ways."""
    router, is_leaf = Router(trees, blocks.points), trees.is_leaf
    is_free = np.isin(trees.column, [column for column, _ in axes])
    on_grid = np.logical_and.reduce(box[:, 0] < box[:, 1])

    def going_left(node: Ints, block: Ints, sets: Ints) -> Ints:
        column = trees.column[node].astype(np.intp)
        left = sets & blocks.below(column, block, trees.threshold[node])
        if (others := sets & blocks.not_numbers[column, block]).any():  # these go one by one
            which, bit, row = blocks.members(block, others)
            np.add.at(left, which, bit * ~router.goes_right(node[which], row))
        return left

    tree, block = np.indices((len(trees), len(blocks.whole))).reshape(2, -1)
    waiting = [np.array([trees.root[tree], block, blocks.whole[block]])]
    while waiting:
        walkers = waiting.pop()
        arrived = is_leaf[walkers[0]]
        yield tuple(walkers.compress(arrived, axis=1))
        node, block, sets = walkers.compress(~arrived, axis=1)
        left, right, fixed = sets.copy(), sets.copy(), np.flatnonzero(~is_free[node])
        left[fixed] = going_left(node[fixed], block[fixed], sets[fixed])
        right[fixed] -= left[fixed]
        first, second = trees.children.take(node, axis=0).T
        walkers = np.hstack(([first, block, left], [second, block, right]))
        walkers = walkers.compress(on_grid[walkers[0]] & (walkers[2] > 0), axis=1)
        # Free splits multiply the walkers, so keep some for later.
        waiting += [walkers[:, i : i + BATCH_CELLS] for i in range(0, len(walkers.T), BATCH_CELLS)]
