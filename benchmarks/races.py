"""The same work for treelab and for its peers, with the same settings and one thread each."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import lightgbm
import numpy as np
import xgboost
from sklearn import ensemble, inspection, linear_model, model_selection, tree

import treelab as tl
from benchmarks import tasks
from benchmarks.tasks import Task
from treelab.models import clone


class Entry(NamedTuple):
    work: Callable[[], object]
    error: Callable[[], float] | None = None


Entries = dict[str, Entry]
Models = dict[str, Any]


def single_trees(task: Task) -> Models:
    if task.has_classes:
        return {"treelab": tl.TreeClassifier(), "scikit-learn": tree.DecisionTreeClassifier()}
    return {"treelab": tl.TreeRegressor(), "scikit-learn": tree.DecisionTreeRegressor()}


def forests(
    task: Task, trees: int, share: float | str = 1 / 3, leaves: int | None = None
) -> Models:
    kind = "Classifier" if task.has_classes else "Regressor"
    settings = {"n_estimators": trees, "max_leaf_nodes": leaves, "random_state": 0}
    settings["max_features"] = "sqrt" if task.has_classes else share
    ours, theirs = getattr(tl, f"Forest{kind}"), getattr(ensemble, f"RandomForest{kind}")
    return {"treelab": ours(**settings), "scikit-learn": theirs(**settings)}


def boosters(task: Task, trees: int, depth: int = 3) -> Models:
    kind = "Classifier" if task.has_classes else "Regressor"
    settings = {"n_estimators": trees, "max_depth": depth, "learning_rate": 0.1}
    unpenalised = settings | {"n_jobs": 1, "reg_lambda": 0, "min_child_weight": 1e-9}
    exact = {"min_child_samples": 1, "min_data_in_bin": 1, "num_leaves": 2**depth, "verbose": -1}
    return {
        "treelab": getattr(tl, f"Boosting{kind}")(**settings),
        "scikit-learn": getattr(ensemble, f"GradientBoosting{kind}")(**settings, random_state=0),
        "LightGBM": getattr(lightgbm, f"LGBM{kind}")(**unpenalised, **exact),
        "xgboost": getattr(xgboost, f"XGB{kind}")(**unpenalised),
    }


def lines(task: Task) -> Models:
    peer = linear_model.LogisticRegression(max_iter=1000)
    return {"treelab": tl.LinearClassifier(), "scikit-learn": peer}


def each(make_task: Callable[[], Task], models: Callable[..., Models], **settings: Any) -> Any:
    task = make_task()
    for name, model in models(task, **settings).items():
        yield name, model, task if name == "treelab" else task.for_peers()


def fitting(*arguments: Any, **settings: Any) -> Callable[[], Entries]:
    def entry(model: Any, task: Task) -> Entry:
        fit = partial(model.fit, task.X, task.y)
        return Entry(fit, lambda: task.error(model.fit(*task.rows(task.train))))

    return lambda: {name: entry(*rest) for name, *rest in each(*arguments, **settings)}


def using(use: Callable[..., Any], *arguments: Any, **settings: Any) -> Callable[[], Entries]:
    """`use(is_ours, fitted, task)` sets up the work to time on a fitted model."""
    return lambda: {
        name: Entry(use(name == "treelab", model.fit(task.X, task.y), task))
        for name, model, task in each(*arguments, **settings)
    }


def predict(rows: int) -> Callable[..., Any]:
    def use(is_ours: bool, model: Any, task: Task) -> Any:
        # Jitter makes these new rows, and not repeats of the training rows.
        rng, X = np.random.default_rng(0), task.X
        new = X.iloc[rng.integers(len(X), size=rows)].reset_index(drop=True)
        for name in X.columns[X.columns.str.endswith("_mm")]:
            new[name] += rng.normal(0, X[name].std() / 4, rows)
        return partial(model.predict, new)

    return use


def dependence(is_ours: bool, model: Any, task: Task) -> Any:
    pair = ["flipper_length_mm", "bill_length_mm"]
    if is_ours:
        return partial(tl.partial_dependence, model, task.X, pair, grid_size=30)
    options = {"grid_resolution": 30, "percentiles": (0, 1), "method": "brute"}
    return partial(inspection.partial_dependence, model, task.X, pair, **options)


def importance(is_ours: bool, model: Any, task: Task) -> Any:
    measure = tl.permutation_importance if is_ours else inspection.permutation_importance
    return partial(measure, model, *task.rows(task.test), random_state=0)


def pruning(is_ours: bool, model: Any, task: Task) -> Any:
    """scikit-learn's path always regrows the tree, so treelab's does too."""
    if is_ours:
        return lambda: model.fit(task.X, task.y).pruning_path()
    return partial(model.cost_complexity_pruning_path, task.X, task.y)


def lecture_tuning() -> Entries:
    task = tasks.species()
    coded = task.for_peers()
    folds = tl.kfold(task.train, strata=task.y.iloc[task.train].to_numpy(), random_state=0)
    cp, seeded = 2.0 ** np.arange(-5, 1), {"random_state": 0}
    one = {"max_depth": 6, "min_samples_split": 20, "min_samples_leaf": 7}
    five = {"n_estimators": 5, "max_depth": 7} | seeded
    features = {"max_features": [1, 2, 3, 4]}
    steps = {"n_estimators": [100, 300, 1000], "learning_rate": [0.01, 0.03, 0.1]}
    # ccp_alpha is in other units, so the peer gets cp times the root's Gini index.
    alpha = {"ccp_alpha": cp * 0.636}
    ours = [
        (tl.TreeClassifier(**one), {"cp": cp}),
        (tl.BaggingClassifier(**five), {"cp": cp}),
        (tl.ForestClassifier(**seeded), features),
        (tl.BoostingClassifier(), steps),
    ]
    theirs = [
        (tree.DecisionTreeClassifier(**one, **seeded), alpha),
        (ensemble.RandomForestClassifier(max_features=None, **five), alpha),
        (ensemble.RandomForestClassifier(**seeded), features),
        (xgboost.XGBClassifier(max_depth=3, n_jobs=1), steps),
    ]
    best: dict[str, list[Any]] = {}

    def tune() -> None:
        best["ours"] = [tl.tune(*job, *task.rows(task.train), folds).best_model for job in ours]

    def grid_search() -> None:
        search = partial(model_selection.GridSearchCV, cv=folds, scoring="roc_auc_ovo")
        best["theirs"] = [search(clone(m), g).fit(*coded.rows(task.train)) for m, g in theirs]

    return {
        "treelab": Entry(tune, lambda: np.mean([task.error(m) for m in best["ours"]])),
        "scikit-learn": Entry(
            grid_search, lambda: np.mean([coded.error(m) for m in best["theirs"]])
        ),
    }


mass, species, spam, bikeshare = tasks.mass, tasks.species, tasks.spam, tasks.bikeshare
long, longer = partial(tasks.friedman, 20_000), partial(tasks.friedman, 200_000)
gappy, ten_classes = partial(long, missing=0.1), partial(tasks.friedman, 5_000, classes=10)
many_classes = partial(tasks.friedman, 5_000, classes=100)
very_wide, sparse = partial(tasks.wide, 100, 4_000), partial(tasks.wide, 3_000, 500, ones=0.02)
fifty_classes = partial(tasks.friedman, 5_000, classes=50)

FITS = {
    "Forest, 500 trees, penguin species": fitting(species, forests, trees=500),
    "Bagging, 500 trees, penguin mass": fitting(mass, forests, trees=500, share=1.0),
    "Boosting, 1,000 stumps, penguin mass": fitting(mass, boosters, trees=1000, depth=1),
    "Boosting, 1,000 trees of depth 3, penguin mass": fitting(mass, boosters, trees=1000),
    "Boosting, 500 rounds, penguin species": fitting(species, boosters, trees=500),
    "The lecture's tuning, 10 folds": lecture_tuning,
    "One full tree, 200,000 x 10": fitting(longer, single_trees),
    "Forest, 30 trees, 20,000 x 10": fitting(long, forests, trees=30),
    "Boosting, 100 trees, 20,000 x 10": fitting(long, boosters, trees=100),
}

USES = {
    "Predict 300 species, 500 trees": using(predict(300), species, forests, trees=500),
    "Predict 10,000 masses, 500 trees": using(predict(10_000), mass, forests, trees=500),
    "Partial dependence, 30 x 30, 100 trees": using(dependence, mass, forests, trees=100),
    "Permutation importance, spam, 50 trees": using(importance, spam, forests, trees=50),
    "Grow and prune a 20,000-leaf tree": using(pruning, long, single_trees),
}

OTHERS = {
    "One full tree, penguin mass": fitting(mass, single_trees),
    "Forest, 100 trees, spam": fitting(spam, forests, trees=100),
    "Boosting, 100 trees, spam": fitting(spam, boosters, trees=100),
    "Boosting, 500 trees, concrete": fitting(tasks.concrete, boosters, trees=500),
    "Forest, 50 trees, bikeshare": fitting(bikeshare, forests, trees=50),
    "Boosting, 300 trees, bikeshare": fitting(bikeshare, boosters, trees=300),
    "Forest, 30 trees, 20,000 x 10, 10% missing": fitting(gappy, forests, trees=30),
    "Forest, 30 trees of 2,000 leaves": fitting(long, forests, trees=30, leaves=2000),
    "Boosting, 20 rounds, 5,000 x 10, 10 classes": fitting(ten_classes, boosters, trees=20),
    "One full tree, 5,000 x 10, 100 classes": fitting(many_classes, single_trees),
    "One full tree, 100 x 4,000": fitting(very_wide, single_trees),
    "One full tree, 3,000 x 500, 2% ones": fitting(sparse, single_trees),
    "Logistic regression, 5,000 x 10, 50 classes": fitting(fifty_classes, lines),
}
