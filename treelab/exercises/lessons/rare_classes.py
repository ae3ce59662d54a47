"""The exercises of lesson 11."""

import numpy as np
from numpy.random import Generator

from treelab.exercises import Lesson

lesson = Lesson("11_rare_classes", "Rare classes")

ACTUAL = np.array([1, 0, 1, 0, 1, 0, 0, 0], dtype=bool)  # the lesson's eight clients
PROBA = np.array([0.8, 0.6, 0.4, 0.3, 0.2, 0.1, 0.1, 0.05])


def flags(rng: Generator, n: int) -> np.ndarray:
    """True and False in any proportion, with at least one True."""
    return (rng.random(n) < rng.random()) | (np.arange(n) == rng.integers(n))


def clients(rng: Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
    """Answers and probabilities, unsorted, often tied, and now and then all alike."""
    proba = rng.random(n).round(rng.choice([1, 3]))
    return rng.random(n) < (rng.choice([0, 1]) if rng.random() < 0.15 else proba), proba


def prices(rng: Generator) -> tuple[float, float]:
    """Halves add up exactly, so that equal profits tie however they are summed."""
    cost = float(rng.choice([0.5, 1, 2, 3]))
    return cost, cost * float(rng.choice([1.5, 2, 2, 3, 8]))


lesson.question(
    "accuracy_flatters",
    title="nearly nine in ten",
    correct="d",
    explanations={
        "Nearly all of them.": (
            "Accuracy is a share of all the clients. Could it be high even if the model did badly "
            "on the subscribers?"
        ),
        "Nearly nine in ten, like the accuracy.": (
            "That would follow if the model did equally well on both classes. Nothing makes it."
        ),
        "About half.": (
            "Only one client in nine subscribes. How accurate would a model be that found none?"
        ),
        "Fewer than one in four.": (
            "So few subscribe that a model can miss most of them and still be right about most "
            "clients."
        ),
    },
)


def precision_and_recall(actual: np.ndarray, flagged: np.ndarray) -> tuple[float, float]:
    return actual[flagged].mean(), flagged[actual].mean()


lesson.function(
    "precision_and_recall",
    precision_and_recall,
    title="precision and recall",
    cases=lambda rng: [(ACTUAL, PROBA >= 0.5), (ACTUAL, PROBA >= 0.2)],
    draw=lambda rng, n: (flags(rng, n), flags(rng, n)),
    mistakes={
        "The two are swapped. Precision comes first, and divides by the number flagged.": (
            lambda actual, flagged: precision_and_recall(flagged, actual)
        ),
        "Both divide by all the rows. Divide by the number flagged, then by the number positive.": (
            lambda actual, flagged: ((actual & flagged).mean(),) * 2
        ),
        "`actual == flagged` also counts rows where both are False. A hit is True in both.": (
            lambda a, f: ((a == f).sum() / f.sum(), (a == f).sum() / a.sum())
        ),
        "Those are percentages. Return shares, from 0 to 1.": (
            lambda *given: 100 * np.array(precision_and_recall(*given))
        ),
    },
    hints=[
        "Count the hits first: `(actual & flagged).sum()`.",
        "Precision is hits over `flagged.sum()`. What goes under the hits for recall?",
    ],
    takeaway="Neither counts the negatives that were rightly left alone, so a flood of those "
    "cannot flatter them.",
)

lesson.question(
    "flagging_more",
    title="flagging more clients",
    correct="b",
    explanations={
        "Precision and recall both rise.": (
            "The clients added are ones that the model is less sure of. Will as large a share of "
            "them subscribe?"
        ),
        "Recall rises and precision falls.": (
            "More calls reach more subscribers, but each new call is a longer shot than the last."
        ),
        "Precision rises and recall falls.": (
            "Everyone who was flagged is still flagged. Can the number of hits go down?"
        ),
        "Neither changes, since the model is the same.": (
            "The probabilities stay the same, but both measures depend on who is flagged."
        ),
    },
)


def profit(
    actual: np.ndarray, proba: np.ndarray, threshold: float, cost: float, gain: float
) -> float:
    return float(np.sum(gain * actual - cost, where=proba >= threshold))


def campaign(rng: Generator, n: int) -> tuple:
    actual, proba = clients(rng, n)
    return actual, proba, float(rng.choice([*proba[:3], 0.125, 1])), *prices(rng)


lesson.function(
    "profit",
    profit,
    title="the profit of a threshold",
    cases=lambda rng: [(ACTUAL, PROBA, *rest) for rest in [(0.5, 1, 8), (0.4, 1, 8), (0.25, 2, 5)]],
    draw=campaign,
    mistakes={
        "A client whose probability equals the threshold is called too. Use `>=`.": (
            lambda a, p, t, cost, gain: profit(a, p, np.nextafter(t, 2), cost, gain)
        ),
        "A call that ends in a sale still has to be paid for. Charge `cost` for every call.": (
            lambda a, p, t, cost, gain: profit(a, p, t, cost, gain + cost)
        ),
        "That earns `gain` from every subscriber. Only those who are called can buy.": (
            lambda a, p, t, cost, gain: gain * a.sum() - cost * (p >= t).sum()
        ),
        "That pays for a call to every client. Pay only for those who reach the threshold.": (
            lambda a, p, t, cost, gain: gain * a[p >= t].sum() - cost * len(a)
        ),
        "That is the profit per client. Return the total.": (
            lambda a, *rest: profit(a, *rest) / len(a)
        ),
        "That always uses 1 and 8. Use `cost` and `gain`, which can be anything.": (
            lambda a, p, t, cost, gain: profit(a, p, t, 1, 8)
        ),
    },
    hints=[
        "`called = proba >= threshold` is True for each client who gets a call.",
        "There are `called.sum()` calls, and `(actual & called).sum()` sales.",
    ],
    takeaway="Unlike accuracy, this is a score that the bank cares about.",
)

lesson.question(
    "profit_or_accuracy",
    title="from a half to an eighth",
    correct="c",
    explanations={
        "Profit and accuracy both rise.": (
            "The clients added have a chance of under a half. Are most of those calls right or "
            "wrong?"
        ),
        "Profit and accuracy both fall.": (
            "Take a client with a chance of 1/4. What does a call earn on average?"
        ),
        "Profit rises and accuracy falls.": (
            "Most of the new calls fail, but one sale pays for eight calls."
        ),
        "Accuracy rises and profit falls.": (
            "0.5 is the threshold that aims at accuracy, and 1/8 the one that aims at profit."
        ),
    },
)

lesson.value(
    "expected_cost",
    [4.8, 8],
    title="expected cost, by hand",
    mistakes={
        "The two are swapped. Blocking comes first.": [8, 4.8],
        "Blocking is a mistake only when the payment is honest. How likely is that?": [5, 8],
        "Blocking is a mistake when the payment is honest, whose chance is not 0.04.": [0.2, 8],
        "The chances are swapped. Letting it through is a mistake when it is a fraud.": [0.2, 192],
    },
    hints=["Blocking is wrong with probability 1 − 0.04, and letting through with 0.04."],
    takeaway="So block it, though it is 96% likely to be honest. The two costs are equal at "
    "5 / (5 + 200), about 0.024, and that is the threshold.",
)


def profits(actual: np.ndarray, proba: np.ndarray, cost: float, gain: float) -> np.ndarray:
    """With each probability in turn as the threshold."""
    return (proba >= proba[:, None]) @ (gain * actual - cost)


def best_thresholds(actual: np.ndarray, proba: np.ndarray, cost: float, gain: float) -> np.ndarray:
    earned = profits(actual, proba, cost, gain)
    return proba[earned == earned.max()]


def best_threshold(actual: np.ndarray, proba: np.ndarray, cost: float, gain: float) -> float:
    return best_thresholds(actual, proba, cost, gain).max()


lesson.function(
    "best_threshold",
    best_threshold,
    title="the best threshold",
    cases=lambda rng: [
        (ACTUAL, PROBA, 1, 8),
        (ACTUAL, PROBA, 1, 2),
        (ACTUAL, PROBA, 2, 5),
        (np.array([False, False, True]), np.array([0.9, 0.6, 0.3]), 2, 5),
    ],
    draw=lambda rng, n: (*clients(rng, n), *prices(rng)),
    draws=80,
    mistakes={
        "That is the greatest profit. Return the threshold that earns it.": (
            lambda *given: profits(*given).max()
        ),
        "That is the best threshold's position. Return the threshold itself.": (
            lambda *given: profits(*given).argmax()
        ),
        "Several thresholds tie here, and that is the lowest of them. Return the highest.": (
            lambda *given: best_thresholds(*given).min()
        ),
        "Several thresholds tie here, and `proba` need not be sorted. Return the highest.": (
            lambda *given: best_thresholds(*given)[0]
        ),
        "Every threshold loses money here, so a best-so-far that starts at 0 is never beaten.": (
            lambda a, p, *rest: (
                best_threshold(a, p, *rest) if profits(a, p, *rest).max() > 0 else p.max()
            )
        ),
        "That is the formula's threshold. Search the values in `proba` instead.": (
            lambda actual, proba, cost, gain: cost / gain
        ),
    },
    hints=[
        "List the candidates from the highest down: `sorted(proba, reverse=True)`.",
        "Make a list of their profits. `profits.index(max(profits))` is where the first best is.",
    ],
    takeaway="It is lesson 1's search for a cutoff again, with profit in place of RSS.",
)

lesson.question(
    "what_weights_buy",
    title="what the weights buy",
    correct="a",
    explanations={
        "Flag far more clients at 0.5, but rank them about as well as before.": (
            "The weights raise everyone's probability. They tell the model nothing new about who "
            "subscribes."
        ),
        "Rank the clients much better, so that the whole curve rises.": (
            "A better ranking needs more information. Do the weights add any rows or columns?"
        ),
        "Flag the same clients at 0.5, with more confidence.": (
            "In a leaf where one client in five subscribes, which class now has more weight?"
        ),
        "Reach a higher precision and a higher recall at 0.5.": (
            "It will flag clients whom the plain model thought long shots. What does that do to "
            "precision?"
        ),
    },
)

lesson.question(
    "weights_and_calibration",
    title="two forecasters",
    correct="c",
    explanations={
        "About eight in nine.": "The weights push probabilities up. Is 0.5 too high or too low?",
        "About half.": (
            "That would be so if it were calibrated. But it was fitted as though each subscriber "
            "were eight people."
        ),
        "About one in nine.": (
            "One subscriber with a weight of eight balances eight others, so one in nine looks "
            "like a half."
        ),
        "Almost none.": (
            "The model sees as much weight of yes as of no among them. How many real clients is "
            "that, on each side?"
        ),
    },
)


def means(actual: np.ndarray, proba: np.ndarray, order: np.ndarray, groups: int) -> list:
    return [(proba[rows].mean(), actual[rows].mean()) for rows in np.array_split(order, groups)]


def calibration_table(actual: np.ndarray, proba: np.ndarray, groups: int) -> list:
    return means(actual, proba, np.argsort(proba), groups)


def forecasts(rng: Generator, n: int) -> tuple[np.ndarray, np.ndarray, int]:
    proba = rng.choice(1000, n, replace=False) / 1000
    return rng.random(n) < proba, proba, int(rng.integers(1, min(n, 6) + 1))


lesson.function(
    "calibration_table",
    calibration_table,
    title="a calibration table",
    optional=True,
    cases=lambda rng: [(np.array([True, False, True, False]), np.array([0.9, 0.1, 0.5, 0.7]), 2)],
    draw=forecasts,
    mistakes={
        "The rows are not sorted. Put them in order of probability before you cut.": (
            lambda a, p, groups: means(a, p, np.arange(len(p)), groups)
        ),
        "The probabilities are sorted but the answers are not. Sort both by `np.argsort(proba)`.": (
            lambda a, p, groups: means(a, np.sort(p), np.arange(len(p)), groups)
        ),
        "That runs from the highest probability down. Start from the lowest.": (
            lambda a, p, groups: means(a, p, np.argsort(-p), groups)
        ),
        "Each pair is the wrong way round. The mean probability comes first.": (
            lambda a, p, groups: means(p, a, np.argsort(p), groups)
        ),
    },
    hints=[
        "`np.argsort(proba)` lists the rows' positions from the least likely to the most.",
        "Loop over `np.array_split(np.argsort(proba), groups)`. Each item is one group's "
        "positions, so `proba[rows].mean()` is its mean probability.",
    ],
    takeaway="`tl.calibration_curve` makes such a table, and keeps equal probabilities together.",
)

lesson.question(
    "known_afterwards",
    title="a better model?",
    correct="b",
    explanations={
        "Better than before: the AUC was measured on test rows.": (
            "The score is right for rows that have a `duration`. Picture next month's list of "
            "clients, before anyone has been rung."
        ),
        "It cannot be done: the model needs something that the bank will not have.": (
            "A call has no length until it is over, and by then the bank knows the answer."
        ),
        "Worse than before: with one more predictor, it has overfitted.": (
            "Overfitting would show on the test rows, and there it does better."
        ),
        "Well, provided that the staff keep every client talking for longer.": (
            "Importance is not cause. Do long calls make people keen, or do keen people make "
            "long calls?"
        ),
    },
)

lesson.reading(
    "report_to_the_bank",
    title="your report",
    asks="In three or four sentences, tell the bank's manager whom to call and what to expect.",
    covers=[
        "The rule, a chance of at least one in eight, and the two prices that it comes from.",
        "What share of subscribers it reaches, and that most calls will still fail.",
        "The profit on clients that the model had not seen, beside that of calling everyone.",
    ],
)
