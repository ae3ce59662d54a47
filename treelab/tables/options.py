"""What the user tells `read_table`, and the ways in which it answers back."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import pandas as pd

# With no logging set up, Python prints these as plain lines on stderr.
note = logging.getLogger("treelab.tables").warning


class TableError(ValueError):
    """A file cannot be read, or could be read in two ways. The message gives the remedy."""


def row_error(rows: list[int], problem: str) -> TableError:
    return TableError(f"Row {rows[0]} {problem} To leave it out, pass skip_rows={rows[:50]}.")


def cell_error(cells: pd.Series, row: Any, problem: str) -> TableError:
    place = f"Row {row}, column {cells.name!r}: {cells[row][:60]!r}"
    return TableError(f"{place} {problem} To keep the column as text, pass text=[{cells.name!r}].")


@dataclass(frozen=True)
class Options:
    """The options of `read_table` that say how to read the rows, checked."""

    header: int | None
    skip_rows: set[int]
    decimal: str | None
    dayfirst: bool | None
    yearfirst: bool
    missing: set[str]
    text: set[str]

    def __post_init__(self) -> None:
        for name, is_valid, meaning in [
            ("header", not self.header or is_row(self.header), "be False, or count rows from 1"),
            ("skip_rows", all(map(is_row, self.skip_rows)), "list rows, counted from 1"),
            ("decimal", self.decimal in (None, ".", ","), 'be "." or ","'),
            ("dayfirst", self.dayfirst in (None, True, False), "be True or False"),
        ]:
            if not is_valid:
                raise TableError(f"{name} must {meaning}, but it is {getattr(self, name)!r}.")


def is_row(value: object) -> bool:
    return isinstance(value, Integral) and int(value) >= 1


def as_set(given: Any) -> set[Any]:
    """Let `text="zip"` stand for `text=["zip"]`, and None for nothing."""
    is_many = isinstance(given, Iterable) and not isinstance(given, str)
    return set(given) if is_many else {given} - {None}
