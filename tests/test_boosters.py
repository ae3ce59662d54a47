"""Boosting's bins, its absolute loss and early stopping."""

import pickle

import numpy as np
import pytest

import treelab as tl
from tests.examples import mixed_table


def test_default_bins_are_exact_on_a_class_sized_table():
    table = tl.datasets.gapminder()
    X, y = table[["pop", "gdpPercap"]], table["pop"] * table.gdpPercap
    default, exact = (tl.BoostingRegressor(**k).fit(X, y) for k in ({}, {"max_bins": None}))
    assert (default.predict(X) == exact.predict(X)).all()


@pytest.mark.parametrize("outcome", [np.abs, lambda x: np.log(abs(x))], ids=["x", "log x"])
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("sigma", [0.5, 3])
def test_default_bins_are_near_exact_on_a_long_skewed_column(outcome, sign, sigma):
    x, new = sign * np.random.default_rng(0).lognormal(0, sigma, (2, 12_000, 1))
    new = new.clip(x.min(), x.max())
    models = (tl.BoostingRegressor(n_estimators=40, max_bins=b) for b in ("auto", None))
    binned, exact = (
        tl.rmse(outcome(new[:, 0]), model.fit(x, outcome(x[:, 0])).predict(new)) for model in models
    )
    assert binned < 1.1 * exact


@pytest.mark.parametrize("seed", range(4))
def test_absolute_loss_equals_a_loop_of_trees_on_signs_with_medians(seed):
    X, y = mixed_table(seed, n=80 + seed)
    model = tl.BoostingRegressor(n_estimators=12, learning_rate=0.3, loss="absolute_error")
    fitted = np.full(len(y), y.median())
    for stage in model.fit(X, y).staged_predict(X):
        leaf = tl.TreeRegressor(max_depth=3).fit(X, np.sign(y - fitted)).apply(X)
        fitted += 0.3 * (y - fitted).groupby(leaf).transform("median").to_numpy()
        np.testing.assert_allclose(stage, fitted, atol=1e-9)
    assert model.error_curve_.name == "training MAE"
    assert model.error_curve_.iloc[-1] == pytest.approx(abs(y - fitted).mean())


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("patience", [1, 4, 25])
def test_early_stopping_keeps_the_best_round_before_patience_runs_out(classes, patience):
    X, y = mixed_table(1, n=200, classes=classes)
    X["id"] = np.arange(200.0)
    kind = tl.BoostingClassifier if classes else tl.BoostingRegressor
    settings = {"n_estimators": 120, "learning_rate": 0.3}
    model = kind(n_iter_no_change=patience, validation_fraction=0.25, random_state=0, **settings)
    fitted_on = X.id.isin(model.fit(X, y).fitted_.training.points.values[-1])
    assert (~fitted_on).sum() == pytest.approx(50, abs=1)

    whole, held = kind(**settings).fit(X[fitted_on], y[fitted_on]), ~fitted_on
    measure, best, lowest = tl.log_loss if classes else tl.mse, 0, np.inf
    for b, stage in enumerate(whole.stages(X[held]), 1):
        if (error := measure(y[held], stage)) < lowest:
            best, lowest = b, error
        elif b - best == patience:
            break
    assert model.n_estimators_ == best < model.n_estimators == 120
    np.testing.assert_allclose(model.stages(X), whole.first(best).stages(X), atol=1e-12)
    assert (pickle.loads(pickle.dumps(model)).predict(X) == model.predict(X)).all()


def test_early_stopping_never_holds_out_the_whole_of_a_class():
    X, y = np.arange(41.0)[:, None], ["a"] * 20 + ["b"] * 20 + ["c"]
    model = tl.BoostingClassifier(n_iter_no_change=3, validation_fraction=0.7, random_state=0)
    assert model.fit(X, y).classes_.tolist() == ["a", "b", "c"]


def test_too_few_rows_to_validate_on_are_refused():
    with pytest.raises(ValueError, match=r"leaves 2 to validate on.*n_iter_no_change=None"):
        tl.BoostingRegressor(n_iter_no_change=5).fit(*mixed_table(0, n=20))
