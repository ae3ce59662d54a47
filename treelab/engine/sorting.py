"""Running sums by sorting the rows. Best in small nodes, where nearly every bin would be empty."""

from typing import Any

import numpy as np

from treelab.engine.arrays import Bools, Floats, Ints
from treelab.engine.impurity import Criterion
from treelab.engine.level import Level
from treelab.engine.offer import Offer
from treelab.engine.tally import Tally

SHORT_KEY, LONG_KEY = 32, 61  # bits. Only a tree of millions of rows needs more.


class Sorted(Tally):
    """The grid is (slots, m): each slot's rows, in order of node and then of rank."""

    def __init__(self, criterion: Criterion, offer: Offer, reciprocal: Floats) -> None:
        level, m = criterion.level, len(criterion.level.row)
        self.offer, self.seed = offer, level.seed
        weight, n = level.weight, level.n.astype(np.intp)
        self.node_size = size = n if weight is None else np.bincount(level.node)
        self.start = np.add.accumulate(size) - size
        self.key, self.order = sort_rows(offer.ranks(level), offer.rank_bits, level)

        self.is_last, key = np.empty(self.key.shape, bool), self.key.ravel()
        np.not_equal(key[1:], key[:-1], out=self.is_last.ravel()[:-1])
        self.is_last[:, -1] = True
        left = np.arange(1, m + 1) if weight is None else self._running(weight.astype(np.intp))
        left -= (np.add.accumulate(n) - n).repeat(size)
        right, possible = n.repeat(size) - left, None if self.is_last.all() else self.is_last
        super().__init__(np.arange(level.k).repeat(size), left, right, reciprocal, possible)

    def left_sums(self, criterion: Criterion) -> list[Floats]:
        # One sum runs through all the nodes. In floats, rounding would leak from large nodes into
        # small ones. Whole numbers are exact, and add up seven times faster.
        wholes, step = criterion.whole(self.order[0].take(self.start))
        each_step = 1.0 if step is None else step.repeat(self.node_size)
        return [self._running(each) * each_step for each in wholes]

    def _running(self, per_row: Ints) -> Ints:
        in_order = per_row.take(self.order, mode="wrap")
        return np.add.accumulate(in_order, axis=1, out=in_order)

    def choose(self, gain: Floats, tolerance: Floats) -> tuple[Floats, Ints]:
        most = np.maximum.reduceat(np.fmax.reduce(gain, initial=-np.inf), self.start)
        return most, self.first(gain >= (most - tolerance).repeat(self.node_size))

    def ends_rank(self) -> Bools:
        return self.is_last

    def spread(self, per_slot: Any) -> Any:
        return per_slot if per_slot.shape[1] == 1 else per_slot.repeat(self.node_size, axis=1)

    def locate(self, spot: Ints) -> tuple[Ints, Ints]:
        slot = spot // len(self.node)
        return slot, self.node[spot - slot * len(self.node)]

    def rank(self, spot: Ints) -> Ints:
        rank = self.key.take(spot, mode="clip") & (1 << self.offer.rank_bits) - 1
        return rank.astype(self.offer.table.ranks.dtype)

    def next_rank(self, spot: Ints) -> Ints:
        return self.rank(spot + 1)


def sort_rows(ranks: Ints, rank_bits: int, level: Level) -> tuple[Ints, Ints]:
    """Each slot's keys in rising order, and the rows they came from. A key is a node, then a rank.

    sort is several times faster than argsort, so where there is room, each row's position rides
    along in the low bits of its key.
    """
    m = len(level.row)
    row_bits = (m - 1).bit_length()
    bits = (level.k - 1).bit_length() + rank_bits + row_bits
    if bits > LONG_KEY:
        key = (level.node << rank_bits) + ranks
        order = key.argsort(axis=1)
        return np.take_along_axis(key, order, axis=1), order
    rest = (level.node << rank_bits + row_bits) + np.arange(m)
    if bits <= SHORT_KEY:  # twice as fast again
        key = np.left_shift(ranks, row_bits, dtype=np.uint32, casting="unsafe")
        key += rest.astype(np.uint32)
        key.sort(axis=1)
    else:  # with one high bit set, the keys read as ordinary floats, which sort a little faster
        key = np.left_shift(ranks, row_bits, dtype=np.int64)
        key += rest + (1 << LONG_KEY)
        key.view(float).sort(axis=1)
    order = np.bitwise_and(key, (1 << row_bits) - 1, dtype=np.intp)
    key >>= row_bits
    return key, order
