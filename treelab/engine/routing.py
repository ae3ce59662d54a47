"""Which way a row goes at a split.

A number goes left if it is below the threshold. Anything else is looked up in `sides`, a (3, E)
array whose columns each say: at this node, this cell code goes LEFT or RIGHT. It lists what the
node saw in training. What it never saw follows the larger child.
"""

from typing import Any

import numpy as np

from treelab.engine.arrays import Bools, Ints
from treelab.engine.table import NUMBER

LEFT, RIGHT = -1, 1
NO_SIDES = np.empty((3, 0), np.intp)


class Router:
    """`values` and `codes` are (p, n). `column`, `threshold` and `default` have one item a node."""

    def __init__(
        self,
        values: Any,
        codes: Ints | None,
        column: Ints,
        threshold: Any,
        sides: Ints = NO_SIDES,
        default: Bools | None = None,
    ) -> None:
        self.values, self.codes, self.threshold = values, codes, threshold
        self.first_cell = column * np.intp(values.shape[1])
        if codes is not None:
            self._tabulate(sides, np.zeros(len(column), bool) if default is None else default)

    def _tabulate(self, sides: Ints, default_right: Bools) -> None:
        """Give each node that `sides` names a row of pushes. The others share two stock rows."""
        node, code, side = sides
        named = np.zeros(len(default_right), bool)
        named[node] = True
        row = np.where(named, named.cumsum() + 1, default_right)
        # The last place in each row serves all codes beyond those named.
        self.last_code = code.max(initial=NUMBER) + 1
        default = np.concatenate(([LEFT, RIGHT], np.where(default_right[named], RIGHT, LEFT)))
        self.push = default.astype(np.int8)[:, None].repeat(self.last_code + 1, axis=1)
        self.push[:, NUMBER] = 0
        self.push[row[node], code] = side
        self.first_push = row * (self.last_code + 1)

    def goes_right(self, node: Ints, row: Ints) -> Bools:
        cell = self.first_cell.take(node)
        cell += row
        right = self.values.take(cell) >= self.threshold.take(node)
        if self.codes is None:
            return right
        place = self.first_push.take(node)
        place += np.minimum(self.codes.take(cell), np.int16(self.last_code))
        return self.push.take(place) + right > 0
