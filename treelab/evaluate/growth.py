"""A tree's error at every size that it passes through when the best splits are made first."""

from heapq import heappop, heappush
from typing import Any

import numpy as np


def errors_by_size(tree: Any, X: Any, y: Any) -> np.ndarray:
    """The RMSE, or error rate, that `max_leaf_nodes` = 1, 2, 3 … would give, from one fit."""
    nodes, truth = tree.node_list_, np.asarray(y)
    has_classes = nodes[0].shares is not None
    values = np.array([node.value for node in nodes], object if has_classes else float)
    parents = np.array([-1, *(node.parent for node in nodes[1:])])

    # Walk each row from its leaf to the root, to find what every node would lose as a leaf.
    loss, at = np.zeros(len(nodes)), tree.apply(X)
    while len(at):
        own = values[at] != truth if has_classes else (values[at] - truth.astype(float)) ** 2
        loss += np.bincount(at, own, len(nodes))
        at, truth = parents[at[at > 0]], truth[at > 0]

    # Add up from the whole tree backwards, so that a perfect fit comes out as exactly zero.
    whole = sum(loss[node.id] for node in nodes if not node.split)
    gains = [loss[node.id] - loss[node.left] - loss[node.right] for node in _best_first(nodes)]
    means = np.maximum(np.cumsum([whole, *reversed(gains)])[::-1], 0) / len(y)
    return means if has_classes else np.sqrt(means)


def _best_first(nodes: list[Any]) -> list[Any]:
    """The nodes that split: always the largest gain on offer next, or the oldest of equals."""
    order: list[Any] = []
    waiting: list[tuple[float, int, int]] = []
    offered = [nodes[0]]
    while True:
        for node in offered:
            if node.split:
                share = round(node.split.gain / nodes[0].impurity, 12)
                heappush(waiting, (-share, len(order), node.id))
        if not waiting:
            return order
        order.append(best := nodes[heappop(waiting)[-1]])
        offered = [nodes[best.left], nodes[best.right]]
