"""Lesson 10: the parts of a project."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import treelab as tl
from treelab.exercises import Lesson
from treelab.exercises.lessons._inputs import filtered_index, labels, numbers, one_of, table, up_to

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


def any_times(rng: np.random.Generator, n: int) -> tuple[pd.DataFrame, str, int]:
    """Times as whole numbers, decimals or dates, in any order and with repeats."""
    steps = rng.permutation([0, 3 * n, *rng.integers(3 * n, size=n // 2).repeat(2)])
    times = one_of(rng, [steps, steps / 8, np.datetime64("2024-01-01") + steps.astype("m8[D]")])
    data = pd.DataFrame({"y": range(len(steps)), "time": times}, filtered_index(rng, len(steps)))
    return data, "time", up_to(rng, len(set(steps)) - 1)


lesson.function(
    "split_by_time",
    split_by_time,
    title="split by time",
    optional=True,
    cases=lambda rng: [
        (pd.DataFrame({"day": [1, 1, 2, 2, 3, 3], "y": [4, 8, 5, 9, 6, 7]}), "day", 1),
        (pd.DataFrame({"day": [9, 2, 5, 9, 1, 2], "y": [4, 8, 5, 9, 6, 7]}), "day", 2),
    ],
    draw=any_times,
    draws=20,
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
    data = shops(rng, 12).drop(columns="shop")
    return [(data.iloc[::2], data.iloc[1::2], "sales")]


def any_columns(rng: np.random.Generator, n: int) -> tuple[pd.DataFrame, pd.DataFrame, str]:
    data = table(rng, 2 * n + 2, fewest=2, most=4)
    return (
        data.iloc[n // 2 + 1 :],
        data.iloc[: n // 2 + 1],
        one_of(rng, data),
    )


lesson.function(
    "solo_scores",
    lambda train, held, target: solo_scores(train, held, target),
    title="screen for leaks",
    optional=True,
    cases=solo_cases,
    draw=any_columns,
    draws=12,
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
    return [
        (train, pd.DataFrame({"hr": [9, 8], "y": [50.0, 12]}), "hr", "y"),
        (train, pd.DataFrame({"hr": [8, 7, 8], "y": [9.0, 3, 30]}), "hr", "y"),
    ]


def any_groups(rng: np.random.Generator, n: int) -> tuple[Any, ...]:
    data = pd.DataFrame(
        {"mass": numbers(rng, 2 * n), "kind": labels(rng, 2 * n)}, filtered_index(rng, 2 * n)
    )
    n_train = up_to(rng, 2 * n - 1)
    return data.iloc[:n_train], data.iloc[n_train:], "kind", "mass"


lesson.function(
    "group_baseline",
    lambda train, test, by, target: group_means(train, test, by, target),
    title="the look-up baseline",
    cases=group_mean_cases,
    draw=any_groups,
    draws=30,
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
    """Price matters most in the training rows, but cannot in test rows that share one price."""
    data = shops(rng, 20)
    data["sales"] = 50 + 2 * data["size"] - 9 * data["price"]
    train, test = data.query("shop < 9"), data.query("shop >= 9 and price == 3")
    return [(tl.TreeRegressor(), {"max_depth": [1, 6]}, train, test, "sales", "shop")]


def any_project(rng: np.random.Generator, n: int) -> tuple[Any, ...]:
    data = shops(rng, 8 + n // 4).rename(columns={"shop": "town"})
    data = data[rng.permutation(data.columns)].sample(frac=0.9, random_state=rng)
    train, test = tl.split(data, groups="town", random_state=0)
    model, grid = tl.TreeRegressor(max_depth=up_to(rng, 3) + 1), {"min_samples_leaf": [1, 8]}
    return model, grid, train, test, one_of(rng, ["sales", "price"]), "town"


lesson.function(
    "run_project",
    lambda model, grid, train, test, target, group: run_project(
        model, grid, train, test, target, group
    ),
    title="the whole project",
    cases=project_cases,
    draw=any_project,
    draws=4,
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
        "The top predictor is that of the training rows. Shuffle the columns of `test`.": (
            lambda model, grid, train, test, *rest: (
                run_project(model, grid, train, test, *rest)
                | {"top_predictor": run_project(model, grid, train, train, *rest)["top_predictor"]}
            )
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
