"""scikit-learn's conventions, without scikit-learn."""

from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from treelab.engine.arrays import Floats
from treelab.engine.table import Points
from treelab.models.checks import check_paired
from treelab.models.columns import Column, encode, matched
from treelab.models.outcomes import label_pair, number_pair
from treelab.models.parameters import check_values, plain, unknown_parameter
from treelab.models.training import Schema, Training


class NotFittedError(ValueError, AttributeError):
    """A model was asked for something that only `fit` can provide."""


@dataclass(kw_only=True, eq=False, repr=False)
class Estimator:
    """Parameters are the fields of a dataclass. Subclasses supply `_fit` and `_predict`."""

    predicts_classes: ClassVar[bool]

    def __new__(cls, *unnamed: Any, **parameters: Any) -> Self:
        if unnamed and fields(cls):
            raise TypeError(
                f"{cls.__name__} takes its parameters by name, as in max_depth=3, and its data "
                f"afterwards: {cls.__name__}().fit(X, y)."
            )
        if message := unknown_parameter(cls.__name__, parameters, [f.name for f in fields(cls)]):
            raise TypeError(message)
        return super().__new__(cls)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **parameters: Any) -> Self:
        if message := unknown_parameter(type(self).__name__, parameters, list(self.get_params())):
            raise ValueError(message)
        vars(self).update(parameters)
        return self

    def __repr__(self) -> str:
        changed = [
            f"{field.name}={plain(value)!r}"
            for field in fields(self)
            if repr(value := getattr(self, field.name)) != repr(field.default)
        ]
        return f"{type(self).__name__}({', '.join(changed)})"

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from the table `X` and the outcomes `y`, and return the model itself."""
        check_values(**self.get_params())
        fitted = clone(self)._fit(Training.of(X, y, self.predicts_classes))
        foreign = {name: value for name, value in vars(self).items() if _is_foreign(name)}
        # One assignment, so that an error or an interruption leaves the model as it was.
        self.__dict__ = foreign | vars(fitted) | self.get_params()
        return self

    def _fit(self, data: Training) -> Self:
        """Set `_schema` and whatever `_predict` needs, and return self."""
        raise NotImplementedError

    def _predict(self, points: Points) -> Floats:
        """(n,) numbers or (n, K) probabilities."""
        raise NotImplementedError

    def __getattr__(self, name: str) -> Any:
        """Python comes here only for what is missing. Before `fit`, say that this is why."""
        is_learned = name.endswith("_") and not name.startswith("_")
        if "_schema" not in vars(self) and (is_learned or name in LEARNED):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit(X, y).")
        raise AttributeError(f"{type(self).__name__} has no attribute {name!r}.")

    @property
    def columns_(self) -> list[Column]:
        return self._schema.columns

    @property
    def n_features_in_(self) -> int:
        return len(self.columns_)

    @property
    def feature_names_in_(self) -> np.ndarray:
        if not self._schema.by_name:
            raise AttributeError("The model was fitted on an array, which has no column names.")
        return np.array([column.name for column in self.columns_], object)

    @property
    def target_name_(self) -> str:
        return self._schema.target_name

    def _frame(self, X: Any) -> pd.DataFrame:
        schema: Schema = self._schema
        return matched(X, schema.columns, schema.by_name, type(self).__name__)

    def _points(self, X: Any) -> Points:
        return encode(self._frame(X), self.columns_)

    def __sklearn_is_fitted__(self) -> bool:
        return "_schema" in vars(self)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, RegressorTags, Tags, TargetTags

        return Tags(
            estimator_type="classifier" if self.predicts_classes else "regressor",
            target_tags=TargetTags(required=True),
            input_tags=InputTags(allow_nan=True),
            classifier_tags=ClassifierTags() if self.predicts_classes else None,
            regressor_tags=None if self.predicts_classes else RegressorTags(),
        )


LEARNED = {"_schema", "_batches", "_settings", "_data", "_seed", "_initial", "_prunings"}


def _is_foreign(attribute: str) -> bool:
    """scikit-learn parks notes of its own on a model while it fits it."""
    return attribute.startswith("_") and attribute not in LEARNED


class Regressor(Estimator):
    predicts_classes = False

    def predict(self, X: Any) -> Floats:
        return self._predict(self._points(X))

    def score(self, X: Any, y: Any) -> float:
        """R², the share of the variance of `y` that the predictions explain."""
        check_paired(X, y, "X", "y")
        truth, predicted = number_pair(y, self.predict(X))
        error, spread = np.mean((truth - predicted) ** 2), truth.var()
        return float(1 - error / spread if spread else error == 0)


class Classifier(Estimator):
    predicts_classes = True

    @property
    def classes_(self) -> np.ndarray:
        return self._schema.classes

    def predict_proba(self, X: Any) -> Floats:
        """Each row's probabilities, with a column for each of `classes_`."""
        return self._predict(self._points(X))

    def predict(self, X: Any) -> np.ndarray:
        """Each row's likeliest class, or the first of equals."""
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def score(self, X: Any, y: Any) -> float:
        """Accuracy."""
        check_paired(X, y, "X", "y")
        truth, predicted = label_pair(y, self.predict(X))
        return float(np.mean(truth == predicted))


def clone(model: Any, **changes: Any) -> Any:
    """An unfitted model with the same parameters, apart from `changes`."""
    if hasattr(model, "__sklearn_clone__"):
        return model.__sklearn_clone__().set_params(**changes)
    parameters = model.get_params(deep=False) | changes
    return type(model)(**{name: plain(value) for name, value in parameters.items()})


def is_classifier(model: Any) -> bool:
    """Works for other libraries' models too, fitted or not."""
    if not isinstance(model, Estimator) and hasattr(model, "__sklearn_tags__"):
        return model.__sklearn_tags__().estimator_type == "classifier"
    return hasattr(model, "predict_proba") or hasattr(model, "classes_")
