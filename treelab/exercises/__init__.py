"""Exercises that check themselves. Students call `check`, `hint` and `progress`."""

from treelab.exercises.lesson import Lesson, all_lessons, find
from treelab.exercises.session import check, hint, progress

__all__ = ["Lesson", "all_lessons", "check", "find", "hint", "progress"]
