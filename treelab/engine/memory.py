"""Boosting grows every tree from the same root, and often makes the same splits again.

Which rows are in which node, and the cuts that they offer, do not depend on the residuals. A level
that has a `Memory` keeps them, and the levels below it, for the next round.
"""

from typing import Any

REMEMBERED_CELLS = 1_000_000


class Memory:
    """`levels_left` is how many more may be kept, in a list so that all memories share it."""

    def __init__(self, levels_left: list[int]) -> None:
        self.levels_left = levels_left
        self.candidates: list[Any] = []
        self.below: dict[bytes, Any] = {}

    def consider(self, splits: bytes, level: Any) -> None:
        """Keep the level that these splits led to, if they have come up before. Most never do."""
        if self.levels_left[0] and splits in self.below:
            self.levels_left[0] -= 1
            self.below[splits], level.memory = level, Memory(self.levels_left)
        elif self.levels_left[0]:
            self.below[splits] = None
