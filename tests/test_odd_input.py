"""Input that is unusual or mistaken gets the right answer, or an error that says what to do."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, r2_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import treelab as tl
from tests.examples import mixed_table

X, Y = mixed_table(1, n=300)
NUMBERS = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)), columns=["a", "b", "c"])
TOTAL = NUMBERS.sum(axis=1)
SIGN = np.where(TOTAL > 0, "up", "down")
TREE = tl.TreeRegressor().fit(NUMBERS, TOTAL)
CLASSIFIER = tl.TreeClassifier().fit(NUMBERS, SIGN)
DEPTHS = {"max_depth": [1, 4]}


def column(values, **options):
    return pd.DataFrame({"x": pd.Series(values, **options)})


def fitted(x, y=(0, 1), **options):
    return tl.TreeRegressor().fit(column(x, **options), y)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fitted([2**53, 2**53 + 1]), "'x' holds whole numbers so long.*Subtract"),
        (lambda: fitted([1, 2], [2**60, 2**60 + 1]), "y holds whole numbers so long"),
        (lambda: fitted([10**400, 1], dtype=object), "too large for a float"),
        (lambda: fitted([1, 2], [[1], [2, 3]]), "one value for each row, but it has lists"),
        (lambda: TREE.predict(NUMBERS.iloc[0]), r"X.iloc\[\[0\]\]"),
        (lambda: TREE.score(NUMBERS, SIGN), "y must hold numbers"),
        (lambda: TREE.score(NUMBERS, NUMBERS), "one value per row"),
        (lambda: CLASSIFIER.score(NUMBERS, (TOTAL > 0).astype(int)), "could never match"),
        (lambda: tl.tune(tl.TreeRegressor, DEPTHS, X, Y), r"brackets: TreeRegressor\(\)"),
        (lambda: tl.tune(DEPTHS, TREE, X, Y), "order of the arguments"),
        (lambda: tl.permutation_importance(X, Y, TREE), "order of the arguments"),
        (lambda: tl.partial_dependence(X, TREE, "a"), "order of the arguments"),
        (lambda: tl.tune(TREE, {"max_depth": np.array(3)}, X, Y), "list of values"),
        (lambda: tl.tune(TREE, DEPTHS, X, Y, metric=r2_score), "lower is better"),
        (lambda: tl.tune(TREE, DEPTHS, X, Y, metric=np.subtract), "one number"),
        (lambda: tl.tune(TREE, DEPTHS, X, Y, metric=lambda *_: np.nan), "not NaN"),
        (lambda: tl.permutation_importance(CLASSIFIER, NUMBERS, SIGN, accuracy_score), "lower is"),
        (lambda: tl.partial_dependence(SVC().fit(NUMBERS, SIGN), NUMBERS, "a"), "predict_proba"),
        (lambda: tl.split(X, random_state=1.5), "random_state must be"),
        (lambda: tl.kfold(X, random_state=-1), "random_state must be"),
        (lambda: tl.compare({"tree": TREE}, X, Y, X, Y, random_state="a"), "random_state must be"),
        (lambda: tl.permutation_importance(TREE, NUMBERS, TOTAL, repeats=True), "repeats must be"),
        (lambda: tl.permutation_importance(TREE, NUMBERS, TOTAL, repeats=10**6), "past treelab's"),
        (lambda: tl.confusion_matrix(range(2001), range(2001)), "2,001 labels is past"),
        (lambda: tl.plot_trees(TREE), "takes a list of trees"),
        (lambda: tl.datasets.friedman(10**10), "past treelab's limit"),
    ],
)
def test_the_error_names_the_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_long_whole_numbers_that_stay_apart_are_fine():
    assert fitted([2**60, 2**61]).n_leaves_ == 2


@pytest.mark.parametrize("dtype", [None, object])
def test_a_time_zone_may_change_but_not_come_or_go(dtype):
    naive = pd.date_range("2024-03-30", periods=2, freq="h")
    aware = naive.tz_localize("Asia/Tokyo")
    tree = fitted(aware, dtype=dtype)
    assert tree.node_list_[0].split.question == "x < 2024-03-30 00:30:00+09:00"
    assert tree.predict(column(aware.tz_convert("UTC"))).tolist() == [0, 1]
    with pytest.raises(ValueError, match="dates with the time zone Asia/Tokyo in training"):
        tree.predict(column(naive))
    with pytest.raises(ValueError, match="dates with no time zone in training"):
        fitted(naive, dtype=dtype).predict(column(aware))


@pytest.mark.parametrize("start", range(4))
def test_the_printed_rule_divides_dates_a_microsecond_apart(start):
    dates = pd.Timestamp("2024-01-01") + pd.to_timedelta([start, start + 1], unit="us")
    assert (dates < fitted(dates).node_list_[0].split.threshold).tolist() == [True, False]


def test_dates_as_classes_stay_dates():
    days = pd.date_range("2024-01-01", periods=2, unit="ns")
    assert tl.TreeClassifier().fit(column([1, 2]), days).node_list_[1].value == days[0]


@pytest.mark.parametrize("gap", [None, np.nan])
def test_text_that_is_missing_in_every_training_row(gap):
    table = column([gap, gap], dtype=object).assign(z=[1, 2])
    tree = tl.TreeRegressor().fit(table, [0, 1])
    assert tree.predict(table.assign(x=["a", "b"])).tolist() == [0, 1]


def test_tuples_are_levels():
    assert fitted([(1, 2), (3, 4)]).n_leaves_ == 2


def test_masked_values_are_missing():
    masked = np.ma.masked_array([[1.0], [2], [3]], [[0], [1], [0]])
    assert "x0 is missing" in tl.TreeRegressor().fit(masked, [0, 9, 0]).rules()[1]


def test_compare_scores_a_pruned_tree_as_pruned():
    rows = NUMBERS[:40], TOTAL[:40], NUMBERS[40:], TOTAL[40:]
    full = tl.TreeRegressor().fit(*rows[:2])
    trees = {"size": full.prune(n_leaves=3), "twice": full.prune(5).prune(0), "full": full}
    expected = [tl.rmse(rows[3], tree.predict(rows[2])) for tree in trees.values()]
    assert tl.compare(trees, *rows, baseline=False)["rmse"].tolist() == pytest.approx(expected)
    refitted = {"refitted": trees["size"].fit(*rows[:2])}
    assert tl.compare(refitted, *rows)["rmse"].iloc[0] == pytest.approx(expected[2])


def test_compare_takes_a_generator_and_tune_seeds_a_pipeline():
    forest = tl.ForestRegressor(n_estimators=3)
    first, second = (
        tl.compare({"forest": forest}, X, Y, X, Y, random_state=np.random.default_rng(0))
        for _ in range(2)
    )
    assert first.equals(second)
    result = tl.tune(make_pipeline(forest), {"forestregressor__cp": [0]}, X, Y, 2, random_state=7)
    assert result.best_model[-1].random_state == 7


def test_tuning_a_classifier_without_probabilities():
    folds = tl.kfold(NUMBERS, 3, random_state=0)
    result = tl.tune(SVC(), {"C": [1]}, NUMBERS, SIGN, folds, metric="accuracy")
    table = NUMBERS.to_numpy()
    expected = [SVC().fit(table[a], SIGN[a]).score(table[b], SIGN[b]) for a, b in folds]
    assert result.fold_scores[0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("model", "grid"),
    [
        (tl.TreeRegressor(), {"cp": [0, 0.5, np.inf]}),
        (tl.TreeRegressor(), {"alpha": [0, np.inf]}),
        (tl.ForestRegressor(n_estimators=3), {"max_features": [2, 3, 0.1]}),
        (tl.BoostingRegressor(n_estimators=3), {"max_leaf_nodes": [2, 8]}),
        (tl.BoostingRegressor(n_estimators=3, max_leaf_nodes=4), {"max_depth": [2, 9]}),
    ],
)
def test_refine_stays_within_what_the_model_accepts(model, grid):
    rough = tl.tune(model, grid, NUMBERS, TOTAL, folds=3)
    assert rough.refine().best_score <= rough.best_score


def test_results_tell_one_predictor_from_all_of_them():
    result = tl.tune(tl.ForestRegressor(n_estimators=2), {"max_features": [1, 1.0]}, X, Y, folds=2)
    assert list(map(repr, result.results["max_features"])) == ["1", "1.0"]


def test_split_takes_odd_tables_and_strata():
    train, test = tl.split([[1, "a"], [2, "b"]], test_size=0.5, random_state=0)
    assert {train[0, 0], test[0, 0]} == {1, 2}
    expected = tl.split(NUMBERS, strata=SIGN, random_state=0)[1].index
    assert tl.split(NUMBERS, strata=iter(SIGN), random_state=0)[1].index.equals(expected)
    twice = NUMBERS.assign(sign=SIGN)[["sign", "sign"]]
    assert tl.split(twice, strata="sign", random_state=0)[1].index.equals(expected)


def test_read_table_with_odd_options_and_half_a_workbook(tmp_path):
    (path := tmp_path / "table.csv").write_text("a,b\n1,2\n", encoding="utf-8")
    assert tl.read_table(path, skip_rows=None, text=None).to_dict("list") == {"a": [1], "b": [2]}
    with pytest.raises(ValueError, match="sep must be one character"):
        tl.read_table(path, sep=1)
    NUMBERS.to_excel(path := tmp_path / "table.xlsx")
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(ValueError, match="is damaged"):
        tl.read_table(path)


def test_the_tab_key_offers_plots_and_explorers():
    assert {"plot_tree", "explore", "tune"} <= set(dir(tl))


def peak_bytes(call):
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_tuning_does_not_hold_every_tree_at_every_strength():
    bag, strengths = tl.BaggingRegressor(n_estimators=300, max_depth=1), np.linspace(0, 1, 500)
    every_prediction = 300 * 500 * 150 * 8
    peak = peak_bytes(lambda: tl.tune(bag, {"cp": strengths}, X, Y, folds=2))
    assert peak < every_prediction / 2


def test_an_error_curve_does_not_hold_every_stage():
    model = tl.BoostingRegressor(n_estimators=1000, max_depth=1).fit(NUMBERS, TOTAL)
    rows, outcomes = np.tile(NUMBERS, (300, 1)), np.tile(TOTAL, 300)
    model.plot()  # so that loading plotly is not counted
    assert peak_bytes(lambda: model.plot(rows, outcomes)) < 1000 * len(rows) * 8 / 2
