"""Which way a row goes at a split.

A number goes left if it is below the threshold. Anything else is looked up in `sides`, a (3, E)
array whose columns each say: at this node, this cell code goes LEFT or RIGHT. It lists what the
node saw in training. What it never saw follows the larger child.
"""

from typing import Any

import numpy as np

from treelab.engine.arrays import BATCH_CELLS, Bools, Ints
from treelab.engine.table import NUMBER, Points

LEFT, RIGHT = -1, 1
NO_SIDES = np.empty((3, 0), np.intp)


class Router:
    """`values` is (p, n). `column`, `threshold` and `default_right` have one item a node."""

    def __init__(self, values: Any, column: Ints, threshold: Any) -> None:
        self.values, self.column, self.threshold = values, column, threshold
        self.first_cell = column * values.shape[1]
        self.codes: Any = None

    def follow_sides(self, points: Points, sides: Ints, default_right: Bools | None) -> None:
        """Give each node a *push* for each code: LEFT or RIGHT overrules the comparison, 0 not.

        Nodes that `sides` does not name share row 0 of pushes, or row 1 if they default right.
        """
        node, code, side = sides
        self.codes, width = points.codes, points.n_codes
        if default_right is not None:  # these are not the training rows, and may lack its levels
            width = max(width, code.max(initial=0) + 1)
        named = np.zeros(len(self.threshold), bool)
        named[node] = True
        nodes = named.nonzero()[0]
        row = np.zeros(len(named), np.intp)
        self.push = np.zeros((len(nodes) + 2, width), np.int8)
        if default_right is not None:
            row += default_right
            defaults = np.concatenate(([False, True], default_right[nodes]))
            self.push[:, NUMBER + 1 :] = np.where(defaults, RIGHT, LEFT)[:, None]
        row[nodes] = np.arange(2, len(nodes) + 2)
        self.push[row[node], code] = side
        self.first_push = row * width

    def push_in_advance(self) -> None:
        """Copy each column for every way that nodes push it, with -inf for left and inf for right.

        Comparing numbers is then all that a step takes. With many levels there would be too many
        copies, and nothing is done.
        """
        n, width = self.values.shape[1], self.push.shape[1]
        if width > 8:
            return
        # A rule is a column's number, followed by a bit for each of its codes that goes right.
        bits = ((self.push > 0) @ 2 ** np.arange(width)).take(self.first_push // width)
        occurring = np.bitwise_or.reduce(1 << self.codes, axis=1)
        rule = self.column << width | bits & occurring.take(self.column)
        is_used = np.bincount(rule) > 0
        rules = is_used.nonzero()[0]
        if len(rules) * n <= 32 * BATCH_CELLS:
            codes, values = self.codes[rules >> width], self.values[rules >> width]
            pushed = np.where(rules[:, None] >> codes & 1, np.inf, -np.inf)
            self.values, self.codes = np.where(codes == NUMBER, values, pushed), None
            self.first_cell = ((is_used.cumsum() - 1) * n).take(rule)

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
