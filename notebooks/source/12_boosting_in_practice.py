# %% [markdown]
# # 12. Boosting in practice
#
# This lesson goes beyond the lecture. [Lesson 8](08_boosting.ipynb) gave boosting in three steps.
# Here is where the idea came from, what people add to it on real tables, and how to explain a
# prediction.
#
# **By the end you can**
#
# - write a round of AdaBoost;
# - let validation rows stop the boosting;
# - judge when to subsample, and when to change the loss;
# - take one prediction apart into Shapley values, and say what they do not tell you.
#
# The core takes about 50 minutes, and the optional part 10 more.

# %%
from itertools import permutations

import numpy as np
import pandas as pd

import treelab as tl

# %% [markdown]
# ## 12.1 AdaBoost: lean on the mistakes
#
# The first boosting to be widely used had no residuals. It gives every row a **weight**, which
# counts in a tree's impurity and in its leaves' shares: a row of weight 2 is as good as two copies.
# Take five rows of equal weight, and a stump.

# %%
toy = pd.DataFrame({"x": [1, 2, 3, 4, 5], "y": ["a", "a", "b", "b", "a"], "weight": 0.2})
stump = tl.TreeClassifier(max_depth=1).fit(toy[["x"]], toy["y"], sample_weight=toy["weight"])
toy["stump"] = stump.predict(toy)
toy["wrong"] = toy["stump"] != toy["y"]
toy

# %% [markdown]
# No single cut can get all five right. **AdaBoost** makes the next tree care more about the row
# that this one missed. In each round $b = 1, \dots, B$:
#
# 1. fit a tree with the weights $w_i$, which add up to 1;
# 2. find its **weighted error** $\varepsilon_b$, the total weight of the rows that it gets wrong;
# 3. give it a **say** of $\alpha_b = \ln \dfrac{1 - \varepsilon_b}{\varepsilon_b}$;
# 4. multiply the weights of the wrong rows by $e^{\alpha_b}$, and rescale all to add up to 1.
#
# To predict, the trees vote, and tree $b$ has $\alpha_b$ votes.
#
# ### Exercise: the next weights, by hand
#
# Give the five weights for the second round, as a list.

# %%
# BEGIN SOLUTION: second = ...
second = [0.2 / 1.6, 0.2 / 1.6, 0.2 / 1.6, 0.2 / 1.6, 0.8 / 1.6]
# END SOLUTION
tl.check("second_weights", second)

# %% [markdown]
# ### Exercise: a round of AdaBoost
#
# `weights` is an array that adds up to 1, and `wrong` an array that is `True` where the tree
# missed. Return two things: the tree's say, and the array of weights for the next round.


# %%
def adaboost_round(weights, wrong):
    """The tree's say, and the next round's weights."""
    # BEGIN SOLUTION
    error = weights[wrong].sum()
    say = np.log((1 - error) / error)
    grown = weights * np.exp(say * wrong)
    return say, grown / grown.sum()
    # END SOLUTION


tl.check("adaboost_round", adaboost_round)

# %% [markdown]
# ### Question: the same tree again
#
# Suppose that round $b + 1$ grew the very same tree as round $b$. What would its weighted error be,
# under the new weights?
#
# OPTIONS same_tree_again

# %%
# BEGIN SOLUTION: answer = ...
answer = "c"
# END SOLUTION
tl.check("same_tree_again", answer)

# %% [markdown]
# ### Question: where the weight goes
#
# **Predict.** We tell a penguin's sex from its bill depth and its mass. Males are mostly heavier
# and deeper-billed than the females of their species, but the two overlap. After 200 rounds, which
# rows have the largest $w_i$?
#
# OPTIONS heavy_rows

# %%
# BEGIN SOLUTION: answer = ...
answer = "b"
# END SOLUTION
tl.check("heavy_rows", answer)

# %% [markdown]
# Drag $B$ to 200. On the left is that round's tree, and each dot's area is its row's weight. A dot on
# the other class's colour is a mistake, and will grow. In the middle is the vote of all the trees so
# far, paler where they disagree.

# %%
tl.explore.adaboost()

# %% [markdown]
# **Things to try**
#
# - Pick a penguin that tree 1 gets wrong, and step $B$ to 2, 3 and 4. When does its dot shrink?
# - Press **Play**. Late stumps are hardly better than a coin on their own weights. Is the vote?
# - Set $d$ to 3 and $B$ to 200. The training error all but vanishes. And the test error?
#
# **Goal.** Press **Reset**, then get the test error under 12% with stumps. Does your $B$ still do
# that after a **New split** or two?
#
# The weight gathers on rows that lie among the other class, and a row with a wrong label is just
# such a row. AdaBoost is lesson 8's boosting with the loss $e^{-yf}$, for $y = \pm 1$ and a vote $f$,
# which punishes a confident mistake exponentially. Today's libraries use the gentler log loss.
#
# ## 12.2 Knowing when to stop
#
# Too many rounds overfit, and growing them only to throw them away is slow. **Early stopping**
# sets some training rows aside, and scores them after every round. Once the best score has stood
# for a number of rounds, the **patience**, it stops, and goes back to the best round.
#
# ### Exercise: the stopping rule
#
# `errors` lists the validation error after 1, 2, 3, … trees. Read it in order, and stop as soon as
# `patience` rounds in a row have failed to beat the least error so far. (Equalling it is not
# beating it.) Return the number of trees to keep: the best that you saw. For the errors
# `[9, 7, 8, 6, 8, 8, 5]`, that is 2 with a patience of 1, and 4 with a patience of 2.


# %%
def rounds_to_keep(errors, patience):
    """The best number of trees seen before patience ran out."""
    best = 0  # a position in errors
    for now in range(len(errors)):
        # BEGIN SOLUTION
        if errors[now] < errors[best]:
            best = now
        if now - best >= patience:
            break
        # END SOLUTION
    return best + 1


tl.check("rounds_to_keep", rounds_to_keep)

# %% [markdown]
# ### Question: how much patience?
#
# **Predict.** We allow 500 trees on lesson 11's bank clients, and try a patience of 1, a patience
# of 20, and no stopping. Which will have the least *test* log loss?
#
# OPTIONS how_patient

# %%
# BEGIN SOLUTION: answer = ...
answer = "b"
# END SOLUTION
tl.check("how_patient", answer)

# %% [markdown]
# The patience is `n_iter_no_change`, and `n_estimators_` says how many trees were kept.

# %%
bank = tl.datasets.bank().drop(columns="duration")
clients, clients_test = tl.split(bank, strata="subscribed", random_state=1)
known, subscribed = clients.drop(columns="subscribed"), clients["subscribed"]


def stopped(patience):
    """The trees kept and the test log loss, with a fifth of the rows set aside to validate."""
    model = tl.BoostingClassifier(n_estimators=500, random_state=0)
    model.set_params(n_iter_no_change=patience, validation_fraction=0.2).fit(known, subscribed)
    loss = tl.log_loss(clients_test["subscribed"], model.predict_proba(clients_test))
    return {"patience": str(patience), "trees": model.n_estimators_, "test log loss": loss}


stopping = pd.DataFrame([stopped(patience) for patience in (1, 20, None)])
stopping.set_index("patience").round(3)

# %% [markdown]
# A validation curve is bumpy, so a patience of 1 gives up at the first bump, on the way down.
# Here that costs only a little. Never stopping costs far more, and takes longest too. In practice,
# allow many more trees than you need, and a patience of a few dozen, or more if $\lambda$ is small.
#
# ## 12.3 A share of the rows for each tree
#
# With `subsample=0.5`, each tree is fitted to a fresh random half of the rows, drawn without
# replacement. This is **stochastic gradient boosting**.
#
# ### Question: half of the rows
#
# **Predict.** We boost 200 trees of depth 5 on 300 simulated rows. What happens to the test error
# if each tree sees only half of them?
#
# OPTIONS half_the_rows

# %%
# BEGIN SOLUTION: answer = ...
answer = "a"
# END SOLUTION
tl.check("half_the_rows", answer)

# %%
simulated, fresh = tl.datasets.friedman(300), tl.datasets.friedman(2000, random_state=99)
by_share = {}
for share in (0.05, 0.1, 0.25, 0.5, 0.75, 1.0):
    model = tl.BoostingRegressor(n_estimators=200, max_depth=5, subsample=share, random_state=0)
    model.fit(simulated.drop(columns="y"), simulated["y"])
    by_share[share] = tl.rmse(fresh["y"], model.predict(fresh))
tl.plot_lines(by_share, x_title="share of the rows for each tree", y_title="test RMSE", height=320)

# %% [markdown]
# Trees that all see the same rows chase the same noise. On different halves they make different
# mistakes, which partly cancel, as in bagging. With too small a share, each tree is mostly noise.
# The gain is largest for deep trees on few rows, and on some tables there is none, so tune it.
#
# ## 12.4 Slips of the finger
#
# Suppose that whoever typed in the penguins' masses gave one in fifty an extra zero. We boost
# twice: with squared error, and with absolute error, whose trees are fitted to the *signs* of the
# residuals, and whose leaves then step by their rows' *median* residual.
#
# ### Question: an extra zero
#
# **Predict.** What will those few rows do to the two curves of mass against flipper length?
#
# OPTIONS extra_zero

# %%
# BEGIN SOLUTION: answer = ...
answer = "d"
# END SOLUTION
tl.check("extra_zero", answer)

# %%
penguins = tl.datasets.penguins().drop(columns="year").dropna(ignore_index=True)
train, test = tl.split(penguins, random_state=0)
flipper, typed = train[["flipper_length_mm"]], train["body_mass_g"].copy()
typed.iloc[::50] *= 10

by_loss = {
    loss: tl.BoostingRegressor(loss=loss).fit(flipper, typed)
    for loss in ("squared_error", "absolute_error")
}
for loss, model in by_loss.items():
    print(f"{loss}: test RMSE {tl.rmse(test['body_mass_g'], model.predict(test)):,.0f} g")
tl.plot_fit(by_loss, flipper, typed).update_yaxes(range=[2000, 12000])

# %% [markdown]
# The five mistyped penguins are far above the top of the chart, but the spikes show where. Squared
# error aims at the mean, which one wild value can drag anywhere. Absolute error aims at the median,
# which hardly notices. That cuts both ways: if the huge values are real, as insurance claims are,
# the median will fall far short of what you have to pay.
#
# ## 12.5 Why this prediction?
#
# Importance, in lesson 7, was about a model as a whole. Now take one penguin, and ask how much each
# predictor added to *its* prediction. Begin with a small tree.

# %%
three = ["bill_depth_mm", "bill_length_mm", "sex"]
tree = tl.TreeRegressor(max_leaf_nodes=5).fit(penguins[three], penguins["body_mass_g"])
penguin = penguins.loc[[199]]
print(penguin[three])
tree.plot(height=340)

# %% [markdown]
# What would the tree predict if it were **told** only some of the three? At a split on one of
# those, it follows the penguin. At any other, it goes both ways, in the shares that the training
# rows did. Told nothing, it predicts their mean: the **baseline**.


# %%
def worth(told, at=0):
    """The tree's prediction for our penguin, from the node `at` down, told only some predictors."""
    node = tree.node_list_[at]
    if node.split is None:
        return node.value
    left = tree.node_list_[node.left].rows / node.rows
    if node.split.column in told:
        value, levels = penguin[node.split.column].item(), node.split.left_levels
        left = value in levels if levels else value < node.split.threshold
    return left * worth(told, node.left) + (1 - left) * worth(told, node.right)


def steps(order):
    """How far the prediction moves as each predictor is told, in this order."""
    return {name: worth(order[: i + 1]) - worth(order[:i]) for i, name in enumerate(order)}


print(f"Told nothing: {worth([]):,.0f} g. Told all three: {worth(three):,.0f} g.")
by_order = pd.DataFrame({", ".join(order): steps(order) for order in permutations(three)}).T
by_order.round()

# %% [markdown]
# Every row of that table leads from the baseline to the prediction, but they disagree about who
# deserves the credit. What a predictor adds depends on what is known already. No order is the right
# one, so we average over them all. A column's mean is that predictor's **Shapley value**.
#
# ### Exercise: Shapley values
#
# `steps` knows only our tree, so adapt its formula to any model. `worth(told)` gives the prediction
# when told a list of predictors, and `names` lists them all. Return a dict with each name's Shapley
# value.


# %%
def shapley_values(worth, names):
    """Each predictor's step, averaged over every order of telling."""
    orders = [list(order) for order in permutations(names)]
    values = dict.fromkeys(names, 0.0)
    for order in orders:
        # BEGIN SOLUTION
        for i, name in enumerate(order):
            values[name] += (worth(order[: i + 1]) - worth(order[:i])) / len(orders)
        # END SOLUTION
    return values


tl.check("shapley_values", shapley_values)

# %% [markdown]
# Twenty predictors have over $10^{18}$ orders. For trees there is an exact shortcut, and
# `tl.explain` takes it. These are the means of the columns above:

# %%
tl.explain(tree, penguin).round()

# %% [markdown]
# A sum of trees has the sum of their Shapley values, so an ensemble is no harder. A **waterfall**
# draws the steps from the baseline to the prediction, the largest first.

# %%
X, mass = penguins.drop(columns="body_mass_g"), penguins["body_mass_g"]
boosted = tl.BoostingRegressor().fit(X, mass)
tl.plot_explanation(tl.explain(boosted, penguin), penguin)

# %% [markdown]
# She is a Gentoo with long flippers, which puts her well above the average penguin, and a female,
# which takes some of that back.
#
# ### Question: take a predictor away
#
# **Predict.** Species has the largest step. We fit the model again without `species`. What happens
# to this penguin's prediction?
#
# OPTIONS credit_moves

# %%
# BEGIN SOLUTION: answer = ...
answer = "c"
# END SOLUTION
tl.check("credit_moves", answer)

# %% [markdown]
# The explorer opens on the same penguin. Set **Leave out** to `species`.

# %%
tl.explore.explain()

# %% [markdown]
# **Things to try**
#
# - With `species` left out, change the model to a forest. The prediction is much the same. Is the
#   story?
# - Press **Reset**, and click a few light penguins and a few heavy ones. Is the most important
#   predictor always the largest step? Does a predictor always push the same way?
# - Choose the tree of depth 2. Why are most steps exactly 0?
#
# **Goal.** Press **Reset**, then find a penguin whose largest step is neither its species nor its sex.
#
# Predictors that carry the same news share the credit in whatever way the model happened to use
# them. So Shapley values explain the *model*, not the penguin: they do not say what causes her
# mass, nor what would happen if something about her were changed.
#
# ### Question: a letter to a customer
#
# A boosted model refuses someone a loan. The largest step against them is `years_at_address = 1`.
# A colleague drafts a letter: "Stay at your address for longer, and you will be a safer borrower."
# In a few sentences, what does the explanation support, and what does it not?

# %%
# BEGIN SOLUTION: letter = """..."""
letter = """It supports saying that this model scored this person below its average applicant mainly
because of their short time at the address. It does not show that staying put makes anyone safer:
the column may stand in for age or for renting, and a model without it might refuse them just the
same. Nor does it say how far the score would move after another year. For that, predict again."""
# END SOLUTION
tl.check("loan_letter", letter)

# %% [markdown]
# ## 12.6 What xgboost and LightGBM add (optional)
#
# These two libraries run the boosting that you know, with three refinements.
#
# **Newton steps.** Let $g_i$ be the slope of row $i$'s loss at its present score, and $h_i$ its
# second derivative. For squared error $g = f - y$ and $h = 1$; for the log loss $g = p - y$ and
# $h = p(1 - p)$. If a leaf adds $v$ to its rows' scores, their loss changes by about
# $v \sum g_i + \tfrac12 v^2 \sum h_i$.
#
# **Penalties.** They charge $\tfrac12 c \, v^2$ on top. (They call $c$ `reg_lambda`. It is not the
# learning rate.) A leaf's value is the $v$ that minimises
#
# $$v \sum g_i + \tfrac12 v^2 \sum h_i + \tfrac12 c \, v^2.$$
#
# ### Exercise: a penalised leaf
#
# Set the derivative to zero. Given arrays `g` and `h` for a leaf's rows, return its best value.


# %%
def leaf_value(g, h, c):
    """The step that minimises a leaf's approximate loss plus its penalty."""
    # BEGIN SOLUTION
    return -g.sum() / (h.sum() + c)
    # END SOLUTION


tl.check("leaf_value", leaf_value)

# %% [markdown]
# With squared error and $c = 0$, that is the mean residual, as in lesson 8. With $c = 1$, a leaf of
# one row keeps half of its step and a leaf of 99 rows keeps 99%: the penalty distrusts small leaves.
# treelab's classifier takes Newton steps, with no penalty.
#
# ### Bins
#
# The third refinement is for speed. Each predictor is sorted into **bins** once, and splits are
# tried only between bins. A node then needs a few sums for each bin, and no sorting.
#
# **Predict.** Some of the concrete table's predictors have over 200 different values. How few bins
# will do nearly as well as 256, to within a tenth of the test error: 128, 32 or 4?

# %%
concrete = tl.datasets.concrete()
*mix, age, strength = concrete.columns
poured, poured_test = tl.split(concrete, groups=mix, random_state=1)
by_bins = {}
for bins in (2, 4, 8, 16, 32, 64, 128, 256):
    model = tl.BoostingRegressor(n_estimators=300, max_bins=bins)
    model.fit(poured[[*mix, age]], poured[strength])
    by_bins[bins] = tl.rmse(poured_test[strength], model.predict(poured_test))
tl.plot_lines(by_bins, x_title="bins", y_title="test RMSE (MPa)", log_x=True, height=320)

# %% [markdown]
# Four bins are too few, but 32 will do, since hundreds of trees make up for a slightly misplaced cut.
# Both libraries use about 255. [Lesson 13](13_inside_the_engine.ipynb) shows why that is so quick.
#
# ## Recap
#
# - AdaBoost reweights the rows, so that each tree works on the last one's mistakes.
# - Early stopping chooses $B$ in one fit. It needs validation rows, and patience.
# - Subsampling makes the trees differ, which can lower the error.
# - Squared error aims at the mean. Absolute error aims at the median, and resists outliers.
# - Shapley values share out the gap between the baseline and one prediction. They describe the
#   model, not causes.
#
# For more, see chapter 10 of Hastie, Tibshirani and Friedman, *The Elements of Statistical Learning*,
# and Lundberg and others, "From local explanations to global understanding with explainable AI for
# trees" (2020).

# %%
tl.progress()

# %% [markdown]
# Next: [13. Inside the engine](13_inside_the_engine.ipynb)
#
# *Data: Palmer penguins (Gorman, Horst and Hill, CC0), bank marketing (Moro, Rita and Cortez,
# CC BY 4.0) and concrete (I-Cheng Yeh, CC BY 4.0).*
