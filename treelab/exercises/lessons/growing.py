"""Lesson 1: from the RSS of one node to a whole regression tree."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from treelab.exercises import Lesson
from treelab.exercises.lessons._greedy import (
    NO_SPLIT,
    TOO_DEEP,
    best_of,
    best_splits,
    judge_tree,
    random_dicts,
    splits_on,
)
from treelab.exercises.lessons._inputs import numbers, rows, table, up_to
from treelab.exercises.matching import difference

lesson = Lesson("01_growing", "Growing a tree")

lesson.question(
    "leaf_constant",
    title="the best constant",
    correct="c",
    explanations={
        "The median of the outcomes.": (
            "That minimises absolute errors. Squaring makes a far-off penguin pull harder."
        ),
        "The point halfway between the least and the greatest.": (
            "That minimises the single worst error, and ignores every penguin in between."
        ),
        "The mean of the outcomes.": (
            "The slope of Σ(y − c)² is −2Σ(y − c), which is zero when c is the mean."
        ),
        "The commonest value.": (
            "That is exactly right most often, but takes no account of how large the misses are."
        ),
    },
)
Array = np.ndarray


def toy() -> tuple[Array, Array]:
    return np.array([180.0, 190, 190, 200, 210, 220]), np.array([3.0, 3, 3, 4, 5, 6])


def no_gain() -> tuple[Array, Array]:
    """The outcomes differ, but both sides of the one cutoff have the same mean."""
    return np.array([1.0, 1, 2, 2]), np.array([2.0, 4, 4, 2])


def columns(rng: np.random.Generator, n: int) -> tuple[pd.DataFrame, Array]:
    X, y = rows(rng, n, most=4)
    return X, y.to_numpy(copy=True)


def rss(y: Array) -> float:
    return float(np.sum((y - y.mean()) ** 2))


lesson.function(
    "rss",
    rss,
    title="the RSS of a node",
    cases=lambda rng: [np.array([1.0, 2, 6]), np.array([5.0])],
    draw=numbers,
    mistakes={
        "That is the variance. The RSS is a sum, so do not divide by the rows.": np.var,
        "Subtract the mean before you square.": lambda y: np.sum(y**2),
        "Square each residual with `** 2`, then add. Raw residuals cancel to 0.": lambda y: 0.0,
        "Square the residuals; those are their sizes.": lambda y: np.abs(y - y.mean()).sum(),
        "4 is the mean of the six penguins only. Use `y.mean()`.": lambda y: np.sum((y - 4) ** 2),
        "In Python, a square is `** 2`, not `^ 2`.": lambda y: (y - y.mean()) ^ 2,
        "Those are the squares. Now add them up.": lambda y: (y - y.mean()) ** 2,
    },
    hints=["The residuals are `y - y.mean()`.", "Square them with `** 2`, then take `.sum()`."],
    takeaway="A split will be worth the RSS that it removes.",
)


lesson.value(
    "gain_by_hand",
    6,
    title="a split by hand",
    mistakes={
        "That is the RSS that remains. The gain is how far it fell from 8.": 2,
        "You used variances. Keep to sums of squares, so that each penguin counts once.": 2 / 3,
        "That is the gain for each penguin. Do not divide by 6.": 1,
        "That is the gain as a share of the RSS. Give it in kg².": 0.75,
    },
    hints=["The right side holds 4, 5 and 6.", "Its mean is 5. Square the three residuals."],
    takeaway="That beats the 1.2 gained at 185. Could another cutoff do better still?",
)


def gain_by(cost: Callable[[Array], Any], x: Array, y: Array, cutoff: float) -> float:
    return cost(y) - cost(y[x < cutoff]) - cost(y[x >= cutoff])


def split_gain(x: Array, y: Array, cutoff: float) -> float:
    return gain_by(rss, x, y, cutoff)


def any_cut(rng: np.random.Generator, n: int) -> tuple[Array, Array, float]:
    """The cutoff is one of the values, or just under one."""
    x = numbers(rng, n)
    x[rng.integers(n)] += not np.ptp(x)
    return x, numbers(rng, n), rng.choice(np.unique(x)[1:]) - rng.choice([0, 0.0005])


lesson.function(
    "split_gain",
    split_gain,
    title="the gain of a split",
    cases=lambda rng: [(*toy(), 185), (*toy(), 200)],
    draw=any_cut,
    mistakes={
        "That is the RSS that remains. Subtract it from the RSS before the split.": (
            lambda x, y, cutoff: rss(y) - split_gain(x, y, cutoff)
        ),
        "Variances give a side of 1 row the same say as a side of 100. Use each side's RSS.": (
            partial(gain_by, np.var)
        ),
        "A row whose `x` equals the cutoff goes right: the left side is `x < cutoff`.": (
            lambda x, y, cutoff: split_gain(x, y, cutoff + 1e-9)
        ),
        "The sign is reversed. A gain is the RSS before, less the RSS after.": (
            lambda x, y, cutoff: -split_gain(x, y, cutoff)
        ),
        "One side's RSS is added. Subtract both.": (
            lambda x, y, cutoff: rss(y) - rss(y[x < cutoff]) + rss(y[x >= cutoff])
        ),
        "`x` only picks the rows. Take the RSS of their outcomes, as in `y[x < cutoff]`.": (
            lambda x, y, cutoff: rss(y) - rss(x[x < cutoff]) - rss(x[x >= cutoff])
        ),
    },
    hints=["`y[x < cutoff]` holds the outcomes on the left.", "Call `rss` three times."],
)


def midpoints(values: Array) -> Array:
    return (values[:-1] + values[1:]) / 2


def candidate_cutoffs(x: Array) -> Array:
    return midpoints(np.unique(x))


lesson.function(
    "candidate_cutoffs",
    candidate_cutoffs,
    title="the cutoffs worth trying",
    cases=lambda rng: [np.array([4.0, 1, 2, 2]), np.array([7.0, 7]), np.array([3.0])],
    draw=numbers,
    mistakes={
        "No cutoff can part two equal values. Drop the repeats first.": (
            lambda x: midpoints(np.sort(x))
        ),
        "Those are data values. Cut halfway between each and the next.": lambda x: np.unique(x)[1:],
        "Those are the distinct values. Now go halfway between neighbours.": np.unique,
        "Sort the values first, and drop repeats: neighbours in size, not in the table.": midpoints,
        "Those are half the gaps. A midpoint is `(a + b) / 2`.": (
            lambda x: np.diff(np.unique(x)) / 2
        ),
        "Add the two neighbours before you halve: `(a + b) / 2`, with the brackets.": (
            lambda x: np.unique(x)[:-1] + np.unique(x)[1:] / 2
        ),
        "A set has no order. Sort the distinct values before you pair them up.": (
            lambda x: midpoints(np.array(list(set(x))))
        ),
    },
    hints=[
        "`np.unique(x)` sorts the values and drops repeats.",
        "`values[:-1]` and `values[1:]` line each value up with the next.",
    ],
)


def best_cutoff(x: Array, y: Array, tried: slice = slice(None)) -> tuple[Any, float]:
    return best_of(splits_on("x", x, y)[tried], y)[0][1:]


def choose(pick: Callable[..., Any], x: Array, y: Array) -> tuple[Any, float]:
    return pick(splits_on("x", x, y), key=lambda split: split[2], default=NO_SPLIT)[1:]


NOTHING_GAINS = "Nothing gains here, so return `{}`. A gain must beat 0: use `>`, not `>=`."


def judge_among(result: Any, right: list[Any]) -> str | None:
    faults = [difference(result, one) for one in right]
    if not all(faults):
        return None
    return NOTHING_GAINS.format(right[0]) if right[0][0] is None else faults[0]


lesson.function(
    "best_cutoff",
    lambda x, y: best_cutoff(x, y),
    title="the best cutoff",
    cases=lambda rng: [
        toy(),
        (np.array([2.0, 2, 2]), np.array([1.0, 5, 6])),
        *((np.array([1.0, 2, 3]), np.array(y)) for y in ([9.0, 1, 2], [2.0, 1, 9], [4.0, 4, 4])),
        no_gain(),
    ],
    draw=lambda rng, n: (numbers(rng, n), numbers(rng, n)),
    judge=lambda result, x, y: judge_among(
        result, [split[1:] for split in best_of(splits_on("x", x, y), y)]
    ),
    mistakes={
        "That is the worst cutoff. Keep the largest gain.": partial(choose, min),
        "Return the cutoff first, then its gain.": lambda x, y: best_cutoff(x, y)[::-1],
        "That is the last cutoff tried. Replace the best so far only when a gain beats it.": (
            partial(choose, lambda scored, key, default: [default, *scored][-1])
        ),
        "The first candidate is never tried.": partial(best_cutoff, tried=slice(1, None)),
        "The last candidate is never tried.": partial(best_cutoff, tried=slice(-1)),
        NOTHING_GAINS.format((None, 0)): (
            partial(choose, lambda scored, **rule: max(reversed(scored), **rule))
        ),
    },
    hints=[
        "Your `split_gain` gives the gain of this `cutoff`.",
        "It is better if its `gain` is above `best_gain`. An equal gain is no better.",
    ],
)


def best_split(X: pd.DataFrame, y: Array) -> tuple[Any, ...]:
    return best_splits(X, y)[0]


def each_column(X: pd.DataFrame, y: Array) -> list[tuple[Any, ...]]:
    return [(name, *best_cutoff(X[name].to_numpy(), y)) for name in X]


lesson.function(
    "best_split",
    best_split,
    title="the best predictor",
    cases=lambda rng: [
        (
            pd.DataFrame({"a": [10.0, 30, 20], "b": [1.0, 2, 3], "c": [5.0, 5, 5]}),
            np.array([1.0, 2, 6]),
        ),
        (pd.DataFrame({"a": [1.0, 2]}), np.array([4.0, 4])),
        (pd.DataFrame({"a": no_gain()[0], "b": 7.0}), no_gain()[1]),
    ],
    draw=columns,
    judge=lambda result, X, y: judge_among(result, best_splits(X, y)),
    mistakes={
        "That is always the first column. Try them all before you return.": (
            lambda X, y: each_column(X, y)[0]
        ),
        "That is always the last column. Keep the one with the largest gain.": (
            lambda X, y: each_column(X, y)[-1]
        ),
        "You compared the cutoffs, which are in different units. Compare the gains.": (
            lambda X, y: max(each_column(X, y), key=lambda split: split[1] or 0)
        ),
        "`best_gain` stays at 0. Update it along with the name and the cutoff.": (
            lambda X, y: (*[NO_SPLIT, *(s for s in each_column(X, y) if s[2])][-1][:2], 0)
        ),
        NOTHING_GAINS.format(NO_SPLIT): (
            lambda X, y: max(each_column(X, y), key=lambda split: split[2])
        ),
    },
    hints=[
        "`cutoff, gain = best_cutoff(x, y)` gives this column's best.",
        "If `gain` is above `best_gain`, update all three: the name, the cutoff and the gain.",
    ],
)

lesson.question(
    "log_of_predictor",
    title="a change of scale",
    optional=True,
    correct="a",
    explanations={
        "It makes the same two groups, with the same gain.": (
            "A split uses only the order of a predictor's values, and a logarithm keeps it."
        ),
        "It makes the same two groups, but gains less, as the numbers are smaller.": (
            "The gain is measured in the units of the outcome. The predictor's play no part."
        ),
        "It makes different groups, as the relationship has changed shape.": (
            "That holds for a straight line. But ask which penguins fall on each side of a cut."
        ),
    },
)


def grow_tree(X: pd.DataFrame, y: Array, depth: int) -> Any:
    return node_of(X, y, depth, lambda rows: grow_tree(X[rows], y[rows], depth - 1))


def node_of(X: pd.DataFrame, y: Array, depth: float, child: Callable[[Array], Any]) -> Any:
    """`child` makes a subtree from the rows on one side."""
    name, cutoff, gain = best_split(X, y) if depth else NO_SPLIT
    if gain == 0:
        return float(y.mean())
    left = X[name].to_numpy() < cutoff
    return {"predictor": name, "cutoff": cutoff, "left": child(left), "right": child(~left)}


def never_shallower(X: pd.DataFrame, y: Array, depth: int) -> Any:
    return node_of(X, y, depth, lambda rows: never_shallower(X[rows], y[rows], depth))


def with_all_rows(X: pd.DataFrame, y: Array, depth: int) -> Any:
    return node_of(X, y, depth, lambda rows: with_all_rows(X, y, depth - 1))


def mirrored(X: pd.DataFrame, y: Array, depth: int) -> Any:
    return node_of(X, y, depth, lambda rows: mirrored(X[~rows], y[~rows], depth - 1))


def left_twice(X: pd.DataFrame, y: Array, depth: int) -> Any:
    tree = grow_tree(X, y, min(depth, 1))
    if not isinstance(tree, dict):
        return tree
    left = X[tree["predictor"]].to_numpy() < tree["cutoff"]
    return tree | dict.fromkeys(["left", "right"], left_twice(X[left], y[left], depth - 1))


def growing_cases(rng: np.random.Generator) -> list[tuple[pd.DataFrame, Array, int]]:
    X, y = pd.DataFrame({"flipper": toy()[0]}), toy()[1]
    return [
        (X, y, 0),
        (X, y, 1),
        (X, y, 2),
        (X, y, 5),
        (X[:4].assign(flipper=no_gain()[0]), no_gain()[1], 1),
    ]


lesson.function(
    "grow_tree",
    grow_tree,
    title="grow a tree",
    cases=growing_cases,
    draw=lambda rng, n: (*columns(rng, n), up_to(rng, 4)),
    draws=20,
    judge=judge_tree,
    mistakes={
        TOO_DEEP: never_shallower,
        "Each child was given all the rows. Pass it only its own, of both `X` and `y`.": (
            with_all_rows
        ),
        'The sides are swapped. Rows below the cutoff go to `"left"`.': mirrored,
        "Both sides were grown on the left rows. The right ones are `~left`.": left_twice,
        "The tree stops after one split. Each side should be grown by `grow_tree` in its turn.": (
            lambda X, y, depth: grow_tree(X, y, min(depth, 1))
        ),
    },
    hints=[
        "A leaf is `y.mean()`.",
        "The left side has the rows `X[left], y[left]`. For the right side, use `~left`.",
        "`left_tree` is `grow_tree(X[left], y[left], depth - 1)`.",
    ],
    takeaway="You have written the algorithm that the rest of the workbook builds on.",
)


def walk(goes_left: Callable[[float, float], bool], tree: Any, row: dict[str, float]) -> Any:
    if not isinstance(tree, dict):
        return tree
    side = "left" if goes_left(row[tree["predictor"]], tree["cutoff"]) else "right"
    return walk(goes_left, tree[side], row)


def one_step(tree: Any, row: dict[str, float]) -> Any:
    if not isinstance(tree, dict):
        return tree
    return tree["left" if row[tree["predictor"]] < tree["cutoff"] else "right"]


def walking_cases(rng: np.random.Generator) -> list[tuple[Any, dict[str, float]]]:
    stump = {"predictor": "a", "cutoff": 5, "left": 1.0, "right": 2.0}
    deeper = {"predictor": "b", "cutoff": 0, "left": 7.0, "right": stump}
    return [(stump, {"a": 3}), (stump, {"a": 5}), (4.5, {"a": 1}), (deeper, {"a": 4, "b": 2})]


def any_walk(rng: np.random.Generator, n: int) -> tuple[Any, dict[Any, float]]:
    X = table(rng, 2)
    return random_dicts(rng, X, 1 + n // 6), X.iloc[0].to_dict()


lesson.function(
    "predict_row",
    lambda tree, row: walk(lambda value, cutoff: value < cutoff, tree, row),
    title="predict",
    optional=True,
    cases=walking_cases,
    draw=any_walk,
    mistakes={
        "A value equal to the cutoff goes right.": partial(walk, lambda v, cutoff: v <= cutoff),
        "The sides are swapped. Values below the cutoff go left.": (
            partial(walk, lambda value, cutoff: value >= cutoff)
        ),
        "That takes one step. Keep going until you reach a number.": one_step,
    },
    hints=[
        "`isinstance(tree, dict)` is true at a split and false at a leaf.",
        'While it is true, replace `tree` with `tree["left"]` or `tree["right"]`.',
    ],
)

lesson.question(
    "greedy_is_best",
    title="is greedy best?",
    correct="b",
    explanations={
        "Yes, since each of its splits was the best available.": (
            "Each split is the best given those above it. But was the first chosen with the "
            "second in mind?"
        ),
        "Not always: another first split might do better.": (
            "A slightly worse first cut can make room for a much better second. Find one below."
        ),
        "Yes, since the order of the splits makes no difference.": (
            "The order of splits does matter: the first decides which rows the second can part."
        ),
    },
)

lesson.question(
    "level_splits",
    title="counting splits",
    optional=True,
    correct="b",
    explanations={
        "4": "That counts one level against the rest. Two against two is allowed as well.",
        "7": "Four ways to set one level apart and three to pair them off: 2³ − 1 in all.",
        "14": "That counts each split twice, once for each way round.",
        "16": "That counts all subsets, but an empty side is no split, and sides can be swapped.",
    },
)

lesson.reading(
    "read_the_tree",
    title="read the tree",
    optional=True,
    asks="In two or three sentences, tell a biologist what that tree says. If a predictor is not "
    "in it, does that mean that it is unrelated to mass?",
    covers=[
        "Gentoos are much heavier than the other two species, which the tree leaves together.",
        "Within each group, males are heavier: by about 800 g for Gentoos, and 600 g for the rest.",
        "Flipper length is not useless. It shares its information with species, which won by a "
        "little, so a predictor's absence from a tree does not show that it is unrelated.",
    ],
)
