"""Copy lessons into a student's folder, and never touch a file that is already there."""

import hashlib
import json
import os
import secrets
from dataclasses import dataclass, field
from pathlib import Path

EDITION_KEY = "treelab_edition"


@dataclass
class Handout:
    """The files that were written, and the student's files whose lesson has since changed."""

    copied: list[Path] = field(default_factory=list)
    outdated: list[Path] = field(default_factory=list)


def lessons_in(folder: Path) -> list[Path]:
    """The notebooks named like lessons, in order. `01_growing.3fa9c2d1.ipynb` follows its elder."""
    return sorted(folder.glob("[0-9][0-9]_*.ipynb"), key=lambda path: path.stem)


def usual_folder() -> Path:
    """The workbook that the terminal is in, or else ./workbook."""
    here = Path.cwd()
    around = [here.parent] if here.name == "solutions" else []
    for folder in [*around, here, *(up for up in here.parents if up.name == "workbook")]:
        if any(map(recorded_edition, lessons_in(folder))):
            return folder
    return here / "workbook"


def check_writable(folder: Path) -> None:
    """Make the folder, and raise OSError now if the student's work could not be saved there."""
    folder.mkdir(parents=True, exist_ok=True)
    probe = draft_in(folder)
    probe.touch()
    probe.unlink()


def draft_in(folder: Path) -> Path:
    return folder / f".treelab-{secrets.token_hex(8)}.tmp"


def hand_out(source: Path, folder: Path, *, newer: bool = False) -> Handout:
    """Copy the lessons that `folder` lacks; with `newer`, put revised ones beside the old."""
    handout = Handout()
    for lesson in lessons_in(source):
        edition, content = stamped(lesson)
        target = folder / lesson.name
        if recorded_edition(target) not in (None, edition):
            theirs, target = target, target.with_suffix(f".{edition}.ipynb")
            if not (newer or target.exists()):
                handout.outdated.append(theirs)
                continue
        if create(target, content):
            handout.copied.append(target)
    return handout


def stamped(lesson: Path) -> tuple[str, bytes]:
    """A lesson's edition, which depends on its cells' text alone, and a copy that records it."""
    notebook = json.loads(lesson.read_bytes())
    cells = [[cell["cell_type"], "".join(cell["source"])] for cell in notebook["cells"]]
    edition = hashlib.sha256(json.dumps(cells).encode("ascii")).hexdigest()[:8]
    notebook["metadata"][EDITION_KEY] = edition
    return edition, (json.dumps(notebook, indent=1, ensure_ascii=False) + "\n").encode("utf-8")


def recorded_edition(copy: Path) -> str | None:
    """The edition that a copy was made from. None if it is absent, damaged or not our copy."""
    try:
        return json.loads(copy.read_bytes())["metadata"][EDITION_KEY]
    except (OSError, ValueError, KeyError, TypeError):
        return None


def create(target: Path, content: bytes) -> bool:
    """Write a whole new file, or nothing if the name is taken, even by a rival a moment ago."""
    if os.path.lexists(target):
        return False
    draft = draft_in(target.parent)
    try:
        write_new(draft, content)
        try:
            # Unlike a rename, a link never replaces a file, and it appears complete or not at all.
            target.hardlink_to(draft)
        except (OSError, NotImplementedError):  # memory sticks and some shares have no links
            write_new(target, content)
    except FileExistsError:
        return False
    finally:
        draft.unlink(missing_ok=True)
    return True


def write_new(path: Path, content: bytes) -> None:
    """Raise FileExistsError if the name is taken. Leave no half-written file behind."""
    file = path.open("xb")
    try:
        with file:
            file.write(content)
    except BaseException:
        path.unlink()
        raise
