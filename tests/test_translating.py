"""What docs/translating.md says of scikit-learn, checked against scikit-learn."""

import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import ensemble, inspection, metrics, tree

import treelab as tl
from treelab import api

PAGE = (Path(__file__).parents[1] / "docs/translating.md").read_text(encoding="utf-8")


@pytest.fixture(params=range(3))
def data(request):
    """Predictors that scikit-learn's float32 holds exactly, a number, and three classes."""
    rng = np.random.default_rng(request.param)
    X = rng.normal(size=(300, 3)).astype(np.float32).astype(float)
    y = X[:, 0] * X[:, 1] + X[:, 2] + rng.normal(size=300) / 2
    return X, y, np.digitize(y, [-0.6, 0.6])


def assert_same_fit(ours, theirs, X):
    method = "predict_proba" if hasattr(ours, "classes_") else "predict"
    assert len(np.unique(getattr(ours, method)(X), axis=0)) > 3, "too small a tree to prove much"
    assert_allclose(getattr(ours, method)(X), getattr(theirs, method)(X), atol=1e-9)


@pytest.mark.parametrize("heading", ["One tree", "Bagging and random forests", "Boosting"])
def test_the_defaults_in_the_tables(heading):
    table = PAGE.split(f"## {heading}\n\n")[1].split("\n\n")[0]
    header, _, *rows = (line.split("|")[2:4] for line in table.splitlines())
    for column, library in enumerate([vars(api), vars(tree) | vars(ensemble)]):
        defaults = library[header[column].split("`")[1]]().get_params()
        stated = re.findall(r"^ `(\w+)=(.+?)`", "\n".join(row[column] for row in rows), re.M)
        assert len(stated) >= 3
        for name, value in stated:
            assert defaults[name] == eval(value), name


def test_the_defaults_for_classes():
    assert tl.ForestClassifier().max_features == ensemble.RandomForestClassifier().max_features
    assert tl.TreeClassifier().criterion == tree.DecisionTreeClassifier().criterion == "gini"


@pytest.mark.parametrize(
    "rule",
    [{"max_depth": 3}, {"max_leaf_nodes": 9}, {"min_samples_split": 40}, {"min_samples_leaf": 12}],
)
def test_stopping_rules_of_one_name_have_one_meaning(data, rule):
    X, y, _ = data
    theirs = tree.DecisionTreeRegressor(**rule).fit(X, y)
    assert_same_fit(tl.TreeRegressor(**rule).fit(X, y), theirs, X)


def test_mindev_cp_and_alpha_for_numbers(data):
    X, y, _ = data
    for ours, theirs in [
        (tl.TreeRegressor(mindev=0.01).fit(X, y), {"min_impurity_decrease": 0.01 * y.var()}),
        (tl.TreeRegressor(cp=0.01).fit(X, y), {"ccp_alpha": 0.01 * y.var()}),
        (tl.TreeRegressor().fit(X, y).prune(alpha=5), {"ccp_alpha": 5 / len(y)}),
    ]:
        assert_same_fit(ours, tree.DecisionTreeRegressor(**theirs).fit(X, y), X)


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_mindev_for_classes(data, criterion):
    X, _, y = data
    shares = np.bincount(y) / len(y)
    root = 1 - shares @ shares if criterion == "gini" else -shares @ np.log2(shares)
    shared = {"criterion": criterion, "min_samples_leaf": 15}
    theirs = tree.DecisionTreeClassifier(min_impurity_decrease=0.02 * root, **shared).fit(X, y)
    assert_same_fit(tl.TreeClassifier(mindev=0.02, **shared).fit(X, y), theirs, X)


def test_alpha_for_classes(data):
    X, _, y = data
    shared = {"criterion": "entropy", "min_samples_leaf": 15}
    theirs = tree.DecisionTreeClassifier(ccp_alpha=12 / (2 * len(y) * np.log(2)), **shared)
    assert_same_fit(tl.TreeClassifier(**shared).fit(X, y).prune(alpha=12), theirs.fit(X, y), X)


@pytest.mark.parametrize("size", [{"max_depth": 2}, {"max_depth": None, "max_leaf_nodes": 4}])
def test_boosting_is_the_same(data, size):
    X, y, labels = data
    shared = {"n_estimators": 10, "min_samples_leaf": 15, **size}
    for kind, outcome in [("Regressor", y), ("Classifier", labels), ("Classifier", y > 0)]:
        ours = getattr(tl, f"Boosting{kind}")(max_bins=None, **shared).fit(X, outcome)
        theirs = getattr(ensemble, f"GradientBoosting{kind}")(random_state=0, **shared)
        assert_same_fit(ours, theirs.fit(X, outcome), X)


def test_a_row_drawn_twice_counts_twice_here_and_once_there(data):
    X, y, _ = data
    shared = {"n_estimators": 1, "min_samples_leaf": 10, "random_state": 0}
    ours = tl.ForestRegressor(**shared).fit(X, y)
    theirs = ensemble.RandomForestRegressor(**shared).fit(X, y)

    def fewest_distinct_rows(member, drawn):
        return np.unique(member.apply(X[np.unique(drawn)]), return_counts=True)[1].min()

    assert fewest_distinct_rows(ours.trees_[0], np.flatnonzero(ours.in_bag_[0])) < 10
    assert fewest_distinct_rows(theirs.estimators_[0], theirs.estimators_samples_[0]) >= 10


def test_auc_and_partial_dependence(data):
    X, y, labels = data
    proba = tl.TreeClassifier(max_depth=3).fit(X, labels).predict_proba(X)
    for ours, theirs in [("hand_till", "ovo"), ("ovr", "ovr")]:
        expected = metrics.roc_auc_score(labels, proba, multi_class=theirs)
        assert tl.roc_auc(labels, proba, average=ours) == pytest.approx(expected)
    model = tl.TreeRegressor(max_depth=4).fit(X, y)
    options = {"method": "brute", "percentiles": (0, 1), "grid_resolution": 50}
    expected = inspection.partial_dependence(model, X, [2], **options)["average"][0]
    assert_allclose(tl.partial_dependence(model, X, 2)["prediction"], expected)


def test_a_value_on_the_threshold_goes_right_here_and_left_there():
    X, y = [[0.0], [2.0]], [10.0, 20.0]
    assert tl.TreeRegressor().fit(X, y).predict([[1.0]]) == 20
    assert tree.DecisionTreeRegressor().fit(X, y).predict([[1.0]]) == 10
