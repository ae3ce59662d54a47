"""Hold rows out: once, for a test set, or in turn, for cross-validation.

Both shuffle units within strata. A unit is a row, or a group of rows that must stay together.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from treelab import limits
from treelab.engine.arrays import Ints
from treelab.models.checks import as_cells, check_paired, listed
from treelab.models.parameters import check_values

Folds = Sequence[tuple[Ints, Ints]]

MOST_CLASS_VALUES = 20  # numeric strata with more distinct values are cut into quartiles
SMALL_STRATUM = 20


def split(
    data: Any,
    strata: Any = None,
    groups: Any = None,
    test_size: float = 0.25,
    random_state: int | None = None,
) -> tuple[Any, Any]:
    """Divide `data` at random into `train, test`. Rows keep their order and their index.

    `strata` gives both parts the same mix of classes (or of a number's quartiles). `groups` keeps
    rows that belong together on one side. Each is a column name, a list of names or an array.
    """
    check_values(test_size=test_size, random_state=random_state)
    data = _as_table(data)
    deck = _shuffle(data, strata, groups, random_state)
    stratum_rows = np.bincount(deck.strata, deck.sizes)
    rows_before = (
        deck.sizes.cumsum() - deck.sizes - (stratum_rows.cumsum() - stratum_rows)[deck.strata]
    )
    quota = _training_quota(stratum_rows, 1 - test_size)[deck.strata]
    # A unit trains if most of it fits the quota. Every stratum trains on its first unit.
    trains = (rows_before + deck.sizes / 2 <= quota) | (rows_before == 0)
    if trains.all():
        spare = np.flatnonzero(rows_before)
        if not len(spare):
            unit = "row" if groups is None else "group"
            raise ValueError(
                f"There is only one {unit}{'' if strata is None else ' in each stratum'}, so "
                f"nothing is left to test on. Use more {unit}s, or coarser strata."
            )
        trains[spare[-1]] = False
    in_train = trains[deck.place_of_row]
    train, test = (data.take(np.flatnonzero(rows), axis=0) for rows in (in_train, ~in_train))
    return train, test


def kfold(
    data: Any,
    folds: int = 10,
    strata: Any = None,
    groups: Any = None,
    random_state: int | None = None,
) -> list[tuple[np.ndarray, np.ndarray]]:
    """A list of `(train_rows, test_rows)`, as positions for `.iloc`. Each row is tested once.

    Rows, or whole `groups`, are dealt out like cards, one stratum after another.
    """
    check_values(folds=folds, random_state=random_state)
    data, folds = _as_table(data), int(folds)
    deck = _shuffle(data, strata, groups, random_state)
    if folds > len(deck.sizes):
        units = "rows" if groups is None else "groups"
        raise ValueError(f"{len(deck.sizes)} {units} cannot fill {folds} folds. Use fewer folds.")
    remedy = f"Use at most {limits.MAX_FOLD_CELLS // len(data):,} folds."
    limits.check_limit(folds * len(data), limits.MAX_FOLD_CELLS, "folds times rows", remedy)
    fold = deck.place_of_row % folds
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(folds)]


def checked_folds(folds: Any, n_rows: int) -> Folds:
    """Folds that a user made, as arrays."""
    advice = "folds must be a number, or a list of (train_rows, test_rows) as from tl.kfold(X)"
    try:
        pairs = [(np.asarray(train), np.asarray(test)) for train, test in folds]
    except (TypeError, ValueError):
        raise ValueError(f"{advice}, not a {type(folds).__name__} like this one.") from None
    if not pairs:
        raise ValueError(f"{advice}, but the list is empty.")
    for pair in pairs:
        for rows in pair:
            if rows.dtype.kind not in "iu" or rows.ndim != 1 or not len(rows):
                raise ValueError(f"{advice}. Each part must list at least one row's position.")
            if rows.min() < 0 or rows.max() >= n_rows:
                raise ValueError(
                    f"folds name rows {rows.min()} to {rows.max()}, but X has {n_rows} rows. "
                    "Make the folds from the same table as X."
                )
        if np.isin(*pair).any():
            raise ValueError("A fold tests on rows that it also trains on. Use tl.kfold(X).")
    # Repeated training rows have no place in a fold, and boosting could not tell them apart.
    if any(np.bincount(train).max() > 1 for train, _ in pairs):
        raise ValueError("A fold lists a training row twice. Use tl.kfold(X).")
    return pairs


@dataclass(frozen=True)
class _Deck:
    """The units, shuffled and then sorted by stratum."""

    strata: np.ndarray  # (units,)
    sizes: np.ndarray  # (units,) how many rows each holds
    place_of_row: np.ndarray  # (rows,) where each row's unit lies in the deck


def _shuffle(data: Any, strata: Any, groups: Any, random_state: int | None) -> _Deck:
    rows = len(data)
    unit, stratum = np.arange(rows), np.zeros(rows, dtype=int)
    if groups is not None:
        unit = _combinations(_columns(data, groups, "groups"))
    if strata is not None:
        stratum = _combinations([_coarsened(c) for c in _columns(data, strata, "strata")])
    sizes = np.bincount(unit)
    unit_stratum = np.empty_like(sizes)
    unit_stratum[unit] = stratum
    if (unit_stratum[unit] != stratum).any():
        raise ValueError(
            "strata varies within a group, so the groups cannot be both kept whole and "
            "stratified. Leave strata out, or use one that is constant in each group."
        )
    order = np.random.default_rng(random_state).permutation(len(sizes))
    # On small integers a stable sort is a radix sort, which takes linear time.
    keys = unit_stratum[order].astype(np.min_scalar_type(stratum.max()))
    order = order[np.argsort(keys, kind="stable")]
    place = np.empty_like(order)
    place[order] = np.arange(len(order))
    return _Deck(unit_stratum[order], sizes[order], place[unit])


def _training_quota(stratum_rows: np.ndarray, share: float) -> np.ndarray:
    """Each stratum's share, rounded down as tidymodels does.

    Many small strata would lose much that way, so each passes its fraction on to the next.
    """
    exact = stratum_rows * share
    small = stratum_rows < SMALL_STRATUM
    exact[small] = np.diff(np.floor(exact[small].cumsum().round(6)), prepend=0)
    return np.floor(exact.round(6))  # 10 * (1 - 0.9) is a hair under 1


def _as_table(data: Any) -> Any:
    table = data if isinstance(data, pd.DataFrame | pd.Series) else np.asarray(data)
    if isinstance(data, list | tuple) and table.dtype.kind == "U":  # keep numbers among text
        table = as_cells(data)
    if table.ndim == 0:
        raise TypeError(f"data must be a DataFrame, Series or array, not {type(data).__name__}.")
    if not len(table):
        raise ValueError("data has no rows. Check the filter or the dropna() that made it.")
    return table


def _columns(data: Any, given: Any, name: str) -> list[pd.Series]:
    """The columns that `given` names, or that it is."""
    known = data.columns if isinstance(data, pd.DataFrame) else pd.Index([])
    given = list(given) if isinstance(given, Iterator) else given
    names = [given] if pd.api.types.is_scalar(given) else given
    # A list as long as the table holds a value per row; a short one names columns.
    is_short = len(names) != len(data) and 0 < len(names) <= max(len(known), 1)
    if names is not given or (isinstance(names, list | tuple | pd.Index) and is_short):
        if unknown := [key for key in names if key not in known]:
            raise ValueError(
                f"{name} names {listed(unknown)}, but data has no such column. Give a value per "
                f"row{f', or choose from {listed(known, 20)}' if len(known) else ''}."
            )
        return [column for _, column in data[list(names)].items()]
    check_paired(data, given, "data", name)
    if np.ndim(given) > 1:
        return [column for _, column in pd.DataFrame(given).items()]
    return [pd.Series(given)]


def _coarsened(column: pd.Series) -> pd.Series:
    """A measurement or a date becomes its quartile. Labels, even numeric ones, stay as they are."""
    if column.dtype.kind not in "iufmM" or column.nunique() <= min(
        MOST_CLASS_VALUES, len(column) / 2
    ):
        return column
    present = column.notna().to_numpy()
    values = column[present].to_numpy()
    quartile = np.full(len(column), -1)
    quartile[present] = np.searchsorted(
        np.quantile(values, [0.25, 0.5, 0.75], method="lower"), values
    )
    return pd.Series(quartile)


def _combinations(columns: list[pd.Series]) -> np.ndarray:
    """Number the distinct rows of some columns from 0. Missing counts as one more value."""
    combined = np.zeros(len(columns[0]), dtype=int)
    for column in columns:
        codes, values = pd.factorize(column, use_na_sentinel=False)
        combined = pd.factorize(combined * len(values) + codes)[0]
    return combined
