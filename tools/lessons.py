"""Where the workbook's lessons are."""

from pathlib import Path
from typing import Any

from nbformat import NotebookNode

from treelab.saving import MARK
from treelab.workbook.build import make_notebook

PLOTLY = "application/vnd.plotly.v1+json"
NOTEBOOKS = Path(__file__).resolve().parents[1] / "notebooks"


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


def notebook(lesson: str, solved: bool = False) -> NotebookNode:
    return make_notebook(read_source(lesson), solved)


def is_figure(output: dict[str, Any]) -> bool:
    """Whether a cell's output is a plotly figure or an explorer."""
    return PLOTLY in output.get("data", {}) or MARK in output.get("metadata", {})
