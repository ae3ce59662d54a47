"""How time and memory grow with rows and with trees."""

import tracemalloc
from functools import partial
from typing import Any

import treelab as tl
from benchmarks.report import fresh_process, ms, print_table, seconds
from benchmarks.tasks import friedman

FITS = [
    *((tl.TreeRegressor(), rows) for rows in (20_000, 200_000, 1_000_000)),
    *((tl.ForestRegressor(n_estimators=10), rows) for rows in (20_000, 200_000)),
    *((tl.ForestRegressor(n_estimators=trees), 20_000) for trees in (40, 160)),
    *((tl.BoostingRegressor(), rows) for rows in (20_000, 200_000)),
]


def measure(model: Any, rows: int) -> list[str]:
    task = friedman(rows)
    fit = partial(model.fit, task.X, task.y)
    duration = min(seconds(fit) for _ in range(3 if rows < 1_000_000 else 1))
    tracemalloc.start()
    fit()
    kept, peak = tracemalloc.get_traced_memory()
    return [f"`{model}`", f"{rows:,}", ms(duration), *(f"{b / 1e6:,.0f} MB" for b in (peak, kept))]


def measure_afresh(fit: tuple[Any, int]) -> list[str]:
    with fresh_process() as process:
        return process.submit(measure, *fit).result()


def growth() -> None:
    header = ["Model", "Rows", "Time", "Peak memory", "Kept in the model"]
    print_table("Growth", header, map(measure_afresh, FITS))
