"""Declare a lesson's exercises, and find every lesson."""

import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, partialmethod
from importlib import import_module
from typing import Any

from treelab.exercises import lessons
from treelab.exercises.kinds import Exercise, Function, Question, Reading, Result, Unmarked, Value

_declared: list["Lesson"] = []


@dataclass(eq=False)
class Lesson:
    """A lesson's exercises. Wherever it is declared, `tl.check` knows them from then on.

    Each method adds one exercise, and takes the fields of its kind in `kinds.py`.
    """

    notebook: str  # the file's name without its ending, such as "01_growing"
    title: str
    exercises: dict[str, Exercise] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        _declared.append(self)

    def _add(self, kind: type[Exercise], name: str, *fields: Any, **named: Any) -> None:
        """A name that is declared again is replaced, as happens whenever its cell is rerun."""
        self.exercises[name] = kind(name, *fields, lesson=self.notebook, **named)

    function = partialmethod(_add, Function)
    result = partialmethod(_add, Result)
    question = partialmethod(_add, Question)
    reading = partialmethod(_add, Reading)
    unmarked = partialmethod(_add, Unmarked)

    def value(
        self,
        name: str,
        expected: Any,
        mistakes: Mapping[str, Any] | None = None,
        tolerance: float = 0.005,
        **named: Any,
    ) -> None:
        wrong = {message: lambda given=given: given for message, given in (mistakes or {}).items()}
        self._add(Value, name, lambda: expected, wrong, tolerance=tolerance, **named)


def find(name: Any) -> Exercise | None:
    """The exercise of this name. Where two lessons share a name, the later has it."""
    exercises = {key: e for lesson in all_lessons() for key, e in lesson.exercises.items()}
    return exercises.get(name) if isinstance(name, str) else None


def all_lessons() -> list[Lesson]:
    """The workbook's lessons and then the user's own, each as it was last declared."""
    ours = catalogue()[0]
    lessons = ours + [lesson for lesson in _declared if lesson not in ours]
    latest = {lesson.notebook: lesson for lesson in lessons}
    return [lesson for lesson in lessons if latest[lesson.notebook] is lesson]


@cache
def catalogue() -> tuple[list[Lesson], dict[str, str]]:
    """The workbook's lessons, and why any failed to load: one must not take down the rest."""
    found, broken = [], {}
    for module in pkgutil.iter_modules(lessons.__path__):
        if module.name.startswith("_"):
            continue
        try:
            found.append(import_module(f"{lessons.__name__}.{module.name}").lesson)
        except Exception as error:
            broken[module.name] = repr(error)
    return sorted(found, key=lambda lesson: lesson.notebook), broken
