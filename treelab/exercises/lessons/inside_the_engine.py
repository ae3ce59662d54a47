"""Lesson 13: from lesson 1's loops to running sums, histograms and a whole frontier at once.

The references also stand in for unfinished answers in the lesson's races, so they must be quick.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from treelab.exercises import Lesson
from treelab.exercises.lessons._inputs import numbers, up_to

lesson = Lesson("13_inside_the_engine", "Inside the engine")
Array = np.ndarray
ROUNDING = 1e-6  # a gain of 0, found as a difference of large sums of squares, is not quite 0
NOT_CENTRED = "Sum the residuals, not the outcomes: take the mean off `y` first."
TOY_RESIDUALS = np.array([-1.0, -1, -1, 0, 1, 2])
NOT_ITS_OWN = "`residuals` belongs to the toy penguins. Work them out afresh, from this `y`."
NOT_RUNNING = "`s` is the total of everything left of the cut. Take a running sum, with `cumsum`."

lesson.question(
    "ten_times_the_rows",
    title="ten times the rows",
    correct="c",
    explanations={
        "About as many as before.": "Every cutoff's two sides hold all the rows between them.",
        "About 10 times as many.": (
            "Each cutoff does cost ten times as much. But how many cutoffs are there now?"
        ),
        "About 100 times as many.": (
            "There are ten times as many cutoffs, and each has ten times as many rows to square."
        ),
        "About 1,000 times as many.": (
            "Only two things grow tenfold: the number of cutoffs, and the rows for each."
        ),
    },
)

lesson.value(
    "formula_by_hand",
    [-2, 5, 1, 4.8],
    title="the formula by hand",
    mistakes={
        "That is the cutoff 205. At 215, five penguins go left.": [-3, 4, 2, 6.75],
        "`s` is the sum on the left. The 2 is the sum on the right.": [2, 5, 1, 4.8],
        "The 1 is the fifth residual alone. `s` is the sum of all five.": [1, 5, 1, 1.2],
        "Five penguins are under 215, and those go left.": [-2, 1, 5, 4.8],
        "The gain is right. Give `s` itself first, not its square.": [4, 5, 1, 4.8],
        "Square `s` before you multiply.": [-2, 5, 1, -2.4],
        "The square of −2 is 4. In Python, write `(-2) ** 2`.": [-2, 5, 1, -4.8],
    },
    hints=["Five penguins are left of 215.", "`s` is the fifth number of the running sum."],
    takeaway="It matches the last of the loop's four gains.",
)


def gain(s: Array, n_left: Array, n: int) -> Array:
    return s**2 * (1 / n_left + 1 / (n - n_left))


def left_sums(amounts: Array) -> Array:
    return amounts.cumsum()[:-1]


def running_gains(y: Array) -> Array:
    return gain(left_sums(y - y.mean()), np.arange(1, len(y)), len(y))


def by_formula(formula: Callable[[Array, Array, int], Array]) -> Callable[[Array], Array]:
    return lambda y: formula(left_sums(y - y.mean()), np.arange(1, len(y)), len(y))


def from_sums(sums: Callable[[Array], Array]) -> Callable[[Array], Array]:
    return lambda y: gain(sums(y), np.arange(1, len(y)), len(y))


lesson.function(
    "running_gains",
    running_gains,
    title="every gain from one cumsum",
    cases=lambda rng: [np.array([3, 3, 3, 4, 5, 6]), np.array([1.0, 2, 6]), np.array([4.0, 4])],
    draw=numbers,
    tolerance=ROUNDING,
    mistakes={
        NOT_CENTRED: from_sums(left_sums),
        NOT_ITS_OWN: from_sums(lambda y: left_sums(TOY_RESIDUALS)),
        NOT_RUNNING: from_sums(lambda y: (y - y.mean())[:-1]),
        "There are n running sums but only n − 1 cuts. Drop the last sum, with `[:-1]`.": (
            from_sums(lambda y: (y - y.mean()).cumsum())
        ),
        "Drop the last running sum, not the first: `[:-1]`.": (
            from_sums(lambda y: (y - y.mean()).cumsum()[1:])
        ),
        "Add the residuals as they are. It is their sum that gets squared.": (
            from_sums(lambda y: left_sums((y - y.mean()) ** 2))
        ),
        "Square `s`, with `s**2`.": by_formula(lambda s, left, n: s * (1 / left + 1 / (n - left))),
        "That is what the left side gains. Add the right side's part.": (
            by_formula(lambda s, left, n: s**2 / left)
        ),
        "`1 / n_left + 1 / n_right` is not `1 / (n_left + n_right)`. Keep both fractions.": (
            by_formula(lambda s, left, n: s**2 / n)
        ),
        "In Python a square is `s**2`, not `s^2`.": by_formula(lambda s, left, n: s ^ 2),
        "`sum` gives one total, and `cumsum` the total so far at every row.": (
            from_sums(lambda y: (y - y.mean()).sum())
        ),
        "Take off the mean of all the rows. Drop the last item only after the `cumsum`.": (
            from_sums(lambda y: (y[:-1] - y[:-1].mean()).cumsum())
        ),
        "Put brackets round the two fractions, so that `s**2` multiplies both.": (
            by_formula(lambda s, left, n: s**2 / left + 1 / (n - left))
        ),
    },
    hints=[
        "The residuals are `y - y.mean()`. Take their `.cumsum()`, and drop its last item.",
        "Copy the formula as it stands. `s`, `n_left` and `n_right` have an item for each cut.",
    ],
    takeaway="Every cut is scored, and no RSS was worked out.",
)


def toy() -> tuple[Array, Array]:
    """The lesson's six penguins, shuffled, with ranks for their flipper lengths."""
    return np.array([3, 1, 0, 4, 1, 2]), np.array([5, 3, 3, 6, 3, 4])


def rises(x: Array) -> Array:
    return x[:-1] < x[1:]


def sorted_gains(x: Array, y: Array) -> Array:
    order = x.argsort()
    return running_gains(y[order])[rises(x[order])]


lesson.function(
    "sorted_gains",
    sorted_gains,
    title="sort, then sum",
    cases=lambda rng: [
        (180 + 10 * toy()[0], toy()[1]),
        (np.array([3.0, 1, 2]), np.array([1.0, 9, 2])),
        (np.array([7.0, 7]), np.array([1.0, 5])),
    ],
    draw=lambda rng, n: (numbers(rng, n), numbers(rng, n)),
    tolerance=ROUNDING,
    mistakes={
        "No cutoff can part equal values. Keep a gain only where the next `x` is greater.": (
            lambda x, y: running_gains(y[x.argsort()])
        ),
        "`order` is only a list of positions. Use it: `x[order]` and `y[order]` are sorted.": (
            lambda x, y: running_gains(y)[rises(x)]
        ),
        "The gains come from the outcomes. Pass `running_gains` the sorted `y`, not `x`.": (
            lambda x, y: sorted_gains(x, x)
        ),
        "The outcomes must move with their rows: use `y[order]`.": (
            lambda x, y: running_gains(y)[rises(np.sort(x))]
        ),
        "Sorting `y` by itself parts each outcome from its row. Use `y[order]`.": (
            lambda x, y: running_gains(np.sort(y))[rises(np.sort(x))]
        ),
        "Compare neighbours in the sorted `x`, which is `x[order]`.": (
            lambda x, y: running_gains(y[x.argsort()])[rises(x)]
        ),
        "Leave out the cuts between equal values, rather than giving them a gain of 0.": (
            lambda x, y: running_gains(y[x.argsort()]) * rises(np.sort(x))
        ),
    },
    hints=[
        "Start with `x, y = x[order], y[order]`.",
        "`x[:-1] < x[1:]` has a True or False for each gain. Use it to pick from them.",
    ],
)


def groups(rng: Generator, n: int) -> Array:
    """Whole numbers from 0, in any order, with none skipped."""
    return np.unique(rng.integers(0, 1 + up_to(rng, n), n), return_inverse=True)[1]


def from_bins(rank: Array, totals: Array) -> Array:
    return gain(left_sums(totals), left_sums(np.bincount(rank)), len(rank))


def binned_gains(rank: Array, y: Array) -> Array:
    return from_bins(rank, np.bincount(rank, y - y.mean()))


def with_counts(n_left: Callable[[Array], Array]) -> Callable[[Array, Array], Array]:
    return lambda rank, y: gain(
        left_sums(np.bincount(rank, y - y.mean())), n_left(np.bincount(rank)), len(y)
    )


lesson.function(
    "binned_gains",
    binned_gains,
    title="the same gains from bincount",
    cases=lambda rng: [toy(), (np.array([1, 0, 0]), np.array([6.0, 1, 2]))],
    draw=lambda rng, n: (groups(rng, n), numbers(rng, n)),
    tolerance=ROUNDING,
    mistakes={
        NOT_CENTRED: lambda rank, y: from_bins(rank, np.bincount(rank, y)),
        NOT_ITS_OWN: lambda rank, y: from_bins(rank, np.bincount(rank, TOY_RESIDUALS)),
        NOT_RUNNING: lambda rank, y: gain(
            np.bincount(rank, y - y.mean())[:-1], left_sums(np.bincount(rank)), len(y)
        ),
        "A bin may hold several rows. `n_left` counts rows, not bins.": (
            with_counts(lambda counts: np.arange(1, len(counts)))
        ),
        "`n_left` counts the rows in all the bins so far. It needs a running sum too.": (
            with_counts(lambda counts: counts[:-1])
        ),
        "Those are single bins. `n_left` and `s` both need a running sum, with `cumsum`.": (
            lambda rank, y: gain(
                np.bincount(rank, y - y.mean())[:-1], np.bincount(rank)[:-1], len(y)
            )
        ),
        "`n_left` is one item too long. Drop its last, with `[:-1]`.": with_counts(np.cumsum),
        "`s` needs one item for each cut. Sum the totals of the bins, and drop the last sum.": (
            lambda rank, y: from_bins(rank, np.append(np.bincount(rank, y - y.mean()), 0))
        ),
        "`bincount` takes the ranks first, and then what to add up.": (
            lambda rank, y: np.bincount(y - y.mean(), rank)
        ),
        "A cut after the last bin parts nothing. Drop the last item of both running sums.": (
            lambda rank, y: gain(
                np.bincount(rank, y - y.mean()).cumsum(), np.bincount(rank).cumsum(), len(y)
            )
        ),
    },
    hints=[
        "`np.bincount(rank)` gives the counts, and `np.bincount(rank, y - y.mean())` the totals.",
        "Take the `.cumsum()` of each, and drop its last item.",
    ],
    takeaway="The same gains again, with no sort and no test for ties.",
)


def means(group: Array, y: Array) -> Array:
    return np.bincount(group, y) / np.bincount(group)


def node_residuals(node: Array, y: Array) -> Array:
    return y - means(node, y)[node]


OWN_MEAN = "That takes off the mean of all the rows. Each row needs the mean of its own node."

lesson.function(
    "node_residuals",
    node_residuals,
    title="residuals in every node",
    cases=lambda rng: [
        (np.array([0, 0, 0, 0, 1, 1]), np.array([3, 3, 3, 4, 5, 6])),
        (np.array([1, 0, 1]), np.array([1.0, 7, 5])),
    ],
    draw=lambda rng, n: (groups(rng, n), numbers(rng, n)),
    mistakes={
        OWN_MEAN: lambda node, y: y - y.mean(),
        "Those are the nodes' totals. Divide each by its rows, `np.bincount(node)`.": (
            lambda node, y: y - np.bincount(node, y)[node]
        ),
        "Divide each node's total by its own rows, not by all of them.": (
            lambda node, y: y - np.bincount(node, y)[node] / len(y)
        ),
        "There is one mean for each node. Hand them to the rows, with `means[node]`.": (
            lambda node, y: y - means(node, y)
        ),
        "Those are the means. Take them off `y`.": lambda node, y: means(node, y)[node],
        "The sign is reversed. A residual is the outcome less the mean.": (
            lambda node, y: -node_residuals(node, y)
        ),
    },
    hints=[
        "A node's mean is its total over its count, and `bincount` gives both.",
        "`means[node]` has one item for each row.",
    ],
)


def frontier_search(
    cell_of: Callable[[Array, Array, int], Array] = lambda node, rank, bins: node * bins + rank,
    amounts: Callable[[Array, Array], Array] = node_residuals,
    running: Callable[[Array], Array] = lambda totals: totals.cumsum(axis=1),
    keeps_empty_cells: bool = True,
) -> Callable[[Array, Array, Array], Array]:
    """The lesson's function, with its gaps filled in these ways."""

    def frontier_gains(node: Array, rank: Array, y: Array) -> Array:
        k, bins = node.max() + 1, rank.max() + 1
        cell = cell_of(node, rank, bins)
        n_left = np.bincount(cell, minlength=k * bins).reshape(k, bins).cumsum(axis=1)
        totals = np.bincount(cell, amounts(node, y), k * bins * keeps_empty_cells)
        s, n_right = running(totals.reshape(k, bins)), n_left[:, -1:] - n_left
        return s**2 * (1 / np.maximum(n_left, 1) + 1 / np.maximum(n_right, 1))

    return frontier_gains


lesson.function(
    "frontier_gains",
    frontier_search(),
    title="a whole frontier at once",
    cases=lambda rng: [
        (np.array([0, 0, 0, 0, 1, 1]), np.array([0, 1, 1, 2, 3, 4]), np.array([3, 3, 3, 4, 5, 6])),
        (np.array([1, 0, 1, 0]), np.array([0, 2, 1, 0]), np.array([1.0, 8, 3, 2])),
    ],
    draw=lambda rng, n: (groups(rng, n), groups(rng, n), numbers(rng, n)),
    tolerance=ROUNDING,
    mistakes={
        "With `node + rank`, the nodes share cells. Each node's cells start at `node * bins`.": (
            frontier_search(cell_of=lambda node, rank, bins: node + rank)
        ),
        "Each node takes up `bins` cells, so multiply `node` by `bins`, not by `k`.": (
            frontier_search(cell_of=lambda node, rank, bins: node * (node.max() + 1) + rank)
        ),
        "The toy had five bins, but this input does not. Multiply `node` by `bins`.": (
            frontier_search(cell_of=lambda node, rank, bins: node * 5 + rank)
        ),
        "It is `node` that is multiplied by `bins`. The rank is added on.": (
            frontier_search(cell_of=lambda node, rank, bins: rank * bins + node)
        ),
        "`totals` is still one long line. Reshape it, as for `counts`.": (
            frontier_search(running=lambda totals: totals.ravel().cumsum(axis=1))
        ),
        "This time, keep every running sum: `n_left` has one for each bin.": (
            frontier_search(running=lambda totals: totals.cumsum(axis=1)[:, :-1])
        ),
        "Add up `node_residuals(node, y)`, not the outcomes themselves.": (
            frontier_search(amounts=lambda node, y: y)
        ),
        OWN_MEAN: frontier_search(amounts=lambda node, y: y - y.mean()),
        "The last cells may be empty. Give `totals` the same `minlength` as `counts`.": (
            frontier_search(keeps_empty_cells=False)
        ),
        NOT_RUNNING: frontier_search(running=lambda totals: totals),
        "`axis=0` runs down through the nodes. Run along each node's bins, with `axis=1`.": (
            frontier_search(running=lambda totals: totals.cumsum(axis=0))
        ),
        "With no axis, `cumsum` flattens the table. Give it `axis=1`.": (
            frontier_search(running=np.cumsum)
        ),
    },
    hints=[
        "Node 0's cells start at 0, node 1's at `bins`, and node 2's at `2 * bins`. Add the rank.",
        "`totals` is the line for `counts`, with `node_residuals(node, y)` after `cell`.",
        "`s` is to `totals` as `n_left` is to `counts`.",
    ],
    takeaway="That is every cut of every node, and there is no loop in it.",
)

lesson.question(
    "one_sum_for_all",
    title="one sum for all the nodes",
    correct="a",
    explanations={
        "They are right in every node.": (
            "Each node's residuals add up to 0, so the sum is back at 0 as the next node begins."
        ),
        "They are right in the first node only.": (
            "That would be so if the first node left something behind. What is its last sum?"
        ),
        "They are right only if the nodes have the same mean.": (
            "Each row has had its own node's mean taken off, so the means no longer matter."
        ),
        "They are right only if the nodes have the same number of rows.": (
            "Residuals about a mean have the same total, however many there are. What is it?"
        ),
    },
)

lesson.question(
    "new_stopping_rule",
    title="a new stopping rule",
    correct="c",
    explanations={
        "In `before_search`, beside `max_depth`.": (
            "The node's rows are known by then, but its best gain is not."
        ),
        "In `by_histogram`, where the cuts are scored.": (
            "It would be missed whenever the engine sorts. The search finds the best split, and "
            "leaves others to judge it."
        ),
        "In `after_search`, beside `mindev`.": (
            "It needs the best gain, as `mindev` does. Compare that with the amount times "
            "`frontier.n`, and one line tests every node."
        ),
        "In `SquaredError`, by dividing the formula by the rows.": (
            "That rescales all of a node's gains alike. The same cut wins, and nothing stops."
        ),
    },
)

lesson.question(
    "when_to_sort",
    title="when to sort",
    optional=True,
    correct="b",
    explanations={
        "At the root, on a predictor with few distinct values.": (
            "Many rows in a few bins is the histogram's best case, as in the second race."
        ),
        "Deep in the tree, on a predictor with many distinct values.": (
            "A node of five rows would scan thousands of empty bins. Sorting visits only the five."
        ),
        "Wherever values are tied, since a histogram gets ties wrong.": (
            "Tied rows share a bin, so they are never parted. Both methods give the same gains."
        ),
    },
)


def ranks_by_mean(level: Array, y: Array) -> Array:
    return means(level, y).argsort().argsort()[level]


def unequal_means(rng: Generator, n: int) -> tuple[Array, Array]:
    level = groups(rng, n)
    while True:
        y = rng.normal(5, 10, n).round(1)
        if np.all(np.diff(np.sort(means(level, y))) > ROUNDING):
            return level, y


lesson.function(
    "ranks_by_mean",
    ranks_by_mean,
    title="levels into ranks",
    optional=True,
    cases=lambda rng: [
        (np.array([1, 1, 1, 2, 0, 0]), np.array([3, 3, 3, 4, 5, 6])),
        (np.array([0, 0, 1]), np.array([3.0, 3, 4])),
    ],
    draw=unequal_means,
    mistakes={
        "`argsort` gives the level that has each rank. A second `argsort` turns that round.": (
            lambda level, y: means(level, y).argsort()[level]
        ),
        "That is one rank for each level. Hand them to the rows, by indexing with `level`.": (
            lambda level, y: means(level, y).argsort().argsort()
        ),
        "That ranks the levels by their totals. Divide by their rows first.": (
            lambda level, y: np.bincount(level, y).argsort().argsort()[level]
        ),
        "Those are the means. Replace each by its rank, from 0 for the least.": (
            lambda level, y: means(level, y)[level]
        ),
    },
    hints=[
        "Find the means as in the cell above.",
        "`means.argsort().argsort()` is each level's rank. Index it by `level`.",
    ],
    takeaway="The category is now a column like any other.",
)
