"""What lesson 10 says about its results, and that its template takes other files."""

import re

import pytest

import treelab as tl
from tools.lessons import make_notebook, read_source

CELLS = make_notebook(read_source("10_your_data"), solved=False).cells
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


def test_a_share_of_one_is_not_printed_as_one_predictor(lesson):
    assert "Best: max_features = 1.0 " in repr(lesson["searches"]["forest"])


def test_the_goal_on_the_stand_in(lesson):
    explorer = tl.explore.dependence(lesson["my_X"], lesson["my_y"])

    def rmse():
        return float(explorer.view.sentence.split("RMSE: ")[1].rstrip("."))

    assert rmse() > 320
    explorer.controls["d"].value = 2
    assert rmse() < 320


def test_the_template_takes_a_file_of_classes_in_groups(tmp_path):
    birds = tl.datasets.penguins().iloc[::3].assign(nest=lambda t: t.index // 6)
    birds.to_csv(tmp_path / "birds.csv", sep=";", decimal=",", index=False)
    settings = {"FILE": str(tmp_path / "birds.csv"), "TARGET": "sex", "CLASSES": True}
    settings |= {"GROUP": "nest", "DROP": ["year"]}
    start = next(i for i, cell in enumerate(CODE) if cell.startswith("FILE ="))
    template = "\n".join([CODE[0], *CODE[start:]])
    for name, value in settings.items():
        template = re.sub(f"(?m)^{name} = .*", lambda _, line=f"{name} = {value!r}": line, template)
    names = {}
    exec(template, names)
    assert not set(names["my_train"]["nest"]) & set(names["my_test"]["nest"])
    assert "nest" not in names["my_predictors"]
    scores = [search.best_score for search in names["searches"].values()]
    assert names["searches"][names["chosen"]].best_score == max(scores) > 0.8
