"""Run the installed `treelab` command in a new folder, as a student would, and look inside."""

import importlib.util
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
IN_A_LESSON = """
import sys, treelab as tl
names = "penguins", "concrete", "spam", "bikeshare", "gapminder"
print(ascii(sys.prefix), [len(getattr(tl.datasets, name)()) for name in names])
"""


def check_package() -> None:
    package = Path(importlib.util.find_spec("treelab").origin).parent
    assert package.is_relative_to(sys.prefix), f"treelab came from {package}"
    tracked = subprocess.check_output(
        ["git", "ls-files", "treelab", "data"], cwd=CHECKOUT, encoding="utf-8"
    )
    lost = [
        name
        for name in tracked.splitlines()
        if not (package / name.removeprefix("treelab/")).exists()
    ]
    assert not lost, f"the package lacks {lost}"


def check_workbook(home: Path) -> None:
    running_lab = runpy.run_path(str(CHECKOUT / "tests" / "running_lab.py"))["running_lab"]
    home.mkdir(parents=True)
    command = [shutil.which("treelab"), "--solutions", "--no-browser", "--port", "0"]
    with running_lab(command, home) as lab:
        for folder in ("solutions", ""):
            expected = sorted(
                path.name for path in (CHECKOUT / "notebooks" / folder).glob("*.ipynb")
            )
            listing = lab.json(f"api/contents/{folder}")["content"]
            served = sorted(entry["name"] for entry in listing if entry["type"] == "notebook")
            assert served == expected, f"expected {expected}, found {served}"
        printed = lab.run(served[0], IN_A_LESSON)
    assert printed == f"{sys.prefix!a} [344, 1030, 4210, 8645, 1704]\n", printed
    print(f"{len(served)} lessons, their solutions and the data open in {home}")


if __name__ == "__main__":
    check_package()
    check_workbook(Path(sys.argv[1]))
