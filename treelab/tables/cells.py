"""A column of text, stored so that each distinct value need be read only once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from operator import itemgetter
from typing import Any, Self

import numpy as np
import pandas as pd

from treelab.tables.layout import Table
from treelab.tables.options import Options, TableError
from treelab.tables.spellings import tidy


@dataclass(frozen=True)
class Cells:
    """Row `rows[i]` of the file holds `values[codes[i]]`, or nothing where the code is -1."""

    name: str
    values: list[str]
    codes: np.ndarray
    rows: np.ndarray

    def counts(self) -> np.ndarray:
        """How many rows hold each value."""
        return np.bincount(self.codes + 1, minlength=len(self.values) + 1)[1:]

    def without(self, is_missing: Callable[[str], bool]) -> Self:
        """The same column with some of its values turned into missing ones."""
        return self._keeping(~np.fromiter(map(is_missing, self.values), dtype=bool))

    def first(self, count: int) -> Self:
        shorter = replace(self, codes=self.codes[:count], rows=self.rows[:count])
        return shorter._keeping(shorter.counts() > 0)

    def _keeping(self, keep: np.ndarray) -> Self:
        if keep.all():
            return self
        new_codes = np.append(np.where(keep, keep.cumsum() - 1, -1), -1)
        return replace(self, values=list(compress(self.values, keep)), codes=new_codes[self.codes])

    def at(self, position: int) -> str:
        return self.values[self.codes[position]] if self.codes[position] >= 0 else ""

    def spread(self, meanings: Sequence[Any], dtype: Any = None) -> pd.Series:
        """The whole column, from the meaning of each distinct value."""
        distinct = pd.Series(meanings, dtype=dtype).array
        return pd.Series(distinct.take(self.codes, allow_fill=True))

    def row_of(self, value: str) -> int:
        return int(self.rows[np.argmax(self.codes == self.values.index(value))])

    def error(self, value: str, problem: str) -> TableError:
        """An error that points at the first cell holding `value`."""
        return TableError(
            f"Row {self.row_of(value)}, column {self.name!r}: {value[:60]!r} {problem} "
            f"To keep the column as text, pass text=[{self.name!r}]."
        )


def cells_by_column(table: Table, options: Options) -> list[Cells]:
    rows = np.fromiter(table.rows, dtype=int)
    columns = []
    for at, name in enumerate(table.names):
        if name:
            typed = map(itemgetter(at), table.rows.values())
            codes, values = pd.factorize(np.fromiter(map(tidy, typed), dtype=object))
            cells = Cells(name, values.tolist(), codes, rows)
            columns.append(cells.without({"", *options.missing}.__contains__))
    return columns
