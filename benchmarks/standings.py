"""Run the races. With $AGAINST, a folder that holds another treelab, that one races too."""

import os
from collections.abc import Iterable
from contextlib import ExitStack
from functools import cache
from statistics import geometric_mean

from benchmarks.races import FITS, OTHERS, USES, Entries
from benchmarks.report import fresh_process, ms, print_table, seconds

OTHER = "Other treelab"


@cache
def entries(race: str) -> Entries:
    return (FITS | USES | OTHERS)[race]()


def runners(race: str) -> list[str]:
    return list(entries(race))


def time_of(race: str, runner: str) -> float:
    return seconds(entries(race)[runner].work)


def error_of(race: str, runner: str) -> str:
    error = entries(race)[runner].error
    return f" ({error():.3g})" if error else ""


def run(race: str) -> tuple[dict[str, float], dict[str, str]]:
    """Best times and errors. Runners take turns, so that a slow spell falls on all of them."""
    with ExitStack() as stack:
        here = stack.enter_context(fresh_process())
        places = {runner: (here, runner) for runner in here.submit(runners, race).result()}
        if folder := os.environ.get("AGAINST"):
            places[OTHER] = stack.enter_context(fresh_process(folder)), "treelab"
        times: dict[str, list[float]] = {name: [] for name in places}
        for _ in range(7):
            for name, (process, runner) in places.items():
                if sum(times[name]) < 8:
                    times[name].append(process.submit(time_of, race, runner).result())
        errors = {name: here.submit(error_of, race, name).result() for name in list(places)[:2]}
    return {name: min(each) for name, each in times.items()}, errors


def table(title: str, races: Iterable[str]) -> None:
    against, ratios = bool(os.environ.get("AGAINST")), []
    names = ["treelab", "scikit-learn", "LightGBM", "xgboost", *[OTHER] * against]

    def row(race: str) -> list[str]:
        times, errors = run(race)
        cells = [ms(times[name]) + errors.get(name, "") if name in times else "" for name in names]
        ratios.append(times["treelab"] / times.get(OTHER, times["treelab"]))
        return [race, *cells, f"{times['scikit-learn'] / times['treelab']:.2f}"]

    print_table(title, ["Work", *names, "Times faster than scikit-learn"], map(row, races))
    if against:
        print(f"\nTime against the other treelab, geometric mean: {geometric_mean(ratios):.2f}")


def fits() -> None:
    table("Fits", FITS)


def uses() -> None:
    table("Using a model", USES)


def others() -> None:
    table("Other tables", OTHERS)
