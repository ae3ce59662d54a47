"""Call a student's function on copies of its input, and keep whatever happens."""

import copy
import ctypes
import io
import linecache
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from functools import partial
from typing import Any

SECONDS_ALLOWED = 10  # of the processor's time, so that a pause at a breakpoint costs nothing


class TooSlow(BaseException):
    """Not an Exception, so that `except Exception` in a library lets it through."""


@dataclass
class Outcome:
    arguments: tuple[Any, ...]  # as the call left them
    value: Any = None
    printed: str = ""
    error: BaseException | None = None
    line: str = ""  # the student's line that raised the error
    seconds: float = 0


def run(
    function: Callable[..., Any],
    arguments: tuple[Any, ...] = (),
    answer: Any = None,
    seconds: float = SECONDS_ALLOWED,
) -> Outcome:
    """`answer` is the student's: if it is a function, `function` is it or calls it."""
    outcome, output = Outcome(copy.deepcopy(arguments)), io.StringIO()
    limit = _time_limit(min(seconds, SECONDS_ALLOWED)) if callable(answer) else nullcontext()
    start = time.process_time()
    try:
        with (
            redirect_stdout(output),
            redirect_stderr(io.StringIO()),
            warnings.catch_warnings(action="ignore"),
            limit,
        ):
            value = function(*outcome.arguments)
            outcome.value = list(value) if isinstance(value, Iterator) else value
    except (Exception, SystemExit, TooSlow) as error:
        for frame, number in traceback.walk_tb(error.__traceback__):
            if frame.f_globals is getattr(answer, "__globals__", None):
                outcome.line = linecache.getline(frame.f_code.co_filename, number or 0).strip()
        outcome.error = error.with_traceback(None)
    outcome.printed, outcome.seconds = output.getvalue().rstrip(), time.process_time() - start
    return outcome


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """Stop an endless loop by raising `TooSlow` in it from a second thread.

    Tracing every line would upset a debugger, and Windows has no alarm signal.
    """
    deadline, finished = time.process_time() + seconds, threading.Event()
    thread, tracer = threading.get_ident(), sys.gettrace()
    raise_here = partial(ctypes.pythonapi.PyThreadState_SetAsyncExc, ctypes.c_ulong(thread))

    class Stubborn(TooSlow):
        def __del__(self) -> None:
            """A bare `except` has dropped this error. The next step is outside its `try`."""
            if not finished.is_set() and threading.get_ident() == thread:
                frame = sys._getframe(1)
                frame.f_trace, frame.f_trace_opcodes = stop, True
                sys.settrace(lambda *_: None)

    def stop(*_: Any) -> None:
        if not finished.is_set():
            raise Stubborn

    def watch() -> None:
        while not finished.wait(0.05):
            if time.process_time() > deadline:
                raise_here(ctypes.py_object(Stubborn))

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        finished.set()
        watcher.join()  # so that an error which is on its way arrives here, and no later
        if sys.gettrace() is not tracer:
            sys.settrace(tracer)
