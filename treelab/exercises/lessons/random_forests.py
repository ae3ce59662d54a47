"""Lesson 7: the variance of an average, a forest built from nested dicts, and importance."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

import treelab as tl
from treelab.exercises import Lesson
from treelab.exercises.lessons._averaging import TOO_GOOD, TOO_ROUGH, judge_average

lesson = Lesson("07_random_forests", "Random forests")
Generator = np.random.Generator
Table = pd.DataFrame

lesson.function(
    "variance_of_average",
    lambda cov: cov.mean(),
    title="the variance of an average",
    optional=True,
    cases=lambda rng: [
        np.array([[4.0, 2], [2, 4]]),
        9 * np.eye(3),
        np.cov(rng.normal(size=(6, 20)) + rng.normal(size=20)),
    ],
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


def judge_draw(draw_predictors: Callable[..., Any]) -> str | None:
    names, rng = ["bill", "flipper", "island", "sex", "year"], np.random.default_rng(0)
    for m in (3, 1, 5):
        draws = [draw_predictors(list(names), m, rng) for _ in range(80)]
        if any(np.shape(drawn) != (m,) or not set(drawn) <= set(names) for drawn in draws):
            return NOT_M_NAMES
        if any(len(set(drawn)) < m for drawn in draws):
            return WITH_REPEATS
        if len(np.unique(draws)) < len(names):
            return NO_CHANCE
    return None


lesson.result(
    "draw_predictors",
    lambda: lambda names, m, rng: rng.permutation(names)[:m],
    title="draw the predictors",
    judge=judge_draw,
    mistakes={
        WITH_REPEATS: lambda: lambda names, m, rng: rng.choice(names, m),
        NOT_M_NAMES: lambda: lambda names, m, rng: rng.permutation(len(names))[:m],
        NO_CHANCE: lambda: lambda names, m, rng: names[:m],
    },
    hints=["`rng.choice` has an argument called `replace`."],
)

WRONG_LEAF = "A leaf should be the mean of `y` over the rows that reach it."
WRONG_DEPTH = "The tree has the wrong depth. Stop when `depth` is 0, and pass `depth - 1` down."
WEAK_SPLIT = "A node's split is not the best among `m` predictors, for the rows that reach it."
NO_DRAW = "Every split is the best of all the predictors. Show `best_split` only those drawn."
DRAWN_ONCE = (
    "With `m = 1` the whole tree uses one predictor. Draw again at every node, and pass all the "
    "columns of `X` down to the children."
)


def best_cut(x: pd.Series, y: pd.Series) -> tuple[float, float]:
    """The most RSS that a cutoff on x can remove, and that cutoff. A constant x gains -1."""
    values, group, counts = np.unique(x, return_inverse=True, return_counts=True)
    if len(values) == 1:
        return -1.0, np.nan
    n, left = len(y), counts.cumsum()[:-1]
    gains = np.bincount(group, y - y.mean()).cumsum()[:-1] ** 2 * n / (left * (n - left))
    return gains.max(), values[gains.argmax() :][:2].mean()


def drawn(X: Table, m: int, rng: Generator) -> list[str]:
    return list(X.columns[rng.permutation(X.shape[1])[:m]])


def random_tree(X: Table, y: pd.Series, m: int, depth: int, rng: Generator) -> Any:
    cuts = {name: best_cut(X[name], y) for name in drawn(X, m, rng)}
    name = max(cuts, key=cuts.__getitem__)
    gain, cutoff = cuts[name]
    if depth == 0 or gain < 0:
        return float(y.mean())
    sides = X[name] < cutoff, X[name] >= cutoff
    left, right = (random_tree(X[rows], y[rows], m, depth - 1, rng) for rows in sides)
    return {"predictor": name, "cutoff": float(cutoff), "left": left, "right": right}


def nodes(tree: Any, X: Table, y: pd.Series, depth: int) -> Iterator[tuple[Any, Table, Any, int]]:
    """Each node, with its rows and the depth still allowed below it."""
    yield tree, X, y, depth
    if isinstance(tree, dict):
        left = X[tree["predictor"]] < tree["cutoff"]
        yield from nodes(tree["left"], X[left], y[left], depth - 1)
        yield from nodes(tree["right"], X[~left], y[~left], depth - 1)


def judge_tree(tree: Any, X: Table, y: pd.Series, m: int, depth: int, rng: Generator) -> str | None:
    used, beaten_by = set(), []
    for node, own_X, own_y, allowed in nodes(tree, X, y, depth):
        if isinstance(node, dict) != (allowed > 0 and len(own_y) > 1):
            return WRONG_DEPTH
        if not isinstance(node, dict):
            if not np.isclose(node, own_y.mean()):
                return WRONG_LEAF
            continue
        cuts = {name: best_cut(own_X[name], own_y) for name in X}
        gain, cutoff = cuts[node["predictor"]]
        used.add(node["predictor"])
        beaten_by.append(sum(other > gain * (1 + 1e-9) for other, _ in cuts.values()))
        if not np.isclose(node["cutoff"], cutoff) or beaten_by[-1] > X.shape[1] - m:
            return WEAK_SPLIT
    # In the one case with m = 1, a right tree has so many splits that neither happens by chance.
    if m == 1 and len(used) == 1:
        return DRAWN_ONCE
    return NO_DRAW if m == 1 and not any(beaten_by) else None


def table(n: int, p: int, rng: Generator, second: float = 0) -> tuple[Table, pd.Series]:
    """Rows in which the first predictor matters, and the second as much as `second` says."""
    X = Table({f"x{j + 1}": rng.permutation(n) + 1.0 for j in range(p)})
    return X, pd.Series(10 * X["x1"] + second * X["x2"] + rng.normal(size=n).round(3), name="y")


def drawn_once(X: Table, y: pd.Series, m: int, depth: int, rng: Generator) -> Any:
    return random_tree(X[drawn(X, m, rng)], y, m, depth, rng)


lesson.function(
    "random_tree",
    random_tree,
    # With two predictors that matter, a tree that keeps to one must have been given no other.
    title="one random tree",
    cases=lambda rng: [
        (*table(n, p, rng, second=8), m, depth, rng)
        for n, p, m, depth in ((6, 2, 2, 1), (5, 2, 2, 4), (30, 5, 4, 2), (60, 6, 1, 5))
    ],
    judge=judge_tree,
    mistakes={
        NO_DRAW: lambda X, y, m, depth, rng: random_tree(X, y, X.shape[1], depth, rng),
        DRAWN_ONCE: drawn_once,
        WRONG_DEPTH: lambda X, y, m, depth, rng: random_tree(X, y, m, depth + 1, rng),
    },
    hints=[
        "Draw the names, then call `best_split(X[drawn], y)`.",
        "With `left = X[predictor] < cutoff`, the children get `X[left], y[left]` and "
        "`X[~left], y[~left]`.",
    ],
)

WRONG_COUNT = "Return a list of `B` trees."
NO_RESAMPLE = "With every predictor drawn, the trees are identical. Give each its own resample."
UNPAIRED = "The trees miss a plain pattern. Pick the same rows from `X` and from `y`."
SAME_ROOT = "With `m = 1`, every tree opens with the best predictor. Pass `m` on to `random_tree`."


def grow_forest(X: Table, y: pd.Series, B: int, m: int, depth: int, rng: Generator) -> list:
    samples = rng.integers(len(y), size=(B, len(y)))
    return [random_tree(X.iloc[rows], y.iloc[rows], m, depth, rng) for rows in samples]


def judge_forest(trees: Any, X: Table, y: Any, B: int, m: int, depth: int, _: Any) -> str | None:
    if isinstance(trees, dict) or len(trees) != B:
        return WRONG_COUNT
    if any(min(node[-1] for node in nodes(tree, X, y, depth)) != 0 for tree in trees):
        return "A tree has the wrong depth. Pass `depth` on to `random_tree`."
    if m == 1:
        return SAME_ROOT if {tree["predictor"] for tree in trees} == {"x1"} else None
    if all(tree == trees[0] for tree in trees):
        return NO_RESAMPLE
    return UNPAIRED if tl.rmse(y.to_numpy(), forest_predict(trees, X)) > 0.7 * y.std() else None


lesson.function(
    "grow_forest",
    grow_forest,
    title="many of them",
    cases=lambda rng: [
        (*table(n, p, rng), B, m, depth, rng)
        for n, p, B, m, depth in ((30, 2, 3, 2, 1), (30, 3, 4, 3, 2), (30, 6, 9, 1, 1))
    ],
    judge=judge_forest,
    mistakes={
        NO_RESAMPLE: lambda X, y, B, *rest: [random_tree(X, y, *rest) for _ in range(B)],
        SAME_ROOT: lambda X, y, B, m, *rest: grow_forest(X, y, B, X.shape[1], *rest),
        UNPAIRED: lambda X, y, *rest: grow_forest(
            X, y.sample(frac=1, random_state=0, ignore_index=True), *rest
        ),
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
    X, y = table(20, 3, rng)
    return [
        ([stump, stump | {"cutoff": 4.0}], Table({"x": [1.0, 3, 5]})),
        ([stump, 30.0], Table({"x": [2.0]})),
        (grow_forest(X, y, 4, 2, 3, rng), X[5:]),
    ]


lesson.function(
    "forest_predict",
    forest_predict,
    title="predict",
    cases=forests,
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


def library_forest(seed: int = 0) -> np.ndarray:
    forest = tl.ForestRegressor(n_estimators=100, max_features=5, max_depth=4, random_state=0)
    return predictions(forest, seed)


lesson.result(
    "own_forest",
    library_forest,
    title="your own forest",
    judge=lambda answer: judge_average(answer, tl.datasets.friedman(200, 1)["y"], library_forest()),
    mistakes={
        TOO_ROUGH: lambda: predictions(tl.TreeRegressor(max_depth=4), 0),
        TOO_GOOD: lambda: library_forest(seed=1),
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
    """So many rows that any two shuffles agree to well within the tolerance."""
    X = Table(rng.normal(size=(4000, 3)).round(2), columns=["strong", "weak", "useless"])
    y = (3 * X["strong"] + X["weak"] + rng.normal(size=len(X))).rename("y")
    model = tl.LinearRegressor().fit(X, y)
    return [(model, X, y, column, rng) for column in X]


lesson.function(
    "shuffle_importance",
    shuffle_importance,
    title="permutation importance",
    optional=True,
    cases=shuffling_cases,
    tolerance=0.25,
    mistakes={
        "That is the RMSE after shuffling. Subtract the RMSE before.": shuffled_rmse,
        "The sign is reversed: an important predictor makes the error rise.": (
            lambda *arguments: -shuffle_importance(*arguments)
        ),
        "Nothing moved. If you assign a shuffled Series, pandas sorts it back by its index: "
        "assign an array, and predict from the changed copy.": lambda *arguments: 0.0,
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
