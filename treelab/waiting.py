"""A progress bar that appears only once a job has run for a second."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

Tick = Callable[[int], object]
_state = threading.local()


@contextmanager
def instead_of_bars(tick: Tick = lambda amount: None) -> Iterator[None]:
    """Within this block, work shows no bar, and reports its progress to `tick`."""
    before, _state.tick = getattr(_state, "tick", None), tick
    try:
        yield
    finally:
        _state.tick = before


@contextmanager
def progress_bar(total: int | None, label: str) -> Iterator[Tick]:
    """Give a function to call with each amount of work done. Bars inside a bar stay silent."""
    if tick := getattr(_state, "tick", None):
        yield tick
        return
    # A notebook paints stderr red, as if something had gone wrong.
    stream = sys.stdout if "ipykernel" in sys.modules else sys.stderr
    layout = "{desc} {percentage:3.0f}% |{bar:30}| {remaining} to go"
    layout = layout if total else "{desc}: {elapsed} so far"
    bar = tqdm(total=total, desc=label, delay=1, leave=False, file=stream, bar_format=layout)
    with bar, instead_of_bars():
        yield bar.update
