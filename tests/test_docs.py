"""Every `python` block in the manual runs, and every link in it leads somewhere."""

import re
from pathlib import Path

import pytest

from treelab import limits
from treelab.waiting import without_bars

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```python\n(.*?)^```(?:\n\n```text\n(.*?)^```)?", re.DOTALL | re.MULTILINE)


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page", [p for p in PAGES if "```python" in text_of(p)], ids=lambda p: p.name
)
def test_examples_run_and_print_what_the_page_shows(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for code, shown in EXAMPLE.findall(text_of(page)):
        with without_bars():
            exec(compile(code, page.name, "exec"), names)
        printed = capsys.readouterr().out
        if shown:
            assert printed.split() == shown.split()


def test_links():
    for page in PAGES:
        prose = re.sub(r"```.*?```|`.*?`", "", text_of(page), flags=re.DOTALL)
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", prose):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_the_stated_limits_are_the_real_ones():
    pages = dict.fromkeys(["FOLD_CELLS", "LABELS", "REPEATS", "COEFFICIENTS"], "evaluating.md")
    pages["BYTES"] = "your-data.md"
    for name, value in vars(limits).items():
        if name.startswith("MAX_"):
            page = ROOT / "docs" / pages.get(name.removeprefix("MAX_"), "models.md")
            table = text_of(page).partition("## Limits")[2]
            assert re.search(rf"\| {value:,} (bytes )?\|", table), name
