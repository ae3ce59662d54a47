"""A lesson declared as the first release documented. Such lessons must keep working."""

import numpy as np

import treelab as tl
from treelab.exercises import Lesson

lesson = Lesson("01_growing", "Growing a tree")


def rss(y: np.ndarray) -> float:
    return float(np.sum((y - y.mean()) ** 2))


lesson.function(
    "rss",
    rss,
    cases=lambda rng: [np.array([1.0, 2, 6]), np.array([5.0]), rng.normal(size=30)],
    mistakes={
        "That is the variance. RSS is a sum, so it grows with the node.": lambda y: y.var(),
        "Subtract the mean before you square.": lambda y: np.sum(y**2),
    },
    hints=["A leaf predicts `y.mean()`.", "Square each residual, then add them up."],
    takeaway="A split is worth the RSS that it removes.",
)

NO_REPEATS = "No row appears twice. Draw with replacement."
WRONG_SIZE = "A bootstrap resample has exactly `n` rows."


def judge_resample(rows: np.ndarray, n: int, rng: np.random.Generator) -> str | None:
    if len(rows) != n:
        return WRONG_SIZE
    if not set(rows) <= set(range(n)):
        return "Row numbers run from 0 to `n - 1`."
    return NO_REPEATS if n >= 20 and len(set(rows)) == n else None


lesson.function(
    "resample",
    lambda n, rng: rng.integers(n, size=n),
    cases=lambda rng: [(5, rng), (20, rng), (300, rng)],
    judge=judge_resample,
    mistakes={
        NO_REPEATS: lambda n, rng: rng.permutation(n),
        WRONG_SIZE: lambda n, rng: np.unique(rng.integers(n, size=n)),
    },
    hints=["Look at `rng.integers` or `rng.choice`."],
)


def masses():
    return tl.datasets.penguins().groupby("species")["body_mass_g"]


lesson.result(
    "leaf_means",
    lambda: masses().mean(),
    mistakes={
        "Those are medians. It is the mean that minimises RSS.": lambda: masses().median(),
        "Those are totals. A leaf predicts one penguin's mass.": lambda: masses().sum(),
    },
    hints=["Group by `species`."],
)

lesson.value("rss_by_hand", 14, mistakes={"That is the variance: do not divide by 3.": 14 / 3})
lesson.question(
    "leaf_value",
    correct="b",
    explanations={
        "a": "The median minimises absolute error, but this tree squares its errors.",
        "b": "No other constant has a smaller RSS than the mean.",
    },
)
lesson.reading("first_split", covers=["Which predictor is asked about.", "Both sides' means."])
