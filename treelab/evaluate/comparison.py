"""The final table: every model's test scores, with intervals, beside two baselines."""

from collections.abc import Mapping
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from treelab.evaluate import inputs
from treelab.evaluate.any_model import check_model, predictions, seeded
from treelab.evaluate.scoring import Metric, metric_for
from treelab.models import TreeClassifier, TreeRegressor, is_classifier
from treelab.models.linear import LinearClassifier, LinearRegressor
from treelab.models.parameters import as_seed, check_values
from treelab.models.training import Training
from treelab.models.tree import Tree
from treelab.waiting import progress_bar

TAILS = (0.025, 0.975)
RESAMPLES = 1_000


def compare(
    models: Mapping[str, Any],
    X_train: Any,
    y_train: Any,
    X_test: Any,
    y_test: Any,
    baseline: bool = True,
    random_state: int | None = 0,
    metric: Any = None,
    positive: Any = None,
) -> pd.DataFrame:
    """Fit a copy of each named model and score it on the test rows, with 95% intervals.

    `metric` is as in `tune`, or a list of such: by default `rmse`, or `roc_auc` and `accuracy`.
    Each has a `_low` and a `_high` column. The baselines are "constant", which always predicts the
    mean or the commonest class, and "linear". A model with no seed borrows `random_state`, and a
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
    for_classes, models = kinds.pop(), dict(models)
    constant = (TreeClassifier if for_classes else TreeRegressor)(max_depth=0)
    if baseline:
        models.setdefault("constant", constant)
        models.setdefault("linear", LinearClassifier() if for_classes else LinearRegressor())

    classes = Training.of_outcome(X_train, y_train, for_classes).schema.classes
    truth = inputs.truth_of(X_test, y_test, classes, "_test")
    if not isinstance(metric, list | tuple):
        metric = ["roc_auc", "accuracy"] if metric is None and for_classes else [metric]
    metrics = [metric_for(constant, each, truth, classes, positive) for each in metric]
    names = [each.name for each in metrics]
    if not names or len(set(names)) < len(names):
        raise ValueError(f"metric must list some metrics, each with its own name, not {names}.")

    rows, seed = [], as_seed(random_state)  # every model meets the same resamples
    with progress_bar(len(models), "Comparing") as tick:
        for model in models.values():
            fitted = seeded(model, seed)
            fitted.fit(X_train, y_train)
            fitted = fitted.pruned_like(model) if isinstance(model, Tree) else fitted
            found = {
                reads: predictions(fitted, X_test, classes, reads)
                for reads in {each.reads for each in metrics}
                if reads != "probabilities" or hasattr(fitted, "predict_proba")
            }
            rows.append([_interval(each, truth, found.get(each.reads), seed) for each in metrics])
            tick(1)
    columns = [name + end for name in names for end in ("", "_low", "_high")]
    index = pd.Index(list(models), name="model")
    return pd.DataFrame(np.reshape(rows, (len(rows), -1)), index, columns)


def wilson_interval(share: float, rows: int) -> tuple[float, float]:
    """A 95% interval for a proportion, which keeps its width even at 0 or 1."""
    weight = NormalDist().inv_cdf(TAILS[1]) ** 2 / rows
    centre = (share + weight / 2) / (1 + weight)
    reach = (weight * share * (1 - share) + weight**2 / 4) ** 0.5 / (1 + weight)
    return float(np.clip(centre - reach, 0, share)), float(np.clip(centre + reach, share, 1))


def _interval(metric: Metric, truth: np.ndarray, predicted: Any, seed: int) -> tuple[float, ...]:
    """The score, then its low and high ends."""
    if predicted is None or np.isnan(score := float(metric.score(truth, predicted))):
        return np.nan, np.nan, np.nan
    if metric.name == "accuracy" and metric.higher_is_better:
        return score, *wilson_interval(score, len(truth))
    return score, *np.nanquantile(metric.bootstrap(truth, predicted, RESAMPLES, seed), TAILS)
