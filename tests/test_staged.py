"""A replay gives what the first B rounds of the ensemble itself would give."""

import numpy as np
import pandas as pd
import pytest

import treelab as tl
from treelab.explore.staged import Replay

ROWS = tl.datasets.penguins().dropna().iloc[::4]
GRID = {"flipper_length_mm": np.linspace(170, 235, 9), "sex": ["male", "female"]}


@pytest.mark.parametrize(
    ("kind", "target"),
    [
        (tl.BaggingRegressor, "body_mass_g"),
        (tl.BaggingClassifier, "species"),
        (tl.BoostingRegressor, "body_mass_g"),
        (tl.BoostingClassifier, "species"),
        (tl.BoostingClassifier, "heavy"),
    ],
)
def test_a_replay_follows_a_growing_ensemble(kind, target):
    X, y = ROWS[list(GRID)], ROWS.assign(heavy=ROWS["body_mass_g"] > 4000)[target]
    replay, measure = Replay(), "error rate" if kind.predicts_classes else "MSE"
    for grown in kind(random_state=0).fit_gradually(X, y, [130, 140, 250]):
        curve = replay.follow(grown).curve("all", X, y, measure)
        losses = [
            (p != y if kind.predicts_classes else (p - y) ** 2) for p in grown.staged_predict(X)
        ]
        assert curve == pytest.approx(np.mean(losses, axis=1))
        for B in (B for B in (1, 30, 99, 100, 101, 200, 250) if grown.n_estimators >= B):
            model = grown.first(B)
            predict = getattr(model, "predict_proba", model.predict)
            assert replay.follow(grown).predict(B, X) == pytest.approx(predict(X))
            expected = tl.partial_dependence(model, X, list(GRID), grid=GRID)
            pd.testing.assert_frame_equal(replay.surface(B, X, GRID), expected, atol=1e-9)
    assert replay.follow(grown.first(20)).curve("all", X, y, measure) == pytest.approx(curve[:20])
