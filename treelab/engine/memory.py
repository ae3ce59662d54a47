"""Boosting grows every tree from the same root, and often makes the same splits again.

Which rows are in which node, and the cuts that they offer, do not depend on the residuals. A level
that has a `Memory` keeps them, and the levels below it, for the next round.
"""

from typing import Any

REMEMBERED_CELLS = 1_000_000


class Memory:
    """`room` is a one-item list that a root's memories share: how many more levels may be kept."""

    def __init__(self, room: list[int]) -> None:
        self.room = room
        self.candidates: list[Any] = []
        self.below: dict[bytes, Any] = {}

    def consider(self, splits: bytes, level: Any) -> None:
        """Keep the level that these splits led to, if they have come up before. Most never do."""
        if self.room[0] and splits in self.below:
            self.room[0] -= 1
            self.below[splits], level.memory = level, Memory(self.room)
        elif self.room[0]:
            self.below[splits] = None
