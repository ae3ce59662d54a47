"""Shapley values, against their definition."""

from functools import cache
from itertools import combinations
from math import comb

import numpy as np
import pandas as pd
import pytest

import treelab as tl
from tests.examples import CLASSIFIERS, REGRESSORS, mixed_table, small
from treelab.evaluate import explanation


def goes_left(split, value):
    """None for a level that the split never saw."""
    if pd.isna(value):
        return split.missing_left
    if split.left_levels is None:
        return value < split.threshold
    return True if value in split.left_levels else False if value in split.right_levels else None


def expected(nodes, row, told, worth, at=0):
    """What a tree predicts when it is told only some of the row."""
    node = nodes[at]
    if not node.split:
        return worth(node)
    left, right = nodes[node.left], nodes[node.right]
    share = left.rows / node.rows
    if node.split.column in told:
        side = goes_left(node.split, row[node.split.column])
        share = share >= 0.5 if side is None else side
    both = (share, left), (1 - share, right)
    return sum(part * expected(nodes, row, told, worth, child.id) for part, child in both if part)


def by_subsets(model, row, k):
    """For class `k`: each predictor's weighted mean of moves, over every subset of the others."""
    trees, start = getattr(model, "trees_", [model]), 0
    worth, scale = lambda node: node.shares[k] if node.shares else node.value, 1 / len(trees)
    if getattr(model, "voting", "") == "hard":
        worth = lambda node: np.argmax(node.shares) == k  # noqa: E731
    if hasattr(model, "learning_rate"):
        scale, start = model.learning_rate, model.initial_
        if np.ndim(start):
            trees, start = [each[k] for each in trees], start[k]

    @cache
    def value(told):
        return start + scale * sum(expected(t.node_list_, row, told, worth) for t in trees)

    parts, p = [], len(row)
    for name in row:
        others = [other for other in row if other != name]
        subsets = [frozenset(s) for size in range(p) for s in combinations(others, size)]
        parts.append(sum((value(s | {name}) - value(s)) / p / comb(p - 1, len(s)) for s in subsets))
    return [*parts, value(frozenset())]


@pytest.mark.parametrize(
    ("kind", "settings"),
    [(kind, {}) for kind in REGRESSORS + CLASSIFIERS]
    + [(tl.ForestClassifier, {"voting": "hard", "min_samples_leaf": 3, "cp": 0.02})]
    + [(tl.BoostingRegressor, {"subsample": 0.6, "max_depth": 7})],
)
def test_equals_brute_force_over_subsets(kind, settings, monkeypatch):
    monkeypatch.setattr(explanation, "CELLS_AT_ONCE", 3000)
    X, y = mixed_table(7, 90, classes=3 * kind.predicts_classes)
    model, rows = small(kind, **settings).fit(X, y), mixed_table(14, 40)[0][X.columns]
    rows.loc[0, ["smooth", "colour", "many"]] = np.nan, "never seen", None
    found = tl.explain(model, rows, "class 1" if kind.predicts_classes else None)
    assert list(found) == [*X, "baseline"]
    for i in (0, 1, 39):
        slow = by_subsets(model, rows.loc[i].to_dict(), 1)
        np.testing.assert_allclose(found.loc[i], slow, atol=1e-12)


@pytest.mark.parametrize("kind", REGRESSORS + CLASSIFIERS)
@pytest.mark.parametrize("classes", [2, 3])
def test_rows_add_up_to_their_predictions(kind, classes):
    X, y = mixed_table(classes, 120, classes=classes * kind.predicts_classes)
    model, rows = small(kind).fit(X, y), X[::-3]
    if not kind.predicts_classes:
        found = tl.explain(model, rows.assign(extra=1))
        assert found.index.equals(rows.index)
        np.testing.assert_allclose(found.sum(axis=1), model.predict(rows), atol=1e-12)
        return
    totals = np.column_stack([tl.explain(model, rows, c).sum(axis=1) for c in model.classes_])
    if kind is tl.BoostingClassifier:
        odds = np.exp(totals)
        totals = odds / (1 + odds if classes == 2 else odds.sum(axis=1, keepdims=True))
    np.testing.assert_allclose(totals, model.predict_proba(rows), atol=1e-12)


@pytest.mark.parametrize("kind", [tl.TreeRegressor, tl.BoostingRegressor])
def test_whole_weights_explain_as_repeated_rows_do(kind):
    (X, y), weight = mixed_table(2, 60), np.arange(60) % 3 + 1
    rows = np.arange(60).repeat(weight)
    weighted, repeated = small(kind).fit(X, y, weight), small(kind).fit(X.iloc[rows], y.iloc[rows])
    np.testing.assert_allclose(tl.explain(weighted, X), tl.explain(repeated, X), atol=1e-9)


def test_a_path_of_many_predictors_keeps_its_digits():
    X = np.eye(60)
    tree = tl.TreeRegressor().fit(X, 1.3 ** np.arange(60))
    assert tree.depth_ > 15
    np.testing.assert_allclose(tl.explain(tree, X).sum(axis=1), tree.predict(X), atol=1e-7)


def test_by_hand_with_a_predictor_that_is_never_used():
    X = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "idle": 5})
    tree = tl.TreeRegressor().fit(X, [0, 0, 0, 8])
    assert tl.explain(tree, X).loc[3].tolist() == pytest.approx([3, 3, 0, 2])
    assert tl.explain(tree.prune(n_leaves=1), X).loc[3].tolist() == [0, 0, 0, 2]


def test_of_two_classes_the_second_is_explained_and_named():
    model = small(tl.BoostingClassifier).fit([[0], [1], [2]], ["no", "yes", "yes"])
    found = tl.explain(model, [[0]])
    assert found.attrs["outcome"] == "log odds of yes"
    np.testing.assert_allclose(found, -tl.explain(model, [[0]], target="no"))


@pytest.mark.parametrize(
    ("model", "name", "target", "message"),
    [
        (tl.TreeClassifier(), "x", None, r"target must name a class to explain \(1, 2, 3\)"),
        (tl.TreeClassifier(), "x", "1", "not '1'"),
        (tl.TreeRegressor(), "x", 1, "predicts numbers"),
        (tl.TreeRegressor(), "baseline", None, "Rename that predictor"),
        (tl.LinearRegressor(), "x", None, "is a LinearRegressor"),
    ],
)
def test_bad_input(model, name, target, message):
    X = pd.DataFrame({name: [0, 5, 7]})
    with pytest.raises(ValueError, match=message):
        tl.explain(model.fit(X, [1, 2, 3]), X, target)
