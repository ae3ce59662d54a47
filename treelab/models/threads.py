"""Share batches of trees between two cores. numpy lets go of Python's lock while it works."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")
THREADS = 2  # a class may share one server, so leave the other cores alone


def in_threads(work: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
    """`map`, in order. As in other numerical libraries, OMP_NUM_THREADS=1 keeps to one thread."""
    if len(jobs) < 2 or os.cpu_count() == 1 or os.environ.get("OMP_NUM_THREADS") == "1":
        yield from map(work, jobs)
        return
    pool = ThreadPoolExecutor(THREADS)
    try:
        yield from pool.map(work, jobs)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
