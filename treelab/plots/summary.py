"""A figure in a few lines of rounded numbers: its text form, which notebook tests compare."""

from collections import defaultdict
from html import unescape
from typing import Any

import numpy as np

from treelab.plots.arrays import unpack
from treelab.plots.text import number

MOST_LINES = 8  # for each panel; further traces are pooled


def summarise(figure: dict[str, Any]) -> str:
    """Each panel's title, then the range and mean of each trace in it.

    Three significant digits ignore rounding noise and show a change of 1%. A trace whose
    coordinates are mere drawing gives its own line as `meta`, or `meta=""` for none.
    """
    layout = figure.get("layout", {})
    panels = defaultdict(list)
    for trace in figure.get("data", []):
        panels[trace.get("scene", trace.get("xaxis", "x")).lstrip("scenx")].append(trace)
    lines = []
    for suffix, traces in panels.items():
        lines.append(_heading(layout, suffix))
        lines += [f"  {text}" for text in _trace_lines(traces) + _rule_lines(layout, suffix)]
    return unescape("\n".join(lines)) or "An empty figure"


def key_numbers(values: Any) -> str:
    """The least, greatest and mean of some numbers."""
    numbers = np.asarray(values, dtype=float)
    numbers = numbers[np.isfinite(numbers)]
    if not numbers.size:
        return "none"
    # A mean of residuals is zero but for noise, whose digits mean nothing.
    noise = 1e-6 * np.abs(numbers).max()
    low, high, mean = (
        _rounded(value if abs(value) > noise else 0)
        for value in (numbers.min(), numbers.max(), numbers.mean())
    )
    return low if low == high else f"{low} to {high} (mean {mean})"


def _rounded(value: float) -> str:
    # Five digits first, so that a tie such as 206.5 does not hang on the last bits.
    return number(float(f"{float(f'{value:.5g}'):.3g}"))


def _heading(layout: dict[str, Any], suffix: str) -> str:
    titles = [a["text"] for a in layout.get("annotations", []) if a.get("name") == f"title{suffix}"]
    scene = layout.get(f"scene{suffix}")
    axes = (
        [scene.get(f"{a}axis", {}) for a in "zx"]
        if scene
        else [layout.get(f"{a}axis{suffix}", {}) for a in "yx"]
    )
    names = [made.get("title", {}).get("text") for made in axes]
    return ": ".join(filter(None, [*titles, " against ".join(filter(None, names))])) or "Figure"


def _trace_lines(traces: list[dict[str, Any]]) -> list[str]:
    told = [trace["meta"] for trace in traces if isinstance(trace.get("meta"), str)]
    rest = [trace for trace in traces if not isinstance(trace.get("meta"), str)]
    lines = [_describe(trace.get("name") or _kind(trace), [trace]) for trace in rest[:MOST_LINES]]
    if pooled := rest[MOST_LINES:]:
        lines.append(_describe(f"{len(pooled)} more", pooled))
    return [*filter(None, told), *lines]


def _kind(trace: dict[str, Any]) -> str:
    return trace.get("mode") or trace.get("type", "scatter")


def _describe(name: str, traces: list[dict[str, Any]]) -> str:
    parts = []
    for key in ("x", "y", "z", "color", "error_x", "error_y"):
        arrays = [unpack(values).ravel() for t in traces if (values := _field(t, key)) is not None]
        if numeric := [array for array in arrays if array.dtype.kind in "fiu"]:
            parts.append(f"{key} {key_numbers(np.concatenate(numeric))}")
    return f"{name}: {'; '.join(parts)}"


def _field(trace: dict[str, Any], key: str) -> Any:
    if key.startswith("error"):
        return trace.get(key, {}).get("array")
    return trace.get("marker", {}).get(key) if key == "color" else trace.get(key)


def _rule_lines(layout: dict[str, Any], suffix: str) -> list[str]:
    return [
        f"{shape.get('label', {}).get('text') or 'rule'}: {a} {_rounded(shape[f'{a}0'])}"
        for shape in layout.get("shapes", [])
        for a in "xy"
        if shape.get(f"{a}ref") == a + suffix and isinstance(shape.get(f"{a}0"), int | float)
    ]
