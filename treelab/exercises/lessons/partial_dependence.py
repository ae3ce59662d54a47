"""Lesson 5: reading a model through its predictions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from treelab.exercises import Lesson
from treelab.exercises.lessons._inputs import numbers, one_of, table, up_to

lesson = Lesson("05_partial_dependence", "Partial dependence")

lesson.question(
    "surface_shape",
    title="the shape of a tree",
    correct="c",
    explanations={
        "One tilted plane.": (
            "A plane is what linear regression fits. What does a tree predict within one leaf?"
        ),
        "Six tilted pieces that meet smoothly at their edges.": (
            "Nothing makes neighbouring leaves agree at their border, and no leaf has a slope."
        ),
        "Six level terraces with cliffs between them.": (
            "Each leaf predicts one mean throughout its rectangle, so there are six heights."
        ),
        "A spike for each penguin.": (
            "A tree grown in full would come near that. This one pools dozens of birds a leaf."
        ),
    },
)


@dataclass(repr=False)
class Formula:
    """A stand-in for a fitted model, whose predictions a student can work out by hand."""

    text: str
    rule: Callable[[pd.DataFrame], pd.Series]

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        if not isinstance(X, pd.DataFrame):
            raise TypeError("predict takes a DataFrame. For one row, use X.iloc[[row]]")
        return self.rule(X).to_numpy(float)

    def __repr__(self) -> str:
        return f"a model that predicts {self.text}"


def curve_cases(rng: np.random.Generator) -> list[tuple[Any, ...]]:
    """A model, its table, a feature and a grid. No model is linear in the other predictors."""
    small = pd.DataFrame({"x": [1.0, 2, 3], "z": [0.0, 1, 5]})
    square = Formula("x * z**2", lambda X: X["x"] * X["z"] ** 2)
    return [(square, small, "x", [0.0, 3.0]), (square, small, "z", [1.0, 2.0, 4.0])]


def any_curve(rng: np.random.Generator, n: int) -> tuple[Any, ...]:
    """The grid comes in any order, and may hold whole numbers only."""
    X = table(rng, n, fewest=2, most=4)
    a, b, *_ = rng.permutation(X.columns).tolist()
    model = Formula(f"{a} * abs({b}) + {b}**2 / 10", lambda X: X[a] * abs(X[b]) + X[b] ** 2 / 10)
    grid = numbers(rng, up_to(rng, 4)).astype(rng.choice(["float", "int"]))
    return model, X, one_of(rng, X), grid.tolist()


def any_row(rng: np.random.Generator, n: int) -> tuple[Any, ...]:
    model, X, feature, grid = any_curve(rng, n)
    return model, X, one_of(rng, [0, n - 1, up_to(rng, n) - 1]), feature, grid


def all_curves(model: Any, X: pd.DataFrame, feature: str, grid: list[float]) -> np.ndarray:
    """(len(grid), rows): every row's prediction at every grid value."""
    return np.array([model.predict(X.assign(**{feature: value})) for value in grid])


def curve_of(middle: Callable[[pd.DataFrame], pd.Series]) -> Callable[..., np.ndarray]:
    """The curve of one made-up row, such as the row of means."""
    return lambda model, X, feature, grid: all_curves(
        model, middle(X).to_frame().T, feature, grid
    ).ravel()


def median_of_curves(model: Any, X: pd.DataFrame, feature: str, grid: list[float]) -> np.ndarray:
    return np.median(all_curves(model, X, feature, grid), axis=1)


def average_curve(model: Any, X: pd.DataFrame, feature: str, grid: list[float]) -> np.ndarray:
    return all_curves(model, X, feature, grid).mean(axis=1)


lesson.value(
    "dependence_by_hand",
    (5058 * 3 + 5553) / 4,
    title="one point, by hand",
    mistakes={
        "That counts each leaf once. Average over the four penguins, repeats and all.": 5305.5,
        "That is the prediction for a middling bill. Predict all four, then average.": 5058,
        "Those are the penguins as they are. First give each a flipper of 220 mm.": 4139.25,
    },
    tolerance=1,
    hints=["Only the last two rules can apply now. Which does each bill choose?"],
    takeaway="The four bills stay as they were; only the flipper is changed.",
)

lesson.function(
    "ice_curve",
    lambda model, X, row, feature, grid: all_curves(model, X, feature, grid)[:, row],
    title="one row's curve",
    cases=lambda rng: [
        (model, X, row, feature, grid)
        for row, (model, X, feature, grid) in zip([2, 1], curve_cases(rng), strict=True)
    ],
    draw=any_row,
    draws=24,
    mistakes={
        "That averages over every row. An ICE curve follows just the one at position `row`.": (
            lambda model, X, row, feature, grid: average_curve(model, X, feature, grid)
        ),
        "The curve is flat: `feature` never takes the grid's values before you predict.": (
            lambda model, X, row, feature, grid: [model.predict(X)[row]] * len(grid)
        ),
        "`row` is a position, not an index label. Use `.iloc`.": (
            lambda model, X, row, feature, grid: all_curves(
                model, X.loc[[row]], feature, grid
            ).ravel()
        ),
        "Each item is an array of one prediction. Take the number out with `[0]`.": (
            lambda model, X, row, feature, grid: list(
                all_curves(model, X.iloc[[row]], feature, grid)
            )
        ),
    },
    hints=[
        "`X.iloc[[row]]`, with two pairs of brackets, is a table of one row.",
        "For each value in the grid: copy that table, set its column `feature`, and predict.",
    ],
    takeaway="Nothing in it is special to trees: it works for any model that can predict.",
)

lesson.function(
    "average_curve",
    average_curve,
    title="partial dependence",
    cases=curve_cases,
    draw=any_curve,
    draws=24,
    mistakes={
        "That predicts one average row. Predict every row first, and average afterwards.": (
            curve_of(pd.DataFrame.mean)
        ),
        "The curve is flat: the column named by `feature` never changes. Set `copy[feature]`.": (
            lambda model, X, feature, grid: [model.predict(X).mean()] * len(grid)
        ),
        "That is a total. Divide by the number of rows.": (
            lambda *case: all_curves(*case).sum(axis=1)
        ),
        "That averages over the grid. Average over the rows, to get a number per grid value.": (
            lambda *case: all_curves(*case).mean(axis=0)
        ),
        "That keeps only the rows that already have the value. Give the value to every row.": (
            lambda model, X, feature, grid: [
                pd.Series(model.predict(X[X[feature] == value])).mean() for value in grid
            ]
        ),
    },
    hints=[
        "Assigning one value to a column sets it in every row. Do that on a copy of `X`.",
        "For each value, you need the mean of `model.predict` on the changed copy.",
    ],
    takeaway="That is partial dependence, by brute force: n predictions for each grid value.",
)

lesson.function(
    "median_slice",
    lambda model, X, feature, grid: curve_of(pd.DataFrame.median)(model, X, feature, grid),
    title="the slice at the medians",
    cases=curve_cases,
    draw=any_curve,
    draws=24,
    mistakes={
        "That is partial dependence. A slice predicts one made-up row.": average_curve,
        "That is the median of the predictions. Take each column's median, then predict.": (
            median_of_curves
        ),
        "That row holds the means. Use the medians.": curve_of(pd.DataFrame.mean),
    },
    hints=[
        "`X.median()` is a Series. `.to_frame().T` turns it into a table of one row.",
        "The slice is that row's ICE curve.",
    ],
    takeaway="It costs one prediction for each grid value, but it describes only one row.",
)

lesson.question(
    "flat_dependence",
    title="a flat curve",
    correct="b",
    explanations={
        "The tree hardly uses `workingday`, so dropping it would change little.": (
            "That would give a flat average, but is it the only way for numbers to average zero?"
        ),
        "Little: it might still change single predictions a lot.": (
            "Rises in some rows can cancel falls in others. Only the rows' own curves can tell."
        ),
        "People ride in the same way on working days and days off.": (
            "The plot describes the model's average. It cannot show that of the world, or of each "
            "hour."
        ),
        "Partial dependence fails for a predictor with only two values.": (
            "The number of values is no obstacle: a two-valued predictor can have a large step."
        ),
    },
)

lesson.reading(
    "rush_hours",
    title="read the figure",
    asks="In two or three sentences, tell the scheme's manager what this shows. Why was the "
    "partial dependence on `workingday` alone so flat?",
    covers=[
        "On working days, two sharp peaks at about 8:00 and 17:00; on days off, one broad hump "
        "from late morning through the afternoon.",
        "So a working day adds riders at some hours and removes them at others: an interaction.",
        "Those changes nearly cancel over the day, which is why its own curve was flat.",
        "These are the model's predictions. Commuting is a likely reason, but not shown here.",
    ],
)


def interaction_part(surface: np.ndarray) -> np.ndarray:
    centred = surface - surface.mean(axis=0)
    return centred - centred.mean(axis=1, keepdims=True)


lesson.function(
    "interaction_part",
    interaction_part,
    title="what adding cannot explain",
    optional=True,
    cases=lambda rng: [np.array([[0.0, 0], [0, 4]]), np.array([[1.0, 2, 3], [11, 12, 13]])],
    draw=lambda rng, n: np.array([numbers(rng, 2 + n // 5) for _ in range(1 + up_to(rng, 4))]),
    mistakes={
        "The overall mean has been taken away twice. Add it back once.": (
            lambda surface: interaction_part(surface) - surface.mean()
        ),
        "Only the column means are gone. Take away the row means too.": (
            lambda surface: surface - surface.mean(axis=0)
        ),
        "Only the row means are gone. Take away the column means too.": (
            lambda surface: surface - surface.mean(axis=1, keepdims=True)
        ),
        "The row means are lying along the columns. `keepdims=True` keeps them upright.": (
            lambda surface: surface - surface.mean(axis=1) - surface.mean(axis=0) + surface.mean()
        ),
        "That is the additive part. Return what is left of the surface without it.": (
            lambda surface: surface - interaction_part(surface)
        ),
    },
    hints=[
        "`surface.mean(axis=0)` has a mean for each column.",
        "`surface.mean(axis=1, keepdims=True)` has one for each row, shaped to subtract.",
    ],
    takeaway="It is zero everywhere exactly when the slices are parallel.",
)

lesson.question(
    "dependence_and_cause",
    title="what the curve means",
    correct="d",
    explanations={
        "Warming the city from 0.3 to 0.7 would bring out that many more riders.": (
            "That is a claim about intervening. The model saw only days as they came, and warm "
            "hours differ from cool ones in ways that it was never told, such as daylight."
        ),
        "The hours recorded at 0.7 had that many more riders than those recorded at 0.3.": (
            "That compares two groups of real hours, which also differ in season and time of day. "
            "The curve holds those as they are."
        ),
        "Every hour's prediction rises by that much between 0.3 and 0.7.": (
            "The curve is an average, and the grey curves showed how far single rows stray."
        ),
        "Changing `temp` from 0.3 to 0.7 raises the mean prediction by that much.": (
            "The curve reports what the model does when one input is changed, and no more."
        ),
    },
)

lesson.question(
    "beyond_the_data",
    title="beyond the data",
    correct="a",
    explanations={
        "Just what they predict at 41,000.": (
            "Every cutoff lies between two training values, so all richer countries land in the "
            "same leaves as the richest one seen."
        ),
        "A few years more, continuing the trend.": (
            "A trend needs a slope, and leaves have none. Adding up many trees does not make one."
        ),
        "The mean life expectancy of all the countries.": (
            "The overall mean belongs to the root, but a new row always goes on down to a leaf."
        ),
        "Nothing: the value is out of range.": (
            "A tree only asks whether the value is below a cutoff, and any number can answer."
        ),
    },
)
