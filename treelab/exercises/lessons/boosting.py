"""The exercises of lesson 8."""

from typing import Any

import numpy as np
import pandas as pd

import treelab as tl
from treelab.exercises import Lesson
from treelab.exercises.lessons._inputs import numbers, table, up_to

lesson = Lesson("08_boosting", "Boosting")

NO_RATE = "The learning rate is missing. Add only `learning_rate` times the tree's prediction."
STUMPS = "The tree is always a stump. Give it `max_depth=d`."
STALE = "The residuals are never updated, so every tree is the same. Work them out in each round."


def toy() -> tuple[pd.DataFrame, np.ndarray]:
    return pd.DataFrame({"x": [1.0, 2, 3, 4]}), np.array([1.0, 3, 8, 16])


def any_step(rng: np.random.Generator, n: int) -> tuple[Any, ...]:
    """The outcomes may be whole numbers, as counts are."""
    y = numbers(rng, n).astype(rng.choice(["float", "float", "int"]))
    rate = float(rng.choice([0.01, 0.1, 0.25, 0.5, 1]))
    return table(rng, n, most=3), y, numbers(rng, n), up_to(rng, 3), rate


def fitted(X: pd.DataFrame, target: np.ndarray, d: int | None) -> np.ndarray:
    return tl.TreeRegressor(max_depth=d).fit(X, target).predict(X)


lesson.value(
    "second_round",
    [3.75, 3.75, 7.25, 13.25],
    title="the second round, by hand",
    mistakes={
        "That adds the whole stump. Add half of it.": [2, 2, 9, 15],
        "That uses the first stump again. The new residuals call for another cut.": [4, 4, 4, 16],
        "That is the stump alone. Add half of it to the predictions.": [-3.5, -3.5, 3.5, 3.5],
        "That is half the stump. Now add it to `prediction`.": [-1.75, -1.75, 1.75, 1.75],
        "That drops the first round. Add to `prediction`, not `start`.": [5.25, 5.25, 8.75, 8.75],
        "That keeps the first stump's cut. Another now gains more.": [4.75, 4.75, 4.75, 13.75],
        "That adds half of each residual. A stump has two values.": [3.25, 4.25, 6.75, 13.75],
    },
    hints=[
        "The residuals are −4.5, −2.5, 2.5 and 4.5. Which cut parts them best?",
        "Cut between x = 2 and x = 3. The stump predicts each side's mean residual.",
    ],
    takeaway="Two stumps made three levels: the sum is richer than its parts.",
)


def boost_step(X: Any, y: Any, predicted: Any, d: int, learning_rate: float) -> np.ndarray:
    return predicted + learning_rate * fitted(X, y - predicted, d)


lesson.function(
    "boost_step",
    boost_step,
    title="one step",
    cases=lambda rng: [(*toy(), np.array([5.5, 5.5, 5.5, 11.5]), d, 0.5) for d in (1, 2)],
    draw=any_step,
    draws=24,
    mistakes={
        NO_RATE: lambda X, y, f, d, rate: f + fitted(X, y - f, d),
        "The tree is fitted to `y`. Fit it to the residuals, `y - predicted`.": (
            lambda X, y, f, d, rate: f + rate * fitted(X, y, d)
        ),
        "This steps away from the data. A residual is `y - predicted`, in that order.": (
            lambda X, y, f, d, rate: f + rate * fitted(X, f - y, d)
        ),
        "That is the step alone. Add it to `predicted`.": (
            lambda X, y, f, d, rate: rate * fitted(X, y - f, d)
        ),
        "Those are the first round's residuals. Use `y - predicted`.": (
            lambda X, y, f, d, rate: f + rate * fitted(X, y - y.mean(), d)
        ),
        "The step is always a half. Use `learning_rate`.": (
            lambda X, y, f, d, rate: boost_step(X, y, f, d, 0.5)
        ),
        STUMPS: lambda X, y, f, d, rate: boost_step(X, y, f, 1, rate),
        "The tree has no limit on its depth. Give it `max_depth=d`.": (
            lambda X, y, f, d, rate: f + rate * fitted(X, y - f, None)
        ),
    },
    hints=[
        "Three lines: the residuals, a tree fitted to them, and the new predictions.",
        "`tl.TreeRegressor(max_depth=d).fit(X, residuals).predict(X)` is the tree's correction.",
    ],
    takeaway="That is all of boosting. The rest is a loop.",
)


def boost(X: Any, y: Any, X_new: Any, B: int, d: int, learning_rate: float) -> np.ndarray:
    model = tl.BoostingRegressor(n_estimators=B, max_depth=d, learning_rate=learning_rate)
    return model.fit(X, y).predict(X_new)


def boost_one_tree_again(X: Any, y: Any, X_new: Any, B: int, d: int, rate: float) -> np.ndarray:
    return y.mean() + B * (boost(X, y, X_new, 1, d, rate) - y.mean())


def boost_from_zero(X: Any, y: Any, X_new: Any, B: int, d: int, rate: float) -> np.ndarray:
    """Each round makes up a share `rate` of whatever part of the mean is still missing."""
    return boost(X, y, X_new, B, d, rate) - y.mean() * (1 - rate) ** B


def last_step(X: Any, y: Any, X_new: Any, B: int, d: int, rate: float) -> np.ndarray:
    before = boost(X, y, X_new, B - 1, d, rate) if B > 1 else y.mean()
    return boost(X, y, X_new, B, d, rate) - before


def any_boosting(rng: np.random.Generator, n: int) -> tuple[Any, ...]:
    X, y, _, d, rate = any_step(rng, n)
    return X, y, X.iloc[: up_to(rng, n)] + 0.0123, up_to(rng, 5), d, rate


lesson.function(
    "boost",
    boost,
    title="the loop",
    cases=lambda rng: [(*toy(), pd.DataFrame({"x": [0.0, 3.2, 9]}), B, 1, 0.5) for B in (2, 3)],
    draw=any_boosting,
    draws=12,
    mistakes={
        STALE: boost_one_tree_again,
        NO_RATE: lambda X, y, X_new, B, d, rate: boost(X, y, X_new, B, d, 1),
        "The starting value is missing. Predictions for new rows begin at `y.mean()` too.": (
            lambda X, y, *rest: boost(X, y, *rest) - y.mean()
        ),
        "That starts from 0, as some textbooks do. Start both sets of predictions at the mean.": (
            boost_from_zero
        ),
        STUMPS: lambda X, y, X_new, B, d, rate: boost(X, y, X_new, B, 1, rate),
        "`new` never changes. Add each tree's step for `X_new` to it.": (
            lambda X, y, X_new, *rest: np.full(len(X_new), y.mean())
        ),
        "That is the last step alone. Add each step to `new`, rather than replace it.": last_step,
        "The steps added to `new` need the learning rate too.": (
            lambda X, y, X_new, B, d, rate: (
                y.mean() + (boost(X, y, X_new, B, d, rate) - y.mean()) / rate
            )
        ),
        "That is one round too few. Grow B trees.": (
            lambda X, y, X_new, B, d, rate: boost(X, y, X_new, B - 1, d, rate)
        ),
        "Those are predictions for `X`. Keep a second running total, for `X_new`.": (
            lambda X, y, X_new, *rest: boost(X, y, X, *rest)
        ),
    },
    hints=[
        "In each round, fit one tree to `X` and the residuals, as in `boost_step`.",
        "Add its shrunken predictions for `X` to `predicted`, and those for `X_new` to `new`.",
    ],
    takeaway="Your loop gives the same predictions as `tl.BoostingRegressor`.",
)

lesson.question(
    "many_rounds",
    title="a thousand trees",
    correct="b",
    explanations={
        "It levels off for both.": (
            "A forest's error does, as it averages. Boosting's trees are added, not averaged."
        ),
        "It rises for boosting, and levels off for the forest.": (
            "Boosting's later trees fit noise. A forest's later trees only steady an average."
        ),
        "It rises for both, as both have more parameters.": (
            "Each forest tree is grown alone, so more of them cannot make the fit more flexible."
        ),
        "It rises for the forest, whose trees are deep, and falls for boosting.": (
            "Small trees are weak one by one, but a thousand of them can fit almost anything."
        ),
    },
)
lesson.question(
    "smaller_steps",
    title="smaller steps",
    correct="c",
    explanations={
        "About 3.": "Shorter steps cover less ground, so fewer of them cannot be enough.",
        "Still about 30.": (
            "Set λ to 0.01 and look at the error at B = 30: the model has hardly started."
        ),
        "About 300.": (
            "The product B × λ is roughly the distance travelled, and the best distance holds."
        ),
        "It never finishes: with steps so small, test error falls for ever.": (
            "Small steps put overfitting off, but they still get there. Try it in the explorer."
        ),
    },
)


def errors_by_round(stages: np.ndarray, y: np.ndarray) -> np.ndarray:
    return ((stages - y) ** 2).mean(axis=1)


def best_rounds(stages: np.ndarray, y: np.ndarray) -> int:
    return int(errors_by_round(stages, y).argmin()) + 1


def first_dip(stages: np.ndarray, y: np.ndarray) -> int:
    return int(np.argmax(np.diff(errors_by_round(stages, y), append=np.inf) > 0)) + 1


lesson.function(
    "best_rounds",
    best_rounds,
    title="choosing B",
    cases=lambda rng: [
        (np.array([[3.0, 3], [2, 4], [0, 7]]), np.array([2.0, 5])),
        (np.array([[4.0, 4], [2, 2], [3, 3], [1, 0], [2, -2]]), np.zeros(2)),
    ],
    draw=lambda rng, n: (rng.normal(size=(n, 4)).round(3), rng.normal(size=4).round(3)),
    mistakes={
        "Row 0 holds the predictions of one tree, so B is the position plus 1.": (
            lambda stages, y: best_rounds(stages, y) - 1
        ),
        "That is the first dip. The curve is bumpy, and may fall further later on.": first_dip,
        "Average over the penguins, `axis=1`, to get one error for each round.": (
            lambda stages, y: ((stages - y) ** 2).mean(axis=0).argmin() + 1
        ),
        "That ranks the rounds by absolute error. The RMSE squares each error first.": (
            lambda stages, y: abs(stages - y).mean(axis=1).argmin() + 1
        ),
        "That is the least error. Return the B at which it is reached.": (
            lambda stages, y: errors_by_round(stages, y).min() ** 0.5
        ),
    },
    hints=["Work out one error for each row of `stages`.", "`np.argmin` counts from 0."],
    takeaway="One fit of many trees is enough to try every smaller B.",
)

lesson.question(
    "stumps_add_up",
    title="a sum of stumps",
    correct="a",
    explanations={
        "The same shape, at most shifted up or down.": (
            "A stump asks about the hour or the kind of day, never both, so their effects add."
        ),
        "Two peaks for working days, and one broad hump for days off.": (
            "A second shape needs a question about the hour inside a question about the day."
        ),
        "Two straight lines.": (
            "The model is not linear: many stumps can build any shape along one predictor."
        ),
    },
)


def log_loss_residuals(y: np.ndarray, score: np.ndarray) -> np.ndarray:
    return y - 1 / (1 + np.exp(-score))


lesson.function(
    "log_loss_residuals",
    log_loss_residuals,
    title="the gradient of the log loss",
    optional=True,
    cases=lambda rng: [
        (np.array([1, 0]), np.array([0.0, 0])),
        (np.array([1, 1, 0]), np.array([2.0, -2, 2])),
    ],
    draw=lambda rng, n: (rng.integers(2, size=n), rng.normal(0, 4, n).round(2)),
    mistakes={
        "That is the gradient, which points uphill. Boosting follows its negative.": (
            lambda y, score: -log_loss_residuals(y, score)
        ),
        "That is the residual for squared error. First turn the score into a probability.": (
            lambda y, score: y - score
        ),
        "Check the sign in the exponent: a large score must give a probability near 1.": (
            lambda y, score: log_loss_residuals(y, -score)
        ),
        "Use the probability, not the predicted class: a hesitant right answer can improve.": (
            lambda y, score: y - (score > 0)
        ),
    },
    hints=[
        "The derivative of ln(1 + e^f) is e^f / (1 + e^f). You have seen that fraction before.",
        "It is p, so the derivative of the loss is p − y. Now change the sign.",
    ],
    takeaway="The negative gradient is y − p: a residual again, on the scale of probability.",
)
lesson.question(
    "absolute_loss",
    title="another loss",
    correct="d",
    explanations={
        "The residuals, as boosting always fits residuals.": (
            "Plain residuals are the negative gradient of squared error, and of no other loss."
        ),
        "The absolute values of the residuals.": (
            "That is the loss itself. It has no sign, so it cannot say which way to move."
        ),
        "The squares of the residuals.": (
            "Squaring would lose the direction too, and give outliers even more say."
        ),
        "The signs of the residuals.": (
            "The slope of |y − f| is ±1, so a wild outlier pulls no harder than any other row."
        ),
    },
)
lesson.reading(
    "boosting_or_forest",
    title="which would you use?",
    optional=True,
    asks="A colleague has a new table and an afternoon. In a few sentences, when would you "
    "suggest a forest, and when boosting? Use what you saw in this lesson.",
    covers=[
        "Boosting won on concrete, but only with enough trees; on the penguins it was close.",
        "A forest needs little tuning, and more trees do it no harm.",
        "Boosting needs B, d and λ chosen on held-out rows, as it can underfit or overfit.",
    ],
)
