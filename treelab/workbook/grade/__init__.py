"""Turn a folder of handed-in notebooks into a gradebook and a report."""

import argparse
import csv
import re
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from treelab.exercises.cards import CORRECT, RECORDED, WITHOUT_VERDICT
from treelab.exercises.record import Record
from treelab.workbook.assign.key import read_key
from treelab.workbook.grade.handins import collect, read
from treelab.workbook.grade.marks import Row, mark
from treelab.workbook.pages import write_page

WARNING = "The students' code will now run with your rights: it can read and change your files."
# What a spreadsheet would take for a formula, a number, a date or a truth value.
NOT_TEXT = re.compile(r"\s*[=+\-@].*|[\d\W]+(e[-+]?\d+)?|[a-z]{3,9}[ -]\d+|true|false", re.I | re.S)


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(prog="treelab grade", description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, metavar="FOLDER", help="from Canvas or Moodle, or a folder a student")
    add("--out", type=Path, default="grades", help="where grades.csv and report.html go")
    add("--run", action="store_true", help="run the students' code afresh, with your rights")
    add("--timeout", type=int, default=300, metavar="SECONDS", help="to run one notebook (300)")
    add("--key", type=Path, metavar="FILE", help="the key.json that treelab assign wrote")
    chosen = parser.parse_args(argv)
    if not chosen.folder.is_dir():
        parser.error(f"{chosen.folder} is not a folder. If it is a zip file, unpack it first.")
    if chosen.timeout < 1:
        parser.error("--timeout must be at least 1.")
    try:
        grade(
            chosen.folder.resolve(), chosen.out.resolve(), chosen.key, chosen.run * chosen.timeout
        )
    except (ValueError, OSError) as error:
        advice = " Is it open in a spreadsheet?" * isinstance(error, PermissionError)
        sys.exit(f"treelab grade: {error}{advice}")


def grade(folder: Path, out: Path, key: Path | None, seconds_to_run: int) -> None:
    papers = read_key(key / "key.json" if key.is_dir() else key) if key else []
    if not (handins := collect(folder, out)):
        raise ValueError(f"There are no files in {folder}.")
    out.mkdir(parents=True, exist_ok=True)
    for handin in handins:
        read(handin)
    if seconds_to_run:
        from treelab.workbook.grade.rerun import rerun_all  # slow to import

        print(WARNING, flush=True)
        rerun_all(handins, seconds_to_run)
    rows = mark(handins, papers)
    troubled = [row for row in rows if row.problems]
    write_gradebook(rows, out / "grades.csv")
    basis = "running each notebook afresh" if seconds_to_run else "the notebooks' saved outputs"
    source = f"Students: {len({row.student for row in rows})}. Marks come from {basis}."
    content = {"troubled": troubled, "lessons": summaries(rows), "source": source}
    write_page(out / "report.html", "report.html", title=f"Marks for {folder.name}", **content)
    for row in troubled:
        print(re.sub(r"[\0-\x1f\x7f-\x9f]", " ", f"{row.student}: {'; '.join(row.problems)}"))
    print(f"{source}\nWrote grades.csv and report.html in {out}")


def write_gradebook(rows: list[Row], path: Path) -> None:
    by_lesson = sorted(rows, key=lambda row: row.lesson)
    names = list(dict.fromkeys(record.exercise for row in by_lesson for record in row.records))
    lines: list[list[Any]] = [["student", "lesson", "points", "out_of", "problem", *names]]
    for row in rows:
        entries = {record.exercise: entry(record) for record in row.records}
        score = [row.points, len(row.counted)] if row.lesson else ["", ""]
        lines.append(
            [row.student, row.lesson, *score, "; ".join(row.problems), *map(entries.get, names)]
        )
    # Excel takes a CSV file for UTF-8 only if it starts with a byte-order mark.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        csv.writer(file).writerows(map(as_text, line) for line in lines)


def entry(record: Record) -> int | str:
    if record.kind in WITHOUT_VERDICT:
        return str(record.answer) if record.status == RECORDED else ""
    return int(record.status == CORRECT)


def as_text(value: Any) -> Any:
    """An apostrophe keeps a spreadsheet from reading more into text. A cell has a limit, too."""
    if not isinstance(value, str):
        return value
    return "'" * bool(NOT_TEXT.fullmatch(value)) + value[:32_000]


def summaries(rows: list[Row]) -> dict[str, dict[str, dict[str, Record]]]:
    """The records of those who handed in, by lesson, exercise and student."""
    lessons: Any = defaultdict(lambda: defaultdict(dict))
    for row in rows:
        for record in row.records if row.file else ():
            lessons[row.lesson][record.exercise][row.student] = record
    return lessons
