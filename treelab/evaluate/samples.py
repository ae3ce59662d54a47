"""Every metric is made of totals over rows. Totalled cleverly, many samples are scored at once."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from treelab.engine import Floats, Ints


class Rows:
    """Each row, once. The rows lie along the last axis of `values`."""

    def total(self, values: Any) -> Floats:
        return values.sum(axis=-1)

    def size(self, values: Any) -> Any:
        return values.shape[-1]

    def mean(self, values: Any) -> Floats:
        return self.total(values) / self.size(values)

    def histogram(self, values: Any, bins: Ints) -> Floats:
        """The total in each bin: (..., bins)."""
        shape, width = np.broadcast_shapes(values.shape, bins.shape), bins.max() + 1
        lines = np.arange(np.prod(shape[:-1], dtype=int)).reshape(*shape[:-1], 1)
        cells, weights = (lines * width + bins).ravel(), np.broadcast_to(values, shape).ravel()
        return np.bincount(cells, weights, lines.size * width).reshape(*shape[:-1], width)

    def each(self) -> Iterator[Any]:
        """Each sample's rows, for a metric whose arithmetic is not known."""
        yield slice(None)


ALL = Rows()


@dataclass
class Resamples(Rows):
    counts: Floats  # (samples, n): how many times each row was drawn

    def total(self, values: Any) -> Floats:
        return self.counts @ values

    def histogram(self, values: Any, bins: Ints) -> Floats:
        return super().histogram(self.counts * values, bins)

    def each(self) -> Iterator[Any]:
        return (np.arange(len(counts)).repeat(counts.astype(int)) for counts in self.counts)


@dataclass
class Steps(Rows):
    """Samples that change little by little: a row counts from step `start` until step `stop`.

    Each row that stops gives way to another, so the size stays the same.
    """

    start: Ints
    stop: Ints
    n_steps: int

    def size(self, values: Any) -> Any:
        return np.count_nonzero(self.start == 0)

    def total(self, values: Any) -> Floats:
        return self.histogram(values, np.zeros(len(values), int))[:, 0]

    def histogram(self, values: Any, bins: Ints) -> Floats:
        width = bins.max() + 1
        joining, leaving = (
            np.bincount(step * width + bins, values, (self.n_steps + 1) * width)
            for step in (self.start, self.stop)
        )
        return (joining - leaving).reshape(-1, width)[:-1].cumsum(axis=0).clip(0)

    def each(self) -> Iterator[Any]:
        return ((self.start <= step) & (step < self.stop) for step in range(self.n_steps))
