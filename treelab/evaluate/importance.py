"""How much worse does a model do when one predictor is shuffled?"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from treelab import limits
from treelab.evaluate import metrics
from treelab.evaluate.any_model import check_model
from treelab.models import is_classifier
from treelab.models.checks import check_paired
from treelab.models.columns import as_frame
from treelab.models.parameters import check_values
from treelab.waiting import progress_bar

CELLS_PER_BATCH = 1_000_000


def permutation_importance(
    model: Any, X: Any, y: Any, metric: Any = None, repeats: int = 5, random_state: int | None = 0
) -> pd.DataFrame:
    """Each predictor's `importance` and its `std_error` over the shuffles, the greatest first.

    Importance is how much the score worsens, in the score's units. Use held-out rows. `metric` is a
    name ("rmse" by default, or "accuracy" for a classifier) or a function `loss(y, predicted)`.
    """
    check_model(model, "model", needs="predict")
    check_values(repeats=repeats, random_state=random_state)
    limits.check_limit(repeats, limits.MAX_REPEATS, "repeats", "Five or ten are usually enough.")
    has_names = isinstance(X, pd.DataFrame | pd.Series)
    table = pd.DataFrame(X) if has_names else as_frame(X)
    check_paired(X, y, "X", "y")
    width = table.shape[1]
    predict, loss = _predict_and_loss(model, metric, y)
    unshuffled = loss(y, predict(X))

    rng = np.random.default_rng(random_state)
    columns = np.repeat(np.arange(width), repeats)  # the one to shuffle in each copy of the table
    per_batch = max(1, CELLS_PER_BATCH // table.size)
    losses = []
    with progress_bar(len(columns), "Shuffling") as advance:
        for start in range(0, len(columns), per_batch):
            batch = columns[start : start + per_batch]
            copies = _shuffled_copies(table, batch, rng)
            predicted = predict(copies if has_names else copies.to_numpy())
            losses += [loss(y, part) for part in np.split(np.asarray(predicted), len(batch))]
            advance(len(batch))

    rises = pd.DataFrame(np.reshape(losses, (width, repeats)) - unshuffled)
    result = pd.DataFrame({"importance": rises.mean(axis=1), "std_error": rises.sem(axis=1)})
    result.index = table.columns.rename("predictor")
    return result.sort_values("importance", ascending=False, kind="stable")


def _shuffled_copies(
    table: pd.DataFrame, columns: np.ndarray, rng: np.random.Generator
) -> pd.DataFrame:
    """Copies of the table, stacked for one call of predict, each with one column shuffled."""
    in_order = np.tile(np.arange(len(table)), (len(columns), 1))
    copies = table.take(in_order.ravel()).reset_index(drop=True)
    for column in np.unique(columns).tolist():
        rows = in_order.copy()
        rows[columns == column] = rng.permuted(rows[columns == column], axis=1)
        copies.isetitem(column, table.iloc[:, column].take(rows.ravel()).reset_index(drop=True))
    return copies


def _predict_and_loss(
    model: Any, metric: Any, y: Any
) -> tuple[Callable[..., Any], Callable[..., float]]:
    """The method that the metric needs, and the metric turned so that lower is better."""
    if metric is None:
        metric = "accuracy" if is_classifier(model) else "rmse"
    name = metrics.name_of(metric, model, y)
    if name is None:
        return model.predict, metric
    losses: dict[str, Callable[..., float]] = {
        "rmse": metrics.rmse,
        "mse": lambda y, predicted: metrics.rmse(y, predicted) ** 2,
        "accuracy": lambda y, predicted: -metrics.accuracy(y, predicted),
        "log_loss": lambda y, proba: metrics.log_loss(y, proba, classes=model.classes_),
        "roc_auc": lambda y, proba: -metrics.roc_auc(y, proba, classes=model.classes_),
    }
    return model.predict_proba if name in metrics.NEED_PROBABILITIES else model.predict, losses[
        name
    ]
