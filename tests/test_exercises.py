"""What must hold for every lesson's exercises. Select one with `-k` and its notebook's name."""

import linecache
import re
import runpy
import string
from collections import Counter
from pathlib import Path

import pytest

from tools.lessons import all_lessons, read_source
from treelab.exercises import find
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


def first_format_lesson():
    """It is taken off the register again, as it shares its names with lesson 1."""
    lesson = runpy.run_path(str(Path(__file__).with_name("first_lesson_format.py")))["lesson"]
    declaring._declared.remove(lesson)
    return lesson


LESSONS = {lesson.notebook: lesson for lesson in catalogue()[0]}


def each(kind):
    return pytest.mark.parametrize(
        "exercise",
        [
            pytest.param(exercise, id=f"{lesson.notebook}-{name}")
            for lesson in [first_format_lesson(), *LESSONS.values()]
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
    exercises = LESSONS[notebook].exercises.values()
    assert {e.name: e.heading for e in exercises} == found
    assert all(e.asks for e in exercises if isinstance(e, Reading))


def test_saved_notebooks_keep_their_exercises_and_their_right_letters():
    """A saved notebook lists each question's options, so they may never be reordered."""
    for item in Path(__file__).with_name("released_exercises.txt").read_text("utf-8").split():
        name, _, letter = item.partition("=")
        assert find(name), name
        assert not letter or find(name).mark(letter).status == "correct", name
