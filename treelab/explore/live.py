"""The live figure: one small widget that hands plain dicts to plotly.js."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import traitlets
from anywidget import AnyWidget
from ipywidgets import Widget, widget_serialization
from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from treelab.plots import theme


def _asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


# With plotly.js, all that a page needs to draw frames.
SCRIPT, STYLE = _asset("clouds.js") + _asset("live.js"), _asset("live.css")


@dataclass(frozen=True)
class View:
    """What an explorer shows: a figure, a sentence that reads it out, and the code behind it."""

    figure: dict[str, Any]
    sentence: str
    code: str


@dataclass(frozen=True)
class Click:
    """Where the pointer was, in the data's units, and the marker under it, if there was one."""

    panel: int  # Counted from 0, in the order of the figure's x axes.
    x: Any
    y: Any
    trace: str | None = None  # The `name` of the marker's trace.
    point: Any = None  # The marker's position in that trace.
    customdata: Any = None


class PlotlyLoader(AnyWidget):
    """Carries plotly.js to the browser. It is 5 MB, so a kernel makes one and never shows it."""

    _esm = _asset("plotly_loader.js")
    _sent: "PlotlyLoader | None" = None
    source = traitlets.Unicode().tag(sync=True)

    @classmethod
    def send_once(cls) -> None:
        if cls._sent is None or cls._sent.comm is None:
            cls._sent = cls(source=get_plotlyjs())


class LiveFigure(Widget):
    """A whole frame travels as one message, so that the words never lag behind the figure.

    It is apart from its `Canvas` because an anywidget hears no message ever again if its code
    takes two seconds to load, as it can on a busy laptop.
    """

    frame = traitlets.Dict().tag(sync=True)
    clickable = traitlets.Bool().tag(sync=True)
    resets = 0  # The browser keeps a rotation or a hidden curve until this changes.

    def __init__(
        self, on_click: Callable[[Click], None] | None, on_typing: Callable[[int, str], str]
    ) -> None:
        blank = dict.fromkeys(["code", "notes", "error"], "")
        frame = {**blank, "sentence": [], "figure": '{"layout": {}}', "number": 0}
        frame["width"] = theme.WIDTH  # The least at which labels keep clear of each other.
        super().__init__(frame=frame, clickable=on_click is not None)

        def hear(_widget: Any, message: dict[str, Any], _buffers: Any) -> None:
            """Any message gets an answer, by which the browser knows that the kernel is alive."""
            if "click" in message and on_click:
                on_click(Click(**message["click"]))
            if "typed" in message:
                message["label"] = on_typing(message["place"], message["typed"])
            self.send(message)

        self.on_msg(hear)

    def show(self, view: View, sentence: list[str], notes: str) -> None:
        words = {"sentence": sentence, "code": view.code, "notes": notes}
        self.amend(figure=to_json_plotly(view.figure), resets=self.resets, error="", **words)

    def amend(self, **changes: Any) -> None:
        self.frame = {**self.frame, **changes, "number": self.frame["number"] + 1}


class Canvas(AnyWidget):
    """The place on the page where a `LiveFigure` is drawn, and the code that draws it."""

    _esm, _css = SCRIPT + _asset("widget.js"), STYLE
    figure = traitlets.Instance(LiveFigure).tag(sync=True, **widget_serialization)

    def __init__(self, figure: LiveFigure) -> None:
        PlotlyLoader.send_once()
        super().__init__(figure=figure)


def family(widget: Widget) -> Iterator[Widget]:
    """All the widgets that make up this one, each before any that refers to it."""
    parts = [getattr(widget, name, None) for name in ("layout", "style", "figure")]
    for part in filter(None, [*getattr(widget, "children", ()), *parts]):
        yield from family(part)
    yield widget
