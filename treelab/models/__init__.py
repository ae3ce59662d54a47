"""The eight estimators, and the boundary between users' tables and the engine's arrays."""

from treelab.models.boosting import BoostingClassifier, BoostingRegressor
from treelab.models.estimator import NotFittedError, clone, is_classifier
from treelab.models.forest import (
    BaggingClassifier,
    BaggingRegressor,
    ForestClassifier,
    ForestRegressor,
)
from treelab.models.tree import TreeClassifier, TreeRegressor

__all__ = [
    "BaggingClassifier",
    "BaggingRegressor",
    "BoostingClassifier",
    "BoostingRegressor",
    "ForestClassifier",
    "ForestRegressor",
    "NotFittedError",
    "TreeClassifier",
    "TreeRegressor",
    "clone",
    "is_classifier",
]
