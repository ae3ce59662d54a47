"""Timing in fresh processes, and printing tables."""

import sys
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from typing import Any


def fresh_process(first_on_path: str = "") -> ProcessPoolExecutor:
    """So that no measurement inherits a warm allocator, or a peak in memory, from another."""
    return ProcessPoolExecutor(1, get_context("spawn"), _import_treelab, (first_on_path,))


def _import_treelab(folder: str) -> None:
    sys.path.insert(0, folder)
    import_module("treelab")


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def ms(duration: float) -> str:
    return f"{duration * 1000:,.{int(duration < 0.01)}f} ms"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{' --- |' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
