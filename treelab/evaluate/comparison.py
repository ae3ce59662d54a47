"""The final table: every model's test scores, with intervals, beside a linear baseline."""

from collections.abc import Mapping
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from treelab.engine.arrays import BATCH_CELLS
from treelab.evaluate import inputs
from treelab.evaluate.any_model import check_model, seeded
from treelab.evaluate.metrics import METRICS, accuracy
from treelab.models import is_classifier, outcomes
from treelab.models.checks import check_paired
from treelab.models.linear import LinearClassifier, LinearRegressor
from treelab.models.parameters import as_seed, check_values
from treelab.models.tree import Tree
from treelab.waiting import progress_bar

TAILS = (0.025, 0.975)
RESAMPLES = 1_000

Interval = tuple[float, float, float]  # the score, then its low and high ends


def compare(
    models: Mapping[str, Any],
    X_train: Any,
    y_train: Any,
    X_test: Any,
    y_test: Any,
    baseline: bool = True,
    random_state: int | None = 0,
) -> pd.DataFrame:
    """Fit a copy of each named model and score it on the test rows, with 95% intervals.

    The scores are `rmse`, or `accuracy` and `roc_auc`; each has a `_low` and a `_high` column.
    The last row, "linear", is the baseline. A model with no seed borrows `random_state`, and a
    pruned tree is pruned again.
    """
    if not isinstance(models, Mapping) or not models:
        raise ValueError('models must be a dict of names and models: {"tree": tl.TreeRegressor()}.')
    for name, model in models.items():
        check_model(model, repr(name), needs="get_params")
    check_values(random_state=random_state)
    kinds = {is_classifier(model) for model in models.values()}
    if len(kinds) > 1:
        raise ValueError("models mixes classifiers and regressors. Compare one kind at a time.")
    for_classes = kinds.pop()
    check_paired(X_test, y_test, "X_test", "y_test")
    truth = outcomes.as_array(y_test, "y_test")
    if for_classes:  # refuse a class that no model will know, before the time is spent
        inputs.class_codes(
            truth, inputs.sorted_labels(outcomes.as_array(y_train, "y_train")), "y_test"
        )
    models = dict(models)
    if baseline:
        models.setdefault("linear", LinearClassifier() if for_classes else LinearRegressor())

    rows = []
    seed = as_seed(random_state)  # every model meets the same resamples
    with progress_bar(len(models), "Comparing") as advance:
        for model in models.values():
            fitted = seeded(model, seed)
            fitted.fit(X_train, y_train)
            if isinstance(model, Tree):
                fitted = fitted.pruned_like(model)
            scores = (_class_scores if for_classes else _number_scores)(fitted, X_test, truth, seed)
            rows.append(
                {
                    metric + end: value
                    for metric, interval in scores.items()
                    for end, value in zip(("", "_low", "_high"), interval, strict=True)
                }
            )
            advance(1)
    return pd.DataFrame(rows, index=pd.Index(list(models), name="model"))


def wilson_interval(share: float, rows: int) -> tuple[float, float]:
    """A 95% interval for a proportion, which keeps its width even at 0 or 1."""
    weight = NormalDist().inv_cdf(TAILS[1]) ** 2 / rows
    centre = (share + weight / 2) / (1 + weight)
    reach = (weight * share * (1 - share) + weight**2 / 4) ** 0.5 / (1 + weight)
    return float(np.clip(centre - reach, 0, share)), float(np.clip(centre + reach, share, 1))


def _number_scores(model: Any, X: Any, y: np.ndarray, seed: int) -> dict[str, Interval]:
    truth, predicted = outcomes.number_pair(y, model.predict(X))
    # Residuals score against zero as predictions do against the truth, and make one stratum.
    return {"rmse": _bootstrap("rmse", np.zeros(len(y), dtype=int), predicted - truth, seed)}


def _class_scores(model: Any, X: Any, y: np.ndarray, seed: int) -> dict[str, Interval]:
    share = accuracy(y, model.predict(X))
    auc: Interval = (np.nan, np.nan, np.nan)
    if hasattr(model, "predict_proba"):
        truth, proba, _ = inputs.probability_pair(y, model.predict_proba(X), model.classes_)
        auc = _bootstrap("roc_auc", truth, proba, seed)
    return {"accuracy": (share, *wilson_interval(share, len(y))), "roc_auc": auc}


def _bootstrap(metric: str, truth: np.ndarray, predictions: np.ndarray, seed: int) -> Interval:
    """A percentile interval. Each row is redrawn from its own class, so the truth never changes."""
    score, rng = METRICS[metric].score, np.random.default_rng(seed)
    by_class, sizes = np.argsort(truth, kind="stable"), np.bincount(truth)
    starts = sizes.cumsum() - sizes
    per_batch = max(1, BATCH_CELLS // len(truth))
    scores = []
    for done in range(0, RESAMPLES, per_batch):
        shares = rng.random((min(per_batch, RESAMPLES - done), len(truth)))
        rows = by_class[starts[truth] + (shares * sizes[truth]).astype(int)]
        scores.append(score(truth, predictions[rows]))
    low, high = np.quantile(np.concatenate(scores), TAILS)
    return float(score(truth, predictions)), low, high
