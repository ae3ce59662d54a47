"""The names that `import treelab as tl` offers, apart from `tl.explore` and `tl.plot_*`."""
# ruff: noqa: F401

from treelab import datasets
from treelab.evaluate.comparison import compare
from treelab.evaluate.dependence import partial_dependence
from treelab.evaluate.explanation import explain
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
