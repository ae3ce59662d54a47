"""`check`, `hint` and `progress`, and the record that they share while the kernel runs."""

import difflib
import inspect
from dataclasses import replace
from typing import Any

from treelab.exercises.blanks import helpers
from treelab.exercises.cards import (
    HINT,
    NOT_ATTEMPTED,
    NOT_YET,
    RECORDED,
    UNKNOWN,
    Entry,
    Feedback,
    Progress,
)
from treelab.exercises.describing import describe
from treelab.exercises.kinds import Exercise
from treelab.exercises.lesson import catalogue

_record: dict[str, Entry] = {}


def check(name: str, answer: Any = ...) -> Feedback:
    """Mark an answer as *not attempted*, *not yet* or *correct*. This never raises."""
    exercise = _find(name)
    feedback = _marked(exercise, answer) if exercise else _unknown(name)
    feedback.show()
    return feedback


def hint(name: str) -> Feedback:
    """Give the next hint. Call it again for another."""
    exercise = _find(name)
    feedback = _next_hint(exercise) if exercise else _unknown(name)
    feedback.show()
    return feedback


def progress(student: str = "") -> Progress:
    """A summary to hand in, of each lesson touched since the kernel started."""
    summary = Progress({}, str(student))
    for lesson in catalogue()[0]:
        if _record.keys() & lesson.exercises.keys():
            summary.lessons[lesson.title] = [replace(_entry(e)) for e in lesson.exercises.values()]
    summary.show()
    return summary


def _marked(exercise: Exercise, answer: Any) -> Feedback:
    try:
        feedback = exercise.mark(answer)
    except Exception as error:
        message = f"This answer could not be checked (`{error!r}`). Please tell your teacher."
        feedback = Feedback(exercise.name, UNKNOWN, message)
    if feedback.status == NOT_YET:
        feedback.points += tuple(
            f"This uses `{name}`, which was not right when last checked. Start there."
            for name in helpers(answer)
            if name in _record and _record[name].status == NOT_YET
        )
    entry = _entry(exercise)
    entry.status = feedback.status
    entry.tries += feedback.status != NOT_ATTEMPTED
    entry.written = inspect.cleandoc(answer).strip() if feedback.status == RECORDED else ""
    return feedback


def _next_hint(exercise: Exercise) -> Feedback:
    entry, total = _entry(exercise), len(exercise.hints)
    if not total:
        return Feedback(exercise.name, HINT, "There are no hints for this one. Have a go.")
    if entry.hints == total:
        return Feedback(exercise.name, HINT, "You have seen every hint:", {}, tuple(exercise.hints))
    entry.hints += 1
    more = "; run this again for the next" if entry.hints < total else ""
    message = f"{exercise.hints[entry.hints - 1]} (Hint {entry.hints} of {total}{more}.)"
    return Feedback(exercise.name, HINT, message)


def _entry(exercise: Exercise) -> Entry:
    return _record.setdefault(exercise.name, Entry(exercise.name, exercise.kind))


def _exercises() -> dict[str, Exercise]:
    return {name: e for lesson in catalogue()[0] for name, e in lesson.exercises.items()}


def _find(name: Any) -> Exercise | None:
    return _exercises().get(name) if isinstance(name, str) else None


def _unknown(name: Any) -> Feedback:
    if not isinstance(name, str):
        return Feedback(describe(name), UNKNOWN, "Give the exercise's name first, in quotes.")
    near = difflib.get_close_matches(name.lower(), _exercises(), n=1)
    advice = f'Did you mean `"{near[0]}"`?' if near else "Copy the name from the lesson."
    broken = tuple(f"`{module}` failed to load: `{why}`" for module, why in catalogue()[1].items())
    return Feedback(name, UNKNOWN, f"No exercise has this name. {advice}", points=broken)
