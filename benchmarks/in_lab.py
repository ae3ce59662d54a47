"""Timings in real JupyterLab: from a key press to the repaint, and Run All."""

from collections.abc import Iterator
from functools import partial
from statistics import median

import nbformat
import psutil
from playwright.sync_api import Locator

import treelab as tl
from benchmarks.report import ms, print_table, seconds
from tools.lab import Lab, open_lab
from tools.lessons import all_lessons, student_path
from treelab.explore.explorers.boosting import AHEAD_DEPTH

KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}

# Press a key on a slider. Time the first screen refresh after the figure changes, and the
# first after which the figure has the words `whole` in it.
PRESS = """async (handle, [key, whole]) => {
    const output = handle.closest(".jp-OutputArea");
    const drawn = () => output.querySelector(".treelab-live")?.dataset.painted
        ?? output.querySelector(".main-svg .gtitle")?.textContent;
    const before = drawn(), start = performance.now();
    const changed = () => ![before, undefined].includes(drawn());
    const isWhole = () => output.querySelector(".js-plotly-plot").textContent.includes(whole);
    async function secondsUntil(happened) {
        while (!happened()) await new Promise(requestAnimationFrame);
        await new Promise((painted) => setTimeout(painted));
        return (performance.now() - start) / 1000;
    }
    handle.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    return Promise.all([changed, () => changed() && isWhole()].map(secondsUntil));
}"""

REFIT = """
import ipywidgets, numpy as np, plotly.graph_objects as go, treelab as tl
from sklearn.ensemble import GradientBoostingRegressor
data = tl.datasets.penguins().dropna()
train, test = tl.split(data[["flipper_length_mm", "bill_length_mm", "body_mass_g"]], random_state=0)

@ipywidgets.interact(rate=(0.01, 0.3, 0.01))
def refit(rate=0.1):
    model = GradientBoostingRegressor(n_estimators=500, learning_rate=rate)
    model.fit(train.iloc[:, :2], train.body_mass_g)
    errors = [np.std(p - test.body_mass_g) for p in model.staged_predict(test.iloc[:, :2])]
    curves = [go.Scatter(y=errors), go.Scatter(y=np.sqrt(model.train_score_))]
    go.Figure(curves, {"title": f"rate {rate}"}).show()
"""

# The same explorer, but every view has been worked out already.
PRECOMPUTED = """
control, views = explorer.controls[{name!r}], {{}}
for key in {moves}:
    control.index += key
    views[control.value] = explorer.view
explorer.draw = lambda **values: views[values[{name!r}]]
"""

# What a move costs if it comes before the explorer has had time to fit ahead.
UNPREPARED = "explorer.prepare = lambda **values: ()\n"

KEYS = {1: "ArrowRight", -1: "ArrowLeft", 5: "PageUp", -5: "PageDown"}
STEP_PAUSE, JUMP_PAUSE = 1500, 6000  # milliseconds before each press

# The explorer, what to set first, the control, and how many steps each press moves it.
SLIDERS = [
    ("boosting", {}, "B", [1] * 7),
    ("prune", {}, "alpha", [1] * 7),
    ("split", {}, "cutoff", [1] * 7),
    ("classify", {}, "threshold", [1] * 7),
    ("bagging", {}, "B", [1] * 7),
    ("boosting", {"B": 500}, "learning_rate", [-1] * 7),
    ("boosting", {"B": 500}, "learning_rate", [-5, 5] * 5),
    ("boosting", {"B": 500, "d": 2}, "d", [1, -1] * 5),
    ("boosting", {"B": 500, "d": 5}, "d", [1, -1] * 3),
]


def time_presses(lab: Lab, code: str, label: str, moves: list[int], whole: str = "") -> list[float]:
    """The median times to the first repaint, and to the one that shows the words `whole`."""
    lab.open(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)], metadata=KERNEL))
    lab.command("notebook:run-all-cells")
    shown = lab.page.locator(".jp-NotebookPanel:not(.lm-mod-hidden)")
    shown.locator(".main-svg").first.wait_for()
    handle: Locator = shown.locator(".widget-slider", has_text=label).locator(".noUi-handle").first
    times = []
    for move in moves:
        key = KEYS[move]
        lab.page.wait_for_timeout(JUMP_PAUSE if move == -5 else STEP_PAUSE)
        if move == moves[0]:
            times.append(handle.evaluate(PRESS, [key, whole]))
        else:  # Step back, and change the rows, so that the same move needs a new fit.
            handle.press(key)
            shown.get_by_role("button", name="New split").click()
    lab.close()
    return [median(column) for column in zip(*times, strict=True)]


def repaint_rows(lab: Lab) -> Iterator[list[str]]:
    _, refit = time_presses(lab, REFIT, "rate", [1] * 7)
    yield ["`interact`, scikit-learn refit of 500 trees, new figure", "", ms(refit), "", "", ""]
    for explorer, settings, name, moves in SLIDERS:
        label = getattr(tl.explore, explorer)().controls[name].description
        start = f"import treelab as tl\nexplorer = tl.explore.{explorer}()\n"
        start += "".join(f"explorer.controls[{n!r}].value = {v}\n" for n, v in settings.items())
        there_and_back = PRECOMPUTED.format(name=name, moves=[*moves, *(-m for m in moves)])
        whole = f"after {settings['B']} trees" if "B" in settings else ""
        time = partial(time_presses, lab, label=label, moves=moves, whole=whole)
        _, still = time(f"{start}{UNPREPARED}{there_and_back}explorer")
        control = f"`{explorer}`, `{name}`" + (f" to {settings['d'] + 1}" if name == "d" else "")
        ways = {control: ""}
        if moves[0] == -5:
            ways = {f"{control}, a jump": ""}
        elif whole and settings.get("d", 0) < AHEAD_DEPTH:
            ways = {f"{control}, a step": "", f"{control}, not fitted ahead": UNPREPARED}
        for way, more in ways.items():
            first, live = time(f"{start}{more}explorer")
            yield [
                way,
                *map(ms, (first, live, still)),
                f"{live / still:.2f}",
                f"{refit / live:.1f}",
            ]


def repaints() -> None:
    with open_lab() as lab:
        header = ["Control", "First repaint", "All B trees", "With no compute", "Ratio"]
        print_table("Repaints", [*header, "Times faster than `interact`"], repaint_rows(lab))


def run_all(lab: Lab, lesson: str) -> list[str]:
    lab.open(nbformat.read(student_path(lesson), as_version=4))
    duration = seconds(lambda: lab.command("notebook:run-all-cells"))
    family = psutil.Process().children(recursive=True)
    kernel = max(
        (p for p in family if p.status() != "zombie" and "ipykernel_launcher" in p.cmdline()),
        key=psutil.Process.create_time,
    )
    memory = kernel.memory_info().rss
    lab.close()
    return [f"`{lesson}`", f"{duration:.1f} s", f"{memory / 1e6:.0f} MB"]


def lessons() -> None:
    with open_lab() as lab:
        rows = (run_all(lab, lesson) for lesson in all_lessons())
        print_table("Run All", ["Lesson", "Time", "Kernel memory"], rows)
