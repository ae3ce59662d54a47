"""How good are these predictions? The truth always comes first.

`proba` has a column for each class: those that it names, or `classes`, or the sorted labels of `y`.
One column alone scores the class that it is named after, or `positive`, or the second of two.
`positive` is the class sought. It may be left out for 0/1, False/True and no/yes.
"""

from typing import Any

import numpy as np
import pandas as pd

from treelab import limits
from treelab.evaluate import inputs, scoring
from treelab.models.checks import listed
from treelab.models.outcomes import label_codes, number_pair
from treelab.models.parameters import check_values, is_whole


def rmse(y: Any, predicted: Any) -> float:
    """The root of the mean squared error, in the units of `y`."""
    return float(scoring.rmse(*number_pair(y, predicted)))


def mse(y: Any, predicted: Any) -> float:
    """The mean squared error."""
    return float(scoring.mse(*number_pair(y, predicted)))


def mae(y: Any, predicted: Any) -> float:
    """The mean absolute error."""
    return float(scoring.mae(*number_pair(y, predicted)))


def accuracy(y: Any, predicted: Any) -> float:
    """The share of labels predicted correctly."""
    return float(scoring.accuracy(*label_codes(y, predicted)[:2]))


def balanced_accuracy(y: Any, predicted: Any) -> float:
    """The mean of each class's recall, so that a rare class counts as much as a common one."""
    return float(scoring.balanced_accuracy(*label_codes(y, predicted)[:2]))


def precision(y: Any, predicted: Any, positive: Any = None) -> float:
    """Of the rows predicted `positive`, the share that are. It is 0 if none is predicted."""
    return _seeking(scoring.precision, y, predicted, positive)


def recall(y: Any, predicted: Any, positive: Any = None) -> float:
    """Of the rows that are `positive`, the share predicted so."""
    return _seeking(scoring.recall, y, predicted, positive)


def f1(y: Any, predicted: Any, positive: Any = None) -> float:
    """The harmonic mean of precision and recall."""
    return _seeking(scoring.f1, y, predicted, positive)


def confusion_matrix(y: Any, predicted: Any, classes: Any = None) -> pd.DataFrame:
    """Counts, with a row for each true class and a column for each predicted one."""
    truth, guesses, found = label_codes(y, predicted)
    classes = inputs.sorted_labels(found) if classes is None else classes
    size = len(classes)
    limits.check_limit(size, limits.MAX_LABELS, "labels", "For a numeric outcome, use rmse.")
    place = inputs.class_codes(found, classes, "y or predicted")
    return pd.DataFrame(
        np.bincount(place[truth] * size + place[guesses], minlength=size**2).reshape(size, size),
        index=pd.Index(classes, name="truth"),
        columns=pd.Index(classes, name="predicted"),
    )


def log_loss(y: Any, proba: Any, classes: Any = None) -> float:
    """The mean of −ln(probability given to the true class). `classes` names `proba`'s columns.

    A probability of 0 counts as 2.2e-16, so one confident mistake costs 36 rather than infinity.
    """
    truth, scores, _ = inputs.probability_pair(y, proba, classes)
    return float(scoring.log_loss(truth, _probabilities(scores)))


def brier(y: Any, proba: Any, positive: Any = None, classes: Any = None) -> float:
    """The mean squared error of the probability of `positive`.

    Given a column for every class, `positive` may be left out: two classes score alike, and the
    errors of three or more are added up.
    """
    if positive is None and np.ndim(proba) == 2 and np.shape(proba)[1] > 1:
        truth, scores, _ = inputs.probability_pair(y, proba, classes)
    else:
        truth, scores, _ = inputs.one_against_rest(y, proba, positive, classes, must_occur=False)
    return float(scoring.brier(truth, _probabilities(scores)))


def roc_auc(y: Any, proba: Any, average: str = "hand_till", classes: Any = None) -> float:
    """The chance that a row of a class outscores a row of another, ties counting half.

    "hand_till" averages over pairs of classes and "ovr" over each class against the rest. Classes
    absent from `y` are left out of the average.
    """
    check_values(average=average)
    truth, scores, _ = _roc_input(y, proba, classes)
    return float(scoring.roc_auc(truth, scores, average=average))


def average_precision(y: Any, proba: Any, positive: Any = None, classes: Any = None) -> float:
    """The precision at each `positive` row's own score, averaged. Guessing gives their share."""
    truth, scores, _ = inputs.one_against_rest(y, proba, positive, classes)
    return float(scoring.average_precision(truth, scores, positive=1))


def roc_curve(y: Any, proba: Any, classes: Any = None) -> pd.DataFrame:
    """Each class against the rest: the rates when a score >= `threshold` counts as that class.

    A curve runs from (0, 0), at an infinite threshold, to (1, 1). A single score gives its own
    class's curve alone, and a class absent from `y` has none.
    """
    truth, scores, classes = _roc_input(y, proba, classes)
    curves = []
    for code in [1] if np.ndim(proba) == 1 or np.shape(proba)[1] == 1 else np.unique(truth):
        thresholds, false, true = _flagged(truth == code, scores[:, code])
        rates = {"false_positive_rate": false / false[-1], "true_positive_rate": true / true[-1]}
        curves.append(pd.DataFrame({"class": classes[code], "threshold": thresholds} | rates))
    return pd.concat(curves, ignore_index=True)


def precision_recall_curve(
    y: Any, proba: Any, positive: Any = None, classes: Any = None
) -> pd.DataFrame:
    """`precision` and `recall` when a score >= `threshold` counts as `positive`, highest first."""
    truth, scores, label = inputs.one_against_rest(y, proba, positive, classes)
    thresholds, false, true = (part[1:] for part in _flagged(truth == 1, scores[:, 1]))
    rates = {"precision": true / (true + false), "recall": true / true[-1]}
    return pd.DataFrame({"class": label, "threshold": thresholds} | rates)


def calibration_curve(
    y: Any, proba: Any, positive: Any = None, classes: Any = None, bins: int = 10
) -> pd.DataFrame:
    """In bins of about equal `rows`: the mean probability `predicted`, and the share `observed`."""
    if not is_whole(bins) or bins < 1:
        raise ValueError(f"bins must be a whole number, at least 1, not {bins!r}.")
    truth, scores, label = inputs.one_against_rest(y, proba, positive, classes)
    predicted = _probabilities(scores)[:, 1]
    cuts = np.linspace(0, 1, min(bins, len(truth)) + 1)[1:-1] * 100
    which = np.percentile(np.sort(predicted), cuts).searchsorted(predicted)
    rows = np.bincount(which)
    chance, share = (np.bincount(which, v)[rows > 0] / rows[rows > 0] for v in (predicted, truth))
    found = {"predicted": chance, "observed": share, "rows": rows[rows > 0]}
    return pd.DataFrame({"class": label} | found)


def _flagged(sought: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each threshold from infinity down, and how many false and true positives reach it."""
    thresholds, step = np.unique(-scores, return_inverse=True)
    false, true = (
        np.bincount(step[rows] + 1, minlength=len(thresholds) + 1).cumsum()
        for rows in (~sought, sought)
    )
    return np.append(np.inf, -thresholds), false, true


def _seeking(formula: Any, y: Any, predicted: Any, positive: Any) -> float:
    truth, guesses, labels = label_codes(y, predicted)
    return float(formula(truth, guesses, positive=inputs.positive_code(positive, labels, truth)))


def _probabilities(scores: np.ndarray) -> np.ndarray:
    if scores.min() < 0 or abs(scores @ np.ones(scores.shape[1]) - 1).max() > 0.02:
        raise ValueError(
            "proba must hold probabilities: between 0 and 1, and summing to 1 in each row. "
            "Pass model.predict_proba(X)."
        )
    return scores


def _roc_input(y: Any, proba: Any, classes: Any) -> tuple[np.ndarray, np.ndarray, pd.Index]:
    truth, scores, classes = inputs.probability_pair(y, proba, classes)
    if truth.min() == truth.max():
        raise ValueError(
            f"y holds only one class ({listed(classes[truth[:1]])}), and ROC compares two. "
            "Score more rows, or split with strata=."
        )
    return truth, scores, classes
