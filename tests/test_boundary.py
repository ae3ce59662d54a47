"""Tables, outcomes and weights get the right reading, or an error that says what to do."""

import numpy as np
import pandas as pd
import pytest

from treelab.models.training import Training

FOUR = pd.DataFrame({"x": [1, 2, 3, 4]}, index=[5, 6, 7, 8])
LABELS = ["a", "b", "b", "c"]


def weighted(sample_weight=None, class_weight=None):
    return Training.of(FOUR, LABELS, True, sample_weight, class_weight)


def test_weights_multiply_and_a_weight_of_zero_drops_its_row():
    assert weighted().weight is None
    data = weighted([0, 2, 3, 4], {"b": 10})
    assert data.weight.tolist() == [20, 30, 4]
    assert data.schema.classes.tolist() == ["b", "c"]
    assert data.take(np.array([2, 0])).weight.tolist() == [4, 20]
    assert weighted([1, 0, 1, 1], {"c": 0}).kept.tolist() == [True, False, True, False]


def test_balanced_classes_weigh_the_same_in_all():
    assert weighted(None, "balanced").weight == pytest.approx([4 / 3, 2 / 3, 2 / 3, 4 / 3])
    assert weighted([1, 1, 3, 7], "balanced").weight == pytest.approx([4, 1, 3, 4])


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([[1, -1, 1, 1]], "sample_weight holds a negative weight, -1"),
        ([[1, np.nan, 1, 1]], "1 missing"),
        ([[1, np.inf, 1, 1]], "infinite"),
        ([[0, 0, 0, 0]], "Every weight in sample_weight is zero"),
        ([[1, 1]], "4 rows but sample_weight has 2"),
        ([pd.Series(1, [8, 7, 6, 5])], "another order"),
        ([list("1234")], "must hold numbers"),
        ([None, {"z": 2}], "names 'z', but the classes of y are 'a', 'b', 'c'"),
        ([None, {"a": -2}], "class_weight holds a negative"),
        ([None, "even"], '"balanced"'),
    ],
)
def test_bad_weights(weights, message):
    with pytest.raises(ValueError, match=message):
        weighted(*weights)
