"""Each committed lesson, run in real JupyterLab."""

import pytest

from tools import lessons
from tools.build_notebooks import read

ROOM = 590  # Pixels between the notebook's toolbar and the status bar, on a 720-pixel screen.


@pytest.mark.parametrize("lesson", lessons.all_lessons())
def test_lesson_runs_and_its_explorers_fit_a_laptop(lab, lesson):
    lab.open(read(lessons.student_path(lesson)))
    lab.run_all()
    assert lab.cell_errors() == []
    assert lab.figures()
    for explorer in lab.page.locator(".treelab-explorer").all():
        assert lab.show(explorer).bounding_box()["height"] <= ROOM
        assert lab.sentence(explorer)
