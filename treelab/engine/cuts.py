"""Ways to cut nodes in two, by the number of rows on each side."""

import numpy as np

from treelab.engine.arrays import Bools, Floats, Ints


def reciprocals(most_rows: int, min_leaf: int) -> Floats:
    """1 / n at position n, or NaN where n rows are too few for a leaf."""
    n = np.arange(most_rows + 1.0)
    n[:min_leaf] = np.nan
    return 1 / n


class Cuts:
    """`node` says whose cut each is, and `balance` is 1 / left + 1 / right.

    A cut that is not allowed has a balance of NaN. So has its gain, which then loses to any number.
    """

    def __init__(
        self, node: Ints, left: Ints, right: Ints, reciprocal: Floats, possible: Bools | None = None
    ) -> None:
        self.node, self.left, self.right, self.reciprocal = node, left, right, reciprocal
        self.balance = reciprocal.take(right if possible is None else right * possible, mode="clip")
        self.balance += reciprocal.take(left, mode="clip")
