"""What the checks on bagging and on forests share: marking a model of the student's own."""

from typing import Any

import numpy as np

import treelab as tl

TOO_GOOD = "Those predictions are too good to be true. Grow the trees on the training rows alone."
TOO_ROUGH = "That is well short of what an average can do. Use every tree, and predict `X_test`."


def judge_average(predicted: Any, truth: Any, library: np.ndarray) -> str | None:
    """Resamples are random, so the test error need only be near that of treelab's own model."""
    if np.shape(predicted) != np.shape(truth):
        return f"Give one prediction for each of the {len(truth)} test rows."
    ratio = tl.rmse(np.asarray(truth), np.asarray(predicted)) / tl.rmse(truth, library)
    return TOO_GOOD if ratio < 0.82 else TOO_ROUGH if ratio > 1.17 else None
