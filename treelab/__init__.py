"""Trees, forests and boosting, made to be read: `import treelab as tl`."""

from importlib import import_module
from typing import Any

from treelab import datasets
from treelab.evaluate.comparison import compare
from treelab.evaluate.dependence import partial_dependence
from treelab.evaluate.importance import permutation_importance
from treelab.evaluate.metrics import accuracy, confusion_matrix, log_loss, rmse, roc_auc, roc_curve
from treelab.evaluate.splits import kfold, split
from treelab.evaluate.tuning import tune
from treelab.exercises import check, hint, progress
from treelab.models import (
    BaggingClassifier,
    BaggingRegressor,
    BoostingClassifier,
    BoostingRegressor,
    ForestClassifier,
    ForestRegressor,
    TreeClassifier,
    TreeRegressor,
)
from treelab.models.linear import LinearClassifier, LinearRegressor
from treelab.tables import read_table

__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    """Load plotly and ipywidgets only when a figure or an explorer is first wanted."""
    if name == "explore":
        return import_module("treelab.explore")
    if name.startswith("plot_"):
        return getattr(import_module("treelab.plots"), name)
    raise AttributeError(f"module 'treelab' has no attribute {name!r}")


def __dir__() -> list[str]:
    """Let the Tab key offer those names too."""
    return sorted({*globals(), "explore", *import_module("treelab.plots").__all__})
