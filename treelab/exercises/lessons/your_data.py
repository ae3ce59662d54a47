"""Lesson 10: the parts of a project."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import treelab as tl
from treelab.exercises import Lesson

lesson = Lesson("10_your_data", "Your own data")


def shops(rng: np.random.Generator, n_shops: int = 12) -> pd.DataFrame:
    """A small table with groups: each shop has its own size, and its own luck."""
    shop = np.arange(n_shops).repeat(6)
    size, luck = rng.uniform(1, 9, (2, n_shops)).round(1)
    price = rng.integers(1, 6, len(shop))
    sales = (size[shop] + luck[shop] - 3 * price + rng.normal(20, 1, len(shop))).round(1)
    return pd.DataFrame({"shop": shop, "size": size[shop], "price": price, "sales": sales})


def split_by_time(data: pd.DataFrame, column: str, n_last: int) -> tuple[pd.DataFrame, ...]:
    return _hold_out(data, data[column].isin(np.unique(data[column])[-n_last:]))


def _hold_out(data: pd.DataFrame, is_test: Any) -> tuple[pd.DataFrame, ...]:
    return data[~is_test], data[is_test]


lesson.function(
    "split_by_time",
    split_by_time,
    title="split by time",
    optional=True,
    cases=lambda rng: [
        (pd.DataFrame({"day": [1, 1, 2, 2, 3, 3], "y": [4, 8, 5, 9, 6, 7]}), "day", 1),
        (pd.DataFrame({"day": [9, 2, 5, 9, 1, 2], "y": [4, 8, 5, 9, 6, 7]}), "day", 2),
        (pd.DataFrame({"year": rng.integers(1990, 2020, 40), "y": range(40)}), "year", 5),
    ],
    mistakes={
        "That holds out the last `n_last` rows. Hold out every row of the latest values.": (
            lambda data, column, n_last: (data.iloc[:-n_last], data.iloc[-n_last:])
        ),
        "The table need not be in order of time. Sort the distinct values first.": (
            lambda data, column, n_last: _hold_out(
                data, data[column].isin(data[column].unique()[-n_last:])
            )
        ),
        "Some times may be absent, so count the distinct values rather than subtracting.": (
            lambda data, column, n_last: _hold_out(data, data[column] > data[column].max() - n_last)
        ),
        "Return the earlier rows first: `train, test`.": (lambda *case: split_by_time(*case)[::-1]),
    },
    hints=[
        "`sorted(data[column].unique())` lists the times. Which is the first to be held out?",
        "Compare the column with that time, and use the result to pick rows.",
    ],
    takeaway="Use this split whenever the model's job is to forecast.",
)


def solo_scores(
    train: pd.DataFrame, held: pd.DataFrame, target: str, depth: int | None = 4
) -> dict[str, float]:
    tree = tl.TreeRegressor(max_depth=depth)
    return {
        name: tl.rmse(held[target], tree.fit(train[[name]], train[target]).predict(held[[name]]))
        for name in train.columns.drop(target)
    }


def solo_cases(rng: np.random.Generator) -> list[tuple[Any, ...]]:
    tables = [shops(rng, n).drop(columns="shop") for n in (4, 12, 30)]
    tables[2]["takings"] = tables[2]["sales"] * 2.5
    targets = ["sales", "size", "sales"]
    return [(t.iloc[::2], t.iloc[1::2], y) for t, y in zip(tables, targets, strict=True)]


lesson.function(
    "solo_scores",
    lambda train, held, target: solo_scores(train, held, target),
    solo_cases,
    title="screen for leaks",
    optional=True,
    mistakes={
        "Those are training errors. Fit on `train`, but score on `held`.": (
            lambda train, held, target: solo_scores(train, train, target)
        ),
        "The trees have seen `held`. Fit them on `train`.": (
            lambda train, held, target: solo_scores(held, held, target)
        ),
        "Those trees are fully grown. Give them `max_depth=4`.": partial(solo_scores, depth=None),
    },
    hints=[
        "Loop over `train.columns`, skipping `target`.",
        "`train[[name]]`, with two pairs of brackets, is a table of one predictor.",
    ],
    takeaway="Try it on your own table. One column that does nearly all the work needs explaining.",
)


def group_means(
    train: pd.DataFrame, test: pd.DataFrame, by: str, target: str, unseen: Any = None
) -> np.ndarray:
    means = train.groupby(by)[target].mean()
    otherwise = train[target].mean() if unseen is None else unseen
    return means.reindex(test[by]).fillna(otherwise).to_numpy()


def group_mean_cases(rng: np.random.Generator) -> list[tuple[Any, ...]]:
    train = pd.DataFrame({"hr": [8, 8, 9], "y": [10.0, 20, 60]})
    table = shops(rng)
    return [
        (train, pd.DataFrame({"hr": [9, 8], "y": [50.0, 12]}), "hr", "y"),
        (train, pd.DataFrame({"hr": [8, 7, 8], "y": [9.0, 3, 30]}), "hr", "y"),
        (table.iloc[:50], table.iloc[40:], "shop", "sales"),
    ]


lesson.function(
    "group_baseline",
    lambda train, test, by, target: group_means(train, test, by, target),
    group_mean_cases,
    title="the look-up baseline",
    mistakes={
        "Those means come from the test rows, which is a leak. Learn them from `train`.": (
            lambda train, test, by, target: group_means(test, test, by, target)
        ),
        "A group that `train` lacks gets NaN. Give it the mean of all the training rows.": (
            partial(group_means, unseen=np.nan)
        ),
        "For a new group use the mean of the training rows, not the mean of the groups' means.": (
            lambda train, test, by, target: group_means(
                train, test, by, target, train.groupby(by)[target].mean().mean()
            )
        ),
    },
    hints=[
        "`train.groupby(by)[target].mean()` is a Series, indexed by group.",
        "`test[by].map(means)` looks each row up in it, and `.fillna` deals with the rest.",
    ],
    takeaway="A model that cannot beat this is not worth its complexity.",
)


def run_project(
    model: Any,
    grid: dict[str, Any],
    train: pd.DataFrame,
    test: pd.DataFrame,
    target: str,
    group: str,
    *,
    grouped: bool = True,
    keep_group: bool = False,
) -> dict[str, Any]:
    names = train.columns.drop([target] if keep_group else [target, group])
    folds = tl.kfold(train, folds=3, groups=group if grouped else None, random_state=0)
    search = tl.tune(model, grid, train[names], train[target], folds=folds)
    best = search.best_model
    return {
        "cv_rmse": search.best_score,
        "test_rmse": tl.rmse(test[target], best.predict(test[names])),
        "top_predictor": tl.permutation_importance(best, test[names], test[target]).index[0],
    }


def project_cases(rng: np.random.Generator) -> list[tuple[Any, ...]]:
    cases = []
    for target, grid in [
        ("sales", {"max_depth": [1, 3, 6]}),
        ("price", {"max_depth": [2, 4]}),
        ("sales", {"min_samples_leaf": [1, 4, 16]}),
    ]:
        train, test = tl.split(shops(rng), groups="shop", random_state=0)
        cases.append((tl.TreeRegressor(), grid, train, test, target, "shop"))
    return cases


lesson.function(
    "run_project",
    lambda model, grid, train, test, target, group: run_project(
        model, grid, train, test, target, group
    ),
    project_cases,
    title="the whole project",
    mistakes={
        "The folds part rows of one group, so `cv_rmse` flatters the model. Pass `groups=`.": (
            partial(run_project, grouped=False)
        ),
        "The `group` column is among the predictors. It is a label: leave it out.": (
            partial(run_project, keep_group=True)
        ),
        "The final score comes from the training rows. Use `test`.": (
            lambda model, grid, train, test, *rest: run_project(model, grid, train, train, *rest)
        ),
        "That tunes on the test rows, which spoils them as a test. Tune on `train`.": (
            lambda model, grid, train, test, *rest: run_project(model, grid, test, test, *rest)
        ),
    },
    hints=[
        "`tl.tune(model, grid, X, y, folds=folds)` has a `.best_score` and a `.best_model`.",
        "`tl.permutation_importance` sorts its rows, so `.index[0]` names the top predictor.",
    ],
    takeaway="Split, tune, test once, explain: the same four steps serve for any table.",
)

lesson.question(
    "too_good",
    title="a wonderful result",
    correct="c",
    explanations={
        "Prune the tree, as it must be overfitting.": (
            "Overfitting makes the training error small. This error is from held-out days."
        ),
        "Confirm the result on the test rows, and report it.": (
            "Any test rows have the same columns, so they would only repeat the good news."
        ),
        "Find out which columns it relies on.": (
            "Validation cannot expose a column that will not exist when the model is used."
        ),
        "Try a forest, to see how low the error can go.": (
            "A forest might score better still, and would leave the surprise unexplained."
        ),
    },
)

lesson.question(
    "which_folds",
    title="rows or days?",
    correct="a",
    explanations={
        "lower than with folds of whole days;": (
            "The model has seen other hours of the same day, with its weather and its events."
        ),
        "higher than with folds of whole days;": (
            "That would make whole-day folds easier. Which folds let the model peek at a day?"
        ),
        "the same, as the folds are the same size.": (
            "The amount of training data is the same, but not its likeness to the held-out rows."
        ),
    },
)

lesson.question(
    "after_the_test",
    title="one more try",
    correct="d",
    explanations={
        "That lowest test RMSE, as it belongs to the model that you kept.": (
            "The best of many test scores is partly luck, so it understates the error to come."
        ),
        "Any of the twenty, as no model was fitted to the test rows.": (
            "The test rows were not fitted, but they chose the model, and that is a use too."
        ),
        "The mean of the twenty test RMSEs.": (
            "Most of those models are not the one you will use, so their mean describes none."
        ),
        "Nothing unbiased, until you have fresh rows.": (
            "Choosing by the test rows turns them into validation rows. Only unused rows test."
        ),
    },
)

lesson.reading(
    "project_report",
    title="your report",
    asks="Write a paragraph for someone who might use your model. Say what it predicts, how you "
    "tested it, how well it does against a baseline, what it relies on, and when not to "
    "trust it. If the linear model does as well, say so: that is a finding too.",
    covers=[
        "What is predicted, for what kind of new row, and how the split imitates that.",
        "Which columns were dropped, as leaks or labels, and why.",
        "The model, how it was tuned, and its test score with an interval, beside a baseline.",
        "What it relies on, worded as a fact about the model and not about causes.",
        "One situation in which you would not trust it.",
    ],
)
