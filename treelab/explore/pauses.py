"""One long call, such as a cross-validation, cut into slices between which controls are heard."""

from collections.abc import Iterator
from queue import SimpleQueue
from threading import Thread
from time import perf_counter
from typing import Any, TypeVar

from treelab.waiting import instead_of_bars

T = TypeVar("T")
SLICE = 0.025  # seconds


def with_pauses(steps: Iterator[T]) -> Iterator[T]:
    """Each of `steps` and, while the next is slow in coming, the latest again.

    The work pauses where it would move a progress bar. Its thread is only there to keep its
    place: it never runs alongside the caller, and it ends when this generator is dropped.
    """
    yield (latest := next(steps))
    news: SimpleQueue[Any] = SimpleQueue()
    go_on: SimpleQueue[bool] = SimpleQueue()
    due = perf_counter() + SLICE

    def hand_over(step: T) -> None:
        nonlocal latest, due
        news.put(latest := step)
        if not go_on.get():
            raise GeneratorExit
        due = perf_counter() + SLICE

    def pause_if_due(_amount: int) -> None:
        if perf_counter() > due:
            hand_over(latest)

    def work() -> None:
        try:
            with instead_of_bars(pause_if_due):
                for step in steps:
                    hand_over(step)
            news.put(StopIteration())
        except GeneratorExit:
            pass  # Left in the queue, its traceback would keep the work's memory alive.
        except BaseException as error:
            news.put(error)

    try:
        Thread(target=work, daemon=True).start()
        while not isinstance(item := news.get(), BaseException):
            yield item
            go_on.put(True)
    finally:
        go_on.put(False)
    if not isinstance(item, StopIteration):
        raise item
