# %% [markdown]
# # 6. Bagging
#
# A large tree can follow almost any pattern, but it follows the noise too. Pruning answered that
# by making the tree smaller. Here is the opposite answer: let it overfit, grow many more like it,
# and average them.
#
# This is the first of three ways to build an **ensemble**, one model made of many. Bagging resamples
# the rows, a random forest (lesson 7) also drops predictors, and boosting (lesson 8) fits residuals.
# All three give up a model that you can read for one that predicts better.
#
# **By the end you can**
#
# - measure a model's variance on real data;
# - write bagging yourself, from the bootstrap to the vote;
# - estimate test error from out-of-bag rows, and say when that estimate misleads;
# - tell which models gain from bagging and which do not.
#
# The core takes about 45 minutes, and the optional parts 10 more.

# %%
import numpy as np
import pandas as pd

import treelab as tl

# %% [markdown]
# ## 6.1 Other rows, another model
#
# A model's **variance** is how much its predictions would change if we had happened to collect
# other training rows. We can get a look at it by dealing the penguins into two random halves and
# fitting the same model to each.
#
# ### Question: two halves
#
# **Predict.** We fit a full tree and a linear model to each half, to predict mass from flipper and
# bill length. Compared with the two linear models, the two trees will disagree
#
# OPTIONS two_halves

# %%
# BEGIN SOLUTION: answer = ...
answer = "c"
# END SOLUTION
tl.check("two_halves", answer)

# %%
penguins = tl.datasets.penguins().dropna()
two, mass = ["flipper_length_mm", "bill_length_mm"], "body_mass_g"
halves = tl.split(penguins, test_size=0.5, random_state=0)

first, second = (tl.TreeRegressor().fit(half[two], half[mass]) for half in halves)
trees = {"A tree from one half": first, "A tree from the other": second}
tl.plot_surface(trees, penguins[two], penguins[mass])

# %%
for kind in (tl.TreeRegressor, tl.LinearRegressor):
    one, other = (kind().fit(half[two], half[mass]).predict(penguins) for half in halves)
    print(f"{kind.__name__}: the two fits differ by {tl.rmse(one, other):.0f} g (root mean square)")

# %% [markdown]
# The dots are all the penguins, coloured by their true mass. Both maps say that long flippers go with
# heavy birds, and they agree on little else: the stripes and patches are accidents of the sample. A
# full tree has low bias, since it is about right on average, and high variance.
#
# That suggests a cure. If we had many training sets, we could fit a tree to each and average them:
# the trend would stay and the accidents would cancel.
#
# ## 6.2 The bootstrap
#
# We have only one training set, so we imitate having more. A **bootstrap resample** is $n$ rows
# drawn from our $n$ rows *with replacement*. From the rows `0 1 2 3 4` we might draw `3 0 3 4 0`:
# two rows come twice, and two not at all.
#
# ### Exercise: draw a resample
#
# Return the positions of one resample: an array of `n` whole numbers, each from 0 to `n - 1`. Take
# your randomness from `rng`, a numpy generator such as `np.random.default_rng(0)`.


# %%
def bootstrap_rows(n, rng):
    """The positions of the rows in one bootstrap resample of n rows."""
    # BEGIN SOLUTION
    return rng.choice(n, size=n, replace=True)
    # END SOLUTION


tl.check("bootstrap_rows", bootstrap_rows)

# %% [markdown]
# Here is the classification tree of lesson 4, grown on each of four resamples. The highlighted
# path follows that lesson's marked penguin, an Adelie with a 190 mm flipper and a 42 mm bill.

# %%
measured = tl.datasets.penguins().drop(columns=["island", "sex", "year"]).dropna()
sizes, species = measured.drop(columns="species"), measured["species"]
penguin = sizes.iloc[[8]]

four = tl.BaggingClassifier(n_estimators=4, min_samples_leaf=42, random_state=0).fit(sizes, species)
tl.plot_trees(four.trees_, row=penguin)

# %%
opinions = pd.DataFrame(four.member_predictions(penguin)[:, 0], [1, 2, 3, 4], four.classes_)
opinions.loc["average"] = opinions.mean()
opinions.round(3)

# %% [markdown]
# All four open with the flipper, but their cutoffs shift and their later questions differ. So our
# penguin shares its leaf with different birds each time, and its probability of being an Adelie
# runs from 0.91 to 1.
#
# ## 6.3 Aggregating
#
# **Bagging** is short for **b**ootstrap **agg**regat**ing**, and those are its two steps.
#
# 1. For $b = 1, \dots, B$, draw a resample and fit a model $\hat f^{*b}$ to it.
# 2. Average the models, as in the last row of that table:
#
# $$\hat f_\text{bag}(x) = \frac{1}{B} \sum_{b=1}^B \hat f^{*b}(x)$$
#
# **Predict.** A tree of depth 2 with one predictor is a staircase with four levels. Sketch the
# average of 200 such trees before you look.

# %%
flipper = penguins[["flipper_length_mm"]]
stairs = tl.BaggingRegressor(n_estimators=200, max_depth=2, random_state=0)
stairs.fit(flipper, penguins[mass])
tl.plot_fit({"the average of 200": stairs}, flipper, penguins[mass], members=40)

# %% [markdown]
# Each tree puts its steps in a different place, so the average climbs by many small steps where a
# single tree takes three large ones. Averaging **smooths**. But look at the two ends, where the trees
# are flat, and so is their average. It cannot mend a fault that the trees share.
#
# ### Exercise: grow a bag
#
# Fit `B` full trees, each a new `tl.TreeRegressor()` on its own resample of the DataFrame `X` and
# the Series `y`. Return two lists of length `B`: the fitted trees, and the positions that each was
# given. `X.iloc[rows]` picks rows by position.


# %%
def grow_bag(X, y, B, rng):
    """B full trees, and the bootstrap rows behind each: (trees, samples)."""
    trees, samples = [], []
    # BEGIN SOLUTION
    for _ in range(B):
        rows = bootstrap_rows(len(y), rng)
        trees.append(tl.TreeRegressor().fit(X.iloc[rows], y.iloc[rows]))
        samples.append(rows)
    # END SOLUTION
    return trees, samples


tl.check("grow_bag", grow_bag)

# %% [markdown]
# ### Exercise: average it
#
# Given a list of fitted trees, return $\hat f_\text{bag}$ for each row of `X`, as an array.


# %%
def bag_predict(trees, X):
    """The mean of the trees' predictions, for each row of X."""
    # BEGIN SOLUTION
    return sum(tree.predict(X) for tree in trees) / len(trees)
    # END SOLUTION


tl.check("bag_predict", bag_predict)

# %% [markdown]
# ### Exercise: take a vote (optional)
#
# Labels cannot be averaged, so for classes the trees vote. `votes` is an array of labels with a row
# for each tree and a column for each case. Return a list of the commonest label in each column. You
# may break ties as you like.


# %%
def majority_vote(votes):
    """For each column of votes, the label that the most trees chose."""
    # BEGIN SOLUTION
    winners = []
    for column in votes.T:
        labels, counts = np.unique(column, return_counts=True)
        winners.append(labels[counts.argmax()])
    return winners
    # END SOLUTION


tl.check("majority_vote", majority_vote)

# %% [markdown]
# ### Question: hard and soft votes
#
# Counting the trees' labels is a **hard** vote. A **soft** vote averages the trees' probabilities and
# then takes the largest; it is treelab's default, and `voting="hard"` gives the other. Three trees
# choosing between Adelie and Chinstrap give Adelie the probabilities 0.6, 0.6 and 0. Who wins?
#
# OPTIONS hard_or_soft

# %%
# BEGIN SOLUTION: answer = ...
answer = "b"
# END SOLUTION
tl.check("hard_or_soft", answer)

# %% [markdown]
# ## 6.4 Does it help?
#
# We hold out a quarter of the penguins and predict mass from all the other columns. One full tree
# sets the mark to beat.

# %%
train, test = tl.split(penguins, random_state=3)
X_train, y_train = train.drop(columns=mass), train[mass]
X_test, y_test = test.drop(columns=mass), test[mass]

tree = tl.TreeRegressor().fit(X_train, y_train)
print(f"One full tree: test RMSE {tl.rmse(y_test, tree.predict(X_test)):.0f} g")

# %% [markdown]
# ### Exercise: your own bagging
#
# Use your functions to grow 30 trees on the training rows and predict the test rows. Print your
# test RMSE, too.

# %%
rng = np.random.default_rng(0)
# BEGIN SOLUTION: predicted = ...
trees, samples = grow_bag(X_train, y_train, 30, rng)
predicted = bag_predict(trees, X_test)
print(f"My bag: test RMSE {tl.rmse(y_test, predicted):.0f} g")
# END SOLUTION
tl.check("own_bag", predicted)

# %% [markdown]
# One split can be lucky. Here are the test RMSEs, in grams, on five of them, with treelab's own
# `BaggingRegressor` and two simpler rivals.

# %%
models = {
    "full tree": tl.TreeRegressor(),
    "6-leaf tree": tl.TreeRegressor(max_leaf_nodes=6),
    "100 bagged trees": tl.BaggingRegressor(n_estimators=100, random_state=0),
    "linear": tl.LinearRegressor(),
}
scores = pd.DataFrame(columns=list(models), dtype=float)
for seed in range(5):
    seen, unseen = tl.split(penguins, random_state=seed)
    fits = [model.fit(seen.drop(columns=mass), seen[mass]) for model in models.values()]
    scores.loc[f"split {seed}"] = [tl.rmse(unseen[mass], fit.predict(unseen)) for fit in fits]
scores.loc["mean"] = scores.mean()
scores.round().astype(int)

# %% [markdown]
# Bagging takes about a quarter off the full tree's error, and on average it edges past the small
# tree, although we never had to choose a size. It has a price: nobody can read a hundred trees. And
# the linear model does better still, because a penguin's mass is close to a linear function of
# these columns.
#
# ## 6.5 Out of bag
#
# Every resample misses some rows. They are **out of bag** (OOB) for that tree, and can serve as
# its test set.
#
# ### Exercise: the chance of being left out
#
# A resample of $n = 5$ rows takes five independent draws. What is the probability that a given row
# is never drawn? Two decimal places will do.

# %%
# BEGIN SOLUTION: chance = ...
chance = (4 / 5) ** 5
# END SOLUTION
tl.check("left_out_chance", chance)

# %% [markdown]
# As $n$ grows, that probability rises to $1/e \approx 0.368$. We can check: `in_bag_` counts how
# often each row was drawn for each tree.

# %%
bag = tl.BaggingRegressor(n_estimators=300, random_state=1).fit(X_train, y_train)
print(f"Share of rows left out: {(bag.in_bag_ == 0).mean():.3f}")

# %% [markdown]
# So each row is a stranger to more than a third of the trees. Average *only those trees* and you
# have its **out-of-bag prediction**, made without any sight of its outcome.
#
# ### Exercise: out-of-bag predictions
#
# `predictions[b, i]` is what tree `b` predicts for training row `i`, and `samples[b]` lists the
# rows that tree `b` was grown on, as from `grow_bag`. Return each row's out-of-bag prediction, or
# `np.nan` for a row that is in every sample.


# %%
def oob_predict(predictions, samples):
    """For each row, the mean prediction of the trees whose sample does not hold it."""
    B, n = predictions.shape
    # BEGIN SOLUTION
    result = []
    for i in range(n):
        fair = [predictions[b, i] for b in range(B) if i not in samples[b]]
        result.append(np.mean(fair) if fair else np.nan)
    return result
    # END SOLUTION


tl.check("oob_predict", oob_predict)

# %% [markdown]
# The error of those predictions is the **OOB error**. It does the job of cross-validation without
# fitting anything more, and `tl.tune(…, folds="oob")` chooses settings by it.

# %%
print(f"training RMSE   {tl.rmse(y_train, bag.predict(X_train)):.0f} g")
print(f"out-of-bag RMSE {tl.rmse(y_train, bag.oob_prediction_):.0f} g")
print(f"test RMSE       {tl.rmse(y_test, bag.predict(X_test)):.0f} g")
bag.plot(X_test, y_test, rmse=True).update_yaxes(title_text="RMSE (g)")

# %% [markdown]
# Both curves drop and then level off: more trees only steady the average. The training error is far
# too hopeful, while the OOB error is close to the test error. On another split the two can be 50 g
# apart, as 84 test rows are few, but on average they agree. With a small $B$ the OOB error is
# erratic and tends to be gloomy, because each row is judged by only a third of the trees.
#
# ## 6.6 Inside the bag
#
# The explorer bags full trees that tell the species from two measurements. A fainter region is a
# closer vote. **Click a penguin** on the map, and the squares show each tree's vote on it. Solid
# squares are the trees that never saw that penguin.

# %%
tl.explore.bagging()

# %% [markdown]
# **Things to try**
#
# - Set B to 1 and press **Play**. Watch the hard edges blur. What do the errors do after a hundred trees?
# - Tick **Show tree B alone** and move B, to meet the members one at a time. Solid points are out
#   of that tree's bag: look for them on the wrong side of a boundary.
# - Press **New split** a few times. Which moves more, the OOB error or the test error?
# - In a new cell, bag a number instead: `tl.explore.bagging(penguins[two], penguins[mass])`. What
#   becomes of the stripes and patches of section 6.1 as $B$ grows?
#
# **Goal.** With B = 1,000, find a penguin whose species gets between 40% and 60% of the votes from
# the trees that never saw it.
#
# ### Question: read the votes
#
# Press **Reset** and set B to 1,000. The ringed penguin's species wins the whole vote, yet gets
# under a fifth of the solid squares. Explain why, and say which result tells you how the bag would
# treat a new penguin like this one.

# %%
# BEGIN SOLUTION: reading = """..."""
reading = """A full tree gets its own rows right, and about 63% of the trees were grown on this
penguin, so they carry the vote. The others go by its neighbours, mostly of other species.
A new penguin is new to every tree, so the out-of-bag votes are the honest ones."""
# END SOLUTION
tl.check("reading_votes", reading)

# %% [markdown]
# ## 6.7 Rows that come in groups
#
# The concrete data give the strength of 1,030 specimens, but of only 427 mixes: a mix was often
# tested at several ages. An engineer wants predictions for *new* mixes, so we split by mix.
#
# ### Question: new mixes
#
# **Predict.** Compared with the test error on new mixes, the OOB error will be
#
# OPTIONS oob_with_groups

# %%
# BEGIN SOLUTION: answer = ...
answer = "a"
# END SOLUTION
tl.check("oob_with_groups", answer)

# %%
concrete, strength = tl.datasets.concrete(), "compressive_strength"
mix = list(concrete.columns.drop(["age", strength]))

for seed in range(3):
    old, new = tl.split(concrete, groups=mix, random_state=seed)
    model = tl.BaggingRegressor(random_state=0).fit(old.drop(columns=strength), old[strength])
    oob, on_new = model.oob_error_**0.5, tl.rmse(new[strength], model.predict(new))
    print(f"split {seed}: RMSE {oob:.1f} MPa out of bag, {on_new:.1f} MPa on new mixes")

# %% [markdown]
# The OOB error is too low every time. The bootstrap leaves out *rows*, and a left-out row usually
# has a sibling in the bag. The same trap waits in repeated visits by one patient, or hours of one
# day. When rows come in groups, hold out whole groups, with `tl.split` or `tl.kfold` and `groups=`.
#
# ## 6.8 Bagging other models (optional)
#
# Nothing in the recipe mentions trees. Let us bag least squares, on the resamples of our first 50
# trees.
#
# ### Question: bagging a linear model
#
# **Predict.** Compared with one linear model, the average of 50 will predict
#
# OPTIONS bagging_a_line

# %%
# BEGIN SOLUTION: answer = ...
answer = "c"
# END SOLUTION
tl.check("bagging_a_line", answer)

# %%
lines = pd.DataFrame()
for b, counts in enumerate(bag.in_bag_[:50]):
    rows = X_train.index.repeat(counts)
    lines[b] = tl.LinearRegressor().fit(X_train.loc[rows], y_train.loc[rows]).predict(X_test)

single, bagged = tl.LinearRegressor().fit(X_train, y_train).predict(X_test), lines.mean(axis=1)
print(f"test RMSE: one fit {tl.rmse(y_test, single):.0f} g", end=", ")
print(f"bagged {tl.rmse(y_test, bagged.to_numpy()):.0f} g")

# %% [markdown]
# Bagging reduces variance and leaves bias much as it was. It pays for flexible, jumpy models, which
# is why we bag full trees and do not prune them first.
#
# ## Recap
#
# - A full tree has low bias and high variance.
# - Bagging fits a model to each of $B$ bootstrap resamples, then averages or votes. That smooths.
# - A larger $B$ costs time, but the error settles instead of rising.
# - Each tree misses about $1/e$ of the rows, which gives an estimate of test error for free, so
#   long as the rows are independent.

# %%
tl.progress()

# %% [markdown]
# Next: [7. Random forests](07_random_forests.ipynb), where we make the trees disagree on purpose.
#
# *After Joshua Loftus, "Tree methods and model averaging" (ml4ds, CC BY). Data: Palmer penguins
# (Gorman, Horst and Hill, CC0) and concrete (I-Cheng Yeh, CC BY 4.0).*
