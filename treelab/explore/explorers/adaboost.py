"""AdaBoost, a round at a time: the rows that a tree gets wrong weigh more for the next."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from ipywidgets import Widget

import treelab as tl
from treelab.explore import Click, Explorer, LessonData, View, controls
from treelab.plots import marks, theme
from treelab.plots.panel import Panel, arrange, axis, share_y
from treelab.plots.scales import Scale, row_points
from treelab.plots.text import count, number

MOST_ROUNDS, GRID_SIZE = 200, 60
# Run, and shown under the figure. With two classes, the second logarithm is 0.
START = """import numpy as np
weights, truth = np.full(len(train), 1 / len(train)), train[target].to_numpy()
n_classes = len(set(truth))"""
ROUND = """tree = tl.TreeClassifier(max_depth={d}).fit(train[predictors], truth, weights)
wrong = tree.predict(train) != truth
error = max(weights[wrong].sum(), 1e-10)
say = np.log((1 - error) / error) + np.log(n_classes - 1)
weights = weights * np.exp(say * wrong) + 1e-20  # never quite 0
weights /= weights.sum()"""


class Round(NamedTuple):
    weights: np.ndarray  # that its tree was given
    wrong: np.ndarray
    say: float
    picks: np.ndarray  # its tree's class for each training row, test row and cell of the map


class AdaboostExplorer(Explorer):
    """One round's weights and tree, the vote so far, and its errors. Click the curves to set B."""

    lesson_data = LessonData(
        "tl.datasets.penguins().dropna()", "sex", ["bill_depth_mm", "body_mass_g"]
    )
    outcome, axes, holds_out = "class", 2, True
    max_rows = 600
    height = 360

    def make_controls(self) -> dict[str, Widget]:
        B = controls.log_int_slider("Round B", 1, 1, MOST_ROUNDS)
        return {"B": B, "d": controls.slider("Depth d", 1, 1, 3), "play": controls.play(B, 0.7)}

    def clicked(self, click: Click) -> None:
        if click.panel == 2:
            self.controls["B"].value = int(np.clip(round(click.x), 1, MOST_ROUNDS))

    @cached_property
    def scales(self) -> list[Scale]:
        return [Scale.of(self.data.table[name]) for name in self.data.predictors]

    def boost(self, d: int) -> Iterator[list[Round]]:
        """The rounds so far, after every tenth."""
        data, rounds = self.data, list[Round]()
        train = data.X.assign(**{data.target: data.y})
        names: dict[str, Any] = {"tl": tl, "train": train}
        names |= {"predictors": data.predictors, "target": data.target}
        cells = pd.MultiIndex.from_product([scale.grid(GRID_SIZE) for scale in self.scales[::-1]])
        places = pd.concat([data.X, data.X_test, cells.to_frame()])
        exec(START, names)
        while len(rounds) < MOST_ROUNDS:
            weights = names["weights"]
            exec(ROUND.format(d=d), names)
            picks = names["tree"].predict_proba(places).argmax(axis=1).astype(np.int8)
            rounds.append(Round(weights, names["wrong"], names["say"], picks))
            if len(rounds) % 10 == 0:
                yield rounds.copy()

    def draw(self, B: int, d: int) -> Iterator[View | None]:
        """Show the rounds that there are at once, and the rest when all have been grown."""
        for step, rounds in enumerate(self.gradually(d, lambda: self.boost(d))):
            is_due = step == 0 or len(rounds) == MOST_ROUNDS
            yield self.picture(rounds, min(B, len(rounds)), d) if is_due else None

    def picture(self, rounds: list[Round], B: int, d: int) -> View:
        data, now = self.data, rounds[B - 1]
        classes = self.fit(tl.TreeClassifier(max_depth=0)).classes_
        truth, n = pd.Index(classes).get_indexer([*data.y, *data.y_test]), len(data.y)
        votes, mistakes = np.zeros((len(truth), len(classes))), []
        for each in rounds:
            votes[np.arange(len(truth)), each.picks[: len(truth)]] += each.say
            mistakes.append(votes.argmax(axis=1) != truth)
        errors = [100 * rows.mean(axis=1) for rows in np.hsplit(np.array(mistakes), [n])]

        title = f"Tree {B} and its weights"
        tree = self.map_panel([now], classes, title, np.clip(6 * np.sqrt(n * now.weights), 2, 36))
        vote = self.map_panel(rounds[:B], classes, f"The vote of {count(B, 'tree')}", np.full(n, 6))
        vote.legend = False
        share_y([tree, vote])
        panels = [tree, vote, error_panel(errors, B)]
        figure = arrange(panels, widths=[37, 31, 32], height=self.height)

        heaviest = np.sort(now.weights)[::-1].cumsum().searchsorted(0.5 - 1e-9) + 1
        sentence = (
            f"Tree {B} gets {now.wrong.sum():,} of {n:,} rows wrong. They hold "
            f"{now.weights[now.wrong].sum():.1%} of the weight, so its say is {number(now.say)}. "
            f"The vote's error is {errors[0][B - 1]:.1f}% in training and {errors[1][B - 1]:.1f}% "
            f"on test rows. Half of the weight is on {count(int(heaviest), 'row')}."
        )
        loop = f"for _ in range({B}):\n{ROUND.format(d=d)}".replace("\n", "\n    ")
        return View(figure, sentence, data.code(None, START, loop))

    def map_panel(self, voters: list[Round], classes: Any, title: str, sizes: Any) -> Panel:
        """The class that these trees vote for, paler where they disagree, under the rows."""
        across, up = self.scales
        votes = np.full((GRID_SIZE**2, len(classes)), 1e-9)
        for each in voters:
            votes[np.arange(len(votes)), each.picks[-len(votes) :]] += each.say
        shares = (votes / votes.sum(axis=1, keepdims=True)).reshape(GRID_SIZE, GRID_SIZE, -1)
        cells = marks.class_map(across.grid(GRID_SIZE), up.grid(GRID_SIZE), shares, classes)
        dots = row_points(self.data.X, across, up, self.data.y, classes=classes)
        for mark in dots:
            mark["marker"]["size"] = sizes[mark["customdata"]]
            mark["showlegend"] = False
        drawn = [cells, *dots, *marks.class_keys(classes)]
        return Panel(drawn, across.axis(showgrid=False), up.axis(showgrid=False), title)


def error_panel(errors: list[np.ndarray], B: int) -> Panel:
    drawn, roles = [], {"training": theme.TRAIN, "test": theme.TEST}
    for curve, (name, colour) in zip(errors, roles.items(), strict=True):
        drawn.append(marks.line(np.arange(len(curve)) + 1, curve, name, colour))
        drawn.append(marks.ring(B, curve[B - 1], colour=colour, size=11))
    top = max(40, 1.1 * np.max(errors))
    rounds = axis("rounds, B", (0.9, 1.1 * MOST_ROUNDS), log=True)
    return Panel(drawn, rounds, axis("error (%)", (-1, top)), "The vote's error")
