"""The exercises of lesson 12."""

from collections.abc import Callable, Iterable
from itertools import combinations, permutations
from math import factorial
from typing import Any

import numpy as np
from numpy.random import Generator

from treelab.exercises import Lesson
from treelab.exercises.lessons._inputs import COLUMNS, numbers

lesson = Lesson("12_boosting_in_practice", "Boosting in practice")

NOT_RESCALED = "The weights no longer add up to 1. Divide them by their total."
BACKWARDS = "That shrinks the wrong rows. They must grow, so that the next tree attends to them."

lesson.value(
    "second_weights",
    [0.125, 0.125, 0.125, 0.125, 0.5],
    title="the next weights, by hand",
    mistakes={
        NOT_RESCALED: [0.2, 0.2, 0.2, 0.2, 0.8],
        BACKWARDS: [4 / 17, 4 / 17, 4 / 17, 4 / 17, 1 / 17],
        "That multiplies by α, which is ln 4. Multiply by e^α.": (
            np.array([1, 1, 1, 1, np.log(4)]) / (4 + np.log(4))
        ),
    },
    hints=[
        "One row of weight 0.2 is wrong, so ε = 0.2, and e^α is (1 − ε) / ε.",
        "The wrong row's weight becomes 0.8. Now divide all five by their total.",
    ],
    takeaway="One row now matters as much as the other four together.",
)


def reweighted(weights: np.ndarray, wrong: np.ndarray, say: float) -> tuple[float, np.ndarray]:
    grown = np.where(wrong, weights * np.exp(say), weights)
    return say, grown / grown.sum()


def say_for(error: float) -> float:
    return np.log(1 / error - 1)


def adaboost_round(weights: np.ndarray, wrong: np.ndarray) -> tuple[float, np.ndarray]:
    return reweighted(weights, wrong, say_for(weights @ wrong))


def draw_round(rng: Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
    return rng.dirichlet(np.ones(n)), rng.permutation(n) < rng.integers(1, n)


lesson.function(
    "adaboost_round",
    adaboost_round,
    title="a round of AdaBoost",
    cases=lambda rng: [
        (np.full(4, 0.25), np.array([False, True, False, False])),
        (np.array([0.1, 0.1, 0.3, 0.5]), np.array([True, False, True, False])),
    ],
    draw=draw_round,
    mistakes={
        "That counts the wrong rows. The weighted error adds up their weights.": (
            lambda w, wrong: reweighted(w, wrong, say_for(wrong.mean()))
        ),
        NOT_RESCALED: lambda w, wrong: (say := say_for(w @ wrong), w * np.exp(say * wrong)),
        BACKWARDS: lambda w, wrong: (say := say_for(w @ wrong), reweighted(w, wrong, -say)[1]),
        "The fraction is upside down: a small error must earn a large say.": (
            lambda w, wrong: reweighted(w, wrong, -say_for(w @ wrong))
        ),
        "Some books halve the say, and shrink the right rows too. Use the formulas above.": (
            lambda w, wrong: (say_for(w @ wrong) / 2, adaboost_round(w, wrong)[1])
        ),
        "Those are the weights alone. Return both, as in `return say, new_weights`.": (
            lambda w, wrong: adaboost_round(w, wrong)[1]
        ),
    },
    hints=[
        "`weights[wrong].sum()` is the weighted error, and `np.log` is the natural logarithm.",
        "`np.exp(say * wrong)` is e^α for a wrong row, and 1 for a right one.",
    ],
    takeaway="Add a weighted tree and a loop, and you have AdaBoost.",
)

lesson.question(
    "same_tree_again",
    title="the same tree again",
    correct="c",
    explanations={
        "The same as before.": "It misses the same rows, but those rows now weigh more.",
        "Lower than before.": "The rows that it misses are the very ones that have gained weight.",
        "Exactly 1/2, whatever it was before.": (
            "The wrong rows' weight ε is multiplied by (1 − ε) / ε, which makes it equal to the "
            "right rows'. The old tree would have a say of 0, so the next must find something new."
        ),
        "Exactly 1.": "The rows that it gets right keep some weight. Add up your five weights.",
    },
)
lesson.question(
    "heavy_rows",
    title="where the weight goes",
    correct="b",
    explanations={
        "The most typical males and females.": (
            "Most trees get those right, so each rescaling leaves them lighter."
        ),
        "Those that lie among penguins of the other sex.": (
            "Any cut that suits their neighbours gets them wrong, so they grow again and again."
        ),
        "The very heaviest and the very lightest birds.": (
            "An extreme predictor is no trouble to a tree. A surprising class is."
        ),
        "None: the weights even out again.": (
            "That would need every row to be missed about equally often, and some are far harder."
        ),
    },
)


def rounds_to_keep(errors: list[float], patience: int) -> int:
    for seen in range(1, len(errors) + 1):
        best = int(np.argmin(errors[:seen])) + 1
        if seen - best == patience:
            break
    return best


def never_renewed(errors: list[float], patience: int) -> int:
    failures = np.cumsum(np.minimum.accumulate([np.inf, *errors[:-1]]) <= errors)
    return int(np.argmin(errors[: failures.searchsorted(patience) + 1])) + 1


def draw_errors(rng: Generator, n: int) -> tuple[list[float], int]:
    """A bumpy curve that mostly falls, with ties."""
    errors = (40 + rng.integers(-3, 3, n).cumsum()) / rng.choice([1, 100])
    return errors.tolist(), int(rng.integers(1, 6))


lesson.function(
    "rounds_to_keep",
    rounds_to_keep,
    title="the stopping rule",
    cases=lambda rng: [
        *[([9, 7, 8, 6, 8, 8, 5], patience) for patience in (1, 2, 3)],
        ([5, 4, 4, 4, 3], 2),
        ([3, 4, 5], 1),
        ([6], 2),
    ],
    draw=draw_errors,
    mistakes={
        "That is the best of all the rounds. Stop reading once the patience has run out.": (
            lambda errors, patience: np.argmin(errors) + 1
        ),
        "That waits one round too long. Stop when `patience` rounds have failed, not one more.": (
            lambda errors, patience: rounds_to_keep(errors, patience + 1)
        ),
        "That is the round at which you stopped. Go back to the best one.": (
            lambda errors, patience: min(rounds_to_keep(errors, patience) + patience, len(errors))
        ),
        "An error that only equals the best does not beat it. Compare with `<`.": (
            lambda errors, p: rounds_to_keep([e - 1e-9 * i for i, e in enumerate(errors)], p)
        ),
        "The failures must come in a row. Start counting afresh at each new best.": never_renewed,
    },
    hints=[
        "Two `if`s in the loop: is this round a new best, and has the patience run out?",
        "`now - best` is the number of rounds since the best. `break` leaves the loop.",
    ],
    takeaway="The rule cannot see past where it stops, so it may miss a later, deeper valley.",
)

lesson.question(
    "how_patient",
    title="how much patience?",
    correct="b",
    explanations={
        "A patience of 1, as it stops before any overfitting.": (
            "One round can fail by bad luck, long before the signal is used up."
        ),
        "A patience of 20.": "It rides out the bumps, and still goes back to the best round.",
        "No stopping, as it has the most trees and all of the rows.": (
            "The extra rows help a little, but hundreds of trees fitted to noise cost more."
        ),
    },
)
lesson.question(
    "half_the_rows",
    title="half of the rows",
    correct="a",
    explanations={
        "It falls.": "Each tree is worse, but their errors differ, and partly cancel in the sum.",
        "It rises, as half of the data is thrown away.": (
            "Each tree draws its own half, so over 200 trees every row is used about 100 times."
        ),
        "It stays exactly the same, and the fit is only quicker.": (
            "Other rows give other splits and other leaves, so the model does change."
        ),
    },
)
lesson.question(
    "extra_zero",
    title="an extra zero",
    correct="d",
    explanations={
        "Little to either, as trees are not troubled by outliers.": (
            "That is true of outliers in a predictor, where only order counts. These are in y."
        ),
        "They lift both curves evenly.": (
            "That is how a straight line would give way. A tree can cut a few rows out."
        ),
        "They put spikes in both curves.": (
            "To absolute error, 40,000 g too heavy has the same sign as 40 g too heavy."
        ),
        "They put spikes in the squared-error curve, and hardly move the other.": (
            "A huge residual dominates a sum of squares, but is only one sign among many."
        ),
    },
)

Worth = Callable[[Iterable[str]], float]


class Predictions(dict[tuple[str, ...], float]):
    """A `worth` that shows its table, so that a student can work a small case by hand."""

    def __call__(self, told: Iterable[str]) -> float:
        return self[tuple(sorted(told))]


def draw_predictions(rng: Generator, n: int) -> tuple[Predictions, list[str]]:
    names = COLUMNS[: 1 + n % 4]
    subsets = [s for size in range(5) for s in combinations(sorted(names), size)]
    return Predictions(zip(subsets, numbers(rng, len(subsets)).tolist(), strict=True)), names


def mean_steps(worth: Worth, orders: Iterable[Any]) -> dict[str, float]:
    steps: dict[str, list[float]] = {}
    for order in orders:
        for i, name in enumerate(order):
            steps.setdefault(name, []).append(worth(order[: i + 1]) - worth(order[:i]))
    return {name: float(np.mean(each)) for name, each in steps.items()}


def shapley_values(worth: Worth, names: list[str]) -> dict[str, float]:
    return mean_steps(worth, permutations(names))


lesson.function(
    "shapley_values",
    shapley_values,
    title="Shapley values",
    cases=lambda rng: [
        (Predictions({(): 10, ("a",): 12, ("b",): 14, ("a", "b"): 20}), ["a", "b"]),
        draw_predictions(rng, 2),
    ],
    draw=draw_predictions,
    mistakes={
        "Those are totals over the orders. Divide by the number of orders.": lambda worth, names: {
            name: value * factorial(len(names))
            for name, value in shapley_values(worth, names).items()
        },
        "That is each predictor told alone. Take its step after those before it in the order.": (
            lambda worth, names: mean_steps(worth, ([name] for name in names))
        ),
        "That is one order only. Average the steps over all of them.": (
            lambda worth, names: mean_steps(worth, [names])
        ),
        "That is the last order only. Add to `values[name]` with `+=`.": lambda worth, names: {
            name: value / factorial(len(names))
            for name, value in mean_steps(worth, [names[::-1]]).items()
        },
    },
    hints=[
        "`for i, name in enumerate(order)` visits each predictor. `order[:i]` is those before it.",
        "Its step is `worth(order[: i + 1]) - worth(order[:i])`. Add up the steps, and divide.",
    ],
    takeaway="Every order's steps add up to the same gap, so their averages do too.",
)

lesson.question(
    "credit_moves",
    title="take a predictor away",
    correct="c",
    explanations={
        "It falls by about the size of that step.": (
            "That would need the other predictors to know nothing of the species. They know a lot."
        ),
        "It falls to the baseline.": "The other predictors still say that she is a large bird.",
        "It hardly moves, and other predictors' steps grow.": (
            "Long flippers and a shallow bill mark a Gentoo too, and the new model uses them."
        ),
    },
)
lesson.reading(
    "loan_letter",
    title="a letter to a customer",
    asks="A boosted model refuses someone a loan. The largest step against them is "
    '`years_at_address = 1`. A colleague drafts a letter: "Stay at your address for longer, and '
    'you will be a safer borrower." In a few sentences, what does the explanation support, and '
    "what does it not?",
    covers=[
        "It says why this model scored this person below its baseline.",
        "It is no evidence of cause: the column may stand in for others, such as age or renting.",
        "Another model, as accurate, could give the credit to other predictors.",
    ],
)


def leaf_value(g: np.ndarray, h: np.ndarray, c: float) -> float:
    return -g.sum() / (h.sum() + c)


lesson.function(
    "leaf_value",
    leaf_value,
    title="a penalised leaf",
    optional=True,
    cases=lambda rng: [
        (np.array([-1.0, -5]), np.ones(2), 0),
        (np.array([-1.0, -5]), np.ones(2), 1),
        (np.array([0.5, 0.5, -0.5]), np.full(3, 0.25), 2),
    ],
    draw=lambda rng, n: (numbers(rng, n), rng.uniform(0.01, 1, n).round(2), rng.integers(9) / 2),
    mistakes={
        "That steps uphill. Solving Σg + v (Σh + c) = 0 leaves a minus sign.": (
            lambda g, h, c: -leaf_value(g, h, c)
        ),
        "The penalty is missing. It adds `c` to the curvature.": lambda g, h, c: leaf_value(
            g, h, 0
        ),
        "The leaf pays its penalty once, not once for each row. Use sums, not means.": (
            lambda g, h, c: leaf_value(g, h, c * len(g))
        ),
        "That counts the rows, which is right only if every h is 1. Add up `h`.": (
            lambda g, h, c: -g.sum() / (len(g) + c)
        ),
    },
    hints=[
        "The derivative with respect to v is Σg + v Σh + c v.",
        "Set that to 0, and solve for v.",
    ],
    takeaway="This is the formula for a leaf in both xgboost and LightGBM.",
)
