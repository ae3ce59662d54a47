"""The clicks that lessons 3 and 4 ask for."""

from tools.lessons import make_notebook


def opened(lab, name):
    lab.open(make_notebook(f"# %%\nimport treelab as tl\ntl.explore.{name}()", solved=False))
    lab.run_all()
    return lab.explorer()


def test_a_click_on_the_curve_sets_alpha(lab):
    explorer = opened(lab, "prune")
    lab.click(explorer, x=2_500_000, y=550, panel=2)
    assert lab.sentence(explorer).startswith("α = 2,500,000 keeps 5 of")
    lab.drag(explorer, "α", 1)
    assert "keeps 1 of" in lab.sentence(explorer)
    lab.press(explorer, "New split")
    explorer.get_by_text("Cross-validated RMSE").wait_for()
    assert lab.cell_errors() == []


def test_a_click_among_the_bars_sets_the_threshold(lab):
    explorer = opened(lab, "classify")
    lab.click(explorer, x=0.2, y=1, panel=1)
    assert lab.sentence(explorer).startswith("Flagging 3 of 6 leaves")
