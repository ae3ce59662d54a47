"""Adding up outcomes from left to right, along every column of every node at once."""

from typing import Any

import numpy as np

from treelab.engine.arrays import Bools, Floats, Ints, Seeds
from treelab.engine.chance import ticket
from treelab.engine.cuts import Cuts
from treelab.engine.impurity import Criterion
from treelab.engine.offer import Offer


class Tally(Cuts):
    """Running sums laid out on a grid. A *spot* is a position in the flattened grid.

    There is a cut after each spot. `left` counts the rows up to and including it, within its node
    and slot.
    """

    offer: Offer
    seed: Seeds | None
    start: Ints  # each node's first spot, which is in the first slot

    def left_sums(self, criterion: Criterion) -> list[Floats]:
        """The sums of `criterion.centred` over the rows that `left` counts."""
        raise NotImplementedError

    def choose(self, gain: Floats, tolerance: Floats) -> tuple[Floats, Ints]:
        """Each node's greatest gain, and its first spot that comes within `tolerance` of that."""
        raise NotImplementedError

    def ends_rank(self) -> Bools:
        """Where the rows of a rank end."""
        raise NotImplementedError

    def spread(self, per_slot: Any) -> Any:
        """From (slots, k) or (slots, 1) to the grid."""
        raise NotImplementedError

    def locate(self, spot: Ints) -> tuple[Ints, Ints]:
        """The slot and the node."""
        raise NotImplementedError

    def rank(self, spot: Ints) -> Ints:
        raise NotImplementedError

    def next_rank(self, spot: Ints) -> Ints:
        """The next rank that occurs in the node."""
        raise NotImplementedError

    def first(self, tied: Bools) -> Ints:
        """Each node's first tied spot, in the order of its columns or of their draw."""
        spot = tied.ravel().nonzero()[0]
        slot, node = self.locate(spot)
        if self.seed is not None:  # 30 bits of draw go above 32 of spot, and so count for more
            draw = ticket(self.seed[node], self.offer.column(slot, node))
            spot |= (draw >> 34 << 32).view(np.int64)
        first = self.start + (1 << 62)  # for a node with no cut: any tied spot is less
        np.minimum.at(first, node, spot)
        return first & 0xFFFFFFFF
