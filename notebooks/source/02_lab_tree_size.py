# %% [markdown]
# # 2. Lab: error against tree size
#
# How large should a tree be? You will plot training error against tree size, in three steps, then
# find out what that plot hides.
#
# **By the end you can**
#
# - compute and plot training and test error against the number of leaves;
# - measure a tree's bias and variance, and use them to explain those curves;
# - tell which stopping rule really stopped a tree;
# - say how a fully grown tree is like 1-nearest-neighbour, and how it is not.
#
# The core takes about 50 minutes, and the optional part 5 more.

# %%
import numpy as np

import treelab as tl
from treelab.plots import marks, theme
from treelab.plots.figure import figure
from treelab.plots.panel import Panel, axis

# %% [markdown]
# ## 2.1 Training error
#
# We predict a penguin's mass from its flipper and bill length. Before fitting anything, we put a
# quarter of the penguins aside for later.

# %%
penguins = tl.datasets.penguins().dropna()
train, test = tl.split(penguins, random_state=0)

two = ["flipper_length_mm", "bill_length_mm"]
X, y = train[two], train["body_mass_g"]
X_test, y_test = test[two], test["body_mass_g"]
print(f"{len(train)} training rows and {len(test)} test rows")

# %% [markdown]
# A tree's **size** is its number of leaves, and `max_leaf_nodes` sets it. The tree takes the largest
# gains first, so each size is the one before with one more split.

# %%
tree = tl.TreeRegressor(max_leaf_nodes=3).fit(X, y)
print("Predicted:", tree.predict(X)[::40].round().tolist())
print("True:     ", y.iloc[::40].tolist())

# %% [markdown]
# We sum up the misses by the root mean squared error, $\text{RMSE} = \sqrt{\text{RSS} / n}$, which is
# in grams. `tl.rmse(truth, predictions)` computes it. Here are two misses, of 30 g and 40 g.

# %%
print(f"{tl.rmse([4000, 5000], [4030, 4960]):.1f}")

# %% [markdown]
# ### Question: the shape of the curve
#
# **Predict.** As the tree grows from 1 leaf to 200, what does its RMSE on the *training* rows do?
#
# OPTIONS training_curve_shape

# %%
# BEGIN SOLUTION: answer = ...
answer = "c"
# END SOLUTION
tl.check("training_curve_shape", answer)

# %% [markdown]
# One leaf predicts the overall mean, so its RMSE is the standard deviation of the masses, 820 g. The
# first split alone brings that to 470 g, and no later one gains nearly as much. Judged by training
# error, the largest tree is the best. But we are scoring it on the rows that it learned from. Look
# for those two numbers in the plot that you now build.
#
# ### Exercise: step 1, one point
#
# Fit a tree with at most `size` leaves, and no other stopping rule, to `X` and `y`. Return its RMSE on
# those same rows.


# %%
def training_error(size, X, y):
    # BEGIN SOLUTION
    tree = tl.TreeRegressor(max_leaf_nodes=size).fit(X, y)
    return tl.rmse(y, tree.predict(X))
    # END SOLUTION


tl.check("training_error", training_error)

# %% [markdown]
# ### Exercise: step 2, the whole curve
#
# `sizes` is a list such as `[1, 2, 4]`. Return a list with the training error at each, in order.


# %%
def training_curve(sizes, X, y):
    # BEGIN SOLUTION
    errors = []
    for size in sizes:
        errors.append(training_error(size, X, y))
    return errors
    # END SOLUTION


tl.check("training_curve", training_curve)

# %% [markdown]
# `tl.plot_lines` draws a curve for each entry of a dict. As an example, here is how few penguins the
# average leaf holds as the tree grows. With `log_x=True`, each doubling gets the same room.

# %%
doublings = [1, 2, 4, 8, 16, 32, 64]
tl.plot_lines(
    {"average leaf": [len(train) / size for size in doublings]},
    x=doublings,
    x_title="leaves",
    y_title="penguins in a leaf",
    log_x=True,
    title="Larger trees rest each mean on fewer penguins",
    height=320,
)

# %% [markdown]
# ### Exercise: step 3, the plot
#
# Plot the training RMSE on `X, y` against the number of leaves, and keep the figure in `training_plot`.
# Choose at least 6 sizes, from 1 up to 100 or more, and name both axes.

# %%
# BEGIN SOLUTION: training_plot = ...
sizes = [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192]
training_plot = tl.plot_lines(
    {"training": training_curve(sizes, X, y)},
    x=sizes,
    x_title="leaves",
    y_title="RMSE (g)",
    log_x=True,
)
# END SOLUTION

if training_plot is not ...:
    training_plot.show()
tl.check("training_plot", training_plot)

# %% [markdown]
# ## 2.2 Test error
#
# ### Question: new penguins
#
# **Predict.** What does the RMSE on the 84 *test* penguins do as the tree grows?
#
# OPTIONS held_out_shape

# %%
# BEGIN SOLUTION: answer = ...
answer = "a"
# END SOLUTION
tl.check("held_out_shape", answer)

# %% [markdown]
# The explorer draws both curves for the same rows; its training curve should match yours. The thick
# lines follow a tree as it grows, and the rings mark where the stopping rules halt it. The thin
# lines go on with no rule at all. A leaf can also stop by itself: it is *pure* if its penguins all
# weigh the same, and has *identical rows* if no question can part them.

# %%
tl.explore.size()

# %% [markdown]
# On these rows, test error is least at 7 leaves, 386 g, and climbs to 524 g for the full tree. That
# is worse than a tree with two leaves. To the left of the dip the tree **underfits**: it is too
# coarse for the real pattern. To the right it **overfits**: each mean rests on a
# few penguins, and follows their quirks.
#
# **Things to try**
#
# - Drag `max_leaf_nodes` from 1 to *off*. When do slivers appear that hold a penguin or two?
# - **New split** deals the penguins into fresh training and test sets. Press it several times. What
#   stays the same, and how far does the best size move?
# - With `max_leaf_nodes` off, set `min_samples_leaf` to 5. What becomes of the right side of the U?
#
# **Goal.** Press **Reset** and turn `max_leaf_nodes` off. Using `min_samples_leaf` alone, get the test
# RMSE under 405.
#
# Reaching that goal means choosing a setting by its test error, so the winning score is a little too
# good. Lesson 3 makes the choice without touching the test rows.

# %% [markdown]
# ### Exercise: step 4, the test curve
#
# For each of `sizes`, fit a tree to `X, y` as before, and find its RMSE on `X_test, y_test`. Return the
# list: it is the explorer's test curve.


# %%
def held_out_curve(sizes, X, y, X_test, y_test):
    # BEGIN SOLUTION
    trees = [tl.TreeRegressor(max_leaf_nodes=size).fit(X, y) for size in sizes]
    return [tl.rmse(y_test, tree.predict(X_test)) for tree in trees]
    # END SOLUTION


tl.check("held_out_curve", held_out_curve)

# %% [markdown]
# ## 2.3 Bias and variance
#
# A tree can miss in two ways. To tell them apart we need the truth, and many training sets, so we make
# them up. The truth is a wave, and each of 30 training sets is 100 noisy points from it.


# %%
def truth(x):
    return 2 * np.sin(x)


rng = np.random.default_rng(0)
xs = rng.uniform(0, 12, size=(30, 100))  # a row for each training set
ys = truth(xs) + rng.normal(size=xs.shape)
grid = np.linspace(0, 12, 300)


def thirty_trees(size):
    """A row for each training set: what its tree predicts along the grid."""
    tree = tl.TreeRegressor(max_leaf_nodes=size)
    return np.array([tree.fit(xs[i, :, None], ys[i]).predict(grid[:, None]) for i in range(30)])


# %% [markdown]
# At each $x$, the **bias** is how far the *average* of the 30 trees lies from the truth. The
# **variance** is how widely the trees scatter around their own average.
#
# **Predict.** Compare trees of 2 leaves with trees of 64. Which have more bias? Which have more variance?


# %%
def panel(size):
    fits = thirty_trees(size)
    lines = [
        marks.bundle(grid, fits, "30 trees", theme.ORANGE),
        marks.line(grid, fits.mean(axis=0), "average", theme.BLUE),
        marks.line(grid, truth(grid), "truth", theme.GREY, dash="dash"),
    ]
    return Panel(lines, axis("x"), axis("y", (-5, 5)), f"{size} leaves", legend=size == 2)


figure([panel(2), panel(8), panel(64)], height=360)

# %% [markdown]
# With 2 leaves, even the average misses the wave: that is bias, and more training sets would not cure
# it. With 64 the average is right, but any one tree is far from it: that is variance. And you only
# ever have one training set. A tree's mean squared error on new rows is the sum of three parts,
#
# $$\text{test MSE} = \text{bias}^2 + \text{variance} + \text{noise},$$
#
# where the noise, the points' variance about the wave, is beyond any model. Here are the other two.

# %%
leaves = [1, 2, 4, 8, 16, 32, 64]
fits = np.array([thirty_trees(size) for size in leaves])  # sizes × training sets × grid
bias_squared = ((fits.mean(axis=1) - truth(grid)) ** 2).mean(axis=1)
variance = fits.var(axis=1).mean(axis=1)

parts = {"bias²": bias_squared, "variance": variance, "their sum": bias_squared + variance}
tl.plot_lines(parts, x=leaves, x_title="leaves", y_title="squared error", log_x=True, height=360)

# %% [markdown]
# More leaves trade bias for variance. By 8 leaves the bias has all but gone, and further splits only
# add variance. Their sum is the U that you saw on the penguins.

# %% [markdown]
# ## 2.4 What stopped this tree?
#
# Here is an attempt to overfit on purpose, with all 333 penguins, all seven predictors, and a `mindev`
# of one millionth.

# %%
everything = penguins.columns.drop("body_mass_g")
mass = penguins["body_mass_g"]

largest = tl.TreeRegressor(mindev=1e-6, min_samples_leaf=5).fit(penguins[everything], mass)
error = tl.rmse(mass, largest.predict(penguins))
print(f"{largest.n_leaves_} leaves, training RMSE {error:.0f} g")

# %% [markdown]
# ### Question: a smaller `mindev` still
#
# **Predict.** How many leaves will there be if we change `mindev` to 0?
#
# OPTIONS smaller_mindev

# %%
# BEGIN SOLUTION: answer = ...
answer = "b"
# END SOLUTION
tl.check("smaller_mindev", answer)

# %% [markdown]
# We need not guess. A tree's `nodes_` table records, for each leaf, the rule that stopped it.

# %%
for mindev, leaf_size in [(0.01, 5), (0.001, 5), (1e-6, 5), (0, 5), (0, 1)]:
    tree = tl.TreeRegressor(mindev=mindev, min_samples_leaf=leaf_size)
    tree.fit(penguins[everything], mass)
    reasons = tree.nodes_["stopped_by"].value_counts().to_dict()
    print(f"mindev={mindev:<6} min_samples_leaf={leaf_size} {tree.n_leaves_:4} leaves  {reasons}")

# %% [markdown]
# All 53 leaves were stopped by the minimum leaf size. The tree still misses its own training rows by
# 203 g, so it is far from fully grown. Many packages set such a minimum without telling you.
# When a setting seems to do nothing, look for another that stops the tree first.
#
# ## 2.5 The full tree (optional)
#
# With no stopping rule at all, a tree splits until it can split no more.

# %%
for name, columns in {"seven predictors": everything, "two predictors": two}.items():
    full = tl.TreeRegressor().fit(penguins[columns], mass)
    error = tl.rmse(mass, full.predict(penguins))
    print(f"{name}: {full.n_leaves_} leaves, training RMSE {error:.0f} g")

# %% [markdown]
# With seven predictors the tree has memorised every mass. It needs fewer than 333 leaves only because
# penguins of equal mass can share one.
#
# ### Question: not quite zero (optional)
#
# Why does the full tree on two predictors still make errors on its own training rows?
#
# OPTIONS full_tree_error

# %%
# BEGIN SOLUTION: answer = ...
answer = "c"
# END SOLUTION
tl.check("full_tree_error", answer)

# %% [markdown]
# A full tree answers a new penguin with the mass of one training penguin that resembles it. So does
# **1-nearest-neighbour**, which copies the closest training row. Here are both, fitted to just twelve
# penguins so that each one's territory can be seen.

# %%
few = penguins.sample(12, random_state=48)


class NearestNeighbour:
    """Gives each row the mass of whichever of the twelve is closest to it."""

    def predict(self, rows):
        gaps = rows[two].to_numpy()[:, None] - few[two].to_numpy()
        return few["body_mass_g"].to_numpy()[np.linalg.norm(gaps, axis=2).argmin(axis=1)]


models = {
    "Full tree": tl.TreeRegressor().fit(few[two], few["body_mass_g"]),
    "1-nearest-neighbour": NearestNeighbour(),
}
maps = tl.plot_surface(models, few[two], few["body_mass_g"], grid_size=200)
maps.update_traces(marker={"size": 11, "line": {"width": 2}}, selector={"mode": "markers"})

# %% [markdown]
# Both give every training penguin a patch of its own colour, so both have no training error and high
# variance. They differ in what counts as near. The neighbour's borders come from distances, and
# would move if we measured bills in inches. (Each lies midway between two penguins, though the
# unequal axes skew it.) The tree's borders run along the axes, and were chosen by looking at the
# masses.
#
# ## 2.6 Your own plot
#
# ### Exercise: step 5, the finished figure
#
# Would more predictors cure overfitting, or feed it? Find out, with a figure that you could put in a
# report, and keep it in `lab_plot`.
#
# - Use all seven predictors: `train[everything]` with `y`, and `test[everything]` with `y_test`.
# - Draw two curves, named `"training"` and `"test"`, at 6 or more sizes from 1 up to 100 or more.
# - Put the leaves on a log axis, name both axes, and give it a title that states what you found.

# %%
# BEGIN SOLUTION: lab_plot = ...
curves = {
    "training": training_curve(sizes, train[everything], y),
    "test": held_out_curve(sizes, train[everything], y, test[everything], y_test),
}
lab_plot = tl.plot_lines(
    curves,
    x=sizes,
    x_title="leaves",
    y_title="RMSE (g)",
    log_x=True,
    title="Past about 8 leaves, a closer fit gives worse predictions",
)
# END SOLUTION

if lab_plot is not ...:
    lab_plot.show()
tl.check("lab_plot", lab_plot)

# %% [markdown]
# ### Question: write its caption
#
# In three or four sentences, say what each curve does and why, which size you would choose, and how far
# you trust that choice.

# %%
# BEGIN SOLUTION: caption = """..."""
caption = """Training error falls towards zero, since no split can raise it. Test error falls to about
350 g by 4 leaves, and rises after about 8, as the leaves begin to fit noise. I would choose 4 leaves,
which is simpler than 7 and nearly as good. The choice rests on one set of 84 penguins, so I would
confirm it by cross-validation."""
# END SOLUTION
tl.check("read_your_plot", caption)

# %% [markdown]
# ## Recap
#
# - Training error never rises as a tree grows, so it cannot tell you when to stop.
# - Test error falls and then rises: bias on the left of the dip, variance on the right.
# - The rule that stops a tree may not be the one you changed. `nodes_` says which it was.
# - A full tree memorises its training rows, much as 1-nearest-neighbour does.

# %%
tl.progress()

# %% [markdown]
# Next: [3. Pruning](03_pruning.ipynb)
#
# *After Joshua Loftus, "Tree methods and model averaging" (ml4ds, CC BY). Palmer penguins: Gorman,
# Horst and Hill (CC0).*
