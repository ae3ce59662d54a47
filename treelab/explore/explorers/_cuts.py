"""Cuts that a student makes by hand, and the tree that they add up to."""

from collections import deque
from typing import Any

import numpy as np
import pandas as pd

from treelab.engine.table import midpoint
from treelab.models.columns import Column
from treelab.models.nodes import Node, Split

Path = tuple[bool, ...]  # The answers that lead from the root to a node.
Cuts = dict[Path, tuple[str, float]]  # The predictor and the cutoff at each node that splits.


def cutoffs(x: np.ndarray) -> np.ndarray:
    """Every cutoff worth trying: one between each value and the next."""
    values = np.unique(x)
    return midpoint(values[:-1], values[1:])


def rss(y: np.ndarray) -> float:
    return float(np.sum((y - y.mean()) ** 2))


def paths_of(tree: Any) -> list[Path]:
    """The path to each of a tree's nodes."""
    nodes, paths = tree.node_list_, list[Path]([()])
    for node in nodes[1:]:
        paths.append((*paths[node.parent], nodes[node.parent].left == node.id))
    return paths


def cuts_of(tree: Any) -> Cuts:
    pairs = zip(paths_of(tree), tree.node_list_, strict=True)
    return {path: (node.split.column, node.split.threshold) for path, node in pairs if node.split}


class HandTree:
    """A regression tree with the given cuts. The diagram and the partition can draw it."""

    def __init__(self, cuts: Cuts, X: pd.DataFrame, y: pd.Series) -> None:
        self.columns_, self.target_name_ = [Column(str(name), "number") for name in X], y.name
        self.node_list_: list[Node] = []
        self.members: list[np.ndarray] = []  # For each node, which rows are in it.
        outcome = y.to_numpy(float)
        waiting: deque[Any] = deque([((), None, "all rows", np.ones(len(y), bool))])
        while waiting:
            path, parent, rule, rows = waiting.popleft()
            here, own = len(self.node_list_), outcome[rows]
            left = right = split = None
            if path in cuts:
                name, cutoff = cuts[path]
                below = X[name].to_numpy(float) < cutoff
                gain = rss(own) - rss(outcome[rows & below]) - rss(outcome[rows & ~below])
                split = Split(name, cutoff, None, None, False, False, gain)
                left, right = here + len(waiting) + 1, here + len(waiting) + 2
                for yes in True, False:
                    condition = str(split.condition(yes))
                    waiting.append(((*path, yes), here, condition, rows & (below == yes)))
            place = here, parent, left, right, len(path), rule
            facts = len(own), rss(own), float(own.mean()), None
            self.node_list_.append(Node(*place, *facts, split, None if split else "not cut yet"))
            self.members.append(rows)

    def leaf_at(self, point: dict[str, float]) -> Node:
        node = self.node_list_[0]
        while node.split:
            yes = point[node.split.column] < node.split.threshold
            node = self.node_list_[(node.left if yes else node.right) or 0]
        return node
