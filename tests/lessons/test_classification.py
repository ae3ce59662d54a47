"""What lesson 4 says about its results, checked on the notebook's own variables."""

import re

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import treelab as tl
from tools.lessons import source_path
from treelab.explore import Click


@pytest.fixture(scope="module")
def notebook(solved):
    return solved("04_classification")


def counts(explorer, **settings):
    """The rows found and the false alarms, as the explorer reads them out."""
    for name, value in settings.items():
        explorer.controls[name].value = value
    found = re.search(r"finds (\d+) .* with (\d+) false", explorer.view.sentence)
    return int(found[1]), int(found[2])


def area(explorer):
    return float(re.search(r"AUC ([\d.]+)", repr(explorer))[1])


def test_the_values_worked_by_hand(notebook):
    def gain(*children):
        return notebook["gini_gain"](*(np.repeat([0, 1], child) for child in children))

    assert notebook["gini"](np.array(list("AAAB"))) == 0.375
    assert (gain([30, 10], [10, 30]), gain([20, 0], [20, 40])) == pytest.approx((10, 40 / 3))
    assert notebook["auc"](np.array([0.9, 0.4]), np.array([0.4, 0.1])) == 0.875


def test_the_lectures_tree(notebook):
    tree, X, y = notebook["tree"], notebook["X"], notebook["y"]
    assert (len(y), len(tl.datasets.penguins().dropna()), tree.n_leaves_) == (342, 333, 5)
    leaf = tree.node_list_[tree.apply(X)[8]]
    assert (leaf.rows, leaf.shares[0]) == (42, pytest.approx(37 / 42))
    wrong = y[tree.predict(X) != y]
    assert (len(wrong), sum(wrong == "Chinstrap")) == (17, 10)
    assert list(notebook["trimmed"].predict(X)) == list(tree.predict(X))


def test_the_students_areas_are_the_librarys(notebook):
    proba, classes = notebook["proba"], np.unique(notebook["y"], return_inverse=True)[1]
    expected = roc_auc_score(classes, proba, multi_class="ovo")
    assert notebook["hand_till"](classes, proba) == pytest.approx(expected)
    assert round(expected, 3) == 0.981
    areas = [notebook["auc"](proba[classes == k, k], proba[classes != k, k]) for k in range(3)]
    assert (np.argmin(areas), round(np.mean(areas), 3)) == (1, 0.983)


@pytest.mark.parametrize("seed", range(4))
def test_the_claims_about_missing_values_hold_for_other_escapes(seed):
    source = source_path("04_classification").read_text(encoding="utf-8")
    section = source[source.index("rng = np.random") : source.index("# ## Recap")]
    penguins = tl.datasets.penguins().drop(columns=["island", "sex", "year"]).dropna()
    names = {"np": np, "tl": tl, "X": penguins.drop(columns="species"), "y": penguins["species"]}
    exec(section.replace("default_rng(0)", f"default_rng({seed})"), names)
    truth, dropped, once, multiple = names["estimates"].values()
    assert truth[0] - dropped[0] > 200
    assert max(abs(mean - truth[0]) for mean, _ in (once, multiple)) < (truth[0] - dropped[0]) / 4
    assert once[1] < truth[1] < multiple[1]
    tree = tl.TreeClassifier(max_leaf_nodes=3).fit(names["two"], names["y"])
    assert list(tree.predict([[50, np.nan]])) == ["Gentoo"]


@pytest.mark.parametrize("rows", ["training", "test"])
def test_the_read_out_counts_what_the_code_on_show_flags(rows):
    explorer = tl.explore.classify()
    explorer.click(Click(panel=1, x=0.204, y=1))
    assert explorer.values["threshold"] == 0.2
    read_out, names = counts(explorer, rows=rows), {"tl": tl}
    exec(explorer.view.code, names)
    flagged = names["train" if rows == "training" else "test"]["species"][names["flagged"]]
    assert read_out == (sum(flagged == "Chinstrap"), sum(flagged != "Chinstrap"))


def test_more_leaves_raise_the_area_but_not_the_counts():
    explorer = tl.explore.classify()
    few, small = counts(explorer, leaves=3), area(explorer)
    assert counts(explorer, leaves=8) == few
    assert area(explorer) > small + 0.04


def test_the_goal_can_be_reached():
    explorer = tl.explore.classify()
    assert counts(explorer)[0] < 50 and "of its 51" in explorer.view.sentence
    found, alarms = counts(explorer, leaves=8, threshold=0.2)
    assert found >= 50 and alarms < 20


def test_the_axes_hold_still_between_training_and_test_rows():
    explorer = tl.explore.classify()
    before = explorer.view.figure["layout"]
    explorer.controls["rows"].value = "test"
    after = explorer.view.figure["layout"]
    assert all(before[name]["range"] == after[name]["range"] for name in ("xaxis", "yaxis"))
