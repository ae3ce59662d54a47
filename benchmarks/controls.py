"""The time that Python takes to answer a control, or to make a figure."""

import pkgutil
import time
from collections.abc import Iterator
from statistics import median
from typing import Any

import numpy as np

import treelab as tl
from benchmarks import tasks
from benchmarks.report import ms, print_table, seconds
from treelab.explore import explorers


def new_values(control: Any) -> list[Any]:
    """Up to eight values from one end of a control to the other, apart from the one it has."""
    if hasattr(control, "options"):
        values = [value for _, value in control.options]
    elif hasattr(control, "step"):
        values = np.arange(control.min, control.max + control.step / 2, control.step).tolist()
    else:
        values = [False, True]
    places = np.unique(np.linspace(0, len(values) - 1, 8).round().astype(int))
    return [values[place] for place in places if values[place] != control.value]


def answers(name: str) -> Iterator[list[str]]:
    for label in getattr(tl.explore, name)().values:
        explorer, firsts, lasts = getattr(tl.explore, name)(), [], []
        shown: list[float] = []
        explorer._live.observe(lambda _, shown=shown: shown.append(time.perf_counter()), "frame")
        for value in new_values(explorer.controls[label]):
            shown.clear()
            start = time.perf_counter()
            explorer.controls[label].value = value
            firsts.append(shown[0] - start)
            lasts.append(shown[-1] - start)
        yield [f"`{name}`", f"`{label}`", ms(median(firsts)), ms(max(firsts)), ms(max(lasts))]


def controls() -> None:
    names = [m.name for m in pkgutil.iter_modules(explorers.__path__) if m.name[0] != "_"]
    header = ["Explorer", "Control", "First view, median", "First view, worst", "Last view, worst"]
    print_table("Controls, in Python", header, (row for name in names for row in answers(name)))


def plots() -> None:
    mass, bikes = tasks.mass(), tasks.bikeshare()
    two = mass.X[["flipper_length_mm", "bill_length_mm"]]
    forest = tl.ForestRegressor(n_estimators=30, random_state=0).fit(bikes.X, bikes.y)
    figures = {
        "Grow and draw a full tree, penguins": lambda: tl.TreeRegressor().fit(two, mass.y).plot(),
        "Grow and draw a full tree, bikeshare": lambda: (
            tl.TreeRegressor().fit(bikes.X, bikes.y).plot()
        ),
        "Grow a full tree and draw its partition, penguins": lambda: tl.plot_partition(
            tl.TreeRegressor().fit(two, mass.y), two, mass.y
        ),
        "Partial dependence contour, 30 full trees, bikeshare": lambda: tl.plot_partial_dependence(
            forest, bikes.X, ["hr", "temp"]
        ),
    }
    rows = ([name, ms(min(seconds(draw) for _ in range(3)))] for name, draw in figures.items())
    print_table("Plots", ["Work", "Time"], rows)
