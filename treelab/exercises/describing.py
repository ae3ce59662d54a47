"""Write any value out briefly, and the same way on every run."""

import inspect
import pprint
import re
from collections.abc import Mapping
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

MOST_ITEMS, MOST_LINES, MOST_CHARACTERS, MOST_DEPTH = 16, 16, 1200, 6


class _Words(str):
    """Text that prints without quotes."""

    __repr__ = str.__str__


def describe(value: Any) -> str:
    if isinstance(value, pd.DataFrame):
        return shortened(value.to_string(max_rows=10, max_cols=8, float_format="{:.6g}".format))
    return shortened(pprint.pformat(_plain(value), width=76, compact=True, sort_dicts=False))


def shortened(text: str) -> str:
    kept = "\n".join(text[:MOST_CHARACTERS].split("\n")[:MOST_LINES])
    return kept if kept == text else kept + " …"


def _plain(value: Any, depth: int = 0) -> Any:
    """The value in Python's own types, cut short, with six significant digits."""
    if isinstance(value, np.generic) or (isinstance(value, np.ndarray) and not value.ndim):
        value = value.item()
    if isinstance(value, float):
        return float(f"{value:.6g}")
    if value is None or isinstance(value, str | int):
        return value
    if depth > MOST_DEPTH:
        return _Words("…")
    if isinstance(value, pd.Series) and value.index.dtype.kind != "i":
        value = value.to_dict()
    if isinstance(value, Mapping):
        items = islice(value.items(), MOST_ITEMS)
        more = {_Words("…"): _Words("…")} if len(value) > MOST_ITEMS else {}
        return {_plain(k) if np.isscalar(k) else k: _plain(v, depth + 1) for k, v in items} | more
    if isinstance(value, set | frozenset):
        return _Words("{" + ", ".join(sorted(repr(_plain(item)) for item in value)) + "}")
    if isinstance(value, list | tuple | np.ndarray | pd.Series | pd.Index):
        shown = [_plain(item, depth + 1) for item in islice(value, MOST_ITEMS)]
        shown += [_Words(f"… {len(value)} in all")] * (len(value) > MOST_ITEMS)
        return tuple(shown) if isinstance(value, tuple) else shown
    if isinstance(value, pd.DataFrame):
        return _Words(f"<a DataFrame of {len(value)} rows>")
    if isinstance(value, np.random.Generator):
        return _Words("<a random generator>")
    if inspect.isroutine(value):
        return _Words(f"<the function {value.__name__}>")
    text = repr(value)
    is_tidy = len(text) < 200 and not re.search(r"\n| at 0x", text)
    return _Words(text if is_tidy else f"<{type(value).__name__}>")
