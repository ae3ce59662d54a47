import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.preprocessing import StandardScaler

import treelab as tl

PENGUINS = tl.datasets.penguins().dropna()


def test_least_squares_matches_scikit_learn_on_a_mixed_table():
    X, y = PENGUINS.drop(columns="body_mass_g"), PENGUINS["body_mass_g"]
    dummies = pd.get_dummies(X, drop_first=True, dtype=float)
    expected = LinearRegression(tol=1e-12).fit(dummies[::2], y[::2]).predict(dummies[1::2])
    np.testing.assert_allclose(tl.LinearRegressor().fit(X[::2], y[::2]).predict(X[1::2]), expected)


# With two classes scikit-learn penalises one score, where treelab penalises two of half the size.
@pytest.mark.parametrize(("target", "strength"), [("species", 1), ("sex", 2)])
@pytest.mark.parametrize("ridge", [1, 0.01])
def test_logistic_regression_matches_scikit_learn(target, strength, ridge):
    X, y = PENGUINS.drop(columns=target), PENGUINS[target]
    numbers = X.select_dtypes("number")
    design = np.c_[
        StandardScaler().fit(numbers[::2]).transform(numbers),
        pd.get_dummies(X.drop(columns=numbers.columns)),
    ]
    peer = LogisticRegression(C=strength / ridge, solver="newton-cg", tol=1e-12)
    expected = peer.fit(design[::2], y[::2]).predict_proba(design[1::2])
    model = tl.LinearClassifier(ridge=ridge).fit(X[::2], y[::2])
    np.testing.assert_allclose(model.predict_proba(X[1::2]), expected, atol=1e-7)


def test_missing_values_and_new_levels_take_the_training_mean():
    X = pd.DataFrame({"x": [0, 2, 0, 2], "kind": list("aabb"), "same": 0.1, "empty": np.nan})
    model = tl.LinearRegressor().fit(X, [0, 2, 10, 12])
    new = pd.DataFrame({"x": [np.nan, 100, 0], "kind": ["a", "new", None], "same": 7, "empty": 1})
    np.testing.assert_allclose(model.predict(new), [1, 105, 5])


def test_dates_are_a_trend():
    X = pd.DataFrame({"day": pd.date_range("2024", periods=6)})
    assert tl.LinearRegressor().fit(X[:5], range(5)).predict(X[5:]) == pytest.approx(5)


@pytest.mark.filterwarnings("error")
def test_separable_classes_and_a_single_class_give_probabilities():
    model = tl.LinearClassifier(ridge=1e-6).fit([[0], [1]], ["a", "b"])
    np.testing.assert_allclose(model.predict_proba([[-1e6], [0.5]]), [[1, 0], [0.5, 0.5]])
    assert tl.LinearClassifier().fit([[0], [1]], ["a", "a"]).predict_proba([[3]]) == 1


def test_refusals():
    with pytest.raises(ValueError, match="ridge must be"):
        tl.LinearClassifier(ridge=0).fit([[0], [1]], [0, 1])
    with pytest.raises(ValueError, match="baseline=False"):
        tl.LinearClassifier().fit(np.eye(400), np.arange(400) % 10)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_units_make_no_difference(unit):
    X = np.random.default_rng(0).normal(size=(60, 3))
    predicted = tl.LinearRegressor().fit(X * unit, X.sum(axis=1)).predict(X * unit)
    np.testing.assert_allclose(predicted, X.sum(axis=1))


@pytest.mark.parametrize(
    ("kind", "target"), [(tl.LinearRegressor, "body_mass_g"), (tl.LinearClassifier, "species")]
)
def test_whole_weights_equal_repeated_rows(kind, target):
    X, y, weight = PENGUINS.drop(columns=target), PENGUINS[target], np.arange(len(PENGUINS)) % 4
    rows = np.arange(len(X)).repeat(weight)
    both = kind().fit(X, y, weight), kind().fit(X.iloc[rows], y.iloc[rows])
    np.testing.assert_allclose(
        *(getattr(m, "predict_proba", m.predict)(X) for m in both), atol=1e-7
    )


def test_fifty_classes_reach_the_optimum():
    rng = np.random.default_rng(0)
    X = StandardScaler().fit_transform(rng.normal(size=(500, 4)))
    y = (X[:, 0] + rng.normal(size=500)).argsort().argsort() // 10
    expected = LogisticRegression(solver="newton-cg", tol=1e-12).fit(X, y).predict_proba(X)
    np.testing.assert_allclose(
        tl.LinearClassifier().fit(X, y).predict_proba(X), expected, atol=1e-6
    )
