"""What the checks on bagging and on forests share: marking answers that are random."""

from collections.abc import Callable
from typing import Any

import numpy as np

import treelab as tl

NO_REPEATS = "No row appears twice, so this only shuffles the data. Draw with replacement."
WRONG_SIZE = "A resample has exactly as many rows as the data, repeats included."
OFF_THE_END = "Positions are whole numbers from 0 to `n - 1`."
NEVER_DRAWN = "The first or the last row is never drawn. `rng.integers(n)` gives 0 to `n - 1`."
UNEVEN = "Some rows are drawn more often than others. Give each the same chance in every draw."
ONE_RESAMPLE = "Every resample is the same. Draw a new one each time, from the `rng` given."
OTHER_RANDOMNESS = "Draw from the `rng` that you are given, so that a seed repeats the result."
TOO_GOOD = "Those predictions are too good to be true. Grow the trees on the training rows alone."
TOO_ROUGH = (
    "Those are further from the average of many such trees than chance can explain. Use the "
    "settings asked for and every tree, and predict `X_test`."
)


def is_unlikely(counts: Any, trials: int, chance: float) -> bool:
    """Whether a count is over five standard deviations out: about once in a million by luck."""
    spread = np.sqrt(trials * chance * (1 - chance))
    return bool(np.any(abs(counts - trials * chance) > 5 * spread + 1))


def judge_resamples(samples: Any, n: int) -> str | None:
    """A fault is reported only when there are draws enough to rule out luck."""
    if any(np.shape(rows) != (n,) for rows in samples):
        return WRONG_SIZE
    samples = np.array(samples)
    if samples.dtype.kind not in "iu" or samples.min() < 0 or samples.max() >= n:
        return OFF_THE_END
    counts = np.array([np.bincount(rows, minlength=n) for rows in samples])
    if n > 2 and samples.size >= 40 and counts.all():
        return NO_REPEATS
    if n > 2 and samples[1:].size >= 20 and (samples == samples[0]).all():
        return ONE_RESAMPLE
    if len(samples) < 25:
        return None
    if not counts[:, [0, -1]].any(axis=0).all():
        return NEVER_DRAWN
    left_out = (counts == 0).sum(), samples.size, (1 - 1 / n) ** n
    uneven = is_unlikely(counts.sum(axis=0), samples.size, 1 / n) or is_unlikely(*left_out)
    return UNEVEN if uneven else None


def judge_seeding(draw: Callable[[np.random.Generator], Any]) -> str | None:
    first, again = (draw(np.random.default_rng(0)) for _ in range(2))
    return None if np.array_equal(first, again) else OTHER_RANDOMNESS


def judge_average(predicted: Any, truth: Any, members: np.ndarray, B: int) -> str | None:
    """An average of B random trees strays from that of many by about their spread over √B.

    In 3,000 tries each, right answers strayed at most 1.62 times that, and two trees at least 2.
    """
    if np.shape(predicted) != np.shape(truth):
        return f"Give one prediction for each of the {len(truth)} test rows."
    predicted, truth, average = np.asarray(predicted, float), np.asarray(truth), members.mean(0)
    by_chance = np.sqrt(members.var(axis=0).mean() * (1 / B + 1 / len(members)))
    if np.sqrt(np.mean((predicted - average) ** 2)) < 1.85 * by_chance:
        return None
    is_too_good = np.mean((predicted - truth) ** 2) < (0.82 * tl.rmse(truth, average)) ** 2
    return TOO_GOOD if is_too_good else TOO_ROUGH
