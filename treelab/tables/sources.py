"""From a file to rows of text, with a quick refusal of anything too large."""

import csv
import io
import os
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from statistics import median_high
from typing import Any

from treelab.limits import MAX_BYTES, MAX_CELLS, MAX_COLUMNS, MAX_ROWS
from treelab.tables.options import Options, TableError, note

Row = tuple[str, ...]

SPARE_ROWS = 100  # for titles, the header and notes
SEPARATORS = "\t;,|"  # in order of preference: 1,5;2,5 is two numbers
OTHER_FORMATS = {".xls", ".xlsb", ".ods", ".numbers", ".pdf", ".docx", ".json", ".parquet", ".rds"}
PACKED_FORMATS = {".zip", ".gz", ".bz2", ".xz", ".7z"}


def local_file(path: str | os.PathLike[str]) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise TableError(f"path must be the name of a file, but it is a {type(path).__name__}.")
    if re.match(r"\s*[A-Za-z][\w+.-]+://", os.fspath(path)):
        raise TableError(
            "read_table reads files on this computer, not web addresses. "
            "Download the file, put it beside your notebook and give its name."
        )
    file = Path(path).expanduser()
    if not file.is_file():
        raise FileNotFoundError(
            f"There is no file {file.absolute()}. Check the name, or put it beside your notebook."
        )
    if file.suffix.lower() in OTHER_FORMATS:
        raise TableError(f"{file.suffix} files cannot be read. Save the table as CSV or xlsx.")
    if file.suffix.lower() in PACKED_FORMATS:
        raise TableError(f"{file.name} is compressed. Unpack it, and read the file inside.")
    return file


def read_rows(file: Path, options: Options) -> tuple[list[Row], str | None]:
    """Every row of the file, empty ones too, and its separator (None for a workbook)."""
    check_size(size=file.stat().st_size)
    if file.suffix.lower() == ".xlsx" or zipfile.is_zipfile(file):
        return workbook_rows(file, options), None
    text = decoded(file, options.encoding)
    declared = re.match(r'"?sep=(.)"?[,;\t]*(?=[\r\n])', text, re.IGNORECASE)
    if declared:
        text = text[declared.end() :]
    separator = options.sep or (declared[1] if declared else sniffed_separator(text))
    check_size(rows=text.count("\n") - SPARE_ROWS, cells=text.count(separator))
    return gathered(csv_rows(text, separator)), separator


def check_size(*, size: int = 0, rows: int = 0, columns: int = 0, cells: int = 0) -> None:
    for count, limit, things in [
        (size, MAX_BYTES, "bytes"),
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (cells, MAX_CELLS, "cells"),
    ]:
        if count > limit:
            raise TableError(
                f"The file has more than {limit:,} {things}, which is treelab's limit. "
                "Save a smaller part of the table, such as a random sample of its rows."
            )


def gathered(source: Iterable[Sequence[str]]) -> list[Row]:
    """Collect rows, stopping as soon as there are too many."""
    rows, width = [], 0
    for count, row in enumerate(source, start=1 - SPARE_ROWS):
        rows.append(tuple(row))
        if len(row) > width or count % 1000 == 0:
            width = max(width, len(row))
            # A separator at the end of each line adds a column that is not really there.
            check_size(rows=count, columns=width - 1, cells=count * (width - 1))
    return rows


def decoded(file: Path, encoding: str | None) -> str:
    from charset_normalizer import from_path

    # A table is not prose, so scoring how natural it looks only misleads. With next to nothing
    # sampled and no score too bad, the first candidate that decodes the whole file wins.
    match = from_path(
        file,
        cp_isolation=[encoding] if encoding else ["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=10,
        preemptive_behaviour=False,
    ).best()
    remedy = 'save it as "CSV UTF-8", or name its encoding, as in encoding="cp1251"'
    if match is None:
        tried = encoding or "UTF-8, UTF-16 or Western Windows"
        raise TableError(f"{file.name} is not {tried} text. Open it in a spreadsheet and {remedy}.")
    if match.encoding == "cp1252" and not encoding:
        note(f"Read {file.name} as Western Windows text. If letters look wrong, {remedy}.")
    return str(match).lstrip("\ufeff").replace("\0", "")


def sniffed_separator(text: str) -> str:
    if not text.strip():
        raise TableError("The file is empty. Save or download it again.")
    # Quotations and title lines say nothing about the separator, so the sniffer is spared them.
    lines = re.sub(r"\"[^\"]*\"|[\"']", "x", text[:200_000]).splitlines()[:SPARE_ROWS]
    lines = [line for line in lines if set(line) & set(SEPARATORS)] or [""]
    usual = {mark: median_high(line.count(mark) for line in lines) for mark in SEPARATORS}
    sample = [line for line in lines if any(line.count(mark) >= usual[mark] > 0 for mark in usual)]
    sniffer = csv.Sniffer()
    sniffer.preferred = list(SEPARATORS)
    try:
        return sniffer.sniff("\n".join(sample), SEPARATORS).delimiter
    except csv.Error:
        raise TableError(
            "Cannot tell what separates the columns: there is only one, or the rows differ in "
            'length. Name the separator, as in sep="," or sep=";" or sep="\\t".'
        ) from None


def csv_rows(text: str, separator: str) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline=None)
    done = 0
    try:
        for row in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True):
            yield row
            done += 1
    except csv.Error as error:
        raise TableError(
            f'Row {done + 1} has a quotation mark (") that does not close at the end of its cell '
            f"({error}). Remove or close it."
        ) from None


def workbook_rows(file: Path, options: Options) -> list[Row]:
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(file) as archive:
            check_size(size=sum(part.file_size for part in archive.infolist()))
        # openpyxl warns of each style and chart that it does not know, and we need none of them.
        with (
            file.open("rb") as stream,
            warnings.catch_warnings(action="ignore"),
            closing(load_workbook(stream, read_only=True, data_only=True)) as book,
        ):
            sheet = chosen_sheet(book.worksheets, options.sheet)
            return gathered(as_text(row, options.decimal or ".") for row in sheet.values)
    except (TableError, PermissionError):
        raise
    except Exception as error:  # a damaged workbook can fail anywhere inside the library
        raise TableError(
            f"{file.name} is damaged, or is not an xlsx workbook ({error}). Save it again."
        ) from error


def chosen_sheet(sheets: list[Any], name: str | None) -> Any:
    for sheet in sheets:
        sheet.reset_dimensions()  # some programs record a wrong size, which would cut the table
        if sheet.title == name:
            return sheet
    in_use = [
        sheet
        for sheet in sheets
        if sheet.sheet_state == "visible"
        and any(len(row) - row.count(None) > 1 for row in sheet.values)  # more than a page of notes
    ]
    if not in_use:
        raise TableError(
            "No sheet has a table of two or more columns. To read one column, pass sheet=."
        )
    if name is not None or len(in_use) > 1:
        titles = [sheet.title for sheet in in_use]
        raise TableError(f"The sheets are {titles}. Choose one by name, as in sheet={titles[0]!r}.")
    return in_use[0]


def as_text(values: Sequence[object], decimal: str) -> list[str]:
    """Spell a sheet's row in a way that the readers of numbers and dates cannot mistake."""

    def spelt(value: object) -> str:
        if isinstance(value, float):  # 1.2340, unlike 1.234, cannot be taken for thousands
            return re.sub(r"\.\d{3}$", r"\g<0>0", str(value)).replace(".", decimal)
        return "" if value is None else str(value)

    cells = [spelt(value) for value in values]
    while cells and not cells[-1]:  # cells that are only coloured in
        cells.pop()
    return cells
