"""Lesson 7: the variance of an average, a forest built from nested dicts, and importance."""

from collections import Counter
from collections.abc import Callable
from functools import cache
from itertools import combinations, permutations
from typing import Any

import numpy as np
import pandas as pd

import treelab as tl
from treelab.exercises import Lesson
from treelab.exercises.lessons import _inputs
from treelab.exercises.lessons._averaging import (
    TOO_GOOD,
    TOO_ROUGH,
    WRONG_SIZE,
    is_unlikely,
    judge_average,
    judge_resamples,
    judge_seeding,
)
from treelab.exercises.lessons._greedy import (
    NO_SPLIT,
    TOO_DEEP,
    best_splits,
    is_among,
    judge_tree,
    nodes,
    random_dicts,
)
from treelab.exercises.lessons._inputs import filtered_index, one_of, rows, up_to

lesson = Lesson("07_random_forests", "Random forests")
Generator = np.random.Generator
Table = pd.DataFrame

lesson.function(
    "variance_of_average",
    lambda cov: cov.mean(),
    title="the variance of an average",
    optional=True,
    cases=lambda rng: [np.array([[4.0, 2], [2, 4]]), 9 * np.eye(3), np.array([[5.0]])],
    draw=lambda rng, n: np.cov(rng.normal(0, 3, (2 + n // 5, 9))).round(2),
    mistakes={
        "That is the variance of the sum. The average is the sum divided by B.": np.sum,
        "Dividing a quantity by B divides its variance by B², not by B.": (
            lambda cov: cov.sum() / len(cov)
        ),
        "That would be right for independent trees. Add the covariances too.": (
            lambda cov: cov.trace() / len(cov) ** 2
        ),
        "Each pair of trees comes twice in the double sum, once in each order.": (
            lambda cov: np.triu(cov).sum() / len(cov) ** 2
        ),
    },
    hints=["The two sums between them use every entry of `cov` once.", "Var(cZ) = c² Var(Z)."],
)

lesson.value(
    "variance_floor",
    40.06,
    title="a thousand trees",
    tolerance=0.1,
    mistakes={
        "That is σ²/B, which holds only for uncorrelated trees.": 0.1,
        "Check which of the two terms is divided by B.": 60.04,
    },
    hints=["Work out the two terms separately. One of them hardly matters."],
    takeaway="A million trees would give 40.00: only a smaller ρσ² can help now.",
)

WITH_REPEATS = "A predictor came up twice. Unlike rows, they are drawn without replacement."
NOT_M_NAMES = "Return a list or an array with exactly `m` of the names themselves."
NO_CHANCE = "Some predictors are never drawn. Each call should draw afresh from `rng`."
UNFAIR = "Some sets of predictors come up more often than others. Give each the same chance."


def judge_draw(draw_predictors: Callable[..., Any]) -> str | None:
    rng = np.random.default_rng(0)
    for p, m in (5, 3), (5, 1), (4, 4), (6, 2), (1, 1):
        names = _inputs.COLUMNS[:p]
        draws = [draw_predictors(list(names), m, rng) for _ in range(600)]
        if any(np.shape(drawn) != (m,) or not set(drawn) <= set(names) for drawn in draws):
            return NOT_M_NAMES
        if any(len(set(drawn)) < m for drawn in draws):
            return WITH_REPEATS
        if len(np.unique(draws)) < p:
            return NO_CHANCE
        seen = Counter(map(frozenset, draws))
        counts = np.array([seen[frozenset(chosen)] for chosen in combinations(names, m)])
        if is_unlikely(counts, len(draws), 1 / len(counts)):
            return UNFAIR
    return judge_seeding(lambda rng: [draw_predictors([*"abcde"], 2, rng) for _ in range(9)])


lesson.result(
    "draw_predictors",
    lambda: lambda names, m, rng: rng.permutation(names)[:m],
    title="draw the predictors",
    judge=judge_draw,
    mistakes={
        WITH_REPEATS: lambda: lambda names, m, rng: rng.choice(names, m),
        NOT_M_NAMES: lambda: lambda names, m, rng: rng.permutation(len(names))[:m],
        NO_CHANCE: lambda: lambda names, m, rng: names[:m],
        UNFAIR: lambda: lambda names, m, rng: np.roll(names, rng.integers(len(names)))[:m],
    },
    hints=["`rng.choice` has an argument called `replace`."],
)

NO_DRAW = "Every split is the best of all the predictors. Show `best_split` only those drawn."
DRAWN_ONCE = (
    "With `m = 1` the whole tree uses one predictor. Draw again at every node, and pass all the "
    "columns of `X` down to the children."
)


def drawn(X: Table, m: int, rng: Generator) -> list[str]:
    return list(X.columns[rng.permutation(X.shape[1])[:m]])


def random_tree(X: Table, y: pd.Series, m: int, depth: int, rng: Generator) -> Any:
    name, cutoff, gain = best_splits(X[drawn(X, m, rng)], y)[0] if depth else NO_SPLIT
    if gain == 0:
        return float(y.mean())
    sides = X[name].to_numpy() < cutoff, X[name].to_numpy() >= cutoff
    left, right = (random_tree(X[side], y[side], m, depth - 1, rng) for side in sides)
    return {"predictor": name, "cutoff": cutoff, "left": left, "right": right}


def judge_random(tree: Any, X: Table, y: Any, m: int, depth: int, _: Generator) -> str | None:
    if fault := judge_tree(tree, X, y, depth, m):
        return fault
    # Only the planted table with m = 1 has so many splits that neither happens by chance.
    if m > 1 or "x1" not in X:
        return None
    splits = [found[:3] for found in nodes(tree, X, y, depth) if isinstance(found[0], dict)]
    if len({node["predictor"] for node, *_ in splits}) == 1:
        return DRAWN_ONCE
    return NO_DRAW if all(is_among(node, best_splits(*own)) for node, *own in splits) else None


def planted(n: int, p: int, rng: Generator, second: float = 0) -> tuple[Table, pd.Series]:
    """Rows in which `x1` matters, and `x2` as much as `second` says."""
    X = Table({f"x{j + 1}": rng.permutation(n) + 1.0 for j in range(p)}, filtered_index(rng, n))
    return X, pd.Series(10 * X["x1"] + second * X["x2"] + rng.normal(size=n).round(3), name="y")


def any_tree(rng: Generator, n: int) -> tuple[Table, pd.Series, int, int, Generator]:
    X, y = rows(rng, n, most=4)
    return X, y, up_to(rng, X.shape[1]), up_to(rng, 2), rng


def any_forest(rng: Generator, n: int) -> tuple[Any, ...]:
    X, y, *settings = any_tree(rng, n)
    return X, y, up_to(rng, 2), *settings


def drawn_once(X: Table, y: pd.Series, m: int, depth: int, rng: Generator) -> Any:
    return random_tree(X[drawn(X, m, rng)], y, m, depth, rng)


lesson.function(
    "random_tree",
    random_tree,
    # With two predictors that matter, a tree that keeps to one must have been given no other.
    title="one random tree",
    cases=lambda rng: [
        (*planted(n, p, rng, second=8), m, depth, rng)
        for n, p, m, depth in (
            (6, 2, 2, 1),
            (5, 2, 2, 4),
            (4, 2, 2, 0),
            (30, 5, 4, 2),
            (40, 6, 1, 5),
        )
    ],
    draw=any_tree,
    draws=10,
    judge=judge_random,
    mistakes={
        NO_DRAW: lambda X, y, m, depth, rng: random_tree(X, y, X.shape[1], depth, rng),
        DRAWN_ONCE: drawn_once,
        TOO_DEEP: lambda X, y, m, depth, rng: random_tree(X, y, m, depth + 1, rng),
    },
    hints=[
        "Draw the names, then call `best_split(X[drawn], y)`.",
        "With `left = X[predictor] < cutoff`, the children get `X[left], y[left]` and "
        "`X[~left], y[~left]`.",
    ],
)

WRONG_COUNT = "Return a list of `B` trees."
NO_RESAMPLE = "Every tree has the same rows. Give each its own resample, drawn with replacement."
UNPAIRED = "The trees miss a plain pattern. Pick the same rows from `X` and from `y`."
WRONG_M = "The trees are offered the wrong number of predictors. Pass `m` on to `random_tree`."


def grow_forest(X: Table, y: pd.Series, B: int, m: int, depth: int, rng: Generator) -> list:
    samples = rng.integers(len(y), size=(B, len(y)))
    return [random_tree(X.iloc[rows], y.iloc[rows], m, depth, rng) for rows in samples]


def judge_forest(trees: Any, X: Table, y: Any, B: int, m: int, depth: int, _: Any) -> str | None:
    if isinstance(trees, dict) or len(trees) != B:
        return WRONG_COUNT
    every_node = [found for tree in trees for found in nodes(tree, X, y, depth)]
    to_spare = min(allowed for *_, allowed in every_node)
    if to_spare < 0 or (to_spare and "x1" in X):
        return "A tree has the wrong depth. Pass `depth` on to `random_tree`."
    for node, _, own_y, _ in every_node:
        if not isinstance(node, dict) and not (
            len(own_y) and own_y.min() - 1e-9 <= node <= own_y.max() + 1e-9
        ):
            return UNPAIRED
    if depth == 0:
        return judge_leaves(trees)
    if "x1" not in X:
        return None
    # A planted `x1` opens every tree if all predictors are drawn, and few trees if one is.
    opens_all = {tree["predictor"] for tree in trees} == {"x1"}
    return WRONG_M if opens_all != (m == X.shape[1]) else None


def powers_of_ten(rng: Generator) -> tuple[Any, ...]:
    """Trees of one leaf, in which each digit of the outcomes' total counts one row's draws."""
    X = Table({"x": [1.0, 2, 3, 4, 5]}, index=[3, 5, 8, 9, 12])
    return X, pd.Series(10.0 ** np.arange(5), X.index), 100, 1, 0, rng


def judge_leaves(means: list[float]) -> str | None:
    """Read the resamples back from the trees grown on `powers_of_ten`."""
    totals = 5 * np.array(means)
    if not np.allclose(totals, totals.round(), rtol=0):
        return WRONG_SIZE
    counts = totals.round().astype(int)[:, None] // 10 ** np.arange(5) % 10
    if (counts == counts[0]).all():
        return NO_RESAMPLE
    return judge_resamples([np.arange(5).repeat(times) for times in counts], 5)


lesson.function(
    "grow_forest",
    grow_forest,
    title="many of them",
    cases=lambda rng: [
        powers_of_ten(rng),
        (*planted(40, 3, rng), 3, 3, 2, rng),
        (*planted(40, 6, rng), 9, 1, 1, rng),
    ],
    draw=any_forest,
    draws=8,
    judge=judge_forest,
    mistakes={
        NO_RESAMPLE: lambda X, y, B, *rest: [random_tree(X, y, *rest) for _ in range(B)],
        WRONG_M: lambda X, y, B, m, *rest: grow_forest(X, y, B, X.shape[1], *rest),
        UNPAIRED: lambda X, y, *rest: grow_forest(X, y[::-1], *rest),
    },
    hints=["For each tree, draw `len(y)` positions with replacement and pick them with `.iloc`."],
)


def walk(tree: Any, row: Any, goes_left: Callable[..., Any]) -> float:
    while isinstance(tree, dict):
        tree = tree["left" if goes_left(row[tree["predictor"]], tree["cutoff"]) else "right"]
    return tree


def members(trees: list, X: Table, goes_left: Callable[..., Any] = np.less) -> np.ndarray:
    rows = X.to_dict("records")
    return np.array([[walk(tree, row, goes_left) for row in rows] for tree in trees])


def forest_predict(trees: list, X: Table) -> np.ndarray:
    return members(trees, X).mean(axis=0)


def forests(rng: Generator) -> list[tuple[list, Table]]:
    stump = {"predictor": "x", "cutoff": 2.0, "left": 10.0, "right": 20.0}
    return [
        ([stump, stump | {"cutoff": 4.0}], Table({"x": [1.0, 3, 5]})),
        ([stump, 30.0], Table({"x": [2.0]})),
    ]


def any_trees(rng: Generator, n: int) -> tuple[list, Table]:
    X = _inputs.table(rng, n)
    return [random_dicts(rng, X, 1 + n // 8) for _ in range(up_to(rng, 5))], X


lesson.function(
    "forest_predict",
    forest_predict,
    title="predict",
    cases=forests,
    draw=any_trees,
    draws=24,
    mistakes={
        "A value equal to the cutoff goes right: use `<`.": (
            lambda trees, X: members(trees, X, np.less_equal).mean(axis=0)
        ),
        "Left and right are swapped. Values below the cutoff go left.": (
            lambda trees, X: members(trees, X, np.greater_equal).mean(axis=0)
        ),
        "That is one number for each tree. Average over the trees, to get one for each row.": (
            lambda trees, X: members(trees, X).mean(axis=1)
        ),
    },
    hints=[
        '`for row in X.to_dict("records")` gives the rows.',
        "For each row, take the mean of `predict_row(tree, row)` over the trees.",
    ],
)


def predictions(model: Any, seed: int) -> np.ndarray:
    """For the lesson's test rows, which have seed 1, from a fit to the rows with this seed."""
    rows = tl.datasets.friedman(random_state=seed)
    return model.fit(rows.drop(columns="y"), rows["y"]).predict(tl.datasets.friedman(200, 1))


@cache
def many_trees() -> np.ndarray:
    """(trees, test rows): what each tree of a large forest predicts."""
    forest = tl.ForestRegressor(n_estimators=200, max_features=5, max_depth=4, random_state=0)
    predictions(forest, 0)
    return forest.member_predictions(tl.datasets.friedman(200, 1))


lesson.result(
    "own_forest",
    lambda: many_trees()[:20].mean(axis=0),
    title="your own forest",
    judge=lambda answer: judge_average(answer, tl.datasets.friedman(200, 1)["y"], many_trees(), 20),
    mistakes={
        TOO_ROUGH: lambda: many_trees()[0],
        TOO_GOOD: lambda: predictions(tl.TreeRegressor(max_depth=6), 1),
    },
    hints=["Call `grow_forest` on the training rows, then `forest_predict` on `X_test`."],
    takeaway="You have written a random forest, and it predicts about as well as treelab's.",
)

lesson.question(
    "perfect_on_training",
    title="a perfect score",
    correct="d",
    explanations={
        "The forest has overfitted, and needs fewer trees.": (
            "Look at the figure again: its test error does not rise as trees are added."
        ),
        "The forest will be nearly perfect on new emails.": (
            "Any full tree is right on its own rows, however poorly it predicts new ones."
        ),
        "The trees must be pruned until it falls.": (
            "A smaller tree would make more training errors, but that is no aim in itself."
        ),
        "Very little: look at the OOB or test error.": (
            "Most trees have seen each training row, so a near-perfect score is built in."
        ),
    },
)

lesson.question(
    "more_forest_trees",
    title="ten thousand trees",
    correct="a",
    explanations={
        "settle at about its present level;": (
            "B only shrinks the term (1 − ρ)σ²/B. It adds no flexibility to the model."
        ),
        "turn and rise, as the forest began to fit the noise;": (
            "Each tree is grown without regard to the others, so a late one is no more fitted to "
            "the noise than the first."
        ),
        "keep falling towards zero.": (
            "Only one of the two terms in the variance has B in it, and bias has none."
        ),
    },
)


def shuffled_rmse(model: Any, X: Table, y: pd.Series, column: str, rng: Generator) -> float:
    return tl.rmse(y, model.predict(X.assign(**{column: rng.permutation(X[column].to_numpy())})))


def shuffle_importance(model: Any, X: Table, y: pd.Series, column: str, rng: Generator) -> float:
    return shuffled_rmse(model, X, y, column, rng) - tl.rmse(y, model.predict(X))


def shuffling_cases(rng: Generator) -> list[tuple]:
    """So many rows that any two shuffles nearly agree, in an order that only a shuffle upsets."""
    X = Table(rng.normal(size=(3000, 3)).round(2), columns=["strong", "weak", "useless"])
    X = X.sort_values("strong")
    y = (3 * X["strong"] + X["weak"] + rng.normal(size=len(X))).rename("y")
    model = tl.LinearRegressor().fit(X, y)
    return [(model, X, y, column, rng) for column in X]


def few_rows(rng: Generator, n: int) -> tuple:
    """So few that the judge can try every shuffle. The model has not seen them."""
    X = Table(rng.normal(0, 5, (12, 2)).round(1), filtered_index(rng, 12), ["width", "age"])
    y, n = (X["width"] - 2 * X["age"] + rng.normal(0, 3, 12)).round(1), min(n + 1, 5)
    model = tl.LinearRegressor().fit(X.iloc[n:], y.iloc[n:])
    return model, X.iloc[:n], y.iloc[:n], one_of(rng, X), rng


ONLY_AFTER = "That is the RMSE after shuffling. Subtract the RMSE before."
REVERSED = "The sign is reversed: an important predictor makes the error rise."
UNMOVED = (
    "Nothing moved. If you assign a shuffled Series, pandas sorts it back by its index: assign an "
    "array, and predict from the changed copy."
)


def judge_rise(rise: Any, model: Any, X: Table, y: Any, column: str, rng: Generator) -> str | None:
    n, before = len(X), tl.rmse(y, model.predict(X))
    orders = np.array(list(permutations(range(n))) if n <= 5 else [rng.permutation(n)])
    copies = X.iloc[np.tile(np.arange(n), len(orders))]
    predicted = model.predict(copies.assign(**{column: X[column].to_numpy()[orders].ravel()}))
    after = np.sqrt(((predicted.reshape(-1, n) - y.to_numpy()) ** 2).mean(axis=1))
    verdicts = {None: after - before, UNMOVED: 0, ONLY_AFTER: after, REVERSED: before - after}
    for verdict, values in verdicts.items():
        if np.isclose(float(rise), values, atol=1e-9 if n <= 5 else 0.3).any():
            return verdict
    return "No shuffle of that column raises the RMSE by that much."


lesson.function(
    "shuffle_importance",
    shuffle_importance,
    title="permutation importance",
    optional=True,
    cases=shuffling_cases,
    draw=few_rows,
    draws=8,
    judge=judge_rise,
    mistakes={
        ONLY_AFTER: shuffled_rmse,
        REVERSED: lambda *arguments: -shuffle_importance(*arguments),
        UNMOVED: lambda *arguments: 0.0,
    },
    hints=["Copy `X`, and replace the column with `rng.permutation` of its values."],
)

lesson.question(
    "noise_importance",
    title="the importance of noise",
    correct="c",
    explanations={
        "zero, or very nearly;": (
            "It has no real effect, but a full tree goes on splitting after the signal runs out."
        ),
        "about a tenth of that of sex;": (
            "That would be fair. But count how many cutoffs each predictor has to offer."
        ),
        "as large as that of sex, or larger.": (
            "Sex offers one split and noise offers hundreds, each removing some training RSS."
        ),
    },
)

lesson.question(
    "importance_and_cause",
    title="what importance means",
    correct="b",
    explanations={
        "Longer flippers cause penguins to be heavier.": (
            "Shuffling changes what the model is told, not the birds. A marker of mass would "
            "score as highly as a cause of it."
        ),
        "This forest's predictions rely on flipper length.": (
            "Importance describes one fitted model, given the other predictors that it has."
        ),
        "A forest fitted without flipper length would do much worse.": (
            "A refitted forest could lean on a correlated predictor and lose very little."
        ),
    },
)

lesson.reading(
    "reading_forest",
    title="the bargain",
    asks="In two or three sentences, say what a smaller m gains, what it costs, and how you "
    "would choose it.",
    covers=[
        "With fewer predictors drawn, the trees' errors are less correlated, so more cancel.",
        "Each tree is worse, as it is often denied its best split.",
        "The best m balances the two, and depends on the data: choose it by OOB error or CV.",
    ],
)

lesson.question(
    "forest_beyond_the_data",
    title="a giant penguin",
    optional=True,
    correct="a",
    explanations={
        "the same mass as for 231 mm;": (
            "Past the last cutoff every tree is flat, and so is their average."
        ),
        "a little more, as the average of many trees is smooth;": (
            "Averaging smooths between cutoffs, but there are no cutoffs beyond the data."
        ),
        "much more, in line with the trend.": (
            "Every leaf is a mean of training outcomes. Can their average leave that range?"
        ),
    },
)
