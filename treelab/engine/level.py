"""One level of many trees: which rows are in which node."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from treelab.engine.arrays import Bools, Floats, Ints, Seeds
from treelab.engine.chance import bootstrap_counts, child_seeds


class Level:
    """k nodes and their m rows. A row of the table appears once for each tree that holds it.

    For each row: its `row` in the table, its `node`, and its `weight`, which counts bootstrap
    repeats and is None if there are none. For each node: its `tree`, its `seed` and its `n` rows.
    """

    # Boosting grows every tree from the same root, and often makes the same splits. Given a
    # memory, a level keeps whatever does not depend on the outcomes, and the levels below it.
    memory: "Memory | None" = None

    def __init__(
        self, row: Ints, node: Ints, weight: Floats | None, tree: Ints, seed: Seeds | None
    ) -> None:
        self.row, self.node, self.weight, self.tree, self.seed = row, node, weight, tree, seed
        self.k = len(tree)
        self.n = np.bincount(node, weight, self.k).astype(float, copy=False)
        self.last_row = np.empty(self.k, np.intp)
        self.last_row[node] = np.arange(len(row))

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
        return np.bincount(self.node, per_row, self.k)

    def weighted(self, per_row: Any) -> Any:
        return per_row if self.weight is None else per_row * self.weight

    def select(self, wanted: Bools) -> tuple["Level", Ints]:
        """Just these nodes, and where their rows were."""
        rows, *rest = self._part(wanted)
        return Level(*rest), rows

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
        rows, nodes = wanted[self.node].nonzero()[0], wanted.nonzero()[0]
        renumbered = np.empty(self.k, np.intp)
        renumbered[nodes] = np.arange(len(nodes))
        weight = None if self.weight is None else self.weight[rows]
        seed = None if self.seed is None else self.seed[nodes]
        return rows, self.row[rows], renumbered[self.node[rows]], weight, self.tree[nodes], seed


class Memory(dict[Any, Any]):
    """What a level keeps. Levels below it share its `room`, which counts how many more may."""

    def __init__(self, room: list[int]) -> None:
        self.room = room

    def recall(self, key: Any, make: Callable[[], Level]) -> Level:
        if (level := self.get(key)) is None:
            level = make()
            # Most levels never come up again, so keep one only when it does.
            if key in self and self.room[0] > 0:
                self.room[0] -= 1
                self[key], level.memory = level, Memory(self.room)
            elif self.room[0] > 0:
                self[key] = None
        return level
