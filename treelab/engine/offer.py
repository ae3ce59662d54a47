"""Some columns that the nodes of a level are offered to split on. Each is called a *slot*."""

from functools import cached_property
from typing import Any

import numpy as np

from treelab.engine.arrays import FEW_ROWS, Bools, Ints
from treelab.engine.level import EVERY_ROW, Level
from treelab.engine.table import Table


class Offer:
    """`columns` is (slots, 1) if all nodes share them, or else (slots, k)."""

    root_ranks: Ints | None = None
    root_bins: Ints | None = None
    last_filled: Any = None  # see long_histogram.py

    def __init__(self, table: Table, columns: Ints, with_twins: bool = False) -> None:
        self.table, self.is_shared = table, columns.shape[1] == 1
        self.has_subsets = table.has_subsets and table.takes_subsets[columns].any()
        self.has_gaps = table.has_gaps and table.missing_rank[columns].max() >= 0
        self.own_ranks: Any = None  # (slots, n), where that is cheap to have
        if self.is_shared and (np.diff(columns[:, 0]) == 1).all():
            self.own_ranks = table.ranks[columns[0, 0] : columns[-1, 0] + 1]

        # Scanning three levels as a, b, c and again as b, a, c meets every subset. With such twin
        # slots, levels need sorting by their means only when a category turns out to win.
        self.is_twin: Bools | None = None
        if with_twins and self.has_subsets:
            twice = table.takes_subsets[columns[:, 0]]
            if (table.n_ranks[columns[twice]] == 3).all():
                columns = columns.repeat(1 + twice, axis=0)
                self.is_twin = np.diff(columns, axis=0, prepend=-1) == 0
                ranks = table.ranks[columns[:, 0]]
                self.own_ranks = np.where(self.is_twin & (ranks < 2), 1 - ranks, ranks)

        self.columns, self.n_slots = columns, len(columns)
        self.widths = table.n_ranks[columns].max(axis=1)
        self.n_bins = int(self.widths.sum())
        self.rank_bits = int(self.widths.max() - 1).bit_length()
        self.first_bin = self.widths.cumsum() - self.widths

    def remember(self, roots: Level) -> None:
        """Look up the roots' rows once and for all. Boosting wants them level after level."""
        self.root_ranks = self.ranks(roots).astype(np.intp)
        if len(roots.row) < FEW_ROWS:
            self.root_bins = self.bins(roots)

    def ranks(self, level: Level) -> Ints:
        """(slots, m)"""
        if level.place is EVERY_ROW and self.root_ranks is not None:
            return self.root_ranks
        if self.own_ranks is not None:
            return self.own_ranks.take(level.row, axis=1, mode="wrap")
        first = self.columns * self.table.n_rows
        if self.is_shared:
            return self.table.ranks.take(first + level.row, mode="wrap")
        cell = first.take(level.node, axis=1, mode="wrap")
        cell += level.row
        return self.table.ranks.take(cell, mode="wrap")

    def bins(self, level: Level) -> Ints:
        """(m, slots) each row's bins, with those of the slots laid end to end."""
        if self.root_bins is None:
            return np.add(self.ranks(level).T, self.first_bin, order="C")
        if isinstance(level.place, slice):
            return self.root_bins
        return self.root_bins.take(level.place, axis=0)

    def column(self, slot: Ints, node: Ints) -> Ints:
        return self.columns.take(slot if self.is_shared else slot * self.columns.shape[1] + node)

    @cached_property
    def slot_of_bin(self) -> Ints:
        return np.arange(self.n_slots).repeat(self.widths)

    @cached_property
    def rank_of_bin(self) -> Ints:
        rank = np.arange(self.n_bins) - self.first_bin[self.slot_of_bin]
        return rank.astype(self.table.ranks.dtype)

    @cached_property
    def last_bin(self) -> Ints:
        """For each bin, the last of its slot."""
        return (self.first_bin + self.widths - 1)[self.slot_of_bin]

    @cached_property
    def takes_subsets(self) -> Bools:
        """Which of `columns` are categories with three or more levels."""
        return self.table.takes_subsets[self.columns]
