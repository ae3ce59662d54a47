"""A split for each node of a level, and the better of two such."""

from dataclasses import dataclass

import numpy as np

from treelab.engine.arrays import Bools, Floats, Ints
from treelab.engine.chance import ticket
from treelab.engine.impurity import Criterion


@dataclass(slots=True)
class Splits:
    """One split for each of k nodes. It falls between the ranks `lower` and `upper`."""

    column: Ints
    lower: Ints
    upper: Ints
    sides: Ints  # where levels and missing values go: see routing.py

    def key(self) -> bytes:
        """Splits of one level that have the same key divide its rows in the same way."""
        return self.column.tobytes() + self.lower.tobytes() + self.sides.tobytes()

    def select(self, wanted: Bools) -> "Splits":
        """The splits of just these nodes."""
        nodes = wanted.nonzero()[0]
        sides = self.sides.compress(wanted.take(self.sides[0]), axis=1)
        sides[0] = nodes.searchsorted(sides[0])
        return Splits(self.column[nodes], self.lower[nodes], self.upper[nodes], sides)


Found = tuple[Floats, Splits]  # each node's best gain, which is -inf if it has no cut, and split


def better(old: Found, new: Found, criterion: Criterion) -> Found:
    """Node by node, the split with more gain or, in a tie, with the earlier column."""
    (old_gain, old_splits), (gain, splits) = old, new
    tolerance, seed = criterion.tolerance(), criterion.level.seed
    if seed is None:
        earlier = splits.column < old_splits.column
    else:
        earlier = ticket(seed, splits.column) < ticket(seed, old_splits.column)
    wins = (gain > old_gain + tolerance) | earlier & (gain >= old_gain - tolerance)
    nodes = wins.nonzero()[0]
    return replaced(old, nodes, (gain[nodes], splits.select(wins)))


def replaced(old: Found, nodes: Ints, new: Found) -> Found:
    """`old`, with `new` splits for some of its `nodes`."""
    (old_gain, was), (new_gain, now) = old, new
    gain, column, lower, upper = (x.copy() for x in (old_gain, was.column, was.lower, was.upper))
    gain[nodes], column[nodes] = new_gain, now.column
    lower[nodes], upper[nodes], sides = now.lower, now.upper, was.sides
    if sides.size or now.sides.size:
        kept = np.ones(len(gain), bool)
        kept[nodes] = False
        added = np.vstack((nodes[now.sides[0]], now.sides[1:]))
        sides = np.hstack((sides.compress(kept.take(sides[0]), axis=1), added))
    return gain, Splits(column, lower, upper, sides)
