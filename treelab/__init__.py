"""Trees, forests and boosting, made to be read: `import treelab as tl`.

Names load when first used (api.py lists them). So a Jupyter server gets treelab's save hook without
numpy and pandas, and a script gets the models without plotly and ipywidgets.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from treelab.api import *  # noqa: F403

__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    if name == "__all__":
        return [name for name in __dir__() if not name.startswith("_")]
    if name.isidentifier() and not name.startswith("_"):
        if find_spec(f"treelab.{name}"):
            return import_module(f"treelab.{name}")
        home = import_module("treelab.plots" if name.startswith("plot_") else "treelab.api")
        if hasattr(home, name):
            globals()[name] = getattr(home, name)
            return globals()[name]
    raise AttributeError(f"module 'treelab' has no attribute {name!r}")


def __dir__() -> list[str]:
    """Let the Tab key offer them all."""
    api, plots = import_module("treelab.api"), import_module("treelab.plots")
    return sorted({*dir(api), *plots.__all__, "explore", "__version__"})
