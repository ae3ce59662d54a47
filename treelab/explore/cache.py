"""A bounded store of an explorer's slow results, so that going back to a setting costs nothing."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from typing import Any, TypeVar

T = TypeVar("T")
MOST_UNFINISHED = 5  # Work left half done holds its working memory, so less of it is kept.


class Cache:
    """Keeps the `size` most recently used results."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._results: OrderedDict[Hashable, Any] = OrderedDict()
        self._unfinished: OrderedDict[Hashable, None] = OrderedDict()

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        if key not in self._results:
            self._results[key] = compute()
        self._results.move_to_end(key)
        while len(self._results) > self.size:
            self._results.popitem(last=False)
        return self._results[key]

    def resume(self, key: Hashable, start: Callable[[], Iterator[T]]) -> Iterator[T]:
        """The latest result of `start()`, then those still to come: abandoned work is not lost."""
        steps, latest = self.get(key, lambda: (start(), list[T]()))
        yield from latest[:]
        while True:
            try:
                latest[:] = [next(steps)]
            except StopIteration:
                self._unfinished.pop(key, None)
                return
            except BaseException:
                # A generator that has raised looks finished, and must not pass for a whole fit.
                self._results.pop(key, None)
                raise
            self._note_unfinished(key)
            yield latest[0]

    def _note_unfinished(self, key: Hashable) -> None:
        self._unfinished[key] = None
        self._unfinished.move_to_end(key)
        if len(self._unfinished) > MOST_UNFINISHED:
            self._results.pop(self._unfinished.popitem(last=False)[0], None)
