"""Run the races."""

from benchmarks.races import OTHERS, TARGETS, Race
from benchmarks.report import in_fresh_process, ms, print_table, seconds

RUNNERS = ["treelab", "scikit-learn", "LightGBM", "xgboost"]
HEADER = ["Work", *RUNNERS, "Times faster than scikit-learn", "Goal"]
RACES = {race.name: race for race in TARGETS + OTHERS}


def run(name: str) -> list[str]:
    """The runners take turns, so that a slow spell of the machine falls on all of them."""
    race: Race = RACES[name]
    entries = race.entries()
    times: dict[str, list[float]] = {runner: [] for runner in entries}
    for _ in range(7):
        for runner, entry in entries.items():
            if sum(times[runner]) < 8:
                times[runner].append(seconds(entry.work))
    cells = dict.fromkeys(RUNNERS, "")
    for runner, entry in entries.items():
        cells[runner] = ms(min(times[runner])) + (f" ({entry.error():.3g})" if entry.error else "")
    ratio = min(times["scikit-learn"]) / min(times["treelab"])
    goal = f"{race.target:g}{missed(ratio, race.target)}"
    if race in OTHERS and min(times["treelab"]) < 0.1:  # too short for anyone to wait on
        goal = ""
    if wanted := race.share_of_lightgbm:
        share = min(times["LightGBM"]) / min(times["treelab"])
        goal += f"; {wanted:g} of LightGBM's speed, at {share:.2f}{missed(share, wanted)}"
    return [name, *cells.values(), f"{ratio:.1f}", goal]


def missed(got: float, goal: float) -> str:
    return ", **missed**" if got < goal else ""


def targets() -> None:
    print_table("Targets", HEADER, (in_fresh_process(run, race.name) for race in TARGETS))


def others() -> None:
    print_table("Other tables", HEADER, (in_fresh_process(run, race.name) for race in OTHERS))
