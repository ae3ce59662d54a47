"""Fitted trees, as flat arrays with one item for each node."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import product
from typing import NamedTuple

import numpy as np

from treelab.engine.arrays import BATCH_CELLS, Bools, Floats, Ints
from treelab.engine.routing import Router
from treelab.engine.table import Points


class Stop(IntEnum):
    """Why a node is a leaf."""

    NONE = 0
    PURE = 1
    IDENTICAL_ROWS = 2
    MAX_DEPTH = 3
    MIN_SAMPLES_SPLIT = 4
    MIN_SAMPLES_LEAF = 5
    MINDEV = 6
    MAX_LEAF_NODES = 7
    PRUNED = 8


Stops = list[tuple[Ints, Stop]]  # some nodes, and why they are leaves


@dataclass(frozen=True)
class Trees:
    """Some trees that share their arrays. Only nodes that can be reached from `root` count."""

    root: Ints
    children: Ints  # (nodes, 2); a leaf is its own child, so rows that arrive there stay
    column: Ints
    threshold: Floats
    rows: Ints
    value: Floats  # (nodes,) or (nodes, K)
    impurity: Floats
    stop: Ints
    sides: Ints  # see routing.py

    def __len__(self) -> int:
        return len(self.root)

    def __getitem__(self, which: slice | Ints) -> "Trees":
        return replace(self, root=self.root[which])

    @property
    def is_leaf(self) -> Bools:
        return self.stop != Stop.NONE

    def inner_levels(self) -> Iterator[Ints]:
        """The nodes that split, a depth at a time from the roots down, each from left to right."""
        nodes = self.root
        while len(nodes := nodes.compress(self.stop.take(nodes) == Stop.NONE.value)):
            yield nodes
            nodes = self.children.take(nodes, axis=0).ravel()

    def gain(self, cost: Floats, nodes: Ints) -> Floats:
        """How far the splits at `nodes` lower some cost. Rounding noise counts as nothing."""
        left, right = self.children[nodes].T
        gain = cost[nodes] - cost[left] - cost[right]
        return np.where(gain > 1e-12 * cost[nodes], gain, 0.0)

    def collapsed(self, nodes: Ints, why: Stop) -> "Trees":
        children, stop = self.children.copy(), self.stop.copy()
        children[nodes], stop[nodes] = nodes[:, None], why
        return replace(self, children=children, stop=stop)

    def compact(self) -> "Trees":
        """A copy with only the nodes that count, numbered from 0 in breadth-first order."""
        below = (self.children.take(nodes, axis=0).ravel() for nodes in self.inner_levels())
        old = np.concatenate([self.root, *below], dtype=np.intp)
        new = np.full(len(self.stop), -1, np.int32)
        new[old] = np.arange(len(old))
        sides = np.vstack((new[self.sides[0]], self.sides[1:]))
        kept = (self.column, self.threshold, self.rows, self.value, self.impurity, self.stop)
        column, threshold, rows, value, impurity, stop = (field.take(old, axis=0) for field in kept)
        children, sides = new.take(self.children.take(old, axis=0)), sides[:, sides[0] >= 0]
        return Trees(
            new[self.root], children, column, threshold, rows, value, impurity, stop, sides
        )

    def router(self, points: Points) -> Router:
        """No row goes right at a leaf."""
        is_leaf = self.is_leaf
        threshold = np.where(is_leaf, np.nan, self.threshold)
        router = Router(points.values, self.column.astype(np.intp), threshold)
        if points.codes is not None:
            left, right = self.rows.take(self.children.T)
            router.follow_sides(points, self.sides[:, ~is_leaf[self.sides[0]]], right > left)
            router.push_in_advance()
        return router

    def leaves(self, points: Points) -> Iterator[tuple[slice, slice, Ints]]:
        """Some trees, some rows, and the leaf of each of those rows in each of those trees."""
        router, is_inner = self.router(points), ~self.is_leaf
        left_child = self.children[:, 0].astype(np.intp)

        def walk(node: Ints, row: Ints, steps: int) -> Ints:
            for _ in range(steps):
                right = router.goes_right(node, row)
                node = left_child.take(node, mode="wrap")
                node += right
            return node

        # Setting aside the rows that have arrived costs as much as a step, so wait until most have.
        depths = (self.rows[nodes].sum() for nodes in self.inner_levels())
        usual_depth = sum(2 * inner > self.rows[self.root].sum() for inner in depths)
        for trees, rows in tiles(len(self), points.n_rows):
            root, row = self.root[trees].astype(np.intp), np.arange(rows.start, rows.stop)
            node, row = root.repeat(len(row)), np.tile(row, len(root))
            leaf = walk(node, row, usual_depth)
            walker = is_inner.take(leaf, mode="wrap").nonzero()[0]
            node, row = leaf.take(walker), row.take(walker)
            while len(walker):
                leaf[walker] = node = walk(node, row, 2)
                walking = is_inner.take(node, mode="wrap").nonzero()[0]
                node, row, walker = node.take(walking), row.take(walking), walker.take(walking)
            yield trees, rows, leaf.reshape(len(root), -1)

    def apply(self, points: Points) -> Ints:
        """(trees, n) leaves."""
        leaves = np.empty((len(self), points.n_rows), np.intp)
        for trees, rows, leaf in self.leaves(points):
            leaves[trees, rows] = leaf
        return leaves


def tiles(n_trees: int, n_rows: int) -> Iterator[tuple[slice, slice]]:
    """Few trees and few rows at a time, so that both stay in the processor's cache."""
    walkers = BATCH_CELLS // 2
    tree_step = min(n_trees, max(8, walkers // n_rows))
    row_step = max(1, walkers // tree_step)
    for tree, row in product(range(0, n_trees, tree_step), range(0, n_rows, row_step)):
        yield slice(tree, tree + tree_step), slice(row, min(row + row_step, n_rows))


class Term(NamedTuple):
    """Trees that add `value` (nodes, outputs) to some of a model's `outputs`."""

    trees: Trees
    value: Floats
    outputs: slice = slice(None)
