"""Lesson 6 says to click a penguin for its votes."""

from tools.lessons import make_notebook


def test_clicking_a_penguin_shows_its_votes(lab):
    lab.open(make_notebook("# %%\nimport treelab as tl\ntl.explore.bagging()", solved=False))
    lab.run_all()
    explorer = lab.explorer()
    assert "is Chinstrap" in lab.sentence(explorer)
    lab.click(explorer, 221, 49)
    assert "is Gentoo, which gets 25 of 25 votes" in lab.sentence(explorer)
    lab.drag(explorer, "Trees B", 1)
    assert "is Gentoo, which gets 1,000 of 1,000 votes" in lab.sentence(explorer)
    assert lab.cell_errors() == []
