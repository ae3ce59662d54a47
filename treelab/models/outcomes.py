"""Check true outcomes and predictions, once, and turn them into plain arrays for scoring."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from treelab.models.checks import NUMBERS, as_cells, check_paired, listed


def as_array(values: Any, name: str, table_allowed: bool = False) -> np.ndarray:
    """A value per row (or, if allowed, several), with none missing."""
    array = as_cells(values)
    if array.ndim == 2 and array.shape[1] == 1 and not table_allowed:
        array = array[:, 0]
    if array.ndim == 0 or array.ndim > 1 + table_allowed:
        found = f"has shape {array.shape}" if array.ndim else f"is a {type(values).__name__}"
        wanted = "a row of probabilities per row" if table_allowed else "one value per row"
        raise ValueError(f"{name} must hold {wanted}, but it {found}.")
    if not len(array):
        raise ValueError(f"{name} has no rows, so there is nothing to score.")
    if missing := int(pd.isna(array).sum()):
        raise ValueError(f"{name} has {missing} missing value(s). Drop those rows first.")
    return array


def as_numbers(array: np.ndarray, name: str, remedy: str) -> np.ndarray:
    if not is_numeric(array):
        raise ValueError(f"{name} must hold numbers, not {listed(array.flat[:2])}. {remedy}")
    numbers = array.astype(float)
    if not np.isfinite(numbers).all():
        raise ValueError(f"{name} has infinite values. Drop those rows first.")
    return numbers


def is_numeric(values: Any) -> bool:
    return infer_dtype(np.ravel(values)) in NUMBERS | {"boolean"}


def number_pair(y: Any, predicted: Any) -> tuple[np.ndarray, np.ndarray]:
    truth, guesses = as_array(y, "y"), as_array(predicted, "predicted")
    check_paired(y, predicted, "y", "predicted")
    remedy = "For classes, use accuracy, log_loss or roc_auc."
    return as_numbers(truth, "y", remedy), as_numbers(guesses, "predicted", remedy)


def label_pair(y: Any, predicted: Any) -> tuple[np.ndarray, np.ndarray]:
    truth, guesses = as_array(y, "y"), as_array(predicted, "predicted")
    check_paired(y, predicted, "y", "predicted")
    if is_numeric(truth) != is_numeric(guesses):
        raise ValueError(
            f"y holds labels such as {listed(truth[:1])} but predicted holds "
            f"{listed(guesses[:1])}, so they could never match. Pass model.predict(X)."
        )
    if is_numeric(guesses):
        fractions = guesses[guesses.astype(float) % 1 != 0]
        if len(fractions) and not np.isin(fractions, truth).any():
            raise ValueError(
                f"predicted holds decimals such as {listed(fractions[:1])}, not class labels. "
                "Pass a classifier's predict(X), or use rmse for a numeric outcome."
            )
    return truth, guesses
