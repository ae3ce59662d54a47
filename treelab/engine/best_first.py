"""`max_leaf_nodes`: spend a budget of leaves on the best splits first.

The grower works by levels, so after each level the best-first order is replayed on the splits
found so far. A split that misses out can never get back in, as deeper ones only add to its rivals.
One that got in may later be pushed out, and is then undone.
"""

from dataclasses import dataclass, field
from heapq import heappop, heappush

import numpy as np

from treelab.engine.arrays import Bools, Floats, Ints
from treelab.engine.trees import Stop


@dataclass
class Offer:
    """A node's best split, and the list of its level in which to record a refusal."""

    gain: float
    node: int
    stops: list[tuple[Ints, Stop]]
    accepted: bool = False
    children: list["Offer"] = field(default_factory=list)


class LeafBudget:
    def __init__(self, max_leaf_nodes: int, n_trees: int) -> None:
        self.n_splits = max_leaf_nodes - 1
        self.roots: list[list[Offer]] = [[] for _ in range(n_trees)]
        self.families = self.roots  # for each node of the coming level, where its offer belongs
        self.standing: list[Offer] = []

    def admit(
        self, nodes: Ints, can_split: Bools, gain: Floats, stops: list[tuple[Ints, Stop]]
    ) -> Bools:
        """Which of a level's `nodes` may split. `gain` is a share of the root's impurity."""
        pairs = zip(gain[can_split].round(12).tolist(), nodes[can_split].tolist(), strict=True)
        offers = [Offer(*pair, stops) for pair in pairs]
        for offer in offers:
            self.families[offer.node].append(offer)
        contenders = self.standing + offers
        for offer in contenders:
            offer.accepted = False
        self.standing = [offer for root in self.roots for offer in self._replay(root)]
        for offer in contenders:
            if not offer.accepted:
                offer.stops.append((np.array([offer.node]), Stop.MAX_LEAF_NODES))
        self.families = [offer.children for offer in offers if offer.accepted] * 2
        admitted = can_split.copy()
        admitted[can_split] = [offer.accepted for offer in offers]
        return admitted

    def _replay(self, offers: list[Offer]) -> list[Offer]:
        """Accept the largest gain on offer, or the oldest of equals, until the budget is spent."""
        accepted: list[Offer] = []
        waiting: list[tuple[float, int, int, Offer]] = []
        while len(accepted) < self.n_splits:
            for side, offer in enumerate(offers):
                heappush(waiting, (-offer.gain, len(accepted), side, offer))
            if not waiting:
                break
            best = heappop(waiting)[-1]
            best.accepted, offers = True, best.children
            accepted.append(best)
        return accepted
