"""Randomness by hashing.

A generator's next number depends on how many were drawn before it. A hash of (seed, tree, path to
the node, column) does not, so tree b is the same whatever else is grown beside it.
"""

import numpy as np

from treelab.engine.arrays import Bools, Ints, Seeds
from treelab.limits import MAX_COLUMNS


def derive(seed: Seeds, label: Ints) -> Seeds:
    """A new seed for each pair of seed and label, by Steele, Lea and Flood's SplitMix64."""
    mixed = seed + (label.astype(np.uint64) + 1) * 0x9E3779B97F4A7C15
    for shift, multiplier in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed ^= mixed >> shift
        mixed *= multiplier
    return mixed ^ (mixed >> 31)


def tree_seeds(seed: int, trees: Ints) -> Seeds:
    return derive(derive(np.array([seed], np.uint64), np.array([0])), trees)


def child_seeds(seed: Seeds) -> Seeds:
    """Each seed's left and right child, in turn."""
    return np.column_stack(tuple(derive(seed, np.array([[0], [1]])))).ravel()


def row_tickets(seeds: Seeds, n: int) -> Seeds:
    """(len(seeds), n) random numbers. Their labels count down, clear of a child's 0 and 1."""
    return derive(~seeds[:, None], -2 - np.arange(n))


def bootstrap_counts(seeds: Seeds, n: int) -> Ints:
    """(len(seeds), n): how often each row comes up in n draws with replacement."""
    rows = ((row_tickets(seeds, n) >> 32) * n >> 32).astype(np.intp)
    rows += n * np.arange(len(seeds))[:, None]
    return np.bincount(rows.ravel(), minlength=rows.size).reshape(rows.shape)


COLUMN_KEYS = derive(np.zeros(1, np.uint64), np.arange(MAX_COLUMNS)) | 1


def ticket(seed: Seeds, column: Ints) -> Seeds:
    """A column's place in a node's draw. The seed is well mixed, so one product is enough."""
    return seed * COLUMN_KEYS.take(column)


def draw_columns(seeds: Seeds, p: int, how_many: int, last: Bools | None = None) -> Ints:
    """(how_many, len(seeds)): the columns with the lowest tickets. Those marked `last` wait."""
    columns, low = np.arange(p, dtype=np.uint32)[:, None], (1 << p.bit_length()) - 1
    draws = (ticket(seeds, columns) >> 33).astype(np.uint32)
    draws &= ~np.uint32(low)
    draws |= columns
    draws = draws.T.copy()
    if last is not None:
        draws[last] |= 1 << 31
    draws.sort(axis=1)
    return np.bitwise_and(draws[:, :how_many].T, low, dtype=np.intp, order="C")
