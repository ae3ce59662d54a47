"""A panel is one chart as plain dicts; `arrange` lays panels out as one plotly figure dict."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from html import unescape
from typing import Any, NamedTuple

import numpy as np

from treelab.plots import theme
from treelab.plots.arrays import pack
from treelab.plots.text import escape, number, shorten, text_width

Mark = dict[str, Any]  # a plotly trace, a shape, or an annotation with "type": "annotation"
Limits = tuple[float, float]
# Marks that depend on the room they get: a function of the panel's width and height in pixels.
# It may set the axes too, with a mark {"type": "ranges", "x": [...], "y": [...]}.
SizedMarks = Callable[[float, float], list[Mark]]

TITLE_HEIGHT, LEGEND_HEIGHT, COLOUR_BAR_WIDTH, LONGEST_LABEL = 26, 26, 82, 170
MOST_LABELS = 30  # on one axis; past that, only every second or third is named


@dataclass
class Panel:
    """One chart. `x` and `y` come from `axis`; with `z` as well, it is a 3-D scene."""

    marks: list[Any]  # each a Mark or SizedMarks
    x: dict[str, Any] = field(default_factory=dict)
    y: dict[str, Any] = field(default_factory=dict)
    title: str = ""
    z: dict[str, Any] | None = None
    legend: bool = True


ABOVE = Panel([], {"visible": False})  # in a row of `arrange`: the panel above goes on down


def axis(
    title: str = "",
    limits: Limits | None = None,
    *,
    log: bool = False,
    labels: Iterable[Any] | None = None,
    **options: Any,
) -> dict[str, Any]:
    """An axis. `limits`, in data units, hold it still; `labels` name the positions 0, 1, 2…"""
    made: dict[str, Any] = {"title": {"text": escape(title), "standoff": 8}, "type": "linear"}
    made["title"]["font"] = {"size": theme.FONT_SIZE}
    if log:
        made |= {"type": "log", "minorloglabels": "complete"}
    if limits is not None:
        made["range"] = [math.log10(end) if log else float(end) for end in limits]
    if labels is not None:
        names = [escape(shorten(str(x), LONGEST_LABEL, theme.SMALL_FONT_SIZE)) for x in labels]
        step = math.ceil(len(names) / MOST_LABELS) or 1
        made |= {"tickvals": list(range(0, len(names), step)), "ticktext": names[::step]}
        made["showgrid"] = False
    return made | options


def arrange(
    *rows: Panel | Sequence[Panel],
    height: float | None = None,
    width: float = theme.WIDTH,
    widths: Sequence[float] | None = None,
    heights: Sequence[float] | None = None,
    binary: bool = True,
) -> dict[str, Any]:
    """One figure dict: `arrange(a)`, `arrange([a, b])` side by side, `arrange([a, b], c)` in rows.

    `widths` and `heights` are the shares of the columns and rows. `width` is the least number of
    pixels that the figure will get: it stretches to fill more. Panels are numbered in reading
    order, so the second has the axes `x2` and `y2`. With `binary`, the result is ready for JSON.
    `ABOVE` stretches the panel above it downwards, as `a` in `arrange([a, b], [ABOVE, c])`.
    """
    grid = [[row] if isinstance(row, Panel) else list(row) for row in rows]
    height = height or 120 + 300 * len(grid)
    layout: dict[str, Any] = theme.LAYOUT | {"height": height, "shapes": [], "annotations": []}
    layout["margin"] = dict.fromkeys("lrtb", 0)
    figure: dict[str, Any] = {"data": [], "layout": layout}
    places: dict[tuple[float, float], tuple[Panel, _Box, _Box]] = {}
    for row, (top, bottom) in zip(grid, _divide(height, heights, len(grid)), strict=True):
        spans = _divide(width, widths, len(row))
        cells = [_Box(left, right, top, bottom) for left, right in spans]
        for panel, cell, area in zip(row, cells, _plot_areas(row, cells), strict=True):
            if panel is ABOVE:
                start = max(key for key in places if key[1] == cell.left)
                tall, outer, inner = places[start]
                area = inner._replace(bottom=_plot_area(tall, cell).bottom)
                places[start] = tall, outer._replace(bottom=bottom), area
            else:
                places[top, cell.left] = panel, cell, area
    for placed, (panel, cell, area) in enumerate(places.values(), 1):
        _Place(figure, str(placed) if placed > 1 else "", cell, area, width).draw(panel)
    return pack(figure) if binary else figure


class _Box(NamedTuple):
    """Pixels from the figure's top left corner."""

    left: float
    right: float
    top: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top


def _divide(length: float, shares: Sequence[float] | None, parts: int) -> list[Limits]:
    shares = shares if shares and len(shares) == parts else [1] * parts
    edges = [length * sum(shares[:i]) / sum(shares) for i in range(parts + 1)]
    return [(edges[i], edges[i + 1]) for i in range(parts)]


def _plot_areas(row: list[Panel], cells: list[_Box]) -> list[_Box]:
    """What is left of each cell once titles, keys and labels have their room."""
    areas = [_plot_area(panel, cell) for panel, cell in zip(row, cells, strict=True)]
    # Neighbours with axes share their top and bottom, so that they can be read across.
    framed = [area for panel, area in zip(row, areas, strict=True) if _has_axes(panel)]
    return [
        area._replace(top=max(a.top for a in framed), bottom=min(a.bottom for a in framed))
        if area in framed
        else area
        for area in areas
    ]


def _plot_area(panel: Panel, cell: _Box) -> _Box:
    left, right, top, bottom = 6.0, 6.0, 10.0 + TITLE_HEIGHT * bool(panel.title), 6.0
    if _has_axes(panel):
        left, right, bottom = 38 + _widest(_tick_samples(panel.y)), 20, 52
    if bar := next(filter(None, map(_colour_bar, panel.marks)), None):
        top += LEGEND_HEIGHT * _lies_flat(bar)
        right += COLOUR_BAR_WIDTH * (not _lies_flat(bar))
    if names := _legend_names(panel):
        if _fits_in_a_row(names, cell):
            top += LEGEND_HEIGHT
        else:
            right += min(_widest(names) + 50, cell.width / 3)
    if _labels_are_crowded(panel.x, cell.width - left - right):
        labels = panel.x["ticktext"]
        bottom += 0.65 * _widest(labels)
        # The first label slopes out to the left, and plotly hides it if it leaves the figure.
        left = max(left, 0.8 * _widest(labels[:1]) - cell.width / 4 / len(labels))
    left, bottom = min(left, cell.width / 2), min(bottom, cell.height / 2)
    return _Box(cell.left + left, cell.right - right, cell.top + top, cell.bottom - bottom)


def _has_axes(panel: Panel) -> bool:
    return panel.z is None and panel.x.get("visible", True)


def _tick_samples(y: dict[str, Any]) -> list[str]:
    """Labels as wide as any that plotly will choose for an upright axis."""
    if not y.get("showticklabels", True):
        return []
    if "ticktext" in y:
        return y["ticktext"]
    if y.get("type") == "linear" and "range" in y:
        low, high = sorted(y["range"])
        if high - low >= 10 and -1e4 < low < high < 1e4:
            return [f"{low:.0f}", f"{high:.0f}"]
    return ["000,000"]


def _widest(labels: Iterable[str]) -> float:
    return max((text_width(unescape(text), theme.SMALL_FONT_SIZE) for text in labels), default=0)


def _labels_are_crowded(x: dict[str, Any], width: float) -> bool:
    labels = x.get("ticktext", [])
    return len(labels) * (_widest(labels) + 4) > width


def _log_ticks(panel: Panel, name: str, most: float) -> dict[str, Any]:
    """Round numbers for a log axis, all in one type size: plotly's own ticks mix two."""
    made = getattr(panel, name)
    if made.get("type") != "log" or "tickvals" in made:
        return {}
    if "range" in made:
        low, high = sorted(made["range"])
    else:
        traces = [mark for mark in panel.marks if isinstance(mark, dict) and name in mark]
        values = np.concatenate([[], *(np.ravel(trace[name]) for trace in traces)])
        powers = np.log10(values[np.isfinite(values) & (values > 0)])
        low, high = (powers.min(), powers.max()) if powers.size else (0, 1)
    span = high - low
    leads = next((x for x in ((1, 2, 5), (1, 3)) if len(x) * span < most), (1,))
    decades = range(math.floor(low), math.ceil(high) + 1, math.ceil(span / most) or 1)
    ticks = [float(f"{lead}e{power}") for power in decades for lead in leads]
    texts = [*map(number, ticks)]
    if low < -4 or high >= 5.5:  # too many zeros to write out
        texts = [f"{lead}×10<sup>{power}</sup>" for power in decades for lead in leads]
        texts = [text.removeprefix("1×").replace("-", "−") for text in texts]
    return {"tickvals": ticks, "ticktext": texts} if span > 0.8 else {}


def _off_the_floor(z: dict[str, Any]) -> dict[str, Any]:
    """Round heights to mark, but none so low that its label would run into the floor's labels."""
    low, high = z.get("range", (0, 0))
    if not (span := high - low) > 0:
        return z
    power = 10.0 ** math.floor(math.log10(span / 3))
    step = max(lead * power for lead in (1, 2, 2.5, 5) if lead * power <= span / 2.9)
    multiples = np.arange(math.ceil((low + span / 8) / step), math.floor(high / step) + 1)
    return z | {"tickvals": (multiples * step).tolist()}


def _legend_names(panel: Panel) -> list[str]:
    traces = [mark for mark in panel.marks if panel.legend and isinstance(mark, dict)]
    return [trace["name"] for trace in traces if trace.get("showlegend")]


def _fits_in_a_row(names: list[str], cell: _Box) -> bool:
    return sum(_widest([name]) + 46 for name in names) <= cell.width


def _colour_bar(mark: Mark | SizedMarks) -> dict[str, Any] | None:
    return mark.get("marker", mark).get("colorbar") if isinstance(mark, dict) else None


def _lies_flat(colour_bar: dict[str, Any]) -> bool:
    return colour_bar.get("orientation") == "h"


@dataclass
class _Place:
    """Where one panel goes in a figure. `suffix` numbers its axes and its legend."""

    figure: dict[str, Any]
    suffix: str
    cell: _Box
    area: _Box
    figure_width: float

    def across(self, pixels: float) -> float:
        return pixels / self.figure_width

    def up(self, pixels: float) -> float:
        return 1 - pixels / self.figure["layout"]["height"]

    def draw(self, panel: Panel) -> None:
        self.add_axes(panel)
        self.add_title(panel)
        self.add_legend(_legend_names(panel))
        for mark in panel.marks:
            for made in mark(self.area.width, self.area.height) if callable(mark) else [mark]:
                self.add_mark(made, panel)

    def add_axes(self, panel: Panel) -> None:
        layout, area, suffix = self.figure["layout"], self.area, self.suffix
        across = [self.across(area.left), self.across(area.right)]
        up = [self.up(area.bottom), self.up(area.top)]
        if panel.z is not None:
            axes = {"xaxis": panel.x, "yaxis": panel.y, "zaxis": _off_the_floor(panel.z)}
            # Plotly sizes a scene by its height alone, and would crop a narrow one.
            side = min(1.15, 0.85 * area.width / area.height)
            shape = {"aspectratio": {"x": side, "y": side, "z": 0.8}}
            layout[f"scene{suffix}"] = theme.SCENE | shape | {"domain": {"x": across, "y": up}}
            for name, made in axes.items():
                title = {"text": made["title"]["text"], "font": made["title"]["font"]}
                layout[f"scene{suffix}"][name] = theme.SCENE_AXIS | made | {"title": title}
            return
        angle = {"tickangle": -40 if _labels_are_crowded(panel.x, area.width) else 0}
        x, y = {"domain": across, "anchor": f"y{suffix}"}, {"domain": up, "anchor": f"x{suffix}"}
        layout[f"xaxis{suffix}"] = (
            theme.AXIS | angle | x | _log_ticks(panel, "x", area.width / 50) | panel.x
        )
        layout[f"yaxis{suffix}"] = (
            theme.AXIS | y | _log_ticks(panel, "y", area.height / 30) | panel.y
        )

    def add_title(self, panel: Panel) -> None:
        if not panel.title:
            return
        # Bold type is a tenth wider. A long title starts further left before it loses any words.
        size, room = 1.1 * theme.TITLE_FONT_SIZE, self.cell.width - 12
        text = shorten(panel.title, room, size)
        title: Mark = {"text": escape(text), "font": {"size": theme.TITLE_FONT_SIZE, "weight": 600}}
        left = min(self.area.left, self.cell.right - text_width(text, size) - 6)
        title |= {"x": self.across(left), "xref": "paper", "xanchor": "left", "showarrow": False}
        title |= {"y": self.up(self.cell.top + 5), "yref": "paper", "yanchor": "top"}
        self.figure["layout"]["annotations"].append(title | {"name": f"title{self.suffix}"})

    def add_legend(self, names: list[str]) -> None:
        if not names:
            return
        area = self.area
        legend: dict[str, Any] = {"font": {"size": theme.SMALL_FONT_SIZE}, "bgcolor": theme.CLEAR}
        legend |= {"xanchor": "left", "y": self.up(area.top), "traceorder": "normal"}
        if _fits_in_a_row(names, self.cell):
            left = min(area.left, self.cell.right - sum(_widest([name]) + 46 for name in names))
            legend |= {"orientation": "h", "x": self.across(left), "yanchor": "bottom"}
        else:
            legend |= {"x": self.across(area.right + 4), "yanchor": "top"}
            legend |= {"maxheight": area.height}
        self.figure["layout"][f"legend{self.suffix}"] = legend

    def add_mark(self, mark: Mark, panel: Panel) -> None:
        layout, suffix = self.figure["layout"], self.suffix
        if mark.get("type") == "ranges":
            for a in "xy":
                layout[f"{a}axis{suffix}"]["range"] = mark[a]
            return
        if mark.get("type") in ("line", "rect", "path", "annotation"):
            # "x domain" stays a share of the panel, and becomes "x2 domain" in the second.
            made = mark | {f"{a}ref": a + suffix + mark.get(f"{a}ref", a)[1:] for a in "xy"}
            if mark["type"] == "annotation":
                del made["type"]
                layout["annotations"].append(made)
            else:
                layout["shapes"].append(made)
            return
        flat = {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}"}
        trace: Mark = mark | (flat if panel.z is None else {"scene": f"scene{suffix}"})
        trace["showlegend"] = panel.legend and mark.get("showlegend", False)
        if trace["showlegend"]:
            trace["legend"] = f"legend{suffix}"
        if bar := _colour_bar(trace):
            bar = {"colorbar": self.colour_bar(_lies_flat(bar)) | bar}
            trace |= {"marker": trace["marker"] | bar} if "marker" in trace else bar
        self.figure["data"].append(trace)

    def colour_bar(self, flat: bool) -> dict[str, Any]:
        area = self.area
        if flat:
            place = {"x": self.across(area.left), "y": self.up(area.top - 7), "yanchor": "bottom"}
            length = {"len": self.across(area.width), "lenmode": "fraction", "thickness": 7}
            ticks = {"ticklabelposition": "outside top", "nticks": 5, "tickangle": 0}
            return theme.COLOUR_BAR | place | length | ticks
        return theme.COLOUR_BAR | {
            "x": self.across(area.right + 8),
            "y": self.up(area.top),
            "len": area.height,
        }
