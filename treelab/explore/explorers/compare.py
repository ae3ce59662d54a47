"""Which model is best? Split again and again, and count the wins and ties."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from ipywidgets import Widget

import treelab as tl
from treelab.explore import Explorer, LessonData, View, controls
from treelab.plots import marks, theme
from treelab.plots.panel import Panel, arrange, axis
from treelab.plots.scores import comparison_panel
from treelab.plots.text import count, metric_title


class CompareExplorer(Explorer):
    """Four tree models and a linear one, scored on the test rows of one split after another."""

    lesson_data = LessonData(
        'tl.datasets.penguins().drop(columns=["island", "sex", "year"]).dropna()', target="species"
    )
    holds_out = True
    max_rows = 600

    def make_controls(self) -> dict[str, Widget]:
        metrics = ["accuracy", "roc_auc"] if self.data.has_classes else ["rmse"]
        return {
            "metric": controls.choice("Score", metrics[0], {metric_title(m): m for m in metrics}),
            "linear": controls.checkbox("Let a linear model compete", False),
        }

    def make_buttons(self) -> dict[str, Any]:
        return {"Ten more splits": self.ask_for_ten}

    def start(self) -> None:
        self.tables: dict[int, pd.DataFrame] = {}
        self.last_seed = 0

    def ask_for_ten(self) -> None:
        self.last_seed = max(self.seed, self.last_seed) + 10

    @property
    def models(self) -> dict[str, Any]:
        kind = "Classifier" if self.data.has_classes else "Regressor"
        return {
            "tree": getattr(tl, f"Tree{kind}")(min_samples_leaf=7),
            "bagging": getattr(tl, f"Bagging{kind}")(n_estimators=50),
            "forest": getattr(tl, f"Forest{kind}")(),
            "boosting": getattr(tl, f"Boosting{kind}")(n_estimators=50, learning_rate=0.2),
        }

    def draw(self, metric: str, linear: bool) -> Iterator[View]:
        data = self.data
        while True:
            if self.seed not in self.tables:
                rows = data.X, data.y, data.X_test, data.y_test
                self.tables[self.seed] = tl.compare(self.models, *rows)
            yield self.picture(metric, [*self.models, *["linear"] * linear])
            if self.seed >= self.last_seed:
                return
            self._use_seed(self.seed + 1)

    def picture(self, metric: str, names: list[str]) -> View:
        scores = np.array([table.loc[names, metric] for table in self.tables.values()])
        merits = -scores if metric == "rmse" else scores
        on_top = np.isclose(merits, merits.max(axis=1, keepdims=True), rtol=1e-9, atol=0)
        alone = on_top.sum(axis=1) == 1
        wins, ties = on_top[alone].sum(axis=0), on_top[~alone].sum(axis=0)
        n_splits, rows = len(scores), np.arange(len(names))

        latest = comparison_panel(self.tables[self.seed].loc[names], metric)
        latest.title = f"Split {n_splits}, with 95% intervals"
        # Equal scores are common, so earlier splits are fanned out below each row.
        fan = rows + 0.14 + 0.22 * (0.618 * np.arange(n_splits - 1)[:, None] % 1)
        earlier = marks.points(scores[:-1].ravel(), fan.ravel(), "earlier splits", size=6)
        latest.marks.insert(0, earlier)
        ends = pd.concat(self.tables.values())[[f"{metric}_low", f"{metric}_high"]]
        latest.x["range"] = list(marks.padded(ends))

        bar: dict[str, Any] = {"horizontal": True, "width": 0.55}
        bars = [
            marks.bars(rows, wins, "best alone", theme.GREEN, **bar),
            marks.bars(rows, ties, "tied for best", theme.SKY, base=wins, **bar),
        ]
        splits = axis("splits", (0, 10 * np.ceil(n_splits / 10)))
        unnamed = latest.y | {"showticklabels": False}
        tally = Panel(bars, splits, unnamed, f"The tally after {count(n_splits, 'split')}")

        leaders = ", ".join(np.array(names)[on_top[-1]]) or "none"
        counts = ", ".join(f"{name} {won}" for name, won in zip(names, wins, strict=True))
        sentence = (
            f"Best on these {len(self.data.y_test):,} test rows: {leaders}. Outright wins in "
            f"{count(n_splits, 'split')}: {counts}. Ties: {(~alone).sum()}."
        )
        listed = "".join(f"\n    {name!r}: tl.{model!r}," for name, model in self.models.items())
        call = (
            "tl.compare(models, train[predictors], train[target], test[predictors], test[target])"
        )
        code = self.data.code(None, f"models = {{{listed}\n}}", call)
        return View(arrange([latest, tally], widths=[3, 2], height=400), sentence, code)
