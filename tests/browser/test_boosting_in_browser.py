"""Lessons 8 and 9 in real JupyterLab: drag and click wherever they say to."""

from tools import lessons
from treelab.workbook.build import read


def run(lab, lesson):
    lab.open(read(lessons.student_path(lesson)))
    lab.run_all()
    return lab.explorer(0)


def settled(explorer, words):
    explorer.locator(".sentence", has_text=words).wait_for()


def drawing(explorer):
    """What is really on the page: the map's image, and every curve."""
    curves = explorer.locator(".js-line").evaluate_all("all => all.map(e => e.getAttribute('d'))")
    return explorer.locator(".hm image").first.get_attribute("href"), curves


def test_dragging_B_d_and_the_learning_rate_changes_the_figure(lab):
    explorer = run(lab, "08_boosting")
    for label, share in (("Trees B", 0.9), ("Depth d", 0.2), ("Learning rate λ", 0.9)):
        image, curves = drawing(explorer)
        lab.drag(explorer, label, share)
        settled(explorer, "Test error is")
        new_image, new_curves = drawing(explorer)
        assert new_image != image and new_curves != curves
    assert "overfits" in lab.sentence(explorer)

    lab.click(explorer, x=3, y=100, panel=2)
    settled(explorer, "After 3 trees")
    explorer.get_by_role("button", name="Play").click()
    settled(explorer, "After 1,000 trees")
    assert lab.cell_errors() == []


def test_clicking_a_cell_of_the_rough_grid_zooms(lab):
    explorer = run(lab, "09_tuning")
    assert "Fine grid" not in lab.sentence(explorer)
    lab.click(explorer, x=1, y=3)
    settled(explorer, "Fine grid")
    assert explorer.locator(".hm image").count() == 2
    scores = explorer.locator(".textpoint text").all_text_contents()
    assert sum(score.isdigit() for score in scores) == 50, "cells that were blank must fill in"

    explorer = lab.explorer(1)
    lab.press(explorer, "New split")
    settled(explorer, "in 2 splits")
    assert explorer.locator(".textpoint text").count() == 4
    assert lab.cell_errors() == []
