"""No answer is in view until the student asks for it."""

from tools import lessons


def test_run_all_leaves_a_fold_shut_and_stepping_into_it_shows_the_figure(lab):
    notebook = lessons.notebook("03_pruning")
    fold = next(i for i, c in enumerate(notebook.cells) if "fold" in c.metadata.get("tags", []))
    del notebook.cells[fold + 7 :]
    lab.open(notebook, unfold=False)
    lab.command("notebook:run-all-cells")
    result = lab.page.locator(".jp-OutputArea-output", has_text="grown, then pruned")
    reading = lab.page.locator(".jp-RenderedMarkdown", has_text="early stopping gives up")
    result.wait_for(state="attached")
    assert not result.is_visible() and not reading.is_visible()

    lab.page.locator(".jp-CodeCell .cm-content", has_text="stopping_on_xor").click()
    for _ in range(2):
        lab.page.keyboard.press("Shift+Enter")
    result.wait_for()
    assert lab.show(lab.figures()[-1]).bounding_box()["width"] > 600
