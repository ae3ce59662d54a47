"""One level of many trees: which rows are in which node."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from treelab.engine.arrays import Bools, Ints, Seeds
from treelab.engine.chance import bootstrap_counts, derive


class Level:
    """k nodes, whose m rows lie end to end in `row`: the first node's, then the second's.

    Per row: `row` (in the table) and `weight` (bootstrap repeats, or None if each counts once).
    Per node: `size` (its stretch of `row`), `n` (counting repeats), `tree` and `seed`.
    """

    def __init__(
        self, row: Ints, weight: Ints | None, size: Ints, tree: Ints, seed: Seeds | None = None
    ) -> None:
        self.row, self.weight, self.size, self.tree, self.seed = row, weight, size, tree, seed
        self.start = np.add.accumulate(size) - size
        self.n = size if weight is None else self.total(weight)
        self.memory: dict[Any, Any] = {}

    @classmethod
    def roots(cls, rows: Sequence[Ints]) -> "Level":
        """A root for each list of rows."""
        size = np.array([len(some) for some in rows])
        return cls(np.concatenate(rows), None, size, np.arange(len(rows)))

    @classmethod
    def bootstrap_roots(cls, row_sets: Sequence[Ints], seeds: Seeds) -> "Level":
        """For each seed, a root for a resample of each set of rows. A repeat becomes a weight."""
        counts = np.hstack([bootstrap_counts(seeds, len(rows)) for rows in row_sets])
        drawn = counts > 0
        first = np.cumsum([0, *map(len, row_sets[:-1])])
        size = np.add.reduceat(drawn, first, axis=1, dtype=np.intp).ravel()
        cells = drawn.ravel().nonzero()[0]
        row = np.tile(np.concatenate(row_sets), len(seeds)).take(cells)
        return cls(row, counts.take(cells), size, np.arange(len(size)), seeds.repeat(len(row_sets)))

    def total(self, per_row: Any) -> Any:
        """Add up within each node."""
        return np.add.reduceat(per_row, self.start)

    def spread(self, per_node: Any) -> Any:
        """Hand each node's value to each of its rows."""
        return per_node.repeat(self.size, axis=-1)

    def weighted(self, per_row: Any) -> Any:
        return per_row if self.weight is None else per_row * self.weight

    def select(self, nodes: Bools) -> tuple["Level", Ints]:
        """Just these nodes, and where their rows were."""
        rows = self.spread(nodes).nonzero()[0]
        seed = None if self.seed is None else self.seed[nodes]
        return self._rearranged(rows, self.size[nodes], self.tree[nodes], seed), rows

    def children(self, splitting: Bools, goes_right: Bools) -> "Level":
        """The next level: all left children, then all right ones.

        That order needs no sorting. The rows that go left are already grouped by parent, and so
        are the rows that go right.
        """
        stays = self.spread(splitting)
        rows = np.concatenate(
            ((stays > goes_right).nonzero()[0], (stays & goes_right).nonzero()[0])
        )
        parent = splitting.nonzero()[0]
        right = np.add.reduceat(goes_right, self.start, dtype=np.intp)[parent]
        size = np.concatenate((self.size[parent] - right, right))
        tree = self.tree[parent]
        seed = None if self.seed is None else derive(self.seed[parent], SIDES).ravel()
        return self._rearranged(rows, size, np.concatenate((tree, tree)), seed)

    def _rearranged(self, rows: Ints, size: Ints, tree: Ints, seed: Seeds | None) -> "Level":
        weight = None if self.weight is None else self.weight.take(rows)
        return Level(self.row.take(rows), weight, size, tree, seed)


SIDES = np.array([[0], [1]])
