"""`tune` against a plain loop of separate fits."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import treelab as tl
from tests.examples import mixed_table, small
from treelab.models import clone

TREE = {"cp": [0.1, None, 0.01], "max_depth": [2, None]}
FOREST = {"n_estimators": [6, 2], "cp": [0, 0.05], "max_features": [1, 4]}
BOOSTING = {"n_estimators": [8, 3], "learning_rate": [0.1, 0.5], "max_depth": [1, 2]}
CASES = [
    (tl.TreeRegressor(), TREE),
    (tl.TreeClassifier(criterion="entropy"), TREE),
    (tl.TreeRegressor(cp=0.01), {"alpha": [0, 3, 20]}),
    (tl.TreeClassifier(), {"alpha": [0, 5], "cp": [0, 0.1]}),
    (small(tl.BaggingRegressor), {"n_estimators": [1, 5], "cp": [0.2, 0]}),
    (small(tl.BaggingClassifier, voting="hard"), {"min_samples_leaf": [1, 5]}),
    (small(tl.ForestRegressor, draw="tree"), FOREST),
    (small(tl.ForestClassifier), FOREST),
    (small(tl.BoostingRegressor), BOOSTING),
    (small(tl.BoostingRegressor, max_bins=8), BOOSTING),
    (small(tl.BoostingRegressor, subsample=0.6, max_leaf_nodes=2), BOOSTING),
    (small(tl.BoostingClassifier), BOOSTING),
    (tl.LinearClassifier(), {"ridge": [0.1, 10]}),
]


def plain_scores(model, result, X, y, folds):
    for candidate in result.results[result.parameters].to_dict("records"):
        alpha = candidate.pop("alpha", None)
        for train, test in folds:
            fitted = clone(model, **candidate).fit(X.iloc[train], y.iloc[train])
            fitted = fitted if alpha is None else fitted.prune(alpha)
            if not model.predicts_classes:
                yield tl.rmse(y.iloc[test], fitted.predict(X.iloc[test]))
                continue
            proba = pd.DataFrame(fitted.predict_proba(X.iloc[test]), columns=fitted.classes_)
            proba = proba.reindex(columns=sorted(set(y)), fill_value=0)
            yield tl.roc_auc(y.iloc[test], proba.to_numpy(), classes=proba.columns)


@pytest.mark.parametrize(("model", "grid"), CASES, ids=repr)
@pytest.mark.parametrize("rare_class", [False, True])
def test_equals_a_plain_loop(model, grid, rare_class):
    X, y = mixed_table(7 + rare_class, n=90, classes=3 * model.predicts_classes)
    if rare_class and model.predicts_classes:
        y[0] = "a class that one fold's training rows lack"
    folds = tl.kfold(X, 4, random_state=0)
    result = tl.tune(model, grid, X, y, folds)
    expected = np.reshape(list(plain_scores(model, result, X, y, folds)), (-1, 4))
    np.testing.assert_allclose(result.fold_scores, expected, rtol=1e-12)
    np.testing.assert_allclose(result.results["mean"], expected.mean(axis=1))
    np.testing.assert_allclose(result.results.std_error, expected.std(axis=1, ddof=1) / 2)


def test_ties_go_to_the_simpler_model():
    X, y = np.repeat([[0], [1]], 20, axis=0), np.repeat(["a", "b"], 20)
    grid = {"n_estimators": [9, 3], "max_depth": [None, 1, 2], "cp": [0, 0.5, 1]}
    result = tl.tune(tl.BaggingClassifier(), grid, X, y, folds=4)
    assert result.best_params == {"n_estimators": 3, "max_depth": 1, "cp": 0.5}


def test_the_one_standard_error_choice_and_the_refitted_model():
    X, y = mixed_table(2, n=200)
    result = tl.tune(tl.TreeRegressor(), {"max_leaf_nodes": range(1, 30)}, X, y)
    table = result.results
    best = table.loc[table["mean"].idxmin()]
    within = table[table["mean"] <= best["mean"] + best.std_error].max_leaf_nodes.min()
    assert result.one_se_params["max_leaf_nodes"] == within < best.max_leaf_nodes
    assert result.best_model.n_leaves_ == best.max_leaf_nodes
    assert result.best_model.node_list_[0].rows == 200
    assert result.note is None


def test_refine_looks_between_neighbours_and_past_an_edge():
    X, y = mixed_table(1, n=200)
    grid = {"learning_rate": [0.0001, 0.001, 0.01], "n_estimators": [1, 4, 16]}
    rough = tl.tune(tl.BoostingRegressor(), grid, X, y, folds=3)
    assert "learning_rate = 0.01 is the largest" in rough.note
    fine = rough.refine()
    assert fine.grid["learning_rate"] == [0.001, 0.00316, 0.01, 0.0316, 0.1]
    assert fine.grid["n_estimators"] == [4, 8, 16, 32, 64]
    assert fine.best_score < rough.best_score


def test_no_note_where_the_grid_cannot_go_further():
    X, y = np.arange(40)[:, None], np.arange(40)
    assert tl.tune(tl.TreeRegressor(), {"min_samples_leaf": [1, 9]}, X, y).note is None


def test_lends_its_seed_and_leaves_the_model_alone():
    X, y = mixed_table(1)
    model, grid = tl.ForestRegressor(n_estimators=3), {"max_features": [1, 2]}
    first, second = (tl.tune(model, grid, X, y, folds=3, random_state=5) for _ in range(2))
    assert first.results.equals(second.results)
    assert (model.random_state, first.best_model.random_state) == (None, 5)


def test_a_loss_function_is_minimised_but_accuracy_is_not():
    X, y = mixed_table(1, n=100, classes=2)
    arguments = tl.TreeClassifier(), {"max_depth": [0, 2]}, X, y
    wrong = tl.tune(*arguments, metric=lambda truth, guess: np.mean(truth != guess))
    right = tl.tune(*arguments, metric=tl.accuracy)
    np.testing.assert_allclose(wrong.fold_scores, 1 - right.fold_scores)
    assert wrong.best_params == right.best_params == {"max_depth": 2}


def test_text_is_judged_once_on_the_whole_table():
    X = pd.DataFrame({"town": [f"t{i // 2}" for i in range(120)]})  # each fold alone: all distinct
    folds = [(np.arange(0, 120, 2), np.arange(1, 120, 2))]
    result = tl.tune(tl.TreeRegressor(), {"max_depth": [None]}, X, np.arange(120) // 2, folds)
    assert result.best_score == 0


def test_another_librarys_model():
    X = np.random.default_rng(0).normal(size=(40, 2))
    result = tl.tune(Ridge(), {"alpha": [1e-6, 100]}, X, X @ [1, 2])
    assert result.best_model.coef_ == pytest.approx([1, 2], abs=1e-4)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"grid": {"depth": [1]}}, "no parameter 'depth'. Did you mean 'max_depth'"),
        ({"grid": {"max_depth": 3}}, r"list of values for 'max_depth', as in \[3\]"),
        ({"grid": {"max_depth": []}}, "no values for 'max_depth'"),
        ({"grid": {"max_depth": [1, -1]}}, "max_depth must be.*not -1"),
        ({"grid": {"max_depth": range(10**9)}}, "candidates in the grid is past"),
        ({"metric": "accuracy"}, "for a regressor, not 'accuracy'"),
        ({"folds": [([0, 1], [1, 2])]}, "also trains on"),
        ({"folds": [([0, 1], [999])]}, "X has 30 rows"),
        ({"folds": 2.5}, "folds must be a number, or a list"),
    ],
)
def test_bad_input(change, message):
    X, y = mixed_table(1, n=30)
    with pytest.raises(ValueError, match=message):
        tl.tune(tl.TreeRegressor(), **{"grid": {"cp": [0]}, "X": X, "y": y} | change)
