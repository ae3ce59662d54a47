from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression

import treelab as tl
from treelab.evaluate import importance

PENGUINS = tl.datasets.penguins().dropna(subset="body_mass_g")


class Formula:
    def __init__(self):
        self.sizes = []

    def predict(self, X):
        self.sizes.append(len(X))
        return np.asarray(X) @ [1, 0, 3]


def test_a_known_formula():
    """Shuffling x adds 2 β² var(x) to the mean squared error."""
    X = np.random.default_rng(0).normal(size=(200, 3))
    model = Formula()
    found = tl.permutation_importance(model, X, X @ [1, 0, 3], metric="mse", repeats=200)
    assert found.index.tolist() == ["x2", "x0", "x1"]
    expected = 2 * np.array([9, 1, 0]) * X.var(axis=0)[[2, 0, 1]]
    assert (abs(found["importance"] - expected) <= 3 * found["std_error"] + 1e-12).all()
    assert found["std_error"].max() == pytest.approx(18 / 200, rel=0.25)
    assert len(model.sizes) == 2


def test_batches_bound_memory_and_change_nothing(monkeypatch):
    X = np.random.default_rng(0).normal(size=(20, 3))
    whole = tl.permutation_importance(Formula(), X, X[:, 0])
    monkeypatch.setattr(importance, "CELLS_PER_BATCH", 120)
    pd.testing.assert_frame_equal(tl.permutation_importance(model := Formula(), X, X[:, 0]), whole)
    assert max(model.sizes) == 40


@pytest.mark.parametrize(
    ("metric", "scoring"),
    [
        (None, "roc_auc_ovo"),
        (tl.accuracy, "accuracy"),
        (lambda y, predicted: np.mean(y != predicted), "accuracy"),
        ("log_loss", "neg_log_loss"),
        ("balanced_accuracy", "balanced_accuracy"),
        (lambda y, proba: tl.brier(y, proba), "neg_brier_score"),
    ],
)
def test_agrees_with_scikit_learn(metric, scoring):
    X, y = PENGUINS[["bill_length_mm", "bill_depth_mm"]], PENGUINS["species"]
    model = LogisticRegression(solver="newton-cg").fit(X, y)
    peer = permutation_importance(model, X, y, scoring=scoring, n_repeats=20, random_state=0)
    found = tl.permutation_importance(model, X, y, metric, repeats=20)
    np.testing.assert_allclose(found.loc[X.columns, "importance"], peer.importances_mean, rtol=0.1)


@pytest.mark.parametrize("form", ["array", "other columns, in another order"])
def test_skipping_the_columns_that_no_tree_uses_changes_nothing(form):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 8)), columns=list("abcdefgh"))
    X[["a", "b"]] = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (15, 1))
    y = (X.a != X.b) * 1.0
    for model, columns in [(tl.TreeRegressor(), ["a", "b"]), (tl.TreeRegressor(max_depth=2), X)]:
        model.fit(X[list(columns)], y)  # The first tree's split on a gains nothing, yet matters.
        given = X[list(columns)].to_numpy() if form == "array" else X.iloc[:, ::-1].assign(z=1)
        opaque = SimpleNamespace(predict=model.predict)
        found, expected = (tl.permutation_importance(m, given, y) for m in (model, opaque))
        pd.testing.assert_frame_equal(found, expected)


def test_a_mixed_table_is_left_alone_and_unused_predictors_score_zero():
    X = PENGUINS[["year", "sex", "species"]].astype({"sex": "category"}).set_axis([0] * 342)
    y, before = PENGUINS["body_mass_g"].to_numpy(), X.copy()
    found = tl.permutation_importance(tl.TreeRegressor(max_depth=2).fit(X, y), X, y)
    assert found.index.tolist() == ["species", "sex", "year"]
    assert found.loc["year"].tolist() == [0, 0]
    pd.testing.assert_frame_equal(X, before)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"repeats": 0}, "repeats"),
        ({"metric": "accuracy"}, "regressor"),
        ({"y": [1]}, "3 rows"),
        ({"repeats": 10**6}, "past treelab's"),
        ({"model": [1]}, "order of the arguments"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        tl.permutation_importance(**{"model": Formula(), "X": np.eye(3), "y": [1, 2, 3]} | options)


def test_a_rare_class_has_a_strongest_predictor_though_it_is_never_predicted():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 4))
    y = rng.random(1500) < np.where(X[:, 3] > 0, 0.12, 0.01)
    tree = tl.TreeClassifier(max_depth=2, min_samples_leaf=100).fit(X, y)
    assert not tree.predict(X).any()
    assert tl.permutation_importance(tree, X, y).index[0] == "x3"


def test_labels_must_match_but_a_class_or_a_level_may_be_new():
    X, y = PENGUINS[["bill_length_mm", "island"]], PENGUINS["species"]
    tree = tl.TreeClassifier().fit(X[:250], y[:250])
    assert tl.permutation_importance(tree, X, y)["importance"].min() > 0
    few = X[::30].assign(island="Anvers")  # stacked for shuffling, they would be a sizeable table
    assert tl.permutation_importance(tree, few, y[::30]).loc["island", "importance"] == 0
    with pytest.raises(ValueError, match="could never match"):
        tl.permutation_importance(tree, X, y + ".")
    with pytest.raises(ValueError, match="only one class"):
        tl.permutation_importance(tree, X[:9], y[:9])


def test_labels_recoded_in_part_are_refused():
    X = pd.DataFrame({"a": np.arange(60.0)})
    y = np.arange(60) // 30
    tree = tl.TreeClassifier().fit(X, y)
    for score in (tree.score, lambda X, y: tl.permutation_importance(tree, X, y)):
        with pytest.raises(ValueError, match="y holds 2 where the predictions have 0, 1"):
            score(X, y + 1)
    assert tree.score(X, np.arange(60) // 20) == 0.5  # a third class is merely new
