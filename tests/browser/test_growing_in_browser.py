"""Clicking wherever lessons 0 and 1 say to click."""

from tools.lab import box
from tools.lessons import make_notebook


def explorer_named(lab, name):
    lab.open(make_notebook(f"# %%\nimport treelab as tl\ntl.explore.{name}()", solved=False))
    lab.run_all()
    return lab.explorer()


def test_a_click_asks_the_first_tree_for_a_prediction(lab):
    explorer = explorer_named(lab, "first")
    lab.click(explorer, 180, 5500)
    assert "it predicts 3,703" in lab.sentence(explorer)


def test_a_click_places_the_cutoff(lab):
    explorer = explorer_named(lab, "split")
    lab.click(explorer, 206.5, 6000)
    assert "65.5%" in lab.sentence(explorer)
    lab.choose(explorer, "Predictor", "species")
    lab.click(explorer, 1.4, 20, panel=1)
    assert "67.4%" in lab.sentence(explorer)
    lab.press(explorer, "Reset")
    assert "23.6%" in lab.sentence(explorer)
    assert lab.cell_errors() == []


def test_clicks_choose_a_node_and_beat_the_greedy_tree(lab):
    explorer = explorer_named(lab, "grow")
    with lab.repaint(explorer):
        explorer.locator(".barlayer .point path").nth(1).click(force=True)
    assert "outlined node has 208 rows" in lab.sentence(explorer)
    lab.drag(explorer, "Greedy splits", 0)
    lab.click(explorer, 202.5, 58, panel=1)
    lab.click(explorer, 214.5, 35, panel=1)
    assert "411.2" in lab.sentence(explorer) and "beaten" in lab.sentence(explorer)
    lab.press(explorer, "Undo")
    assert "Your tree has 2 leaves" in lab.sentence(explorer)
    assert lab.cell_errors() == []


def test_in_a_narrow_window_the_figure_shrinks_whole_and_clicks_still_land(lab):
    explorer = explorer_named(lab, "split")
    figure, size = explorer.locator(".figure"), lab.page.viewport_size
    lab.page.set_viewport_size({**size, "width": 1000})
    try:
        lab.page.wait_for_function(
            "figure => figure.layout.width === 820", arg=figure.element_handle()
        )
        assert box(figure)["width"] <= box(lab.show(explorer))["width"] < 700
        lab.click(explorer, 206.5, 6000)
        assert "65.5%" in lab.sentence(explorer)
    finally:
        lab.page.set_viewport_size(size)
