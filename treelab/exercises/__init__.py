"""Exercises that check themselves. Students call `check`, `hint` and `progress`."""

from treelab.exercises.lesson import Lesson
from treelab.exercises.session import check, hint, progress

__all__ = ["Lesson", "check", "hint", "progress"]
