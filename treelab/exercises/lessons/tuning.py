"""The exercises of lesson 9."""

from typing import Any

import numpy as np
import pandas as pd

import treelab as tl
from treelab.evaluate.comparison import wilson_interval
from treelab.exercises import Lesson
from treelab.exercises.lessons._inputs import filtered_index, labels, table, up_to

lesson = Lesson("09_tuning", "Tuning and testing")

NOT_STRATIFIED = "Some folds get too much of a class. Deal out each class's rows separately."
NOT_SHUFFLED = "The folds are the same whatever `rng` is. Shuffle each class before you deal."
BAD_NUMBERS = "Give each row one fold number, from 0 to `k - 1`."


def stratified_folds(y: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    return np.lexsort((rng.random(len(y)), y)).argsort() % k


def judge_folds(fold: Any, y: np.ndarray, k: int, rng: np.random.Generator) -> str | None:
    fold = np.asarray(fold)
    if fold.shape != y.shape or not np.isin(fold, range(k)).all():
        return BAD_NUMBERS
    by_class = [fold[y == label].astype(int) for label in np.unique(y)]
    if any(np.ptp(np.bincount(own, minlength=k)) > 1 for own in by_class):
        return NOT_STRATIFIED
    large = [own for own in by_class if len(own) >= 30]  # too large to fall in order by chance
    in_turn = any((own[k:] == own[:-k]).all() or (np.diff(own) >= 0).all() for own in large)
    return NOT_SHUFFLED if in_turn else None


lesson.function(
    "stratified_folds",
    stratified_folds,
    title="stratified folds",
    optional=True,
    cases=lambda rng: [(np.array([*"aabaab"]), 2, rng), (rng.choice([*"abc"], 150), 5, rng)],
    draw=lambda rng, n: (labels(rng, 2 * n), 1 + up_to(rng, min(n, 9)), rng),
    judge=judge_folds,
    mistakes={
        NOT_STRATIFIED: lambda y, k, rng: rng.permutation(len(y)) % k,
        NOT_SHUFFLED: lambda y, k, rng: y.argsort(kind="stable").argsort() % k,
        BAD_NUMBERS: lambda y, k, rng: stratified_folds(y, k, rng) + 1,
    },
    hints=[
        "Loop over `np.unique(y)`. The rows of one class are `np.flatnonzero(y == label)`.",
        "Shuffle them with `rng.permutation`, and give them `np.arange(len(rows)) % k`.",
    ],
    takeaway="Every fold now has every class, so every fold has an AUC.",
)

lesson.question(
    "screening_first",
    title="choose, then split",
    optional=True,
    correct="c",
    explanations={
        "About 0.5, as there is nothing to learn.": (
            "It would be, had the test rows played no part. But they helped to pick the columns."
        ),
        "Well below 0.5, as the forest overfits.": (
            "Overfitting noise brings accuracy down to guessing, but not below it."
        ),
        "Well above 0.5.": (
            "The columns were picked for agreeing with every label, the test labels among them."
        ),
    },
)


def standardise(train: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    return (test - train.mean()) / train.std()


def any_tables(rng: np.random.Generator, n: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    data = table(rng, n + up_to(rng, 4))
    data.iloc[0] += data.iloc[:n].nunique() == 1  # a constant has no standard deviation to use
    return data.iloc[:n], data.iloc[n:]


lesson.function(
    "standardise",
    standardise,
    title="a recipe with one step",
    optional=True,
    cases=lambda rng: [(pd.DataFrame({"x": [1.0, 3, 5]}), pd.DataFrame({"x": [5.0, 9]}))],
    draw=any_tables,
    draws=24,
    mistakes={
        "That uses the test rows' own mean and spread. Learn both from `train`.": (
            lambda train, test: standardise(test, test)
        ),
        "That pools the two tables, so the test rows leak in. Learn from `train` alone.": (
            lambda train, test: standardise(pd.concat([train, test]), test)
        ),
        "Nearly: use the DataFrame's `.std()`, which divides by n − 1.": (
            lambda train, test: (test - train.mean()) / train.std(ddof=0)
        ),
    },
    hints=["`train.mean()` and `train.std()` give a value for each column."],
    takeaway="One new penguin has no spread of its own, but this still works for it.",
)


def cv_accuracy(model: Any, X: pd.DataFrame, y: pd.Series, folds: Any) -> float:
    return float(np.mean([score(model, X, y, train, held_out) for train, held_out in folds]))


def score(model: Any, X: pd.DataFrame, y: pd.Series, fit_on: Any, score_on: Any) -> float:
    return model.fit(X.iloc[fit_on], y.iloc[fit_on]).score(X.iloc[score_on], y.iloc[score_on])


def noisy_classes(rng: np.random.Generator, n: int, K: int) -> tuple[pd.DataFrame, pd.Series]:
    X = pd.DataFrame(rng.normal(size=(n, 2)).round(2), filtered_index(rng, n), ["x", "z"])
    ranks = (X["x"] * X["z"] + X["x"] + rng.normal(size=n)).argsort().argsort()
    return X, pd.Series(np.array([*"abc"])[ranks * K // n], X.index)


def dealt(y: pd.Series, k: int, rng: np.random.Generator) -> list[np.ndarray]:
    fold = stratified_folds(y.to_numpy(str), k, rng)
    return [np.flatnonzero(fold == each) for each in range(k)]


def any_folds(rng: np.random.Generator, n: int) -> tuple[Any, ...]:
    """Folds of unequal size, which need not fit on every row that they do not hold out."""
    n, k = 2 * n + 7, 1 + up_to(rng, 2)
    X, y = noisy_classes(rng, n, 1 + up_to(rng, 2))
    parts = dealt(y, k, rng)
    folds = [(np.setdiff1d(np.arange(n), part)[rng.integers(2) :], part) for part in parts]
    return tl.TreeClassifier(max_depth=up_to(rng, 3)), X, y, folds


def cv_cases(rng: np.random.Generator) -> list[tuple[Any, ...]]:
    X, y = pd.DataFrame({"x": [1.0, 2, 3, 4, 5, 6]}), pd.Series([*"aaabbb"])
    odd, even = np.array([1, 3, 5]), np.array([0, 2, 4])
    return [(tl.TreeClassifier(max_depth=1), X, y, [(odd, even), (even, odd)])]


lesson.function(
    "cv_accuracy",
    cv_accuracy,
    title="cross-validation",
    cases=cv_cases,
    draw=any_folds,
    draws=10,
    mistakes={
        "That scores the rows that the model was fitted to. Score the held-out rows.": (
            lambda model, X, y, folds: cv_accuracy(model, X, y, [(a, a) for a, _ in folds])
        ),
        "The model has seen every row. Fit it afresh in each fold, on the training part.": (
            lambda model, X, y, folds: cv_accuracy(
                model, X, y, [(np.arange(len(X)), b) for _, b in folds]
            )
        ),
        "`.loc` picks rows by their labels, but the folds hold positions. Use `.iloc`.": (
            lambda model, X, y, folds: np.mean(
                [model.fit(X.loc[a], y.loc[a]).score(X.loc[b], y.loc[b]) for a, b in folds]
            )
        ),
        "That is the last fold alone. Keep every fold's accuracy, and average them.": (
            lambda model, X, y, folds: cv_accuracy(model, X, y, folds[-1:])
        ),
        "That is the first fold alone. Is `return` inside your loop?": (
            lambda model, X, y, folds: cv_accuracy(model, X, y, folds[:1])
        ),
    },
    hints=[
        "`for fit_rows, held_out in folds:` and pick rows with `.iloc`.",
        "`model.fit` forgets any earlier fit. `model.score(X, y)` is the accuracy.",
    ],
    takeaway="`tl.tune` gives what this loop would give for each candidate.",
)


def tune_then_test(depths: Any, X: Any, y: Any, folds: Any, X_test: Any, y_test: Any) -> Any:
    best = max(depths, key=lambda d: cv_accuracy(tl.TreeClassifier(max_depth=d), X, y, folds))
    return best, depth_score(best, X, y, X_test, y_test)


def depth_score(depth: int, X: Any, y: Any, X_new: Any, y_new: Any) -> float:
    return tl.TreeClassifier(max_depth=depth).fit(X, y).score(X_new, y_new)


def tune_on_test(depths: Any, X: Any, y: Any, folds: Any, *test: Any) -> Any:
    return max(((d, depth_score(d, X, y, *test)) for d in depths), key=lambda pair: pair[1])


def report_cv_score(depths: Any, X: Any, y: Any, folds: Any, *test: Any) -> Any:
    best, _ = tune_then_test(depths, X, y, folds, *test)
    return best, cv_accuracy(tl.TreeClassifier(max_depth=best), X, y, folds)


def tune_on_training(depths: Any, X: Any, y: Any, folds: Any, *test: Any) -> Any:
    best, _ = tune_on_test(depths, X, y, folds, X, y)
    return best, depth_score(best, X, y, *test)


def any_tuning(rng: np.random.Generator, n: int) -> tuple[Any, ...]:
    # Folds of 4, 8 or 16 rows keep accuracies exact, so that rounding cannot break a tie.
    n = 2 ** int(np.log2(n).clip(3, 5) + 0.5)
    X, y = noisy_classes(rng, n + 9, 2)
    halves = dealt(y.iloc[:n], 2, rng)
    depths, folds = rng.permutation([1, 2, 6]).tolist(), [tuple(halves), tuple(halves[::-1])]
    return depths, X.iloc[:n], y.iloc[:n], folds, X.iloc[n:], y.iloc[n:]


def tuning_cases(rng: np.random.Generator) -> list[tuple[Any, ...]]:
    """Depth 2 is needed, and comes last, first, and level with a deeper tree."""
    X, y = pd.DataFrame({"x": [1.0, 1, 2, 2, 3, 3]}), pd.Series([*"aabbaa"])
    folds = cv_cases(rng)[0][-1]
    return [
        (depths, X, y, folds, X.iloc[1:] - 0.6, y.iloc[1:]) for depths in ([1, 2], [2, 1], [3, 2])
    ]


lesson.function(
    "tune_then_test",
    tune_then_test,
    title="choose, refit, test",
    cases=tuning_cases,
    draw=any_tuning,
    draws=6,
    mistakes={
        "The test rows chose this depth, so its score flatters it. Let the folds choose.": (
            tune_on_test
        ),
        "The depth is right, but that is its cross-validated accuracy. Refit, then test.": (
            report_cv_score
        ),
        "Training accuracy always favours the deepest tree. Let the folds choose.": (
            tune_on_training
        ),
    },
    hints=[
        "`max(depths, key=...)` gives the first depth with the greatest score.",
        "`X_test` and `y_test` should appear once, in your last line.",
    ],
    takeaway="Choose with the folds, refit on all the training rows, and test once.",
)

lesson.question(
    "grid_edge",
    title="are we done?",
    correct="b",
    explanations={
        "Nothing more: cross-validation has found the best `cp`.": (
            "It is the best of those tried, but the curve was still rising when the grid ended."
        ),
        "Cross-validate some smaller values of `cp`.": (
            "A winner at the edge suggests that the search stopped too soon."
        ),
        "Cross-validate more values between 0.03125 and 1.": (
            "A finer grid between the same ends cannot find what lies outside them."
        ),
        "See which of the top four does best on the test rows.": (
            "Then the test rows would have helped to choose, and could no longer judge."
        ),
    },
)


def accuracy_interval(correct: int, n: int) -> tuple[float, float]:
    return wilson_interval(correct / n, n)


def around(share: float, reach: float) -> tuple[float, float]:
    return share - reach, share + reach


lesson.function(
    "accuracy_interval",
    accuracy_interval,
    title="an interval for accuracy",
    cases=lambda rng: [(8, 10), (85, 86), (86, 86), (0, 5), (700, 1000)],
    draw=lambda rng, n: (int(rng.integers(n)), n - 1),
    tolerance=1e-4,
    mistakes={
        "That is the usual p ± 1.96 standard errors, which can pass 1. Use Wilson's formula.": (
            lambda k, n: around(k / n, 1.96 * (k / n * (1 - k / n) / n) ** 0.5)
        ),
        "The width is right, but Wilson's centre is not p: it is pulled towards one half.": (
            lambda k, n: around(k / n, np.ptp(accuracy_interval(k, n)) / 2)
        ),
        "Those are numbers of rows. Give both ends as shares, between 0 and 1.": (
            lambda k, n: tuple(n * end for end in accuracy_interval(k, n))
        ),
    },
    hints=["Work out `p` and `w` first, then the centre and the half-width."],
    takeaway="Even 86 right out of 86 leaves room for a true accuracy of 0.96.",
)
lesson.question(
    "two_penguins",
    title="0.988 against 0.965",
    correct="d",
    explanations={
        "The forest is better, since both were tested on the same rows.": (
            "The same rows make the comparison fair, but they cannot make it precise."
        ),
        "The forest will make a third as many mistakes.": (
            "One error against three is a ratio of tiny counts, and could easily be luck."
        ),
        "The two are equally accurate.": "A gap too small to detect is not the same as no gap.",
        "Too little to rank them with confidence.": (
            "The gap is two penguins. More test rows, or more splits, are needed to tell."
        ),
    },
)
lesson.reading(
    "which_model",
    title="your recommendation",
    asks="A research station wants to identify species from these measurements. Which model would "
    "you give them, and why? Which steps of this lesson would you let software do without "
    "thought, and which not?",
    covers=[
        "A choice, with its test score and the uncertainty in that score.",
        "Who must understand or apply the model: a small tree can be used with no computer.",
        "The linear baseline, which did at least as well here.",
        "What may be automated (the search) and what may not (the split, the metric, the grid).",
    ],
)
