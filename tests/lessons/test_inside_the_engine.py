"""What lesson 13 says about its results, and about the source that it shows."""

import inspect
import re

import numpy as np
import pandas as pd
import pytest

import treelab as tl
from tools import lessons

LESSON = "13_inside_the_engine"


@pytest.fixture(scope="module")
def notebook(solved):
    return solved(LESSON)


def test_every_method_gives_the_toy_penguins_four_gains(notebook):
    x, rank, y = (notebook[name] for name in ("x", "rank", "y"))
    gains = pytest.approx([1.2, 6, 6.75, 4.8])
    assert notebook["loop_gains"](x, y) == gains
    assert notebook["sorted_gains"](x, y) == gains
    assert notebook["binned_gains"](rank, y) == gains
    assert notebook["frontier_gains"](0 * rank, rank, y)[0, :-1] == gains


def test_the_toy_numbers_in_the_text(notebook):
    node, rank, y = (notebook[name] for name in ("node", "rank", "y"))
    assert np.bincount(rank).cumsum()[:-1].tolist() == [1, 3, 4, 5]
    assert np.bincount(rank, y - 4).cumsum()[:-1].tolist() == [-1, -3, -3, -2]
    assert (node == (notebook["x"] > 205)).all()
    assert (notebook["cell"] == 5 * node + rank).all()
    assert notebook["node_residuals"](node, y)[[0, -1]].tolist() == [-0.25, 0.5]
    assert notebook["ranks_by_mean"](notebook["island"], y).tolist() == [0, 0, 0, 1, 2, 2]


def test_the_runners_in_each_race_find_the_same_gains(notebook):
    x, y, hour, riders = (notebook[name] for name in ("many_x", "many_y", "hour", "riders"))
    by_sorting, by_bins = notebook["sorted_gains"], notebook["binned_gains"]
    assert by_sorting(x, y) == pytest.approx(notebook["loop_gains"](x, y), abs=1e-8)
    assert by_bins(hour, riders) == pytest.approx(by_sorting(hour, riders))
    one_by_one = [by_bins(*piece).max(initial=0) for piece in notebook["pieces"]]
    at_once = notebook["frontier_gains"](notebook["leaf"], hour, riders)
    assert at_once.max(axis=1) == pytest.approx(one_by_one, abs=1e-8)
    filled = sum(rank.max() + 1 for rank, _ in notebook["pieces"])
    assert filled < at_once.size / 2


def test_only_a_right_answer_enters_a_race(notebook, capsys):
    def binned_gains(rank, y):
        return y

    assert notebook["checked"](notebook["binned_gains"]) is notebook["binned_gains"]
    assert not capsys.readouterr().out
    stand_in = notebook["checked"](binned_gains)
    assert stand_in(notebook["rank"], notebook["y"]) == pytest.approx([1.2, 6, 6.75, 4.8])
    assert "ours runs instead" in capsys.readouterr().out


def test_the_sum_turns_after_hour_six_where_a_tree_cuts(notebook):
    hour, riders = notebook["hour"], notebook["riders"]
    assert len(hour) == 8645
    assert np.bincount(hour, riders - riders.mean()).cumsum().argmin() == 6
    leaf = tl.TreeRegressor(max_depth=1).fit(hour[:, None], riders).apply(hour[:, None])
    assert ((leaf == leaf[hour.argmin()]) == (hour <= 6)).all()


def test_one_sum_is_back_at_zero_after_each_season(notebook):
    sums = notebook["end_to_end"].cumsum().to_numpy()
    assert sums[23::24] == pytest.approx([0, 0, 0, 0], abs=1e-6)


def test_the_unmeasured_penguin_goes_left(notebook):
    X = pd.DataFrame({"flipper": [180, np.nan, 190, 200, 210, 220]})
    stump = tl.TreeRegressor(max_depth=1).fit(X, notebook["y"])
    assert stump.predict(X).tolist() == [3.25] * 4 + [5.5] * 2


def test_every_word_to_be_marked_is_in_the_source(notebook):
    calls = re.findall(r"^show\((.*,.*)\)$", lessons.read_source(LESSON), re.MULTILINE)
    assert calls
    for call in calls:
        code, *words = eval(call, dict(notebook))
        assert [word for word in words if word not in inspect.getsource(code)] == [], call


@pytest.mark.parametrize(
    ("shown", "names"),
    [
        ("SquaredError.of", "frontier.total frontier.spread"),
        ("SquaredError.score", "unweighted_score"),
        ("Search.by_histogram", "summands histogram.total TIE"),
        ("Grower.grow", "while without"),
        ("StoppingRules", "frontier.n"),
        ("Search.by_sorting", "score"),
    ],
)
def test_the_other_names_in_the_text_are_in_the_source(notebook, shown, names):
    source = inspect.getsource(eval(shown, dict(notebook)))
    assert [name for name in names.split() if name not in source] == []


def test_timings_and_source_are_left_out_of_the_compared_outputs():
    for cell in lessons.notebook(LESSON).cells:
        varies = any(line.startswith(("race(", "show(")) for line in cell.source.splitlines())
        assert varies == ("nbval-ignore-output" in cell.metadata.get("tags", []))
