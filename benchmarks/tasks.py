"""The tables that models are timed on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

import treelab as tl


@dataclass
class Task:
    """Fits are timed on `X, y`. Errors come from a fit on `train`, scored on `test`."""

    X: pd.DataFrame
    y: pd.Series
    train: np.ndarray
    test: np.ndarray

    @classmethod
    def of(cls, table: pd.DataFrame, target: str) -> "Task":
        train, test = tl.split(np.arange(len(table)), random_state=0)
        return cls(table.drop(columns=target), table[target], train, test)

    @property
    def has_classes(self) -> bool:
        return self.y.dtype.kind not in "if"

    def for_peers(self) -> "Task":
        """Peers get their categories and labels coded in advance, off the clock."""
        X = pd.get_dummies(self.X, dtype=float)
        y = (
            pd.Series(pd.factorize(self.y, sort=True)[0], dtype="uint8")
            if self.has_classes
            else self.y
        )
        return Task(X, y, self.train, self.test)

    def rows(self, which: np.ndarray) -> tuple[pd.DataFrame, pd.Series]:
        return self.X.iloc[which], self.y.iloc[which]

    def error(self, fitted: object) -> float:
        """The test RMSE, or the error rate."""
        X, y = self.rows(self.test)
        predicted = fitted.predict(X)
        return 1 - tl.accuracy(y, predicted) if self.has_classes else tl.rmse(y, predicted)


def mass() -> Task:
    return Task.of(tl.datasets.penguins().dropna(), "body_mass_g")


def species() -> Task:
    table = tl.datasets.penguins().drop(columns=["island", "sex", "year"]).dropna()
    return Task.of(table, "species")


def spam() -> Task:
    return Task.of(tl.datasets.spam(), "type")


def concrete() -> Task:
    return Task.of(tl.datasets.concrete(), "compressive_strength")


def bikeshare() -> Task:
    return Task.of(tl.datasets.bikeshare().drop(columns=["casual", "registered"]), "bikers")


def friedman(n: int, missing: float = 0, classes: int = 0) -> Task:
    """Friedman's first function of ten uniform columns, five of them noise."""
    rng = np.random.default_rng(0)
    x = rng.random((10, n))
    y = 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]
    y += rng.normal(size=n)
    if missing:
        x[rng.random(x.shape) < missing] = np.nan
    table = pd.DataFrame({f"x{j}": column for j, column in enumerate(x)})
    return Task.of(table.assign(y=pd.qcut(y, classes).astype(str) if classes else y), "y")


def wide(n: int, p: int, ones: float = 0) -> Task:
    """A noisy sum of normal columns or, given the share of `ones`, of columns of zeros and ones."""
    rng = np.random.default_rng(0)
    x = 1.0 * (rng.random((n, p)) < ones) if ones else rng.normal(size=(n, p))
    y = x @ rng.normal(size=p) + rng.normal(size=n)
    return Task.of(pd.DataFrame(x).add_prefix("x").assign(y=y), "y")
