"""A tree and its rectangles, grown a split at a time: greedily, or by hand."""

from collections.abc import Callable
from typing import Any

import numpy as np
from ipywidgets import Widget

import treelab as tl
from treelab.explore import Click, Explorer, View, controls
from treelab.explore.explorers._cuts import Cuts, HandTree, cutoffs, cuts_of, paths_of
from treelab.explore.explorers._penguins import MASS
from treelab.plots import marks
from treelab.plots.panel import arrange
from treelab.plots.partition import partition_panel
from treelab.plots.text import axis_title, count, number
from treelab.plots.tree import tree_panel

DIAGRAM = 0  # The panel on the left.


class GrowExplorer(Explorer):
    """Step through the greedy splits. Click a node to see its region, or a region to cut it."""

    lesson_data = MASS
    outcome = "number"
    axes = 2

    def make_controls(self) -> dict[str, Widget]:
        splits = controls.slider("Greedy splits", 2, 0, 12)
        splits.observe(lambda _: self.start(), "value")  # Cuts by hand belong to one tree.
        names = {axis_title(name): name for name in self.data.predictors}
        return {
            "splits": splits,
            "play": controls.play(splits, 1.0),
            "predictor": controls.choice("A click cuts", self.data.predictors[0], names),
        }

    def make_buttons(self) -> dict[str, Callable[[], object]]:
        return {"Undo": self.undo}

    def start(self) -> None:
        self.own: Cuts = {}
        self.chosen: int | None = None
        self.remark = ""

    def undo(self) -> None:
        self.own, self.chosen = dict(list(self.own.items())[:-1]), None

    def greedy(self, splits: int) -> tl.TreeRegressor:
        return self.fit(tl.TreeRegressor(max_leaf_nodes=splits + 1))

    def tree(self, splits: int) -> HandTree:
        return HandTree(cuts_of(self.greedy(splits)) | self.own, self.data.X, self.data.y)

    def clicked(self, click: Click) -> None:
        self.chosen = click.customdata if click.panel == DIAGRAM else None
        if click.panel == DIAGRAM:
            return
        tree, name = self.tree(self.values["splits"]), self.values["predictor"]
        point = dict(zip(self.data.predictors, (click.x, click.y), strict=True))
        leaf = tree.leaf_at(point).id
        cuts = cutoffs(self.data.X[name].to_numpy(float)[tree.members[leaf]])
        if len(cuts):
            self.own[paths_of(tree)[leaf]] = name, float(cuts[np.abs(cuts - point[name]).argmin()])
        else:
            self.remark = f"Every row there has the same {name}, so it cannot be cut. "

    def draw(self, splits: int, predictor: str) -> View:
        X, y = self.data.X, self.data.y
        tree = self.tree(splits)
        nodes, leaves = tree.node_list_, (len(tree.node_list_) + 1) // 2
        rival = self.greedy(leaves - 1)
        error = number(rmse(tree), 4)
        before = cuts_of(self.greedy(splits - 1)) if splits else {}
        newest = [*(path for path in cuts_of(tree) if path not in before | self.own), *self.own]
        marked = [paths_of(tree).index(path) for path in newest[-1:]]

        if self.own:
            sentence = f"Your tree has {leaves} leaves and a training RMSE of {error}. "
            sentence += f"The greedy tree with {rival.n_leaves_} has {number(rmse(rival), 4)}. "
            sentence += "You have beaten it. " * (rmse(tree) < rmse(rival) * (1 - 1e-9))
        else:
            sentence = f"The greedy tree has {count(leaves, 'leaf', 'leaves')} "
            sentence += f"and a training RMSE of {error}. "
        if self.chosen is not None:
            marked, node = [self.chosen], nodes[self.chosen]
            sentence += f"The outlined node has {count(node.rows, 'row')}, "
            sentence += f"with mean {number(node.value)}."
        elif marked and (split := nodes[marked[0]].split):
            sentence += f"The newest split, outlined, asks whether {split.question} "
            sentence += (
                f"and removes {split.gain / (nodes[0].impurity or 1):.1%} of the root's RSS."
            )
        sentence, self.remark = self.remark + sentence.strip(), ""

        # The diagram's leaves are the key to the colours, so the rectangles need no colour bar.
        shared: dict[str, Any] = {"marked": marked, "limits": marks.extent(y)}
        panels = [
            tree_panel(tree, **shared),
            partition_panel(tree, X, y, features=self.data.predictors, colour_bar=False, **shared),
        ]
        code = self.data.code(None, *leaf_code(tree)) if self.own else self.data.code(rival)
        return View(arrange(panels, height=self.height), sentence, code)


def rmse(tree: HandTree | tl.TreeRegressor) -> float:
    nodes = tree.node_list_
    return (sum(node.impurity for node in nodes if not node.split) / nodes[0].rows) ** 0.5


def leaf_code(tree: HandTree) -> list[str]:
    """No estimator takes cuts by hand, so the code picks out each leaf's rows itself."""
    cuts, lines = cuts_of(tree), []
    for path in sorted(set(paths_of(tree)) - set(cuts), reverse=True):
        steps = [(*cuts[path[:depth]], "<" if yes else ">=") for depth, yes in enumerate(path)]
        tests = [f"(data[{name!r}] {sign} {cutoff!r})" for name, cutoff, sign in steps]
        lines.append(f"    data[{' & '.join(tests)}],")
    return ["leaves = [", *lines, "]", "[leaf[target].mean() for leaf in leaves]"]
