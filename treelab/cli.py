"""The `treelab` command: read its arguments and tell the student what happened."""

import argparse
import io
import sys
from collections.abc import Sequence
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path

from treelab import __version__
from treelab.bundled import bundled
from treelab.workbook.copies import Handout, check_writable, hand_out, lessons_in, usual_folder
from treelab.workbook.launch import become, lab_command, setting_name

# Each is a module of treelab.workbook with a `main(arguments)`.
COMMANDS = {
    "lecture": "open the 90-minute lecture as slides",
    "site": "write the course as static web pages",
    "grade": "mark a folder of handed-in notebooks",
    "assign": "write each student's own homework",
    "build": "turn a lesson's source into its two notebooks",
}
FLAGS = {
    "--solutions": "also copy the solved lessons, into FOLDER/solutions",
    "--newer": "put the newer version of each revised lesson beside your own",
    "--copy-only": "copy the lessons, but do not start JupyterLab",
}


def main(arguments: Sequence[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a folder's name may not fit the terminal's codec
        sys.stdout.reconfigure(errors="backslashreplace")
    words = list(sys.argv[1:] if arguments is None else arguments)
    if words and words[0] in COMMANDS:
        run_command(words[0], words[1:])
    else:
        open_workbook(parse(words))


def run_command(name: str, arguments: list[str]) -> None:
    try:
        import_module(f"treelab.workbook.{name}").main(arguments)
    except ModuleNotFoundError as error:
        sys.exit(
            f"treelab {name} needs the instructors' extra, as {error.name} is not installed. "
            'In the folder that you installed treelab from, run: pip install ".[teach]"'
        )


def open_workbook(chosen: argparse.Namespace) -> None:
    lessons = bundled("notebooks")
    copies = {lessons: chosen.folder}
    if chosen.solutions:
        copies[lessons / "solutions"] = chosen.folder / "solutions"
    for source, folder in copies.items():
        if not lessons_in(source):
            sys.exit(f"treelab: there are no lessons in {source}. Install treelab again.")
        try:
            check_writable(folder)
            report(hand_out(source, folder, newer=chosen.newer), folder)
        except OSError as error:
            sys.exit(
                f"treelab: cannot save lessons in {folder} ({error.strerror}). "
                f'Name a folder you can write to, such as: treelab "{Path.home() / "workbook"}"'
            )
    if not chosen.copy_only:
        print("Starting JupyterLab. Keep this window open; press Ctrl-C twice to stop.")
        become(lab_command(chosen.folder, chosen.lab_options))


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    commands = "".join(f"\n  treelab {name:<9}{does}" for name, does in COMMANDS.items())
    parser = argparse.ArgumentParser(
        prog="treelab",
        usage="treelab [FOLDER] [--solutions] [--newer] [--copy-only] [JupyterLab options]",
        description="Copy the lessons into FOLDER and open them. Your files are never overwritten.",
        epilog="Other options, such as --port 9000 or --no-browser, go to JupyterLab.\n\n"
        f"for instructors (each has its own --help):{commands}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument(
        "folder",
        metavar="FOLDER",
        nargs="?",
        help="default: the workbook you are in, or ./workbook",
    )
    for flag, meaning in FLAGS.items():
        parser.add_argument(flag, action="store_true", help=meaning)
    parser.add_argument("--version", action="version", version=f"treelab {__version__}")

    ours: list[str] = []
    lab_options: list[str] = []
    for previous, word in zip(["", *arguments], arguments, strict=False):
        if word.startswith("-"):
            is_ours = word in (*FLAGS, "-h", "--help", "--version")
        else:
            is_ours = not (previous in lab_options and awaits_value(previous))
        (ours if is_ours else lab_options).append(word)
    for option in (word for word in lab_options if word.startswith("-")):
        if setting_name(option) in ("notebook_dir", "root_dir"):
            parser.error(f"instead of {option}, name the folder first: treelab FOLDER")
        if meant := get_close_matches(option, FLAGS, n=1, cutoff=0.8):
            parser.error(f"there is no option {option}. Did you mean {meant[0]}?")
    chosen = parser.parse_intermixed_args(ours)
    chosen.folder = Path(chosen.folder or usual_folder()).expanduser().absolute()
    chosen.lab_options = lab_options
    return chosen


def awaits_value(word: str) -> bool:
    """True for `--port`; false for `--port=9000`, `--no-browser` and `9000`."""
    if not word.startswith("-") or "=" in word:
        return False
    from jupyter_server import serverapp  # slow to import, and seldom needed
    from jupyterlab import labapp

    return word.lstrip("-") not in {*serverapp.flags, *labapp.LabApp.flags}


def report(handout: Handout, folder: Path) -> None:
    if handout.copied:
        print(f"Copied into {folder}:", *(path.name for path in handout.copied), sep="\n  ")
    else:
        print(f"Your lessons are in {folder}.")
    if handout.outdated:
        names = (path.name for path in handout.outdated)
        print("These have a newer version:", *names, sep="\n  ")
        print(
            "Yours stay as they are. To get the new ones beside them, run this again with --newer."
        )
