"""Check what a user hands to a metric, once, and turn it into plain arrays."""

from typing import Any

import numpy as np
import pandas as pd

from treelab.models.checks import check_paired, listed


def as_array(values: Any, name: str, table_allowed: bool = False) -> np.ndarray:
    """A value per row (or, if allowed, several), with none missing."""
    # In a list of text, numpy would turn a NaN into the label "nan".
    array = np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)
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


def is_numeric(array: np.ndarray) -> bool:
    kinds = ("integer", "floating", "mixed-integer-float", "decimal", "boolean")
    return pd.api.types.infer_dtype(array.ravel()) in kinds


def sorted_labels(labels: np.ndarray) -> pd.Index:
    return pd.Index(pd.factorize(labels, sort=True)[1]).infer_objects()


def class_codes(labels: np.ndarray, classes: Any, name: str = "y") -> np.ndarray:
    """Each label's position in `classes`."""
    position = {label: code for code, label in enumerate(pd.Index(classes))}
    if len(position) < len(classes):
        raise ValueError(f"classes ({listed(classes)}) has a repeat. Name each class once.")
    codes, found = pd.factorize(labels)
    if unknown := [label for label in pd.Index(found) if label not in position]:
        raise ValueError(
            f"{name} holds {listed(unknown)}, which is not among the classes "
            f"({listed(classes)}). Check the spelling, and that the model was trained on every "
            "class."
        )
    return np.array([position[label] for label in pd.Index(found)])[codes]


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


def probability_pair(y: Any, proba: Any, classes: Any) -> tuple[np.ndarray, np.ndarray, pd.Index]:
    """The truth as codes (n,), the scores (n, K) and the K classes.

    A single column scores the second of two classes, or the one that it is named after.
    """
    truth, scores = as_array(y, "y"), as_array(proba, "proba", table_allowed=True)
    check_paired(y, proba, "y", "proba")
    scores = as_numbers(scores, "proba", "Pass model.predict_proba(X), with the truth first.")
    if classes is None:
        classes = sorted_labels(truth)
        if isinstance(proba, pd.DataFrame) and classes.isin(proba.columns).all():
            classes = proba.columns
        elif (
            isinstance(proba, pd.Series)
            and isinstance(proba.name, str)
            and proba.name == classes[0]
        ):
            classes = classes[::-1]
    elif isinstance(proba, pd.DataFrame) and set(proba.columns) == set(classes):
        scores = scores[:, [list(proba.columns).index(label) for label in classes]]
    if scores.ndim == 1 or scores.shape[1] == 1 < len(classes):
        scores = np.column_stack([1 - scores, scores])
    if scores.shape[1] != len(classes):
        found = "only one class" if len(classes) == 1 else f"{len(classes)} classes"
        raise ValueError(
            f"proba scores {scores.shape[1]} classes, against {found} in y or classes "
            f"({listed(classes)}). Pass every column of model.predict_proba(X), and name them "
            "with classes=model.classes_."
        )
    return class_codes(truth, classes), scores, pd.Index(classes)
