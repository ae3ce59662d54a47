"""Which model is best? Split again and again, and count the wins and ties."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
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
        return {"Ten more splits": lambda: self._use_seed(self.seed + 10)}

    @property
    def models(self) -> dict[str, Any]:
        kind = "Classifier" if self.data.has_classes else "Regressor"
        return {
            "tree": getattr(tl, f"Tree{kind}")(min_samples_leaf=7),
            "bagging": getattr(tl, f"Bagging{kind}")(n_estimators=50),
            "forest": getattr(tl, f"Forest{kind}")(),
            "boosting": getattr(tl, f"Boosting{kind}")(n_estimators=50, learning_rate=0.2),
        }

    @cached_property
    def scored(self) -> dict[int, dict[str, pd.DataFrame]]:
        """Each split's and model's row of the table. They are small, so Reset keeps them."""
        return defaultdict(dict)

    def draw(self, metric: str, linear: bool) -> Iterator[View | None]:
        """Score every split up to the latest, however fast they were asked for."""
        data, names = self.data, [*self.models, *["linear"] * linear]
        tables: list[pd.DataFrame] = []
        for seed in range(self.seed + 1):
            if missing := [name for name in self.models if name not in self.scored[seed]]:
                data.split(seed)
            for name in missing:
                rows = data.X, data.y, data.X_test, data.y_test
                part = tl.compare({name: self.models[name]}, *rows, baseline=name == "tree")
                self.scored[seed][name] = part[part.index.isin([name, "linear"])]
                yield None
            tables.append(pd.concat(self.scored[seed].values()))
            if seed == self.seed:
                data.split(seed)
            if missing or seed == self.seed:
                yield self.picture(tables, metric, names)

    def picture(self, tables: list[pd.DataFrame], metric: str, names: list[str]) -> View:
        scores = np.array([table.loc[names, metric] for table in tables])
        merits = -scores if metric == "rmse" else scores
        on_top = np.isclose(merits, merits.max(axis=1, keepdims=True), rtol=1e-9, atol=0)
        alone = on_top.sum(axis=1) == 1
        wins, ties = on_top[alone].sum(axis=0), on_top[~alone].sum(axis=0)
        n_splits, rows = len(scores), np.arange(len(names))

        before = scores[:-1]
        latest = comparison_panel(tables[-1].loc[names], metric)
        latest.title = f"Split {n_splits}, with 95% intervals"
        # Equal scores are common, so earlier splits are fanned out below each row.
        fan = rows + 0.14 + 0.22 * (0.618 * np.arange(len(before))[:, None] % 1)
        earlier = marks.points(before.ravel(), fan.ravel(), "earlier splits", size=6)
        latest.marks.insert(0, earlier)
        ends = pd.concat(tables)[[f"{metric}_low", f"{metric}_high"]]
        latest.x["range"] = list(marks.padded(ends))

        bar: dict[str, Any] = {"horizontal": True, "width": 0.55}
        bars = [
            marks.bars(rows, wins, "best alone", theme.GREEN, **bar),
            marks.bars(rows, ties, "tied for best", theme.SKY, base=wins, **bar),
        ]
        splits = axis("splits", (0, 10 * np.ceil(n_splits / 10)))
        unnamed = latest.y | {"showticklabels": False}
        tally = Panel(bars, splits, unnamed, f"The tally after {count(n_splits, 'split')}")

        *others, last = np.array(names)[on_top[-1]].tolist() or ["no model"]
        first = f"{', '.join(others)} and {last} tie" if others else f"{last} wins"
        counts = ", ".join(f"{name} {won}" for name, won in zip(names, wins, strict=True))
        sentence = (
            f"On these {len(self.data.y_test):,} test rows, {first}. So far, "
            f"{count(int((~alone).sum()), 'tie')} in {count(n_splits, 'split')}. "
            f"Outright wins: {counts}."
        )
        listed = "".join(f"\n    {name!r}: tl.{model!r}," for name, model in self.models.items())
        call = (
            "tl.compare(models, train[predictors], train[target], test[predictors], test[target])"
        )
        code = self.data.code(None, f"models = {{{listed}\n}}", call)
        return View(arrange([latest, tally], widths=[3, 2], height=self.height), sentence, code)
