"""Where each node of a tree diagram goes, in pixels from the top left.

Subtrees are pushed together until their outlines touch, after Reingold and Tilford, so boxes can
never overlap. When the whole tree has no room, its lightest branches are folded: each keeps one
labelled box, and the rest of it hangs below as a sketch of dots.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import groupby
from typing import NamedTuple, Self

from treelab.models.nodes import Node
from treelab.plots.text import count, number, shorten, text_width

SIDE_GAP, LEVEL_GAP, WIDEST_LEVEL_GAP = 7, 27, 54  # between boxes; "yes" and "no" need the second
PADDING, STRIP_HEIGHT, LINE_SPACING = 5, 6, 1.3
SKETCH_HEIGHT = 44  # the least
MOST_SKETCHED = 700  # nodes, from the top down


class Style(NamedTuple):
    size: int
    wrap: bool  # a question takes two lines: the column, then the condition
    longest: int  # pixels of text in one line
    means: bool = True  # a question has its node's mean below it


# From the roomiest to the tightest. The first that fits the whole tree is used.
STYLES = (
    Style(15, False, 330),
    Style(13, False, 290),
    Style(14, True, 200),
    Style(13, True, 170),
    Style(12, True, 130),  # Smaller type would not read on a projector.
    Style(12, True, 130, means=False),
)


class Label(NamedTuple):
    """What a box says, and the room that it takes."""

    lines: list[str]
    width: float
    height: float


# The nodes, the number of leaves under each, their labels, and the width and height to fill.
_Tree = tuple[Sequence[Node], list[int], Callable[[int, bool, Style], Label], float, float]


def children(node: Node) -> tuple[int, ...]:
    return () if node.left is None or node.right is None else (node.left, node.right)


def value_digits(nodes: Sequence[Node]) -> int:
    """Enough digits to tell the nodes' values apart, even when they share a large offset."""
    if nodes[0].shares is not None:
        return 3
    values = [node.value for node in nodes]
    spread, peak = max(values) - min(values), max(map(abs, values))
    return next((d for d in range(3, 12) if not spread or spread * 10 ** (d - 2) >= peak), 12)


def lay_out(
    nodes: Sequence[Node], width: float, height: float, first: Sequence[int] = ()
) -> "TreeLayout":
    """Fit a tree into a panel. If some of it must fold, the nodes `first` are the last to."""
    digits, leaves = value_digits(nodes), [1] * len(nodes)  # how many lie at or below each node
    for node in reversed(nodes):
        leaves[node.id] = sum(leaves[child] for child in children(node)) or 1

    @cache
    def label(node: int, is_open: bool, style: Style) -> Label:
        return _label(nodes[node], is_open, style, leaves[node], digits, width)

    packing = partial(TreeLayout, (nodes, leaves, label, width, height))
    inner = [node for node in nodes if node.split is not None]
    if len(inner) < width / 20:
        for style in STYLES:
            if (whole := packing(style, [node.id for node in inner])).fits:
                return whole.spread()
    style = STYLES[-2] if width > 600 else STYLES[-1]
    levels = (height - SKETCH_HEIGHT) // (label(0, True, style).height + LEVEL_GAP)
    # A child has fewer rows than its parent, so every start of this list is a connected tree.
    favoured = set(first)
    ranked = sorted(inner, key=lambda node: (node.id not in favoured, -node.rows, node.id))
    order = [node.id for node in ranked if node.depth < levels][: int(width / 20)]
    sizes = range(1, len(order) + 1)
    most = bisect_left(sizes, True, key=lambda size: not packing(style, order[:size]).fits)
    return packing(style, order[:most]).spread()


def _label(
    node: Node, is_open: bool, style: Style, leaves: int, digits: int, panel_width: float
) -> Label:
    value = number(node.value, digits) if node.shares is None else str(node.value)
    if is_open and node.split is not None:
        column = node.split.column
        condition = node.split.question.removeprefix(column).strip()
        if isinstance(node.split.threshold, float):  # the hover has every digit
            condition = re.sub(r"(\.0*\d{4})\d{2,}", r"\1…", condition)
        question = f"{column} {condition}"
        wrap = style.wrap and text_width(question, 1) > 6.5
        lines = [column, condition] if wrap else [question]
        if not wrap and text_width(question, style.size) > style.longest:
            return Label(lines, float("inf"), 0)  # better on two lines than cut short
        lines += [f"mean {value}"] * (node.shares is None and style.means)
    elif leaves > 1:
        lines = [value, count(leaves, "leaf", "leaves")]
    elif node.shares is None:
        lines = [value, f"n = {node.rows:,}"]
    else:
        lines = [value, f"{max(node.shares):.0%} of {node.rows:,}"]
    longest = min(style.longest, panel_width / 2.4) if style.wrap else style.longest
    lines = [shorten(text, longest, style.size) for text in lines]
    widths = [text_width(text, style.size) for text in lines]
    widths[0] *= 1 if is_open else 1.1  # a prediction is in bold
    height = len(lines) * LINE_SPACING * style.size + 4 + STRIP_HEIGHT * (node.shares is not None)
    return Label(lines, max(*widths, 26) + 2 * PADDING, height)


class TreeLayout:
    """One choice of style and of open nodes, packed as tightly as it will go until `spread`.

    An open node shows its question and its children as boxes, which have `labels`. Other nodes
    are dots. `x` holds centres, and `y` the top of a box or the centre of a dot.
    """

    def __init__(self, tree: _Tree, style: Style, opened: Sequence[int]) -> None:
        self.nodes, self.leaves, label, self.width, self.height = tree
        self.style, self.opened = style, set(opened)
        shown = sorted({0, *(child for node in opened for child in children(self.nodes[node]))})
        self.labels = {i: label(i, i in self.opened, style) for i in shown}
        self.folded = [i for i in shown if i not in self.opened and self.leaves[i] > 1]
        levels = groupby(shown, key=lambda i: self.nodes[i].depth)
        self.level_heights = [max(self.labels[i].height for i in level) for _, level in levels]
        self.offsets = {0: 0.0}  # from the parent's centre
        outline = self.outline(0)
        self.left, self.right = min(x for x, _ in outline), max(x for _, x in outline)
        needed = sum(self.level_heights) + LEVEL_GAP * (len(self.level_heights) - 1)
        self.spare_height = self.height - needed - SKETCH_HEIGHT * bool(self.folded)
        self.fits = self.right - self.left <= self.width and self.spare_height >= 0

    def corners(self, node: int, margin: float = 0) -> tuple[float, float, float, float]:
        x, y, (_, width, height) = self.x[node], self.y[node], self.labels[node]
        return x - width / 2 - margin, x + width / 2 + margin, y - margin, y + height + margin

    def bottom(self, node: int) -> float:
        return self.y[node] + (self.labels[node].height if node in self.labels else 0)

    def sketch_width(self, node: int) -> float:
        per_leaf = min(6, 0.6 * self.width / self.leaves[0])
        return max(self.labels[node].width, per_leaf * self.leaves[node])

    def outline(self, node: int) -> list[tuple[float, float]]:
        """How far a subtree reaches left and right of its root, level by level."""
        half = min(self.labels[node].width, 2 * self.width) / 2
        if node in self.folded:  # its sketch takes the whole column below it
            half = self.sketch_width(node) / 2
            return [(-half, half)] * (len(self.level_heights) - self.nodes[node].depth)
        if node not in self.opened:
            return [(-half, half)]
        yes, no = children(self.nodes[node])
        left, right = self.outline(yes), self.outline(no)
        shift = (SIDE_GAP + max(a[1] - b[0] for a, b in zip(left, right, strict=False))) / 2
        self.offsets[yes], self.offsets[no] = -shift, shift
        left = [(low - shift, high - shift) for low, high in left]
        right = [(low + shift, high + shift) for low, high in right]
        both = [(a[0], b[1]) for a, b in zip(left, right, strict=False)]
        return [(-half, half), *both, *left[len(both) :], *right[len(both) :]]

    def spread(self) -> Self:
        """Share out the spare room, and fix every position."""
        self.x: dict[int, float] = {}
        self.y: dict[int, float] = {}
        self.dot_sizes: dict[int, float] = {}
        stretch = min(self.width / (self.right - self.left), 2.4)
        # Sketches have the most use for height.
        extra = self.spare_height / max(len(self.level_heights) - 1 + 6 * bool(self.folded), 1)
        gap = self.level_gap = min(LEVEL_GAP + max(extra, 0), WIDEST_LEVEL_GAP)
        for i in self.labels:
            node = self.nodes[i]
            above = self.width / 2 - stretch * (self.left + self.right) / 2
            above = above if node.parent is None else self.x[node.parent]
            self.x[i] = above + stretch * self.offsets[i]
            self.y[i] = sum(self.level_heights[: node.depth]) + gap * node.depth
        for i in self.folded:
            self.sketch(i, stretch * self.sketch_width(i))
        return self

    def sketch(self, root: int, width: float) -> None:
        """Hang a folded branch below its box, with its tips evenly spaced."""
        nodes = self.nodes
        below, tips, waiting = [], [], [*reversed(children(nodes[root]))]
        while waiting:
            below.append(node := waiting.pop())
            further = children(nodes[node])
            if further and further[1] < MOST_SKETCHED:
                waiting += reversed(further)
            else:
                tips.append(node)
        spacing, top = min(width / len(tips), 22), self.bottom(root) + 5
        depth = max(nodes[i].depth for i in tips) - nodes[root].depth
        step = min((self.height - top - 4) / depth, 20)
        for place, tip in enumerate(tips):
            self.x[tip] = self.x[root] + spacing * (place - (len(tips) - 1) / 2)
        for i in reversed(below):
            if i not in self.x:
                self.x[i] = sum(self.x[child] for child in children(nodes[i])) / 2
            self.y[i] = top + step * (nodes[i].depth - nodes[root].depth)
            self.dot_sizes[i] = min(max(1.2 * spacing, 4), 9) if self.leaves[i] == 1 else 2
