"""Pickles from version 0.1.0 look for the linear models here. See models/pickles.py."""

from treelab.models.linear import LinearClassifier, LinearRegressor

__all__ = ["LinearClassifier", "LinearRegressor"]
