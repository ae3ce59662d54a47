"""Tables and reference outputs that several test files share."""

import json
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd

import treelab as tl

REGRESSORS = [tl.TreeRegressor, tl.BaggingRegressor, tl.ForestRegressor, tl.BoostingRegressor]
CLASSIFIERS = [tl.TreeClassifier, tl.BaggingClassifier, tl.ForestClassifier, tl.BoostingClassifier]
PENGUINS = {
    "complete_333": tl.datasets.penguins().dropna(),
    "measurements_342": tl.datasets.penguins().drop(columns=["island", "sex", "year"]).dropna(),
}


def reference(name):
    path = Path(__file__).parent / "reference" / f"{name}.json"
    return json.loads(path.read_text(encoding="utf-8"))


def data_of(case):
    table = PENGUINS[case["data"]]
    return table[case["predictors"]], table[case["target"]]


def small(kind, **parameters):
    """A quick, seeded model of this kind."""
    quick = {"n_estimators": 7, "random_state": 0} if "Tree" not in kind.__name__ else {}
    return kind(**quick | parameters)


def mixed_table(seed, n=None, classes=0):
    """Numbers with ties, categories with few and many levels, and gaps in both."""
    rng = np.random.default_rng(seed)
    n = n or int(rng.integers(8, 70))
    X = pd.DataFrame(
        {
            "few": rng.integers(0, 4, n).astype(float),
            "smooth": rng.normal(size=n).round(2),
            "colour": rng.choice(list("rgby"), n).astype(object),
            "gappy": np.where(rng.random(n) < 0.25, np.nan, rng.integers(0, 6, n)),
            "pair": rng.choice(["no", "yes", None], n, p=[0.45, 0.45, 0.1]),
            "many": rng.choice(list("abcdefghijklmno")[: 15 if seed % 7 == 0 else 5], n),
        }
    )
    X = X[rng.permutation(X.columns)]
    signal = X.few + 2 * (X.colour == "g") + X.gappy.fillna(4) / 2 + rng.normal(size=n)
    if classes:
        return X, pd.qcut(signal, classes, labels=False).map("class {}".format)
    return X, signal.round(seed % 3)


def peak_bytes(call):
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
