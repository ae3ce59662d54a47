"""Every explorer, on every kind of table: each control to both ends, and each button pressed."""

import json

import ipywidgets as widgets
import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from plotly.io.json import to_json_plotly

import treelab as tl
from treelab.explore import Click
from treelab.plots.arrays import unpack


def bikeshare():
    data = tl.datasets.bikeshare()
    return data.drop(columns=["bikers", "casual", "registered"]), data["bikers"]


def spam():
    data = tl.datasets.spam()
    return data.drop(columns="type"), data["type"]


def awkward():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "<b>x</b>": rng.normal(size=120),
            "when": pd.date_range("2024-01-01", periods=120),
            "it's": rng.choice(["<b>a</b>", "b", "c"], 120),
            "flag": pd.array(rng.random(120) < 0.5, dtype="boolean"),
        }
    )
    y = (X["<b>x</b>"] + X.index / 40 + rng.normal(size=120) / 4).rename("<b>y</b>")
    return X.mask(rng.random(X.shape) < 0.08), y


def arrays():
    X = np.random.default_rng(0).normal(size=(90, 3))
    return X, np.digitize(X[:, 1] + X[:, 2], [-0.5, 0.5])


TABLES = {"lesson": lambda: (None, None), "awkward": awkward}
TABLES |= {"bikeshare": bikeshare, "spam": spam, "arrays": arrays}


def ends(control):
    """Settings to try. A menu has no order, so every option is an end."""
    if isinstance(control, widgets.Checkbox):
        return [("value", not control.value)]
    if isinstance(control, widgets.SelectionSlider):
        return [("index", 0), ("index", len(control.options) - 1)]
    if hasattr(control, "options"):
        return [("index", position) for position in range(len(control.options))][:6]
    return [("value", control.min), ("value", control.max)]


def assert_sound(explorer):
    view = explorer.view
    if explorer.error:
        raise explorer.error
    assert go.Figure(view.figure).data
    assert view.figure["layout"]["height"] <= 420, "too tall to share a laptop with its controls"
    assert view.sentence
    assert "nan" not in view.sentence.replace(".", " ").split()
    drawn = json.dumps(json.loads(to_json_plotly(view.figure)))
    assert not any(f"<b>{name}</b>" in drawn for name in "xya"), "a user's text is not escaped"


def clicks(figure):
    """In each panel: on the first marker of every trace, and on nothing in particular."""
    for trace in figure["data"]:
        if "xaxis" in trace and np.size(x := unpack(trace.get("x", []))):
            panel = int(trace["xaxis"][1:] or 1) - 1
            place = x.flat[0].item(), unpack(trace["y"]).flat[0].item()
            extra = unpack(trace["customdata"]).tolist()[0] if "customdata" in trace else None
            if trace["type"] != "heatmap":
                yield Click(panel, *place, trace.get("name"), 0, extra)
            yield Click(panel, *place)


@pytest.fixture(params=tl.explore.names())
def kind(request):
    return getattr(tl.explore, request.param)


@pytest.mark.parametrize("table", TABLES)
def test_every_control_and_button_works(kind, table, monkeypatch):
    monkeypatch.setattr(kind, "max_rows", kind.max_rows if table == "lesson" else 150)
    explorer = kind(*TABLES[table]())
    at_first = repr(explorer)
    for name in explorer.values:
        control = explorer.controls[name]
        assert control.description, f"{name} has no label"
        for setting in ends(control):
            setattr(control, *setting)
            assert_sound(explorer)
        explorer.buttons["Reset"].click()
    for button in explorer.buttons.values():
        button.click()
        assert_sound(explorer)
    assert repr(explorer) == at_first, "Reset, the last button, must undo everything"


@pytest.mark.parametrize("table", ["lesson", "awkward"])
def test_clicks_and_the_code_on_show_work(kind, table):
    X, y = TABLES[table]()
    explorer = kind(X, y)
    if explorer.clickable:
        for click in list(clicks(explorer.view.figure))[:16]:
            explorer.click(click)
            assert_sound(explorer)
    if explorer.holds_out:
        explorer.buttons["New split"].click()
    names = {"tl": tl, "X": X, "y": y}
    exec(explorer.view.code, names)
    assert names["X"] is X and names["y"] is y
    rows = names["train" if explorer.holds_out else "data"]
    pd.testing.assert_frame_equal(rows[names["predictors"]], explorer.data.X)
