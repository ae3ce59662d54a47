"""Is this the expected value? Lists, tuples, arrays and Series count alike."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from treelab.exercises.describing import describe

SEQUENCES = (list, tuple, range, np.ndarray, pd.Series, pd.Index, pd.api.extensions.ExtensionArray)


def difference(got: Any, expected: Any, tolerance: float = 0, where: str = "") -> str | None:
    """A sentence on the first way that `got` differs, or None. It never gives `expected` away."""
    got, expected = unwrapped(got), unwrapped(expected)
    subject = f"Item `{where}` of the result" if where else "The result"
    if isinstance(expected, pd.Series) and expected.index.dtype.kind != "i":
        expected = expected.to_dict() if isinstance(got, pd.Series | Mapping) else expected
    if isinstance(got, pd.Series) and isinstance(expected, Mapping):
        got = got.to_dict()
    if _kind(got) != _kind(expected):
        return f"{subject} should be {_kind(expected)}, but it is {_kind(got)}."

    if isinstance(expected, pd.DataFrame | Mapping):
        noun = "key" if isinstance(expected, Mapping) else "column"
        if absent := [key for key in expected if key not in got]:
            return f"{subject} has no {noun} `{describe(absent[0])}`."
        if noun == "key" and (extra := [key for key in got if key not in expected]):
            return f"{subject} should not have the key `{describe(extra[0])}`."
        parts = [(unwrapped(key), got[key], expected[key]) for key in expected]
    elif isinstance(expected, SEQUENCES):
        if hasattr(got, "ndim") and hasattr(expected, "ndim") and got.ndim != expected.ndim:
            return f"{subject} should have shape {np.shape(expected)}, not {np.shape(got)}."
        if len(got) != len(expected):
            return f"{subject} should have length {len(expected)}, not {len(got)}."
        if _are_close_arrays(got, expected, tolerance):
            return None
        parts = list(zip(range(len(got)), got, expected, strict=True))
    elif isinstance(expected, Real):
        if got != got and expected == expected:
            return f"{subject} is NaN. Look for 0 / 0, 0 × log 0, or the mean of no rows."
        return (
            None if _is_close(got, expected, tolerance) else f"{subject} is not the right number."
        )
    else:
        return None if got == expected else f"{subject} is not the one expected."

    found = (difference(a, b, tolerance, f"{where}[{key!r}]") for key, a, b in parts)
    return next(filter(None, found), None)


def was_changed(before: Any, after: Any) -> bool:
    """Whether a call altered the data in one of its arguments."""
    if isinstance(before, pd.DataFrame | pd.Series):
        return not before.equals(after)
    if isinstance(before, np.ndarray):
        is_missing = pd.isna(before)
        return not np.array_equal(is_missing, pd.isna(after)) or not np.array_equal(
            before[~is_missing], after[~is_missing]
        )
    if isinstance(before, dict):
        return before.keys() != after.keys() or any(
            was_changed(before[k], after[k]) for k in before
        )
    if isinstance(before, list | tuple):
        return len(before) != len(after) or any(map(was_changed, before, after))
    return isinstance(before, str | Real | set) and before == before and before != after


def unwrapped(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic | np.ndarray) and not value.ndim else value


def _kind(value: Any) -> str:
    kinds: dict[str, Any] = {
        "None": type(None),
        "a single number": Real,
        "text": str,
        "a DataFrame": pd.DataFrame,
        "a dict": Mapping,
        "a sequence (a list, tuple or array)": SEQUENCES,
        "a set": set | frozenset,
    }
    named = (name for name, types in kinds.items() if isinstance(value, types))
    return next(named, f"a {type(value).__name__}")


def _is_close(got: Any, expected: Any, tolerance: float) -> bool:
    # Counts are exact. Anything else may differ by less than `describe` would show.
    relative = 0 if np.asarray(expected).dtype.kind in "biu" else 1e-5
    got, expected = np.asarray(got, dtype=float), np.asarray(expected, dtype=float)
    is_equal = np.array_equal(got, expected)  # the usual case, and far quicker to test
    return is_equal or np.allclose(got, expected, relative, tolerance + 1e-9, equal_nan=True)


def _are_close_arrays(got: Any, expected: Any, tolerance: float) -> bool:
    """A short cut for long arrays of numbers."""
    both = all(
        isinstance(part, np.ndarray) and part.dtype.kind in "biuf" for part in (got, expected)
    )
    return both and got.shape == expected.shape and _is_close(got, expected, tolerance)
