"""The histogram of a level with many rows, where filling the bins is most of the work."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from treelab.engine.arrays import Floats, Ints
from treelab.engine.histogram import Histogram
from treelab.engine.impurity import Criterion, SquaredError
from treelab.engine.level import EVERY_ROW

ROWS_PER_BIN = 8  # with fewer, subtracting bins costs the children more than filling them


@dataclass
class Filled:
    """A level's bins, and what its children need to know to make use of them."""

    total: Floats
    count: Ints
    row: Ints
    outcome: Floats
    source_impurity: Floats  # of each node, or of the ancestor whose bins it was worked out from


class LongHistogram(Histogram):
    """Fills a slot at a time, which takes more calls but stays in the processor's cache."""

    first_fill: Filled | None = None  # the first sums come with the counts

    def _count(self, criterion: Criterion) -> Ints:
        level, outcome = criterion.level, criterion.centred()[0]
        self.ranks, self.offset = self.offer.ranks(level), level.spread(self.start)
        self.first_fill = self._from_parents(criterion)
        if self.first_fill is None:
            total, count = self._fill_and_count(outcome, level.weighted(1))
            self.first_fill = Filled(total, count, level.row, outcome, criterion.impurity)
        return self.first_fill.count

    def left_sums(self, criterion: Criterion) -> list[Floats]:
        (first, *others), level = criterion.centred(), criterion.level
        filled, self.first_fill = self.first_fill, None
        if filled is None:
            filled = Filled(self._fill(first), self.count, level.row, first, criterion.impurity)
        is_plain_sum = isinstance(criterion, SquaredError) and level.weight is None
        if is_plain_sum and self.ranks.size >= ROWS_PER_BIN * self.n_cells:
            self.offer.last_filled = filled
        return [np.add.accumulate(each, 1) for each in (filled.total, *map(self._fill, others))]

    def _from_parents(self, criterion: Criterion) -> Filled | None:
        """Fill only the smaller of two siblings: the larger has the rest of their parent."""
        level, parents = criterion.level, self.offer.last_filled
        # The very same rows, in twice as many nodes, mean that every one of those parents split.
        if not parents or parents.row is not level.row or 2 * len(parents.total) != level.k:
            return None
        source_impurity = parents.source_impurity.repeat(2)
        if (criterion.impurity < 1e-6 * source_impurity).any():
            return None  # the rounding in a parent's sums would blur a child that is so much purer
        smaller = np.arange(0, level.k, 2) + (level.n[1::2] < level.n[::2])
        larger = smaller ^ 1
        rows = level.spread(np.bincount(smaller, minlength=level.k) > 0).nonzero()[0]
        total, count = self._fill_and_count(parents.outcome.take(rows, mode="wrap"), 1, rows)
        total[larger] = parents.total - total[smaller]
        count[larger] = parents.count - count[smaller]
        mean = total.sum(axis=1) / (level.n * self.offer.n_slots)
        total -= count * mean[:, None]  # centred on the child's mean, and no longer the parent's
        return Filled(total, count, level.row, criterion.outcome, source_impurity)

    def _fill_and_count(
        self, outcome: Floats, weight: Any, rows: Ints | slice = EVERY_ROW
    ) -> tuple[Floats, Ints]:
        """A complex number adds up two things for little more than the price of one."""
        both = np.empty(len(outcome), complex)
        both.real, both.imag = outcome, weight
        both = self._fill(both, rows)
        return both.real.copy(), both.imag.astype(np.intp)

    def _fill(self, per_row: Any, rows: Ints | slice = EVERY_ROW) -> Any:
        total = np.zeros(self.n_cells, per_row.dtype)
        offset = self.offset[rows] if self.shape[0] > 1 else None
        for first, ranks in zip(self.offer.first_bin, self.ranks, strict=True):
            cell = ranks if isinstance(rows, slice) else ranks.take(rows, mode="wrap")
            np.add.at(total[first:], cell if offset is None else cell + offset, per_row)
        return total.reshape(self.shape)
