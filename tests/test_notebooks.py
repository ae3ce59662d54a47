"""The notebooks against their sources. nbval, which `pytest` also runs, checks their outputs."""

import re

import pytest
from nbformat.v4 import new_output

from tools import build_notebooks as builder
from tools import lessons
from treelab.exercises.lesson import catalogue

each_lesson = pytest.mark.parametrize("lesson", lessons.all_lessons())
VERDICT = re.compile(r"^\S (\S+): (correct|recorded|not yet|not attempted|unknown)$", re.MULTILINE)
SOURCE = """\
# %%
def double(x):
    # BEGIN SOLUTION
    twice = 2 * x
    return twice
    # END SOLUTION


# BEGIN SOLUTION: answer = ...
answer = "b"
# END SOLUTION

# %% [markdown] tags=["answer"]
# Because.

# %% [markdown] tags=["solution"]
# An aside.
"""


def last_verdicts(notebook):
    texts = [output.get("data", {}).get("text/plain", "") for output in builder.outputs(notebook)]
    return dict(VERDICT.findall("\n".join(texts)))


def exercises_of(lesson):
    return {
        name for found in catalogue()[0] if found.notebook == lesson for name in found.exercises
    }


@each_lesson
def test_notebooks_are_up_to_date(lesson):
    assert not builder.out_of_date(lesson), f"run python -m tools.build_notebooks {lesson}"


def test_every_notebook_has_a_source():
    for folder in lessons.NOTEBOOKS, lessons.NOTEBOOKS / "solutions":
        assert sorted(path.stem for path in folder.glob("*.ipynb")) == lessons.all_lessons()


@each_lesson
def test_student_notebook_holds_no_solution(lesson):
    notebook = builder.read(lessons.student_path(lesson))
    code = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")
    assert not lessons.MARKER.search(code)
    assert last_verdicts(notebook) == dict.fromkeys(exercises_of(lesson), "not attempted")


@each_lesson
def test_student_notebook_reads_well_with_no_kernel(lesson):
    notebook = builder.read(lessons.student_path(lesson))
    assert all(cell.execution_count for cell in notebook.cells if cell.cell_type == "code")
    for output in builder.outputs(notebook):
        assert set(output.get("data", {})) <= {
            "text/plain",
            "text/html",
            "text/markdown",
            "image/png",
        }
    assert builder.stored_pictures(lessons.student_path(lesson))
    assert notebook.metadata == lessons.METADATA


@each_lesson
def test_every_solution_is_correct(lesson):
    verdicts = last_verdicts(builder.execute(builder.read(lessons.solved_path(lesson))))
    assert verdicts.keys() == exercises_of(lesson)
    assert {name: v for name, v in verdicts.items() if v not in ("correct", "recorded")} == {}


def test_solutions_are_left_out_for_students_and_kept_for_teachers():
    student, solved = (lessons.make_notebook(SOURCE, solved).cells for solved in (False, True))
    assert [cell.source for cell in student] == [
        "def double(x):\n    ...\n\n\nanswer = ...",
        lessons.YOUR_ANSWER,
    ]
    assert [cell.source for cell in solved] == [
        'def double(x):\n    twice = 2 * x\n    return twice\n\n\nanswer = "b"',
        "Because.",
        "An aside.",
    ]


@pytest.mark.parametrize("marker", ["    # END SOLUTION\n", "    # BEGIN SOLUTION\n"])
def test_a_lost_marker_stops_the_build_rather_than_leak_a_solution(marker):
    with pytest.raises(ValueError, match="do not pair up"):
        lessons.make_notebook(SOURCE.replace(marker, ""), solved=False)


def test_a_cell_keeps_its_id_when_others_are_added():
    before = lessons.make_notebook(SOURCE, solved=True).cells
    after = lessons.make_notebook(f"# %%\n1\n\n# %%\n1\n\n{SOURCE}", solved=True).cells
    assert [cell.id for cell in after[2:]] == [cell.id for cell in before]
    assert after[0].id != after[1].id


def test_a_picture_is_redrawn_for_a_real_change_but_not_for_rounding():
    def fingerprint(y):
        data = {lessons.PLOTLY: {"data": [{"y": [y]}]}, "text/plain": "A figure"}
        return builder.fingerprint(new_output("display_data", data))

    assert fingerprint(0.3) == fingerprint(0.1 + 0.2) != fingerprint(0.301)
