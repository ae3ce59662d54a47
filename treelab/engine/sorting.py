"""Running sums by sorting the rows. Best in small nodes, where nearly every bin would be empty."""

from typing import Any

import numpy as np

from treelab.engine.arrays import Bools, Floats, Ints, Spot
from treelab.engine.chance import ticket
from treelab.engine.impurity import Criterion
from treelab.engine.level import Level
from treelab.engine.offer import Offer


class Sorted:
    """The grid is (slots, m): each slot's rows, in order of node and then of rank. See `Tally`."""

    def __init__(self, ranks: Ints, level: Level, offer: Offer) -> None:
        self.offer, self.seed, m = offer, level.seed, len(level.row)
        self.size = size = np.bincount(level.node)
        self.start, self.node = np.add.accumulate(size) - size, level.nodes.repeat(size)

        # sort is several times faster than argsort, so each row's position rides along in the low
        # bits of its key. Keys that fit in 32 bits sort twice as fast again.
        bits = m.bit_length()
        dtype = np.uint32 if level.k * offer.widest << bits <= 2**32 else np.int64
        key = np.left_shift(ranks, bits, dtype=dtype, casting="unsafe")
        key += (level.node * (offer.widest << bits) + np.arange(m)).astype(dtype, copy=False)
        key.sort(axis=1)
        self.order = np.bitwise_and(key, (1 << bits) - 1, dtype=np.intp)
        key >>= bits
        self.key = key = key.ravel()

        self.ends_rank = np.empty(ranks.shape, bool)
        np.not_equal(key[1:], key[:-1], out=self.ends_rank.ravel()[:-1])
        self.ends_rank[:, -1] = True
        weight = level.weight
        so_far = np.arange(1, m + 1) if weight is None else self._running(weight.astype(np.int32))
        self.left = so_far.astype(float)
        self.left -= (np.add.accumulate(level.n) - level.n).repeat(size)
        self.right = level.n.repeat(size) - self.left

    def left_sums(self, criterion: Criterion) -> list[Floats]:
        # One sum runs through all the nodes. In floats, rounding would leak from large nodes into
        # small ones. Whole numbers are exact, and add up seven times faster.
        wholes, step = criterion.whole
        sums = [self._running(each).astype(float) for each in wholes]
        if step is not None:
            sums[0] *= step.repeat(self.size)
        return sums

    def _running(self, per_row: Ints) -> Ints:
        in_order = per_row.take(self.order, mode="wrap")
        return np.add.accumulate(in_order, axis=1, dtype=per_row.dtype, out=in_order)

    def spread(self, per_slot: Any) -> Any:
        return per_slot if per_slot.shape[1] == 1 else per_slot.repeat(self.size, axis=1)

    def most(self, gain: Floats) -> Floats:
        return np.maximum.reduceat(np.maximum.reduce(gain), self.start)

    def first(self, gain: Floats, enough: Floats) -> Spot:
        tied = (gain >= enough.repeat(self.size)).ravel().nonzero()[0]
        slot, place = self._spot(tied)
        node = self.node[place]
        if self.seed is not None:  # the draw goes in the high bits, where it counts for more
            draw = ticket(self.seed[node], self.offer.column(slot, node))
            tied = (draw >> 34 << 32).view(np.int64) | tied
        first = np.full(len(enough), 1 << 62)
        np.minimum.at(first, node, tied)
        return self._spot(first & 0xFFFFFFFF)

    def spots(self, wanted: Bools) -> Spot:
        return self._spot(np.flatnonzero(self.ends_rank & self.spread(wanted)))

    def _spot(self, flat: Ints) -> Spot:
        slot = flat // len(self.node)
        return slot, flat - slot * len(self.node)

    def slot_and_rank(self, spot: Spot) -> tuple[Ints, Ints]:
        return spot[0], self._rank(spot, 0)

    def next_rank(self, spot: Spot) -> Ints:
        return self._rank(spot, 1)

    def _rank(self, spot: Spot, onwards: int) -> Ints:
        key = self.key.take(spot[0] * len(self.node) + spot[1] + onwards, mode="clip")
        return (key - key // self.offer.widest * self.offer.widest).astype(np.intp)
