"""Answers as students write them: right ones unlike the solutions, and ordinary wrong ones."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import treelab as tl
from treelab.exercises import find
from treelab.exercises.lessons import bagging, lab_tree_size, random_forests

OWN_RNG = np.random.default_rng(1)


def gain(x, y, cutoff):
    """By the sides' totals, which rounds differently from three sums of squares."""
    sides = y[x < cutoff], y[x >= cutoff]
    return sum(side.sum() ** 2 / len(side) for side in sides) - y.sum() ** 2 / len(y)


def halfway(values):
    return [(low + high) / 2 for low, high in pairwise(values)]


def best_cutoff(x, y, tried=slice(None), beats=np.greater):
    """It starts from the largest cutoff, so it breaks ties the other way."""
    best = None, 0
    for cutoff in halfway(np.unique(x))[tried][::-1]:
        if beats(found := gain(x, y, cutoff), best[1]):
            best = cutoff, found
    return best


def best_split(X, y):
    splits = [(name, *best_cutoff(X[name].to_numpy(), np.asarray(y))) for name in X.columns[::-1]]
    return max([(None, None, 0), *splits], key=lambda split: split[2])


def unset_when_nothing_gains(X, y):
    most = 0
    for column in X:
        cutoff, found = best_cutoff(X[column].to_numpy(), y)
        if found > most:
            name, best, most = column, cutoff, found
    return name, best, most


def grow(X, y, depth, offer=lambda X: X, leaf=np.mean):
    name, cutoff, _ = best_split(offer(X), y)
    if name is None or depth < 1:
        return leaf(y)
    left = (X[name] <= cutoff).to_numpy()
    sides = {"right": ~left, "left": left}
    below = {side: grow(X[at], y[at], depth - 1, offer, leaf) for side, at in sides.items()}
    return below | {"cutoff": cutoff, "predictor": name}


def random_tree(X, y, m, depth, rng):
    return grow(X, y, depth, lambda X: X.sample(m, axis=1, random_state=rng))


def forest(resample, pick=lambda data, rows: data.iloc[rows]):
    def grow_forest(X, y, B, m, depth, rng):
        samples = [resample(len(y), rng) for _ in range(B)]
        return [random_forests.random_tree(pick(X, r), pick(y, r), m, depth, rng) for r in samples]

    return grow_forest


def stops_at_a_bump(alphas, mean, std_error):
    best = int(np.argmin(mean))
    chosen = alphas[best]
    for alpha, error in zip(alphas[best:], mean[best:], strict=True):
        if not error <= mean[best] + std_error[best]:
            break
        chosen = alpha
    return chosen


def oob_predict(predictions, samples):
    unseen = [[not (rows == i).any() for i in range(predictions.shape[1])] for rows in samples]
    return pd.DataFrame(predictions).where(unseen).mean()


def boost(X, y, X_new, B, d, learning_rate):
    residuals, trees = y - y.mean(), []
    for _ in range(B):
        trees.append(tl.TreeRegressor(max_depth=d).fit(X, residuals))
        residuals -= learning_rate * trees[-1].predict(X)
    return y.mean() + learning_rate * sum(tree.predict(X_new) for tree in trees)


def shuffled_by(shuffle):
    def importance(model, X, y, column, rng):
        mixed = X.assign(**{column: shuffle(X[column], rng)})
        return tl.rmse(y, model.predict(mixed)) - tl.rmse(y, model.predict(X))

    return importance


def cv_by_label(model, X, y, folds):
    return np.mean([model.fit(X.loc[a], y.loc[a]).score(X.loc[b], y.loc[b]) for a, b in folds])


def cv_pooled(model, X, y, folds):
    hits = [model.fit(X.iloc[a], y.iloc[a]).predict(X.iloc[b]) == y.iloc[b] for a, b in folds]
    return np.concatenate(hits).mean()


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("rss", lambda y: y @ y - y.sum() ** 2 / len(y)),
        ("split_gain", gain),
        ("candidate_cutoffs", lambda x: np.unique(x)[1:] - np.diff(np.unique(x)) / 2),
        ("best_cutoff", best_cutoff),
        ("best_split", best_split),
        ("grow_tree", grow),
        ("choose_alpha", lambda a, m, se: a[np.flatnonzero(m - m.min() <= se[m.argmin()])[-1]]),
        ("gini", lambda labels: 1 - (pd.Series(labels).value_counts(normalize=True) ** 2).sum()),
        ("bootstrap_rows", lambda n, rng: [int(rng.random() * n) for _ in range(n)]),
        ("bootstrap_rows", lambda n, rng: np.sort(rng.integers(0, n, n))),
        ("majority_vote", lambda votes: pd.DataFrame(votes).mode().iloc[0]),
        ("majority_vote", lambda votes: [Counter(v[::-1]).most_common(1)[0][0] for v in votes.T]),
        ("oob_predict", oob_predict),
        ("draw_predictors", lambda names, m, rng: sorted(rng.permutation(names)[-m:])),
        ("random_tree", random_tree),
        ("grow_forest", forest(lambda n, rng: (n * rng.random(n)).astype(int))),
        (
            "shuffle_importance",
            shuffled_by(lambda x, rng: x.sample(frac=1, random_state=rng).array),
        ),
        ("boost", boost),
    ],
)
def test_a_right_answer_is_correct(name, answer):
    feedback = find(name).mark(answer)
    assert feedback.status == "correct", feedback


@pytest.mark.parametrize(
    ("name", "answer", "words"),
    [
        ("candidate_cutoffs", lambda x: halfway(list(set(x))), "A set has no order"),
        ("best_cutoff", lambda x, y: best_cutoff(x, y, slice(1, None)), "first candidate"),
        ("best_cutoff", lambda x, y: best_cutoff(x, y, slice(-1)), "last candidate"),
        ("best_cutoff", lambda x, y: best_cutoff(x, y, beats=np.greater_equal), "use `>`"),
        ("best_split", unset_when_nothing_gains, "UnboundLocalError"),
        ("best_split", lambda X, y: best_split(X.iloc[:, :3], y), ""),
        ("grow_tree", lambda *given: grow(*given, leaf=lambda y: y.mean().round(2)), "the mean"),
        ("choose_alpha", lambda a, m, se: max(a[m <= min(m) + np.mean(se)]), "average one"),
        ("choose_alpha", lambda a, m, se: max(a[m <= (m + se).min()]), "least mean first"),
        ("choose_alpha", stops_at_a_bump, "first bump"),
        ("majority_vote", lambda votes: [sorted(v)[len(v) // 2] for v in votes.T], "middle label"),
        ("majority_vote", lambda votes: votes[-1], "not the commonest"),
        (
            "bootstrap_rows",
            lambda n, rng: [round(rng.uniform(0, n - 1)) for _ in range(n)],
            "often",
        ),
        ("bootstrap_rows", lambda n, rng: [rng.integers(n)] * n, "often"),
        ("bootstrap_rows", lambda n, rng: np.arange(n) // 2, "is the same"),
        ("bootstrap_rows", lambda n, rng: OWN_RNG.integers(n, size=n), "you are given"),
        ("grow_forest", forest(lambda n, rng: rng.choice(n, n), lambda d, r: d.loc[r]), "`.iloc`"),
        ("grow_forest", forest(lambda n, rng: rng.permutation(n)), "with replacement"),
        ("grow_forest", forest(lambda n, rng: rng.choice(n, n // 2)), "as many rows"),
        ("grow_forest", forest(lambda n, rng: rng.choice(n - 1, n)), "never drawn"),
        ("shuffle_importance", shuffled_by(lambda x, rng: x.sample(frac=1)), "Nothing moved"),
        ("shuffle_importance", shuffled_by(lambda x, rng: x.array[::-1]), "No shuffle"),
        ("shuffle_importance", shuffled_by(lambda x, rng: rng.choice(x, len(x))), "No shuffle"),
        ("cv_accuracy", cv_by_label, "Use `.iloc`"),
        ("cv_accuracy", cv_pooled, "not the right number"),
    ],
)
def test_a_wrong_answer_is_not_yet(name, answer, words):
    feedback = find(name).mark(answer)
    assert feedback.status == "not yet", feedback
    assert words in feedback.message


def test_the_smallest_failure_is_shown():
    feedback = find("rss").mark(lambda y: len(y[:7]) * y.var())
    assert feedback.evidence["Given y"].count(",") + 1 in (8, 9)


def test_an_average_of_too_few_trees_or_another_model_is_not_yet():
    train = bagging.penguin_rows()[0]
    few = {"n_estimators": 2, "random_state": 1}
    for model in tl.LinearRegressor(), tl.BaggingRegressor(**few):
        assert find("own_bag").mark(bagging.predictions(model, train)).status == "not yet"
    for model in tl.LinearRegressor(), tl.ForestRegressor(max_features=5, max_depth=4, **few):
        assert find("own_forest").mark(random_forests.predictions(model, 0)).status == "not yet"


@pytest.mark.parametrize("label", ["training", "my curve"])
def test_a_plot_needs_a_title_of_its_own_on_each_axis(label):
    sizes = lab_tree_size.SIZES
    curves = {label: lab_tree_size.heights(lab_tree_size.true_curves(False)["training"], sizes)}
    titles = [{"x_title": "leaves"}, {"y_title": "RMSE"}, {"x_title": "leaves", "y_title": "RMSE"}]
    verdicts = [find("training_plot").mark(tl.plot_lines(curves, sizes, **t)) for t in titles]
    assert [v.status for v in verdicts] == ["not yet", "not yet", "correct"]
