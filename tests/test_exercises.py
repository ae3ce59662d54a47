"""What must hold for every lesson's exercises. Select one with `-k` and its notebook's name."""

import linecache
import re
import string
from collections import Counter
from pathlib import Path

import pytest

from tools.lessons import all_lessons, read_source
from treelab.exercises import lesson as declaring
from treelab.exercises.kinds import Function, Question, Reading, Result
from treelab.exercises.lesson import catalogue


def run_cells(cells, label):
    """Run code as a kernel would, with each cell's source kept where `inspect` can find it."""
    notebook = {"__name__": "__main__", "display": lambda *shown: None}
    for number, cell in enumerate(cells):
        name = f"{label} cell {number}"
        linecache.cache[name] = (len(cell), None, cell.splitlines(keepends=True), name)
        exec(compile(cell, name, "exec"), notebook)
    return notebook


def manual_lesson():
    page = (Path(__file__).parents[1] / "docs/exercises.md").read_text(encoding="utf-8")
    lesson = run_cells(re.findall(r"```python\n(.*?)```", page, re.DOTALL), "manual")["lesson"]
    declaring._declared.remove(lesson)
    lesson.notebook = "manual"
    return lesson


LESSONS = {lesson.notebook: lesson for lesson in catalogue()[0]}


def each(kind):
    return pytest.mark.parametrize(
        "exercise",
        [
            pytest.param(exercise, id=f"{lesson.notebook}-{name}")
            for lesson in [manual_lesson(), *LESSONS.values()]
            for name, exercise in lesson.exercises.items()
            if isinstance(exercise, kind)
        ],
    )


def as_answer(exercise, implementation):
    return implementation if isinstance(exercise, Function) else implementation()


def test_every_module_loads_and_names_are_unique():
    lessons, broken = catalogue()
    assert not broken
    assert len(lessons) == len(LESSONS)
    assert set(LESSONS) <= set(all_lessons())
    names = Counter(name for lesson in lessons for name in lesson.exercises)
    assert [name for name, count in names.items() if count > 1] == []


@each(Function | Result)
def test_the_reference_is_correct(exercise):
    feedback = exercise.mark(as_answer(exercise, exercise.reference))
    assert feedback.status == "correct", feedback


@each(Function | Result)
def test_each_mistake_gets_its_own_message(exercise):
    if exercise.kind == "code":
        assert len(exercise.mistakes) >= 2
        assert exercise.hints
    for message, mistake in exercise.mistakes.items():
        feedback = exercise.mark(as_answer(exercise, mistake))
        assert (feedback.status, feedback.message) == ("not yet", message)


@each(Question)
def test_each_option_is_explained_and_one_is_correct(exercise):
    letters = list(exercise.reasons)
    assert letters == list(string.ascii_lowercase[: max(len(letters), 2)])
    assert len(set(exercise.explanations.values())) == len(letters)
    for letter, explanation in exercise.reasons.items():
        assert len(explanation.split()) >= 4
        assert explanation in exercise.mark(letter).message
    assert [x for x in letters if exercise.mark(x).status == "correct"] == [exercise.correct]


@each(Reading)
def test_a_reading_is_recorded_with_what_it_should_cover(exercise):
    feedback = exercise.mark("Some thoughts.")
    assert feedback.status == "recorded"
    assert len(feedback.points) >= 2
    assert exercise.asks or exercise.name == "first_split"


@pytest.mark.parametrize("notebook", LESSONS)
def test_the_summary_names_each_exercise_as_its_lesson_does(notebook):
    section = heading = ""
    found = {}
    for line in read_source(notebook).splitlines():
        section = line if line.startswith("# ## ") else section
        heading = (
            line.removeprefix("# ### ") if re.match("# ### (Exercise|Question)", line) else heading
        )
        if checked := re.match(r'tl.check\("(\w+)"', line):
            optional = " (optional)" * ("(optional)" in section + heading)
            found[checked[1]] = heading.removesuffix(" (optional)") + optional
    assert {name: e.heading for name, e in LESSONS[notebook].exercises.items()} == found
