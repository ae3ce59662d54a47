"""Progress bars tell the truth."""

import pytest

import treelab as tl
from tests.examples import REGRESSORS, mixed_table, small
from treelab import waiting


@pytest.mark.parametrize("kind", REGRESSORS)
def test_each_job_has_one_bar_and_fills_it(kind, monkeypatch):
    bars = []

    class Recorded(waiting.Bar):
        def __init__(self, total, **_):
            super().__init__(total=total, disable=True)
            bars.append(self)

        def update(self, amount):
            self.n += amount

    monkeypatch.setattr(waiting, "Bar", Recorded)
    X, y = mixed_table(1, 80)
    model = small(kind).fit(X, y)
    model.predict(X)
    tl.partial_dependence(model, X, ["smooth", "colour"])
    assert len(bars) == 3 and (bars[0].total is None) == (kind is tl.TreeRegressor)
    assert all(bar.n == pytest.approx(bar.total or bar.n) and bar.n > 0 for bar in bars)


@pytest.mark.parametrize(
    ("done", "total", "seconds", "ending"),
    [
        (1, 1000, 1.5, "00:01 so far"),
        (3, None, 70, "01:10 so far"),
        (250, 1000, 2, "00:06 to go"),
        (20, 1000, 20, "16:20 to go"),
    ],
)
def test_a_forecast_waits_for_evidence(done, total, seconds, ending):
    assert waiting.described("Growing", done, total, seconds).endswith(ending)
