"""One level of many trees: which rows are in which node."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from treelab.engine.arrays import Bools, Floats, Ints, Seeds
from treelab.engine.chance import bootstrap_counts, child_seeds
from treelab.engine.memory import Memory

FROM_THE_START = np.zeros(1, np.intp)


class Level:
    """k nodes and their m rows. A row of the table appears once for each tree that holds it.

    For each row: its `row` in the table, its `node`, and its `weight`, which counts bootstrap
    repeats and is None if there are none. For each node: its `tree`, its `seed` and its `n` rows.
    """

    memory: Memory | None = None

    def __init__(
        self,
        row: Ints,
        node: Ints,
        weight: Floats | None,
        tree: Ints,
        seed: Seeds | None,
        n: Floats | None = None,
    ) -> None:
        self.row, self.node, self.weight, self.tree, self.seed = row, node, weight, tree, seed
        self.k = len(tree)
        self.nodes = np.arange(self.k)
        self.n = np.bincount(node, weight, self.k).astype(float, copy=False) if n is None else n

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
            return cls(row, node, None, tree, None)
        return cls(row, node, counts.take(drawn), tree, seeds.repeat(n_sets))

    def total(self, per_row: Any) -> Floats:
        """Add up within each node."""
        if self.k == 1:
            return np.add.reduceat(per_row, FROM_THE_START)
        return np.bincount(self.node, per_row, self.k)

    def spread(self, per_node: Any) -> Any:
        """Hand each node's value to its rows."""
        return per_node[self.node]

    def one_each(self, per_row: Any) -> Any:
        """For each node, the value of one of its rows: the last, as later writes win."""
        per_node = np.empty(self.k, per_row.dtype)
        per_node[self.node] = per_row
        return per_node

    def weighted(self, per_row: Any) -> Any:
        return per_row if self.weight is None else per_row * self.weight

    def select(self, wanted: Bools) -> tuple["Level", Ints]:
        """Just these nodes, and where their rows were."""
        rows, row, node, weight, tree, seed = self._part(wanted)
        return Level(row, node, weight, tree, seed, self.n.compress(wanted)), rows

    def children(self, splitting: Bools, goes_right: Bools) -> "Level":
        """The next level. The children of the i-th node that splits are 2i and 2i + 1."""
        row, node, weight, tree, seed = self.row, self.node, self.weight, self.tree, self.seed
        if np.count_nonzero(splitting) < self.k:
            rows, row, node, weight, tree, seed = self._part(splitting)
            goes_right = goes_right[rows]
        child = node + node
        child += goes_right
        return Level(
            row, child, weight, tree.repeat(2), seed if seed is None else child_seeds(seed)
        )

    def _part(self, wanted: Bools) -> tuple[Ints, Ints, Ints, Floats | None, Ints, Seeds | None]:
        rows, nodes = wanted.take(self.node, mode="wrap").nonzero()[0], wanted.nonzero()[0]
        renumbered = np.empty(self.k, np.intp)
        renumbered[nodes] = np.arange(len(nodes))
        weight = None if self.weight is None else self.weight[rows]
        seed = None if self.seed is None else self.seed[nodes]
        return rows, self.row[rows], renumbered[self.node[rows]], weight, self.tree[nodes], seed
