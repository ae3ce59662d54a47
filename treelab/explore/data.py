"""How any `X, y` becomes the rows that an explorer draws.

Each step is a line of code that is both run and shown, so the code under an explorer cannot drift
from what it does. Names from a table enter those lines only as quoted literals.
"""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from pandas.api import types

import treelab as tl

MIN_ROWS = 20
MAX_NUMBERED_CLASSES = 10  # An outcome with no more whole numbers than this holds class labels.

Outcome = Literal["number", "class", "either"]


@dataclass(frozen=True)
class LessonData:
    """The data an explorer shows when given none."""

    code: str  # An expression for the table, such as "tl.datasets.penguins().dropna()".
    target: str
    predictors: list[str] | None = None  # By default, every other column.
    groups: str | list[str] | None = None  # Rows that agree on these stay on one side of a split.


def as_table(X: Any, y: Any) -> pd.DataFrame:
    """One new table: the columns of `X`, then `y`. An array's columns are named x0, x1, …"""
    if X is None or y is None:
        raise ValueError("Give an explorer both X and y, or neither to see the lesson's data.")
    table = pd.DataFrame(X)
    if not isinstance(X, pd.DataFrame | pd.Series | dict):
        table = table.add_prefix("x")
    table = table.rename(columns=str)
    if np.ndim(y) != 1:
        raise ValueError(f"y must be one column, but has shape {np.shape(y)}. Try data['name'].")
    if len(y) != len(table):
        raise ValueError(f"X has {len(table)} rows but y has {len(y)}. Take both from one table.")
    indexed = isinstance(X, pd.DataFrame | pd.Series) and isinstance(y, pd.Series)
    if indexed and not X.index.equals(y.index):
        raise ValueError("X and y have different indexes. Take both from one table, in one order.")
    outcome = pd.Series(y).reset_index(drop=True)
    outcome.name = "y" if outcome.name is None else str(outcome.name)
    if outcome.name == "y" and "y" in table:
        outcome.name = "outcome"
    table = pd.concat([table.reset_index(drop=True), outcome], axis=1).infer_objects()
    if table.columns.has_duplicates:
        name = table.columns[table.columns.duplicated()][0]
        raise ValueError(f"Two columns of X and y are named {name!r}. Drop or rename one in X.")
    return table


class Data:
    """An explorer's rows: `X` and `y` to fit, and after `split`, `X_test` and `y_test` to score."""

    X_test: pd.DataFrame
    y_test: pd.Series

    def __init__(
        self,
        X: Any,
        y: Any,
        lesson: LessonData,
        outcome: Outcome,
        axes: int,
        max_rows: int,
        fewest_axes: int = 0,
    ) -> None:
        self.notes: list[str] = []
        self._lines: list[str] = []
        self._split_line = ""
        self._names: dict[str, Any] = {"tl": tl, "X": X, "y": y}
        self.is_lesson = X is None and y is None
        given = "tl.explore.as_table(X, y)  # for X and y, write what you gave the explorer"
        self._run(f"data = {lesson.code if self.is_lesson else given}")
        self.target: str = lesson.target if self.is_lesson else self.table.columns[-1]
        self.groups = lesson.groups if self.is_lesson else None
        others = [str(name) for name in self.table if name != self.target]
        self.predictors: list[str] = (self.is_lesson and lesson.predictors) or others

        self._drop_missing([self.target])
        if len(self.table) > max_rows:
            self.notes.append(f"Showing a sample of {max_rows:,} of the {len(self.table):,} rows.")
            self._run(f"data = data.sample({max_rows}, random_state=0)")
        self._settle_outcome(outcome)
        if axes:
            self._choose_axes(axes, fewest_axes or axes)
        self._run(f"predictors, target = {self._list_predictors()}, {self.target!r}")
        self.X, self.y = self.table[self.predictors], self.table[self.target]

    @property
    def table(self) -> pd.DataFrame:
        """Every row in use, training and test together: the one to take axis ranges from."""
        return self._names["data"]

    def split(self, seed: int) -> None:
        """Hold out a quarter of the rows."""
        how = f"strata={self.target!r}, " if self.has_classes else ""
        how = f"groups={self.groups!r}, " if self.groups else how
        self._split_line = f"train, test = tl.split(data, {how}random_state={seed})"
        exec(self._split_line, self._names)
        train, test = self._names["train"], self._names["test"]
        self.X, self.y = train[self.predictors], train[self.target]
        self.X_test, self.y_test = test[self.predictors], test[self.target]

    def code(self, model: Any = None, *more: str) -> str:
        """The lines that make these rows, fit `model` to them if one is given, and do `more`."""
        rows = "train" if self._split_line else "data"
        fit = [f"model = tl.{model!r}", f"model.fit({rows}[predictors], {rows}[target])"]
        lines = [*self._lines, self._split_line, *([] if model is None else fit), *more]
        return "\n".join(filter(None, lines))

    def _run(self, line: str) -> None:
        exec(line, self._names)
        self._lines.append(line)

    def _replace(self, name: str, expression: str, note: str) -> None:
        """In `expression`, {} stands for the column."""
        column = f"data[{name!r}]"
        self._run(f"data = data.assign(**{{{name!r}: {expression.replace('{}', column, 1)}}})")
        self.notes.append(note)

    def _drop_missing(self, names: list[str]) -> None:
        for name in names:
            if _is_number(self.table[name]) and np.isinf(self.table[name]).any():
                raise ValueError(f"{name!r} holds infinite values. Replace them with NaN.")
        if missing := int(self.table[names].isna().any(axis=1).sum()):
            self.notes.append(f"Rows left out for a missing {' or '.join(names)}: {missing:,}.")
            self._run(f"data = data.dropna(subset={names!r})")
        if len(self.table) < MIN_ROWS:
            raise ValueError(
                f"An explorer needs at least {MIN_ROWS} rows with a value for "
                f"{' and '.join(names)}, but there are {len(self.table)}. Give it more rows."
            )

    def _settle_outcome(self, wanted: Outcome) -> None:
        """An explorer of one kind of outcome gets the nearest thing to it that `y` offers."""
        name, y = self.target, self.table[self.target]
        if y.nunique() < 2:
            raise ValueError(f"{name!r} is the same in every row. Choose an outcome that varies.")
        labels = not _is_number(y)
        if labels and 2 * y.nunique() > len(y):
            raise ValueError(
                f"{name!r} has {y.nunique():,} different labels in {len(y):,} rows, so it looks "
                "like an ID. Choose an outcome with a few classes, or a number."
            )
        numbered = not labels and y.nunique() <= MAX_NUMBERED_CLASSES and (y % 1 == 0).all()
        self.has_classes = bool(wanted == "class" or (wanted == "either" and (labels or numbered)))
        if wanted == "number" and labels:
            commonest = str(y.mode().iloc[0])
            note = f"This explorer predicts a number, so {name} is 1 for {commonest} and else 0."
            self._replace(name, f"{{}}.map(str).eq({commonest!r}).astype(float)", note)
        elif wanted == "class" and not (labels or numbered):
            cut = float(min(y.median(), y[y < y.max()].max()))
            note = f"This explorer predicts a class, so {name} is high above {cut:g} and else low."
            self._replace(name, f"{{}}.gt({cut!r}).map({{True: 'high', False: 'low'}})", note)

    def _choose_axes(self, count: int, fewest: int) -> None:
        """Keep the `count` most telling predictors, as numbers with none missing."""
        usable = [name for name in self.predictors if self.table[name].nunique() > 1]
        if len(usable) < fewest:
            raise ValueError(
                f"This explorer needs {fewest} predictor(s) that vary, but X has {len(usable)}. "
                "Give X more columns."
            )
        if len(usable) > count:
            y = self.table[self.target]
            outcome = pd.get_dummies(y) if self.has_classes else y.to_frame()
            merits = {name: _merit(self.table[name], outcome) for name in usable}
            usable.sort(key=merits.__getitem__, reverse=True)
        if len(usable[:count]) < len(self.predictors):
            chosen = " and ".join(usable[:count])
            self.notes.append(f"Using {chosen}. To choose, pass only the columns you want as X.")
        self.predictors = usable[:count]
        self._drop_missing(self.predictors)
        for name in self.predictors:
            if types.is_datetime64_any_dtype(self.table[name]):
                days = f"({{}} - data[{name!r}].min()).dt.total_seconds() / 86400"
                self._replace(name, days, f"{name} is in days since {self.table[name].min()}.")
            elif not _is_number(self.table[name]):
                note = f"The levels of {name} are numbered in order from 0."
                self._replace(name, "{}.astype('category').cat.codes.astype(int)", note)

    def _list_predictors(self) -> str:
        everything = len(self.predictors) == self.table.shape[1] - 1 > 4
        return f"data.columns.drop({self.target!r})" if everything else repr(self.predictors)


def _is_number(column: pd.Series) -> bool:
    return types.is_numeric_dtype(column) and not types.is_bool_dtype(column)


def _merit(column: pd.Series, outcome: pd.DataFrame) -> tuple[bool, float]:
    """Numbers make the best axes. Among them, prefer the one whose deciles explain the most."""
    ranks = column.rank(pct=True) if _is_number(column) else column.astype(str).rank(pct=True)
    means = outcome.astype(float).groupby(np.ceil(10 * ranks)).transform("mean")
    return _is_number(column), float(means.var().sum() * column.notna().mean())
