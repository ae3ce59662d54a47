"""Turns a lesson's source into its two notebooks: the student's and the solved one."""

import re
import zlib
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import jupytext
import nbformat
from nbformat import NotebookNode

from treelab.saving import MARK

PLOTLY = "application/vnd.plotly.v1+json"
NOTEBOOKS = Path(__file__).resolve().parents[1] / "notebooks"
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}
SOLUTION = re.compile(
    r"^(?P<indent> *)# BEGIN SOLUTION(?:: *(?P<placeholder>.+))?\n"
    r"(?P<solution>(?:(?!.*BEGIN SOLUTION).*\n)*?) *# END SOLUTION$",
    re.MULTILINE,
)
MARKER = re.compile(r"(BEGIN|END)[ _]*SOLUTION", re.IGNORECASE)
YOUR_ANSWER = "*Your answer: double-click here to write it.*"


def source_path(lesson: str) -> Path:
    return NOTEBOOKS / "source" / f"{lesson}.py"


def student_path(lesson: str) -> Path:
    return NOTEBOOKS / f"{lesson}.ipynb"


def solved_path(lesson: str) -> Path:
    return NOTEBOOKS / "solutions" / f"{lesson}.ipynb"


def all_lessons() -> list[str]:
    return sorted(path.stem for path in (NOTEBOOKS / "source").glob("[0-9]*.py"))


def find_lesson(name: str) -> str:
    """The lesson meant by `08`, `08_boosting` or the path of one of its files."""
    found = [lesson for lesson in all_lessons() if lesson.startswith(Path(name).stem)]
    if len(found) != 1:
        raise SystemExit(f"{name!r} does not name one lesson of: {', '.join(all_lessons())}")
    return found[0]


def read_source(lesson: str) -> str:
    return source_path(lesson).read_text(encoding="utf-8")


def make_notebook(source: str, solved: bool) -> NotebookNode:
    """The notebook, not yet run."""
    cells = []
    for cell in jupytext.reads(source, fmt="py:percent").cells:
        tags = cell.metadata.get("tags", [])
        text = SOLUTION.sub(_solution if solved else _placeholder, cell.source)
        if MARKER.search(text):
            raise ValueError(f"This cell's solution markers do not pair up:\n{cell.source}")
        if not solved and "solution" in tags:
            continue
        if not solved and "answer" in tags:
            text = YOUR_ANSWER
        is_code = cell.cell_type == "code"
        new_cell = nbformat.v4.new_code_cell if is_code else nbformat.v4.new_markdown_cell
        cells.append(new_cell(text, metadata={"tags": tags} if tags else {}))
    _give_ids(cells)
    return nbformat.v4.new_notebook(cells=cells, metadata=nbformat.from_dict(METADATA))


def is_figure(output: dict[str, Any]) -> bool:
    """Whether a cell's output is a plotly figure or an explorer."""
    return PLOTLY in output.get("data", {}) or MARK in output.get("metadata", {})


def _solution(match: re.Match[str]) -> str:
    return match["solution"].rstrip("\n")


def _placeholder(match: re.Match[str]) -> str:
    return match["indent"] + (match["placeholder"] or "...")


def _give_ids(cells: Iterable[NotebookNode]) -> None:
    """An id comes from the cell's own text, so an edit elsewhere leaves it alone."""
    seen: Counter[str] = Counter()
    for cell in cells:
        seen[cell.source] += 1
        cell.id = f"{zlib.crc32(f'{seen[cell.source]} {cell.source}'.encode()):08x}"
