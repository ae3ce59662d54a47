"""How good are these predictions? The truth always comes first.

The public functions check their input and call the cores below them. A core scores many candidates
at once: the truth is (n,) numbers or class codes, the predictions are (..., n) numbers or
(..., n, K) probabilities, and the result is (...).
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from treelab import limits
from treelab.evaluate import inputs
from treelab.evaluate.any_model import check_probabilities
from treelab.models import is_classifier, outcomes
from treelab.models.checks import listed
from treelab.models.parameters import check_values


def rmse(y: Any, predicted: Any) -> float:
    """The root of the mean squared error, in the units of `y`."""
    return float(_rmse(*outcomes.number_pair(y, predicted)))


def accuracy(y: Any, predicted: Any) -> float:
    """The share of labels predicted correctly."""
    truth, guesses = outcomes.label_pair(y, predicted)
    return float(np.mean(truth == guesses))


def confusion_matrix(y: Any, predicted: Any, classes: Any = None) -> pd.DataFrame:
    """Counts, with a row for each true class and a column for each predicted one."""
    truth, guesses = outcomes.label_pair(y, predicted)
    if classes is None:
        classes = inputs.sorted_labels(np.concatenate([truth, guesses]))
    size = len(classes)
    limits.check_limit(size, limits.MAX_LABELS, "labels", "For a numeric outcome, use rmse.")
    rows = inputs.class_codes(truth, classes)
    columns = inputs.class_codes(guesses, classes, "predicted")
    return pd.DataFrame(
        np.bincount(rows * size + columns, minlength=size**2).reshape(size, size),
        index=pd.Index(classes, name="truth"),
        columns=pd.Index(classes, name="predicted"),
    )


def log_loss(y: Any, proba: Any, classes: Any = None) -> float:
    """The mean of −ln(probability given to the true class). `classes` names `proba`'s columns.

    A probability of 0 counts as 2.2e-16, so one confident mistake costs 36 rather than infinity.
    """
    truth, probabilities, _ = inputs.probability_pair(y, proba, classes)
    if probabilities.min() < 0 or not np.allclose(probabilities.sum(axis=1), 1, atol=0.02):
        raise ValueError(
            "proba must hold probabilities: between 0 and 1, and summing to 1 in each row. "
            "Pass model.predict_proba(X)."
        )
    return float(_log_loss(truth, probabilities))


def roc_auc(y: Any, proba: Any, average: str = "hand_till", classes: Any = None) -> float:
    """The chance that a row of a class outscores a row of another, ties counting half.

    `proba` has a column per class, named by `classes` (by default the sorted labels of `y`), or is
    one score for the second of two classes. "hand_till" averages over pairs of classes and "ovr"
    over each class against the rest. Classes absent from `y` are left out of the average.
    """
    check_values(average=average)
    truth, scores, _ = _roc_input(y, proba, classes)
    return float(_roc_auc(truth, scores, average))


def roc_curve(y: Any, proba: Any, classes: Any = None) -> pd.DataFrame:
    """Each class against the rest: the rates when a score >= `threshold` counts as that class.

    A curve runs from (0, 0), at an infinite threshold, to (1, 1). A single score gives the second
    class's curve alone, and a class absent from `y` has none.
    """
    truth, scores, classes = _roc_input(y, proba, classes)
    curves = []
    for code in [1] if np.size(proba) == len(truth) else np.unique(truth):
        thresholds, step = np.unique(-scores[:, code], return_inverse=True)
        false, true = (
            np.bincount(step[rows] + 1, minlength=len(thresholds) + 1).cumsum() / rows.sum()
            for rows in (truth != code, truth == code)
        )
        curve = {"class": classes[code], "threshold": np.append(np.inf, -thresholds)}
        curves.append(
            pd.DataFrame(curve | {"false_positive_rate": false, "true_positive_rate": true})
        )
    return pd.concat(curves, ignore_index=True)


def _roc_input(y: Any, proba: Any, classes: Any) -> tuple[np.ndarray, np.ndarray, pd.Index]:
    if len(labels := pd.unique(outcomes.as_array(y, "y"))) < 2:
        raise ValueError(
            f"y holds only one class ({listed(labels)}), and ROC compares two. "
            "Score more rows, or split with strata=."
        )
    return inputs.probability_pair(y, proba, classes)


def _mse(truth: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    return np.mean((predictions - truth) ** 2, axis=-1)


def _rmse(truth: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    return np.sqrt(_mse(truth, predictions))


def _accuracy(truth: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    return np.mean(probabilities.argmax(axis=-1) == truth, axis=-1)


def _log_loss(truth: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    of_true_class = probabilities[..., np.arange(len(truth)), truth]
    return np.mean(-np.log(np.maximum(of_true_class, np.finfo(float).eps)), axis=-1)


def _roc_auc(truth: np.ndarray, scores: np.ndarray, average: str = "hand_till") -> np.ndarray:
    sizes = np.bincount(truth)
    present = np.flatnonzero(sizes)
    if len(present) < 2:
        return np.full(scores.shape[:-2], np.nan)
    areas = []
    # Of two columns, the first says nothing that the second does not.
    for code in [1] if scores.shape[-1] == 2 else present:
        # The averages differ only in their rivals: every other class alike, or every other row.
        rivals = (truth != code) / (sizes[truth] if average == "hand_till" else 1)
        areas.append(_chance_of_winning(scores[..., code], truth == code, rivals))
    return np.mean(areas, axis=0)


def _chance_of_winning(scores: np.ndarray, members: np.ndarray, rivals: np.ndarray) -> np.ndarray:
    """How often one of `members` (a mask) outscores a row drawn with the weights `rivals`."""
    order = np.argsort(-scores, axis=-1)
    ranked = np.take_along_axis(scores, order, axis=-1)
    is_member = members[order]
    so_far = is_member.cumsum(axis=-1)
    # Count the members before each run of equal scores, and up to its end. The mean of the two
    # gives ties half, whichever way the sort ordered them.
    starts = np.ones(scores.shape, dtype=bool)
    starts[..., 1:] = ranked[..., 1:] != ranked[..., :-1]
    above = np.maximum.accumulate(np.where(starts, so_far - is_member, 0), axis=-1)
    at_ends = np.where(np.roll(starts, -1, axis=-1), so_far, len(members))
    level_or_above = np.minimum.accumulate(at_ends[..., ::-1], axis=-1)[..., ::-1]
    wins = ((above + level_or_above) * rivals[order]).sum(axis=-1) / 2
    return np.minimum(wins / (members.sum() * rivals.sum()), 1)


@dataclass(frozen=True)
class Metric:
    """A core, and what a search needs to know about it."""

    score: Callable[[np.ndarray, np.ndarray], np.ndarray]
    higher_is_better: bool
    for_classes: bool


METRICS: dict[str, Metric] = {
    "rmse": Metric(_rmse, higher_is_better=False, for_classes=False),
    "mse": Metric(_mse, higher_is_better=False, for_classes=False),
    "accuracy": Metric(_accuracy, higher_is_better=True, for_classes=True),
    "log_loss": Metric(_log_loss, higher_is_better=False, for_classes=True),
    "roc_auc": Metric(_roc_auc, higher_is_better=True, for_classes=True),
}
NEED_PROBABILITIES = ("log_loss", "roc_auc")


def metric_named(name: str, for_classes: bool) -> Metric:
    """Look up a metric, refusing one that does not suit the kind of model."""
    suitable = [key for key, metric in METRICS.items() if metric.for_classes == for_classes]
    if name not in suitable:
        kind = "a classifier" if for_classes else "a regressor"
        raise ValueError(f"metric must be one of {listed(suitable)} for {kind}, not {name!r}.")
    return METRICS[name]


def name_of(metric: Any, model: Any, y: Any) -> str | None:
    """The name of a metric that suits the model, or None for a user's own loss."""
    if metric in (rmse, accuracy, log_loss, roc_auc):
        metric = metric.__name__
    if callable(metric):
        _check_is_loss(metric, y)
        return None
    metric_named(metric, is_classifier(model))
    if metric in NEED_PROBABILITIES:
        check_probabilities(model, metric, 'Use metric="accuracy".')
    return metric


def _check_is_loss(loss: Callable[..., Any], y: Any) -> None:
    """Minimising a score, such as R², would choose the worst model without a word."""
    truth = outcomes.as_array(y, "y")
    perfect, blind = loss(y, truth), loss(y, np.random.default_rng(0).permutation(truth))
    if np.ndim(perfect) or perfect is None:
        raise ValueError("metric must return one number, such as the mean of each row's loss.")
    if perfect > blind:
        raise ValueError(
            "metric must be a loss, where lower is better, but this one is higher for the true "
            "outcomes than for shuffled ones. Use lambda y, predicted: -score(y, predicted)."
        )
