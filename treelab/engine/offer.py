"""Some columns that the nodes of a level are offered to split on. Each is called a *slot*."""

from functools import cached_property
from typing import Any

import numpy as np

from treelab.engine.arrays import Bools, Ints
from treelab.engine.level import Level
from treelab.engine.table import Table


class Offer:
    """`columns` is (slots, 1) if all nodes share them, or else (slots, k)."""

    def __init__(self, table: Table, columns: Ints, with_twins: bool = False) -> None:
        self.table, self.is_shared = table, columns.shape[1] == 1
        self.takes_subsets = table.has_subsets and table.takes_subsets[columns].any()
        self.has_gaps = table.has_gaps and table.missing_rank[columns].max() >= 0
        self.own_ranks: Any = None  # (slots, n), where that is cheap to have
        if self.is_shared and (np.diff(columns[:, 0]) == 1).all():
            self.own_ranks = table.ranks[columns[0, 0] : columns[-1, 0] + 1]

        # Scanning three levels as a, b, c and again as b, a, c meets every subset. With such twin
        # slots, levels need sorting by their means only when a category turns out to win.
        self.is_twin: Bools | None = None
        if with_twins and self.takes_subsets:
            twice = table.takes_subsets[columns[:, 0]]
            if (table.n_ranks[columns[twice]] == 3).all():
                columns = columns.repeat(1 + twice, axis=0)
                self.is_twin = np.diff(columns, axis=0, prepend=-1) == 0
                ranks = table.ranks[columns[:, 0]]
                self.own_ranks = np.where(self.is_twin & (ranks < 2), 1 - ranks, ranks)

        self.columns, self.widths = columns, table.n_ranks[columns].max(axis=1)
        self.n_bins, self.widest = int(self.widths.sum()), int(self.widths.max())
        self.first_bin = (self.widths.cumsum() - self.widths)[:, None]

    def ranks(self, level: Level) -> Ints:
        """(slots, m)"""
        if self.own_ranks is None:
            first = self.columns * self.table.n_rows
            first = first if self.is_shared else first.take(level.node, axis=1)
            return self.table.ranks.take(first + level.row, mode="wrap")
        if level.row is self.table.all_rows:
            return self.own_ranks
        return self.own_ranks.take(level.row, axis=1, mode="wrap")

    def column(self, slot: Ints, node: Ints) -> Ints:
        return self.columns.take(slot if self.is_shared else slot * self.columns.shape[1] + node)

    @cached_property
    def bins(self) -> tuple[Ints, Ints]:
        """The slot and the rank of each bin, with the slots' bins laid end to end."""
        slot = np.arange(len(self.widths)).repeat(self.widths)
        return slot, np.arange(self.n_bins) - self.first_bin[slot, 0]

    @cached_property
    def wants_order(self) -> Bools:
        """Which of `columns` are categories with three or more levels."""
        return self.table.takes_subsets[self.columns]

    @cached_property
    def all_bins(self) -> Ints:
        """(slots, n) the bin of every row of the table. Boosting wants them level after level."""
        return self.own_ranks + self.first_bin
