"""Imports point one way. A `plot()` method asks the package for its plot by name, when called."""

import ast
import sys
from pathlib import Path

import pytest

import treelab

PACKAGE = Path(treelab.__file__).parent
LAYERS = ["engine", "models", "evaluate", "plots", "explore"]


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def imports_of(layer):
    found = {name for path in (PACKAGE / layer).rglob("*.py") for name in imported(path)}
    assert found
    return found


@pytest.mark.parametrize("layer", LAYERS[:-1])
def test_no_layer_imports_a_later_one(layer):
    later = tuple(
        f"treelab.{name}" for name in [*LAYERS[LAYERS.index(layer) + 1 :], "exercises", "api"]
    )
    assert not {name for name in imports_of(layer) if name.startswith(later)}


def test_the_engine_needs_only_numpy():
    own = ("treelab.engine", "treelab.limits")
    others = {name for name in imports_of("engine") if not name.startswith(own)}
    assert {name.partition(".")[0] for name in others} - sys.stdlib_module_names == {"numpy"}


def test_the_tab_key_offers_plots_and_explorers():
    assert {"plot_tree", "explore", "tune"} <= set(dir(treelab))
