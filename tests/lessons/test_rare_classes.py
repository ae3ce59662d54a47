"""What lesson 11 says about its results: on its own split, and on others."""

import re

import numpy as np
import pandas as pd
import pytest

import treelab as tl
from treelab.explore import Click


@pytest.fixture(scope="module")
def notebook(solved):
    return solved("11_rare_classes")


def score(notebook, seed):
    """The truth on one split's test rows, and the three models' probabilities."""
    train, test = tl.split(notebook["bank"], strata="subscribed", random_state=seed)
    plain, leaky = list(notebook["predictors"]), [*notebook["predictors"], "duration"]

    def proba(columns, **options):
        model = tl.BoostingClassifier(learning_rate=0.05, **options)
        return model.fit(train[columns], train["subscribed"]).predict_proba(test)[:, 1]

    actual = (test["subscribed"] == "yes").to_numpy()
    return actual, proba(plain), proba(plain, class_weight="balanced"), proba(leaky)


@pytest.fixture(scope="module")
def splits(notebook):
    return [score(notebook, seed) for seed in range(3)]


@pytest.fixture(params=range(3))
def scored(request, splits):
    return splits[request.param]


def profit(actual, called):
    return 8 * actual[called].sum() - called.sum()


def test_the_numbers_in_the_prose(notebook):
    toy, actual, proba = (notebook[name] for name in ("toy", "actual", "proba"))
    assert notebook["precision_and_recall"](toy.actual, toy.flagged) == (1 / 2, 1 / 3)
    assert notebook["profit"](toy.actual, toy.proba, 0.4, 1, 8) == 13
    assert (len(actual), actual.sum(), profit(actual, proba >= 0)) == (1131, 131, -83)
    assert round((~actual).sum() / actual.sum()) == 8
    assert actual[proba > 0.5].sum() == pytest.approx(20, abs=4)
    assert profit(actual, proba >= 1 / 8) == pytest.approx(300, abs=35)
    assert np.mean(proba >= 1 / 8) == pytest.approx(1 / 5, abs=0.03)
    assert notebook["with_duration"].feature_importances_.argmax() == len(notebook["predictors"])
    no, yes = notebook["bank"].groupby("subscribed")["duration"].median()
    assert yes > 2 * no


def test_only_the_fitted_rows_flatter(notebook):
    y, fitted = notebook["y"], notebook["model"].predict_proba(notebook["X"])
    honest = tl.average_precision(notebook["actual"], notebook["proba"])
    assert tl.average_precision(y, notebook["out_of_fold"]) == pytest.approx(honest, abs=0.05)
    assert tl.average_precision(y, fitted) > honest + 0.1


def test_accuracy_hides_a_low_recall(scored):
    actual, proba, *_ = scored
    assert tl.accuracy(actual, proba >= 0.5) == pytest.approx(1 - actual.mean(), abs=0.01)
    assert tl.recall(actual, proba >= 0.5) < 1 / 4 < 1 / 2 < tl.recall(actual, proba >= 0.1)
    assert tl.precision(actual, proba >= 0.5) > 1.5 * tl.precision(actual, proba >= 0.1)
    assert 2.5 < tl.average_precision(actual, proba) / actual.mean() < 4


def test_an_eighth_trades_accuracy_for_profit(scored):
    actual, proba, *_ = scored
    called = proba >= 1 / 8
    assert profit(actual, called) > 1.8 * profit(actual, proba >= 0.5) > 0
    assert tl.accuracy(actual, called) < 1 - actual.mean() and tl.precision(actual, called) < 0.5
    assert tl.recall(actual, called) == pytest.approx(0.5, abs=0.12)


def test_weights_move_along_the_curve(scored):
    actual, plain, weighted, _ = scored
    areas = [tl.average_precision(actual, proba) for proba in (plain, weighted)]
    assert areas[0] == pytest.approx(areas[1], abs=0.04)
    assert (weighted >= 0.5).sum() > 4 * (plain >= 0.5).sum()
    assert profit(actual, weighted >= 0.5) == pytest.approx(profit(actual, plain >= 1 / 8), rel=0.2)


def test_neither_remedy_always_wins(splits):
    leads = [
        profit(y, weighted >= 0.5) - profit(y, plain >= 1 / 8) for y, plain, weighted, _ in splits
    ]
    assert min(leads) < 0 < max(leads)


def test_weights_spoil_calibration(scored):
    actual, plain, weighted, _ = scored
    honest, inflated = (tl.calibration_curve(actual, p, bins=5) for p in (plain, weighted))
    std_error = np.sqrt(honest.predicted * (1 - honest.predicted) / honest.rows)
    assert ((honest.predicted - honest.observed).abs() < 3 * std_error).all()
    assert (inflated.predicted - inflated.observed).min() > 0.1
    assert actual[abs(weighted - 0.5) < 0.1].mean() == pytest.approx(1 / 9, abs=0.05)
    assert np.mean(weighted >= 1 / 8) > 0.9 and profit(actual, weighted >= 1 / 8) < 0


def test_the_leak_makes_the_score_leap(scored):
    actual, plain, _, leaky = scored
    assert tl.roc_auc(actual, leaky) > tl.roc_auc(actual, plain) + 0.1


def reading(explorer, **values):
    """The rows flagged, the hits, the profit, its peak and the threshold there."""
    pattern = r"flags (\S+) of .* with (\S+) hit.* profit is (\S+)\. Its peak is (\S+), at (\S+)\."
    found = re.search(pattern, explorer.set(**values).sentence).groups()
    return [float(text.replace(",", "").replace("−", "-")) for text in found]


def test_the_explorer_counts_as_a_student_does(notebook):
    explorer, actual = tl.explore.threshold(), (notebook["y"] == "yes").to_numpy()
    names = {"tl": tl}
    exec(explorer.set(threshold=0.2, cost=2, gain=5).code, names)
    called = names["flagged"]
    earned = notebook["profit"](actual, names["proba"][:, 1], 0.2, 2, 5)
    assert reading(explorer)[:3] == [called.sum(), actual[called].sum(), earned]
    explorer.click(Click(1, 0.5, 0.3))
    assert reading(explorer)[1] / actual.sum() == pytest.approx(0.5, abs=0.02)
    explorer.click(Click(2, 0.301, 0))
    assert explorer.values["threshold"] == 0.3

    peaks = [reading(explorer, cost=1, gain=gain)[4] for gain in (20, 8, 3)]
    assert peaks == sorted(peaks) and peaks == pytest.approx([1 / 20, 1 / 8, 1 / 3], rel=0.45)
    for _ in range(2):
        *_, at_an_eighth, peak, place = reading(explorer, threshold=0.125, gain=8)
        assert at_an_eighth > 0.88 * peak
        assert reading(explorer, threshold=place)[0] > 400, "the goal's limit must bind"
        explorer.buttons["New split"].click()


def test_the_explorer_copes_with_test_rows_that_lack_the_class():
    X = pd.DataFrame({"x": range(60)})
    explorer = tl.explore.threshold(X, ["a"] * 30 + ["b"] * 29 + ["c"])
    assert "flags 0 of 16 test rows" in explorer.set(rows="test", threshold=1).sentence
