"""What lesson 5 says about its results."""

import numpy as np
import pandas as pd
import pytest

import treelab as tl
from treelab.explore.explorers.dependence import interaction_share
from treelab.plots.arrays import unpack


@pytest.fixture(scope="module")
def lesson(solved):
    return solved("05_partial_dependence")


def test_the_students_functions_agree_with_the_library(lesson):
    tree, X, feature = lesson["tree"], lesson["sizes"], "flipper_length_mm"
    grid = [180.0, 200.0, 220.0]
    for function, kind in [("average_curve", "average"), ("median_slice", "median")]:
        expected = tl.partial_dependence(tree, X, feature, kind=kind, grid={feature: grid})
        assert lesson[function](tree, X, feature, grid) == pytest.approx(list(expected.prediction))
    four = pd.DataFrame({feature: [185, 190, 200, 225], "bill_length_mm": [37, 40, 46, 50]})
    (by_hand,) = lesson["average_curve"](tree, four, feature, [220])
    assert tl.check("dependence_by_hand", by_hand).status == "correct"
    curves = tl.partial_dependence(tree, X, feature, kind="ice").prediction.to_numpy()
    assert len(np.unique(curves.reshape(len(X), -1).round(6), axis=0)) == 3


@pytest.mark.parametrize("seed", range(3))
def test_the_rush_hours(lesson, seed):
    train, _ = tl.split(tl.datasets.bikeshare(), groups="day", random_state=seed)
    X = train[lesson["hours"].columns]
    tree = tl.TreeRegressor(min_samples_leaf=10).fit(X, train["bikers"])
    average = tl.partial_dependence(tree, X, "hr").prediction
    assert (average[:12].idxmax(), average.idxmax()) == (8, 17)
    assert X["workingday"].mean() == pytest.approx(0.7, abs=0.03)
    assert tl.partial_dependence(tree, X, "hr", kind="median").prediction[8] > 1.4 * average[8]

    off, working = tl.partial_dependence(tree, X, "workingday").prediction
    assert working == pytest.approx(off, rel=0.05)
    pair = tl.partial_dependence(tree, X, ["hr", "workingday"])
    off, working = pair.prediction.to_numpy().reshape(24, 2).T
    assert working[8] > 3 * off[8] and working[13] < 0.7 * off[13] and working[1] < off[1]
    assert 11 <= off.argmax() <= 16
    assert X.query("season == 3")["temp"].min() > 0.3


def test_smooth_beats_steps_and_only_the_line_extrapolates(lesson):
    income, life, trees = lesson["income"], lesson["life"], lesson["trees"]
    unfitted, cv_rmse = lesson["unfitted"], lesson["cv_rmse"]
    for seed in range(3):
        order = np.random.default_rng(seed).permutation(len(life))
        X, y = income.iloc[order], life.iloc[order]
        assert cv_rmse(tl.LinearRegressor(), np.log(X), y) < cv_rmse(unfitted, X, y)
    logged = tl.BoostingRegressor(**trees.get_params()).fit(np.log(income), life)
    assert logged.predict(np.log(income)) == pytest.approx(trees.predict(income))
    assert round(lesson["dollars"].max(), -3) == 41_000
    assert np.ptp(trees.predict([[41_000], [80_000], [300_000]])) == 0
    assert lesson["fits"]["line in log income"](300_000) > 95


def test_the_two_experiments(lesson):
    curves = lesson["curves"]
    last = {name: curve[-1] for name, curve in curves.items()}
    assert last["linear, plane"] < last["tree, plane"] / 3
    assert last["tree, rule"] < last["linear, rule"] / 3
    assert last["linear, rule"] > 0.95 * curves["linear, rule"][-2]
    few, *more = lesson["curve"]["tree, rule"]
    assert few < min(more) and more[-1] > 1.5 * few


def test_a_forest_does_well_with_fewer_rows_than_predictors():
    spam, scores = tl.datasets.spam(), []
    for seed in range(5):
        few, rest = tl.split(spam, strata="type", test_size=len(spam) - 40, random_state=seed)
        models = tl.TreeClassifier(), tl.ForestClassifier(random_state=0)
        fits = [model.fit(few.drop(columns="type"), few["type"]) for model in models]
        scores.append([fit.score(rest, rest["type"]) for fit in fits])
    tree, forest = np.mean(scores, axis=0)
    assert forest > max(0.85, tree + 0.05)


def test_interaction_share():
    assert interaction_share(np.add.outer([1.0, 5, 2], [0, 3])) == pytest.approx(0)
    assert interaction_share(np.array([[0.0, 1], [1, 0]])) == pytest.approx(1)
    assert interaction_share(np.array([[0.0, 0], [0, 4]])) == pytest.approx(1 / 3)


def test_the_explorers_goal_and_things_to_try():
    explorer = tl.explore.dependence()

    def share_and_rmse(**settings):
        for name, value in settings.items():
            explorer.controls[name].value = value
        sentence = explorer.view.sentence
        share = int(sentence.split("makes up ")[1].split("%")[0])
        return share, float(sentence.split("RMSE: ")[1].rstrip("."))

    assert share_and_rmse()[1] > 55
    share, rmse = share_and_rmse(second="workingday", d=4, model="boosting")
    assert share >= 15 and rmse < 55
    for second in "temp", "workingday", "weathersit":
        assert share_and_rmse(d=1, second=second)[0] == 0


def test_the_explorer_takes_one_predictor_many_levels_and_unused_predictors():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"town": rng.integers(40, size=400), "x": rng.random(400)})
    X = X.assign(town="t" + X["town"].astype(str), u=rng.random(400), v=rng.random(400))
    y = np.where(X["x"] > 0.5, 100.5, 0)
    assert "Each grey curve" in tl.explore.dependence(X[["x"]], y).view.sentence
    explorer = tl.explore.dependence(X, y)
    explorer.controls["second"].value = "town"
    assert "12 commonest levels" in str(explorer.view.figure["layout"]["annotations"])
    explorer.controls["first"].value = "u"
    assert "flat" in explorer.view.sentence


def test_contours_span_the_surface_and_the_menu_of_views_is_off_where_it_does_nothing():
    explorer = tl.explore.dependence()
    explorer.controls["view"].value = "contour"
    contours = explorer.view.figure["data"][0]
    span = unpack(contours["z"]).min(), unpack(contours["z"]).max()
    assert (contours["zmin"], contours["zmax"]) == pytest.approx(span)
    assert not explorer.controls["view"].disabled
    explorer.controls["second"].value = "workingday"
    assert explorer.controls["view"].disabled
