"""When a node may not split."""

from dataclasses import dataclass

from treelab.engine.arrays import Bools, Floats, Ints
from treelab.engine.best_first import LeafBudget, comparable
from treelab.engine.impurity import TIE, TINY, Criterion
from treelab.engine.trees import Stop, Stops


@dataclass(frozen=True)
class StoppingRules:
    max_depth: int | None = None
    max_leaf_nodes: int | None = None
    min_samples_split: int = 2
    min_samples_leaf: int = 1
    mindev: float | None = None

    def openness(self, criterion: Criterion) -> Floats:
        """Zero for a *closed* node, which is pure or too small, and above zero for the rest."""
        if self.min_samples_split <= 2 and self.min_samples_leaf == 1:
            return criterion.impurity
        fewest = max(self.min_samples_split, 2 * self.min_samples_leaf)
        return criterion.impurity * (criterion.level.n >= fewest)


class Judge:
    """The stopping rules that weigh a split's gain: `mindev` and `max_leaf_nodes`."""

    def __init__(self, rules: StoppingRules, roots: Criterion) -> None:
        self.mindev, self.root_impurity = rules.mindev, roots.impurity + TINY
        leaves = rules.max_leaf_nodes
        self.budget = LeafBudget(leaves, roots.level.k) if leaves else None

    def worthwhile(
        self, criterion: Criterion, gain: Floats, nodes: Ints, splitting: Bools, stops: Stops
    ) -> Bools:
        """Which nodes may still split. The others are added to `stops`."""
        share = gain.clip(0) / (criterion.unit() + TINY)
        of_root = criterion.impurity / self.root_impurity[criterion.level.tree]
        if self.mindev is not None:
            too_weak = splitting & ((share - TIE) * of_root <= self.mindev)
            stops.append((nodes[too_weak], Stop.MINDEV))
            splitting = splitting & ~too_weak
        if self.budget:
            some, tree = splitting.nonzero()[0], criterion.level.tree
            gain, splitting = comparable(share * of_root, of_root), splitting.copy()
            splitting[some] = self.budget.admit(nodes[some], tree[some], gain[some], stops)
        return splitting
