"""What lesson 10 says about its results, and that its template takes other files."""

import re

import numpy as np
import pandas as pd
import pytest

import treelab as tl
from tools.lessons import notebook

CELLS = notebook("10_your_data").cells
CODE = [cell.source for cell in CELLS if cell.cell_type == "code"]
PROSE = "\n".join(cell.source for cell in CELLS if cell.cell_type == "markdown")


@pytest.fixture(scope="module")
def lesson(solved):
    return solved("10_your_data")


@pytest.mark.parametrize("seed", range(3))
def test_the_leak_the_folds_and_the_baseline(lesson, seed):
    cv_rmse, predictors = lesson["cv_rmse"], lesson["predictors"]
    days, hours = (tl.kfold(lesson["train"], 3, groups=g, random_state=seed) for g in ("day", None))
    assert cv_rmse(lesson["everything"], days) < 10
    assert cv_rmse(predictors, hours) < cv_rmse(predictors, days) - 3
    assert cv_rmse(predictors, days) < cv_rmse(["hr", "workingday"], days) - 15


def test_the_tuned_model(lesson):
    search, test = lesson["search"], lesson["test"]
    look_up = lesson["cv_rmse"](["hr", "workingday"])
    assert search.results.query("max_depth == 1")["mean"].min() > look_up
    assert search.best_score == pytest.approx(look_up / 2, rel=0.05)
    assert search.note
    X_test = test[lesson["predictors"]]
    importance = tl.permutation_importance(search.best_model, X_test, test["bikers"], repeats=3)
    assert list(importance.index[:3]) == ["hr", "workingday", "temp"]
    surface = tl.partial_dependence(search.best_model, test, ["hr", "temp"])
    assert abs(surface["prediction"].min()) < 15 and search.best_model.predict(test).min() < 0
    assert lesson["by_day"]["rmse"].nlargest(3).index.tolist() == [328, 105, 185]
    hour, temp, _ = surface.loc[surface["prediction"].idxmax()]
    assert hour in (17, 18) and temp > 0.55
    assert test["temp"].corr(test["atemp"]) > 0.98


def test_the_comparison_and_the_scikit_learn_text(lesson, capsys):
    test = lesson["test"]
    ours = tl.compare(lesson["models"], lesson["X"], lesson["y"], test, test["bikers"])["rmse"]
    assert max(ours["bagging"], ours["boosting"]) < ours["tree"] < 0.6 * ours["linear"]
    (text,) = re.findall(r"```python\n(.*?)```", PROSE, re.DOTALL)
    capsys.readouterr()
    exec(text, dict(lesson))
    theirs = dict(line.split() for line in capsys.readouterr().out.splitlines())
    for name in lesson["models"]:
        assert int(theirs[name]) == pytest.approx(ours[name], rel=0.1)


def test_the_table_names_every_explorer():
    table = PROSE.split("| To ask | Use |")[1].split("\n\n")[0]
    assert sorted(re.findall(r"`(\w+)`", table)) == tl.explore.names()


def test_the_goal_on_the_stand_in(lesson):
    explorer = tl.explore.dependence(lesson["my_X"], lesson["my_y"])

    def rmse():
        return float(explorer.view.sentence.split("RMSE: ")[1].rstrip("."))

    assert rmse() > 320
    explorer.controls["d"].value = 2
    assert rmse() < 320


def template(table, folder, **settings):
    """Section 10.6, run as a student would on this table."""
    table.to_csv(folder / "mine.csv", sep=";", decimal=",", index=False)
    settings = {"FILE": str(folder / "mine.csv"), "CLASSES": True, "DROP": []} | settings
    start = next(i for i, cell in enumerate(CODE) if cell.startswith("FILE ="))
    code = "\n".join([CODE[0], *CODE[start:]]).replace(".show()", "")
    for name, value in settings.items():
        code = re.sub(f"(?m)^{name} = .*", lambda _, line=f"{name} = {value!r}": line, code)
    exec(code, names := {})
    return names


def test_the_template_shares_a_rare_class_out_among_whole_groups(tmp_path):
    birds = tl.datasets.penguins()
    birds = birds[(birds["species"] != "Chinstrap") | (birds.index > 335)].iloc[1::2]
    birds = birds.assign(nest=np.arange(len(birds)) % 35)[["species", "bill_length_mm", "nest"]]
    names = template(birds, tmp_path, TARGET="species", GROUP="nest")
    assert not set(names["my_train"]["nest"]) & set(names["my_test"]["nest"])
    assert names["my_predictors"] == ["bill_length_mm"]
    assert names["rare"] == "Chinstrap" and (names["test_y"] == "Chinstrap").sum() == 1


def test_the_template_finds_a_class_of_six_percent(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(1200, 4)), columns=["a", "b", "signal", "c"])
    left = rng.random(1200) < 1 / (1 + np.exp(3.4 - 1.3 * table["signal"]))
    names = template(table.assign(churn=np.where(left, "left", "stayed")), tmp_path, TARGET="churn")
    assert left.mean() == pytest.approx(0.06, abs=0.01) and names["rare"] == "left"
    actual, rules = names["actual"], names["rules"]
    assert (
        rules["your threshold"][actual].mean() > 0.4 > 0.2 > rules["threshold 0.5"][actual].mean()
    )
    assert min(rules, key=lambda rule: names["cost"](actual, rules[rule])) == "your threshold"
    assert names["importance"].index[0] == "signal"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"TARGET": "Species"}, "no column 'Species'. Choose from .*'species'"),
        ({"TARGET": "species", "GROUP": "nest"}, "left .'Chinstrap'. on one side only"),
    ],
)
def test_the_template_says_what_went_wrong(tmp_path, settings, message):
    birds = tl.datasets.penguins()
    birds["nest"] = np.where(birds["species"] == "Chinstrap", -1, birds.index // 4)
    with pytest.raises(ValueError, match=message):
        template(birds, tmp_path, **settings)
