"""Each solved lesson runs once, for every test that needs its results."""

import linecache
import sys
from functools import cache

import pytest

import treelab as tl
from tools import lessons
from treelab.plots.figure import Figure


@pytest.fixture(scope="session")
def solved(tmp_path_factory):
    """`solved("03_pruning")` is a dict of that lesson's variables, and of its `"verdicts"`.

    It runs as a student has it, with no scikit-learn. Explorers are left to nbval.
    """

    @cache
    def run(lesson):
        names, folder = {"verdicts": {}}, tmp_path_factory.mktemp(lesson)

        def check(name, answer, check=tl.check):
            names["verdicts"][name] = check(name, answer).status

        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(folder)
            patch.setattr(tl, "check", check)
            patch.setattr(Figure, "show", lambda figure: None)
            for module in ["sklearn", *(m for m in sys.modules if m.startswith("sklearn."))]:
                patch.setitem(sys.modules, module, None)
            for cell in lessons.notebook(lesson, solved=True).cells:
                if cell.cell_type == "code" and not cell.source.startswith("tl.explore."):
                    file = f"<{lesson} {cell.id}>"  # Checks read a function's source.
                    linecache.cache[file] = (0, None, cell.source.splitlines(True), file)
                    exec(compile(cell.source, file, "exec"), names)
        assert not list(folder.iterdir()), "the lesson wrote into the student's folder"
        return names

    return run
