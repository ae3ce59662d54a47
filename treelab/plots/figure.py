"""The figure that every `plot_*` function returns."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import plotly.graph_objects as go

from treelab.plots import theme
from treelab.plots.panel import Panel, arrange, share_y
from treelab.plots.summary import summarise


class Figure(go.Figure):
    """A plotly figure that shows offline in JupyterLab and has a short text form."""

    def __repr__(self) -> str:
        return summarise(self.to_dict())

    def _repr_mimebundle_(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        drawing = json.loads(self.to_json()) | {"config": theme.CONFIG}
        return {"application/vnd.plotly.v1+json": drawing, "text/plain": repr(self)}

    # plotly's own display methods would add a copy of plotly.js, or fetch one from the web.
    _ipython_display_ = _repr_html_ = None

    def show(self, *args: Any, **kwargs: Any) -> None:
        """Show the figure in the notebook. Outside one, or given a renderer, act as plotly does."""
        from IPython import get_ipython
        from IPython.display import display

        if args or kwargs or get_ipython() is None:
            super().show(*args, **kwargs)
        else:
            display(self)


def figure(*rows: Panel | Sequence[Panel], **options: Any) -> Figure:
    """Panels as a finished figure; the arguments are those of `arrange`."""
    made = arrange(*rows, binary=False, **options)
    # A page of its own keeps it legible anywhere. In JupyterLab's dark theme, dark.css lifts that.
    layout = made["layout"]
    layout |= {"paper_bgcolor": theme.PAPER, "font": layout["font"] | {"color": theme.INK}}
    for name in [name for name in layout if name.startswith("scene")]:  # CSS cannot reach WebGL
        layout[name] |= {f"{a}axis": layout[name][f"{a}axis"] | {"color": "#777c86"} for a in "xyz"}
    return Figure(made)


def by_name(given: Any) -> dict[str, Any]:
    """One thing to draw, or a dict of several, as a dict."""
    named = given if isinstance(given, Mapping) else {"": given}
    if not named:
        raise ValueError("There is nothing to draw in an empty dict.")
    return {str(name): one for name, one in named.items()}


def in_rows(panels: list[Panel], columns: int = 0) -> list[list[Panel]]:
    """Up to three abreast, unless told. Blanks fill the last row, so that all are of one size."""
    columns = min(len(panels), columns or (2 if len(panels) == 4 else 3))
    panels = panels + [Panel([], {"visible": False}, {"visible": False})] * (-len(panels) % columns)
    return [panels[i : i + columns] for i in range(0, len(panels), columns)]


def grid_figure(rows: list[list[Panel]], height: float) -> Figure:
    widths, *_ = map(share_y, rows)
    return figure(*rows, widths=widths, height=height)


def fixed_figure(*rows: Panel | Sequence[Panel], width: float, **options: Any) -> Figure:
    """A figure that keeps its width. Squeezed into a narrow window, a tree's labels would clash."""
    return figure(*rows, width=width, **options).update_layout(width=width)
