"""What lesson 7 says about its results, over several seeds where it claims an effect."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import treelab as tl
from treelab.exercises.lessons import random_forests
from treelab.explore.explorers.forest import mean_correlation

PENGUINS, MASS = tl.datasets.penguins().dropna(), "body_mass_g"


def fit(model, rows, target):
    return model.fit(rows.drop(columns=target), rows[target])


def test_friedmans_table_follows_its_formula():
    rows = tl.datasets.friedman(4000, random_state=3)
    noise = rows.eval("y - 10*sin(3.14159*x1*x2) - 20*(x3 - 0.5)**2 - 10*x4 - 5*x5")
    assert (noise.mean(), noise.std()) == pytest.approx((0, 1), abs=0.05)
    assert rows.shape == (4000, 11)


def test_four_forest_trees_share_the_bags_resamples_but_open_differently():
    rows = tl.datasets.penguins().drop(columns=["island", "sex", "year"]).dropna()
    settings = {"n_estimators": 4, "min_samples_leaf": 42, "random_state": 0}
    bag = fit(tl.BaggingClassifier(**settings), rows, "species")
    forest = fit(tl.ForestClassifier(max_features=2, **settings), rows, "species")
    assert np.array_equal(bag.in_bag_, forest.in_bag_)
    assert len({tree.node_list_[0].split.column for tree in forest.trees_}) == 3
    spreads = [np.ptp(model.member_predictions(rows.iloc[[8]])[:, 0, 0]) for model in (bag, forest)]
    assert spreads[0] < spreads[1]


def test_on_spam_a_forest_overtakes_bagging_and_drawing_per_tree_comes_last():
    curves = []
    for seed in range(4):
        known, new = tl.split(tl.datasets.spam(), strata="type", test_size=0.88, random_state=seed)
        for m, draw in ((7, "split"), (57, "split"), (7, "tree")):
            model = fit(
                tl.ForestClassifier(max_features=m, draw=draw, random_state=0), known, "type"
            )
            curves.append([1 - model.first(B).score(new, new["type"]) for B in (1, 100)])
    first, last = np.reshape(curves, (4, 3, 2)).transpose(2, 1, 0)
    assert first[0].mean() > first[1].mean()
    assert (last[0] < last[1]).all()
    assert last[1].mean() < last[2].mean()


@pytest.mark.parametrize("seed", range(4))
def test_noise_fools_impurity_importance_but_not_permutation(seed):
    noise = np.random.default_rng(seed).normal(size=len(PENGUINS))
    birds = PENGUINS[["sex", MASS]].assign(gentoo=PENGUINS["species"] == "Gentoo", noise=noise)
    seen, unseen = tl.split(birds, random_state=seed)
    model = fit(tl.ForestRegressor(random_state=0), seen, MASS)
    sex, _, by_impurity = model.feature_importances_
    assert by_impurity > sex
    shuffled = tl.permutation_importance(model, unseen.drop(columns=MASS), unseen[MASS])
    assert shuffled["importance"]["noise"] < shuffled["importance"]["sex"] / 3


def test_drawing_lowers_rho_and_a_copy_halves_importance(solved):
    lesson = solved("07_random_forests")
    ratio = lesson["on_spam"].loc[7] / lesson["on_spam"].loc[57]
    assert ratio.tolist() == pytest.approx([1.2, 1 / 4, 1 / 3], abs=0.06)
    without, with_copy = (rise["flipper_length_mm"] for rise in lesson["rises"].values())
    assert with_copy < without / 2

    rng = np.random.default_rng(0)  # A shared part with a quarter of the variance.
    known = rng.normal(size=(40, 1, 200)) + 3**0.5 * rng.normal(size=(40, 5, 200))
    assert [*lesson["measure"](known).values()] == pytest.approx([4, 0.25, 1], rel=0.1)


def test_facts_about_penguins_and_the_flat_forest_beyond_them():
    assert 650 < np.ptp(PENGUINS.groupby("sex")[MASS].mean().to_numpy()) < 700
    assert PENGUINS["flipper_length_mm"].max() == 231
    forest = fit(tl.ForestRegressor(random_state=0), PENGUINS[["flipper_length_mm", MASS]], MASS)
    assert np.ptp(forest.predict(pd.DataFrame({"flipper_length_mm": [231, 280]}))) == 0


@pytest.mark.parametrize("seed", range(3))
def test_on_friedmans_table_bagging_beats_the_usual_forest(seed):
    train, test = tl.datasets.friedman(200, seed), tl.datasets.friedman(500, 99)
    models = (tl.ForestRegressor(max_features=m, random_state=0) for m in (10, 3))
    bagged, usual = (tl.rmse(test["y"], fit(model, train, "y").predict(test)) for model in models)
    assert bagged < usual


@pytest.mark.parametrize("seed", range(8))
def test_a_students_forest_passes_whatever_its_seed(seed):
    forest = tl.ForestRegressor(n_estimators=20, max_features=5, max_depth=4, random_state=seed)
    predicted = random_forests.predictions(forest, 0)
    assert random_forests.lesson.exercises["own_forest"].mark(predicted).status == "correct"


def test_mean_correlation_is_the_mean_over_pairs():
    rng = np.random.default_rng(0)
    residuals = rng.normal(size=(5, 30)) + rng.normal(size=30)
    pairs = [np.corrcoef(one, other)[0, 1] for one, other in combinations(residuals, 2)]
    assert mean_correlation(residuals) == pytest.approx(np.mean(pairs))


def test_the_explorer_shows_the_bargain_and_its_goal_can_be_met():
    explorer = tl.explore.forest()
    found = explorer.remember("scores", dict)
    bagging, two = found[57, "split"], found[2, "split"]
    assert explorer.values == {"m": 57, "draw": "split"}
    assert two.correlation < bagging.correlation and two.tree_error > bagging.tree_error + 1
    assert two.forest_error < bagging.forest_error - 1.5
    one_word = explorer.forest(1, "tree").fit(explorer.data.X, explorer.data.y)
    assert explorer.measure(one_word).correlation > bagging.correlation

    explorer.controls["m"].value = 2
    names = {"tl": tl}
    exec(explorer.view.code, names)
    wrong = 1 - names["model"].score(names["test"], names["test"]["type"])
    assert f"{wrong:.1%} for 50 trees" in explorer.view.sentence
