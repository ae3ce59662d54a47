"""Declare a lesson's exercises, and find every lesson."""

import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, partial
from importlib import import_module
from typing import Any

from treelab.exercises import lessons
from treelab.exercises.kinds import Exercise, Function, Question, Reading, Result, Value


@dataclass
class Lesson:
    """Each method adds one exercise, and takes the fields of its kind in `kinds.py`."""

    notebook: str  # the file's name without its ending, such as "01_growing"
    title: str
    exercises: dict[str, Exercise] = field(default_factory=dict, repr=False)

    def function(self, name: str, *fields: Any, **named: Any) -> None:
        self._add(Function(name, *fields, **named))

    def result(self, name: str, *fields: Any, **named: Any) -> None:
        self._add(Result(name, *fields, **named))

    def value(
        self,
        name: str,
        expected: Any,
        mistakes: Mapping[str, Any] | None = None,
        tolerance: float = 0.005,
        **named: Any,
    ) -> None:
        wrong = {message: partial(_itself, value) for message, value in (mistakes or {}).items()}
        self._add(Value(name, partial(_itself, expected), wrong, tolerance=tolerance, **named))

    def question(self, name: str, *fields: Any, **named: Any) -> None:
        self._add(Question(name, *fields, **named))

    def reading(self, name: str, *fields: Any, **named: Any) -> None:
        self._add(Reading(name, *fields, **named))

    def _add(self, exercise: Exercise) -> None:
        if exercise.name in self.exercises:
            raise ValueError(f"{self.notebook} has two exercises named {exercise.name!r}.")
        self.exercises[exercise.name] = exercise


def _itself(value: Any) -> Any:
    return value


@cache
def catalogue() -> tuple[list[Lesson], dict[str, str]]:
    """The lessons in order, and why any module failed to load: one must not take down the rest."""
    found, broken = [], {}
    for module in pkgutil.iter_modules(lessons.__path__):
        if module.name.startswith("_"):
            continue
        try:
            found.append(import_module(f"{lessons.__name__}.{module.name}").lesson)
        except Exception as error:
            broken[module.name] = repr(error)
    return sorted(found, key=lambda lesson: lesson.notebook), broken
