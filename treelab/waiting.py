"""A progress bar that appears only once a job has run for a second."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

_state = threading.local()


@contextmanager
def progress_bar(total: int, label: str) -> Iterator[Callable[[int], object]]:
    """Give a function to call with each amount of work done. Bars inside a bar stay silent."""
    if getattr(_state, "showing", False):
        yield lambda amount: None
        return
    # A notebook paints stderr red, as if something had gone wrong.
    stream = sys.stdout if "ipykernel" in sys.modules else sys.stderr
    layout = "{desc} {percentage:3.0f}% |{bar:30}| {remaining} to go"
    _state.showing = True
    try:
        with tqdm(
            total=total, desc=label, delay=1, leave=False, file=stream, bar_format=layout
        ) as bar:
            yield bar.update
    finally:
        _state.showing = False
