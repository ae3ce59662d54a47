"""Which way a row goes at a split.

A number goes left if it is below the threshold. Anything else is looked up in `sides`, a (3, E)
array whose columns each say: at this node, this cell code goes LEFT or RIGHT. It lists what the
node saw in training. What it never saw follows the larger child.
"""

from typing import Any

import numpy as np

from treelab.engine.arrays import Bools, Ints
from treelab.engine.table import NUMBER, Points

LEFT, RIGHT = -1, 1
NO_SIDES = np.empty((3, 0), np.intp)


class Router:
    """`values` is (p, n). `column`, `threshold` and `default_right` have one item a node."""

    def __init__(self, values: Any, column: Ints, threshold: Any) -> None:
        self.values, self.threshold = values, threshold
        self.first_cell = column * np.intp(values.shape[1])
        self.codes: Ints | None = None

    def follow_sides(self, points: Points, sides: Ints, default_right: Bools | None) -> None:
        """Give each node that `sides` names a row of pushes. The others share two stock rows."""
        self.codes = points.codes
        width = max(points.n_codes, sides[1].max(initial=0) + 1)
        node, code, side = sides
        named = np.zeros(len(self.threshold), bool)
        named[node] = True
        row = np.where(named, named.cumsum() + 1, 0 if default_right is None else default_right)
        self.push = np.zeros((np.count_nonzero(named) + 2, width), np.int8)
        if default_right is not None:
            defaults = np.concatenate(([False, True], default_right[named]))
            self.push[:, NUMBER + 1 :] = np.where(defaults, RIGHT, LEFT)[:, None]
        self.push[row[node], code] = side
        self.first_push = row * width

    def goes_right(self, node: Ints, row: Ints) -> Bools:
        cell = self.first_cell.take(node, mode="wrap")
        cell += row
        right = self.values.take(cell, mode="wrap") >= self.threshold.take(node, mode="wrap")
        if self.codes is None:
            return right
        place = self.first_push.take(node, mode="wrap")
        place += self.codes.take(cell, mode="wrap")
        push = self.push.take(place, mode="wrap")
        push += right.view(np.int8)
        return push > 0
