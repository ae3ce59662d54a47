"""Each committed lesson, run in real JupyterLab."""

import pytest

from tools import lessons
from tools.lab import box
from treelab.workbook.build import read

ROOM = 540  # Pixels of notebook that are in view on a laptop.


@pytest.mark.parametrize("lesson", lessons.all_lessons())
def test_lesson_runs_and_its_explorers_fit_a_laptop(lab, lesson):
    lab.open(read(lessons.student_path(lesson)))
    lab.run_all()
    assert lab.cell_errors() == []
    assert lab.figures()
    for explorer in lab.page.locator(".treelab-explorer").all():
        figure = box(lab.show(explorer).locator(".figure"))
        assert figure["y"] + figure["height"] - box(explorer)["y"] <= ROOM
        assert lab.sentence(explorer)
