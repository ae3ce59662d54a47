"""Every way to split every node of a level on some columns, and the best way for each node."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from treelab.engine.arrays import Floats, Ints, Spot
from treelab.engine.categories import LevelOrder
from treelab.engine.gaps import Gaps
from treelab.engine.impurity import TIE, Criterion, Cuts
from treelab.engine.level import Level
from treelab.engine.offer import Offer
from treelab.engine.routing import NO_SIDES
from treelab.engine.tally import tally

ABOVE_ZERO = 1e-300  # below the gain of any cut that is allowed


class Splits(NamedTuple):
    """One split for each of k nodes. It falls between the ranks `lower` and `upper`."""

    column: Ints
    lower: Ints
    upper: Ints
    sides: Ints  # where levels and missing values go: see routing.py


class Candidates:
    """The cuts of a tally. Building these needs the rows, but not their outcomes."""

    def __init__(self, offer: Offer, level: Level, min_leaf: int) -> None:
        self.offer, self.min_leaf, ranks = offer, min_leaf, offer.ranks(level)
        self.tally = grid = tally(ranks, level, offer)
        self.cuts = Cuts(grid.node, grid.left, grid.right, min_leaf, grid.ends_rank)
        self.gaps = Gaps(grid, ranks, level, offer, min_leaf) if offer.has_gaps else None
        self.known: dict[bytes, Splits] = {}

    def best(self, criterion: Criterion) -> tuple[Floats, Splits]:
        """Each node's best gain, which is zero if it has no cut, and the split that gives it."""
        grid, offer = self.tally, self.offer
        sums = grid.left_sums(criterion)
        gain = plain_gain = criterion.gain(sums, self.cuts)
        if self.gaps:
            gain = np.maximum(gain, self.gaps.gain_on_left(criterion, sums))

        # Categories are put in order before the choice or, with twin slots, after it if need be.
        order, needs_order = None, offer.takes_subsets
        if offer.is_twin is not None or not needs_order:
            most, enough, spot = self._choose(gain, criterion)
            key = spot[0].tobytes() + spot[1].tobytes()
            if key in self.known:  # boosting often makes the same choice again
                return most, self.known[key]
            if needs_order:  # only if a category won, in a node that has a cut at all
                won = offer.wants_order[grid.slot_and_rank(spot)[0], 0]
                needs_order = np.count_nonzero(most[won]) > 0
        if needs_order:
            if offer.is_twin is not None:
                gain *= grid.spread(~offer.is_twin)
            order, gain[self.levels.spot] = self.levels.score(criterion, sums, self.min_leaf)
            most, enough, spot = self._choose(gain, criterion)

        slot, lower = grid.slot_and_rank(spot)
        column, sides = offer.column(slot, criterion.level.nodes), NO_SIDES
        if order is not None:
            node, rank, side = self.levels.sides(slot, lower, order)
            sides = np.array((node, offer.table.code(column[node], rank), side))
        if self.gaps:
            sides = np.hstack((sides, self.gaps.sides(slot, most, plain_gain[spot] >= enough)))
        splits = Splits(column, lower, grid.next_rank(spot), sides)
        if sides is NO_SIDES:
            self.known[key] = splits
        return most, splits

    def _choose(self, gain: Floats, criterion: Criterion) -> tuple[Floats, Floats, Spot]:
        """Each node's greatest gain, the least that ties with it, and its first such spot."""
        most = self.tally.most(gain)
        enough = np.maximum(most - criterion.unit() * TIE, ABOVE_ZERO)
        return most, enough, self.tally.first(gain, enough)

    @cached_property
    def levels(self) -> LevelOrder:
        wanted, is_twin = self.offer.wants_order, self.offer.is_twin
        return LevelOrder(self.tally, wanted if is_twin is None else wanted & ~is_twin)
