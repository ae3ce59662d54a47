"""What the checks on trees of nested dicts share. Where splits tie, any of them is right."""

from collections.abc import Iterable, Iterator
from itertools import chain, combinations
from typing import Any

import numpy as np
import pandas as pd

from treelab.exercises.lessons._inputs import one_of
from treelab.exercises.matching import difference

Split = tuple[Any, Any, float]  # predictor, cutoff, gain
NO_SPLIT: Split = (None, None, 0)

WRONG_KEYS = 'A split is a dict with the keys `"predictor"`, `"cutoff"`, `"left"` and `"right"`.'
WRONG_LEAF = "A leaf should be one number: the mean of `y` over the rows that reach it."
TOO_DEEP = "The tree grows too deep. Stop when `depth` is 0, and give each child `depth - 1`."
TOO_SHALLOW = "The tree stops at a node that has depth to spare and a split that gains."
NO_GAIN = "The tree splits a node where no split gains anything. That node should be a leaf."
WEAK_SPLIT = "A node's split is not the best on offer, for the rows that reach it."


def splits_on(name: Any, x: Any, y: Any) -> list[Split]:
    """Every cutoff's gain at once, from the running sum of the residuals."""
    values, group, counts = np.unique(x, return_inverse=True, return_counts=True)
    n, n_left = len(y), counts.cumsum()[:-1]
    gains = np.bincount(group, y - y.mean()).cumsum()[:-1] ** 2 * n / (n_left * (n - n_left))
    cutoffs = (values[:-1] + values[1:]) / 2
    return [(name, *pair) for pair in zip(cutoffs.tolist(), gains.tolist(), strict=True)]


def best_of(splits: Iterable[Split], y: Any) -> list[Split]:
    """The splits that may rightly be chosen, given that rounding can break a tie either way."""
    splits, rounding = list(splits), 1e-12 * (y @ y)
    most = max((gain for *_, gain in splits), default=0)
    if most > rounding:
        return [split for split in splits if split[2] >= most - rounding]
    is_exact = not np.any(y % 1) and not y.mean() % 1
    return [NO_SPLIT] if is_exact else [NO_SPLIT, *splits]


def best_splits(X: pd.DataFrame, y: Any, m: int | None = None) -> list[Split]:
    """Those that are best among some `m` of the columns, or among them all."""
    y = np.asarray(y)
    by_column = [splits_on(name, x, y) for name, x in zip(X, X.to_numpy().T, strict=True)]
    offers = combinations(by_column, m or len(by_column))
    return [split for offer in offers for split in best_of(chain(*offer), y)]


def nodes(tree: Any, X: pd.DataFrame, y: Any, depth: int) -> Iterator[tuple[Any, Any, Any, int]]:
    """Each node, with its rows and the depth still allowed below it."""
    yield tree, X, np.asarray(y), depth
    if isinstance(tree, dict):
        left = X[tree["predictor"]].to_numpy() < tree["cutoff"]
        for side, rows in ("left", left), ("right", ~left):
            yield from nodes(tree[side], X[rows], np.asarray(y)[rows], depth - 1)


def is_among(node: dict[str, Any], splits: list[Split]) -> bool:
    cutoffs = [cutoff for name, cutoff, _ in splits if name == node["predictor"]]
    return bool(np.isclose(node["cutoff"], cutoffs, rtol=1e-9).any())


def judge_tree(tree: Any, X: pd.DataFrame, y: Any, depth: int, m: int | None = None) -> str | None:
    for node, own_X, own_y, allowed in nodes(tree, X, y, depth):
        if not isinstance(node, dict):
            if difference(node, own_y.mean()):
                return WRONG_LEAF
            if allowed and NO_SPLIT not in best_splits(own_X, own_y, m):
                return TOO_SHALLOW
        elif node.keys() != {"predictor", "cutoff", "left", "right"}:
            return WRONG_KEYS
        elif not allowed:
            return TOO_DEEP
        elif not is_among(node, best := best_splits(own_X, own_y, m)):
            return NO_GAIN if set(best) == {NO_SPLIT} else WEAK_SPLIT
    return None


def random_dicts(rng: np.random.Generator, X: pd.DataFrame, depth: int) -> Any:
    """A lopsided tree to send `X` down. Its cutoffs are at, or close to, values in `X`."""
    if depth == 0 or rng.random() < 0.15:
        return round(rng.normal(0, 10), 3)
    name = one_of(rng, X)
    cutoff = round(float(rng.choice(X[name].to_numpy()) + rng.choice([-0.004, 0, 0.004])), 3)
    left, right = (random_dicts(rng, X, depth - 1) for _ in range(2))
    return {"predictor": name, "cutoff": cutoff, "left": left, "right": right}
