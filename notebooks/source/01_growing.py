# %% [markdown]
# # 1. Growing a tree
#
# A tree is a list of questions, and nobody writes them: they are found in the data. The method is
# short enough to write in one sitting, and everything else in this workbook is built on it.
#
# **By the end you can**
#
# - score a split by the RSS that it removes, and search for the best one;
# - write the recursion that grows a regression tree, and predict with the result;
# - read a tree as a diagram, as rectangles and as rules;
# - say what makes a tree stop, and how it splits on a category.
#
# The core takes about 50 minutes, and the optional parts 20 more. Each function that you write builds
# on the ones before, and the harder ones come partly written. You need not have met recursion. If
# time runs short, skip to section 1.5, which needs none of your functions.

# %%
import numpy as np
import pandas as pd

import treelab as tl

# %% [markdown]
# ## 1.1 One number for a group
#
# Start with six made-up penguins. We know each one's flipper length $x$, in mm, and want to predict
# its mass $y$, in kg. Two of them are alike, and share a dot.

# %%
x = np.array([180, 190, 190, 200, 210, 220])
y = np.array([3, 3, 3, 4, 5, 6])

toy = pd.DataFrame({"flipper_length_mm": x, "mass_kg": y})
tl.plot_scatter(toy, "flipper_length_mm", "mass_kg", height=260).update_traces(marker_size=14)

# %% [markdown]
# A tree sorts rows into groups, called **nodes**, and predicts one constant $c$ for all the rows in a
# node. As in linear regression, we judge it by the residual sum of squares, $\sum_i (y_i - c)^2$.
#
# ### Question: the best constant
#
# Which $c$ makes that sum least, whatever the data?
#
# OPTIONS leaf_constant

# %%
# BEGIN SOLUTION: answer = ...
answer = "c"
# END SOLUTION
tl.check("leaf_constant", answer)

# %% [markdown]
# For our six penguins the best constant is 4. The residuals are −1, −1, −1, 0, 1 and 2, so the RSS is
# 8. In general, a node's RSS is
#
# $$\text{RSS} = \sum_{i \in \text{node}} (y_i - \bar y)^2 .$$
#
# ### Exercise: the RSS of a node
#
# `y` is a numpy array of outcomes. Return their RSS, as one number. Arithmetic on an array acts on
# every item, as in `y - 1` or the square `y ** 2`. `y.mean()` and `y.sum()` give one number.


# %%
def rss(y):
    # BEGIN SOLUTION
    residuals = y - y.mean()
    return (residuals**2).sum()
    # END SOLUTION


tl.check("rss", rss)

# %% [markdown]
# ## 1.2 One split
#
# A **split** asks "is $x <$ cutoff?". Rows that answer yes go left, the rest go right, and each side
# gets its own mean. The **gain** is the RSS that this removes:
#
# $$\text{gain} = \text{RSS}_\text{node} - \text{RSS}_\text{left} - \text{RSS}_\text{right} .$$
#
# Try a cutoff of 185.
#
# | | Masses | Mean | RSS |
# | --- | --- | --- | --- |
# | Before | 3, 3, 3, 4, 5, 6 | 4 | 8 |
# | Left | 3 | 3 | 0 |
# | Right | 3, 3, 4, 5, 6 | 4.2 | 1.44 + 1.44 + 0.04 + 0.64 + 3.24 = 6.8 |
#
# The gain is 8 − 0 − 6.8 = 1.2. Because the RSS is a sum, a side with more rows counts for more.
#
# ### Exercise: a split by hand
#
# On paper, find the gain of the cutoff 195.

# %%
# BEGIN SOLUTION: gain = ...
gain = 8 - 0 - (1 + 0 + 1)
# END SOLUTION
tl.check("gain_by_hand", gain)

# %% [markdown]
# ### Exercise: the gain of a split
#
# Now for any cutoff. A test on an array gives a True or False for each row, and can pick out rows of
# another array. `~` turns each answer round.

# %%
short = x < 185
print(short, "picks", y[short], "and not", y[~short])

# %% [markdown]
# `x` and `y` are arrays of the same length, and at least one row falls on each side. Return the gain,
# with the help of your `rss`.


# %%
def split_gain(x, y, cutoff):
    # BEGIN SOLUTION
    left = x < cutoff
    return rss(y) - rss(y[left]) - rss(y[~left])
    # END SOLUTION


tl.check("split_gain", split_gain)

# %% [markdown]
# Here is the same idea on 333 real penguins, weighed in grams. The left panel shows one split and its
# two means. The right panel shows the gain of every cutoff, as a share of the RSS before the split.
#
# **Predict.** How much of the RSS can one cut on flipper length remove: a quarter, half, or more?

# %%
tl.explore.split()

# %% [markdown]
# **Things to try**
#
# - Drag the cutoff to either end. One side is fitted almost perfectly, so why is the gain so small?
# - Choose `bill_depth_mm`. Which side is the heavier now? Does the gain care?
# - Click in either panel to put the cutoff there.
#
# **Goal.** Do by hand what a tree does: find the best cutoff for each of the three measurements in
# mm, and pick the winner. It gains more than 65%.

# %% [markdown]
# ## 1.3 The best split
#
# No formula gives the peak of the gain curve, so a tree simply tries every cutoff. There are not
# many. For the toy penguins, all cutoffs between 200 and 210 make the same two groups, so we try
# only one: the midpoint, 205, which leaves most room on both sides for new penguins. And nothing
# can part the two at 190.
#
# ### Exercise: the cutoffs worth trying
#
# Return the midpoints between neighbouring *distinct* values of the array `x`, in increasing order,
# as an array or a list. `x` may be in any order. For the toy penguins they are 185, 195, 205 and 215.
# Start from `np.unique(x)`, which gives the distinct values in order.


# %%
def candidate_cutoffs(x):
    # BEGIN SOLUTION
    values = sorted(set(x))
    return [(values[i] + values[i + 1]) / 2 for i in range(len(values) - 1)]
    # END SOLUTION


tl.check("candidate_cutoffs", candidate_cutoffs)

# %% [markdown]
# ### Exercise: the best cutoff
#
# Return the pair `(cutoff, gain)` for the candidate that gains most, or `(None, 0)` if none gains
# anything. The loop is written for you: it remembers the best so far. Fill in its two gaps.


# %%
def best_cutoff(x, y):
    best, best_gain = None, 0
    for cutoff in candidate_cutoffs(x):
        # BEGIN SOLUTION: gain = ...
        gain = split_gain(x, y, cutoff)
        # END SOLUTION
        # BEGIN SOLUTION: if ...:  # Is this one better?
        if gain > best_gain:
            # END SOLUTION
            best, best_gain = cutoff, gain
    return best, best_gain


tl.check("best_cutoff", best_cutoff)

# %% [markdown]
# With several predictors $x_1, \ldots, x_p$, do that for each $x_j$ and keep the winner. The gains
# can be compared because they are all in the units of $y^2$.
#
# ### Exercise: the best predictor
#
# `X` is a DataFrame of numbers and `y` is an array. Return `(name, cutoff, gain)` for the column whose
# best cutoff gains most, or `(None, None, 0)` if none gains anything. It is the same pattern again,
# with your `best_cutoff` doing the work for each column.


# %%
def best_split(X, y):
    best_name, best, best_gain = None, None, 0
    for name in X.columns:
        x = X[name].to_numpy()
        # BEGIN SOLUTION
        cutoff, gain = best_cutoff(x, y)
        if gain > best_gain:
            best_name, best, best_gain = name, cutoff, gain
        # END SOLUTION
    return best_name, best, best_gain


tl.check("best_split", best_split)

# %% [markdown]
# ### Question: a change of scale (optional)
#
# You replace flipper length by its logarithm, and search again. What happens to its best split?
#
# OPTIONS log_of_predictor

# %%
# BEGIN SOLUTION: answer = ...
answer = "a"
# END SOLUTION
tl.check("log_of_predictor", answer)

# %% [markdown]
# ## 1.4 Split, and split again
#
# One split leaves two smaller tables, and each poses the very problem that we have just solved. So
# hand each back to the same function. This is **recursive binary splitting**:
#
# 1. If a **stopping rule** applies, make this node a **leaf** that predicts its mean.
# 2. Otherwise find the best split, and grow one tree from the left rows and another from the right.
#
# We will store a leaf as a plain number, and a split as a dict whose `"left"` and `"right"` are
# themselves trees. The toy penguins, two questions deep, give:

# %%
toy_tree = {
    "predictor": "flipper",
    "cutoff": 205,
    "left": {"predictor": "flipper", "cutoff": 195, "left": 3.0, "right": 4.0},
    "right": {"predictor": "flipper", "cutoff": 215, "left": 5.0, "right": 6.0},
}

# %% [markdown]
# A function that calls itself is **recursive**. It needs a case so simple that it can answer at
# once, and every other case must hand on a smaller problem. This one counts leaves, and prints each
# call, indented by its depth. `isinstance(tree, dict)` is true at a split.


# %%
def count_leaves(tree, indent=""):
    if not isinstance(tree, dict):
        print(f"{indent}the leaf {tree} counts 1")
        return 1
    print(f"{indent}the split at {tree['cutoff']} asks each side")
    on_left = count_leaves(tree["left"], indent + "    ")
    on_right = count_leaves(tree["right"], indent + "    ")
    print(f"{indent}the split at {tree['cutoff']} counts {on_left} + {on_right}")
    return on_left + on_right


count_leaves(toy_tree)

# %% [markdown]
# No call sees the whole tree. Each trusts the two calls below it, and only joins their answers.
#
# ### Exercise: grow a tree
#
# Growing has the same shape. `X` and `y` are as before, and `depth` is how many more questions may be
# asked. A leaf is the unrounded mean of `y`. Each side of a split is a tree grown on that side's own
# rows, with one question fewer: `X[left]` and `y[left]` are the left side's, and `~left` picks the
# right's.


# %%
def grow_tree(X, y, depth):
    name, cutoff, gain = best_split(X, y)
    if depth == 0 or gain == 0:
        # BEGIN SOLUTION: return ...
        return y.mean()
        # END SOLUTION
    left = X[name] < cutoff
    # BEGIN SOLUTION: left_tree = ...
    left_tree = grow_tree(X[left], y[left], depth - 1)
    # END SOLUTION
    # BEGIN SOLUTION: right_tree = ...
    right_tree = grow_tree(X[~left], y[~left], depth - 1)
    # END SOLUTION
    return {"predictor": name, "cutoff": cutoff, "left": left_tree, "right": right_tree}


tl.check("grow_tree", grow_tree)

# %% [markdown]
# ### Exercise: predict (optional)
#
# `tree` is a number or a dict, as above, and `row` is a dict such as `{"flipper": 200}`. Follow the
# row's answers down to a leaf, and return its number.


# %%
def predict_row(tree, row):
    # BEGIN SOLUTION
    while isinstance(tree, dict):
        tree = tree["left"] if row[tree["predictor"]] < tree["cutoff"] else tree["right"]
    return tree
    # END SOLUTION


tl.check("predict_row", predict_row)

# %% [markdown]
# ## 1.5 Three views of a tree
#
# `tl.TreeRegressor` does what you have just written, only faster. Here it predicts mass from flipper
# and bill length. Its two settings are stopping rules, which we come to in section 1.7.

# %%
penguins = tl.datasets.penguins().dropna()
X, mass = penguins[["flipper_length_mm", "bill_length_mm"]], penguins["body_mass_g"]

tree = tl.TreeRegressor(mindev=0.007, min_samples_leaf=5).fit(X, mass)
colour_range = (mass.min(), mass.max())
tree.plot(row={"flipper_length_mm": 220, "bill_length_mm": 45}, limits=colour_range)

# %% [markdown]
# The first question, at the **root**, is the cutoff that you found by dragging. The marked path is
# that of a penguin with a 220 mm flipper and a 45 mm bill: no, no, yes, so we predict 5,058 g, the
# mean of the 35 penguins in that leaf.
#
# Each question cuts a region in two, parallel to an axis. So the six leaves are also six rectangles,
# and the prediction is flat within each. Textbooks call this *stratifying the predictor space*.

# %%
tl.plot_partition(tree, X, mass, diagram=True, limits=colour_range, height=400)

# %% [markdown]
# A leaf has the same colour in both panels, and a penguin stands out from its rectangle when its
# residual is large. Only the root's cut is sure to run right across the picture; a later cut stays
# inside its own node. That is how bill length gets one cutoff for short flippers, another for long
# ones, and none in between.
#
# The third way to read a tree is as one rule for each leaf.

# %%
tree.rules()

# %% [markdown]
# To compare your own tree, add a cell and run `grow_tree(X, mass.to_numpy(), 2)`. It should ask the
# same top three questions.
#
# ### Question: is greedy best?
#
# The method is **greedy**: it takes the best split now, and never goes back.
#
# **Predict.** Of all trees with three leaves, has the greedy one the least RSS?
#
# OPTIONS greedy_is_best

# %%
# BEGIN SOLUTION: answer = ...
answer = "b"
# END SOLUTION
tl.check("greedy_is_best", answer)

# %% [markdown]
# Below, the slider adds one split at a time, always in the leaf where it gains most. Click a box in
# the diagram to see its region. Click among the penguins to make a cut of your own.

# %%
tl.explore.grow()

# %% [markdown]
# **Things to try**
#
# - Go to 0 splits and press **Play**. How quickly do the gains shrink? At 5 you have the tree above.
# - At which split is bill length first used?
# - Set **A click cuts** to bill length, and place a cut where you think it will help. **Undo**
#   takes it back.
#
# **Goal.** Start from 0 greedy splits, cut on flipper length, and beat the greedy tree with just
# two clicks: three leaves, and an RMSE under 421. If you are stuck, put the first cut a few
# millimetres short of 206.5.
#
# There are far too many trees to try them all, so in practice we accept the greedy one.

# %% [markdown]
# ## 1.6 Categories (optional)
#
# Species has no order, so there is no cutoff to scan. A split on a category sends some of its values,
# or **levels**, left and the others right. It needs no dummy variables.
#
# ### Question: counting splits (optional)
#
# In how many different ways can a predictor with four levels split a node in two?
#
# OPTIONS level_splits

# %%
# BEGIN SOLUTION: answer = ...
answer = "b"
# END SOLUTION
tl.check("level_splits", answer)

# %% [markdown]
# That number roughly doubles with each further level, but there is a short cut. Put the levels in order
# of their mean outcome, and cut that list as if it were a number: the best of all the splits is always
# among those few.
#
# **Predict.** We now offer the tree all seven predictors, among them species, island and sex. Will
# flipper length still be at the root?

# %%
everything = penguins.drop(columns="body_mass_g")

small = tl.TreeRegressor(mindev=0.01, min_samples_leaf=5).fit(everything, mass)
small.plot()

# %% [markdown]
# Species takes the root, narrowly: it removes 67.4% of the RSS, against the flipper's 65.5%. To see the
# short cut at work, choose `species` in the explorer of section 1.2.
#
# ### Question: read the tree
#
# In two or three sentences, tell a biologist what that tree says. If a predictor is not in it, does
# that mean that it is unrelated to mass?

# %%
# BEGIN SOLUTION: reading = """..."""
reading = """Gentoos weigh far more than Adelies and Chinstraps, and in both groups males weigh more
than females. Flipper length is strongly related to mass, but Gentoos are the long-flippered birds,
so once species has been asked about, the flipper has little left to add."""
# END SOLUTION
tl.check("read_the_tree", reading)

# %% [markdown]
# ## 1.7 When to stop
#
# Left alone, the recursion runs until no leaf can be split. These rules stop it sooner. None is on
# unless you set it.
#
# | Rule | A node stays a leaf if |
# | --- | --- |
# | `max_depth` | it is already that many questions from the root |
# | `min_samples_split` | it has fewer rows than that |
# | `min_samples_leaf` | every split would leave a side with fewer rows than that |
# | `mindev` | its best gain is no more than that share of the *root's* RSS |
# | `max_leaf_nodes` | the tree has that many leaves; the largest gains are taken first |
#
# **Predict.** Offered all seven predictors, with `mindev=0.01`, the tree has 4 leaves. How many will it
# have if `mindev` is ten times smaller?

# %%
everything = penguins.drop(columns="body_mass_g")
small = tl.TreeRegressor(mindev=0.01, min_samples_leaf=5).fit(everything, mass)
large = tl.TreeRegressor(mindev=0.001, min_samples_leaf=5).fit(everything, mass)
for model in small, large:
    error = tl.rmse(mass, model.predict(everything))
    print(f"mindev {model.mindev}: {model.n_leaves_} leaves, training RMSE {error:.0f} g")

large.plot()

# %% [markdown]
# With 27 leaves the diagram no longer fits the page: the lower branches are folded into dots, which
# you can hover over. You could no longer explain this tree to a biologist. It fits these penguins
# more closely, but would it *predict* better? That is the next lesson.

# %% [markdown]
# ## Recap
#
# - A leaf predicts the mean of its rows, and a split is worth the RSS that it removes.
# - The best split is found by trying every midpoint of every predictor, or sets of a category's levels.
# - A tree is that search, repeated on each side until a stopping rule applies. It is greedy, so it need
#   not be the best tree of its size.
# - A diagram, a set of rectangles and a list of rules are three views of one model.

# %%
tl.progress()

# %% [markdown]
# Next: [2. Lab: error against tree size](02_lab_tree_size.ipynb)
#
# *After Joshua Loftus, "Tree methods and model averaging" (ml4ds, CC BY). Palmer penguins: Gorman,
# Horst and Hill (CC0).*
