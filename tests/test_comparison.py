import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.svm import SVC

import treelab as tl
from treelab.evaluate.comparison import wilson_interval

PENGUINS = tl.datasets.penguins().drop(columns=["island", "sex", "year"]).dropna()
TRAIN, TEST = tl.split(PENGUINS, strata="species", random_state=0)


def parts(target):
    return [part for rows in (TRAIN, TEST) for part in (rows.drop(columns=target), rows[target])]


@pytest.mark.parametrize("right", [0, 40, 83, 86])
def test_wilson_matches_scipy(right):
    expected = stats.binomtest(right, 86).proportion_ci(method="wilson")
    assert wilson_interval(right / 86, 86) == pytest.approx(tuple(expected))


def test_rmse_and_its_interval():
    X_train, y_train, X_test, y_test = parts("body_mass_g")
    tree = tl.TreeRegressor(max_depth=2)
    table = tl.compare({"tree": tree}, X_train, y_train, X_test, y_test)
    assert not hasattr(tree, "n_leaves_")
    assert table.index.tolist() == ["tree", "constant", "linear"]
    assert table.loc["constant", "rmse"] == pytest.approx(tl.rmse(y_test, [y_train.mean()] * 86))
    assert table.columns.tolist() == ["rmse", "rmse_low", "rmse_high"]
    for name, model in {"tree": tree, "linear": tl.LinearRegressor()}.items():
        squares = (model.fit(X_train, y_train).predict(X_test) - y_test) ** 2
        peer = stats.bootstrap([squares], np.mean, method="percentile", random_state=0)
        assert table.loc[name, "rmse"] == pytest.approx(squares.mean() ** 0.5)
        np.testing.assert_allclose(
            table.loc[name][1:], np.sqrt(peer.confidence_interval), rtol=0.02
        )


def test_class_scores_and_their_intervals():
    X_train, y_train, X_test, y_test = parts("species")
    stump = tl.TreeClassifier(max_depth=1).fit(X_train, y_train)
    row = tl.compare({"stump": stump}, *parts("species")).loc["stump"]
    proba, y = stump.predict_proba(X_test), y_test.to_numpy()
    assert row["accuracy"] == stump.score(X_test, y)
    assert (row["accuracy_low"], row["accuracy_high"]) == wilson_interval(row["accuracy"], 86)
    assert row["roc_auc"] == tl.roc_auc(y, proba)
    rng, classes = np.random.default_rng(1), [np.flatnonzero(y == c) for c in stump.classes_]
    resamples = [np.concatenate([rng.choice(c, len(c)) for c in classes]) for _ in range(400)]
    expected = np.quantile([tl.roc_auc(y[rows], proba[rows]) for rows in resamples], [0.025, 0.975])
    np.testing.assert_allclose(row[["roc_auc_low", "roc_auc_high"]], expected, atol=0.01)


def test_the_table_repeats_and_takes_other_libraries_models():
    svm = SVC().fit(*parts("species")[:2])
    models = {"bagging": tl.BaggingClassifier(n_estimators=3), "svm": svm}
    table = tl.compare(models, *parts("species"), baseline=False)
    pd.testing.assert_frame_equal(table, tl.compare(models, *parts("species"), baseline=False))
    assert table["roc_auc"].isna().to_dict() == {"bagging": False, "svm": True}
    assert table.loc["svm", "accuracy"] > 0.5


def test_any_metric_by_name_beside_the_constant_row():
    tree = tl.TreeClassifier(max_depth=1).fit(*parts("species")[:2])

    def misses(y, predicted):
        return np.mean(y != predicted)

    metrics = ["recall", tl.average_precision, "accuracy", misses]
    table = tl.compare({"tree": tree}, *parts("species"), metric=metrics, positive="Gentoo")
    assert table.loc["constant", "accuracy"] == np.mean(TEST.species == "Adelie")
    assert table.recall.tolist()[:2] == [tl.recall(TEST.species, tree.predict(TEST), "Gentoo"), 0]
    assert table.loc["constant", "average_precision"] == np.mean(TEST.species == "Gentoo")
    np.testing.assert_allclose(table.misses_high[:2], 1 - table.accuracy_low[:2], atol=0.03)


def test_a_pruned_tree_is_scored_as_pruned():
    rows = parts("body_mass_g")
    full = tl.TreeRegressor().fit(*rows[:2])
    trees = {"size": full.prune(n_leaves=3), "twice": full.prune(1e6).prune(0), "full": full}
    expected = [tl.rmse(rows[3], tree.predict(rows[2])) for tree in trees.values()]
    assert tl.compare(trees, *rows, baseline=False)["rmse"].tolist() == pytest.approx(expected)
    refitted = {"refitted": trees["size"].fit(*rows[:2])}
    assert tl.compare(refitted, *rows)["rmse"].iloc[0] == pytest.approx(expected[2])


def test_a_generator_serves_as_the_seed():
    models, rows = {"forest": tl.ForestRegressor(n_estimators=3)}, parts("body_mass_g")
    first, second = (tl.compare(models, *rows, random_state=np.random.default_rng(0)) for _ in "ab")
    assert first.equals(second)


def test_refusals():
    with pytest.raises(ValueError, match="random_state must be"):
        tl.compare({"a": tl.TreeRegressor()}, *parts("body_mass_g"), random_state="a")
    with pytest.raises(ValueError, match="dict of names"):
        tl.compare([tl.TreeRegressor()], *parts("body_mass_g"))
    with pytest.raises(ValueError, match="brackets"):
        tl.compare({"tree": tl.TreeRegressor}, *parts("body_mass_g"))
    with pytest.raises(ValueError, match="one kind at a time"):
        tl.compare({"a": tl.TreeRegressor(), "b": tl.TreeClassifier()}, *parts("species"))
    with pytest.raises(ValueError, match=r"y_test holds 'c'.*left no training row of a rare class"):
        tl.compare({"a": tl.TreeClassifier()}, [[0], [1]], ["a", "b"], [[0], [1]], ["a", "c"])
