"""`max_leaf_nodes`: spend a budget of leaves on the best splits first.

The grower works by levels, so it makes every split that still has a hope. Deeper splits may push
some of these out, and when growth ends they are undone. One that is out can never get back in.
"""

from heapq import heappop, heappush
from itertools import count

import numpy as np

from treelab.engine.arrays import Bools, Floats, Ints
from treelab.engine.impurity import TIE
from treelab.engine.trees import Stop, Stops

SMALL_BUDGET = 200  # this many splits are put in order sooner than a level is searched


class LeafBudget:
    """A node's *number* counts on through all the levels."""

    def __init__(self, max_leaf_nodes: int, n_trees: int) -> None:
        self.n_splits, self.n_trees = max_leaf_nodes - 1, n_trees
        self.gain: dict[int, float] = {}  # these two go by number
        self.left_child: dict[int, int] = {}
        self.levels: list[tuple[Ints, Ints, Stops]] = []  # the nodes that split, and their numbers
        self.first_number, self.inherited = 0, np.full(n_trees, np.inf)  # of the coming level
        self.highest = np.empty((n_trees, 0))  # each tree's best standings, in rising order

    def admit(self, nodes: Ints, tree: Ints, gain: Floats, stops: Stops) -> Bools:
        """Which of a level's `nodes` to split for now. They come in order of their `tree`."""
        # A split must wait for all those above it, so its *standing* is the least gain on its path.
        standing, number = np.minimum(gain, self.inherited[nodes]), self.first_number + nodes
        self.first_number += len(self.inherited)
        self.gain.update(zip(number.tolist(), gain.tolist(), strict=True))
        # The exact order is slow to find for a large budget, and standings rule out nearly as many.
        budget = self.n_trees * self.n_splits
        admitted = self._stand_high_enough(tree, standing) if budget > SMALL_BUDGET else None
        if admitted is None or 4 * np.count_nonzero(admitted) > budget:
            admitted = self._accepted()[number]
        refuse(nodes[~admitted], stops)
        number, self.inherited = number[admitted], standing[admitted].repeat(2)
        self.left_child.update(zip(number.tolist(), count(self.first_number, 2), strict=False))
        self.levels.append((nodes[admitted], number, stops))
        return admitted

    def settle(self) -> None:
        """Undo the splits that were pushed out."""
        undone = ~self._accepted()
        for nodes, number, stops in self.levels:
            refuse(nodes[undone[number]], stops)

    def _stand_high_enough(self, tree: Ints, standing: Floats) -> Bools:
        """A split has no hope if a whole budget of others in its tree stand higher."""
        place = np.arange(len(tree)) - tree.searchsorted(tree)
        new = np.zeros((self.n_trees, place.max(initial=0) + 1))
        new[tree, place] = standing
        self.highest = np.sort(np.hstack((self.highest, new)))[:, -self.n_splits :]
        return standing >= self.highest[tree, 0]

    def _accepted(self) -> Bools:
        accepted = np.zeros(self.first_number, bool)
        for root in range(self.n_trees):
            accepted[best_first(self.gain, self.left_child, root, self.n_splits)] = True
        return accepted


def refuse(nodes: Ints, stops: Stops) -> None:
    if len(nodes):
        stops.append((nodes, Stop.MAX_LEAF_NODES))


def comparable(gain: Floats, impurity: Floats) -> Floats:
    """Gains to about nine digits, and zero if they tie with that, so that noise orders nothing."""
    fraction, exponent = np.frexp(gain * (gain > TIE * impurity))
    return np.ldexp(np.rint(fraction * 2**30), exponent - 30)


def best_first(
    gain: dict[int, float], left_child: dict[int, int], root: int, n_splits: int
) -> list[int]:
    """Accept the largest gain in sight, or the oldest of equals, until the budget is spent."""
    accepted: list[int] = []
    waiting = [(0.0, 0, root)] if root in gain else []
    while waiting and len(accepted) < n_splits:
        accepted.append(node := heappop(waiting)[-1])
        if left := left_child.get(node):
            for child in (left, left + 1):
                if child in gain:
                    heappush(waiting, (-gain[child], len(accepted), child))
    return accepted
