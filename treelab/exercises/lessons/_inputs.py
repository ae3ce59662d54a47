"""Random inputs of the awkward kinds that real data has, for the lessons' `draw` functions."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

COLUMNS = ["width", "age", "mass", "depth", "bill", "span"]  # not in alphabetical order
CLASSES = ["oak", "ash", "yew", "elm", "fir", "bay"]


def numbers(rng: Generator, n: int) -> np.ndarray:
    """Decimals of either sign, large, small, tied, constant, or with one value far out."""
    match rng.integers(8):
        case 0:
            return np.full(n, float(rng.integers(-3, 9)))
        case 1:
            return rng.integers(0, 4, n).astype(float)
        case 2:
            return rng.choice(rng.normal(0, 5, 1 + n // 2).round(1), n)
        case 3:
            return rng.normal(4000, 800, n).round()
        case 4:
            return rng.random(n).round(3)
        case 5:
            far_out = np.arange(n) == rng.choice([0, n - 1])
            return (rng.normal(size=n) + far_out * rng.choice([-30, 30])).round(2)
    return rng.normal(0, 10, n).round(2)


def labels(rng: Generator, n: int, fewest: int = 1) -> np.ndarray:
    """Names of up to six classes of unequal size, at least `fewest` of them if `n` allows."""
    classes = rng.permutation(CLASSES)[: rng.integers(fewest, len(CLASSES) + 1)]
    rest = rng.choice(classes, n, p=rng.dirichlet(np.full(len(classes), 2)))
    return rng.permutation(np.concatenate([classes[:fewest], rest])[:n])


def filtered_index(rng: Generator, n: int) -> pd.Index:
    """Row labels as filtering or shuffling leaves them, so that they are not positions."""
    kept = rng.permutation(rng.choice([n, 3 * n]))[:n]
    return pd.Index(np.sort(kept) if kept.max() >= n else kept)


def table(rng: Generator, n: int, fewest: int = 1, most: int = 5) -> pd.DataFrame:
    """From `fewest` to `most` columns of `numbers`, with a filtered index."""
    names = COLUMNS[: rng.integers(fewest, most + 1)]
    return pd.DataFrame({name: numbers(rng, n) for name in names}, filtered_index(rng, n))


def rows(rng: Generator, n: int, fewest: int = 1, most: int = 3) -> tuple[pd.DataFrame, pd.Series]:
    """A `table`, and an outcome with the same index."""
    X = table(rng, n, fewest, most)
    return X, pd.Series(numbers(rng, n), X.index, name="y")


def up_to(rng: Generator, most: int) -> int:
    """A count from 1 to `most`."""
    return int(rng.integers(1, most + 1))


def one_of(rng: Generator, items: Iterable[Any]) -> Any:
    """Unlike `rng.choice`, this leaves the item's type as it is."""
    items = list(items)
    return items[rng.integers(len(items))]
