# %% [markdown]
# # 4. Classification
#
# So far our trees have predicted a number. To predict a *species*, only two things need to change:
# what a leaf says, and how a split is scored. Judging the result takes a little more thought.
#
# **By the end you can**
#
# - score a split with the Gini index, and say why we do not just count errors;
# - explain a split that predicts the same class on both sides;
# - turn a leaf's shares into decisions with a threshold, and read an ROC curve;
# - compute the AUC for two classes and for three;
# - say what a tree does with a missing value, and what that leaves unsolved.
#
# The core takes about 50 minutes, and the optional parts 15 more.

# %%
from itertools import permutations

import numpy as np
import pandas as pd

import treelab as tl

# %% [markdown]
# ## 4.1 What a leaf says
#
# We want to name a penguin's species from its four measurements, so we drop the island, the year and
# the sex. Doing that *before* dropping incomplete rows keeps 342 penguins. Earlier lessons had 333,
# because nine of these birds lack only their sex.

# %%
penguins = tl.datasets.penguins().drop(columns=["island", "sex", "year"]).dropna()
X, y = penguins.drop(columns="species"), penguins["species"]
for species, rows in y.value_counts().items():
    print(f"{species:<10} {rows:>3} of {len(y)}   share {rows / len(y):.2f}")
tl.plot_scatter(penguins, "flipper_length_mm", "bill_length_mm", color="species")

# %% [markdown]
# Species have no mean. Instead a leaf records the **share** $\hat p_k$ of its rows in each class
# $k = 1, \dots, K$. The shares are its predicted probabilities, and the commonest class is its
# prediction. A tree with no splits would call every penguin an Adelie, with probability 0.44. The
# picture suggests that two cuts would do far better. How should the tree find them?
#
# ## 4.2 Measuring a mixture
#
# With no residuals there is no RSS. We need another **impurity**: a number that is 0 when a node holds
# one class, and greatest when the classes are evenly mixed. There are three usual candidates.
#
# | Impurity | Formula | Reading |
# | --- | --- | --- |
# | Error rate | $1 - \max_k \hat p_k$ | How often the commonest class is wrong |
# | Gini index | $\sum_{k=1}^K \hat p_k (1 - \hat p_k)$ | How often two rows, drawn with replacement, differ in class |
# | Entropy | $-\sum_{k=1}^K \hat p_k \ln \hat p_k$ | The average surprise on learning a row's class |
#
# ### Exercise: the Gini index
#
# Write `gini(labels)`, which takes a numpy array of class labels and returns its Gini index. There may
# be any number of classes. By hand, the labels A, A, A, B give
# $\frac34 \cdot \frac14 + \frac14 \cdot \frac34 = 0.375$.


# %%
def gini(labels):
    # BEGIN SOLUTION
    shares = [np.mean(labels == label) for label in np.unique(labels)]
    return sum(share * (1 - share) for share in shares)
    # END SOLUTION


tl.check("gini", gini)

# %% [markdown]
# RSS is a total, so a large node counts for more than a small one. The Gini index is a rate, and must
# be multiplied by the node's number of rows $n$ to play the same part. A split's **gain** is then
#
# $$n\,G(\text{parent}) - n_L\,G(\text{left}) - n_R\,G(\text{right}).$$
#
# Everything else is as in lesson 1: try each predictor and cutoff, take the greatest gain, and recurse.
#
# ### Exercise: the gain of a split
#
# Write `gini_gain(left, right)`, which takes the two children's arrays of labels and returns that
# gain. Neither is empty. The parent's labels are `np.concatenate([left, right])`.


# %%
def gini_gain(left, right):
    # BEGIN SOLUTION
    parent = np.concatenate([left, right])
    return len(parent) * gini(parent) - len(left) * gini(left) - len(right) * gini(right)
    # END SOLUTION


tl.check("gini_gain", gini_gain)

# %% [markdown]
# ### Question: two splits, three judges
#
# A node holds 40 Adelies and 40 Chinstraps, and two splits are on offer.
#
# | Split | Left child | Right child |
# | --- | --- | --- |
# | First | 30 Adelies, 10 Chinstraps | 10 Adelies, 30 Chinstraps |
# | Second | 20 Adelies | 20 Adelies, 40 Chinstraps |
#
# **Predict.** Which split do the error rate and the Gini index prefer?
#
# OPTIONS error_or_gini

# %%
# BEGIN SOLUTION: answer = ...
answer = "c"
# END SOLUTION
tl.check("error_or_gini", answer)

# %% [markdown]
# The judges differ because their shapes do. With two classes, each impurity depends on a single
# share $p$.

# %%
p = np.linspace(0.0001, 0.9999, 201)
impurities = {
    "error rate": np.minimum(p, 1 - p),
    "Gini index": 2 * p * (1 - p),
    "entropy, scaled to peak at 0.5": -(p * np.log2(p) + (1 - p) * np.log2(1 - p)) / 2,
}
tl.plot_lines(impurities, x=p, x_title="share of one class, p", y_title="impurity", height=380)

# %% [markdown]
# A parent's share is the weighted average of its children's. The error rate is made of straight
# lines, so it sees only how many rows are outvoted, and gives no extra credit for a pure child. If
# both children stay on one side of $p = 0.5$, it finds no gain at all. The other two curves bend
# everywhere, so they reward *any* split that moves the shares apart. They are close to each other,
# and Gini is the default in most software.
#
# ## 4.3 A classification tree
#
# Grow a tree by Gini on all 342 penguins, and keep it small by asking for large leaves. The strip under
# each box shows its shares.

# %%
tree = tl.TreeClassifier(min_samples_leaf=42).fit(X, y)
tree.plot(row=X.iloc[8])

# %%
print("The marked penguin:", ", ".join(f"{name} {value:g}" for name, value in X.iloc[8].items()))
pd.DataFrame(tree.predict_proba(X.iloc[[8]]), columns=tree.classes_).round(3)

# %% [markdown]
# This penguin lands in a leaf where 37 of 42 birds are Adelies, so its probability of being one is
# 0.881.
#
# ### Question: the same class on both sides
#
# Two of the tree's splits, at a bill length of 40.55 and a bill depth of 15.65, predict one species
# whatever the answer.
#
# **Predict.** If we prune those two away, what happens on these 342 penguins?
#
# OPTIONS same_class_split

# %%
# BEGIN SOLUTION: answer = ...
answer = "b"
# END SOLUTION
tl.check("same_class_split", answer)

# %% [markdown]
# Pruning works as in lesson 3. With the count of errors as its cost, a price of $\alpha = 0$ removes
# just the splits that correct no row. We score the classes by accuracy, and the probabilities by
# **log loss**: the mean of $-\ln \hat p$ for the true class, where lower is better.

# %%
trimmed = tree.prune(alpha=0, cost="error")
for model in (tree, trimmed):
    accuracy, loss = tl.accuracy(y, model.predict(X)), tl.log_loss(y, model.predict_proba(X))
    print(f"{model.n_leaves_} leaves: accuracy {accuracy:.3f}, log loss {loss:.3f}")

# %% [markdown]
# Those splits separate the sure cases from the doubtful ones: 108 penguins that are all Adelies, say,
# from 42 that are mostly so. Gini values that, and accuracy cannot see it. Nor does accuracy tell us
# *which* mistakes are made. A **confusion matrix** does.

# %%
tl.plot_confusion(y, tree.predict(X))

# %% [markdown]
# Ten of the 17 mistakes are missed Chinstraps, the rarest species.
#
# ## 4.4 Moving the threshold
#
# Suppose that we are searching for Chinstraps, and would rather examine a few extra birds than miss
# one. We can **flag** every penguin whose probability of being a Chinstrap is at least some
# **threshold**. Two rates describe the result:
#
# - the **true positive rate**, or sensitivity: the share of the Chinstraps that are flagged;
# - the **false positive rate**, or 1 − specificity: the share of the *other* penguins that are flagged.
#
# ### Exercise: one point on the curve
#
# Write `roc_point(positives, negatives, threshold)`. The first two arguments are numpy arrays: the
# probabilities given to the rows that really are in the class, and to those that are not. Return the
# pair `(false positive rate, true positive rate)`.


# %%
def roc_point(positives, negatives, threshold):
    # BEGIN SOLUTION
    false_alarms, found = sum(negatives >= threshold), sum(positives >= threshold)
    return false_alarms / len(negatives), found / len(positives)
    # END SOLUTION


tl.check("roc_point", roc_point)

# %% [markdown]
# ### Question: lowering the bar
#
# **Predict.** You slide the threshold smoothly from 1 down to 0. How do a tree's two rates move?
#
# OPTIONS lowering_the_threshold

# %%
# BEGIN SOLUTION: answer = ...
answer = "a"
# END SOLUTION
tl.check("lowering_the_threshold", answer)

# %% [markdown]
# The points for all thresholds, joined up, make the **ROC curve**. The explorer grows a tree on two
# predictors, with a quarter of the penguins held out. Each leaf is a region on the left and a bar in
# the middle, and the ring on the right is your place on the curve. Click among the bars to move the
# threshold there.

# %%
tl.explore.classify()

# %% [markdown]
# **Things to try**
#
# - Lower the threshold slowly. Each time it reaches a bar, one more region is outlined and the ring
#   jumps to the next corner. Why are the first stretches of the curve the steepest?
# - Go from 3 leaves to 8 at a threshold of 0.5. The counts hardly change, but look at the area
#   under the curve, the AUC in its key.
# - With 12 leaves, score on the test rows, and press **New split** a few times. Then grow by entropy.
#   Which matters more: the criterion, or the luck of the split?
#
# **Goal.** Press **Reset**. Find at least 50 of the 51 training Chinstraps with fewer than 20 false
# alarms. Then see how the same rule does on the test rows.
#
# ### Question: whose threshold?
#
# A field team will take a blood sample from every flagged penguin to confirm its species. In two or
# three sentences, say what you would ask them before choosing a threshold, and which rows you would
# use to choose it.

# %%
# BEGIN SOLUTION: reading = """..."""
reading = """I would ask how much worse it is to miss a Chinstrap than to sample another bird for
nothing, and how rare Chinstraps are where they work. The dearer a miss, the lower the threshold. I
would choose it on held-out folds, as training shares are too sure, and keep the test rows for last."""
# END SOLUTION
tl.check("choosing_a_threshold", reading)

# %% [markdown]
# `tl.cross_val_predict(tree, X, y, method="predict_proba")` gives each row its probabilities from a tree
# that never saw it. [Lesson 11](11_rare_classes.ipynb) chooses a threshold from those.
#
# ## 4.5 The area under the curve
#
# The **AUC** sums up every threshold at once, and it has a second meaning. Pick one row from the class
# and one from outside it: the AUC is the chance that the first has the higher probability, with a tie
# counting half. So 1 is a perfect ranking and 0.5 is no better than a coin.
#
# Take positives scored 0.9 and 0.4, and negatives scored 0.4 and 0.1. Of the four pairs, three are in
# the right order and one is tied, so the AUC is $3.5 / 4 = 0.875$. Ties matter for trees, because all
# the rows in a leaf share one probability.
#
# ### Exercise: AUC from pairs
#
# Write `auc(positives, negatives)`, for two arrays like those of `roc_point`. Their lengths may differ.


# %%
def auc(positives, negatives):
    # BEGIN SOLUTION
    wins = sum(np.sum(score > negatives) + np.sum(score == negatives) / 2 for score in positives)
    return wins / (len(positives) * len(negatives))
    # END SOLUTION


tl.check("auc_from_pairs", auc)

# %% [markdown]
# With three species, the tree of section 4.3 has three curves: each species against the other two.

# %%
proba = tree.predict_proba(X)
tl.plot_roc(y, proba, classes=tree.classes_, height=440)

# %% [markdown]
# All three hug the top left corner, and Chinstraps are the hardest to pick out. There are two common
# ways to boil them down to one number.
#
# - **One-versus-rest** averages these three areas. "The rest" is dominated by whichever species is
#   common, so the result depends on the mix of species in the sample.
# - **Hand and Till's AUC** takes the classes two at a time. Let $A(i, j)$ be the AUC for telling class
#   $i$ from class $j$ by the probability of class $i$, using only the rows of those two classes. Then
#   average over all ordered pairs, since $A(i, j)$ and $A(j, i)$ may differ:
#
# $$\text{AUC} = \frac{1}{K(K-1)} \sum_{i \ne j} A(i, j).$$

# %%
print(f"one-versus-rest {tl.roc_auc(y, proba, average='ovr'):.3f}")
print(f"Hand-Till       {tl.roc_auc(y, proba):.3f}")
print(f"Hand-Till, without the two same-class splits {tl.roc_auc(y, trimmed.predict_proba(X)):.3f}")

# %% [markdown]
# The two are close, and treelab uses Hand-Till unless told otherwise. Both are scores on
# the training rows, so both flatter the tree; lesson 9 scores it properly. And unlike accuracy, the
# AUC notices when the same-class splits are taken away.
#
# ### Exercise: Hand-Till (optional)
#
# Write `hand_till(classes, proba)`. `classes` is an array with each row's true class, as a number from
# 0 to $K - 1$, and every class occurs. `proba` is an array with one row for each of those and $K$
# columns. `permutations(range(K), 2)` gives the ordered pairs. Use your `auc`.


# %%
def hand_till(classes, proba):
    # BEGIN SOLUTION
    areas = []
    for i, j in permutations(range(proba.shape[1]), 2):
        areas.append(auc(proba[classes == i, i], proba[classes == j, i]))
    return np.mean(areas)
    # END SOLUTION


tl.check("hand_till", hand_till)

# %% [markdown]
# ## 4.6 Missing values
#
# We began by dropping two unmeasured penguins, which did little harm. Now imagine worse luck: birds
# with long flippers usually wriggle off the scales, so their mass goes unrecorded.

# %%
rng = np.random.default_rng(0)
escapes = rng.random(len(X)) < np.where(X["flipper_length_mm"] > 206, 0.8, 0.05)
patchy = X.assign(body_mass_g=X["body_mass_g"].mask(escapes))
for species, weighed in patchy["body_mass_g"].notna().groupby(y):
    print(f"{species:<10} {weighed.sum():>3} of {len(weighed):>3} weighed")

# %% [markdown]
# Dropping incomplete rows would now discard most of the Gentoos. A linear model would need the gaps
# filled in, but a tree can treat "missing" as one more category. At each split treelab tries the
# missing rows on the left and on the right, and keeps the better side. Here it has only bill length
# and the patchy masses to go on.

# %%
two = patchy[["bill_length_mm", "body_mass_g"]]
tl.TreeClassifier(max_leaf_nodes=3).fit(two, y).rules()

# %% [markdown]
# The tree has learned that a long-billed penguin with no recorded mass is probably a Gentoo. The gap
# itself is information, for as long as new data go missing for the same reason.
#
# ### Question: from prediction to inference
#
# A biologist wants the mean mass of these penguins, with a standard error. She fills each gap with its
# prediction from a regression on flipper length, then treats the column as if it were complete.
#
# **Predict.** Compared with the result from weighing every bird, what does she get?
#
# OPTIONS filling_gaps_once

# %%
# BEGIN SOLUTION: answer = ...
answer = "d"
# END SOLUTION
tl.check("filling_gaps_once", answer)

# %% [markdown]
# Coping with gaps well enough to predict is not the same as drawing sound conclusions from them.
# That takes a method such as **multiple imputation**, which fills the gaps many times over.
#
# ## 4.7 Multiple imputation (optional)
#
# Each filled-in copy should be a plausible version of the truth. So refit the regression to a resample
# of the weighed birds, since the line is uncertain, and add a random residual to each prediction,
# since penguins do not lie on the line.

# %%
flipper, mass = patchy["flipper_length_mm"], patchy["body_mass_g"]


def filled(rows, add_noise):
    """The masses, with each gap filled from a line that is fitted to `rows`."""
    line = np.polynomial.Polynomial.fit(flipper[rows], mass[rows], deg=1)
    residuals = (mass[rows] - line(flipper[rows])).to_numpy()
    return mass.mask(escapes, line(flipper) + add_noise * rng.choice(residuals, len(mass)))


known = mass.dropna().index
copies = [filled(rng.choice(known, len(known)), add_noise=True) for _ in range(100)]

# %% [markdown]
# Analyse each of the $m$ copies, then pool by **Rubin's rules**. The estimate is the average of their
# means. Its variance is the average variance *within* a copy, plus $1 + 1/m$ times the variance of the
# means *between* copies. That second term is the price of not knowing.
#
# **Predict.** Will this standard error be larger or smaller than if every bird had been weighed?

# %%
means = np.array([copy.mean() for copy in copies])
within = np.mean([copy.sem() ** 2 for copy in copies])
between = (1 + 1 / len(copies)) * means.var(ddof=1)

once = filled(known, add_noise=False)
estimates = {
    "every bird weighed": (X["body_mass_g"].mean(), X["body_mass_g"].sem()),
    "gaps dropped": (mass.mean(), mass.sem()),
    "gaps filled once": (once.mean(), once.sem()),
    "multiple imputation": (means.mean(), np.sqrt(within + between)),
}
for name, (estimate, std_error) in estimates.items():
    print(f"{name:<20} mean {estimate:,.0f} g, standard error {std_error:.0f}")

# %% [markdown]
# Dropping the gaps is wrong by hundreds of grams. Filling them once mends most of that, but claims
# *more* precision than weighing every bird. Multiple imputation owns up to what was lost. It works
# here because escaping depends on flipper length, which we recorded. If it depended on the unseen mass
# itself, even this could be biased.
#
# ## Recap
#
# - A leaf holds class shares. They are its probabilities, and the largest is its prediction.
# - Splits are scored by Gini or entropy, weighted by rows. Both reward surer probabilities, so a split
#   can be useful with the same class on both sides.
# - A threshold turns probabilities into decisions. The ROC curve shows every threshold, and its area
#   is the chance of ranking a pair correctly. Hand-Till averages that over pairs of classes.
# - A tree can route missing values and even learn from them. Inference needs more.

# %%
tl.progress()

# %% [markdown]
# Next: [5. Partial dependence](05_partial_dependence.ipynb)
#
# *After Joshua Loftus, "Tree methods and model averaging" (ml4ds, CC BY). Palmer penguins: Gorman,
# Horst and Hill (CC0).*
