"""A model's error at every size that it passes through: round by round, or leaf by leaf."""

from typing import Any

import numpy as np

from treelab.engine.best_first import best_first, comparable
from treelab.evaluate.inputs import class_codes
from treelab.models.checks import check_paired
from treelab.models.errors import ErrorCurve
from treelab.models.nodes import Node
from treelab.models.outcomes import as_array, as_numbers


def error_curve_on(model: Any, X: Any, y: Any, measure: str) -> ErrorCurve:
    """Its `of(model.fitted_)` is the ensemble's error on these rows after each round."""
    truth = as_array(y, "y")
    check_paired(X, y, "X", "y")
    if model.predicts_classes:
        truth = class_codes(truth, model.classes_)
    else:
        truth = as_numbers(truth, "y", "Pass the outcome that the model was fitted to.")
    return ErrorCurve(model.points(X), truth, measure)


def errors_by_size(tree: Any, X: Any, y: Any) -> np.ndarray:
    """The RMSE, or error rate, that `max_leaf_nodes` = 1, 2, 3 … would give, from one fit."""
    nodes, truth = tree.node_list_, np.asarray(y)
    has_classes = nodes[0].shares is not None
    values = np.array([node.value for node in nodes], object if has_classes else float)
    parents = np.array([-1, *(node.parent for node in nodes[1:])])

    # Walk each row from its leaf to the root, to find what every node would lose as a leaf.
    loss, at = np.zeros(len(nodes)), tree.apply(X)
    while len(at):
        own = values[at] != truth if has_classes else (values[at] - truth.astype(float)) ** 2
        loss += np.bincount(at, own, len(nodes))
        at, truth = parents[at[at > 0]], truth[at > 0]

    # Add up from the whole tree backwards, so that a perfect fit comes out as exactly zero.
    whole = sum(loss[node.id] for node in nodes if not node.split)
    in_order = [nodes[i] for i in _split_order(nodes)]
    gains = [loss[node.id] - loss[node.left] - loss[node.right] for node in in_order]
    means = np.maximum(np.cumsum([whole, *reversed(gains)])[::-1], 0) / len(y)
    return means if has_classes else np.sqrt(means)


def _split_order(nodes: list[Node]) -> list[int]:
    """The nodes that split, in the order in which a growing budget of leaves would admit them."""
    left_child = {node.id: node.left for node in nodes if node.left}
    pairs = np.reshape([(node.split.gain, node.impurity) for node in nodes if node.split], (-1, 2))
    gain = comparable(*pairs.T / nodes[0].impurity).tolist()
    return best_first(dict(zip(left_child, gain, strict=True)), left_child, 0, len(nodes))
