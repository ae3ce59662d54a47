"""Judging a model: metrics, splits and folds, tuning, dependence, importance and comparison."""
