"""What the first lesson says about its results."""

import re

import numpy as np
import pandas as pd
import pytest

import treelab as tl
from tools import lessons
from treelab.exercises.lessons.start import penguin_mass

PENGUINS = tl.datasets.penguins().dropna()
FLIPPER, MASS = PENGUINS[["flipper_length_mm"]], PENGUINS["body_mass_g"]


def test_the_contents_link_to_every_other_lesson():
    links = re.findall(r"\| \[.*?\]\((\w+)\.ipynb\)", lessons.read_source("00_start"))
    assert links == lessons.all_lessons()[1:]


def test_the_set_up_check_promises_what_it_prints():
    X = PENGUINS[["flipper_length_mm", "bill_length_mm"]]
    tree = tl.TreeRegressor(mindev=0.007, min_samples_leaf=5).fit(X, MASS)
    said = (
        f"{len(X)} penguins, {tree.n_leaves_} leaves, RMSE {tl.rmse(MASS, tree.predict(X)):.0f} g"
    )
    assert f"**{said}**" in lessons.read_source("00_start")
    assert len(tl.datasets.penguins()) == 344


def test_the_nested_ifs_are_the_tree_in_the_diagram():
    grid = pd.DataFrame({"flipper_length_mm": np.arange(170, 235, 0.5)})
    expected = tl.TreeRegressor(max_depth=2).fit(FLIPPER, MASS).predict(grid)
    assert [*map(penguin_mass, grid["flipper_length_mm"])] == pytest.approx(expected, abs=0.5)


def test_the_goal_needs_depth_three_and_a_deep_tree_steps_down():
    trees = [tl.TreeRegressor(max_depth=depth).fit(FLIPPER, MASS) for depth in (2, 3, 8)]
    assert [tl.rmse(MASS, tree.predict(FLIPPER)) < 380 for tree in trees] == [False, True, True]
    assert np.diff(trees[-1].predict(FLIPPER.sort_values("flipper_length_mm"))).min() < -100
