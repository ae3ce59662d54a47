"""Match true labels to classes, and to the columns of a table of probabilities."""

import re
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from treelab.models.checks import bare, check_paired, listed
from treelab.models.columns import in_order, in_pandas
from treelab.models.outcomes import as_array, as_labels, as_numbers, check_labels

# What surrounds a class in a column's name, as in p_yes, P(yes), yes_prob or tidymodels' .pred_yes.
WRAPPING = re.compile(r"^(p|pr|prob[a-z]*|\.pred)[_.( ]+|\)$|[_. ]prob[a-z]*$", re.IGNORECASE)


def sorted_labels(labels: np.ndarray) -> pd.Index:
    return pd.Index(in_order(pd.Index(pd.unique(labels)).tolist()), tupleize_cols=False)


def class_codes(labels: np.ndarray, classes: Any, name: str = "y") -> np.ndarray:
    """Each label's position in `classes`."""
    position = {label: code for code, label in enumerate(pd.Index(classes))}
    if len(position) < len(classes):
        raise ValueError(f"classes ({listed(classes)}) has a repeat. Name each class once.")
    codes, found = pd.factorize(labels)
    if unknown := [label for label in pd.Index(found) if label not in position]:
        check_labels(found, classes, name, certain=True)
        raise ValueError(
            f"{name} holds {listed(unknown)}, which is not among the classes ({listed(classes)}). "
            "If a split by group or time left no training row of a rare class, split again, merge "
            "that class with another, or drop its rows."
        )
    return np.array([position[label] for label in pd.Index(found)])[codes]


def truth_of(X: Any, y: Any, classes: Any, suffix: str = "") -> np.ndarray:
    """The outcomes of the rows `X` as numbers or, given a model's classes, as their codes."""
    truth = as_array(y, name := "y" + suffix)
    check_paired(X, y, "X" + suffix, name)
    if classes is None:
        return as_numbers(truth, name, "Pass the outcome that the model was fitted to.")
    return class_codes(truth, classes, name)


def positive_code(positive: Any, classes: Any, truth: np.ndarray | None) -> int:
    """The position in `classes` of the class sought, which `truth`, if given, must hold."""
    labels = pd.Index(classes).tolist()
    positive = _usual_positive(labels) if positive is None else positive
    if positive not in labels and len(labels) > 1:
        raise ValueError(f"positive is {positive!r}, but the classes are {listed(labels)}.")
    code = labels.index(positive) if positive in labels else len(labels)
    if truth is not None and code not in truth:
        raise ValueError(
            f"y has no row of the positive class, {positive!r}, so there is nothing to find. "
            "Score more rows, or split with strata=."
        )
    return code


def _usual_positive(labels: list[Any]) -> Any:
    plain = [label.lower() if isinstance(label, str) else label for label in labels]
    for no, yes in [(0, 1), ("no", "yes"), ("false", "true"), ("0", "1")]:
        if set(plain) <= {no, yes}:
            return labels[plain.index(yes)] if yes in plain else yes
    raise ValueError(
        f"Say which of the classes ({listed(labels)}) is sought, as in positive={labels[-1]!r}."
    )


def probability_pair(y: Any, proba: Any, classes: Any) -> tuple[np.ndarray, np.ndarray, pd.Index]:
    """The truth as codes (n,), the scores (n, K) and the K classes. A lone column comes second."""
    truth, scores, classes, named = _read(y, proba, classes)
    if scores.shape[1] == 1 and len(classes) == 2:
        scores = np.hstack([1 - scores, scores])
        return (1 - truth, scores, classes[::-1]) if named == 0 else (truth, scores, classes)
    if scores.shape[1] != len(classes) or len(classes) == 1:
        found = "only one class" if len(classes) == 1 else f"{len(classes)} classes"
        raise ValueError(
            f"proba has {scores.shape[1]} column(s), against {found} in y or classes "
            f"({listed(classes)}). Pass every column of model.predict_proba(X), and name them "
            "with classes=model.classes_."
        )
    return truth, scores, classes


def one_against_rest(
    y: Any, proba: Any, positive: Any, classes: Any, must_occur: bool = True
) -> tuple[np.ndarray, np.ndarray, Any]:
    """As `probability_pair`, with two classes: the rest, then the one sought, which is named."""
    truth, scores, found, named = _read(y, proba, classes)
    if positive is None and named is not None and not must_occur:
        positive = found[named]
    code = positive_code(positive, found, truth if must_occur else None)
    if scores.shape[1] == 1 and named in (None, code):
        score = scores[:, 0]
    else:
        _, scores, order = probability_pair(y, proba, classes)
        score = scores[:, order.get_loc(found[code])]
    label = found[code] if code < len(found) else positive
    return (truth == code).astype(int), np.column_stack([1 - score, score]), label


def _read(y: Any, proba: Any, classes: Any) -> tuple[np.ndarray, np.ndarray, pd.Index, int | None]:
    """The codes, the scores in the order of the classes, and the class that names a lone column."""
    proba = in_pandas(proba)
    (codes, labels), given = as_labels(y, "y"), as_array(proba, "proba", table_allowed=True)
    check_paired(y, proba, "y", "proba")
    remedy = "Pass model.predict_proba(X), with the truth first."
    scores = as_numbers(given, "proba", remedy).reshape(len(codes), -1)
    is_whole = infer_dtype(given.ravel()) in ("integer", "boolean")
    if is_whole and set(pd.unique(given.ravel())) <= {0, 1, *labels}:
        raise ValueError(
            f"proba holds class labels, as predict gives, and not probabilities. {remedy} "
            "If these really are scores, convert them with .astype(float)."
        )
    is_frame = isinstance(proba, pd.DataFrame)
    names = list(proba.columns) if is_frame else [getattr(proba, "name", None)]
    if classes is None:
        classes = sorted_labels(labels)
        if len(names) > 1 and classes.isin(names).all():
            classes = names
    classes = pd.Index(classes)
    # A table that has been through a file has text for the names of numbered classes.
    place = {bare(str(label)): code for code, label in enumerate(classes)}
    place |= {label: code for code, label in enumerate(classes)}
    named: list[Any] = [None if n is None else place.get(n, place.get(bare(str(n)))) for n in names]
    unwrapped = [place.get(bare(WRAPPING.sub("", str(n)))) for n in names if n is not None]
    if None in named and unwrapped and None not in unwrapped:
        named = unwrapped
    is_numbered = is_frame and isinstance(proba.columns, pd.RangeIndex) and names[0] == 0
    if len(named) > 1 and set(named) == set(range(len(classes))):
        scores = scores[:, np.argsort(named)]
    elif len(named) > 1 and not is_numbered and named != [None] * len(named):
        raise ValueError(
            f"proba has the columns {listed(names)}, but the classes are {listed(classes)}. "
            "Give it one column for each class, under that class's name."
        )
    elif is_numbered and names == [0] and named != [None]:
        raise ValueError(
            "proba's one column is called 0, which may be its class or only pandas's default. "
            "Pass a Series named after the class that it scores."
        )
    return class_codes(labels, classes)[codes], scores, classes, named[0]
