"""Some columns that the nodes of a level are offered to split on. Each is called a *slot*."""

from functools import cached_property
from typing import Any

import numpy as np

from treelab.engine.arrays import Ints
from treelab.engine.level import Level
from treelab.engine.table import Table


class Offer:
    """`columns` is (slots, 1) if all nodes share them, or else (slots, k)."""

    def __init__(self, table: Table, columns: Ints) -> None:
        self.table, self.columns = table, columns
        self.is_shared = columns.shape[1] == 1
        self.widths = table.n_ranks[columns].max(axis=1)
        self.n_bins, self.widest = int(self.widths.sum()), int(self.widths.max())
        self.first_bin = (self.widths.cumsum() - self.widths)[:, None]
        self.takes_subsets = table.has_subsets and table.takes_subsets[columns].any()
        self.has_gaps = table.has_gaps and table.missing_rank[columns].max() >= 0
        self.neighbours: Any = None  # columns that lie side by side are a slice, which is quicker
        if self.is_shared and (np.diff(columns[:, 0]) == 1).all():
            self.neighbours = table.ranks[columns[0, 0] : columns[-1, 0] + 1]

    def ranks(self, level: Level) -> Ints:
        """(slots, m)"""
        if self.neighbours is None:
            first = self.columns * self.table.n_rows
            first = first if self.is_shared else first.take(level.node, axis=1)
            return self.table.ranks.take(first + level.row, mode="wrap")
        if level.row is self.table.all_rows:
            return self.neighbours
        return self.neighbours.take(level.row, axis=1, mode="wrap")

    def column(self, slot: Ints, node: Ints) -> Ints:
        return self.columns.take(slot if self.is_shared else slot * self.columns.shape[1] + node)

    @cached_property
    def bins(self) -> tuple[Ints, Ints]:
        """The slot and the rank of each bin, with the slots' bins laid end to end."""
        slot = np.arange(len(self.widths)).repeat(self.widths)
        return slot, np.arange(self.n_bins) - self.first_bin[slot, 0]

    @cached_property
    def all_bins(self) -> Ints:
        """(slots, n) the bin of every row of the table. Boosting wants them level after level."""
        return self.neighbours + self.first_bin

    @cached_property
    def level_bins(self) -> Ints | None:
        """The bins of categories with three levels, if no category here has more."""
        wanted = self.table.takes_subsets[self.columns[:, 0]]
        if self.is_shared and (self.widths[wanted] == 3).all():
            return wanted[self.bins[0]].nonzero()[0]
        return None
