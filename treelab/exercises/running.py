"""Call a student's function on copies of its input, and keep whatever happens."""

import copy
import io
import linecache
import sys
import time
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from types import FrameType
from typing import Any

SECONDS_ALLOWED = 10


class TooSlow(BaseException):
    """Not an Exception, so that a student's `except Exception` cannot swallow it."""


@dataclass
class Outcome:
    arguments: tuple[Any, ...]  # as the call left them
    value: Any = None
    printed: str = ""
    error: BaseException | None = None
    line: str = ""  # the student's line that raised the error


def run(
    function: Callable[..., Any], arguments: tuple[Any, ...] = (), watched: Any = None
) -> Outcome:
    """`watched` is the student's function, when `function` calls it rather than being it."""
    outcome, output = Outcome(copy.deepcopy(arguments)), io.StringIO()
    notebook = getattr(watched if callable(watched) else function, "__globals__", None)
    try:
        with (
            redirect_stdout(output),
            warnings.catch_warnings(action="ignore"),
            _time_limit(notebook),
        ):
            value = function(*outcome.arguments)
            outcome.value = list(value) if isinstance(value, Iterator) else value
    except (Exception, SystemExit, TooSlow) as error:
        for frame, number in traceback.walk_tb(error.__traceback__):
            if frame.f_globals is notebook:
                outcome.line = linecache.getline(frame.f_code.co_filename, number).strip()
        outcome.error = error.with_traceback(None)
    outcome.printed = output.getvalue().rstrip()
    return outcome


@contextmanager
def _time_limit(notebook: dict[str, Any] | None) -> Iterator[None]:
    """Stop an endless loop by looking at the clock before each line of the notebook's own code."""
    deadline = time.process_time() + SECONDS_ALLOWED

    def watch(frame: FrameType, event: str, argument: Any) -> Any:
        if frame.f_globals is not notebook:
            return None
        if time.process_time() > deadline:
            raise TooSlow
        return watch

    previous = sys.gettrace()
    sys.settrace(watch)
    try:
        yield
    finally:
        sys.settrace(previous)
