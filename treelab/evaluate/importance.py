"""How much worse does a model do when one predictor is shuffled?"""

from collections.abc import Callable
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from treelab import limits
from treelab.evaluate import metrics
from treelab.evaluate.any_model import check_model
from treelab.models import TreeModel, is_classifier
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

    # A column that no tree splits on needs no predictions. Its shuffles are drawn all the same,
    # so that every model meets the same ones.
    matters = _splits_on(model, X) if isinstance(model, TreeModel) else np.ones(width, bool)
    rng = np.random.default_rng(random_state)
    shuffles = ((j, rng.permutation(len(table))) for j in np.repeat(range(width), repeats).tolist())
    wanted = (shuffle for shuffle in shuffles if matters[shuffle[0]])
    losses = []
    with progress_bar(int(matters.sum()) * repeats, "Shuffling") as advance:
        while batch := list(islice(wanted, max(1, CELLS_PER_BATCH // table.size))):
            copies = _shuffled_copies(table, batch)
            predicted = predict(copies if has_names else copies.to_numpy())
            losses += [loss(y, part) for part in np.split(np.asarray(predicted), len(batch))]
            advance(len(batch))

    rises = pd.DataFrame(np.zeros((width, repeats)))
    rises[matters] = np.reshape(losses, (-1, repeats)) - unshuffled
    result = pd.DataFrame({"importance": rises.mean(axis=1), "std_error": rises.sem(axis=1)})
    result.index = table.columns.rename("predictor")
    return result.sort_values("importance", ascending=False, kind="stable")


def _splits_on(model: TreeModel, X: Any) -> np.ndarray:
    """Whether any tree splits on each column of `X`."""
    used = model.fitted_.splits_on()
    if model.fitted_.schema.by_name and isinstance(X, pd.DataFrame | pd.Series):
        return as_frame(X).columns.isin(model.feature_names_in_[used])
    return used


def _shuffled_copies(table: pd.DataFrame, shuffles: list[tuple[int, np.ndarray]]) -> pd.DataFrame:
    """Copies of the table, stacked for one call of predict, each with one column reordered."""
    columns, orders = map(np.array, zip(*shuffles, strict=True))
    in_order = np.arange(len(table))
    copies = table.take(np.tile(in_order, len(columns))).reset_index(drop=True)
    for column in np.unique(columns).tolist():
        rows = np.where((columns == column)[:, None], orders, in_order)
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
