"""`X` and `y`, checked once and coded for the engine."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_hashable

from treelab import limits
from treelab.engine import Bools, Floats, Ints
from treelab.engine.table import Points
from treelab.models.checks import SIZEABLE, as_cells, as_floats, check_paired, listed
from treelab.models.columns import Column, as_frame, in_order, in_pandas, read_columns
from treelab.models.outcomes import as_array, as_numbers, is_numeric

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
    weight: Floats | None = None  # each above 0, or None if no weights were given
    kept: Bools | None = None  # which rows of `X` these are, or None if no weight was 0

    @classmethod
    def of(
        cls, X: Any, y: Any, for_classes: bool, sample_weight: Any = None, class_weight: Any = None
    ) -> "Training":
        frame = as_frame(X := in_pandas(X))
        (columns, points), by_name = read_columns(frame), isinstance(X, pd.DataFrame | pd.Series)
        name, classes, coded = _read_outcome(X, frame, y, for_classes, points)
        data = cls(Schema(columns, by_name, name, classes), points, coded)
        if sample_weight is not None:
            weights = _as_weights(sample_weight, "sample_weight")
            paired = sample_weight if by_name and hasattr(sample_weight, "iloc") else weights
            check_paired(frame, paired, "X", "sample_weight")
            data = data._times(weights)
        return data.weighted(class_weight)

    @classmethod
    def of_outcome(cls, X: Any, y: Any, for_classes: bool) -> "Training":
        """With `y` checked against `X`, but no predictors. Other libraries read those their way."""
        X = in_pandas(X)
        if hasattr(X, "tocsr") or not (isinstance(X, pd.Series) or np.ndim(X) == 2):
            X = np.empty((np.shape(X)[0], 0))  # such as texts or pictures, which hold no outcome
        name, classes, coded = _read_outcome(X, as_frame(X), y, for_classes)
        points = Points(np.empty((0, len(coded))), np.empty(0, bool))
        return cls(Schema([], False, name, classes), points, coded)

    @property
    def n_classes(self) -> int:
        return 0 if self.schema.classes is None else len(self.schema.classes)

    def take(self, rows: Ints) -> "Training":
        """These rows as a training set of their own, which knows only the classes among them."""
        schema, y = self.schema, self.y[rows]
        if schema.classes is not None:
            present, y = np.unique(y, return_inverse=True)
            schema = replace(schema, classes=schema.classes[present])
        weight = None if self.weight is None else self.weight[rows]
        return Training(schema, self.points.take(rows), y, weight)

    def weighted(self, class_weight: Any, known: Any = None) -> "Training":
        """With each row's weight multiplied by its class's. "balanced" evens the classes out.

        For a fold, `known` holds the whole table's classes.
        """
        if class_weight is None:
            return self
        assert self.schema.classes is not None
        if isinstance(class_weight, str) and class_weight == "balanced":
            totals = np.bincount(self.y, self.weight)
            return self._times((totals.mean() / totals)[self.y])
        if not isinstance(class_weight, Mapping):
            raise ValueError(
                'class_weight must be None, "balanced", or a dict of classes and their weights, '
                f"not {class_weight!r}."
            )
        classes = pd.Index(self.schema.classes).tolist()
        known = classes if known is None else pd.Index(known).tolist()
        if unknown := [label for label in class_weight if label not in known]:
            raise ValueError(
                f"class_weight names {listed(unknown)}, but the classes of y are "
                f"{listed(known)}. Use those as its keys."
            )
        weights = [class_weight.get(label, 1) for label in classes]
        return self._times(_as_weights(weights, "class_weight")[self.y])

    def _times(self, factor: Floats) -> "Training":
        """With the weights multiplied, and without the rows that then have none."""
        data = replace(self, weight=factor if self.weight is None else self.weight * factor)
        if factor.all():
            return data
        kept = np.ones(len(self.y), bool) if self.kept is None else self.kept.copy()
        kept[kept] = factor > 0
        return replace(data.take(np.flatnonzero(factor)), kept=kept)


def _as_weights(given: Any, name: str) -> Floats:
    weights = as_numbers(as_array(given, name), name, "Convert it with pd.to_numeric.")
    if weights.min() < 0:
        raise ValueError(f"{name} holds a negative weight, {weights.min():g}. Use 0 or more.")
    if not weights.any():
        raise ValueError(f"Every weight in {name} is zero. Give some rows a weight above 0.")
    if weights.max() > 1e30 or weights[weights > 0].min() < 1e-30:
        raise ValueError(f"{name} would not add up in a float. Keep it between 1e-30 and 1e30.")
    return weights.copy()


def _read_outcome(
    X: Any, frame: pd.DataFrame, y: Any, for_classes: bool, points: Points | None = None
) -> tuple[str, Any, np.ndarray]:
    """The outcome's name, its classes or None, and its codes or numbers."""
    outcome = _as_outcome(y := in_pandas(y))
    both_indexed = all(isinstance(part, pd.DataFrame | pd.Series) for part in (X, y))
    check_paired(frame, outcome if both_indexed else outcome.array, "X", "y")
    classes, coded = _class_codes(outcome) if for_classes else (None, _numbers(outcome))
    is_suspect = np.ones(frame.shape[1], bool)
    if points is not None:  # a glance at the first rows clears nearly every column
        head, first = points.values[:, :SIZEABLE], coded[:SIZEABLE]
        is_suspect = (head == first).all(axis=1)
        if classes is not None and is_numeric(classes):
            is_suspect |= (head == classes[first]).all(axis=1)
    named = None if outcome.name is None else str(outcome.name)
    for j, (name, suspect) in enumerate(zip(frame.columns.tolist(), is_suspect, strict=True)):
        if (suspect or name == named) and _is_source(frame, j, outcome, coded, name == named):
            raise ValueError(
                f"X still holds the outcome, in column {name!r}, so the model would only copy "
                f"it. Leave it out, with X.drop(columns={name!r})."
            )
    return "y" if named is None else named, classes, coded


def _is_source(X: pd.DataFrame, j: int, y: pd.Series, coded: np.ndarray, same_name: bool) -> bool:
    """Whether `y` is column `j`, as it is or recoded, as by a logarithm or by 0 and 1 for words.

    A simulated outcome can inherit a predictor's name, and a few rows can agree by chance. So it
    takes the name and the values, or else one of those and enough rows that differ.
    """
    column = X.iloc[:, j]
    if not same_name and np.any(pd.isna(first := column.iloc[0]) | (first != y.iloc[0])):
        return False
    if not np.array_equal(pd.factorize(column)[0], ties := pd.factorize(coded)[0]):
        return False
    varies = X.shape[1] > 1 and len(y) - np.bincount(ties).max() >= SIZEABLE / 2
    if (column.to_numpy(object) == y.to_numpy(object)).all():
        return same_name or varies
    return same_name and varies and len(y) - ties.max() > SIZEABLE / 2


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
    if missing := int(pd.isna(outcome.array).sum()):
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
    codes, found = outcome.array.factorize()
    if not isinstance(outcome.dtype, pd.CategoricalDtype) and is_numeric(found):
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
