"""Quicker ways to do plain things. Each saves a fifth or more of some fit, and can be skipped."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

import numpy as np

from treelab.engine.arrays import Bools, Floats, Ints
from treelab.engine.frontier import Frontier

Result = TypeVar("Result")
LONG = 4000  # rows, from which what numpy does counts for more than how often it is called


def running_sum(x: Floats, order: Ints | None = None) -> Floats:
    """`x[order].cumsum()`. One sum serves all nodes and columns, as it is back at 0 after each."""
    if x.size < 1500:
        x = x if order is None else x.take(order)
        return np.add.accumulate(x.ravel()).reshape(x.shape)
    whole = (x * 2.0**52).astype(np.int64)  # whole numbers add up six times faster than floats
    whole = whole if order is None else whole.take(order)
    np.add.accumulate(whole.ravel(), out=whole.ravel())
    return whole * 2.0**-52


def sort_rows(frontier: Frontier, ranks: Ints, width: int) -> tuple[Ints, Ints]:
    """`sort` and `argsort` of the keys `node * width + ranks`, in each column.

    `sort` is three times faster than `argsort`, and twice as fast again on 32 bits. So where there
    is room, each position rides along in the low bits of its key.
    """
    bits = (frontier.m - 1).bit_length()
    if (most := frontier.k * width << bits) > 2**63:
        key = frontier.node * width + ranks
        return np.sort(key), key.argsort()
    kind = np.uint32 if most <= 2**32 else np.int64
    key = np.left_shift(ranks, bits, dtype=kind, casting="unsafe")
    key += (frontier.node * (width << bits) + np.arange(frontier.m)).astype(kind, copy=False)
    key.sort()
    return key >> bits, np.bitwise_and(key, (1 << bits) - 1, dtype=np.intp)


class Bins(NamedTuple):
    """Columns laid end to end: each one's first bin, and each bin's column, rank and last bin."""

    first: Ints
    column: Ints
    rank: Ints
    last: Ints

    @staticmethod
    @lru_cache(4)
    def of(widths: tuple[int, ...]) -> "Bins":
        ends, column = np.cumsum(widths), np.arange(len(widths)).repeat(widths)
        first = ends - widths
        return Bins(first[:, None], column, np.arange(ends[-1]) - first[column], ends[column] - 1)


def long_histograms(
    frontier: Frontier, ranks: Ints, bins: Bins, summands: list[Floats]
) -> Iterator[Floats]:
    """The counts, then the totals of each summand: (k, bins). One column at a time stays in the
    processor's cache, and a complex number adds up two things for little more than one."""
    start, pair = frontier.node * len(bins.rank), np.zeros(frontier.m, complex)
    wanted = [1 if frontier.count is None else frontier.count, *summands, 0]
    for i in range(0, len(wanted) - 1, 2):
        pair.real, pair.imag = wanted[i : i + 2]
        total = np.zeros((frontier.k, len(bins.rank)), complex)
        for first, column in zip(bins.first.flat, ranks, strict=True):
            np.add.at(total.ravel()[first:], column + start, pair)
        yield from (total.real, total.imag)[: len(wanted) - 1 - i]


def recall(frontier: Frontier, function: Callable[..., Result], *arguments: Any) -> Result:
    """`function(*arguments)`, whose result depends only on the frontier's rows and on those arrays.

    Boosting meets the same frontiers round after round, so a small one remembers its latest results.
    """
    if (memory := frontier.memory) is None:
        return function(*arguments)
    key = function.__name__, frontier, *[a.tobytes() for a in arguments if type(a) is np.ndarray]
    memory[key] = found = memory.pop(key, None) or function(*arguments)
    if len(memory) * frontier.m > 100_000:
        del memory[next(iter(memory))]
    return found


def merge_into_bins(ordered: Floats, starts_rank: Bools, max_bins: Any) -> None:
    """Unset some of a sorted column's `starts_rank`, so that neighbouring values share a rank."""
    n = np.count_nonzero(~np.isnan(ordered))
    first, is_auto = np.flatnonzero(starts_rank[:n]), max_bins == "auto"
    if (n <= 10_000 or len(first) <= 384) if is_auto else len(first) <= max_bins:
        return
    count = np.diff(first, append=n).astype(float)
    claims, n_bins = [count], 128 if is_auto else max_bins
    if is_auto:  # Bins of equal rows would merge a whole tail. So wide gaps and both ends get more.
        gap = np.diff(ordered[first] / 2, prepend=ordered[0] / 2)
        claims += [np.cbrt(count) * np.cbrt(gap) ** 2, count / np.minimum(first + count, n - first)]
    position = 0.0
    for claim in claims:
        for _ in range(16 if is_auto else 4):  # one value needs one bin, however great its claim
            claim = np.minimum(claim, claim.sum() / n_bins)
        position += (claim.cumsum() - claim / 2) * n_bins / claim.sum()
    starts_rank[first] = np.diff(np.floor(position), prepend=-1) > 0
