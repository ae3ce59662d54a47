"""From a leaf's class shares to a decision: the threshold, and its place on the ROC curve."""

from string import ascii_uppercase
from typing import Any

import numpy as np
from ipywidgets import Widget

import treelab as tl
from treelab.explore import Click, Explorer, View, controls
from treelab.explore.explorers._penguins import SPECIES
from treelab.models.nodes import Node
from treelab.plots import marks, theme
from treelab.plots.nodes import details
from treelab.plots.panel import Panel, arrange, axis
from treelab.plots.partition import partition_panel
from treelab.plots.scales import Scale, row_points
from treelab.plots.scores import roc_panel
from treelab.plots.text import count, shorten

SHARES = 1  # The panel that answers clicks.
HALVES: dict[str, Any] = {"tickvals": [0, 0.5, 1], "ticktext": ["0", "0.5", "1"]}


class ClassifyExplorer(Explorer):
    """Flag the leaves in which one class's share reaches a threshold, and count what is caught."""

    lesson_data = SPECIES
    outcome = "class"
    axes = 2
    holds_out = True
    height = 345

    def make_controls(self) -> dict[str, Widget]:
        sizes = self.data.y.value_counts().sort_index()
        classes = {str(name): k for k, name in enumerate(self.tree(2, "gini").classes_)}
        rarest = classes[str(sizes[sizes > 0].idxmin())]
        threshold = controls.slider("Threshold", 0.5, 0.0, 1.0, step=0.01)
        threshold.layout.flex = "1 1 440px"  # Room for its hundred steps.
        return {
            "threshold": threshold,
            "leaves": controls.slider("Most leaves", 6, 2, 12),
            "sought": controls.choice("Look for", rarest, classes),
            "criterion": controls.choice("Grow by", "gini", {"Gini": "gini", "entropy": "entropy"}),
            "rows": controls.choice("Score on", "training", ["training", "test"]),
        }

    def clicked(self, click: Click) -> None:
        if click.panel == SHARES:
            self.controls["threshold"].value = round(click.x, 2)

    def tree(self, leaves: int, criterion: str) -> Any:
        model = tl.TreeClassifier(max_leaf_nodes=leaves, min_samples_leaf=5, criterion=criterion)
        return self.fit(model)

    def draw(self, threshold: float, leaves: int, sought: int, criterion: str, rows: str) -> View:
        data, tree = self.data, self.tree(leaves, criterion)
        X, y = (data.X, data.y) if rows == "training" else (data.X_test, data.y_test)
        proba = tree.predict_proba(X)
        is_sought, flagged = y.to_numpy() == tree.classes_[sought], proba[:, sought] >= threshold
        found, alarms = int((flagged & is_sought).sum()), int((flagged & ~is_sought).sum())
        members, others = int(is_sought.sum()), int((~is_sought).sum())

        ends = [node for node in tree.node_list_ if node.split is None]
        letters = {leaf.id: letter for leaf, letter in zip(ends, ascii_uppercase, strict=False)}
        chosen = [leaf.id for leaf in ends if leaf.shares[sought] >= threshold]
        regions = self.regions_panel(tree, X, y, chosen, letters)
        shares = shares_panel(tree, ends, letters, sought, threshold)

        name = shorten(str(tree.classes_[sought]), 160, theme.FONT_SIZE)
        sentence = (
            f"Flagging {len(chosen)} of {count(len(ends), 'leaf', 'leaves')}, where the share of "
            f"{name} is at least {threshold:g}, finds {found:,} of its {members:,} {rows} rows, "
            f"with {count(alarms, 'false alarm')} among the {others:,} others."
        )
        if members and others:
            curve = tl.roc_curve(is_sought, proba[:, sought])
            curve["class"] = tree.classes_[sought]
            roc = roc_panel(curve, tree.classes_, title=f"ROC, {rows} rows")
            roc.x, roc.y = roc.x | HALVES, roc.y | HALVES
            roc.marks[-1]["mode"] = "lines+markers"
            roc.marks.append(marks.ring(alarms / others, found / members))
        else:
            roc = Panel([marks.note("No curve: these\nrows lack a class")], title="ROC")
        figure = arrange([regions, shares, roc], widths=[35, 19, 30], height=self.height)
        scored = "train" if rows == "training" else "test"
        line = f"flagged = model.predict_proba({scored})[:, {sought}] >= {threshold}"
        return View(figure, sentence, data.code(tree, line))

    def regions_panel(
        self, tree: Any, X: Any, y: Any, chosen: list[int], letters: dict[int, str]
    ) -> Panel:
        """Every row sets the axes, so that they hold still, but only those scored are drawn."""
        table = self.data.table
        panel = partition_panel(tree, table, marked=chosen, names=letters)
        panel.title = "Flagged leaves, outlined"
        across, up = (Scale.of(table[name]) for name in self.data.predictors)
        *under, lettering = panel.marks
        under = [mark for mark in under if mark.get("mode") != "markers"]
        panel.marks = [*under, *row_points(X, across, up, y, classes=tree.classes_), lettering]
        return panel


def shares_panel(
    tree: Any, leaves: list[Node], letters: dict[int, str], sought: int, threshold: float
) -> Panel:
    """A bar for each leaf, in the order in which a falling threshold flags them."""
    shares = np.array([leaf.shares for leaf in leaves])
    ranked = np.argsort(-shares[:, sought], kind="stable")
    colours = theme.class_colours(tree.classes_)
    corners, fills, owners = [], [], []
    for place, i in enumerate(ranked):
        left = 0.0
        for k in sorted(np.flatnonzero(shares[i]), key=lambda k: k != sought):
            corners.append((left, left + shares[i, k], place - 0.36, place + 0.36))
            fills.append(theme.translucent(colours[k], 1 if k == sought else 0.3))
            owners.append(leaves[i])
            left += shares[i, k]
    bars = marks.boxes(corners, fills, {"width": 0}, **details(tree, owners, "shares"))
    bar = marks.rule(x=threshold, colour=theme.HIGHLIGHT, dash="solid", width=3)
    across = axis("share", (-0.02, 1.02), **HALVES)
    up = axis("leaf", (len(leaves) - 0.5, -0.5), labels=[letters[leaves[i].id] for i in ranked])
    return Panel([bars, bar], across, up, "Training shares")
