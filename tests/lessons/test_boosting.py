"""What lesson 8 says about boosting, and what its explorer shows."""

import asyncio

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

import treelab as tl
from treelab.explore import Click
from treelab.explore.explorers import boosting as module
from treelab.plots.arrays import unpack

PENGUINS = tl.datasets.penguins().dropna()
TWO, MASS = ["flipper_length_mm", "bill_length_mm"], "body_mass_g"


def curve(model, train, test, predictors=TWO, target=MASS):
    stages = model.fit(train[predictors], train[target]).stages(test)
    return np.sqrt(((stages - test[target].to_numpy()) ** 2).mean(axis=1))


def set_controls(explorer, **values):
    for name, value in values.items():
        explorer.controls[name].value = value
    names = {"tl": tl, "X": PENGUINS[TWO], "y": PENGUINS["species"]}
    exec(explorer.view.code, names)
    return names["model"], names["test"]


def trace(explorer, name):
    return next(each for each in explorer.view.figure["data"] if each["name"] == name)


@pytest.mark.parametrize("seed", range(3))
def test_boosting_overfits_in_B_and_a_forest_does_not(seed):
    rows = tl.split(PENGUINS, random_state=seed)
    boosted = curve(tl.BoostingRegressor(n_estimators=1000), *rows)
    forest = curve(tl.ForestRegressor(n_estimators=1000, random_state=0), *rows)
    assert boosted[-1] > 1.1 * boosted[99]
    assert forest[-1] == pytest.approx(forest[99], rel=0.03)
    assert boosted.min() == pytest.approx(forest[-1], rel=0.12)


@pytest.mark.parametrize("seed", [0, 1, 3])
def test_a_tenth_of_the_rate_needs_about_ten_times_the_trees(seed):
    rows = tl.split(PENGUINS, random_state=seed)
    quick = curve(tl.BoostingRegressor(), *rows).argmin() + 1
    slow = curve(tl.BoostingRegressor(n_estimators=600, learning_rate=0.01), *rows).argmin() + 1
    assert 20 < quick < 50
    assert 7 < slow / quick < 13


def test_stumps_ignore_days_off_and_deeper_trees_do_not():
    train, test = tl.split(tl.datasets.bikeshare(), groups="day", random_state=0)
    conditions = ["hr", "workingday", "day", "temp", "hum", "weathersit"]
    errors, gaps = [], []
    for d in (1, 3):
        model = tl.BoostingRegressor(n_estimators=300, max_depth=d)
        errors.append(curve(model, train, test, conditions, "bikers")[-1])
        table = tl.partial_dependence(model, train, ["hr", "workingday"])
        gaps.append(np.diff(table["prediction"].to_numpy().reshape(24, 2)).ravel())
    assert gaps[0] == pytest.approx(0, abs=1e-6)
    assert min(gaps[1][[8, 17]]) > 50 and gaps[1][13] < -50
    assert errors[1] < 0.6 * errors[0]


@pytest.mark.parametrize("seed", range(3))
def test_boosting_overtakes_a_forest_on_concrete(seed):
    concrete = tl.datasets.concrete()
    *mix, age, strength = concrete.columns
    task = *tl.split(concrete, groups=mix, random_state=seed), [*mix, age], strength
    forest = curve(tl.ForestRegressor(random_state=0), *task)[-1]
    boosted = curve(tl.BoostingRegressor(n_estimators=500), *task)
    assert 24 < np.argmax(boosted < forest) < 80
    assert boosted[-1] < min(0.97 * forest, 1.02 * boosted.min())


def test_the_explorer_draws_the_model_in_its_code_and_the_goal_can_be_met():
    explorer = tl.explore.boosting()
    for settings, meets_goal in (({}, False), ({"d": 1, "B": 200}, True)):
        model, test = set_controls(explorer, **settings)
        error = tl.rmse(test[MASS], model.predict(test))
        assert (error < 380) == meets_goal
        assert f"test RMSE is {error:.0f};" in explorer.view.sentence
        assert unpack(trace(explorer, "test")["y"])[-1] == pytest.approx(error)
        longer = tl.models.clone(model, n_estimators=model.n_estimators + 1)
        nodes = longer.fit(explorer.data.X, explorer.data.y).trees_[-1].node_list_
        drawn = unpack(trace(explorer, "next tree")["marker"]["color"])
        assert drawn == pytest.approx([n.value for n in nodes if not n.split], rel=1e-5)


def test_with_classes_the_goal_can_be_met_and_late_trees_only_add_confidence():
    explorer = tl.explore.boosting(PENGUINS[TWO], PENGUINS["species"])
    forest = unpack(trace(explorer, "forest")["y"])[0]
    losses, labels = [], []
    for settings in ({}, {"B": 1000}, {"d": 1, "B": 160}):
        model, test = set_controls(explorer, **settings)
        losses.append(tl.log_loss(test["species"], model.predict_proba(test)))
        labels.append(model.predict(test))
    assert losses[2] < forest < losses[0] < losses[1] / 5
    assert np.mean(labels[0] == labels[1]) > 0.95


def sentences(views):
    return list(dict.fromkeys(view.sentence for view in views))


def test_shallow_trees_go_straight_to_B_unless_the_table_is_large(monkeypatch):
    monkeypatch.setattr(module, "FIRST_WAIT", -1)
    explorer = tl.explore.boosting()
    assert next(explorer.draw(450, 3, 0.3)).sentence.startswith("After 450 trees")
    assert next(explorer.draw(900, 1, 0.3)).sentence.startswith("After 500 trees")
    large = PENGUINS.sample(1400, replace=True, random_state=0, ignore_index=True)
    explorer = tl.explore.boosting(large[TWO], large[MASS])
    assert next(explorer.draw(450, 1, 0.3)).sentence.startswith("After 10 trees")


@pytest.mark.parametrize("slow", [PENGUINS["island"], PENGUINS["year"].replace(2008, np.nan)])
def test_levels_and_gaps_slow_trees_down_so_they_show_early(monkeypatch, slow):
    monkeypatch.setattr(module, "FIRST_WAIT", -1)
    explorer = tl.explore.boosting(PENGUINS[TWO].assign(slow=slow), PENGUINS[MASS])
    assert next(explorer.draw(450, 1, 0.3)).sentence.startswith("After 10 trees")


def test_classes_slow_trees_down_so_they_show_early(monkeypatch):
    monkeypatch.setattr(module, "FIRST_WAIT", -1)
    explorer = tl.explore.boosting(PENGUINS[TWO], PENGUINS["species"])
    assert next(explorer.draw(450, 1, 0.3, "Adelie")).sentence.startswith("After 10 trees")


def test_the_settings_next_door_are_grown_while_idle_and_look_the_same(monkeypatch):
    fitted, fit = [], tl.BoostingRegressor.fit_gradually

    def noting(model, *arguments):
        fitted.append((model.max_depth, model.learning_rate))
        return fit(model, *arguments)

    async def idle_after(explorer, **values):
        fitted.clear()
        set_controls(explorer, **values)
        assert set(fitted) <= {(3, 0.1)}, "a cell must not wait for work ahead"
        while explorer._advance(explorer._views):
            pass
        return fitted[:]

    explorer, plain = tl.explore.boosting(), tl.explore.boosting()
    set_controls(plain, B=200, learning_rate=0.07)
    monkeypatch.setattr(tl.BoostingRegressor, "fit_gradually", noting)
    monkeypatch.setattr(module, "fit_at_rates", lambda *_: [])
    assert asyncio.run(idle_after(explorer, B=40)) == []
    assert asyncio.run(idle_after(explorer, B=200)) == [(3, 0.07), (3, 0.15), (2, 0.1)]
    assert asyncio.run(idle_after(explorer, learning_rate=0.07)) == [(3, 0.05), (2, 0.07)]
    assert repr(explorer) == repr(plain)


def test_after_a_longer_rest_no_shallow_setting_needs_a_fit_until_the_next_split(monkeypatch):
    async def rest():
        set_controls(explorer, B=200)
        while explorer._advance(explorer._views):
            pass

    monkeypatch.setattr(module, "MOST_TREES", 200)
    explorer, plain = tl.explore.boosting(), tl.explore.boosting()
    plain.prepare = lambda **values: ()
    asyncio.run(rest())
    for d, rate in [(3, 0.001), (1, 0.001), (1, 1), (2, 0.02)]:
        set_controls(plain, B=200, d=d, learning_rate=rate)
        with monkeypatch.context() as no_fitting:
            no_fitting.setattr(tl.BoostingRegressor, "fit_gradually", None)
            no_fitting.setattr(module, "fit_at_rates", None)
            set_controls(explorer, d=d, learning_rate=rate)
            assert explorer.error is None
            assert (repr(explorer), explorer.view.code) == (repr(plain), plain.view.code)
    explorer.prepare = plain.prepare
    for each in (explorer, plain):
        each.buttons["New split"].click()
    assert repr(explorer) == repr(plain)


@pytest.mark.parametrize("max_bins", [None, 16])
def test_rates_fitted_side_by_side_equal_separate_fits(max_bins):
    X, y, rates = PENGUINS[TWO], PENGUINS["species"], [0.01, 0.3]
    model = tl.BoostingClassifier(n_estimators=20, max_bins=max_bins)
    for rate, fitted in zip(rates, module.fit_at_rates(model, X, y, rates), strict=True):
        alone = model.set_params(learning_rate=rate).fit(X, y)
        np.testing.assert_allclose(fitted.predict_proba(X), alone.predict_proba(X), rtol=1e-12)


def test_deep_trees_show_early_then_at_B_before_any_further_trees(monkeypatch):
    explorer = tl.explore.boosting()
    monkeypatch.setattr(module, "FIRST_WAIT", -1)
    monkeypatch.setattr(module, "LATER_WAIT", np.inf)
    first, at_B, last = sentences(explorer.draw(450, 4, 0.3))
    assert first.startswith("After 10 trees")
    assert at_B.startswith("After 450 trees") and "450 trees so far" in at_B
    assert last.startswith("After 450 trees") and "overfits" in last
    explorer.click(Click(2, 199.6, 400))
    assert explorer.controls["B"].value == 200


@pytest.mark.parametrize("target", [MASS, "species"])
def test_the_maps_take_categories_dates_and_missing_values(target):
    data = tl.datasets.penguins().iloc[::3].dropna(subset=[MASS])
    data["when"] = pd.to_datetime(data["year"].astype(str))
    data["species"] = pd.Categorical(data["species"], ["Gentoo", "Adelie", "Chinstrap"])
    X, y = data[["sex", "when"]], data[target]
    explorer = tl.explore.boosting(X, y)
    names = {"tl": tl, "X": X, "y": y}
    exec(explorer.view.code, names)
    drawn = unpack(trace(explorer, "training")["y"])[-1]
    error = names["model"].error_curve_.iloc[-1]
    assert drawn == pytest.approx(error**0.5 if target == MASS else error)
    assert go.Figure(explorer.view.figure).data[0].type == "heatmap"


def test_an_error_worse_than_no_model_stays_on_the_chart():
    explorer = tl.explore.boosting(PENGUINS[TWO], PENGUINS["species"])
    set_controls(explorer, learning_rate=1, B=150)
    figure = explorer.view.figure
    [curve] = [trace for trace in figure["data"] if trace.get("name") == "test"]
    assert explorer.ceiling < unpack(curve["y"]).max() < figure["layout"]["yaxis3"]["range"][1]
