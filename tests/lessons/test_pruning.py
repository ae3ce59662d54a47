"""What lesson 3 says about its results, checked on the notebook's own variables."""

from functools import reduce

import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

import treelab as tl
from treelab.explore import Click
from treelab.plots.arrays import unpack


@pytest.fixture(scope="module")
def notebook(solved):
    return solved("03_pruning")


@pytest.fixture
def explorer():
    return tl.explore.prune()


def shown_tree(explorer):
    names = {"tl": tl}
    exec(explorer.view.code, names)
    return names["model"]


@pytest.mark.parametrize("seed", range(6))
def test_pruning_finds_the_chequerboard_and_early_stopping_does_not(notebook, seed):
    board, fresh = notebook["chequerboard"](seed), notebook["chequerboard"](seed + 100)
    trees = [tl.TreeRegressor(**m.get_params()) for m in notebook["rivals"].values()]
    trees = [tree.fit(board[["x1", "x2"]], board["y"]) for tree in trees]
    stopped, large, pruned = (tl.rmse(fresh["y"], tree.predict(fresh)) for tree in trees)
    assert trees[0].n_leaves_ == 1
    assert stopped > 1.05 > large > pruned == pytest.approx(0.5, abs=0.03)


def test_on_the_penguins_pruning_beats_the_full_tree_and_ties_with_stopping(notebook):
    errors = []
    for seed in range(10):
        train, test = tl.split(tl.datasets.penguins().dropna(), random_state=seed)
        rules = [{}, {"mindev": 0.01}, {"cp": 0.01}]
        X, y = train[notebook["X"].columns], train["body_mass_g"]
        trees = [tl.TreeRegressor(**rule).fit(X, y) for rule in rules]
        errors.append([tl.rmse(test[y.name], tree.predict(test)) for tree in trees])
    full, stopped, pruned = np.mean(errors, axis=0)
    assert full - pruned > 80
    assert stopped == pytest.approx(pruned, rel=0.03)


def test_the_counts_of_subtrees(notebook):
    count = notebook["count_subtrees"]
    chain = reduce(lambda tree, _: {"left": {}, "right": tree}, range(63), {})
    balanced = reduce(lambda tree, _: {"left": tree, "right": tree}, range(6), {})
    assert (count(notebook["toy"]), count(chain)) == (7, 64)
    assert 2e11 < count(balanced) < 3e11


def subtrees(tree):
    """Every subtree, as (leaves, RSS)."""
    sides = [subtrees(tree[side]) for side in ("left", "right") if side in tree]
    pairs = [(a[0] + b[0], a[1] + b[1]) for a in sides[0] for b in sides[1]] if sides else []
    return [(1, tree["rss"]), *pairs]


def test_the_toy_tree_by_hand(notebook):
    toy, strength = notebook["toy"], notebook["link_strength"]
    least = dict(sorted(subtrees(toy), reverse=True))
    assert least == pytest.approx({1: 86} | notebook["least_rss"])
    assert notebook["cost_complexity"](toy, 1) == pytest.approx(15)
    assert [*map(strength, notebook["branches"](toy))] == pytest.approx([19, 4, 6, 9])
    assert notebook["path_alphas"](toy) == pytest.approx([4, 6, 60])
    assert len(notebook["leaves"](notebook["prune"](toy, 5))) == 4


@pytest.mark.parametrize("alpha", [6e5, 1.4e6, 3e6, 1e7])
def test_the_students_pruning_finds_the_best_of_all_subtrees(notebook, alpha):
    tree = notebook["as_dict"](notebook["full"].prune(n_leaves=20))
    least = min(rss + alpha * size for size, rss in subtrees(tree))
    assert notebook["cost_complexity"](notebook["prune"](tree, alpha), alpha) == pytest.approx(
        least
    )


def test_the_students_path_is_treelabs(notebook):
    path = notebook["full"].pruning_path()
    assert len(path) == 129
    found = notebook["path_alphas"](notebook["as_dict"](notebook["full"]))
    assert found == pytest.approx(path["alpha"][1:].tolist())


def test_the_loop_is_what_tune_does(notebook):
    results = notebook["tuning"].results.set_index("alpha")
    for alpha, ten in notebook["errors"].items():
        expected = np.mean(ten), np.std(ten, ddof=1) / np.sqrt(10)
        assert tuple(results.loc[alpha, ["mean", "std_error"]]) == pytest.approx(expected)


def test_ccp_alpha_is_alpha_over_n(notebook):
    X, y, alpha = notebook["X"], notebook["y"], notebook["alpha"]
    theirs = DecisionTreeRegressor(ccp_alpha=alpha / len(y), random_state=0).fit(X, y)
    assert theirs.predict(X) == pytest.approx(notebook["full"].prune(alpha).predict(X))


def test_the_marked_link_is_the_next_to_go(explorer):
    explorer.controls["alpha"].value = 1_200_000
    tree = shown_tree(explorer)
    alpha = tree.pruning_path()["alpha"][1]
    assert f"goes at α = {alpha:,.0f}" in explorer.view.sentence
    (cut,) = [n for n in tree.prune(alpha).node_list_ if not n.split and tree_splits_at(tree, n)]
    (link,) = [n for n in tree.node_list_ if (n.rule, n.rows) == (cut.rule, cut.rows)]
    assert f"marked {link.id}" in repr(explorer)


def tree_splits_at(tree, node):
    return any(n.split and (n.rule, n.rows) == (node.rule, node.rows) for n in tree.node_list_)


def test_one_tree_can_have_two_cross_validated_errors(explorer):
    seen = []
    for alpha in (2_500_000, 5_000_000):
        explorer.click(Click(panel=2, x=alpha * 1.03, y=400))
        assert explorer.values["alpha"] == alpha
        seen.append((shown_tree(explorer).rules(), explorer.view.sentence.split("RMSE")[1]))
    assert seen[0][0] == seen[1][0] and seen[0][1] != seen[1][1]


def test_the_test_curve_is_each_pruned_trees_error(explorer):
    data = explorer.data
    full = tl.TreeRegressor().fit(data.X, data.y)
    slowly = [tl.rmse(data.y_test, full.prune(a).predict(data.X_test)) for a in explorer.alphas]
    assert explorer.errors()["test"].tolist() == pytest.approx(slowly)


def test_the_tree_with_the_least_cross_validated_error_is_drawn_in_full(explorer):
    explorer.controls["alpha"].value = 1_000_000
    assert "keeps 10 of" in explorer.view.sentence and ", the least" in explorer.view.sentence
    words = [text for trace in explorer.view.figure["data"] for text in trace.get("text", [])]
    assert sum("n = " in text for text in words) == 10


def test_the_goal_can_be_reached(explorer):
    def is_met():
        return shown_tree(explorer).n_leaves_ <= 4 and "over one SE" not in explorer.view.sentence

    for _ in range(2):
        explorer.buttons["New split"].click()
    assert not is_met()
    explorer.controls["alpha"].value = 3_000_000
    assert is_met()


def test_only_the_first_split_holds_still(notebook):
    trees = []
    for seed in range(8):
        train, _ = tl.split(tl.datasets.penguins().dropna(), random_state=seed)
        tree = tl.TreeRegressor().fit(train[notebook["X"].columns], train["body_mass_g"])
        trees.append(tree.prune(1_200_000))
    firsts = [tree.node_list_[0].split for tree in trees]
    assert all(s.column == "flipper_length_mm" and 203 < s.threshold < 211 for s in firsts)
    assert len({tree.n_leaves_ for tree in trees[:6]}) > 2


def test_the_test_curves_valley_is_on_the_chart(explorer):
    explorer.controls["test"].value = True
    for _ in range(3):
        explorer.buttons["New split"].click()
        figure = explorer.view.figure
        [curve] = [trace for trace in figure["data"] if trace.get("name") == "test"]
        assert figure["layout"]["yaxis3"]["range"][0] < unpack(curve["y"]).min()
