"""The live figure in real JupyterLab: dragging, clicking, themes, saving and restarting."""

import re

import pytest

from tools.lessons import make_notebook

FIRST = make_notebook("# %%\nimport treelab as tl\ntl.explore.first()", solved=False)
PROBE = make_notebook(
    """# %%
import time
from treelab.explore import Explorer, LessonData, View, controls
from treelab.plots import marks
from treelab.plots.panel import Panel, arrange, axis

class Probe(Explorer):
    lesson_data = LessonData("tl.datasets.penguins()", "species")
    holds_out = True

    def make_controls(self):
        steps = controls.log_int_slider("Steps", 1, 1, 1000)
        mode = controls.choice("Mode", "work", ["work", "fail"])
        return {"steps": steps, "play": controls.play(steps), "mode": mode}

    def start(self):
        self.heard = "<i>nothing</i>"

    def clicked(self, c):
        self.heard = f"{c.panel} {c.x:.0f} {c.y:.0f} {c.trace} {c.point} {c.customdata}"

    def draw(self, steps, mode):
        if mode == "fail":
            raise ValueError("No <b>luck</b>.")
        dots = marks.points([2, 8], [3, 7], "dots", customdata=[40, 41])
        panels = [Panel([dots], axis("x", (1, 10), log=log), axis("y", (0, 10))) for log in (0, 1)]
        for step in range(1, steps + 1):
            time.sleep(0.2 if steps == 1000 else 0)
            yield View(arrange(panels, height=340), f"{step} of {steps}: {self.heard}", "")

Probe()""",
    solved=False,
)


def run(lab, notebook):
    name = lab.open(notebook)
    lab.run_all()
    return name, lab.explorer()


def assert_alive(lab):
    explorer = lab.explorer()
    assert "2 leaves" in lab.sentence(explorer)
    before = explorer.locator(".js-line").first.get_attribute("d")
    lab.drag(explorer, "Depth", 1 / 7)
    assert "4 leaves" in lab.sentence(explorer)
    assert explorer.locator(".js-line").first.get_attribute("d") != before
    assert lab.cell_errors() == []


def test_explorer_works_again_after_a_restart(lab):
    run(lab, FIRST)
    assert_alive(lab)
    lab.restart()
    lab.run_all()
    assert_alive(lab)


@pytest.mark.parametrize("how", ["kernel gone", "kernel alive", "page reloaded"])
def test_a_saved_notebook_reopens_with_no_dead_widget(lab, how):
    name, _ = run(lab, FIRST)
    lab.close(keep_kernel=how != "kernel gone")
    assert "widget" not in (lab.folder / name).read_text(encoding="utf-8")
    if how == "page reloaded":
        lab.reload()
    lab.open(name)
    lab.page.get_by_text("Run All Cells to bring the explorer back").wait_for()
    lab.run_all()
    assert_alive(lab)


def test_figure_follows_the_theme_and_the_width(lab):
    _, explorer = run(lab, FIRST)
    lab.set_theme(dark=True)
    explorer.locator(".xtitle[style*='fill: rgb(255, 255, 255)']").wait_for()
    lab.set_theme(dark=False)
    explorer.locator(".xtitle[style*='fill: rgb(0, 0, 0)']").wait_for()
    width = explorer.locator(".main-svg").first.bounding_box()["width"]
    lab.command("application:toggle-left-area")
    explorer.locator(f".main-svg:not([width='{width:.0f}'])").first.wait_for()
    assert explorer.locator(".main-svg").first.bounding_box()["width"] > width + 200
    lab.command("application:toggle-left-area")


def test_clicks_report_the_panel_the_place_and_the_marker(lab):
    _, explorer = run(lab, PROBE)
    assert lab.sentence(explorer) == "1 of 1: <i>nothing</i>"
    lab.click(explorer, 5, 9, panel=1)
    assert lab.sentence(explorer) == "1 of 1: 1 5 9 None None None"
    lab.click(explorer, 8, 7)
    assert lab.sentence(explorer) == "1 of 1: 0 8 7 dots 1 41"


def test_slow_drawing_gives_way_to_a_control_and_errors_show(lab):
    _, explorer = run(lab, PROBE)
    explorer.locator(".noUi-handle").press("End")
    explorer.get_by_text("1000", exact=True).wait_for()
    lab.press(explorer, "Reset")
    assert lab.sentence(explorer).startswith("1 of 1:")
    explorer.get_by_text("Play").click()
    explorer.locator(".sentence", has_text=re.compile(r"of \d\d+:")).wait_for()
    lab.press(explorer, "Reset")
    assert lab.sentence(explorer).startswith("1 of 1:")
    lab.choose(explorer, "Mode", "fail")
    assert lab.cell_errors() == ["ValueError: No <b>luck</b>."]
