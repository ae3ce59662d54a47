"""treelab against R. `reference/README.md` says how the files were made."""

import numpy as np
import pytest

import treelab as tl
from tests.examples import PENGUINS, data_of, reference

TREES, RPART, BOOSTING, OOB = map(reference, ["trees", "rpart", "boosting", "oob"])
LECTURE = reference("lecture_split")


def close(value):
    return pytest.approx(np.array(value), rel=1e-8, abs=1e-8)


def like_r_tree(name):
    X, y = data_of(TREES[name])
    given = TREES[name]["settings"]
    rules = {"mindev": given["mindev"], "min_samples_leaf": given["mincut"]}
    if name == "species_lecture":
        return tl.TreeClassifier(min_samples_leaf=42).fit(X, y)
    model = (
        tl.TreeRegressor() if name.startswith("mass") else tl.TreeClassifier(criterion="entropy")
    )
    return model.set_params(min_samples_split=given["minsize"], **rules).fit(X, y)


def assert_matches(tree, case, tied=()):
    ours = {1: tree.node_list_[0]}
    assert tree.n_leaves_ == case["n_leaves"]
    for expected in case["nodes"]:
        node = ours[expected["id"]]
        assert node.rows == expected["n"]
        assert (node.shares or node.value) == close(expected["value"])
        assert (node.split is None) == ("variable" not in expected)
        if node.split:
            children = [tree.node_list_[node.left], tree.node_list_[node.right]]
            ours.update(zip([2 * expected["id"], 2 * expected["id"] + 1], children, strict=True))
        if node.split and expected["id"] not in tied:
            assert node.split.column == expected["variable"]
            assert node.split.threshold == expected.get("threshold")
            assert list(node.split.left_levels or ()) == expected.get("left_levels", [])
    predict = getattr(tree, "predict_proba", tree.predict)
    assert predict(data_of(case)[0]) == close(case["fitted"])


@pytest.mark.parametrize("name", TREES)
def test_tree(name):
    assert_matches(like_r_tree(name), TREES[name], tied=[10] if "mindev" in name else [])


def test_the_lectures_leaves():
    names = ["mass_two_predictors", "mass_default", "mass_mindev_1e3", "mass_mindev_1e6"]
    assert [like_r_tree(name).n_leaves_ for name in names] == [6, 4, 27, 53]


@pytest.mark.parametrize("name", TREES)
def test_pruning_sequence(name):
    for theirs, cost in (("deviance", "deviance"), ("misclass", "error")):
        if expected := reference("pruning")[name].get(theirs):
            path = like_r_tree(name).pruning_path(cost)
            assert path.n_leaves.tolist() == expected["n_leaves"]
            assert path.cost.to_numpy() == close(expected["cost"])
            assert path.alpha.to_numpy()[1:] == close(expected["alpha"][1:])


def test_cross_validated_pruning():
    expected = reference("pruning")["mass_default"]["cv_row_mod_10"]
    X, y = data_of(TREES["mass_default"])
    tree, fold = like_r_tree("mass_default"), np.arange(len(y)) % 10
    folds = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(10)]
    result = tl.tune(tree, {"alpha": tree.pruning_path().alpha}, X, y, folds, metric="mse")
    assert result.fold_scores @ np.bincount(fold) == close(expected["cost"])
    assert result.results.n_leaves.tolist() == expected["n_leaves"]


@pytest.mark.parametrize("name", RPART)
def test_rpart(name):
    case, is_mass = RPART[name], name.startswith("mass")
    given, table = case["settings"], case["cptable"]
    tree = (tl.TreeRegressor if is_mass else tl.TreeClassifier)(
        cp=given["cp"] if given["cp"] >= 0 else None,
        min_samples_split=given["minsplit"],
        min_samples_leaf=given["minbucket"],
        max_depth=given["maxdepth"],
    ).fit(*data_of(case))
    assert_matches(tree, case)
    path = tree.pruning_path("deviance" if is_mass else "error")[::-1]
    assert (path.n_leaves - 1).tolist() == table["n_splits"]
    assert (path.cost / path.cost.max()).to_numpy() == close(table["relative_risk"])
    assert (path.alpha / path.cost.max()).to_numpy()[:-1] == close(table["cp"][:-1])


@pytest.mark.parametrize("name", BOOSTING)
def test_gbm(name):
    case, given = BOOSTING[name], BOOSTING[name]["settings"]
    X, y = data_of(case)
    model = tl.BoostingRegressor(
        n_estimators=given["n_trees"],
        max_leaf_nodes=given["splits_per_tree"] + 1,
        learning_rate=given["learning_rate"],
        min_samples_leaf=given["min_leaf"],
    ).fit(X, y)
    assert model.initial_ == close(case["initial_prediction"])
    assert model.error_curve_.to_numpy() == close(case["train_mse"])
    assert model.predict(X) == close(case["fitted"])


@pytest.mark.parametrize("name", OOB)
def test_out_of_bag_error(name):
    case, given, is_mass = OOB[name], OOB[name]["settings"], name.startswith("mass")
    model = tl.ForestRegressor() if is_mass else tl.ForestClassifier(voting="hard")
    model.set_params(n_estimators=500, max_features=given["mtry"], random_state=0)
    error = model.set_params(min_samples_split=given["nodesize"] + 1).fit(*data_of(case)).oob_error_
    margin = {"rel": 0.05} if is_mass else {"abs": 0.01}
    assert error == pytest.approx(case["oob_error"]["mean"], **margin)


@pytest.mark.parametrize("feature", ["flipper_length_mm", "bill_length_mm"])
@pytest.mark.parametrize(("kind", "key"), [("average", "average"), ("median", "median_slice")])
def test_partial_dependence(feature, kind, key):
    expected = reference("partial_dependence")[feature]
    X, _ = data_of(TREES["mass_two_predictors"])
    found = tl.partial_dependence(like_r_tree("mass_two_predictors"), X, feature, kind=kind)
    assert found[feature].to_numpy() == close(expected["grid"])
    assert found.prediction.to_numpy() == close(expected[key])


def lecture_rows(part):
    rows = PENGUINS["measurements_342"].iloc[LECTURE[f"{part}_rows"]]
    return rows.drop(columns="species"), rows.species


def test_the_lectures_tuned_tree():
    fold = np.array(LECTURE["fold_of_train_row"])
    folds = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(10)]
    tree = tl.TreeClassifier(max_depth=6, min_samples_split=20, min_samples_leaf=7)
    result = tl.tune(tree, {"cp": LECTURE["tree_cv"]["cp"]}, *lecture_rows("train"), folds)
    assert result.results["mean"].to_numpy() == close(LECTURE["tree_cv"]["mean_hand_till"])
    assert result.best_params == {"cp": 0.03125}
    assert "cp = 0.03125 is the smallest" in result.note
    X, y = lecture_rows("test")
    assert result.best_model.score(X, y) == close(LECTURE["tree_test"]["accuracy"])
    auc = tl.roc_auc(y, result.best_model.predict_proba(X))
    assert auc == close(LECTURE["tree_test"]["hand_till"])


@pytest.mark.parametrize(
    "model",
    [
        tl.ForestClassifier(max_features=2, random_state=0),
        tl.BoostingClassifier(n_estimators=989, learning_rate=0.0138),
    ],
    ids=repr,
)
def test_the_lectures_ensembles_come_within_one_penguin(model):
    X, y = lecture_rows("test")
    assert (model.fit(*lecture_rows("train")).predict(X) == y).sum() >= 84
