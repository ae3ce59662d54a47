"""Match true labels to classes, and to the columns of a table of probabilities."""

from typing import Any

import numpy as np
import pandas as pd

from treelab.models.checks import check_paired, listed
from treelab.models.outcomes import as_array, as_numbers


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
