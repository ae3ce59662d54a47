"""Missing numbers rank last, so every cut has them on its right. Try them on the left as well."""

import numpy as np

from treelab.engine.arrays import Bools, Floats, Ints
from treelab.engine.cuts import Cuts
from treelab.engine.impurity import Criterion
from treelab.engine.level import Level
from treelab.engine.routing import LEFT, RIGHT
from treelab.engine.table import MISSING
from treelab.engine.tally import Tally


class Gaps:
    def __init__(self, tally: Tally, level: Level) -> None:
        offer = tally.offer
        self.tally, self.shape, ranks = tally, (offer.n_slots, level.k), offer.ranks(level)
        top = offer.table.missing_rank[offer.columns]
        is_missing = ranks == (top if offer.is_shared else top.take(level.node, axis=1))
        slot, self.row = np.divmod(np.flatnonzero(is_missing), len(level.row))
        self.slot_and_node = slot * level.k + level.node[self.row]
        self.n = self._sums(level.weighted(np.ones(len(level.row)))).astype(np.intp)
        moved = tally.spread(self.n)
        left, right = tally.left + moved, tally.right - moved
        self.cuts = Cuts(tally.node, left, right, tally.reciprocal, tally.ends_rank())

    def _sums(self, per_row: Floats) -> Floats:
        """(slots, k) sums over the rows with a missing value."""
        sums = np.bincount(self.slot_and_node, per_row[self.row], self.shape[0] * self.shape[1])
        return sums.reshape(self.shape)

    def gain_on_left(self, criterion: Criterion, sums: list[Floats]) -> Floats:
        missing = (self.tally.spread(self._sums(each)) for each in criterion.centred())
        return criterion.gain([a + b for a, b in zip(sums, missing, strict=True)], self.cuts)

    def sides(self, slot: Ints, gain: Floats, fine_on_right: Bools) -> Ints:
        """Where missing values go, in the nodes that have some in their chosen `slot`."""
        node = np.logical_and(self.n[slot, np.arange(len(slot))], gain >= 0).nonzero()[0]
        side = np.where(fine_on_right[node], RIGHT, LEFT)
        return np.array((node, np.full_like(node, MISSING), side))
