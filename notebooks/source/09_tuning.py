# %% [markdown]
# # 9. Tuning and testing
#
# We have four kinds of model, and each has settings to choose. This lesson follows one
# workflow for choosing them and comparing the results. Then it asks how far the final table can be
# trusted.
#
# **By the end you can**
#
# - make a stratified split and folds, and keep the test rows out of every choice;
# - write cross-validation, and tune a model on a rough grid and then a fine one;
# - put an interval round a test score, and say when two models cannot be told apart;
# - weigh accuracy against being able to explain a model.
#
# The core takes about 50 minutes, and the optional parts 15 more.

# %%
import numpy as np
import pandas as pd

import treelab as tl

# %% [markdown]
# ## 9.1 Three jobs for the rows
#
# Rows are needed to *fit* a model, to *choose* its settings and to *test* the result, and rows that
# have done one job will flatter the model in the next. So we lock away a quarter of the rows for
# testing, and cut the rest into ten **folds** that take turns to be held out.
#
# The task is to tell a penguin's species from four measurements. Dropping `sex` before dropping
# incomplete rows leaves 342 penguins, not the 333 of the regression lessons.

# %%
penguins = tl.datasets.penguins().drop(columns=["island", "sex", "year"]).dropna()
train, test = tl.split(penguins, strata="species", random_state=0)
folds = tl.kfold(train, folds=10, strata="species", random_state=0)

parts = {"train": train, "test": test, "one fold": train.iloc[folds[0][1]]}
pd.DataFrame({name: part["species"].value_counts() for name, part in parts.items()})

# %% [markdown]
# The parts are **stratified**: each has the species in nearly the same proportions. Left to chance,
# a fold of 26 penguins might hold hardly any Chinstraps.
#
# ### Exercise: stratified folds (optional)
#
# `y` is an array of labels, and `rng` a numpy random generator. Return an array that gives each row a
# fold, from 0 to `k - 1`. Shuffle each class and deal it out like cards, so that its counts in
# any two folds differ by at most 1.


# %%
def stratified_folds(y, k, rng):
    """A random fold number for each row, with every class spread evenly."""
    # BEGIN SOLUTION
    fold = np.zeros(len(y), dtype=int)
    for label in np.unique(y):
        rows = rng.permutation(np.flatnonzero(y == label))
        fold[rows] = np.arange(len(rows)) % k
    return fold
    # END SOLUTION


tl.check("stratified_folds", stratified_folds)

# %% [markdown]
# From here on we use one such split, with its folds, that comes with treelab.

# %%
train, test, folds = tl.datasets.lecture_split()
X, y = train.drop(columns="species"), train["species"]
X_test, y_test = test.drop(columns="species"), test["species"]
len(train), len(test), len(folds)

# %% [markdown]
# ## 9.2 Preparing the data (optional)
#
# A *recipe* is the list of steps that prepare the data, such as scaling columns,
# filling gaps or choosing predictors. Trees need none of those here. But when there are such steps,
# does it matter which rows they look at?
#
# ### Question: choose, then split
#
# **Predict.** We make 200 rows with 5,000 predictors of pure noise, and toss a coin for each label.
# We keep the 20 predictors most correlated with the label, *then* hold out half the rows, and fit a
# forest to the rest. What will its test accuracy be?
#
# OPTIONS screening_first

# %%
# BEGIN SOLUTION: answer = ...
answer = "c"
# END SOLUTION
tl.check("screening_first", answer)

# %%
rng = np.random.default_rng(0)
noise, coin = rng.normal(size=(200, 5000)), rng.choice([-1, 1], size=200)

for name, seen in {"all the rows": 200, "the training rows": 100}.items():
    kept = np.argsort(abs(coin[:seen] @ noise[:seen]))[-20:]
    model = tl.ForestClassifier(random_state=0).fit(noise[:100, kept], coin[:100])
    print(f"Chosen on {name}: test accuracy {model.score(noise[100:, kept], coin[100:]):.2f}")

# %% [markdown]
# The forest never saw the test rows, but the choice of columns did, and that was enough to make
# coin tosses look predictable. This is a **leak**. Whatever a step learns from data, it must learn
# from the training rows alone, and then apply unchanged to the test rows.
#
# ### Exercise: a recipe with one step
#
# To standardise a column, subtract a mean and divide by a standard deviation (pandas' `.std()`).
# Given two DataFrames with the same numeric columns, return `test` standardised, ready for a model
# that was fitted to standardised `train`.


# %%
def standardise(train, test):
    """The test rows on the scale that the model was trained on."""
    # BEGIN SOLUTION
    return test.sub(train.mean()).div(train.std())
    # END SOLUTION


tl.check("standardise", standardise)

# %% [markdown]
# ## 9.3 Tuning a tree
#
# ### Exercise: cross-validation
#
# `folds` is a list of pairs `(fit_rows, held_out)`, each an array of positions for `.iloc`. For each
# pair, fit `model` to the first rows of the DataFrame `X` and the Series `y`, and find its accuracy
# on the second. Return the mean of those accuracies.


# %%
def cv_accuracy(model, X, y, folds):
    """The mean accuracy on held-out rows."""
    # BEGIN SOLUTION
    scores = []
    for fit_rows, held_out in folds:
        model.fit(X.iloc[fit_rows], y.iloc[fit_rows])
        scores.append(tl.accuracy(y.iloc[held_out], model.predict(X.iloc[held_out])))
    return np.mean(scores)
    # END SOLUTION


tl.check("cv_accuracy", cv_accuracy)

# %% [markdown]
# `tl.tune` does this for every candidate in a **grid**. For classes it scores by AUC. We tune
# `cp`, which is lesson 3's price per leaf, $\alpha$, as a share of the errors that the root makes, and
# leave three mild stopping rules fixed.

# %%
tree = tl.TreeClassifier(max_depth=6, min_samples_split=20, min_samples_leaf=7)
cp_grid = {"cp": 2.0 ** np.arange(-5, 1)}
tuned = {"tree": tl.tune(tree, cp_grid, X, y, folds)}
tuned["tree"].results.round(5)

# %%
tuned["tree"].plot()

# %% [markdown]
# The winner is `cp = 0.03125`. At `cp = 1` the tree is
# pruned to its root, and an AUC of 0.5 is a guess. The four smallest values are well within a
# standard error of each other.
#
# ### Question: are we done?
#
# **Predict.** Look at where the winner lies. What is the best next step?
#
# OPTIONS grid_edge

# %%
# BEGIN SOLUTION: answer = ...
answer = "b"
# END SOLUTION
tl.check("grid_edge", answer)

# %%
tuned["tree"] = tl.tune(tree, {"cp": 2.0 ** np.arange(-10, 1)}, X, y, folds)
tuned["tree"]

# %% [markdown]
# A better value lay just outside the grid, and we could not have known without looking. Smaller values still
# do no better, so we keep this winner.
#
# ### Exercise: choose, refit, test
#
# Put the workflow together for `tl.TreeClassifier(max_depth=depth)`. Of the list `depths`, take the
# one with the best `cv_accuracy` (the first, if several tie). Fit it to all of `X` and `y`. Return
# the pair `(depth, test accuracy)`.


# %%
def tune_then_test(depths, X, y, folds, X_test, y_test):
    """The chosen depth, and an honest estimate of its accuracy."""
    # BEGIN SOLUTION
    scores = [cv_accuracy(tl.TreeClassifier(max_depth=depth), X, y, folds) for depth in depths]
    depth = depths[np.argmax(scores)]
    model = tl.TreeClassifier(max_depth=depth).fit(X, y)
    return depth, tl.accuracy(y_test, model.predict(X_test))
    # END SOLUTION


tl.check("tune_then_test", tune_then_test)

# %% [markdown]
# ## 9.4 Tuning the ensembles
#
# The same call tunes the other three, on the same folds. Bagging tunes the size of its leaves, the
# forest the number of predictors drawn, and boosting $B$ and $\lambda$. (For bagging or a forest,
# `folds="oob"` needs only one fit for each candidate. We keep the folds, so that the scores compare.)

# %%
steps = {"n_estimators": [3, 10, 30, 100], "learning_rate": [0.03, 0.1, 0.3, 1]}
searches = {
    "bagging": (tl.BaggingClassifier(n_estimators=100), {"min_samples_leaf": [1, 3, 10]}),
    "forest": (tl.ForestClassifier(n_estimators=100), {"max_features": [1, 2, 3, 4]}),
    "boosting": (tl.BoostingClassifier(max_depth=2), steps),
}
for name, (model, grid) in searches.items():
    tuned[name] = tl.tune(model, grid, X, y, folds)
for name, result in tuned.items():
    print(f"{name:9} CV AUC {result.best_score:.3f} with {result.best_params}")

# %% [markdown]
# Many candidates all but tie, so with other folds or another seed the winning settings would change.
# The scores are far steadier than the settings.
#
# ## 9.5 A rough grid, then a fine one
#
# A good $\lambda$ might be 0.01 or 1, and a grid fine enough for all of that range would be huge. So
# search twice: first roughly, in steps of a factor of three or so, and then finely around the best
# cell. On any result of `tl.tune`, `.refine()` does the second stage.
#
# The species are too easy to show this well, so the explorer goes back to predicting mass. Each
# cell holds a cross-validated RMSE, and the brighter the cell, the better.
#
# **Predict.** On a map of $B$ against $\lambda$, will the good cells form a spot, a row or a
# diagonal?

# %%
tl.explore.tuning()

# %% [markdown]
# **Things to try**
#
# - Press **Zoom on the best**. Compare what the fine grid gains with the standard error.
# - Click the cell at the bottom right. The fine grid reaches past the edge of the rough one.
# - Press **Test the winner**, then zoom somewhere else and test again. If you now report the better
#   of the two test scores, what have the test rows become?
#
# **Goal.** Find a cell with at most 5 trees whose cross-validated RMSE is under 385 g.
#
# The good cells form a diagonal valley, along which $B \times \lambda$ is about constant. Finding the
# valley is worth hundreds of grams; finding its lowest point is worth less than a standard error.
#
# ## 9.6 Test once
#
# Every choice is made, so we may unlock the test rows. `tl.compare` refits each winner to all the
# training rows and scores it. It adds two baselines. *Constant* always names the commonest species.
# *Linear* is logistic regression, which gives each species a score that is linear in the measurements,
# and turns the scores into probabilities. Its borders between species are straight.
#
# **Predict.** Where will the linear model come, against our four?

# %%
winners = {name: result.best_model for name, result in tuned.items()}
table = tl.compare(winners, X, y, X_test, y_test)
wrong = ((1 - table["accuracy"]) * len(test)).round().astype(int)
table[["accuracy", "roc_auc"]].assign(wrong=wrong).round(3)

# %% [markdown]
# Each ensemble gets 85 of the 86 penguins right, and the tree 83. The linear model gets them all: the
# species are separated by nearly straight borders, which trees can only approach in steps.

# %% [markdown]
# ## 9.7 What 86 penguins can tell
#
# ### Question: 0.988 against 0.965
#
# What does the table show about the accuracy of the forest and the tree on penguins in general?
#
# OPTIONS two_penguins

# %%
# BEGIN SOLUTION: answer = ...
answer = "d"
# END SOLUTION
tl.check("two_penguins", answer)

# %% [markdown]
# ### Exercise: an interval for accuracy
#
# A test accuracy is a proportion $p$ of $n$ rows. The familiar $p \pm 1.96 \sqrt{p(1-p)/n}$ fails near
# 1: at $p = 1$ it claims certainty. **Wilson's** 95% interval does not. With $w = 1.96^2 / n$, it is
#
# $$\frac{p + w/2}{1 + w} \;\pm\; \frac{\sqrt{w\,p\,(1 - p) + w^2/4}}{1 + w}.$$
#
# Given the number of `correct` rows out of `n`, return the pair `(low, high)`.


# %%
def accuracy_interval(correct, n):
    """Wilson's 95% interval for the true accuracy."""
    # BEGIN SOLUTION
    p, w = correct / n, 1.96**2 / n
    reach = np.sqrt(w * p * (1 - p) + w**2 / 4)
    return (p + w / 2 - reach) / (1 + w), (p + w / 2 + reach) / (1 + w)
    # END SOLUTION


tl.check("accuracy_interval", accuracy_interval)

# %%
tl.plot_comparison(table.loc[[*winners, "linear"]])

# %% [markdown]
# The tree's interval for accuracy overlaps all the others. (Those for AUC come from resampling the
# test rows, and are too narrow where there are hardly any mistakes to resample.) Overlap is only a
# rough guide, as the models share their test rows. A more direct check is to split again and see
# whether the ranking holds. The explorer does so with fixed, sensible settings, and 50 trees in the
# bag.

# %%
tl.explore.compare()

# %% [markdown]
# **Things to try**
#
# - Press **New split** a few times, then **Ten more splits**. How often is there an outright winner?
# - Score by AUC, which looks at the probabilities. Do ties become rarer?
# - Let the linear model compete.
#
# **Goal.** By accuracy, find a split that boosting wins outright, and another on which the single tree
# ties for first place. Either could have been the one in your report.
#
# Over many splits the single tree does fall behind. The ensembles mostly tie by accuracy. By AUC,
# the forest and boosting take turns to win. The splits reuse the same 342 penguins, though, so a
# hundred of them are not a hundred fresh samples.
#
# ## 9.8 What did we give up?
#
# Here is the whole of the tuned tree. A field worker could use it with a ruler.

# %%
winners["tree"].plot(height=290)

# %% [markdown]
# The forest got two more penguins right, and takes a hundred deep trees to write down. This
# is dangerous territory: models that nobody can read, with many settings, chosen by software
# whose defaults we may never see. Our own first grid stopped too soon, and only a look at it told us.
#
# Against that stands Alfred North Whitehead, who argued in 1911 that thinking about everything we do
# is no virtue:
#
# > Civilization advances by extending the number of important operations which we can perform
# > without thinking about them.
#
# ### Question: your recommendation
#
# A research station wants to identify species from these measurements. Which model would you give
# them, and why? Which steps of this lesson would you let software do without thought, and which not?

# %%
# BEGIN SOLUTION: recommendation = """..."""
recommendation = """With a computer to hand, logistic regression: it was at least as accurate as any
ensemble, and can be read. Without one, the tree, whose accuracy is probably between 0.90 and 0.99.
Software can run the folds and the search. A person must decide how to split, what to score, and
whether the grid was wide enough."""
# END SOLUTION
tl.check("which_model", recommendation)

# %% [markdown]
# ## Recap
#
# - Split first. Preparation and tuning use the training rows only, and the test rows are used once.
# - Search roughly on a log scale, then finely. A winner on the edge calls for a wider grid.
# - A test score is an estimate. With 86 rows, a gap of two penguins settles little.
# - Always include a simple baseline.

# %%
tl.progress()

# %% [markdown]
# Next: [10. Your own data](10_your_data.ipynb)
#
# *After Joshua Loftus, "Tree methods and model averaging" (ml4ds, CC BY). Data: Palmer penguins
# (Gorman, Horst and Hill, CC0).*
