"""Every way to split every node of a level on some columns, and the best way for each node."""

from typing import NamedTuple

import numpy as np

from treelab.engine.arrays import Floats, Ints, ranges
from treelab.engine.categories import LevelOrder
from treelab.engine.chance import ticket
from treelab.engine.impurity import TIE, Criterion, Cuts
from treelab.engine.level import Level
from treelab.engine.routing import LEFT, NO_SIDES, RIGHT
from treelab.engine.table import MISSING, Table
from treelab.engine.tally import tally


class Splits(NamedTuple):
    """One split for each of k nodes. It falls between the ranks `lower` and `upper`."""

    gain: Floats  # in the criterion's own units
    column: Ints
    lower: Ints
    upper: Ints
    sides: Ints  # where levels and missing values go: see routing.py


class Candidates:
    """A cut after each entry of a tally. Building these needs the rows but not their outcomes.

    `columns` is (1, slots) if all nodes share them, or else (k, slots).
    """

    def __init__(self, table: Table, level: Level, columns: Ints, min_leaf: int) -> None:
        self.table, self.seed, self.min_leaf = table, level.seed, min_leaf
        k, slots = len(level.size), columns.shape[1]
        offset = columns.T * table.n_rows
        ranks = table.ranks.take(
            (offset if len(columns) == 1 else level.spread(offset)) + level.row
        )
        self.width = int(table.n_ranks[columns].max())
        self.tally = tally(ranks, level, self.width)

        self.column = (columns.repeat(k, axis=0) if len(columns) == 1 else columns).ravel()
        self.run = self.tally.key // self.width
        n = level.n.repeat(slots)
        right = np.add.accumulate(n).take(self.run) - self.tally.running_count
        self.cuts = Cuts(self.run // slots, n.take(self.run) - right, right, min_leaf)
        edges = np.concatenate((BEFORE_FIRST, (right == 0).nonzero()[0])) + 1
        self.run_start, self.run_length = edges[:-1], edges[1:] - edges[:-1]
        self.node_start = edges[:-1:slots]

        self.categories = self.gaps = None
        is_category = table.is_category[self.column]
        if len(runs := (is_category & (self.run_length > 2)).nonzero()[0]):
            self.categories = LevelOrder(self.run_start[runs], self.run_length[runs], self.cuts)
        if np.count_nonzero(table.has_missing):
            top = self.rank(edges[1:] - 1) == table.n_ranks[self.column] - 1
            self.has_gap = top & table.has_missing[self.column] & ~is_category
            self.gaps = self.has_gap.nonzero()[0]

    def rank(self, entry: Ints) -> Ints:
        return self.tally.key.take(entry, mode="clip") % self.width

    def best(self, criterion: Criterion, centred: list[Ints]) -> Splits:
        sums = [self.tally.running(outcome) for outcome in centred]
        gain = criterion.gain(sums, self.cuts)
        tolerance = criterion.unit() * TIE
        order = missing_left = None
        if self.categories:
            order, gain[self.categories.entry] = self.categories.score(
                criterion, sums, self.min_leaf
            )
        if self.gaps is not None and len(self.gaps):
            missing_left = self._try_missing_on_left(criterion, sums, gain, tolerance)

        most = np.maximum.reduceat(gain, self.node_start)
        tied = (gain >= (most - tolerance).take(self.cuts.node)).nonzero()[0]
        entry = self._break_ties(tied)
        column = self.column[self.run[entry]]
        sides = self._level_sides(entry, column, order)
        if missing_left is not None:
            node = self.has_gap[self.run[entry]].nonzero()[0]
            side = np.where(missing_left[entry[node]], LEFT, RIGHT)
            sides = np.hstack((sides, (node, np.full_like(node, MISSING), side)))
        return Splits(most, column, self.rank(entry), self.rank(entry + 1), sides)

    def _break_ties(self, tied: Ints) -> Ints:
        """Each node's first tied entry, in the order of its columns or of their random draw."""
        first = tied.searchsorted(self.node_start)
        if self.seed is None:
            return tied[first]
        draw = ticket(self.seed[self.cuts.node[tied]], self.column[self.run[tied]])
        draw_then_entry = (draw >> 33 << 32).view(np.int64) | tied
        return np.minimum.reduceat(draw_then_entry, first) & 0xFFFFFFFF

    def _try_missing_on_left(
        self, criterion: Criterion, sums: list[Ints], gain: Floats, tolerance: Floats
    ) -> Ints:
        """Missing values rank last, so they were on the right. Raise `gain` where left is better."""
        start, present = self.run_start[self.gaps], self.run_length[self.gaps] - 1
        entry, last = ranges(start, present), (start + present - 1).repeat(present)
        node, missing = self.cuts.node[entry], self.cuts.right[last]
        left, right = self.cuts.left[entry] + missing, self.cuts.right[entry] - missing
        # A run adds up to zero, so its missing rows add up to minus all the others.
        moved = [running[entry] - running[last] for running in sums]
        other = criterion.gain(moved, Cuts(node, left, right, self.min_leaf))
        better = other > gain[entry] + np.broadcast_to(tolerance, len(self.node_start))[node]
        gain[entry[better]] = other[better]
        missing_left = np.zeros(len(gain), bool)
        missing_left[entry[better]] = True
        return missing_left

    def _level_sides(self, entry: Ints, column: Ints, order: Ints | None) -> Ints:
        """For splits on a category: the levels up to the chosen entry go left."""
        node = self.table.is_category[column].nonzero()[0]
        if not len(node):
            return NO_SIDES
        run = self.run[entry[node]]
        place = ranges(self.run_start[run], self.run_length[run])
        node = node.repeat(self.run_length[run])
        side = np.where(place <= entry[node], LEFT, RIGHT)
        if self.categories:
            stands_at = np.arange(len(self.run))
            stands_at[self.categories.entry] = self.categories.entry[order]
            place = stands_at[place]
        return np.array((node, self.table.code(column[node], self.rank(place)), side))


BEFORE_FIRST = np.array([-1])
