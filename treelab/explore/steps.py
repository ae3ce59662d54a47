"""Slow work is a generator, and the kernel hears the controls between its steps.

`Cache` keeps such work, finished or not. `Courtesy` says when work that nobody has asked for yet
should wait.
"""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Iterator
from time import perf_counter, thread_time
from typing import Any, TypeVar

T = TypeVar("T")
MOST_UNFINISHED = 5  # Work left half done holds its working memory, so less of it is kept.
MOST_DELAY, REST = 0.03, 5.0  # Seconds. The first is two ticks of Windows' processor clock.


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
        given = None
        while True:
            # Another reader may have taken the work further since the last step.
            if latest and latest[0] is not given:
                yield (given := latest[0])
                continue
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
            yield (given := latest[0])

    def _note_unfinished(self, key: Hashable) -> None:
        self._unfinished[key] = None
        self._unfinished.move_to_end(key)
        if len(self._unfinished) > MOST_UNFINISHED:
            self._results.pop(self._unfinished.popitem(last=False)[0], None)


class Courtesy:
    """Lets work ahead use only a processor that nobody else wants.

    A step that takes longer by the clock than it ran has had to queue for a processor, behind a
    cell or another student. Once such delays mount up, the work rests.
    """

    def __init__(self) -> None:
        self._delay = self._rested_by = 0.0

    def paced(self, steps: Iterable[object]) -> Iterator[float]:
        """Take `steps`, and before each yield the seconds to wait."""
        yield max(self._rested_by - perf_counter(), 0)
        start, ran = perf_counter(), thread_time()
        for _ in steps:
            # The allowance of a tenth lets stray delays fade on a quiet machine.
            queued = perf_counter() - start - 1.1 * (thread_time() - ran)
            self._delay = max(self._delay + queued, 0)
            if self._delay > MOST_DELAY:
                self._delay, self._rested_by = 0, perf_counter() + REST
            yield max(self._rested_by - perf_counter(), 0)
            start, ran = perf_counter(), thread_time()
