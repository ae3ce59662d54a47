"""How a model's prediction changes with one or two predictors, all else as it is."""

from collections.abc import Iterator, Mapping
from itertools import product
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from treelab import limits
from treelab.engine import Floats
from treelab.evaluate.any_model import check_model, check_probabilities
from treelab.evaluate.surfaces import surfaces
from treelab.models import TreeModel, is_classifier
from treelab.models.checks import listed
from treelab.models.columns import Column, as_frame, in_order, in_own_order
from treelab.models.estimator import Estimator
from treelab.models.outcomes import as_numbers
from treelab.models.parameters import check_values, is_whole
from treelab.waiting import progress_bar

CELLS_AT_ONCE = 1_000_000


def partial_dependence(
    model: Any,
    X: Any,
    features: Any,
    grid_size: int = 50,
    kind: str = "average",
    grid: Mapping[Any, Any] | None = None,
) -> pd.DataFrame:
    """Set `features` (one or two) to each point of a grid in every row of `X`, and predict.

    `kind` is "average" (partial dependence itself), "ice" (each row's own curve, numbered by its
    position in `row`) or "median" (one row of medians and commonest levels). A number's grid is
    `grid_size` even steps, or its own values if they are fewer; `grid` maps a feature to others.
    The result has a column for each feature, then `prediction` or a column for each class.
    """
    check_model(model, "model", needs="predict")
    if is_classifier(model):
        check_probabilities(model, "Partial dependence of classes", "Use one that has it.")
    check_values(kind=kind, grid_size=grid_size)
    limits.check_limit(grid_size, limits.MAX_GRID_SIZE, "grid points", "Use a smaller grid_size.")
    frame = model.frame(X) if isinstance(model, Estimator) else as_frame(X)
    if not len(frame):
        raise ValueError("X has no rows to average over. Check the filter that made it.")
    known = {column.name: column for column in getattr(model, "columns_", ())}
    names = _feature_names(features, frame)
    given = {} if grid is None else _given_grids(grid, frame)
    grids = {
        name: given[name] if name in given else _grid(frame[name], known, grid_size)
        for name in names
    }
    if kind == "median":
        frame = pd.DataFrame({name: _middle(frame[name], known) for name in frame.columns})

    outputs = list(model.classes_) if is_classifier(model) else ["prediction"]
    if clash := [name for name in names if name in outputs]:
        raise ValueError(f"The result would have two columns {clash[0]!r}. Rename that predictor.")
    by_row, n_points = kind == "ice", prod(map(len, grids.values()))
    cells = n_points * (len(outputs) + 3) * (len(frame) if by_row else 1)
    limits.check_limit(cells, limits.MAX_CELLS, "results", "Use fewer rows or a smaller grid.")
    if isinstance(model, TreeModel):
        values = surfaces(model.fitted_, frame, grids, by_row)
    else:
        each_point = _by_brute_force(model, X, frame, grids)
        values = np.stack([p if by_row else p.mean(0, keepdims=True) for p in each_point], axis=1)

    axes = ([pd.RangeIndex(len(frame))] if by_row else []) + list(grids.values())
    places = np.indices([len(axis) for axis in axes]).reshape(len(axes), -1)
    columns = [axis.take(place) for axis, place in zip(axes, places, strict=True)]
    table = pd.DataFrame(dict(enumerate([*columns, *values.reshape(len(places.T), -1).T])))
    row = "row_" if "row" in (*names, *outputs) else "row"
    return table.set_axis([*[row] * by_row, *names, *outputs], axis=1)


def _given_grids(grid: Any, frame: pd.DataFrame) -> dict[str, pd.Index]:
    advice = 'grid must map a feature to one value or more, as in {"age": [20, 40, 60]}.'
    if not isinstance(grid, Mapping) or not all(map(pd.api.types.is_list_like, grid.values())):
        raise ValueError(advice)
    given = {_feature_names([key], frame)[0]: pd.Index(values) for key, values in grid.items()}
    if empty := [name for name, values in given.items() if not len(values)]:
        raise ValueError(f"{empty[0]!r} has no values to try, or is missing in every row. {advice}")
    return given


def _feature_names(features: Any, frame: pd.DataFrame) -> list[str]:
    wanted = list(features) if pd.api.types.is_list_like(features) else [features]
    names = []
    for feature in wanted:
        if str(feature) in frame.columns:
            names.append(str(feature))
        elif is_whole(feature) and 0 <= feature < frame.shape[1]:
            names.append(frame.columns[feature])
        else:
            choices = listed(frame.columns, 12)
            raise ValueError(f"{feature!r} is not one of the predictors. Choose from {choices}.")
    if len(set(names)) != len(names) or len(names) not in (1, 2):
        raise ValueError(f"features must name one predictor or two different ones, not {wanted}.")
    return names


def _is_category(values: pd.Series, known: dict[str, Column]) -> bool:
    column = known.get(str(values.name))
    return column.kind == "category" if column else values.infer_objects().dtype.kind not in "iufM"


def _grid(values: pd.Series, known: dict[str, Column], grid_size: int) -> pd.Index:
    present = values.dropna()
    if not len(present):
        raise ValueError(f"{values.name!r} is missing in every row. Give its values with grid=.")
    if _is_category(values, known):
        return pd.Index(in_own_order(in_order(present.unique().tolist()), values))
    column = known.get(str(values.name)) or Column.learn(str(values.name), present)
    numbers = np.unique(column.encode(present))
    if len(numbers) > grid_size:
        numbers = np.linspace(numbers[0], numbers[-1], grid_size)
    return pd.Index([column.decode(number) for number in numbers.tolist()])


def _middle(values: pd.Series, known: dict[str, Column]) -> pd.Series:
    if _is_category(values, known) or values.isna().all():
        commonest = values.mode(dropna=bool(values.notna().any()))
        return commonest.iloc[:1].reset_index(drop=True)
    column = known.get(str(values.name)) or Column.learn(str(values.name), values)
    return pd.Series([column.decode(float(np.nanmedian(column.encode(values))))])


def _by_brute_force(
    model: Any, X: Any, frame: pd.DataFrame, grids: dict[str, pd.Index]
) -> Iterator[Floats]:
    """Every row's prediction at each grid point in turn, from a few large calls of `predict`."""
    predict = model.predict_proba if is_classifier(model) else model.predict
    places = np.array(list(product(*(range(len(grid)) for grid in grids.values()))))
    step = max(1, CELLS_AT_ONCE // frame.size)
    with progress_bar(len(places), "Predicting") as tick:
        for first in range(0, len(places), step):
            some = places[first : first + step]
            copies = frame.take(np.tile(np.arange(len(frame)), len(some))).reset_index(drop=True)
            for (name, grid), place in zip(grids.items(), some.T, strict=True):
                values = grid.take(place.repeat(len(frame)))
                is_categorical = isinstance(frame[name].dtype, pd.CategoricalDtype)
                copies[name] = values.astype(frame[name].dtype) if is_categorical else values
            table: Any = copies
            if not isinstance(model, Estimator):  # hand back the kind of table that it was given
                is_frame = isinstance(X, pd.DataFrame)
                table = copies.set_axis(X.columns, axis=1) if is_frame else copies.to_numpy()
            remedy = "To average classes, the model needs predict_proba and classes_."
            predicted = as_numbers(np.asarray(predict(table)), "The predictions", remedy)
            yield from np.split(predicted, len(some))
            tick(len(some))
