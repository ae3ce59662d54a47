"""A model's error at every size that it passes through: round by round, or leaf by leaf."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from treelab.engine import Floats, Ints, predict, pruning
from treelab.engine.table import Points
from treelab.evaluate import scoring
from treelab.evaluate.inputs import truth_of
from treelab.evaluate.samples import Steps
from treelab.models.errors import ErrorCurve

A_HAIR_OVER = 1 + 1e-9  # so that an alpha prunes the splits that equal it but for rounding
HISTOGRAM_CELLS = 2_000_000


def error_curve_on(model: Any, X: Any, y: Any, measure: str) -> ErrorCurve:
    """Its `of(model.fitted_)` is the ensemble's error on these rows after each round."""
    classes = model.fitted_.schema.classes
    return ErrorCurve(model.points(X), truth_of(X, y, classes), measure)


def errors_by_size(tree: Any, X: Any, y: Any) -> np.ndarray:
    """The RMSE, or error rate, that `max_leaf_nodes` = 1, 2, 3 … would give, from one fit."""
    nodes = tree.tree_
    order = pruning.best_first(nodes, len(nodes.stop))
    # Going from the whole tree backwards, a perfect fit comes out as exactly zero.
    cut_at = np.zeros(len(nodes.value), int)
    cut_at[order[::-1]] = 1 + np.arange(len(order))
    rows, at, steps = _climb(tree, tree.apply(X), cut_at, len(order) + 1)
    truth = np.asarray(y)[rows]
    if tree.predicts_classes:
        return steps.mean(tree.classes_[nodes.value.argmax(axis=1)][at] != truth)[::-1]
    return scoring.rmse(truth.astype(float), nodes.value[at], steps)[::-1]


def pruned_in_steps(
    tree: Any, points: Points, prunings: list[dict[str, Any]]
) -> Iterator[tuple[Ints, Ints, Floats, Steps]]:
    """Some of the `prunings`; then rows, their predictions, and in which of those each holds.

    A row's prediction changes only when pruning takes its leaf away, so however long the path,
    a row has no more predictions than the tree has depths.
    """
    nodes, cost = tree.tree_, prunings[0].get("cost", "deviance")
    if "alpha" in prunings[0]:
        alphas = np.array([each["alpha"] for each in prunings], float)
    else:
        path, wanted = tree.pruning_path(cost), np.array([each["n_leaves"] for each in prunings])
        step = np.searchsorted(-path.n_leaves.to_numpy()[1:], -wanted, "right")
        alphas = np.where(step, path.alpha.to_numpy()[step], -1)
    order, leaves = np.argsort(alphas), predict.apply(nodes, points)[0]
    cut_at = np.searchsorted(alphas[order] * A_HAIR_OVER, tree.collapse_alphas(cost))
    cut_at[nodes.is_leaf] = 0
    # The AUC counts the rows at each step and each distinct probability.
    width = len(np.unique(nodes.value)) if tree.predicts_classes else 1
    for some in np.array_split(order, min(len(order), len(order) * width // HISTOGRAM_CELLS + 1)):
        rows, at, steps = _climb(tree, leaves, cut_at.clip(0, len(some)), len(some))
        yield some, rows, nodes.value[at], steps
        cut_at -= len(some)


def _climb(tree: Any, leaves: Ints, cut_at: Ints, n_steps: int) -> tuple[Ints, Ints, Steps]:
    """Each row with each node that it ends in, when a node is a leaf from step `cut_at` on."""
    inner, parent = np.flatnonzero(~tree.tree_.is_leaf), np.zeros(len(cut_at), int)
    parent[tree.tree_.children[inner]] = inner[:, None]
    gone_at = np.append(n_steps, cut_at[parent[1:]])
    visits, rows, at = [], np.arange(len(leaves)), leaves
    while len(rows):
        visits.append(np.array([rows, at])[:, cut_at[at] < gone_at[at]])
        rows, at = rows[at > 0], parent[at[at > 0]]
    rows, at = np.hstack(visits)
    order = np.argsort(rows, kind="stable")  # a user's metric may count on the rows' order
    return rows[order], at[order], Steps(cut_at[at[order]], gone_at[at[order]], n_steps)
