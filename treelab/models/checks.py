"""Checks and wording that models and metrics share."""

from collections.abc import Iterable
from typing import Any

import pandas as pd


def listed(values: Iterable[Any], most: int = 6) -> str:
    """The first few values, for an error message."""
    items = pd.Index(list(values)).tolist()
    return ", ".join(map(repr, items[:most])) + (", …" if len(items) > most else "")


def check_paired(first: Any, second: Any, first_name: str, second_name: str) -> None:
    """Rows are paired by position, so refuse any sign that the positions do not correspond."""
    if len(first) != len(second):
        raise ValueError(
            f"{first_name} has {len(first)} rows but {second_name} has {len(second)}. "
            "Take both from the same rows."
        )
    if all(isinstance(part, pd.Series | pd.DataFrame) for part in (first, second)):
        one, other = first.index, second.index
        if not one.equals(other) and one.isin(other).all() and other.isin(one).all():
            raise ValueError(
                f"{first_name} and {second_name} have the same index in another order, so their "
                "rows would be paired wrongly. Put them in one order, with .loc or .sort_index()."
            )
