"""Stored models open, whole, and hold no training rows.

Each file in pickles/ maps an estimator's name to its pickle and to the results that it gave when
it was made, on every 12th penguin. Format 1 is that of version 0.1.0.
"""

import copy
import gzip
import pickle
import pickletools
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import treelab as tl
from tests.examples import CLASSIFIERS, REGRESSORS, mixed_table, small
from treelab.models import pickles

STORED = sorted((Path(__file__).parent / "pickles").iterdir())
TEN = [*REGRESSORS, *CLASSIFIERS, tl.LinearRegressor, tl.LinearClassifier]


class OwnForest(tl.ForestRegressor):
    pass


def reloaded(model):
    return pickle.loads(pickle.dumps(model))


def numbers(model, X):
    return model.predict_proba(X) if model.predicts_classes else model.predict(X)


@pytest.mark.parametrize("kind", TEN)
@pytest.mark.parametrize("path", STORED, ids=lambda path: path.name)
def test_stored_models_give_what_they_gave(path, kind):
    stored, expected = pickle.loads(gzip.decompress(path.read_bytes()))[kind.__name__]
    penguins = tl.datasets.penguins()
    for model in (pickle.loads(stored), reloaded(pickle.loads(stored))):
        assert type(model) is kind and repr(model).startswith(expected["repr"][:-1])
        np.testing.assert_allclose(numbers(model, penguins[::7]), expected["predicted"], 1e-12)
        for name in expected.keys() - {"repr", "predicted"}:
            np.testing.assert_allclose(getattr(model, name), expected[name], 1e-12)
        if hasattr(model, "rules"):
            assert len(model.rules()) == 3 and model.prune(n_leaves=2).n_leaves_ == 2


def test_an_old_pickle_opens_in_a_program_that_has_not_imported_treelab():
    stored, _ = pickle.loads(gzip.decompress(STORED[0].read_bytes()))["LinearRegressor"]
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer).target_name_)"
    done = subprocess.run(
        [sys.executable, "-c", code], input=stored, capture_output=True, check=True
    )
    assert done.stdout.strip() == b"body_mass_g"


@pytest.mark.parametrize("kind", TEN)
def test_a_pickle_names_one_function_and_holds_no_rows(kind):
    X, y = mixed_table(1, 80, classes=3 if kind.predicts_classes else 0)
    X["secret"] = np.random.default_rng(0).normal(size=len(X))
    model = (kind() if "Linear" in kind.__name__ else small(kind)).fit(X, y)
    stored = pickle.dumps(model)
    texts = {text for _, text, _ in pickletools.genops(stored) if isinstance(text, str)}
    assert {text for text in texts if "treelab" in text} == {"treelab.models.pickles"}
    assert not any(value.tobytes() in stored for value in X.secret.to_numpy())
    assert (numbers(pickle.loads(stored), X) == numbers(model, X)).all()
    assert repr(reloaded(kind())) == f"{kind.__name__}()"


def test_out_of_bag_results_survive_and_so_do_those_of_the_first_trees():
    forest = small(tl.ForestRegressor).fit(*mixed_table(1, 80))
    loaded, three = reloaded(forest), forest.first(3)
    np.testing.assert_array_equal(loaded.oob_prediction_, forest.oob_prediction_)
    assert loaded.error_curve_.equals(forest.error_curve_)
    for part in (reloaded(three), loaded.first(3), reloaded(loaded.first(3))):
        assert part.oob_error_ == three.oob_error_ and (part.in_bag_ == three.in_bag_).all()
    assert len(pickle.dumps(three)) < 0.6 * len(pickle.dumps(forest))
    for part in (reloaded(three), copy.deepcopy(forest).first(3), copy.copy(forest).first(3)):
        np.testing.assert_array_equal(part.oob_prediction_, three.oob_prediction_)
    with pytest.raises(ValueError, match=r"Take first\(B\) before pickling"):
        _ = loaded.first(3).oob_prediction_


def test_a_subclass_and_its_notes_come_back():
    model = OwnForest(n_estimators=2).fit([[0], [1]], [0, 1])
    model.note = "mine"
    assert type(reloaded(model)) is OwnForest and reloaded(model).note == "mine"


def test_a_later_format_says_to_upgrade():
    with pytest.raises(ValueError, match="Upgrade treelab"):
        pickles.restore({"format": pickles.FORMAT + 1})
