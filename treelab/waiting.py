"""A progress bar that appears only once a job has run for a second."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

Tick = Callable[[int], object]
_state = threading.local()


class Bar(tqdm):
    def __str__(self) -> str:
        return described(self.desc, self.n, self.total, self.format_dict["elapsed"])


def described(label: str, done: float, total: float | None, seconds: float) -> str:
    layout = "{desc} {percentage:3.0f}% |{bar:30}| " if total else "{desc}: "
    # A job's first steps include its setting up, so a forecast from them alone would be wild.
    can_forecast = total and (done >= total / 5 or (done >= total / 100 and seconds >= 15))
    layout += "{remaining} to go" if can_forecast else "{elapsed} so far"
    return tqdm.format_meter(done, total or 0, seconds, prefix=label, bar_format=layout)


@contextmanager
def without_bars() -> Iterator[None]:
    before, _state.is_silent = getattr(_state, "is_silent", False), True
    try:
        yield
    finally:
        _state.is_silent = before


@contextmanager
def progress_bar(total: int | None, label: str) -> Iterator[Tick]:
    """Give a function to call with each amount of work done. Bars inside a bar stay silent."""
    if getattr(_state, "is_silent", False):
        yield lambda amount: None
        return
    # A notebook paints stderr red, as if something had gone wrong.
    stream = sys.stdout if "ipykernel" in sys.modules else sys.stderr
    bar = Bar(total=total, desc=label, delay=1, leave=False, file=stream)
    with bar, without_bars():
        yield bar.update
