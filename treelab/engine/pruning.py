"""Weakest-link pruning: the subtrees that minimise cost + alpha · leaves."""

import numpy as np

from treelab.engine.arrays import Floats, Ints
from treelab.engine.impurity import TIE, Entropy
from treelab.engine.trees import Stop, Trees


def node_cost(trees: Trees, cost: str) -> Floats:
    """Each node's cost as a leaf: RSS or, for classes, its "deviance" or its "error" count."""
    if trees.value.ndim == 1:
        return trees.impurity
    counts = np.rint(trees.value * trees.rows[:, None])
    if cost == "error":
        return trees.rows - counts.max(axis=1)
    return Entropy.of_counts(counts.T, trees.rows)


def collapse_alphas(trees: Trees, cost: Floats) -> Floats:
    """For each node, the alpha from which it no longer splits.

    Cutting one weakest link at a time would take a pass for every leaf. Instead, work upwards. A
    split pays for itself while its gain is above alpha, and a weak split is carried by stronger
    ones below it, so that they stand or fall as one *branch* whose strength is its mean gain.
    """
    alpha, parent = np.zeros(len(cost)), np.zeros(len(cost), np.intp)
    levels = list(trees.inner_levels())
    owner, gain, splits = np.empty(0, np.intp), np.empty(0), np.empty(0)  # one item a branch
    for nodes in reversed(levels):
        parent[trees.children[nodes]] = np.arange(len(nodes))[:, None]
        place, strength = parent[owner], gain / splits
        own_gain = trees.gain(cost, nodes)
        # Pool each node with the branches that are stronger than the pool. Pooling raises the
        # bar, so repeat until no branch drops out.
        pooled = np.flatnonzero(strength > own_gain[place])
        while True:
            pool_gain = own_gain + np.bincount(place[pooled], gain[pooled], len(nodes))
            pool_splits = 1 + np.bincount(place[pooled], splits[pooled], len(nodes))
            stays = strength[pooled] > (pool_gain / pool_splits)[place[pooled]]
            if stays.all():
                break
            pooled = pooled[stays]
        alpha[nodes] = pool_gain / pool_splits
        owner = np.concatenate((nodes[np.delete(place, pooled)], nodes))
        gain = np.concatenate((np.delete(gain, pooled), pool_gain))
        splits = np.concatenate((np.delete(splits, pooled), pool_splits))
    for nodes in levels:  # no split outlasts its parent
        below = trees.children[nodes]
        alpha[below] = np.minimum(alpha[below], alpha[nodes, None])
    return alpha


def pruned(trees: Trees, alphas: Floats, alpha: Floats | float) -> Trees:
    """`alphas` comes from `collapse_alphas`. `alpha` is one number, or one for each tree."""
    bar = np.zeros(len(alphas))
    bar[trees.root] = np.multiply(alpha, 1 + TIE)
    for nodes in trees.inner_levels():
        bar[trees.children[nodes]] = bar[nodes, None]
    return trees.collapsed(np.flatnonzero((alphas <= bar) & ~trees.is_leaf), Stop.PRUNED)


def leaves_after_pruning(trees: Trees, alphas: Floats, alpha: Floats, leaf: Ints) -> Ints:
    """Where rows that reach `leaf` (trees, n) stop under each `alpha` (trees, A): (trees, A, n)."""
    parent, levels = np.arange(len(alphas)), list(trees.inner_levels())
    for nodes in levels:
        parent[trees.children[nodes]] = nodes[:, None]
    stops, bar = leaf[:, None].repeat(alpha.shape[1], axis=1), alpha[..., None] * (1 + TIE)
    for _ in levels:  # alphas only rise on the way up, so the last ancestor under the bar is it
        leaf = parent[leaf]
        np.copyto(stops, leaf[:, None], where=alphas[leaf][:, None] <= bar)
    return stops


def pruning_path(tree: Trees, cost: Floats, alphas: Floats) -> tuple[Floats, Ints, Floats]:
    """Alpha, leaves and cost of each subtree of one compact tree, from itself to its root."""
    inner = np.flatnonzero(~tree.is_leaf)
    inner = inner[np.argsort(alphas[inner])]
    alpha = alphas[inner]
    ends_step = np.flatnonzero(alpha * (1 + TIE) < np.append(alpha[1:], np.inf))
    lost = tree.gain(cost, inner).cumsum()[ends_step]
    return (
        np.append(0.0, alpha[ends_step]),
        len(inner) + 1 - np.append(0, ends_step + 1),
        cost[tree.is_leaf].sum() + np.append(0.0, lost),
    )
