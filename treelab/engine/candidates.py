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
SORT_OVERHEAD = 2000  # a sort's extra numpy calls take as long as this many cells


class Candidates:
    """The cuts of a tally. They depend only on the rows, so they serve for other outcomes too.

    Boosting often chooses the same spots again, so `known` keeps the splits that each choice gave.
    Not so with gaps, whose side depends on the outcomes as well.
    """

    categories: LevelOrder | None = None

    def __init__(self, offer: Offer, criterion: Criterion, reciprocal: Floats) -> None:
        level, m = criterion.level, len(criterion.level.row)
        kind: type[Histogram | Sorted] = Sorted
        if level.k * offer.n_bins < BINS_PER_CELL * (m * offer.n_slots + SORT_OVERHEAD):
            kind = Histogram if m < FEW_ROWS else LongHistogram
        self.offer, self.tally = offer, kind(criterion, offer, reciprocal)
        self.gaps = Gaps(self.tally, level) if offer.has_gaps else None
        self.known: dict[bytes, Splits] = {}

    def best(self, criterion: Criterion) -> Found:
        tally, offer, tolerance = self.tally, self.offer, criterion.tolerance()
        sums = tally.left_sums(criterion)
        gain = plain_gain = criterion.gain(sums, tally)
        if self.gaps:
            gain = np.fmax(gain, self.gaps.gain_on_left(criterion, sums))

        # Categories are put in order before the choice or, with twin slots, after it if one wins.
        needs_order, sides = offer.has_subsets, NO_SIDES
        if offer.is_twin is not None or not needs_order:
            most, spot = tally.choose(gain, tolerance)
            if splits := self.known.get(choice := spot.tobytes()):
                return most, splits
            slot, node = tally.locate(spot)
            if needs_order:
                # A node with no cut at all points to its first slot, which has not won.
                won = offer.takes_subsets.take(slot)
                needs_order = np.count_nonzero(won) > 0 and most[won].max() >= 0
        if needs_order:
            self.categories = self.categories or LevelOrder(tally)
            order = self.categories.rescore(gain, criterion, sums)
            most, spot = tally.choose(gain, tolerance)
            if splits := self.known.get(choice := spot.tobytes() + order.tobytes()):
                return most, splits
            slot, node = tally.locate(spot)
            sides = self.categories.sides(slot, spot, order)

        splits = Splits(offer.column(slot, node), tally.rank(spot), tally.next_rank(spot), sides)
        if self.gaps:
            fine_on_right = plain_gain.take(spot) >= most - tolerance
            splits.sides = np.hstack((sides, self.gaps.sides(slot, most, fine_on_right)))
        else:
            self.known[choice] = splits
        return most, splits
