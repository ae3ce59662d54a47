"""The deck's script agrees with the teaching guide and with the lessons."""

import re
from pathlib import Path

import pytest

from treelab.exercises import find
from treelab.workbook import lecture

PARTS = lecture.script()


def test_the_parts_are_the_teaching_guides_route():
    guide = (Path(__file__).parents[1] / "docs/teaching.md").read_text(encoding="utf-8")
    route = re.findall(r"^\| (\d:\d\d) \| (.*?) \|", guide, re.MULTILINE)
    assert [(part["starts"], part["sections"]) for part in PARTS] == route


@pytest.mark.parametrize("part", PARTS, ids=lambda part: part["sections"])
def test_every_output_and_question_is_in_its_lesson(part):
    cells, places = lecture.cells_named(part)
    assert len(places) == sum("shows" in slide for slide in part["slide"])
    for name in (slide["question"] for slide in part["slide"] if "question" in slide):
        assert find(name).options and any(f'"{name}"' in cell.source for cell in cells)
