"""Every way to split every node of a level on some columns, and the best way for each node."""

import numpy as np

from treelab.engine.arrays import FEW_ROWS, Floats
from treelab.engine.categories import LevelOrder
from treelab.engine.gaps import Gaps
from treelab.engine.histogram import Histogram
from treelab.engine.impurity import Criterion
from treelab.engine.long_histogram import LongHistogram
from treelab.engine.offer import Offer
from treelab.engine.routing import NO_SIDES
from treelab.engine.sorting import Sorted
from treelab.engine.splits import Found, Splits

BINS_PER_CELL = 1.2  # with more than this, scanning empty bins costs more than a sort


class Candidates:
    """The cuts of a tally. They depend only on the rows, so they serve for other outcomes too."""

    levels: LevelOrder | None = None

    def __init__(self, offer: Offer, criterion: Criterion, reciprocal: Floats) -> None:
        level, m = criterion.level, len(criterion.level.row)
        kind: type[Histogram | Sorted] = Sorted
        # In a very small level only the number of numpy calls counts, and a histogram makes fewer.
        if level.k * offer.n_bins < BINS_PER_CELL * (m * offer.n_slots + 2000):
            kind = Histogram if m < FEW_ROWS else LongHistogram
        self.offer, self.tally = offer, kind(criterion, offer, reciprocal)
        self.gaps = Gaps(self.tally, level) if offer.has_gaps else None
        self.known: dict[bytes, Splits] = {}  # boosting often makes the same choice again

    def best(self, criterion: Criterion) -> Found:
        grid, offer, tolerance = self.tally, self.offer, criterion.tolerance()
        sums = grid.left_sums(criterion)
        gain = plain_gain = criterion.gain(sums, grid)
        if self.gaps:
            gain = np.fmax(gain, self.gaps.gain_on_left(criterion, sums))

        # Categories are put in order before the choice or, with twin slots, after it if one wins.
        needs_order, sides = offer.takes_subsets, NO_SIDES
        if offer.is_twin is not None or not needs_order:
            most, spot = grid.choose(gain, tolerance)
            if splits := self.known.get(choice := spot.tobytes()):
                return most, splits
            slot, node = grid.locate(spot)
            if needs_order:
                # A node with no cut at all points to its first slot, which has not won.
                won = offer.wants_order.take(slot)
                needs_order = np.count_nonzero(won) > 0 and most[won].max() >= 0
        if needs_order:
            self.levels = self.levels or LevelOrder(grid)
            order = self.levels.rescore(gain, criterion, sums)
            most, spot = grid.choose(gain, tolerance)
            if splits := self.known.get(choice := spot.tobytes() + order.tobytes()):
                return most, splits
            slot, node = grid.locate(spot)
            sides = self.levels.sides(slot, spot, order)

        splits = Splits(offer.column(slot, node), grid.rank(spot), grid.next_rank(spot), sides)
        if self.gaps:
            fine_on_right = plain_gain.take(spot) >= most - tolerance
            splits.sides = np.hstack((sides, self.gaps.sides(slot, most, fine_on_right)))
        else:
            self.known[choice] = splits
        return most, splits
