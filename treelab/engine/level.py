"""One level of many trees: which rows are in which node."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from treelab.engine.arrays import FEW_ROWS, Bools, Floats, Ints, Seeds
from treelab.engine.chance import bootstrap_counts, child_seeds
from treelab.engine.memory import Memory

LANES = 16
EVERY_ROW = slice(None)
FROM_THE_START = np.zeros(1, np.intp)


class Level:
    """k nodes and their m rows. A row of the table appears once for each tree that holds it.

    For each row: its `row` in the table, its `node`, its `weight`, which counts bootstrap repeats
    and is None if there are none, and its `place` among the rows of the roots. For each node: its
    `tree`, its `seed` and its `n` rows.
    """

    memory: Memory | None = None
    lane_of_row: Ints | None = None

    def __init__(
        self,
        row: Ints,
        node: Ints,
        weight: Floats | None,
        place: Ints | slice,
        tree: Ints,
        seed: Seeds | None,
        n: Floats | None = None,
    ) -> None:
        self.row, self.node, self.weight, self.place = row, node, weight, place
        self.tree, self.seed, self.k = tree, seed, len(tree)
        # An addition must wait for the last one to the same total. Where nodes are few and large,
        # each keeps several totals, so that few additions wait.
        if len(row) > 2 * FEW_ROWS and 1 < self.k <= 8 and weight is None:
            self.lane_of_row = node * LANES + (np.arange(len(row)) & LANES - 1)
        self.n = self.total(weight).astype(float) if n is None else n

    @classmethod
    def roots(cls, row_sets: Sequence[Ints], seeds: Seeds | None = None) -> "Level":
        """A root for each set of rows or, given seeds, for each seed's resample of each set."""
        n_sets, longest = len(row_sets), max(map(len, row_sets))
        # The trees take turns to list a row. Sums by node are three times quicker that way, as
        # the processor need not finish one addition before it starts the next.
        rows = np.zeros((longest, 1 if seeds is None else len(seeds), n_sets), np.intp)
        counts = np.zeros(rows.shape)
        for i, some in enumerate(row_sets):
            rows[: len(some), :, i] = some[:, None]
            counts[: len(some), :, i] = 1 if seeds is None else bootstrap_counts(seeds, len(some)).T
        tree, drawn = np.arange(rows[0].size), np.flatnonzero(counts > 0)
        row, node = rows.take(drawn), np.tile(tree, longest)[drawn]
        if seeds is None:
            return cls(row, node, None, EVERY_ROW, tree, None)
        return cls(row, node, counts.take(drawn), EVERY_ROW, tree, seeds.repeat(n_sets))

    def total(self, per_row: Any) -> Floats:
        """Add up within each node or, given None, count its rows."""
        if self.lane_of_row is not None:
            by_lane = np.bincount(self.lane_of_row, per_row, self.k * LANES)
            return by_lane.reshape(self.k, LANES).sum(axis=1)
        if self.k == 1 and per_row is not None:
            return np.add.reduceat(per_row, FROM_THE_START)
        return np.bincount(self.node, per_row)

    def spread(self, per_node: Any) -> Any:
        """Hand each node's value to its rows."""
        return per_node[0] if self.k == 1 else per_node.take(self.node, mode="wrap")

    def one_each(self, per_row: Any) -> Any:
        """For each node, the value of one of its rows: the last, as later writes win."""
        if self.k == 1:
            return per_row[-1:]
        per_node = np.empty(self.k, per_row.dtype)
        per_node[self.node] = per_row
        return per_node

    def weighted(self, per_row: Any) -> Any:
        return per_row if self.weight is None else per_row * self.weight

    def select(self, wanted: Bools) -> tuple["Level", Ints]:
        """Just these nodes, and where their rows were."""
        rows, nodes = wanted.take(self.node, mode="wrap").nonzero()[0], wanted.nonzero()[0]
        renumbered = np.empty(self.k, np.intp)
        renumbered[nodes] = np.arange(len(nodes))
        row, node = self.row.take(rows, mode="wrap"), self.node.take(rows, mode="wrap")
        weight = None if self.weight is None else self.weight.take(rows, mode="wrap")
        place = rows if isinstance(self.place, slice) else self.place.take(rows, mode="wrap")
        seed = None if self.seed is None else self.seed[nodes]
        node = renumbered.take(node, mode="wrap")
        return Level(row, node, weight, place, self.tree[nodes], seed, self.n[nodes]), rows

    def children(self, goes_right: Bools) -> "Level":
        """The next level. The children of node i are 2i and 2i + 1."""
        child = self.node + self.node
        child += goes_right
        seed = None if self.seed is None else child_seeds(self.seed)
        return Level(self.row, child, self.weight, self.place, self.tree.repeat(2), seed)
