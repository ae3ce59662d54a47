"""Boosting grows every tree from the same root, and often makes the same splits again.

Which rows are in which node, and the cuts that they offer, do not depend on the residuals. A level
that has a `Memory` keeps them, and the levels below it, for the next round.
"""

from collections.abc import Callable
from typing import Any


class Memory:
    """`room` is a one-item list that a root's memories share: how many more levels may be kept."""

    def __init__(self, room: list[int]) -> None:
        self.room = room
        self.candidates: list[Any] = []
        self.below: dict[bytes, Any] = {}

    def level_below(self, splits: bytes, divide: Callable[[], Any]) -> Any:
        """The level that these splits lead to: as remembered, or else from `divide`."""
        if (level := self.below.get(splits)) is not None:
            return level
        level = divide()
        if self.room[0] and splits in self.below:
            self.room[0] -= 1
            self.below[splits], level.memory = level, Memory(self.room)
        elif self.room[0]:  # most splits never come up again, so wait to see if these do
            self.below[splits] = None
        return level
