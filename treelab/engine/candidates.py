"""Every way to split every node of a level on some columns, and the best way for each node."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from treelab.engine.arrays import Floats, Ints
from treelab.engine.categories import LevelOrder
from treelab.engine.gaps import Gaps
from treelab.engine.histogram import Histogram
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
        grid, order = self.tally, None
        sums = grid.left_sums(criterion)
        gain = plain_gain = criterion.gain(sums, self.cuts)
        if self.gaps:
            gain = np.maximum(gain, self.gaps.gain_on_left(criterion, sums))
        most, tolerance = grid.most(gain), criterion.unit() * TIE
        enough = np.maximum(most - tolerance, ABOVE_ZERO)
        if self.offer.takes_subsets and self._subset_may_win(criterion, sums, enough):
            order, gain[self.levels.spot] = self.levels.score(criterion, sums, self.min_leaf)
            most = grid.most(gain)
            enough = np.maximum(most - tolerance, ABOVE_ZERO)

        spot = grid.first(gain, enough)
        key = spot[0].tobytes() + spot[1].tobytes()
        if order is None and key in self.known:  # boosting often makes the same choice again
            return most, self.known[key]
        (slot, lower), nodes = grid.slot_and_rank(spot), np.arange(len(most))
        column, sides = self.offer.column(slot, nodes), NO_SIDES
        if order is not None:
            node, rank, side = self.levels.sides(slot, lower, order)
            sides = np.array((node, self.offer.table.code(column[node], rank), side))
        if self.gaps:
            sides = np.hstack((sides, self.gaps.sides(slot, most, plain_gain[spot] >= enough)))
        splits = Splits(column, lower, grid.next_rank(spot), sides)
        if sides is NO_SIDES:
            self.known[key] = splits
        return most, splits

    @cached_property
    def levels(self) -> LevelOrder:
        return LevelOrder(self.tally, self.offer.table.takes_subsets[self.offer.columns])

    def _subset_may_win(self, criterion: Criterion, sums: list[Any], enough: Floats) -> bool:
        """Of three levels, every subset is one against the rest, which is quick to rule out."""
        if self.one_against_rest is not None:
            cell, before, cuts = self.one_against_rest
            alone = [left.T.take(cell) - left.T.take(before) for left in sums]
            if not np.count_nonzero(criterion.gain(alone, cuts) >= enough[cuts.node]):
                return False
        return len(self.levels.node) > 0

    @cached_property
    def one_against_rest(self) -> tuple[Ints, Ints, Cuts] | None:
        """Each level's cell in the histogram, the cell before it, and its cut from the rest."""
        grid, bins = self.tally, self.offer.level_bins
        if bins is None or not isinstance(grid, Histogram) or len(grid.node) > 32:
            return None
        node = grid.node.repeat(len(bins))
        cell = (grid.node[:, None] * self.offer.n_bins + bins).ravel()
        count = grid.count.T.take(cell)
        return cell, cell - 1, Cuts(node, count, grid.left[-1][node] - count, 1)
