# %% [markdown]
# # 7. Random forests
#
# Asking a thousand people is little use if they all read the same newspaper. Bagged trees share
# most of their rows and all of their predictors, so they make many of the same mistakes. A random
# forest makes each tree a little worse in order to make the trees less alike.
#
# **By the end you can**
#
# - explain why correlation limits what averaging can do;
# - write a random forest yourself;
# - choose how many predictors to draw, and how many trees to grow;
# - measure a predictor's importance in two ways, and say what each can get wrong.
#
# The core takes about 50 minutes, and the optional parts 20 more.

# %%
import numpy as np
import pandas as pd

import treelab as tl

# %% [markdown]
# ## 7.1 The limit of averaging
#
# Fix one point $x$, and think of each tree's prediction there as a random variable: it would change
# with the training set and with the resample. The **covariance** of two predictions is the
# mean product of their departures from their own means. It is positive if they tend to be too high
# together, and 0 if they are independent. Divided by their two standard deviations, it is their
# **correlation**. The variance of a sum has a term for each tree and a
# term for each ordered pair:
#
# $$\text{Var}\Big(\sum_{b=1}^B \hat f^{*b}\Big) = \sum_{b=1}^B \text{Var}\big(\hat f^{*b}\big) + \sum_{b=1}^B \sum_{b' \neq b} \text{Cov}\big(\hat f^{*b}, \hat f^{*b'}\big)$$
#
# We predict with the *average*, and dividing a quantity by $B$ divides its variance by $B^2$.
#
# ### Exercise: the variance of an average (optional)
#
# `cov` is a $B \times B$ array with the trees' variances on its diagonal and their covariances off
# it. Return the variance of the average of the $B$ predictions.


# %%
def variance_of_average(cov):
    """The variance of the mean of B predictions that have this covariance matrix."""
    # BEGIN SOLUTION
    B = len(cov)
    return cov.sum() / B**2
    # END SOLUTION


tl.check("variance_of_average", variance_of_average)

# %% [markdown]
# ### Exercise: a thousand trees
#
# Our trees all come from one recipe, so each has the same variance $\sigma^2$ and each pair the same
# correlation $\rho$. There are $B$ variances and $B(B-1)$ covariances of $\rho\sigma^2$, which gives
#
# $$\text{Var}\big(\hat f_\text{bag}\big) = \rho\sigma^2 + \frac{1-\rho}{B}\,\sigma^2$$
#
# One tree has variance 100, and two trees have correlation 0.4. What is the variance of the average
# of 1,000?

# %%
# BEGIN SOLUTION: variance = ...
variance = 0.4 * 100 + 0.6 * 100 / 1000
# END SOLUTION
tl.check("variance_floor", variance)

# %%
B = np.arange(1, 1001)
curves = {f"ρ = {rho}": rho + (1 - rho) / B for rho in (0.6, 0.3, 0.1, 0)}
tl.plot_lines(curves, x=B, x_title="trees, B", y_title="variance, as a share of σ²", log_x=True)

# %% [markdown]
# More trees remove the second term and never touch the first. Each curve lands on a floor of
# $\rho\sigma^2$, and the way to lower the floor is to make the trees less alike.
#
# ## 7.2 Drawing predictors
#
# Bagged trees are alike because greedy search keeps finding the same strong predictor. A **random
# forest** is bagging with one change: **each split may use only $m$ of the $p$ predictors, drawn at
# random**. The usual $m$ is $\sqrt p$ for classes and $p/3$ for numbers, and $m = p$ is bagging.
#
# **Predict.** The four bagged trees of the last lesson all opened with flipper length. Now we draw
# 2 of the 4 predictors. In what share of trees can the flipper come first, at most?

# %%
measured = tl.datasets.penguins().drop(columns=["island", "sex", "year"]).dropna()
sizes, species = measured.drop(columns="species"), measured["species"]
penguin = sizes.iloc[[8]]

forest = tl.ForestClassifier(n_estimators=200, max_features=2, min_samples_leaf=42, random_state=0)
four = forest.fit(sizes, species).first(4)
tl.plot_trees(four.trees_, row=penguin)

# %%
opinions = pd.DataFrame(four.member_predictions(penguin)[:, 0], [1, 2, 3, 4], four.classes_)
opinions.loc["average"] = opinions.mean()
opinions.round(3)

# %% [markdown]
# The resamples are those of the last lesson, but now the trees open with three different
# predictors, and their opinions of our penguin are more spread out. Over 200 trees, here is how
# often each predictor comes first.

# %%
bag = tl.BaggingClassifier(n_estimators=200, min_samples_leaf=42, random_state=0)
openings = {
    name: pd.Series([tree.node_list_[0].split.column for tree in model.trees_]).value_counts()
    for name, model in {"bagging": bag.fit(sizes, species), "forest": forest}.items()
}
pd.DataFrame(openings, index=sizes.columns).fillna(0).astype(int)

# %% [markdown]
# The flipper is on offer only half the time, so the others get their turn. Neural networks use a
# similar trick, **dropout**: silence a random set of units at each step of training, so that the
# network cannot lean on any one of them.
#
# One could draw the predictors just *once for each tree*. That is a near relation, the **random
# subspace method**, which treelab offers as `draw="tree"`. Forests draw afresh *at every split*, so
# a predictor that misses one turn can still be used lower down. We race the two in section 7.4.
#
# ### Exercise: draw the predictors
#
# Return a list or array of `m` different names from the list `names`, chosen at random with the
# numpy generator `rng`.


# %%
def draw_predictors(names, m, rng):
    """m different names, at random."""
    # BEGIN SOLUTION
    return list(rng.choice(names, size=m, replace=False))
    # END SOLUTION


tl.check("draw_predictors", draw_predictors)

# %% [markdown]
# ## 7.3 A forest of your own
#
# You wrote the search for a split in lesson 1, so here it is ready-made. We will work on Friedman's
# simulated data, in which ten predictors are uniform on 0 to 1 and only five of them matter:
#
# $$y = 10 \sin(\pi x_1 x_2) + 20 (x_3 - \tfrac12)^2 + 10 x_4 + 5 x_5 + \text{noise}$$


# %%
def best_split(X, y):
    """The best (predictor, cutoff, gain) among the columns of X, or (None, None, 0)."""
    root, *children = tl.TreeRegressor(max_depth=1).fit(X, y).node_list_
    if not children:
        return None, None, 0
    gain = root.impurity - sum(child.impurity for child in children)
    return root.split.column, root.split.threshold, gain


train, test = tl.datasets.friedman(200, random_state=0), tl.datasets.friedman(200, random_state=1)
X_train, y_train = train.drop(columns="y"), train["y"]
X_test, y_test = test.drop(columns="y"), test["y"]

for offered in (["x1", "x4", "x7"], ["x1", "x6", "x7"]):
    predictor, cutoff, gain = best_split(X_train[offered], y_train)
    print(
        f"Offered {', '.join(offered)}, it asks if {predictor} < {cutoff:.2f}, and gains {gain:,.0f}"
    )

# %% [markdown]
# ### Exercise: one random tree
#
# As in lesson 1, a tree is either a leaf, which is just the mean of its `y`, or a dict such as
#
# ```python
# {"predictor": "x4", "cutoff": 0.5, "left": 11.2, "right": 17.0}
# ```
#
# in which `"left"` is the tree for the rows below the cutoff and `"right"` the tree for the rest.
# Below is lesson 1's `grow_tree`, awaiting one change: at each node, show `best_split` only `m` columns
# of the DataFrame `X`, freshly drawn. Each side then grows a random tree of its own, from all the columns.


# %%
def random_tree(X, y, m, depth, rng):
    """A tree in which every split is the best among m predictors drawn at random."""
    if depth == 0:
        return y.mean()
    # BEGIN SOLUTION: predictor, cutoff, gain = ...
    drawn = draw_predictors(list(X.columns), m, rng)
    predictor, cutoff, gain = best_split(X[drawn], y)
    # END SOLUTION
    if gain == 0:
        return y.mean()
    left = X[predictor] < cutoff
    # BEGIN SOLUTION: left_tree, right_tree = ..., ...
    left_tree = random_tree(X[left], y[left], m, depth - 1, rng)
    right_tree = random_tree(X[~left], y[~left], m, depth - 1, rng)
    # END SOLUTION
    return {"predictor": predictor, "cutoff": cutoff, "left": left_tree, "right": right_tree}


tl.check("random_tree", random_tree)

# %% [markdown]
# ### Exercise: many of them
#
# Return a list of `B` random trees, each grown on its own bootstrap resample of the rows.


# %%
def grow_forest(X, y, B, m, depth, rng):
    """A list of B random trees, each from its own resample."""
    # BEGIN SOLUTION
    trees = []
    for _ in range(B):
        rows = rng.choice(len(y), size=len(y))
        trees.append(random_tree(X.iloc[rows], y.iloc[rows], m, depth, rng))
    return trees
    # END SOLUTION


tl.check("grow_forest", grow_forest)

# %% [markdown]
# ### Exercise: predict
#
# Send each row of the DataFrame `X` down every tree, and return a list or array with the mean of
# the leaves that each row reaches. `predict_row` does this for one tree and one row, and
# `X.to_dict("records")` lists the rows as dicts.


# %%
def predict_row(tree, row):
    while isinstance(tree, dict):
        tree = tree["left"] if row[tree["predictor"]] < tree["cutoff"] else tree["right"]
    return tree


def forest_predict(trees, X):
    """For each row of X, the mean of the trees' predictions."""
    # BEGIN SOLUTION
    return [np.mean([predict_row(tree, row) for tree in trees]) for row in X.to_dict("records")]
    # END SOLUTION


tl.check("forest_predict", forest_predict)

# %% [markdown]
# ### Exercise: your own forest
#
# Grow 20 trees of depth 4 on the training rows, with `m = 5`, and predict the test rows. The cell
# prints the score of a single tree for you to beat. (Real forests grow their trees in full. We stop
# early to keep your code quick.)

# %%
tree = tl.TreeRegressor(max_depth=4).fit(X_train, y_train)
print(f"One tree: test RMSE {tl.rmse(y_test, tree.predict(X_test)):.2f}")

rng = np.random.default_rng(0)
# BEGIN SOLUTION: predicted = ...
predicted = forest_predict(grow_forest(X_train, y_train, B=20, m=5, depth=4, rng=rng), X_test)
print(f"My forest: test RMSE {tl.rmse(y_test, predicted):.2f}")
# END SOLUTION
tl.check("own_forest", predicted)

# %% [markdown]
# ## 7.4 Forest against bagging
#
# The spam data have 57 measures, mostly word frequencies, for 4,210 emails, so the usual $m$ is 7.
# We train on about 500, which is quick and leaves plenty for a precise test.
#
# **Predict.** Rank these three: bagging, 7 predictors drawn at every split, and 7 drawn once per
# tree.

# %%
known, new = tl.split(tl.datasets.spam(), strata="type", test_size=0.88, random_state=1)
rivals = {
    "7 at every split": tl.ForestClassifier(max_features=7, random_state=0),
    "7 once per tree": tl.ForestClassifier(max_features=7, draw="tree", random_state=0),
    "bagging": tl.BaggingClassifier(random_state=0),
}
errors = pd.DataFrame(index=range(1, 101))
for name, model in rivals.items():
    model.fit(known.drop(columns="type"), known["type"])
    errors[name] = [100 * np.mean(said != new["type"]) for said in model.staged_predict(new)]
    print(f"{name}: {errors.loc[100, name]:.1f}% of test emails wrong")
tl.plot_lines(errors, x_title="trees, B", y_title="test error (%)", log_x=True)

# %% [markdown]
# The forest starts behind bagging, as its single trees are worse, and overtakes it as their
# mistakes cancel. Drawing once per tree comes last: a tree that is stuck with seven words is too
# weak. Drawing pays here because many predictors each know something.
#
# ### Question: a perfect score

# %%
accuracy = rivals["7 at every split"].score(known, known["type"])
print(f"The forest's accuracy on its training emails is {accuracy:.1%}")

# %% [markdown]
# What should you conclude from that training accuracy?
#
# OPTIONS perfect_on_training

# %%
# BEGIN SOLUTION: answer = ...
answer = "d"
# END SOLUTION
tl.check("perfect_on_training", answer)

# %% [markdown]
# ### Question: ten thousand trees
#
# If we went on from 100 trees to 10,000, the forest's test error would
#
# OPTIONS more_forest_trees

# %%
# BEGIN SOLUTION: answer = ...
answer = "a"
# END SOLUTION
tl.check("more_forest_trees", answer)

# %% [markdown]
# ### Measuring ρ
#
# Does drawing really lower the $\rho$ of section 7.1? That is a correlation *over training sets, at a
# fixed point*, so we need many training sets. There are enough spare emails for eight, with none shared.
# We grow 10 trees on each, see how their predictions for one email vary together from set to set, and
# pool that over the emails.


# %%
def measure(fits):
    """`fits` holds predictions: training sets × trees × points."""
    cov = np.mean([np.cov(at_one_point) for at_one_point in np.transpose(fits)], axis=0)
    variance, shared = cov.diagonal().mean(), cov[np.triu_indices_from(cov, 1)].mean()
    return {"σ²": variance, "ρ": shared / variance, "floor ρσ²": shared}


def spam_fits(m):
    """Each tree's probability of spam, for each of the known emails."""
    fits = []
    for seed, (_, rows) in enumerate(tl.kfold(new, folds=8, strata="type", random_state=0)):
        forest = tl.ForestClassifier(n_estimators=10, max_features=m, random_state=seed)
        forest.fit(new.drop(columns="type").iloc[rows], new["type"].iloc[rows])
        fits.append(forest.member_predictions(known)[:, :, 1])
    return fits


on_spam = pd.DataFrame({m: measure(spam_fits(m)) for m in (1, 3, 7, 20, 57)}).T
titles = {"x_title": "predictors drawn, m", "y_title": "correlation of two trees, ρ"}
tl.plot_lines(on_spam["ρ"], **titles, log_x=True, height=320).update_yaxes(rangemode="tozero")

# %%
on_spam.rename_axis("m").round(3)

# %% [markdown]
# From bagging, at $m = 57$, to the usual 7, each tree varies a little more. But $\rho$ falls to about a
# quarter, and the floor $\rho\sigma^2$ to about a third. That is what a forest is for.
#
# ### Choosing m
#
# The explorer grows 50 trees for each $m$, and starts at bagging. It has only one training set, as you
# would, so its left panel shows how alike two trees' *errors* are across the test emails. That is
# higher than $\rho$, since some emails fool every tree whatever it was trained on.

# %%
tl.explore.forest()

# %% [markdown]
# **Things to try**
#
# - Lower $m$ a step at a time, and follow the ring in both panels.
# - Draw **once per tree**. Why do the errors become *more* alike at small $m$? Think what a tree
#   says about most emails when it knows only one rare word.
# - Press **New split** a few times. Which differences last, and which were luck?
#
# **Goal.** On the first split, find a forest whose error is at least 1.5 points *lower* than
# bagging's, although its average tree's error is at least a point *higher*.
#
# ### Question: the bargain
#
# In two or three sentences, say what a smaller $m$ gains, what it costs, and how you would choose it.

# %%
# BEGIN SOLUTION: reading = """..."""
reading = """A smaller m makes the trees' errors less alike, so more of them cancel in the average.
It also makes each tree worse, as its best split is often not on offer. Which effect wins depends on
the data, so I would compare a few values out of bag, with tl.tune and folds="oob"."""
# END SOLUTION
tl.check("reading_forest", reading)

# %% [markdown]
# ## 7.5 Which predictors matter?
#
# We cannot read a forest, but we can ask what it relies on. **Impurity importance** adds up the RSS
# (or Gini) removed by all the splits on each predictor. To test it, we predict mass from a penguin's
# sex, whether it is a Gentoo, and a column of random numbers.
#
# ### Question: the importance of noise
#
# **Predict.** Males outweigh females by nearly 700 g. The impurity importance of the noise will be
#
# OPTIONS noise_importance

# %%
# BEGIN SOLUTION: answer = ...
answer = "c"
# END SOLUTION
tl.check("noise_importance", answer)

# %%
penguins, mass = tl.datasets.penguins().dropna(), "body_mass_g"
noise = np.random.default_rng(0).normal(size=len(penguins))
birds = penguins[["sex", mass]].assign(gentoo=penguins["species"] == "Gentoo", noise=noise)
seen, unseen = tl.split(birds, random_state=0)

model = tl.ForestRegressor(random_state=0).fit(seen.drop(columns=mass), seen[mass])
shuffled = tl.permutation_importance(model, unseen.drop(columns=mass), unseen[mass], repeats=10)
tl.plot_importance({"Share of impurity removed": model, "Rise in test RMSE (g)": shuffled})

# %% [markdown]
# On the left, noise outranks sex. Impurity importance is earned on the training rows, where a
# predictor with many possible cutoffs can always remove a little more RSS.
#
# On the right is **permutation importance**: shuffle one column of the *held-out* rows, which breaks
# its link with the outcome, and see how much worse the predictions get. Noise gets next to
# nothing, as it helps only on the rows that it was fitted to.
#
# Shuffling has a weakness of its own: predictors that are **correlated** cover for each other. Watch
# the flipper when we add a copy of it, in inches.

# %%
inches = penguins.assign(flipper_inches=penguins["flipper_length_mm"] / 25.4)
fitted, held = tl.split(inches, random_state=0)
three = ["flipper_length_mm", "bill_length_mm", "sex"]

rises = {}
for name, columns in {"without the copy": three, "with it": [*three, "flipper_inches"]}.items():
    model = tl.ForestRegressor(random_state=0).fit(fitted[columns], fitted[mass])
    rises[name] = tl.permutation_importance(model, held[columns], held[mass])["importance"]
pd.DataFrame(rises).round()

# %% [markdown]
# The flipper tells us as much as ever, but has lost over half of its importance: shuffle one copy, and
# the trees that use the other carry on. The shuffled rows are also impossible birds, with two lengths
# of flipper. So a low score does not show that a predictor is useless.
#
# ### Exercise: permutation importance (optional)
#
# Return the model's RMSE with `column` shuffled once, minus its RMSE on `X` as it is. Use
# `tl.rmse(y, predicted)`, do not refit, and leave the caller's `X` unchanged.


# %%
def shuffle_importance(model, X, y, column, rng):
    """How much the RMSE rises when one column of X is shuffled."""
    # BEGIN SOLUTION
    mixed = X.copy()
    mixed[column] = rng.permutation(mixed[column])
    return tl.rmse(y, model.predict(mixed)) - tl.rmse(y, model.predict(X))
    # END SOLUTION


tl.check("shuffle_importance", shuffle_importance)

# %% [markdown]
# ### Question: what importance means
#
# Suppose that in another forest for mass, flipper length has the greatest permutation importance.
# What follows?
#
# OPTIONS importance_and_cause

# %%
# BEGIN SOLUTION: answer = ...
answer = "b"
# END SOLUTION
tl.check("importance_and_cause", answer)

# %% [markdown]
# ## 7.6 When drawing does not pay (optional)
#
# Here is the same measurement on Friedman's data, with 15 training sets. The last column is how far the
# average of all their trees lies from the test outcomes.


# %%
def on_friedman(m):
    fits = []
    for seed in range(100, 115):
        rows = tl.datasets.friedman(200, random_state=seed)
        forest = tl.ForestRegressor(n_estimators=10, max_features=m, random_state=seed)
        fits.append(forest.fit(rows.drop(columns="y"), rows["y"]).member_predictions(X_test))
    return measure(fits) | {"bias² + noise": np.mean((np.mean(fits, axis=(0, 1)) - y_test) ** 2)}


pd.DataFrame({f"m = {m}": on_friedman(m) for m in (10, 3, 1)}).T.round(2)

# %% [markdown]
# As $m$ falls, each tree varies more, but $\rho$ falls faster and the floor drops, as before. The
# last column is the bill. Half of these predictors are useless, so a small draw often holds nothing
# good, and the bias grows by more than the variance shrinks. Here bagging beats the usual $m = 3$.
# The default is a place to start, not a law.
#
# ## 7.7 Beyond the data (optional)
#
# ### Question: a giant penguin
#
# **Predict.** The longest flipper in the data is 231 mm. For a flipper of 280 mm, a forest predicts
#
# OPTIONS forest_beyond_the_data

# %%
# BEGIN SOLUTION: answer = ...
answer = "a"
# END SOLUTION
tl.check("forest_beyond_the_data", answer)

# %%
flipper = penguins[["flipper_length_mm"]]
fits = {
    "forest": tl.ForestRegressor(min_samples_leaf=10, random_state=0).fit(flipper, penguins[mass]),
    "linear": tl.LinearRegressor().fit(flipper, penguins[mass]),
}
tl.plot_fit(fits, flipper, penguins[mass], x_range=(150, 280))

# %% [markdown]
# A forest's prediction is an average of training outcomes, so it can never leave their range. The
# line does carry on, though nothing in the data says that it is right to.
#
# ## Recap
#
# - The average of $B$ trees has variance $\rho\sigma^2 + (1-\rho)\sigma^2/B$. More trees do not
#   overfit, but they cannot get below $\rho\sigma^2$.
# - A forest lowers $\rho$ by drawing $m$ predictors at every split, at the price of weaker trees.
#   Tune $m$, and make $B$ as large as you can afford.
# - Impurity importance flatters predictors with many cutoffs. Permutation importance does not, but it
#   understates correlated ones. Read neither as a cause.

# %%
tl.progress()

# %% [markdown]
# Next: [8. Boosting](08_boosting.ipynb), where each tree works on the mistakes of those before it.
#
# *After Joshua Loftus, "Tree methods and model averaging" (ml4ds, CC BY). Data: Palmer penguins
# (Gorman, Horst and Hill, CC0), spam (Hopkins, Reeber, Forman and Suermondt, CC BY 4.0), and a
# simulation due to Jerome Friedman.*
