"""`max_leaf_nodes`: spend a budget of leaves on the best splits first.

The grower works by levels, so after each level the best-first order is replayed on the splits
found so far. A split that misses out can never get back in, as deeper ones only add to its rivals.
One that got in may later be pushed out, and is then undone.
"""

from dataclasses import dataclass, field
from heapq import heappop, heappush

import numpy as np

from treelab.engine.arrays import Bools, Floats, Ints
from treelab.engine.trees import Stop, Stops


@dataclass
class Bid:
    """A node's best split, and the list of its level in which to record a refusal."""

    gain: float
    node: int
    stops: Stops
    accepted: bool = False
    children: list["Bid"] = field(default_factory=list)


class LeafBudget:
    def __init__(self, max_leaf_nodes: int, n_trees: int) -> None:
        self.n_splits = max_leaf_nodes - 1
        self.roots: list[list[Bid]] = [[] for _ in range(n_trees)]
        self.families = self.roots  # for each node of the coming level, where its bid belongs
        self.standing: list[Bid] = []

    def admit(self, nodes: Ints, can_split: Bools, gain: Floats, stops: Stops) -> Bools:
        """Which of a level's `nodes` may split. `gain` is a share of the root's impurity."""
        pairs = zip(gain[can_split].round(12).tolist(), nodes[can_split].tolist(), strict=True)
        bids = [Bid(*pair, stops) for pair in pairs]
        for bid in bids:
            self.families[bid.node].append(bid)
        contenders = self.standing + bids
        for bid in contenders:
            bid.accepted = False
        self.standing = [bid for root in self.roots for bid in best_first(root, self.n_splits)]
        for bid in contenders:
            if not bid.accepted:
                bid.stops.append((np.array([bid.node]), Stop.MAX_LEAF_NODES))
        self.families = [bid.children for bid in bids if bid.accepted for _ in "lr"]
        admitted = can_split.copy()
        admitted[can_split] = [bid.accepted for bid in bids]
        return admitted


def best_first(bids: list[Bid], n_splits: int) -> list[Bid]:
    """Accept the largest gain in sight, or the oldest of equals, until the budget is spent."""
    accepted: list[Bid] = []
    waiting: list[tuple[float, int, int, Bid]] = []
    while len(accepted) < n_splits:
        for side, bid in enumerate(bids):
            heappush(waiting, (-bid.gain, len(accepted), side, bid))
        if not waiting:
            break
        best = heappop(waiting)[-1]
        best.accepted, bids = True, best.children
        accepted.append(best)
    return accepted
