"""Lesson 6: the bootstrap, a bag of trees, its average and its votes, and out-of-bag rows."""

from collections.abc import Callable
from functools import cache
from operator import length_hint
from typing import Any

import numpy as np
import pandas as pd

import treelab as tl
from treelab.exercises import Lesson
from treelab.exercises.lessons._averaging import (
    NEVER_DRAWN,
    NO_REPEATS,
    OFF_THE_END,
    ONE_RESAMPLE,
    TOO_GOOD,
    TOO_ROUGH,
    UNEVEN,
    WRONG_SIZE,
    judge_average,
    judge_resamples,
    judge_seeding,
)
from treelab.exercises.lessons._inputs import labels, numbers, rows, up_to

lesson = Lesson("06_bagging", "Bagging")
Generator = np.random.Generator

lesson.question(
    "two_halves",
    title="two halves",
    correct="c",
    explanations={
        "less, as both can find the true pattern;": (
            "The rows are alike, but a full tree answers with one penguin's mass, and the two "
            "halves have no penguin in common."
        ),
        "about as much, as they have the same number of rows;": (
            "A linear model pools all its rows into a few slopes. How many rows stand behind one "
            "leaf of a full tree?"
        ),
        "several times as much.": (
            "Each leaf rests on a penguin or two, so it inherits their noise in full."
        ),
    },
)


def judge_bootstrap(bootstrap_rows: Callable[..., Any]) -> str | None:
    """One resample cannot show that every row has its chance, so this draws many."""
    rng = np.random.default_rng(0)
    for n, B in (5, 600), (20, 100), (1, 1), (2, 1), (333, 2):
        samples = [bootstrap_rows(n, rng) for _ in range(B)]
        if samples[0] is None:
            return "Your function returned nothing. End it with `return`, not `print`."
        if fault := judge_resamples(samples, n):
            return fault
    return judge_seeding(lambda rng: bootstrap_rows(20, rng))


lesson.result(
    "bootstrap_rows",
    lambda: lambda n, rng: rng.integers(n, size=n),
    title="draw a resample",
    judge=judge_bootstrap,
    mistakes={
        NO_REPEATS: lambda: lambda n, rng: rng.permutation(n),
        WRONG_SIZE: lambda: lambda n, rng: np.unique(rng.integers(n, size=n)),
        OFF_THE_END: lambda: lambda n, rng: rng.integers(1, n + 1, size=n),
        NEVER_DRAWN: lambda: lambda n, rng: rng.integers(n - 1, size=n),
        UNEVEN: lambda: lambda n, rng: rng.uniform(0, n - 1, n).round().astype(int),
    },
    hints=["Each draw is any of the `n` positions.", "Look at `rng.choice` and its `size=`."],
)

WRONG_COUNT = "Return two lists, `trees, samples`, each with `B` items."
ONE_TREE = "The list holds one tree `B` times over. Make a new `tl.TreeRegressor()` in the loop."
OTHER_ROWS = (
    "A tree was not fully grown on its own sample. Fit it to `X.iloc[rows]` and `y.iloc[rows]`, "
    "with the same `rows`."
)


def fitted(X: pd.DataFrame, y: pd.Series, rows: Any) -> Any:
    return tl.TreeRegressor().fit(X.iloc[rows], y.iloc[rows])


def grow_bag(X: pd.DataFrame, y: pd.Series, B: int, rng: Generator) -> tuple[list, list]:
    samples = list(rng.integers(len(y), size=(B, len(y))))
    return [fitted(X, y, rows) for rows in samples], samples


def judge_bag(bag: Any, X: pd.DataFrame, y: pd.Series, B: int, rng: Generator) -> str | None:
    if [length_hint(part) for part in bag] != [B, B] or not hasattr(bag[0][0], "predict"):
        return WRONG_COUNT
    trees, samples = bag
    if fault := judge_resamples(samples, len(y)):
        return fault
    if len({id(tree) for tree in trees}) < B:
        return ONE_TREE
    alike = (
        np.allclose(trees[b].predict(X), fitted(X, y, samples[b]).predict(X)) for b in {0, B - 1}
    )
    return None if all(alike) else OTHER_ROWS


def table(n: int, rng: Generator) -> tuple[pd.DataFrame, pd.Series]:
    """The labels are not the positions, as after a split, so that only `.iloc` will do."""
    X = pd.DataFrame({"x": np.arange(n) + 1.0}, index=np.arange(n)[::-1])
    return X, pd.Series(10.0 * rng.permutation(n), X.index, name="y")


lesson.function(
    "grow_bag",
    grow_bag,
    title="grow a bag",
    cases=lambda rng: [(*table(n, rng), B, rng) for n, B in ((10, 4), (3, 25), (60, 1))],
    draw=lambda rng, n: (*rows(rng, n), up_to(rng, 3), rng),
    draws=8,
    judge=judge_bag,
    mistakes={
        WRONG_COUNT: lambda X, y, B, rng: grow_bag(X, y, B, rng)[0],
        ONE_RESAMPLE: lambda X, y, B, rng: [part * B for part in grow_bag(X, y, 1, rng)],
        OTHER_ROWS: lambda X, y, B, rng: (
            [tl.TreeRegressor().fit(X, y) for _ in range(B)],
            grow_bag(X, y, B, rng)[1],
        ),
    },
    hints=[
        "Loop `B` times: draw `rows`, fit a tree, and append each to its list.",
        "`X.iloc[rows]` and `y.iloc[rows]` are the resample, repeats and all.",
    ],
)


def members(trees: list, X: pd.DataFrame) -> np.ndarray:
    return np.array([tree.predict(X) for tree in trees])


def bags(rng: Generator) -> list[tuple[list, pd.DataFrame]]:
    tables = {B: table(n, rng) for n, B in ((4, 3), (6, 2))}
    return [(grow_bag(X, y, B, rng)[0], X) for B, (X, y) in tables.items()]


def any_bag(rng: Generator, n: int) -> tuple[list, pd.DataFrame]:
    X, y = rows(rng, n)
    return grow_bag(X, y, up_to(rng, 6), rng)[0], X.iloc[: up_to(rng, n)]


lesson.function(
    "bag_predict",
    lambda trees, X: members(trees, X).mean(axis=0),
    title="average it",
    cases=bags,
    draw=any_bag,
    draws=14,
    mistakes={
        "That is one number for each tree. Average over the trees, to get one for each row.": (
            lambda trees, X: members(trees, X).mean(axis=1)
        ),
        "That averages over the rows as well. Keep one prediction for each row: `axis=0`.": (
            lambda trees, X: members(trees, X).mean()
        ),
        "That is the sum. Divide by the number of trees.": (
            lambda trees, X: members(trees, X).sum(axis=0)
        ),
    },
    hints=["`tree.predict(X)` is an array with one number per row. Arrays add item by item."],
)


def majority_vote(votes: np.ndarray) -> list[str]:
    return [max(column, key=column.count) for column in votes.T.tolist()]


def ballots(rng: Generator) -> list[np.ndarray]:
    three = [["Adelie", "Gentoo"], ["Chinstrap", "Gentoo"], ["Chinstrap", "Adelie"]]
    plurality = [[letter] for letter in "abbdcb"]
    return [np.array(three), np.array(plurality)]


def judge_votes(winners: Any, votes: np.ndarray) -> str | None:
    """Any of the labels that tie is right."""
    columns = votes.T.tolist()
    if np.shape(winners) != (len(columns),):
        return f"Return a list with one label for each of the {len(columns)} columns."
    for case, (winner, column) in enumerate(zip(winners, columns, strict=True)):
        if column.count(winner) < max(map(column.count, column)):
            return f"Item `[{case}]` of the result is not the commonest label in its column."
    return None


lesson.function(
    "majority_vote",
    majority_vote,
    title="take a vote",
    optional=True,
    cases=ballots,
    draw=lambda rng, n: np.array([labels(rng, n - 1) for _ in range(up_to(rng, 4))]).T,
    judge=judge_votes,
    mistakes={
        "That is each tree's favourite class. Count down each column, not along each row.": (
            lambda votes: majority_vote(votes.T)
        ),
        "`max` alone picks the label that is last in the alphabet. Compare their counts.": (
            lambda votes: [max(column) for column in votes.T.tolist()]
        ),
        "That is the middle label in the alphabet, which wins only with over half the votes.": (
            lambda votes: np.sort(votes, axis=0)[len(votes) // 2]
        ),
    },
    hints=[
        "`votes[:, i]` holds the votes for case `i`.",
        "Try `collections.Counter`, or `np.unique` with `return_counts=True`.",
    ],
)

lesson.question(
    "hard_or_soft",
    title="hard and soft votes",
    correct="b",
    explanations={
        "Adelie, both ways.": (
            "Adelie does win the show of hands. Now average the three probabilities."
        ),
        "Adelie on a hard vote, Chinstrap on a soft one.": (
            "Adelie wins two votes to one, but its mean probability is only 0.4."
        ),
        "Chinstrap on a hard vote, Adelie on a soft one.": (
            "That is the wrong way round: count the trees that put Adelie above a half."
        ),
        "Chinstrap, both ways.": (
            "The one confident tree carries the average, but it has only one vote."
        ),
    },
)


def penguin_rows() -> tuple[pd.DataFrame, pd.DataFrame]:
    return tl.split(tl.datasets.penguins().dropna(), random_state=3)


def predictions(model: Any, rows: pd.DataFrame) -> np.ndarray:
    model.fit(rows.drop(columns="body_mass_g"), rows["body_mass_g"])
    return model.predict(penguin_rows()[1])


@cache
def many_trees() -> np.ndarray:
    """(trees, test rows): what each tree of a large bag predicts."""
    bag = tl.BaggingRegressor(n_estimators=100, random_state=0)
    predictions(bag, penguin_rows()[0])
    return bag.member_predictions(penguin_rows()[1])


lesson.result(
    "own_bag",
    lambda: many_trees()[:30].mean(axis=0),
    title="your own bagging",
    judge=lambda answer: judge_average(answer, penguin_rows()[1]["body_mass_g"], many_trees(), 30),
    mistakes={
        TOO_ROUGH: lambda: many_trees()[0],
        TOO_GOOD: lambda: predictions(tl.TreeRegressor(), penguin_rows()[1]),
    },
    hints=["`grow_bag` returns two lists. Hand the first to `bag_predict`, with `X_test`."],
    takeaway="Your own bagging predicts about as well as treelab's.",
)

lesson.value(
    "left_out_chance",
    (1 - 1 / 5) ** 5,
    title="the chance of being left out",
    mistakes={
        "That is the chance that one draw misses the row. All five must miss it.": 0.8,
        "That is the chance that the row is in the resample.": 1 - 0.8**5,
        "Give a probability, not a percentage.": 33,
        "That is the limit for large n. Work it out for n = 5.": np.exp(-1),
    },
    hints=["One draw misses the row with chance 4/5, and the draws are independent."],
)


def mean_where(predictions: np.ndarray, counted: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return (predictions * counted).sum(axis=0) / counted.sum(axis=0)


def left_out(samples: list) -> np.ndarray:
    return np.array([np.bincount(rows, minlength=len(rows)) == 0 for rows in samples])


def oob_predict(predictions: np.ndarray, samples: list) -> np.ndarray:
    return mean_where(predictions, left_out(samples))


def any_samples(rng: Generator, n: int) -> tuple[np.ndarray, list]:
    B = up_to(rng, 8)
    return np.array([numbers(rng, n) for _ in range(B)]), list(rng.integers(n, size=(B, n)))


lesson.function(
    "oob_predict",
    oob_predict,
    title="out-of-bag predictions",
    cases=lambda rng: [
        (
            np.array([[1.0, 2, 3], [4, 5, 6], [7, 8, 10]]),
            [*np.array([[0, 0, 1], [2, 2, 2], [1, 1, 0]])],
        ),
        (np.array([[10.0, 20, 30], [40, 50, 60]]), [*np.array([[0, 0, 1], [0, 2, 2]])]),
    ],
    draw=any_samples,
    mistakes={
        "That averages every tree, including those that were fitted to the row.": (
            lambda predictions, samples: predictions.mean(axis=0)
        ),
        "Those are the trees that did see the row. Keep the others.": (
            lambda predictions, samples: mean_where(predictions, ~left_out(samples))
        ),
        "Divide by the number of trees that left the row out, not by B.": (
            lambda predictions, samples: (predictions * left_out(samples)).mean(axis=0)
        ),
        "A row that every tree saw has no such prediction. Give it `np.nan`, not 0.": (
            lambda predictions, samples: np.nan_to_num(oob_predict(predictions, samples))
        ),
    },
    hints=[
        "Take one row `i` at a time. Tree `b` may speak if `i not in samples[b]`.",
        "Collect `predictions[b, i]` for those trees, and take the mean if there are any.",
    ],
)

lesson.reading(
    "reading_votes",
    title="read the votes",
    asks="Press Reset and set B to 1,000. The ringed penguin's species wins the whole vote, "
    "yet gets under a fifth of the solid squares. Explain why, and say which result tells "
    "you how the bag would treat a new penguin like this one.",
    covers=[
        "A full tree fits its own rows exactly, so the trees that saw a row vote for its label.",
        "About 63% of the trees saw it, which is a majority whatever the rest say.",
        "The trees that never saw it judge it by its neighbours, as they would a new penguin.",
    ],
)

lesson.question(
    "oob_with_groups",
    title="new mixes",
    correct="a",
    explanations={
        "clearly lower;": (
            "A tree that never saw a specimen has usually seen the same mix at another age."
        ),
        "clearly higher, as each row gets only a third of the trees;": (
            "Using only a third of the trees does cost a little. But is a left-out specimen "
            "really new to those trees?"
        ),
        "about the same, as no tree predicts a row that it has seen.": (
            "That holds when rows are independent. Think what else is in a tree's resample."
        ),
    },
)

lesson.question(
    "bagging_a_line",
    title="bagging a linear model",
    optional=True,
    correct="c",
    explanations={
        "much better, as it did for trees;": (
            "Bagging removes variance, so it can only help as much as there is variance to lose."
        ),
        "much worse, as each fit misses a third of the rows;": (
            "Each fit is a little worse for its resample, but the average undoes that."
        ),
        "almost exactly the same values.": (
            "A mean of linear functions is linear, and least squares was steady to begin with."
        ),
    },
)
