"""What the site and the deck share: running a lesson, and turning what it shows into HTML."""

import argparse
import ast
import io
import json
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_EXCEPTION, ProcessPoolExecutor, wait
from contextlib import chdir, redirect_stderr, redirect_stdout
from html import escape
from multiprocessing import get_context
from pathlib import Path
from typing import Any, TypeAlias

import plotly.graph_objects as go
from IPython.core.displayhook import DisplayHook
from IPython.core.formatters import DisplayFormatter
from IPython.core.interactiveshell import InteractiveShell
from nbconvert.filters import markdown2html_mistune
from nbformat import NotebookNode
from plotly.offline import get_plotlyjs
from pygments.formatters import HtmlFormatter
from tqdm import tqdm
from traitlets.config import Config

from treelab.bundled import bundled
from treelab.exercises.kinds import Question
from treelab.explore import Explorer, controls
from treelab.explore.live import SCRIPT, STYLE
from treelab.plots import theme
from treelab.plots.summary import summarise
from treelab.waiting import without_bars
from treelab.workbook.copies import lessons_in
from treelab.workbook.export import typeset

TITLE = "Trees, forests and boosting"
WEB = Path(__file__).with_name("web")
OPTION = re.compile(r"^- \*\*\([a-z]\)\*\* .*\n?", re.MULTILINE)
Drawing: TypeAlias = Explorer | go.Figure


def lessons(solved: bool = False) -> dict[int, Path]:
    folder = bundled("notebooks") / ("solutions" if solved else "")
    return {int(path.name[:2]): path for path in lessons_in(folder)}


def offer_lessons(parser: argparse.ArgumentParser, numbers: list[int]) -> None:
    choice: dict[str, Any] = {"type": int, "nargs": "+", "choices": numbers, "default": numbers}
    parser.add_argument("--lessons", metavar="N", help="only these, such as 0 1 2", **choice)


def assets() -> dict[str, str]:
    """The scripts and styles that every page loads, by name."""
    own = {path.name: path.read_text(encoding="utf-8") for path in WEB.glob("course.*")}
    colours = HtmlFormatter(style="friendly", nobackground=True).get_style_defs(".highlight")
    return {
        "plotly.js": get_plotlyjs(),
        "course.js": SCRIPT + own["course.js"],
        "course.css": STYLE + colours + own["course.css"],
    }


def page(title: str, body: str, *assets: str) -> str:
    links = (
        f'<link rel="stylesheet" href="assets/{name}">'
        if name.endswith(".css")
        else f'<script defer src="assets/{name}"></script>'
        for name in assets
    )
    return f"""<!DOCTYPE html>
<html lang="en-GB"><head><meta charset="utf-8"><title>{escape(title)}</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">{"".join(links)}</head>
<body>{body}</body></html>
"""


def prose(markdown: str) -> str:
    def shield(mathml: str) -> str:  # Markdown is still read between the tags.
        return re.sub(r"[*_`\\|\[\]$~]", lambda sign: f"&#{ord(sign[0])};", mathml)

    html = markdown2html_mistune(typeset(markdown, shield))
    # A line could otherwise break between a formula and its comma.
    return re.sub(
        r'\(?<math [^>]*"inline">.*?</math>[.,;:?)]*', r"<span class='whole'>\g<0></span>", html
    )


def plain(text: str) -> str:
    """The checker's text, in which only `code` is marked up."""
    return re.sub("`(.+?)`", r"<code>\1</code>", escape(text))


def options(question: Question) -> str:
    """Each option opens into its explanation."""
    made = "".join(
        f'<details class="{"right" if letter == question.correct else "wrong"}">'
        f"<summary><b>{letter}</b><span>{plain(question.options.get(letter, ''))}</span></summary>"
        f"<p><strong>{'Correct' if letter == question.correct else 'Not this one'}.</strong> "
        f"{plain(reason)}</p></details>"
        for letter, reason in question.reasons.items()
    )
    return f'<div class="options">{made}</div>'


def split_checks(source: str) -> tuple[str, str | None]:
    """A cell without its calls to the checker, and the name of the exercise that it checks."""
    lines, name = source.splitlines(), None
    for statement in reversed(ast.parse(source).body):
        if call := re.match(r"tl\.(?:progress\(|check\('(\w+))", ast.unparse(statement)):
            del lines[statement.lineno - 1 : statement.end_lineno]
            name = call[1] or name
    return "\n".join(lines).strip(), name


def run(cells: list[NotebookNode]) -> Iterator[list[Any]]:
    """For each cell, the text that it prints and then the objects that it shows."""
    config = Config({"HistoryManager": {"enabled": False}})
    shell: Any = InteractiveShell.instance(config=config, displayhook_class=WithoutPrompt)
    shell.reset()
    with tempfile.TemporaryDirectory() as folder:
        for cell in cells:
            shown: list[Any] = []
            if cell.cell_type == "code":
                shell.display_formatter.ipython_display_formatter.for_type(object, shown.append)
                said = io.StringIO()
                with chdir(folder), without_bars(), redirect_stdout(said), redirect_stderr(said):
                    shell.run_cell(split_checks(cell.source)[0]).raise_error()
                shown[:0] = [Printed(said.getvalue())] if said.getvalue() else []
            yield shown


def in_parallel(work: Callable[[Any], Any], lessons: list[Any], label: str) -> list[Any]:
    """`work` on each lesson, under a progress bar. Their code runs outside this process."""
    layout = "{desc} |{bar:30}| {n} of {total} lessons, {elapsed} so far"
    pool = ProcessPoolExecutor(min(os.cpu_count() or 1, 4), get_context("spawn"))
    try:
        jobs = [pool.submit(work, lesson) for lesson in reversed(lessons)]  # The longest first.
        with tqdm(desc=label, total=len(jobs), bar_format=layout) as bar:
            while bar.n < len(jobs):
                done, _ = wait(jobs, 1, FIRST_EXCEPTION)
                bar.n = len([job.result() for job in done])  # A failure is raised at once.
                bar.refresh()
        return [job.result() for job in reversed(jobs)]
    finally:
        pool.shutdown(cancel_futures=True)


class WithoutPrompt(DisplayHook):
    def write_output_prompt(self) -> None:
        """Print no `Out[1]:`."""


class Printed(str):
    __repr__ = str.__str__


def output(shown: Any) -> str:
    """A table or text, as a notebook would show it."""
    data, _ = DisplayFormatter().format(shown)
    html = data.get("text/html") or prose(data.get("text/markdown", ""))
    html = html or f"<pre>{escape(data['text/plain'].rstrip())}</pre>"
    return f'<div class="output" tabindex="0">{html}</div>'


def text_form(drawing: Drawing) -> str:
    return summarise(drawing.view.figure if isinstance(drawing, Explorer) else drawing.to_dict())


def place(text: str, look: str = "", **source: Any) -> str:
    """Where course.js will draw. Until it does, and for a screen reader, there is the text."""
    settings = escape(json.dumps(source))
    return f'<figure class="{look}" data-source="{settings}">{escape(text)}</figure>'


def state(drawing: Drawing) -> dict[str, Any]:
    """All that course.js shows: a frame, and the controls as they stand. A figure has none."""
    if not isinstance(drawing, Explorer):
        frame = {"figure": drawing.to_json(), "width": drawing.layout.width or theme.WIDTH}
        return {"frame": frame, "controls": [], "buttons": []}
    played = [c.control for c in drawing.controls.values() if isinstance(c, controls.Player)]
    described = [
        {
            "name": name,
            "label": (control := drawing.controls[name]).description,
            "kind": controls.kind(control),
            "labels": [label for label, _ in choices],
            "index": [value for _, value in choices].index(control.value),
            "disabled": control.disabled,
            "plays": control in played,
        }
        for name, choices in drawing.options().items()
    ]
    return {"frame": drawing.frame, "controls": described, "buttons": list(drawing.buttons)}
