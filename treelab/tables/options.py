"""What the user tells `read_table`, and the two ways in which it answers back."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

# With no logging set up, Python prints these as plain lines on stderr.
note = logging.getLogger("treelab.tables").warning


class TableError(ValueError):
    """A file cannot be read, or could be read in two ways. The message gives the remedy."""


@dataclass(frozen=True, kw_only=True)
class Options:
    """The options of `read_table`, checked."""

    sheet: str | None
    sep: str | None
    encoding: str | None
    header: int | None
    skip_rows: set[int]
    keep_totals: bool
    decimal: str | None
    dayfirst: bool | None
    missing: set[str]
    text: set[str]

    def __post_init__(self) -> None:
        row_numbers = "rows as a spreadsheet numbers them, from 1"
        header_is_row = self.header is None or is_row_number(self.header)
        sep_fits = self.sep is None or (
            isinstance(self.sep, str) and len(self.sep) == 1 and self.sep not in '"\r\n'
        )
        for name, is_valid, meaning in [
            ("sep", sep_fits, 'be one character, such as ";" or "\\t"'),
            ("header", header_is_row, f"count {row_numbers}"),
            ("skip_rows", all(map(is_row_number, self.skip_rows)), f"list {row_numbers}"),
            ("decimal", self.decimal in (None, ".", ","), 'be "." or ","'),
            ("dayfirst", self.dayfirst in (None, True, False), "be True or False"),
        ]:
            if not is_valid:
                raise TableError(f"{name} must {meaning}, but it is {getattr(self, name)!r}.")


def is_row_number(value: object) -> bool:
    return isinstance(value, Integral) and int(value) >= 1


def as_set(given: Any) -> set[Any]:
    """Let `text="zip"` stand for `text=["zip"]`, and None for nothing."""
    if given is None:
        return set()
    return set(given) if isinstance(given, Iterable) and not isinstance(given, str) else {given}
