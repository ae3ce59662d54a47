"""Inputs that tree libraries get wrong."""

import pickle

import numpy as np
import pandas as pd
import pytest

import treelab as tl
from tests.examples import CLASSIFIERS, REGRESSORS, mixed_table, small

pytestmark = pytest.mark.filterwarnings("error")


def column(values):
    return pd.DataFrame({"x": values})


@pytest.mark.parametrize(
    "x",
    [
        [0.3, 0.1 + 0.2],
        [1e308, 1.7e308],
        [-1.7e308, 1.7e308],
        [1700000000, 1700000001],
        [1e-9, 2e-9],
        [0, 5e-324],
        [1e-6, 3e-6],
    ],
)
def test_neighbouring_values_are_told_apart_by_the_printed_rule(x):
    tree = tl.TreeRegressor().fit(column(x), [0, 1])
    assert tree.predict(column(x)).tolist() == [0, 1]
    assert x[0] < float(tree.nodes_.rule[1].removeprefix("x < ")) <= x[1]


@pytest.mark.parametrize(
    ("x", "printed"),
    [([18.1, 18.3], "18.2"), ([-10.1, 10.3], "0.1"), ([1e-9, 2e-9], "1.5e-09"), ([-1, 1], "0")],
)
def test_thresholds_carry_no_rounding_noise(x, printed):
    assert tl.TreeRegressor().fit(column(x), [0, 1]).nodes_.rule[1] == f"x < {printed}"


@pytest.mark.parametrize("y", [[0, 0, 1e-9, 1e-9], 1e8 + np.array([0, 0, 1, 1])])
def test_tiny_differences_in_the_outcome(y):
    rules = tl.TreeRegressor().fit(column([1, 2, 3, 4]), y).nodes_.rule
    assert rules.tolist() == ["all rows", "x < 2.5", "x >= 2.5"]


def test_xor_splits_at_zero_gain_but_never_on_a_constant():
    X = pd.DataFrame({"constant": 1, "a": [0, 0, 1, 1], "b": [0, 1, 0, 1]})
    tree = tl.TreeClassifier().fit(X, [0, 1, 1, 0])
    assert tree.n_leaves_ == 4
    assert {node.split.column for node in tree.node_list_ if node.split} == {"a", "b"}
    assert tl.TreeClassifier(mindev=0).fit(X, [0, 1, 1, 0]).n_leaves_ == 1


def test_identical_rows_share_a_leaf():
    tree = tl.TreeClassifier().fit(column([5, 5, 5]), ["a", "b", "b"])
    assert tree.n_leaves_ == 1
    assert tree.predict_proba(column([5]))[0] == pytest.approx([1 / 3, 2 / 3])


@pytest.mark.parametrize("draw", ["split", "tree"])
def test_a_forest_draws_past_constant_columns(draw):
    X, y = np.zeros((4, 10)), np.array([0, 0, 1, 1])
    X[:, 6] = y
    forest = tl.ForestClassifier(max_features=1, draw=draw, random_state=0).fit(X, y)
    outcomes = [len(set(y[counts > 0])) for counts in forest.in_bag_]
    assert [tree.n_leaves_ for tree in forest.trees_] == outcomes


def test_a_very_deep_tree():
    X, y = column(np.arange(1200)), np.arange(1200) % 2
    tree = pickle.loads(pickle.dumps(tl.TreeClassifier().fit(X, y)))
    assert tree.depth_ == 1199
    assert (tree.predict(X) == y).all()
    assert tree.prune(alpha=1e9).n_leaves_ == 1
    assert len(tree.rules()) == 1200
    assert tree.plot().data


def test_an_id_column_is_refused_unless_it_is_a_category():
    X, y = pd.DataFrame({"name": [f"n{i}" for i in range(200)]}), np.arange(200)
    with pytest.raises(ValueError, match=r"'name' looks like an ID.*Drop it"):
        tl.TreeRegressor().fit(X, y)
    assert tl.TreeRegressor().fit(X.astype("category"), y).score(X, y) == 1


def test_numbers_kept_as_text_are_refused():
    X = column([*map(str, range(20)), "about 3"])
    with pytest.raises(ValueError, match=r"'x' is text that looks like numbers.*'about 3'"):
        tl.TreeRegressor().fit(X, np.arange(21))


def test_levels_are_matched_by_name():
    tree = tl.TreeRegressor().fit(column(["a", "b", "c"]), [0, 5, 9])
    assert tree.predict(column(["c"])) == tree.predict(column(pd.Categorical(["c"]))) == 9


@pytest.mark.parametrize(
    ("x", "unseen"), [([1, 1, 2, 2, 2], np.nan), (list("aabbb"), "z"), (list("aabbb"), None)]
)
def test_what_a_node_never_saw_follows_the_larger_child_or_else_the_left(x, unseen):
    assert tl.TreeRegressor().fit(column(x), [0, 0, 1, 1, 1]).predict(column([unseen])) == 1
    assert tl.TreeRegressor().fit(column(x[:4]), [0, 0, 1, 1]).predict(column([unseen])) == 0


@pytest.mark.parametrize(
    ("y", "rules"),
    [
        ([0, 0, 9, 9, 0], ["x < 2.5 or missing", "x >= 2.5"]),
        ([0, 0, 9, 9, 9], ["x < 2.5", "x >= 2.5 or missing"]),
        ([0, 0, 0, 0, 9], ["x is present", "x is missing"]),
    ],
)
def test_missing_values_go_where_they_fit(y, rules):
    X = column([1, 2, 3, 4, np.nan])
    tree = tl.TreeRegressor().fit(X, y)
    assert tree.nodes_.rule[1:].tolist() == rules
    assert tree.predict(X).tolist() == y


@pytest.mark.parametrize("kind", REGRESSORS)
def test_columns_are_matched_by_name_and_left_unchanged(kind):
    X, y = mixed_table(1)
    before = X.copy(), y.copy()
    model = small(kind).fit(X, y)
    assert (model.predict(X[X.columns[::-1]].assign(extra="x")) == model.predict(X)).all()
    assert X.equals(before[0]) and y.equals(before[1])


@pytest.mark.parametrize(
    ("x", "question"),
    [
        (pd.array([1, 3, None], dtype="Int64"), "x < 2"),
        (pd.array([False, True, None], dtype="boolean"), "x = False"),
        (pd.to_datetime(["2024-01-01", "2024-01-03", None]), "x < 2024-01-02"),
        (pd.to_datetime(["1500-01-01", "1500-01-02", None]).date, "x < 1500-01-01 12:00:00")
        if pd.__version__ >= "3"
        else (pd.to_datetime(["1900-01-01", "1900-01-02", None]).date, "x < 1900-01-01 12:00:00"),
        (pd.to_timedelta(["1min", "3min", None]), "x < 120"),
    ],
)
def test_every_kind_of_missing_value(x, question):
    tree = tl.TreeRegressor().fit(column(x), [0, 10, 11])
    assert tree.node_list_[0].split.question == question
    assert tree.predict(column(x)).tolist() == [0, 10, 11]


def test_out_of_bag_leaves_out_rows_that_every_tree_saw():
    X, y = column(np.arange(6)), np.arange(100.0, 106)
    bag = tl.BaggingRegressor(n_estimators=1, random_state=0).fit(X, y)
    out = bag.in_bag_[0] == 0
    assert out.any() and np.isnan(bag.oob_prediction_).tolist() == (~out).tolist()
    assert bag.oob_error_ == pytest.approx(np.mean((bag.predict(X) - y)[out] ** 2))


def test_equal_links_collapse_together():
    path = tl.TreeRegressor().fit(column([1, 2, 3, 4]), [0, 1, 10, 11]).pruning_path()
    assert path.to_numpy().tolist() == [[0, 4, 0], [0.5, 2, 1], [100, 1, 101]]


@pytest.mark.parametrize("y", [["a", "b"], ["a", "b", "c"], ["a", "a"]])
def test_boosting_separable_rows_stays_finite(y):
    X = column(range(len(y)))
    model = tl.BoostingClassifier(n_estimators=1000, learning_rate=1).fit(X, y)
    assert model.predict_proba(X).max(axis=1) == pytest.approx(1)
    assert model.predict(X).tolist() == y


def test_boosting_takes_exact_newton_steps_until_both_classes_are_certain():
    odds, expected = 1.0, []
    for _ in range(60):
        if 1 / (1 + odds) > 2.0**-52:
            odds *= np.exp(1 + 1 / odds)  # the step is (1 - p) / (p (1 - p))
        expected.append(1 / (1 + odds))
    X = column([0, 1])
    stages = tl.BoostingClassifier(n_estimators=60, learning_rate=1).fit(X, ["a", "b"]).stages(X)
    np.testing.assert_allclose(stages[:, 0, 1], expected, rtol=1e-9)
    np.testing.assert_allclose(stages[:, 1, 0], expected, rtol=1e-9)


@pytest.mark.parametrize("names", ["baa", "cab"])
def test_boosting_long_after_a_perfect_fit_does_not_depend_on_the_names_of_classes(names):
    data = tl.datasets.penguins().dropna()
    X, species = data.filter(like="_mm"), pd.factorize(data["species"])[0]
    y, model = np.array(list(names))[species], tl.BoostingClassifier(learning_rate=1)
    reversed_names = np.array([-ord(name) for name in y])
    one, other = (model.fit(X[::2], each[::2]).stages(X[1::2]) for each in (y, reversed_names))
    np.testing.assert_allclose(one, other[..., ::-1], atol=1e-9)
    assert (one[-1] == one[-10]).all()


@pytest.mark.parametrize("dtype", ["float64", "float32", "int64", "uint8"])
@pytest.mark.parametrize("order", "CF")
def test_a_table_of_plain_numbers_is_copied_and_read_like_any_other(dtype, order):
    rng = np.random.default_rng(0)
    X, y = (100 * rng.random((40, 3))).astype(dtype, order=order), rng.random(40)
    models = [small(tl.BaggingRegressor).fit(each, y) for each in (X, X.astype(object))]
    X[:] = 0
    np.testing.assert_array_equal(*(model.oob_prediction_ for model in models))


X4, Y4 = column([1, 2, 3, 4]), pd.Series([0, 0, 1, 1])


@pytest.mark.parametrize("kind", REGRESSORS + CLASSIFIERS)
@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (X4, Y4[:3], "X has 4 rows but y has 3. Take both"),
        (X4, Y4[::-1], "same index in another order.*sort_index"),
        (X4[:0], Y4[:0], "no rows. Check the filter"),
        (X4, [0, 1, None, 1], "y has 1 missing value.*Drop"),
        (column([1, 2, 3, np.inf]), Y4, "'x' holds an infinite value.*Replace"),
        (X4[["x", "x"]], Y4, "more than one column named 'x'. Rename"),
        ([1, 2, 3, 4], Y4, "must be a table.*reshape"),
        (np.zeros((4, 5001)), Y4, "5,001 columns is past treelab's limit of 5,000"),
    ],
)
def test_bad_tables(kind, X, y, message):
    with pytest.raises(ValueError, match=message):
        kind().fit(X, y)


@pytest.mark.parametrize(
    ("model", "y", "message"),
    [
        (tl.TreeRegressor(), ["a", "b"] * 150, "labels such as 'a', 'b'. Use a classifier"),
        (tl.TreeClassifier(), np.linspace(0, 1, 300), "looks continuous.*Use a regressor"),
        (tl.TreeClassifier(), np.arange(300) // 5 * 25, "looks continuous.*Use a regressor"),
        (tl.TreeClassifier(), np.arange(300), "300 classes is past treelab's limit"),
        (tl.TreeRegressor(max_depth=2.5), None, "max_depth must be a whole number.*not 2.5"),
        (tl.TreeClassifier(criterion="Gini"), None, '"gini" or "entropy", not \'Gini\''),
        (tl.ForestRegressor(max_features=2), None, "max_features is 2, but X has 1"),
        (tl.ForestRegressor(n_estimators=10**9), None, "past treelab's limit of 100,000"),
        (tl.BoostingRegressor(max_leaf_nodes=9), None, "max_leaf_nodes=9.*max_depth=3"),
    ],
)
def test_bad_outcomes_and_parameters(model, y, message):
    with pytest.raises(ValueError, match=message):
        model.fit(column(np.arange(300)), np.arange(300) % 2 if y is None else y)


def test_an_ensemble_too_large_for_memory_is_refused_at_once():
    with pytest.raises(ValueError, match="possible nodes is past"):
        tl.BaggingRegressor(n_estimators=100_000).fit(np.zeros((10_000, 1)), np.zeros(10_000))


def test_a_misspelt_parameter_gets_a_suggestion():
    with pytest.raises(TypeError, match=r"'max_dept'. Did you mean 'max_depth'"):
        tl.TreeRegressor(max_dept=2)
    with pytest.raises(ValueError, match=r"'mtry'. Did you mean 'max_features'"):
        tl.ForestRegressor().set_params(mtry=2)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (pd.DataFrame({"n": [1]}), "lacks the column 't'"),
        (np.zeros((1, 3)), "X has 3 features, but TreeRegressor is expecting 2"),
        (pd.DataFrame({"n": ["one"], "t": ["a"]}), "'n' held numbers in training, but now.*'one'"),
        (pd.DataFrame({"n": [1], "t": [0]}), "'t' held levels such as 'a', 'b' in training"),
    ],
)
def test_bad_tables_at_prediction(X, message):
    tree = tl.TreeRegressor().fit(pd.DataFrame({"n": [1, 2], "t": ["a", "b"]}), [0, 1])
    with pytest.raises(ValueError, match=message):
        tree.predict(X)


def test_a_simulated_table_has_a_limit():
    with pytest.raises(ValueError, match="past treelab's limit"):
        tl.datasets.friedman(10**10)
