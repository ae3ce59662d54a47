"""Running sums by dropping each row into a bin for its rank. Best in large nodes."""

from itertools import pairwise
from typing import Any, Literal

import numpy as np

from treelab.engine.arrays import Bools, Floats, Ints, Spot
from treelab.engine.chance import ticket
from treelab.engine.impurity import Criterion
from treelab.engine.level import Level
from treelab.engine.offer import Offer

FEW_ROWS = 2000  # below this, fill every slot's bins in one call


class Histogram:
    """The grid is (bins, k), with a bin for each rank of each slot. See `Tally`."""

    def __init__(self, ranks: Ints, level: Level, offer: Offer) -> None:
        self.offer, self.seed, self.node = offer, level.seed, level.nodes
        self.slot, self.rank = offer.bins
        self.shape = offer.n_bins, level.k
        # numpy is quick along whichever axis is contiguous in memory, so make that the longer one.
        self.layout: Literal["C", "F"] = "F" if offer.n_bins > level.k else "C"
        bins = offer.all_bins if ranks is offer.own_ranks else ranks + offer.first_bin
        if self.layout == "C":
            self.cell = bins * level.k + level.node
        else:
            self.cell = bins if level.k == 1 else bins + level.node * offer.n_bins
        self.count = self._fill(level.weight)
        self.ends_rank = self.count > 0
        self.so_far = self._running(self.count.copy("K"))
        self.left = self.so_far - np.multiply(self.slot[:, None], level.n, order=self.layout)
        self.right = level.n - self.left

    def left_sums(self, criterion: Criterion) -> list[Floats]:
        return [self._running(self._fill(each)) for each in criterion.centred]

    def _fill(self, per_row: Floats | None) -> Any:
        size = self.shape[0] * self.shape[1]
        if per_row is None or len(per_row) < FEW_ROWS:
            each = None if per_row is None else per_row[None].repeat(len(self.cell), axis=0).ravel()
            total: Any = np.bincount(self.cell.ravel(), each, size)
        else:
            total = np.zeros(size)
            for cell in self.cell:
                np.add.at(total, cell, per_row)
        return total.reshape(self.shape, order=self.layout)

    def _running(self, total: Floats) -> Floats:
        if total.shape[1] == 1:  # numpy sets out quicker on a flat array
            return np.add.accumulate(total.ravel())[:, None]
        if self.layout == "F":
            return np.add.accumulate(total, out=total)
        for above, row in pairwise(total):
            row += above
        return total

    def spread(self, per_slot: Any) -> Any:
        return per_slot[self.slot]

    def most(self, gain: Floats) -> Floats:
        return np.maximum.reduce(gain)

    def first(self, gain: Floats, enough: Floats) -> Spot:
        tied = gain >= enough
        if self.seed is not None:
            earliness = (~ticket(self.seed, self.offer.columns) >> 34).astype(np.int32) + 1
            tied = self.spread(earliness) * tied
        return tied.argmax(axis=0), self.node

    def spots(self, wanted: Bools) -> Spot:
        by_node = (self.ends_rank & self.spread(wanted)).T
        node, bins = np.divmod(np.flatnonzero(by_node), self.shape[0])
        return bins, node

    def slot_and_rank(self, spot: Spot) -> tuple[Ints, Ints]:
        return self.slot[spot[0]], self.rank[spot[0]]

    def next_rank(self, spot: Spot) -> Ints:
        return self.rank[(self.so_far > self.so_far[spot]).argmax(axis=0)]
