"""Lesson 2: the lab, in which a student plots error against the size of a tree."""

import re
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

import treelab as tl
from treelab.evaluate.growth import errors_by_size
from treelab.exercises import Lesson
from treelab.exercises.lessons._inputs import rows, up_to

lesson = Lesson("02_lab_tree_size", "Lab: error against tree size")

lesson.question(
    "training_curve_shape",
    title="the shape of the curve",
    correct="c",
    explanations={
        "It falls, then rises again.": (
            "A U is what overfitting looks like, but these are the rows that the tree was fitted "
            "to. Can a split fit them worse?"
        ),
        "It falls by about the same amount with each leaf.": (
            "Would every split gain the same? The tree takes the best ones first."
        ),
        "It falls fast, then slowly, and never rises.": (
            "A split could always keep its parent's mean on both sides, so it cannot add to the "
            "RSS, and the largest gains are taken first."
        ),
        "It falls until the real pattern is used up, then stays level.": (
            "Noise can be fitted too: any two rows with different masses are worth parting."
        ),
    },
)
TWO = ["flipper_length_mm", "bill_length_mm"]
SIZES = [1, 2, 4, 8, 16, 32, 64, 128, 200]


def small() -> tuple[pd.DataFrame, pd.Series]:
    return pd.DataFrame({"x": [1.0, 2, 3, 4, 5, 6]}), pd.Series([1.0, 2, 4, 11, 15, 23], name="y")


def error(X: Any, y: Any, X_scored: Any, y_scored: Any, **rules: Any) -> float:
    return tl.rmse(y_scored, tl.TreeRegressor(**rules).fit(X, y).predict(X_scored))


def training_error(size: int, X: pd.DataFrame, y: pd.Series) -> float:
    return error(X, y, X, y, max_leaf_nodes=size)


DEPTH = "`max_depth` counts questions on a path. The number of leaves is `max_leaf_nodes`."


lesson.function(
    "training_error",
    training_error,
    title="step 1, one point",
    cases=lambda rng: [(size, *small()) for size in (2, 1, 3)],
    draw=lambda rng, n: (up_to(rng, n + 1), *rows(rng, n)),
    draws=24,
    mistakes={
        DEPTH: lambda size, X, y: error(X, y, X, y, max_depth=size),
        "That is the MSE. Take its square root, or use `tl.rmse`.": (
            lambda *given: training_error(*given) ** 2
        ),
        "That is the RSS. Divide by the rows and take the root, or use `tl.rmse`.": (
            lambda size, X, y: len(y) * training_error(size, X, y) ** 2
        ),
        "That is R², which `score` gives. Use `tl.rmse` on the tree's predictions.": (
            lambda size, X, y: tl.TreeRegressor(max_leaf_nodes=size).fit(X, y).score(X, y)
        ),
        "That tree always has 3 leaves. Give it `max_leaf_nodes=size`.": (
            lambda size, X, y: training_error(3, X, y)
        ),
        "`min_samples_leaf` stops the tree early. Set `max_leaf_nodes` alone.": (
            lambda size, X, y: error(X, y, X, y, max_leaf_nodes=size, min_samples_leaf=5)
        ),
        "The tree grew in full. Give it `max_leaf_nodes=size`.": (
            lambda size, X, y: error(X, y, X, y)
        ),
    },
    hints=[
        "`tl.TreeRegressor(max_leaf_nodes=size).fit(X, y)` gives a fitted tree.",
        "Compare `y` with `tree.predict(X)`.",
    ],
)


def training_curve(sizes: list[int], X: pd.DataFrame, y: pd.Series) -> list[float]:
    return [training_error(size, X, y) for size in sizes]


def any_curve(rng: np.random.Generator, n: int) -> tuple[Any, ...]:
    """The sizes come in any order."""
    return [up_to(rng, n) for _ in range(up_to(rng, 4))], *rows(rng, n)


def with_test_rows(rng: np.random.Generator, n: int) -> tuple[Any, ...]:
    sizes, X, y = any_curve(rng, n + (n_test := up_to(rng, n)))
    return sizes, X.iloc[n_test:], y.iloc[n_test:], X.iloc[:n_test], y.iloc[:n_test]


lesson.function(
    "training_curve",
    training_curve,
    title="step 2, the whole curve",
    cases=lambda rng: [([1, 3], *small()), ([4, 2, 3], *small())],
    draw=any_curve,
    draws=14,
    mistakes={
        "The list holds only the last error. Make it before the loop, and append inside.": (
            lambda sizes, X, y: training_curve(sizes[-1:], X, y)
        ),
        "The list holds only the first error. Return after the loop has ended.": (
            lambda sizes, X, y: training_curve(sizes[:1], X, y)
        ),
        "Those are the errors at 1, 2, 3 … leaves. Use the numbers in `sizes`.": (
            lambda sizes, X, y: training_curve([*range(1, len(sizes) + 1)], X, y)
        ),
    },
    hints=["Call `training_error` once for each size, and collect the results in a list."],
)


def held_out_curve(sizes: list[int], X: Any, y: Any, X_test: Any, y_test: Any) -> list[float]:
    return [error(X, y, X_test, y_test, max_leaf_nodes=size) for size in sizes]


@cache
def true_curves(every_predictor: bool) -> dict[str, np.ndarray]:
    """The lab's errors at 1, 2, 3 … leaves."""
    train, test = tl.split(tl.datasets.penguins().dropna(), random_state=0)
    names = train.columns.drop("body_mass_g") if every_predictor else TWO
    tree = tl.TreeRegressor().fit(train[names], train["body_mass_g"])
    parts = {"training": train, "test": test}
    return {name: errors_by_size(tree, part, part["body_mass_g"]) for name, part in parts.items()}


def heights(curve: np.ndarray, sizes: Any) -> np.ndarray:
    return curve[np.clip(np.asarray(sizes, int), 1, len(curve)) - 1]


def shows(figure: Any, curve: np.ndarray) -> list[Any]:
    """The traces that follow a curve, at whichever sizes the student chose."""
    traces = [trace for trace in figure.data if trace.x is not None and trace.y is not None]
    return [trace for trace in traces if np.allclose(trace.y, heights(curve, trace.x), atol=0.51)]


NOT_A_FIGURE = "Pass the figure that `tl.plot_lines` returns. `.show()` returns nothing."
NO_CURVE = (
    "No curve shows the {} RMSE against the number of leaves. Fit every tree to the training rows, "
    "and give the plot `x=sizes`."
)
OTHER_PREDICTORS = "Those errors come from another set of predictors than the one asked for."
TOO_FEW = "Show the whole story: at least 6 sizes, from 1 leaf up to 100 or more."
NO_TITLES = "Name what each axis shows, with `x_title=` and `y_title=`."
SWAPPED = "The legend has the curves the wrong way round: which rows was the tree fitted to?"
NO_LOG = "The small trees are squeezed against the left edge. Use `log_x=True`."
EXAMPLE_TITLE = "penguins in a leaf"  # left over when the lesson's example is copied
NO_FINDING = "Add a `title=` that says what the plot shows."


def judge_plot(figure: Any, final: bool) -> str | None:
    if not hasattr(figure, "layout"):
        return NOT_A_FIGURE
    for name, other in [("training", "test"), ("test", "train")][: 1 + final]:
        if not (traces := shows(figure, true_curves(final)[name])):
            elsewhere = shows(figure, true_curves(not final)[name])
            return OTHER_PREDICTORS if elsewhere else NO_CURVE.format(name)
        sizes = traces[0].x
        if len(set(sizes)) < 6 or min(sizes) > 2 or max(sizes) < 100:
            return TOO_FEW
        if (traces[0].name or "").lower().startswith(other):
            return SWAPPED
    layout = figure.layout
    # An axis that is given no title takes its curve's name, or in plotly express a letter.
    names = {
        trace.name for trace in figure.data if not re.search("(?i)rmse|error", str(trace.name))
    }
    unnamed = {None, "", "x", "y", EXAMPLE_TITLE, *names}
    if {layout.xaxis.title.text, layout.yaxis.title.text} & unnamed:
        return NO_TITLES
    if final and layout.xaxis.type != "log":
        return NO_LOG
    return NO_FINDING if final and not (layout.title.text or layout.annotations) else None


def plot(final: bool, names: dict[str, str], sizes: list[int] = SIZES, **changes: Any) -> Any:
    """`names` maps each curve's label to the errors that it really shows."""
    curves = {label: heights(true_curves(final)[name], sizes) for label, name in names.items()}
    options = {"x": sizes, "x_title": "leaves", "y_title": "RMSE (g)", "log_x": True}
    return tl.plot_lines(curves, **options | {"title": "Error against size"} | changes)


ONE, BOTH = {"training": "training"}, {"training": "training", "test": "test"}

lesson.result(
    "training_plot",
    partial(plot, False, ONE),
    title="step 3, the plot",
    judge=partial(judge_plot, final=False),
    mistakes={
        NO_CURVE.format("training"): partial(plot, False, ONE, x=None),
        TOO_FEW: partial(plot, False, ONE, SIZES[:4]),
        NO_TITLES: partial(plot, False, ONE, y_title=None),
        OTHER_PREDICTORS: partial(plot, True, ONE),
        NOT_A_FIGURE: lambda: SIZES,
    },
    hints=[
        "Choose `sizes`, such as 1, 2, 4 … 128, and get `errors = training_curve(sizes, X, y)`.",
        'Then call `tl.plot_lines({"training": errors}, x=sizes, x_title=…, y_title=…)`.',
    ],
    takeaway="Next, see what it hides.",
)

lesson.question(
    "held_out_shape",
    title="new penguins",
    correct="a",
    explanations={
        "It falls, then rises again.": (
            "Early splits find patterns that new penguins share. Late ones fit accidents of the "
            "training rows, and carry them into every prediction."
        ),
        "It falls throughout, a little above the training error.": (
            "That is guaranteed only for the rows that chose the splits."
        ),
        "It falls, then stays level, as needless splits do no harm.": (
            "Needless splits are not harmless: each mean then rests on fewer penguins."
        ),
    },
)

lesson.function(
    "held_out_curve",
    held_out_curve,
    title="step 4, the test curve",
    cases=lambda rng: [([1, 3], X, y, X[:3] + 1.2, y[:3] + 2) for X, y in [small()]],
    draw=with_test_rows,
    draws=14,
    mistakes={
        "Those are training errors. Predict `X_test`, and compare with `y_test`.": (
            lambda sizes, X, y, X_test, y_test: training_curve(sizes, X, y)
        ),
        "The trees were fitted to the test rows. Fit to `X, y`; the test rows only score.": (
            lambda sizes, X, y, X_test, y_test: training_curve(sizes, X_test, y_test)
        ),
        DEPTH: lambda sizes, *data: [error(*data, max_depth=size) for size in sizes],
    },
    hints=["Fit each tree just as before. Only the rows given to `predict` and `tl.rmse` change."],
)

lesson.question(
    "smaller_mindev",
    title="a smaller `mindev` still",
    correct="b",
    explanations={
        "About twice as many.": (
            "That would need `mindev` to be the only rule in force. Read the call again."
        ),
        "The same number.": (
            "`mindev` holds back no leaf, so easing it does nothing. The next cell shows why."
        ),
        "Fewer.": "A smaller `mindev` lets weaker splits through, so it can never remove one.",
        "333, one for each penguin.": (
            "Could a leaf hold one penguin, with the settings in that call?"
        ),
    },
)

lesson.question(
    "full_tree_error",
    title="not quite zero",
    optional=True,
    correct="c",
    explanations={
        "It has reached the greatest depth that the software allows.": (
            "No depth limit is set, and no stopping rule is hidden in a default."
        ),
        "Greedy splitting missed the cuts that would have fitted them.": (
            "A greedy tree may need more splits than the best one, but it keeps on splitting."
        ),
        "Some penguins share both measurements but differ in mass.": (
            "No cutoff can part rows that agree on every predictor, so they share a mean."
        ),
    },
)


lesson.result(
    "lab_plot",
    partial(plot, True, BOTH),
    title="step 5, the finished figure",
    judge=partial(judge_plot, final=True),
    mistakes={
        NO_CURVE.format("test"): partial(plot, True, ONE),
        OTHER_PREDICTORS: partial(plot, False, BOTH),
        SWAPPED: partial(plot, True, {"test": "training", "training": "test"}),
        NO_LOG: partial(plot, True, BOTH, log_x=False),
        NO_FINDING: partial(plot, True, BOTH, title=""),
    },
    hints=[
        "Call your two curve functions with `train[everything]` and `test[everything]`.",
        'Give `tl.plot_lines` both at once: `{"training": …, "test": …}`.',
    ],
    takeaway="The lab is done.",
)

lesson.reading(
    "read_your_plot",
    title="write its caption",
    asks="In three or four sentences, say what each curve does and why, which size you would "
    "choose, and how far you trust that choice.",
    covers=[
        "Training error falls towards zero and never rises, so it cannot choose a size.",
        "Test error is least at about 4 to 8 leaves, near 350 g, and climbs to about 500 g.",
        "More predictors lower the dip (it was 386 g with two), but do not cure overfitting.",
        "Smaller trees underfit (bias); larger ones follow the noise (variance).",
        "The lowest point was chosen with these same 84 test rows, so it flatters the tree, and "
        "another split would move it. Cross-validation on the training rows is the remedy.",
    ],
)
