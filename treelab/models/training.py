"""`X` and `y`, checked once and coded for the engine."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_hashable

from treelab import limits
from treelab.engine.arrays import Ints
from treelab.engine.table import Points
from treelab.models.checks import as_cells, as_floats, check_paired, listed
from treelab.models.columns import Column, as_frame, encode, in_order, learn_columns
from treelab.models.outcomes import is_numeric

MOST_NUMBERED_CLASSES = 20  # more whole numbers than this, with gaps between, are a measurement


@dataclass(frozen=True)
class Schema:
    """What a model must remember to read new rows and to name what it predicts."""

    columns: list[Column]
    by_name: bool
    target_name: str
    classes: np.ndarray | None


@dataclass(frozen=True)
class Training:
    schema: Schema
    points: Points
    y: np.ndarray  # numbers, or positions in `schema.classes`

    @classmethod
    def of(cls, X: Any, y: Any, for_classes: bool) -> "Training":
        frame = as_frame(X)
        columns = learn_columns(frame)
        outcome = _as_outcome(y)
        by_name = isinstance(X, pd.DataFrame | pd.Series)
        has_indexes = by_name and isinstance(y, pd.DataFrame | pd.Series)
        check_paired(frame, outcome if has_indexes else outcome.array, "X", "y")
        classes, coded = _class_codes(outcome) if for_classes else (None, _numbers(outcome))
        name = "y" if outcome.name is None else str(outcome.name)
        schema = Schema(columns, by_name, name, classes)
        return cls(schema, encode(frame, columns), coded)

    @property
    def n_classes(self) -> int:
        return 0 if self.schema.classes is None else len(self.schema.classes)

    def take(self, rows: Ints) -> "Training":
        """These rows as a training set of their own, which knows only the classes among them."""
        schema, y = self.schema, self.y[rows]
        if schema.classes is not None:
            present, y = np.unique(y, return_inverse=True)
            schema = replace(schema, classes=schema.classes[present])
        return Training(schema, self.points.take(rows), y)


def _as_outcome(y: Any) -> pd.Series:
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None. Use fit(X, y).")
    if not isinstance(y, pd.DataFrame | pd.Series):
        y = as_cells(y)
    if y.ndim == 2 and y.shape[1] == 1:
        y = y.iloc[:, 0] if isinstance(y, pd.DataFrame) else y[:, 0]
    if y.ndim != 1 or (infer_dtype(y) == "mixed" and not all(map(is_hashable, y))):
        found = "lists of them" if y.ndim == 1 else f"shape {y.shape}"
        raise ValueError(
            f"y must hold one value for each row, but it has {found}. "
            'Pass a single column, such as data["outcome"].'
        )
    outcome = y if isinstance(y, pd.Series) else pd.Series(y).infer_objects()
    if missing := int(outcome.isna().sum()):
        raise ValueError(
            f"y has {missing} missing value{'s' * (missing > 1)} (NaN), and a row cannot teach "
            "without its outcome. Drop those rows first, with data.dropna(subset=...)."
        )
    if infer_dtype(outcome) == "complex":
        raise ValueError("Complex data not supported, in y. Take .real or abs.")
    return outcome


def _numbers(outcome: pd.Series) -> np.ndarray:
    if not is_numeric(outcome):
        raise ValueError(
            f"A regressor predicts numbers, but y holds labels such as "
            f"{listed(outcome.unique(), 3)}. Use a classifier, or convert y with pd.to_numeric."
        )
    y = as_floats(outcome, "y").copy()
    if abs(y).max() > 1e100 or 0 < np.ptp(y) < 1e-100:
        raise ValueError(
            f"y runs from {y.min()} to {y.max()}, and its squared errors would not fit in a "
            "float. Drop infinite values, or rescale y to lie between 1e-100 and 1e100."
        )
    return y


def _class_codes(outcome: pd.Series) -> tuple[np.ndarray, Ints]:
    codes, found = pd.factorize(outcome)
    if outcome.dtype != "category" and is_numeric(found):
        values = np.asarray(found, float)
        whole = np.isfinite(values).all() and (values == values.round()).all()
        if not whole or MOST_NUMBERED_CLASSES < len(values) <= np.ptp(values):
            raise ValueError(
                f"A classifier predicts labels, but y looks continuous: it has {len(values)} "
                f"different numbers, such as {listed(found, 3)}. Use a regressor or, if these "
                'really are classes, y.astype("category").'
            )
    remedy = "Merge the rarer classes, or use a regressor."
    limits.check_limit(len(found), limits.MAX_CLASSES, "classes", remedy)
    limits.check_limit(len(found) * len(codes), limits.MAX_CELLS, "rows times classes", remedy)
    labels = found.tolist()
    order = [labels.index(label) for label in in_order(labels)]
    return np.asarray(found)[order], np.argsort(order)[codes]
