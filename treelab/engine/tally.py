"""Adding up outcomes from left to right, along every column of every node at once."""

from typing import Any, Protocol

from treelab.engine.arrays import Bools, Floats, Ints, Spot
from treelab.engine.histogram import Histogram
from treelab.engine.impurity import Criterion
from treelab.engine.level import Level
from treelab.engine.offer import Offer
from treelab.engine.sorting import Sorted

BINS_PER_CELL = 1.2  # with more than this, scanning empty bins costs more than a sort


class Tally(Protocol):
    """Running sums laid out on a grid. A cut may follow each spot at which a rank ends."""

    node: Ints  # whose each position along the grid's last axis is
    ends_rank: Bools
    left: Floats  # the rows up to and including each spot, within its node and slot
    right: Floats

    def left_sums(self, criterion: Criterion) -> list[Floats]:
        """The sums of `criterion.centred` over the rows that `left` counts."""

    def spread(self, per_slot: Any) -> Any:
        """From (slots, k) or (slots, 1) to the grid."""

    def most(self, gain: Floats) -> Floats:
        """Each node's greatest gain."""

    def first(self, gain: Floats, enough: Floats) -> Spot:
        """Each node's first spot with enough gain, in the order of its columns or of their draw."""

    def spots(self, wanted: Bools) -> Spot:
        """Where ranks end in the `wanted` slots, in order along each slot of each node."""

    def slot_and_rank(self, spot: Spot) -> tuple[Ints, Ints]: ...

    def next_rank(self, spot: Spot) -> Ints:
        """The next rank that occurs in the node, above one spot for each node."""


def tally(ranks: Ints, level: Level, offer: Offer) -> Tally:
    # In a very small level only the number of numpy calls counts, and a histogram makes fewer.
    few_bins = level.k * offer.n_bins < BINS_PER_CELL * (ranks.size + 2000)
    return Histogram(ranks, level, offer) if few_bins else Sorted(ranks, level, offer)
