"""Two ways to add up outcomes from left to right along every column of every node.

Each lays its running sums out on a grid, and a cut may follow each cell of it. A *slot* is one of
the columns that a node is offered, and a *spot* is a pair of arrays that indexes the grid.
"""

from typing import Any

import numpy as np

from treelab.engine.arrays import Bools, Floats, Ints
from treelab.engine.chance import ticket
from treelab.engine.impurity import Criterion
from treelab.engine.level import Level
from treelab.engine.offer import Offer

Spot = tuple[Ints, Ints]
BINS_PER_CELL = 1.5  # with more than this, scanning empty bins costs more than a sort


class Histogram:
    """The grid is (bins, k): a bin for each rank of each slot. Best in large nodes."""

    def __init__(self, ranks: Ints, level: Level, offer: Offer) -> None:
        self.offer, self.seed, self.node = offer, level.seed, np.arange(level.k)
        self.slot, self.rank = offer.bins
        self.shape = offer.n_bins, level.k
        # numpy is quick along whichever axis is contiguous, so that should be the longer one.
        self.layout: Any = "F" if offer.n_bins > level.k else "C"
        if self.layout == "F":
            cell = ranks + offer.first_bin
            if level.k > 1:
                cell += level.node * offer.n_bins
        else:
            cell = np.multiply(ranks, level.k, dtype=np.intp)
            cell += offer.first_bin * level.k
            cell += level.node
        self.cell = cell
        self.count = self._fill(level.weight)
        self.ends_rank = self.count > 0
        self.so_far = self._running(self.count.copy("K"))
        self.left = self.so_far - np.multiply(self.slot[:, None], level.n, order=self.layout)
        self.right = level.n - self.left

    def left_sums(self, criterion: Criterion) -> list[Any]:
        return [self._running(self._fill(each)) for each in criterion.centred]

    def _fill(self, per_row: Floats | None) -> Any:
        size = self.shape[0] * self.shape[1]
        if per_row is None or len(per_row) < 2000:
            each = None if per_row is None else per_row[None].repeat(len(self.cell), axis=0).ravel()
            total = np.bincount(self.cell.ravel(), each, size)
        else:
            total = np.zeros(size)
            for cell in self.cell:
                np.add.at(total, cell, per_row)
        return total.reshape(self.shape, order=self.layout)

    def _running(self, total: Floats) -> Floats:
        if self.layout == "F":
            return np.add.accumulate(total, out=total)
        for above, row in zip(total, total[1:], strict=False):
            row += above
        return total

    def spread(self, per_slot: Any) -> Any:
        """From (slots, k) or (slots, 1) to the grid."""
        return per_slot[self.slot]

    def most(self, gain: Floats) -> Floats:
        return np.maximum.reduce(gain)

    def first(self, gain: Floats, enough: Floats) -> Spot:
        """Each node's first spot with enough gain, in the order of its columns or of their draw."""
        tied = gain >= enough
        if self.seed is not None:
            earliness = (~ticket(self.seed, self.offer.columns) >> 34).astype(np.int32) + 1
            tied = self.spread(earliness) * tied
        return tied.argmax(axis=0), self.node

    def spots(self, wanted: Bools) -> Spot:
        """Where ranks end in the `wanted` slots, in order along each slot of each node."""
        node, bins = np.divmod(
            np.flatnonzero((self.ends_rank & self.spread(wanted)).T), self.shape[0]
        )
        return bins, node

    def slot_and_rank(self, spot: Spot) -> tuple[Ints, Ints]:
        return self.slot[spot[0]], self.rank[spot[0]]

    def next_rank(self, spot: Spot) -> Ints:
        """Above one spot for each node."""
        return self.rank[(self.so_far > self.so_far[spot]).argmax(axis=0)]


class Sorted:
    """The grid is (slots, m): the rows, sorted by node and then by rank. Best in small nodes."""

    def __init__(self, ranks: Ints, level: Level, offer: Offer) -> None:
        self.offer, self.seed, m = offer, level.seed, len(level.row)
        self.size = size = np.bincount(level.node)
        self.start = np.add.accumulate(size) - size
        self.node = np.arange(level.k).repeat(size)
        # sort is several times faster than argsort, so each row's position rides along in the low
        # bits of its key. Keys that fit in 32 bits sort twice as fast again.
        bits = m.bit_length()
        dtype = np.uint32 if level.k * offer.widest << bits <= 2**32 else np.int64
        key = np.multiply(ranks, 1 << bits, dtype=dtype, casting="unsafe")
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

    def left_sums(self, criterion: Criterion) -> list[Any]:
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
        return per_slot if per_slot.shape[1] == 1 else per_slot.take(self.node, axis=1)

    def most(self, gain: Floats) -> Floats:
        return np.maximum.reduceat(np.maximum.reduce(gain), self.start)

    def first(self, gain: Floats, enough: Floats) -> Spot:
        tied = (gain >= enough.repeat(self.size)).ravel().nonzero()[0]
        slot, place = self._spot(tied)
        node = self.node[place]
        if self.seed is not None:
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


Tally = Histogram | Sorted


def tally(ranks: Ints, level: Level, offer: Offer) -> Tally:
    few_bins = level.k * offer.n_bins < BINS_PER_CELL * (ranks.size + 1500)
    return Histogram(ranks, level, offer) if few_bins else Sorted(ranks, level, offer)
