"""The histogram of a level with many rows, where filling the bins is most of the work."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from treelab.engine.arrays import Floats, Ints
from treelab.engine.histogram import Histogram
from treelab.engine.impurity import Criterion
from treelab.engine.level import EVERY_ROW


@dataclass
class Filled:
    """A level's bins, and what its children need to know to make use of them."""

    total: Floats
    count: Ints
    row: Ints
    outcome: Floats
    scale: Floats  # for each node, the impurity that its rounding errors go with


class LongHistogram(Histogram):
    """Fills a slot at a time, which takes more calls but stays in the processor's cache."""

    unused: Filled | None = None  # the first sums come with the counts

    def _count(self, criterion: Criterion) -> Ints:
        level, outcome = criterion.level, criterion.centred()[0]
        self.ranks, self.offset = self.offer.ranks(level), level.spread(self.start)
        self.unused = self._from_parents(criterion)
        if self.unused is None:
            total, count = self._fill_and_count(outcome, level.weighted(1))
            self.unused = Filled(total, count, level.row, outcome, criterion.impurity)
        return self.unused.count

    def left_sums(self, criterion: Criterion) -> list[Floats]:
        (first, *others), row = criterion.centred(), criterion.level.row
        filled, self.unused = self.unused, None
        filled = filled or Filled(self._fill(first), self.count, row, first, criterion.impurity)
        if self.offer.root_ranks is not None:  # only boosting stays among such large nodes
            self.offer.last_filled = filled
        return [np.add.accumulate(each, 1) for each in (filled.total, *map(self._fill, others))]

    def _from_parents(self, criterion: Criterion) -> Filled | None:
        """Fill only the smaller of two siblings: the larger has the rest of their parent."""
        level, parents = criterion.level, self.offer.last_filled
        if not parents or parents.row is not level.row or 2 * len(parents.scale) != level.k:
            return None
        scale = parents.scale.repeat(2)
        # It pays only if bins are full, and a parent's rounding would blur a far purer child.
        if self.ranks.size < 4 * self.size or (criterion.impurity < 1e-6 * scale).any():
            return None
        smaller = np.arange(0, level.k, 2) + (level.n[1::2] < level.n[::2])
        rows = level.spread(np.bincount(smaller, minlength=level.k) > 0).nonzero()[0]
        total, count = self._fill_and_count(parents.outcome.take(rows, mode="wrap"), 1, rows)
        total[smaller ^ 1] = parents.total - total[smaller]
        count[smaller ^ 1] = parents.count - count[smaller]
        mean = total.sum(axis=1) / (level.n * self.offer.n_slots)
        total -= count * mean[:, None]  # centred on the child's mean, and no longer the parent's
        return Filled(total, count, level.row, criterion.outcome, scale)

    def _fill_and_count(
        self, outcome: Floats, weight: Any, rows: Ints | slice = EVERY_ROW
    ) -> tuple[Floats, Ints]:
        """A complex number adds up two things for little more than the price of one."""
        both = np.empty(len(outcome), complex)
        both.real, both.imag = outcome, weight
        both = self._fill(both, rows)
        return both.real.copy(), both.imag.astype(np.intp)

    def _fill(self, per_row: Any, rows: Ints | slice = EVERY_ROW) -> Any:
        total = np.zeros(self.size, per_row.dtype)
        offset = self.offset[rows] if self.shape[0] > 1 else None
        for first, ranks in zip(self.offer.first_bin, self.ranks, strict=True):
            cell = ranks if isinstance(rows, slice) else ranks.take(rows, mode="wrap")
            np.add.at(total[first:], cell if offset is None else cell + offset, per_row)
        return total.reshape(self.shape)
