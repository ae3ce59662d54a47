"""Randomness by hashing.

A generator's next number depends on how many were drawn before it. A hash of (seed, tree, path to
the node, column) does not, so tree b is the same whatever else is grown beside it.
"""

import numpy as np

from treelab.engine.arrays import Ints, Seeds


def derive(seed: Seeds, label: Ints) -> Seeds:
    """A new seed for each pair of seed and label, by Steele, Lea and Flood's SplitMix64."""
    mixed = seed + (label.astype(np.uint64) + 1) * 0x9E3779B97F4A7C15
    for shift, multiplier in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed ^= mixed >> shift
        mixed *= multiplier
    return mixed ^ (mixed >> 31)


def tree_seeds(seed: int, trees: Ints) -> Seeds:
    return derive(derive(np.array([seed], np.uint64), np.array([0])), trees)


def lottery(seeds: Seeds, n: int) -> Seeds:
    """(len(seeds), n) tickets. Labels count down from -2, clear of those that name a child."""
    return ticket(seeds[:, None], np.arange(n))


def ticket(seed: Seeds, holder: Ints) -> Seeds:
    return derive(seed, -2 - holder)


def bootstrap_counts(seeds: Seeds, n: int) -> Ints:
    """(len(seeds), n): how often each row comes up in n draws with replacement."""
    rows = ((lottery(~seeds, n) >> 32) * n >> 32).astype(np.intp)
    rows += n * np.arange(len(seeds))[:, None]
    return np.bincount(rows.ravel(), minlength=rows.size).reshape(rows.shape)


def winners(tickets: Seeds, how_many: int) -> Ints:
    """The holders of the lowest tickets in each row: a draw without replacement."""
    return np.argpartition(tickets, how_many - 1, axis=1)[:, :how_many]
