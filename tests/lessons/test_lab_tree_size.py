"""What the lab says about its results, and its curves against one fit for each size."""

import numpy as np
import plotly.express as px
import pytest

import treelab as tl
from treelab.evaluate.growth import errors_by_size
from treelab.exercises.lessons.lab_tree_size import TWO, lesson, true_curves

PENGUINS = tl.datasets.penguins().dropna()


@pytest.mark.parametrize("target", ["body_mass_g", "island"])
@pytest.mark.parametrize("rules", [{}, {"min_samples_leaf": 4, "max_depth": 5}])
def test_one_fit_gives_the_error_of_every_size(target, rules):
    train, test = tl.split(tl.datasets.penguins().dropna(subset="body_mass_g"), random_state=3)
    X, y = train.drop(columns=target), train[target]
    kind = tl.TreeClassifier if target == "island" else tl.TreeRegressor
    errors = errors_by_size(kind(**rules).fit(X, y), test, test[target])
    for size in {*np.geomspace(1, len(errors), 20).round().astype(int).tolist()}:
        predicted = kind(max_leaf_nodes=size, **rules).fit(X, y).predict(test)
        wrong = (predicted != test[target]).mean()
        expected = wrong if target == "island" else tl.rmse(test[target], predicted)
        assert errors[size - 1] == pytest.approx(expected)


def test_the_numbers_in_the_prose():
    training, test = true_curves(False).values()
    assert training[:2].round().tolist() == [820, 470]
    assert (test.argmin() + 1, round(test.min()), round(test[-1])) == (7, 386, 524)
    assert test[-1] > test[1]
    training, test = true_curves(True).values()
    assert training[-1] == 0
    assert 4 <= test.argmin() + 1 <= 8
    assert [test.min(), test[3], test[-1]] == pytest.approx([350, 350, 500], abs=10)


@pytest.mark.parametrize("seed", range(8))
def test_training_error_falls_and_test_error_is_a_u(seed):
    train, test = tl.split(PENGUINS, random_state=seed)
    tree = tl.TreeRegressor().fit(train[TWO], train["body_mass_g"])
    assert (np.diff(errors_by_size(tree, train, train["body_mass_g"])) <= 1e-9).all()
    errors = errors_by_size(tree, test, test["body_mass_g"])
    assert 1.1 * errors.min() < min(errors[0], errors[-1])


def test_leaves_trade_bias_for_variance_and_the_parts_add_up(solved):
    lesson = solved("02_lab_tree_size")
    bias, variance, total = lesson["parts"].values()
    assert (np.diff(variance) > 0).all() and (np.diff(bias[:4]) < 0).all()
    assert lesson["leaves"][total.argmin()] == 8 and bias[3:].max() < 0.05
    noisy = lesson["truth"](lesson["grid"]) + np.random.default_rng(1).normal(size=(30, 300))
    assert ((lesson["fits"] - noisy) ** 2).mean(axis=(1, 2)) == pytest.approx(total + 1, rel=0.05)


def test_the_full_tree_errs_only_where_penguins_share_their_measurements():
    mass = PENGUINS["body_mass_g"]
    tree = tl.TreeRegressor().fit(PENGUINS[TWO], mass)
    assert tree.predict(PENGUINS) == pytest.approx(
        PENGUINS.groupby(TWO)["body_mass_g"].transform("mean")
    )


def test_the_goal_is_met_by_the_leaf_size_alone():
    explorer = tl.explore.size()
    assert "test RMSE is 467" in explorer.view.sentence
    explorer.controls["max_leaf_nodes"].value = None
    assert "test RMSE is 524" in explorer.view.sentence
    explorer.controls["min_samples_leaf"].value = 15
    assert "test RMSE is 399" in explorer.view.sentence


def test_a_plot_drawn_with_plotly_itself_passes():
    sizes = np.arange(1, 300, 7)
    errors = true_curves(False)["training"].take(sizes - 1, mode="clip").round()
    figure = px.line(x=sizes, y=errors, labels={"x": "leaves", "y": "RMSE"})
    assert lesson.exercises["training_plot"].mark(figure).status == "correct"


def test_the_example_plots_axis_title_does_not_pass():
    figure = lesson.exercises["training_plot"].reference()
    figure.update_yaxes(title_text="penguins in a leaf")
    assert "each axis" in lesson.exercises["training_plot"].mark(figure).message
