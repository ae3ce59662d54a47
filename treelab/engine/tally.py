"""Two ways to add up outcomes from left to right along every column of every node.

A *run* is one column of one node, and an *entry* is one rank that occurs in a run. Both tallies
list the entries in order, as `key` = run · width + rank, and give running sums down that list.
"""

import numpy as np

from treelab.engine.arrays import Ints
from treelab.engine.level import Level

BINS_PER_ROW = 5  # with more than this, clearing and scanning empty bins costs more than a sort


class Histogram:
    """Drop each row into a bin for its rank. Best while nodes are large and bins are few."""

    def __init__(self, ranks: Ints, level: Level, width: int) -> None:
        self.n_slots = len(ranks)
        self.n_bins = len(level.size) * self.n_slots * width
        first_bin = np.arange(0, self.n_bins, width).reshape(-1, self.n_slots)
        bins = level.spread(first_bin.T)
        bins += ranks
        self.bins = bins.ravel()
        if level.weight is None:
            count = np.bincount(self.bins, minlength=self.n_bins)
        else:
            count = self._fill(level.weight)
        self.key = count.astype(bool).nonzero()[0]
        self.running_count = np.add.accumulate(count[self.key])

    def running(self, per_row: Ints) -> Ints:
        return np.add.accumulate(self._fill(per_row)[self.key])

    def _fill(self, per_row: Ints) -> Ints:
        total = np.zeros(self.n_bins, np.int64)
        np.add.at(total, self.bins, per_row[None].repeat(self.n_slots, axis=0).ravel())
        return total


class Sorted:
    """Sort the rows by rank. Best in small nodes, where nearly every bin would be empty."""

    def __init__(self, ranks: Ints, level: Level, width: int) -> None:
        n_slots, m = ranks.shape
        n_bins = len(level.size) * n_slots * width
        # sort is several times faster than argsort, so each row's place in its node rides along
        # in the low bits of its key. Keys that fit in 32 bits sort twice as fast again.
        bits = int(level.size.max() - 1).bit_length()
        dtype = np.int32 if n_bins << bits < 2**31 else np.int64
        first_bin = np.arange(0, n_bins, width, dtype=dtype).reshape(-1, n_slots)
        packed = level.spread(first_bin.T)
        packed += ranks
        packed <<= bits
        packed += (np.arange(m) - level.spread(level.start)).astype(dtype)
        packed = packed.ravel()
        packed.sort()
        self.order = level.start.repeat(level.size * n_slots)
        self.order += packed & ((1 << bits) - 1)
        packed >>= bits
        is_last = np.ones(len(packed), bool)
        np.not_equal(packed[1:], packed[:-1], out=is_last[:-1])
        self.last = is_last.nonzero()[0]
        self.key = packed.take(self.last)
        self.running_count = self.last + 1 if level.weight is None else self.running(level.weight)

    def running(self, per_row: Ints) -> Ints:
        in_order = per_row.take(self.order)
        return np.add.accumulate(in_order, out=in_order).take(self.last)


def tally(ranks: Ints, level: Level, width: int) -> Histogram | Sorted:
    """`ranks` is (slots, m): a slot is one of the columns that a node is offered."""
    bins_per_row = len(level.size) * width / len(level.row)
    return (
        Histogram(ranks, level, width)
        if bins_per_row < BINS_PER_ROW
        else Sorted(ranks, level, width)
    )
