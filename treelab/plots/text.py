"""Words and numbers as figures show them."""

import html
import math
import re
from datetime import date
from functools import lru_cache
from typing import Any

# Only endings that can hardly be anything but a unit: `vitamin_g` is not a weight.
_WITH_UNIT = re.compile(r"([a-z]+(?:_[a-z]+)*)_(mm|cm|km|kg|(?:(?<=mass_)|(?<=weight_))g)")

# Arial's letter widths as a share of the type size, rounded up. Any other takes a full square.
_LETTER_WIDTHS = {
    letter: width
    for letters, width in {
        "ijl'|": 0.26,
        " ftI.,:;!/\\[]·": 0.29,
        'r(){}-"*`': 0.39,
        "cksvxyzJ^": 0.5,
        "abdeghnopquL0123456789_?#$–": 0.56,
        "<>=≥≤+−~FTZ": 0.62,
        "ABCDEHKNPRSUVXYw&": 0.73,
        "GOQMm": 0.84,
        "%": 0.89,
    }.items()
    for letter in letters
}


def escape(text: Any) -> str:
    """Text that plotly shows as typed: never as a tag, as LaTeX or as a hover template."""
    return html.escape(str(text), quote=False).replace("$", "&#36;").replace("%{", "&#37;{")


def axis_title(column: Any) -> str:
    """`flipper_length_mm` as "flipper length (mm)". Names with no clear unit stay as typed."""
    match = _WITH_UNIT.fullmatch(str(column))
    return f"{match[1].replace('_', ' ')} ({match[2]})" if match else str(column)


def metric_title(metric: Any) -> str:
    names = {name: name.upper() for name in ("rmse", "mse", "mae", "f1")}
    names |= {"roc_auc": "AUC", "brier": "Brier score"}
    return names.get(metric, str(metric).replace("_", " "))


def number(value: float, digits: int = 3) -> str:
    """A number to `digits` significant digits, keeping its whole part: 4,207 or 0.0312."""
    # Rounding twice stops noise in the last bits from tipping a tie such as 0.125 either way.
    value = float(f"{value:.{digits + 7}g}") + 0.0
    if not math.isfinite(value) or not 1e-4 <= abs(value) < 1e12:
        return f"{value:.{digits}g}"
    return f"{value:,.{digits}g}" if abs(value) < 10**digits - 0.5 else f"{value:,.0f}"


def value_text(value: Any, digits: int = 4) -> str:
    if isinstance(value, date):
        return f"{value:%d %b %Y}"
    return number(value, digits) if isinstance(value, float) else str(value)


def count(how_many: int, one: str, many: str | None = None) -> str:
    """A number with its noun: 1 leaf, or 1,200 leaves."""
    return f"{how_many:,} {one if how_many == 1 else many or one + 's'}"


@lru_cache(maxsize=4096)
def text_width(text: str, size: float) -> float:
    """About how many pixels a line of plain text takes, erring on the wide side."""
    return size * sum(_LETTER_WIDTHS.get(letter, 1.02) for letter in text)


def shorten(text: str, width: float, size: float) -> str:
    """Text that fits `width` pixels. The middle goes, as long names often differ at the end."""
    if text_width(text, size) <= width:
        return text
    for kept in range(min(len(text) - 1, int(4 * width / size)), 0, -1):
        short = text[: kept - kept // 3] + "…" + text[len(text) - kept // 3 :]
        if text_width(short, size) <= width:
            return short
    return "…"
