"""Write a homework for each student on a roster, with numbers of their own, and the key apart."""

import argparse
import re
import secrets
import sys
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from random import Random

from treelab.tables import TableError
from treelab.tables.sources import read_rows
from treelab.workbook.assign.key import Paper, read_key, write_key
from treelab.workbook.assign.problems import draw_problems
from treelab.workbook.copies import create
from treelab.workbook.pages import write_page

MAX_STUDENTS = 5_000
ADVICE = "These numbers are yours alone. Work by hand, and give answers to three decimals."
STEPS = (
    "Run the first cell. Then replace each `...` with your answer, which `tl.check` records "
    "without saying whether it is right. Last, choose Run ▸ Run All Cells, save, and hand in."
)
COLUMNS = [  # a whole name, the parts of one, and an id
    r"student|(full |student )?name",
    r"(first|given|last|family|sur) ?name",
    r"((student|sis user|user) ?)?(id|number)|id number|username|e-?mail( address)?",
]


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(prog="treelab assign", description=__doc__)
    parser.add_argument("roster", type=Path, metavar="ROSTER", help="a CSV, xlsx or list of names")
    parser.add_argument("--out", type=Path, default="homework", help="the key goes in OUT-key")
    chosen = parser.parse_args(argv)
    try:
        assign(read_roster(chosen.roster), chosen.out.resolve())
    except (ValueError, OSError) as error:
        sys.exit(f"treelab assign: {error}")


def read_roster(path: Path) -> list[tuple[str, str]]:
    """Each student's name and id, as typed. An id may be empty."""
    try:
        rows, _ = read_rows(path, None, "\t" if path.suffix == ".txt" else None, None, set())
    except TableError:  # One column has no separator to find. Any other fault comes up again.
        rows, _ = read_rows(path, None, ",", None, set())
    rows = [row for row in rows if any(row) and row[0] != "Points Possible"]  # a row of Canvas's
    if not 0 < len(rows) <= MAX_STUDENTS:
        raise ValueError(f"{path} must list from 1 to {MAX_STUDENTS:,} students.")
    header = [cell.lower().replace("_", " ") for cell in rows[0]]
    whole, parts, ids = ([cell for cell in header if re.fullmatch(c, cell)] for c in COLUMNS)
    if not (whole or parts or ids):
        header, whole, rows = ["name"], ["name"], [(), *rows]
    if any(any(row[len(header) :]) for row in rows):
        raise ValueError(f'{path} needs a header for each column, and one called "name" or "id".')
    students = []
    for row in (dict(zip(header, row, strict=False)) for row in rows[1:]):
        number = next(filter(None, map(row.get, ids)), "")
        name = " ".join(filter(None, map(row.get, parts if len(parts) > 1 else whole + parts)))
        students.append((name or number, number))
    counts = Counter(number or name.casefold() for name, number in students)
    if not students or "" in counts:
        raise ValueError(f"{path} needs a name or an id in each row below its header.")
    if repeated := [who for who, count in counts.items() if count > 1]:
        raise ValueError(f"{path} lists {repeated[0]!r} twice. Give each student a different id.")
    return students


def assign(students: list[tuple[str, str]], out: Path) -> None:
    key = out.with_name(f"{out.name}-key") / "key.json"
    if not key.exists() and any(out.glob("*/homework.ipynb")):
        raise ValueError(f"{out} holds homework, but {key} is gone. Restore it, or change --out.")
    papers = read_key(key) if key.exists() else []
    before = len(papers)
    for name, number in students:
        if known := next((paper for paper in papers if is_for(paper, name, number)), None):
            known.id = known.id or number
        else:
            papers.append(new_paper(name, number, papers))
    key.parent.mkdir(parents=True, exist_ok=True)
    write_key(key, papers)
    write_page(key.with_suffix(".html"), "papers.html", title="Key", papers=papers, solved=True)
    write_homework = partial(write_page, template="papers.html", title="Homework", advice=ADVICE)
    for paper in papers:
        (folder := out / paper.folder).mkdir(parents=True, exist_ok=True)
        create(folder / "homework.ipynb", notebook(paper).encode())
        write_homework(folder / "homework.html", papers=[paper])
    write_homework(out / "print.html", papers=papers)
    print(f"Homework for {len(papers)} students ({len(papers) - before} new) is in {out}")
    print(f"The key is in {key.parent}\nKeep it safe and private: it cannot be made again.")


def is_for(paper: Paper, name: str, number: str) -> bool:
    if paper.id and number:
        return paper.id == number
    return paper.student.casefold() == name.casefold()


def new_paper(name: str, number: str, others: list[Paper]) -> Paper:
    code = secrets.token_hex(4)
    if any(paper.student == name for paper in others):
        name = f"{name} ({number})"
    folder = re.sub(r"\W+", "_", name).strip("_")[:60]
    taken = "|".join([r"con|prn|aux|nul|com\d|lpt\d|", *(paper.folder for paper in others)])
    if re.fullmatch(taken, folder, re.IGNORECASE):  # Windows ignores case, and keeps some names.
        folder = f"{folder}_{code}"
    return Paper(name, number, folder, code, draw_problems(Random()))


def notebook(paper: Paper) -> str:
    name = re.sub(r"[^\w ]|_", lambda mark: f"&#{ord(mark[0])};", paper.student)  # not Markdown
    setup = (
        "import treelab as tl\nfrom treelab.exercises import Lesson\n\n"
        f'homework = Lesson("homework", "Homework, paper {paper.code}")\n'
        + "\n".join(f'homework.unmarked("{part.name}")' for part in paper.parts)
    )
    from nbformat import v4  # slow to import, and the grader loads this package too

    text, code = v4.new_markdown_cell, v4.new_code_cell
    cells = [text(f"# Homework: {name}\n\n{ADVICE}\n\n{STEPS}"), code(setup)]
    for number, problem in enumerate(paper.problems, start=1):
        cells.append(text(f"## {number}. {problem.title}\n\n{problem.statement}"))
        for part in problem.parts:
            blank = "...  # in quotes" if isinstance(part.answer, str) else "..."
            check = code(f'answer = {blank}\ntl.check("{part.name}", answer)')
            cells += [text(f"**{part.asks}**"), check]
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    return v4.writes(v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}))
