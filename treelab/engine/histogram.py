"""Running sums by dropping each row into a bin for its rank. Best in large nodes."""

from typing import Any

import numpy as np

from treelab.engine.arrays import Bools, Floats, Ints
from treelab.engine.impurity import Criterion
from treelab.engine.offer import Offer
from treelab.engine.tally import Tally

NO_CUT = np.array(-np.inf)


class Histogram(Tally):
    """The grid is (k, bins), with a bin for each rank of each slot.

    The cut after an empty bin is the same as the one before it, which wins the tie.
    """

    def __init__(self, criterion: Criterion, offer: Offer, reciprocal: Floats) -> None:
        level = criterion.level
        self.offer, self.seed = offer, level.seed
        self.shape, self.n_cells = (level.k, offer.n_bins), level.k * offer.n_bins
        self.start = np.arange(0, self.n_cells, offer.n_bins)
        self.count = self._count(criterion)
        self.so_far = np.add.accumulate(self.count.ravel())
        so_far = self.so_far.reshape(self.shape)
        right = so_far.take(offer.last_bin, axis=1, mode="wrap")
        right -= so_far
        left = level.n.astype(np.intp)[:, None] - right
        super().__init__(np.arange(level.k)[:, None], left, right, reciprocal)

    def _count(self, criterion: Criterion) -> Ints:
        """Find each row's bins, and count the rows in each."""
        level = criterion.level
        self.cell = self.start[level.node].repeat(self.offer.n_slots)
        self.cell += self.offer.bins(level).ravel()
        if level.weight is None:
            return np.bincount(self.cell, None, self.n_cells).reshape(self.shape)
        return self._fill(level.weight).astype(np.intp)

    def _fill(self, per_row: Floats) -> Floats:
        each = per_row.repeat(self.offer.n_slots)
        return np.bincount(self.cell, each, self.n_cells).reshape(self.shape)

    def left_sums(self, criterion: Criterion) -> list[Floats]:
        return [np.add.accumulate(self._fill(each), 1) for each in criterion.centred()]

    def choose(self, gain: Floats, tolerance: Floats) -> tuple[Floats, Ints]:
        most = np.maximum.reduceat(np.fmax(gain.ravel(), NO_CUT), self.start)
        tied = gain >= (most - tolerance)[:, None]
        return most, tied.argmax(1) + self.start if self.seed is None else self.first(tied)

    def ends_rank(self) -> Bools:
        return self.count > 0

    def spread(self, per_slot: Any) -> Any:
        return per_slot.T.take(self.offer.slot_of_bin, axis=1)

    def locate(self, spot: Ints) -> tuple[Ints, Ints]:
        node = spot // self.offer.n_bins
        return self.offer.slot_of_bin[spot - self.start[node]], node

    def rank(self, spot: Ints) -> Ints:
        return self.offer.rank_of_bin[spot % self.offer.n_bins]

    def next_rank(self, spot: Ints) -> Ints:
        # The next bin with rows in it is where the running count next rises.
        next_spot = self.so_far.searchsorted(self.so_far[spot], "right")
        return self.offer.rank_of_bin.take(next_spot - self.start, mode="clip")
