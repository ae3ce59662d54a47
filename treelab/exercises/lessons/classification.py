"""The exercises of lesson 4."""

from collections.abc import Callable, Iterable
from itertools import combinations, permutations

import numpy as np

import treelab as tl
from treelab.exercises import Lesson
from treelab.exercises.lessons import _inputs
from treelab.exercises.lessons._inputs import one_of, up_to

lesson = Lesson("04_classification", "Classification")


def letters(*words: str) -> tuple[np.ndarray, ...]:
    return tuple(np.array(list(word)) for word in words)


def shares(labels: np.ndarray) -> np.ndarray:
    return np.unique(labels, return_counts=True)[1] / len(labels)


def gini(labels: np.ndarray) -> float:
    return 1 - np.sum(shares(labels) ** 2)


lesson.function(
    "gini",
    gini,
    title="the Gini index",
    cases=lambda rng: [*letters("AB", "AAA", "ABAAA", "ABCC"), np.array([2, 0, 2])],
    draw=_inputs.labels,
    mistakes={
        "That is the chance that two rows agree. Gini is the chance that they differ.": (
            lambda labels: 1 - gini(labels)
        ),
        "That is the error rate. Gini has a term p × (1 − p) for every class.": (
            lambda labels: 1 - shares(labels).max()
        ),
        "2p(1 − p) holds only for two classes. Add up p × (1 − p) over all of them.": (
            lambda labels: 2 * shares(labels)[0] * (1 - shares(labels)[0])
        ),
        "That has a term for every row. Add one term for each distinct class.": (
            lambda labels: len(labels) * np.sum(shares(labels) ** 2 * (1 - shares(labels)))
        ),
        "Use each class's share, not its count: divide by the number of rows.": (
            lambda labels: len(labels) - np.sum((len(labels) * shares(labels)) ** 2)
        ),
    },
    hints=[
        "`np.unique(labels, return_counts=True)` gives the classes and their counts.",
        "Divide the counts by `len(labels)` to get an array `p`, then add up `p * (1 - p)`.",
    ],
    takeaway="It is 0 for a pure node, and 1 − 1/K for an even mix of K classes.",
)


def gini_gain(left: np.ndarray, right: np.ndarray) -> float:
    parent = gini(np.append(left, right))
    return sum(len(child) * (parent - gini(child)) for child in (left, right))


lesson.function(
    "gini_gain",
    gini_gain,
    title="the gain of a split",
    cases=lambda rng: [letters("AA", "BB"), letters("A", "ABBB"), letters("AB", "AABB")],
    draw=lambda rng, n: tuple(_inputs.labels(rng, up_to(rng, n)) for _ in range(2)),
    mistakes={
        "Weight each Gini index by its number of rows. Otherwise one pure row counts for as much "
        "as a hundred.": lambda left, right: (
            gini(np.append(left, right)) - gini(left) - gini(right)
        ),
        "A plain average treats the children as equals. Weight all three nodes by their rows.": (
            lambda left, right: gini(np.append(left, right)) - (gini(left) + gini(right)) / 2
        ),
        "That is the gain per row. Weight by counts, not shares, so that it is a total like RSS.": (
            lambda left, right: gini_gain(left, right) / (len(left) + len(right))
        ),
        "That is the impurity that remains. Subtract it from the parent's.": (
            lambda left, right: len(left) * gini(left) + len(right) * gini(right)
        ),
    },
    hints=["Each of the three terms has the form `len(labels) * gini(labels)`."],
    takeaway="Put this in place of the fall in RSS, and lesson 1's search splits classes.",
)

lesson.question(
    "error_or_gini",
    title="two splits, three judges",
    correct="c",
    explanations={
        "Both prefer the first.": (
            "Balance earns nothing in itself. Count the rows that each split gets wrong, then "
            "work out each gain."
        ),
        "Both prefer the second.": (
            "Count the mistakes: 10 + 10 for the first split. How many for the second?"
        ),
        "The error rate sees a tie, and Gini prefers the second.": (
            "Both splits get 20 rows wrong. But the second makes a pure child, and gains 13.3 by "
            "Gini against the first's 10."
        ),
        "Gini sees a tie, and the error rate prefers the second.": (
            "Weight each child's Gini index by its rows: the first leaves 15 + 15. What does the "
            "second leave?"
        ),
    },
)

lesson.question(
    "same_class_split",
    title="the same class on both sides",
    correct="b",
    explanations={
        "Nothing at all: such splits are a bug.": (
            "The tree made them because they have a positive Gini gain. Compare the strips under "
            "the two leaves of each."
        ),
        "The predicted classes stay, but the probabilities get cruder.": (
            "The commonest class is the same on both sides, but its share is not. Merged, sure "
            "and doubtful cases get one probability."
        ),
        "Accuracy falls, since every split corrects at least one row.": (
            "Splits are chosen to reduce Gini, not errors. Does any penguin's predicted class "
            "change when two Adelie leaves merge?"
        ),
        "Accuracy rises, since those splits were fitting noise.": (
            "Accuracy can change only if some predicted class does, and two Adelie leaves merge "
            "into an Adelie leaf."
        ),
    },
)


def scores(rng: np.random.Generator) -> list[tuple[np.ndarray, np.ndarray]]:
    """Probabilities for positives and for negatives, with ties between them."""
    return [
        (np.array([0.9, 0.3]), np.array([0.6, 0.2, 0.1])),
        (np.array([0.8, 0.5, 0.5]), np.array([0.5, 0.1])),
        (np.array([0.2]), np.array([0.7, 0.4, 0.2, 0.1])),
    ]


def any_scores(rng: np.random.Generator, n: int) -> tuple[np.ndarray, ...]:
    """With few digits many scores tie, and with many they can be close without tying."""
    digits, spread = one_of(rng, [(0, 1), (1, 1), (2, 1), (4, 1), (4, 0.01)])
    return tuple((spread * rng.random(up_to(rng, n))).round(digits) for _ in range(2))


def any_threshold(rng: np.random.Generator, n: int) -> tuple:
    positives, negatives = any_scores(rng, n)
    return positives, negatives, float(rng.choice([0, 1, *positives, *negatives]))


def roc_point(positives: np.ndarray, negatives: np.ndarray, threshold: float) -> tuple:
    return np.mean(negatives >= threshold), np.mean(positives >= threshold)


lesson.function(
    "roc_point",
    roc_point,
    title="one point on the curve",
    cases=lambda rng: [(*s, t) for s, t in zip(scores(rng), (0.5, 0.5, 0.3), strict=True)],
    draw=any_threshold,
    mistakes={
        "The two are swapped. The false positive rate comes first, as it is the x axis.": (
            lambda yes, no, threshold: roc_point(no, yes, threshold)
        ),
        "A probability equal to the threshold is flagged too. Use `>=`.": (
            lambda yes, no, threshold: (np.mean(no > threshold), np.mean(yes > threshold))
        ),
        "Divide each count by the size of its own group, not by all the rows.": (
            lambda *given: flagged_counts(*given) / (len(given[0]) + len(given[1]))
        ),
        "Those are counts. Divide each by the size of its group.": (
            lambda *given: flagged_counts(*given)
        ),
    },
    hints=["`positives >= threshold` is an array of True and False, whose mean is a share."],
    takeaway="Each rate looks at one group alone, so neither depends on how rare the class is.",
)

lesson.question(
    "lowering_the_threshold",
    title="lowering the bar",
    correct="a",
    explanations={
        "Both rise, in a few jumps.": (
            "A lower bar can only flag more rows. All the rows of a leaf share one probability, "
            "so they are flagged together."
        ),
        "Both rise smoothly, one penguin at a time.": (
            "That would need each penguin to have its own probability. How many different "
            "probabilities can a tree with five leaves give?"
        ),
        "The true positive rate rises and the false positive rate falls.": (
            "A penguin that is flagged stays flagged as the threshold falls, whatever its "
            "species. Can either count go down?"
        ),
        "Neither moves until the threshold passes 0.5.": (
            "Nothing is special about 0.5 here. A leaf with a share of 0.92 is flagged as soon as "
            "the threshold reaches 0.92."
        ),
    },
)

lesson.reading(
    "choosing_a_threshold",
    title="whose threshold?",
    asks="A field team will take a blood sample from every flagged penguin to confirm its "
    "species. In two or three sentences, say what you would ask them before choosing a "
    "threshold, and which rows you would use to choose it.",
    covers=[
        "The cost of a missed Chinstrap against that of a needless sample, and how rare they are.",
        "The dearer a miss, the lower the threshold: 0.5 is only a convention.",
        "Choose it on validation rows or by cross-validation, and never on the test rows.",
    ],
)


def flagged_counts(positives: np.ndarray, negatives: np.ndarray, threshold: float) -> np.ndarray:
    return np.array([np.sum(group >= threshold) for group in (negatives, positives)])


def auc(positives: np.ndarray, negatives: np.ndarray) -> float:
    return (1 + np.sign(np.subtract.outer(positives, negatives)).mean()) / 2


lesson.function(
    "auc_from_pairs",
    auc,
    title="AUC from pairs",
    cases=scores,
    draw=any_scores,
    mistakes={
        "A tie counts as half a win, and yours counts as none.": (
            lambda yes, no: np.greater.outer(yes, no).mean()
        ),
        "A tie counts as half a win, and yours counts as a whole one.": (
            lambda yes, no: np.greater_equal.outer(yes, no).mean()
        ),
        "That is the chance that the negative scores higher. Turn the comparison round.": (
            lambda yes, no: auc(no, yes)
        ),
        "Divide by the number of pairs, which is the product of the two lengths.": (
            lambda yes, no: auc(yes, no) * len(yes) * len(no) / (len(yes) + len(no))
        ),
    },
    hints=[
        "Two nested loops will do: every positive meets every negative.",
        "Add 1 for a win and 0.5 for a tie, then divide by the number of pairs.",
    ],
    takeaway="Only the order of the scores matters, so a high AUC does not show that the "
    "probabilities themselves are right.",
)


def over_pairs(pairs: Callable[..., Iterable]) -> Callable[[np.ndarray, np.ndarray], float]:
    def hand_till(classes: np.ndarray, proba: np.ndarray) -> float:
        chosen = pairs(range(proba.shape[1]), 2)
        return float(np.mean([auc(*(proba[classes == k, i] for k in (i, j))) for i, j in chosen]))

    return hand_till


def predictions(rng: np.random.Generator) -> list[tuple[np.ndarray, np.ndarray]]:
    tenths = np.array([[7, 2, 1], [3, 3, 4], [5, 1, 4], [4, 5, 1], [3, 3, 4]])
    penguins = tl.datasets.penguins().drop(columns=["island", "sex", "year"]).dropna()
    X, species = (
        penguins.drop(columns="species"),
        np.unique(penguins.species, return_inverse=True)[1],
    )
    return [
        (np.array([0, 0, 0, 1, 2]), tenths / 10),
        (species, tl.TreeClassifier(min_samples_leaf=42).fit(X, species).predict_proba(X)),
    ]


def any_predictions(rng: np.random.Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
    classes = np.unique(_inputs.labels(rng, n, fewest=2), return_inverse=True)[1]
    K, votes = classes.max() + 1, rng.choice([4, 10, 1000])
    return classes, rng.multinomial(votes, np.ones(K) / K, n) / votes


lesson.function(
    "hand_till",
    over_pairs(permutations),
    title="Hand-Till",
    optional=True,
    cases=predictions,
    draw=any_predictions,
    draws=24,
    mistakes={
        "That is one-versus-rest. For A(i, j), the negatives are the rows of class j alone.": (
            lambda classes, proba: tl.roc_auc(classes, proba, average="ovr")
        ),
        "You take each pair one way round. A(i, j) uses column i and A(j, i) uses column j, so "
        "both are needed.": over_pairs(combinations),
        "Score both groups by the same column: the probability of class i.": (
            lambda classes, proba: np.mean(
                [
                    auc(proba[classes == i, i], proba[classes == j, j])
                    for i, j in permutations(range(proba.shape[1]), 2)
                ]
            )
        ),
    },
    hints=[
        "K is `proba.shape[1]`.",
        "`proba[classes == j, i]` is the probability of class i, for the rows that are in class j.",
    ],
    takeaway="The last input was this lesson's tree, and you got its 0.981.",
)

lesson.question(
    "filling_gaps_once",
    title="from prediction to inference",
    correct="d",
    explanations={
        "A mean that is far too low, because the heavy birds escaped.": (
            "That is what dropping the gaps does. But flipper length shows which birds are heavy, "
            "so the regression fills in large masses for them."
        ),
        "About the right mean, and a standard error that is rightly larger.": (
            "It ought to be larger, but the usual formula cannot tell a guess from a measurement."
        ),
        "A mean that is far too high, because the regression extrapolates.": (
            "Some long-flippered birds were weighed, so the line is not guessing beyond its data."
        ),
        "About the right mean, and a standard error that is too small.": (
            "The guesses lie exactly on a line and are counted as measurements, so a third of the "
            "data is lost and yet the answer looks surer."
        ),
    },
)
