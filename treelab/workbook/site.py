"""Write the course as static pages, which suit any web host and need no network."""

import argparse
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

from treelab.exercises import find
from treelab.exercises.kinds import Question, Reading
from treelab.explore import Explorer
from treelab.workbook import course
from treelab.workbook.build import read
from treelab.workbook.copies import check_writable
from treelab.workbook.course import TITLE, Drawing, plain, prose
from treelab.workbook.recording import record

WELCOME = """A course on tree methods, from the first split to a tuned ensemble. Move the sliders,
and choose an option to answer a question. To run the code and have your exercises checked, use the
treelab workbook in Jupyter."""
RECORDED = """<p class="aside">These views were drawn beforehand, so a slider may skip some values.
Clicks in the figure, and any button that is missing here, need the workbook.</p>"""
RECEIPT = "assets/treelab-site-1.txt"  # Lists the pages, which a later build may then replace.


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(prog="treelab site", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="new, or an earlier site")
    parser.add_argument("--solutions", action="store_true", help="show the exercises solved")
    course.offer_lessons(parser, list(course.lessons()))
    chosen = parser.parse_args(argv)
    lessons = [path for n, path in course.lessons(chosen.solutions).items() if n in chosen.lessons]
    folder = chosen.folder.expanduser().absolute()
    try:
        write_site(lessons, folder)
    except OSError as error:
        sys.exit(f"treelab site: cannot write to {folder} ({error}). Name another folder.")
    print(f"Open {folder / 'index.html'}, or put the whole folder on a web host.")


def write_site(lessons: list[Path], folder: Path) -> None:
    clear(folder, ["index.html", *(f"{lesson.stem}.html" for lesson in lessons)])
    for name, text in course.assets().items():
        (folder / "assets" / name).write_text(text, encoding="utf-8")
    write = partial(write_lesson, lessons=lessons, folder=folder)
    entries = "".join(course.in_parallel(write, lessons, "Writing the site"))
    body = f'<main><h1>{TITLE}</h1><p>{WELCOME}</p><div class="contents">{entries}</div></main>'
    (folder / "index.html").write_text(course.page(TITLE, body, "course.css"), encoding="utf-8")


def clear(folder: Path, names: list[str]) -> None:
    """Remove an earlier build, so that no solution outlives it, and nothing else."""
    check_writable(folder)
    receipt = folder / RECEIPT
    old = receipt.read_text(encoding="utf-8").split() if receipt.exists() else []
    ours = [*old, "assets"] if old else []
    for name in [*names, "assets"]:
        if name not in ours and (folder / name).exists():
            raise FileExistsError(f"it holds {name}, which treelab did not write")
    for name in old:
        (folder / Path(name).name).unlink(missing_ok=True)
    shutil.rmtree(folder / "assets" / "frames", ignore_errors=True)
    receipt.parent.mkdir(exist_ok=True)
    receipt.write_text("\n".join(names), encoding="utf-8")


def write_lesson(path: Path, lessons: list[Path], folder: Path) -> str:
    """Write a lesson's page, and return its entry in the contents."""
    Explorer.cache_size = 200  # Room for every fit, so that none is made twice.
    cells, name = read(path).cells, f"{path.stem}.html"
    written = zip(cells, cells_as_html(cells, folder, f"assets/frames/{path.stem}"), strict=True)
    parts = []
    for is_folded, group in groupby(
        written, lambda pair: "reveal" in pair[0].metadata.get("tags", ())
    ):
        html = "".join(part for _, part in group)
        fold = f'<details class="fold"><summary>Guessed? See what happens</summary>{html}</details>'
        parts.append(fold if is_folded else html)

    def relink(link: re.Match[str]) -> str:
        is_here = link[1] in [lesson.stem for lesson in lessons]
        return f'<a href="{link[1]}.html{link[2]}">{link[3]}</a>' if is_here else link[3]

    body = re.sub(r'<a href="(\w+)\.ipynb(.*?)">(.*?)</a>', relink, "".join(parts), flags=re.DOTALL)
    (_, title), *sections = re.findall(r'<h[12] id="(.*?)">(.*?)<a class="anchor-link"', body)
    links = "".join(f'<li><a href="{name}#{place}">{text}</a></li>' for place, text in sections)
    menu = f"<details><summary>In this lesson</summary><ul>{links}</ul></details>"
    body = f'<nav><a href="index.html">All lessons</a>{menu}</nav><main>{body}</main>'
    (folder / name).write_text(course.page(title, body, *course.assets()), encoding="utf-8")
    return f'<section><h2><a href="{name}">{title}</a></h2><ul>{links}</ul></section>'


def cells_as_html(cells: list[NotebookNode], folder: Path, frames: str) -> Iterator[str]:
    def shown_as_html(shown: Any, address: str) -> str:
        if not isinstance(shown, Drawing):
            return course.output(shown)
        text_form = course.text_form(shown)  # Of the first view, before the recorder moves on.
        html = course.place(text_form, frames=address, **record(shown, folder / address))
        return html + RECORDED * isinstance(shown, Explorer)

    for number, (cell, shown) in enumerate(zip(cells, course.run(cells), strict=True)):
        if "fold" in cell.metadata.get("tags", ()):
            yield ""
        elif cell.cell_type == "markdown":
            yield prose(course.OPTION.sub("", cell.source))
        else:
            outputs = (shown_as_html(s, f"{frames}/{number}-{i}") for i, s in enumerate(shown))
            yield code_as_html(cell) + "".join(outputs)


def code_as_html(cell: NotebookNode) -> str:
    """A cell's code, with what a page can offer in place of the checker."""
    code, name = course.split_checks(cell.source)
    exercise = find(name)
    if isinstance(exercise, Question):
        return course.options(exercise)
    is_blank_guess = "guess" in cell.metadata.get("tags", ()) and not exercise
    html = prose(f"````python\n{code}\n````") if code and not is_blank_guess else ""
    helps = {f"Hint {n}": [hint] for n, hint in enumerate(exercise.hints if exercise else (), 1)}
    if isinstance(exercise, Reading):
        helps["What a good answer covers"] = list(exercise.covers)
    for title, points in helps.items():
        texts = "".join(f"<p>{plain(point)}</p>" for point in points)
        html += f'<details class="help"><summary>{title}</summary>{texts}</details>'
    return html
