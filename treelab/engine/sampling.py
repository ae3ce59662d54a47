"""Random rows and columns, by hashing.

A generator's next number depends on how many were drawn before it. A hash of (seed, tree, path to
the node, column) does not, so tree b is the same whatever else is grown beside it.
"""

from functools import partial
from typing import Any

import numpy as np

from treelab.engine.arrays import Bools, Floats, Ints, Seeds, derive
from treelab.engine.frontier import Frontier
from treelab.engine.shortcuts import LONG
from treelab.engine.table import Table
from treelab.limits import MAX_COLUMNS


def tree_seeds(seed: int, trees: Ints) -> Seeds:
    return derive(derive(np.array([seed], np.uint64), np.array([0])), trees)


def row_keys(seeds: Seeds, n: int) -> Seeds:
    """(len(seeds), n) random numbers. Their labels count down, clear of a child's 0 and 1."""
    return derive(~seeds[:, None], -2 - np.arange(n))


def bootstrap(seeds: Seeds, n: int) -> Ints:
    """(len(seeds), n): how often each row comes up in n draws with replacement."""
    rows = ((row_keys(seeds, n) >> 32) * n >> 32).astype(np.intp)
    rows += n * np.arange(len(seeds))[:, None]
    return np.bincount(rows.ravel(), minlength=rows.size).reshape(rows.shape)


def roots(
    row_sets: list[Ints], weight: Floats | None = None, seeds: Seeds | None = None
) -> Frontier:
    """A root for each set of rows or, given seeds, for each seed's resample of each set."""
    # The trees take turns to list a row. Totals by node are three times quicker that way, as the
    # processor need not finish one addition before it starts the next.
    shape = max(map(len, row_sets)), 1 if seeds is None else len(seeds), len(row_sets)
    rows, counts = np.zeros(shape, np.intp), np.zeros(shape)
    for i, some in enumerate(row_sets):
        rows[: len(some), :, i] = some[:, None]
        counts[: len(some), :, i] = 1 if seeds is None else bootstrap(seeds, len(some)).T
    tree, drawn = np.arange(rows[0].size), np.flatnonzero(counts > 0)
    row, node = rows.take(drawn), np.tile(tree, len(rows))[drawn]
    seed, count = (None, None) if seeds is None else (seeds.repeat(shape[2]), counts.take(drawn))
    return Frontier(row, node, tree, seed, count, None if weight is None else weight[row])


COLUMN_SEEDS = derive(np.zeros(1, np.uint64), np.arange(MAX_COLUMNS)) | 1


def column_keys(seeds: Seeds, columns: Ints) -> Ints:
    """Random numbers of 31 bits. The seeds are well mixed, so one product is enough."""
    return (seeds * COLUMN_SEEDS[columns] >> 33).astype(np.uint32)


def draw_columns(seeds: Seeds, p: int, how_many: int, last: Bools | None = None) -> Ints:
    """(how_many, len(seeds)): the columns with the lowest keys. Those marked `last` wait."""
    columns, low = np.arange(p, dtype=np.uint32)[:, None], np.uint32((1 << p.bit_length()) - 1)
    keys = (column_keys(seeds, columns) & ~low | columns).T.copy()
    if last is not None:
        keys[last] |= 1 << 31
    keys.sort(axis=1)
    return np.bitwise_and(keys[:, :how_many].T, low, dtype=np.intp, order="C")


class Draw:
    """The columns that nodes may split on: all, or `how_many` drawn by each node.

    Given their `roots`, trees draw once instead, passing over columns that are constant there.
    """

    def __init__(
        self, table: Table, how_many: int | None = None, roots: Frontier | None = None
    ) -> None:
        self.table, self.how_many, self.by_tree = table, how_many, None
        self.is_by_node = how_many is not None and roots is None
        if how_many and roots:
            drawn = draw_columns(roots.seed, table.n_columns, how_many, self.constant(roots))
            self.by_tree = np.ones((roots.k, table.n_columns), bool)
            self.by_tree[roots.tree, drawn] = False

    def columns(self, frontier: Frontier) -> tuple[Ints | None, Any]:
        """(drawn, k) columns, or None for all. With None comes what orders them in a tie."""
        p = self.table.n_columns
        if frontier.seed is None:
            return None, None
        # Bagging draws every column, so that ties fall at random. Many rows are searched sooner
        # a column at a time, with the draw looked at afterwards.
        if self.how_many or frontier.m < LONG:
            return draw_columns(
                frontier.seed,
                p,
                self.how_many or p,
                None if self.by_tree is None else self.by_tree[frontier.tree],
            ), None
        return None, partial(column_keys, frontier.seed)

    def one_more(self, frontier: Frontier) -> Ints:
        """Each node's first column that varies. If it was drawn already, it merely fails again."""
        return draw_columns(frontier.seed, self.table.n_columns, 1, self.constant(frontier))

    def any_varies(self, frontier: Frontier) -> Bools:
        constant = self.constant(frontier)
        if self.by_tree is not None:
            constant |= self.by_tree[frontier.tree]
        return ~constant.all(axis=1)

    def constant(self, frontier: Frontier) -> Bools:
        """(k, p): whether each column takes just one value in each node."""
        ranks, one_row = self.table.ranks, np.empty(frontier.k, np.intp)
        one_row[frontier.node] = frontier.row
        differs = ranks.take(frontier.row, axis=1) != ranks.take(one_row[frontier.node], axis=1)
        column, at = np.divmod(np.flatnonzero(differs), frontier.m)
        constant = np.ones((frontier.k, len(ranks)), bool)
        constant[frontier.node[at], column] = False
        return constant
