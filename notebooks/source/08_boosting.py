# %% [markdown]
# # 8. Boosting
#
# A forest grows large trees independently and averages away their variance. Boosting does nearly
# the opposite. It grows small trees one after another, and each works on whatever the ones before
# it got wrong.
#
# **By the end you can**
#
# - write boosting for regression in a few lines;
# - say what the number of trees $B$, their depth $d$ and the learning rate $\lambda$ each do;
# - compare what more trees do to boosting and to a forest, and choose $B$;
# - see boosting as gradient descent, and so extend it to classes.
#
# The core takes about 50 minutes, and the optional parts 15 more.

# %%
import numpy as np
import pandas as pd

import treelab as tl

# %% [markdown]
# ## 8.1 Fit what is left
#
# Take four rows, and begin with the dullest model there is: predict the mean. The **residuals**
# are what that model has yet to explain.

# %%
toy = pd.DataFrame({"x": [1, 2, 3, 4], "y": [1.0, 3.0, 8.0, 16.0]})
toy["start"] = toy["y"].mean()
toy["residual"] = toy["y"] - toy["start"]
toy

# %% [markdown]
# Now fit a **stump**, a tree with one split, to the residuals instead of to $y$. It is a *weak
# learner*: too simple to do well alone. We trust it only partly, and add half of its prediction to
# ours.

# %%
toy["stump"] = tl.TreeRegressor(max_depth=1).fit(toy[["x"]], toy["residual"]).predict(toy)
toy["prediction"] = toy["start"] + 0.5 * toy["stump"]
toy["new residual"] = toy["y"] - toy["prediction"]
toy

# %% [markdown]
# The stump went for the worst miss, the last row, and halved it. The new residuals have another
# pattern, so the next stump will do another job.
#
# ### Exercise: the second round, by hand
#
# Find the best stump for the column `new residual`, and add half of it to `prediction`. List the four
# new predictions, unrounded.

# %%
# BEGIN SOLUTION: after_two = ...
after_two = [5.5 - 1.75, 5.5 - 1.75, 5.5 + 1.75, 11.5 + 1.75]
# END SOLUTION
tl.check("second_round", after_two)

# %% [markdown]
# That is the whole algorithm. The share that we add, a half so far, is the **learning rate**
# $\lambda$. Start the model $\hat f$ at the mean, $\bar y$, and in each round $b = 1, \dots, B$:
#
# 1. work out the residuals, $r_i = y_i - \hat f(x_i)$;
# 2. fit a tree $\hat f^b$ of depth $d$ to them;
# 3. take a small step: $\hat f \leftarrow \hat f + \lambda \hat f^b$.
#
# The finished model is a sum, not an average:
#
# $$\hat f(x) = \bar y + \lambda \sum_{b=1}^B \hat f^b(x).$$
#
# ### Exercise: one step
#
# `X` is a DataFrame; `y` and `predicted` are arrays with a value for each of its rows. Return a new
# array: the predictions after one more round, with a `tl.TreeRegressor` of depth `d`.


# %%
def boost_step(X, y, predicted, d, learning_rate):
    """The predictions for X after one more tree of depth d."""
    # BEGIN SOLUTION
    tree = tl.TreeRegressor(max_depth=d).fit(X, y - predicted)
    return predicted + learning_rate * tree.predict(X)
    # END SOLUTION


tl.check("boost_step", boost_step)

# %% [markdown]
# ### Exercise: the loop
#
# A model must also predict rows that it was not trained on. Boost on `X` and `y`, and return
# predictions for the DataFrame `X_new`. Each tree must add to both running predictions, so copy from
# `boost_step`; do not call it.


# %%
def boost(X, y, X_new, B, d, learning_rate):
    """The predictions for X_new of B boosted trees of depth d."""
    predicted = np.full(len(X), y.mean())  # for X, to find the residuals
    new = np.full(len(X_new), y.mean())  # for X_new
    for _ in range(B):
        # BEGIN SOLUTION
        tree = tl.TreeRegressor(max_depth=d).fit(X, y - predicted)
        predicted = predicted + learning_rate * tree.predict(X)
        new = new + learning_rate * tree.predict(X_new)
        # END SOLUTION
    return new


tl.check("boost", boost)

# %% [markdown]
# In treelab, $B$, $d$ and $\lambda$ are `n_estimators`, `max_depth` and `learning_rate`. Here are
# stumps learning a penguin's mass from its flipper length. `first(B)` is the model as it stood
# after $B$ rounds.

# %%
train, test = tl.split(tl.datasets.penguins().dropna(), random_state=0)
flipper, mass = train[["flipper_length_mm"]], train["body_mass_g"]
stumps = tl.BoostingRegressor(n_estimators=100, max_depth=1, learning_rate=0.1).fit(flipper, mass)
tl.plot_fit({f"B = {B}": stumps.first(B) for B in (1, 10, 100)}, flipper, mass)

# %% [markdown]
# One stump barely leaves the mean. Ten have the trend but not its full height. A hundred follow
# the data closely, though no single one of them has more than two levels.
#
# ## 8.2 More and more trees
#
# ### Question: a thousand trees
#
# **Predict.** We add bill length as a second predictor, and grow both a forest and a boosted model
# ($d = 3$, $\lambda = 0.1$). What does *test* error do as $B$ goes from 100 to 1,000?
#
# OPTIONS many_rounds

# %%
# BEGIN SOLUTION: answer = ...
answer = "b"
# END SOLUTION
tl.check("many_rounds", answer)

# %%
two = ["flipper_length_mm", "bill_length_mm"]
boosting = tl.BoostingRegressor(n_estimators=1000).fit(train[two], mass)
forest = tl.ForestRegressor(n_estimators=1000, random_state=0).fit(train[two], mass)


def test_rmse(model, test, target):
    """The test RMSE after each number of trees."""
    return np.sqrt(((model.stages(test) - test[target].to_numpy()) ** 2).mean(axis=1))


models = {"boosting": boosting, "forest": forest}
curves = {name: test_rmse(model, test, "body_mass_g") for name, model in models.items()}
tl.plot_lines(curves, x=range(1, 1001), x_title="trees, B", y_title="test RMSE (g)", log_x=True)

# %% [markdown]
# A forest's next tree is one more draw from the same distribution, so the average only steadies.
# Boosting's next tree aims at the training residuals. Once the signal is used up, those are noise,
# and it fits them as eagerly as before. For boosting, $B$ is a tuning parameter.
#
# ## 8.3 Three sliders
#
# ### Question: smaller steps
#
# **Predict.** With $\lambda = 0.1$, boosting's test error takes about 30 trees to finish falling. How
# many will it take with $\lambda = 0.01$?
#
# OPTIONS smaller_steps

# %%
# BEGIN SOLUTION: answer = ...
answer = "c"
# END SOLUTION
tl.check("smaller_steps", answer)

# %% [markdown]
# On the explorer's left is the model's prediction, with the training penguins coloured by their true
# mass. In the middle are their residuals, orange where a penguin is heavier than predicted and purple
# where it is lighter, over the leaves of the tree that comes next. On the right are the errors; the
# ring marks the least test error, and a click on that panel sets $B$.

# %%
tl.explore.boosting()

# %% [markdown]
# **Things to try**
#
# - Drag $B$ to 1 and press **Play**. At first the residuals form two great blocks, and the next
#   tree has plenty to find. What do its leaves look like after 300 trees?
# - Set $\lambda$ to 0.01, then to 1, and watch the ring move. Which gives the wider valley?
# - Set $d$ to 6, then press **New split** a few times. What holds on every split, and what is luck?
#
# **Goal.** Press **Reset**, then get the test RMSE under 380 g with stumps.
#
# Smaller steps need more trees, but they make it hard to miss the bottom of the valley. So the
# usual practice is to make $\lambda$ as small as patience allows, keep $d$ small, and choose $B$
# from the data.
#
# ### Exercise: choosing B
#
# The ring cheats: a $B$ chosen on the test rows makes the test error look better than it is. An
# honest choice uses *validation* rows, set aside from the training rows.
#
# `stages` is an array with a row for each round and a column for each validation penguin; its
# first row holds the predictions after one tree. `y` holds the true values. Return the number of
# trees with the least RMSE.


# %%
def best_rounds(stages, y):
    """The number of trees whose predictions are closest to y."""
    # BEGIN SOLUTION
    errors = [tl.rmse(y, predicted) for predicted in stages]
    return errors.index(min(errors)) + 1
    # END SOLUTION


tl.check("best_rounds", best_rounds)

# %% [markdown]
# Cross-validation does the same with ten sets of validation rows. The test rows play no part, yet
# it finds the same valley. (Lesson 12 has a quicker way: stop once the validation error stops
# falling.)

# %%
tl.tune(tl.BoostingRegressor(), {"n_estimators": range(10, 151, 10)}, train[two], mass)

# %% [markdown]
# ## 8.4 What depth is for
#
# Stumps did well on the penguins. Now try them on lesson 5's bike-share data, where commuters ride
# at 8:00 and 17:00, but only on working days.
#
# ### Question: a sum of stumps
#
# **Predict.** We boost 300 stumps, and draw predicted riders against the hour, once for working
# days and once for days off. What will the two curves look like?
#
# OPTIONS stumps_add_up

# %%
# BEGIN SOLUTION: answer = ...
answer = "a"
# END SOLUTION
tl.check("stumps_add_up", answer)

# %%
bikes, bikes_test = tl.split(tl.datasets.bikeshare(), groups="day", random_state=0)
conditions = ["hr", "workingday", "day", "temp", "hum", "weathersit"]


def riders_by_hour(d):
    """Boost trees of depth d, and draw their partial dependence on the hour and the kind of day."""
    model = tl.BoostingRegressor(n_estimators=300, max_depth=d)
    model.fit(bikes[conditions], bikes["bikers"])
    title = f"d = {d}: test RMSE {tl.rmse(bikes_test['bikers'], model.predict(bikes_test)):.0f}"
    look = {"title": title, "limits": (0, 380), "height": 320}
    figure = tl.plot_partial_dependence(model, bikes, ["hr", "workingday"], "lines", **look)
    return figure.update_traces(line_dash="dash", selector=1)


riders_by_hour(d=1)

# %%
riders_by_hour(d=3)

# %% [markdown]
# A stump involves one predictor, so a sum of stumps is an **additive** model. It could at most shift
# the curve for days off (`workingday = 0`), and here even that does not help: the two coincide, with
# a rush hour on Sundays. For the hour's effect to depend on the day, an **interaction**, one tree
# must ask about both. Depth $d$ lets up to $d$ predictors interact.
#
# ## 8.5 Boosting is gradient descent
#
# Why residuals? Think of the $n$ predictions $f_i = \hat f(x_i)$ as numbers that we may adjust to
# reduce a **loss**, a total penalty for the misses. For squared error, it and minus its slope are
#
# $$L = \tfrac12 \sum_i (y_i - f_i)^2, \qquad -\frac{\partial L}{\partial f_i} = y_i - f_i.$$
#
# The residuals are the **negative gradient**: each says which way is downhill for its row, and how
# steeply. Below, each row of section 8.1 has a bowl, its own loss, lowest at its $y$. All four start
# at the mean, 7. The arrows are our first round; two end at one point.

# %%
f = np.linspace(-1, 18, 191)
bowls = {f"y = {y:g}": (y - f) ** 2 / 2 for y in toy["y"]}
descent = tl.plot_lines(bowls, x=f, x_title="prediction, f", y_title="a row's loss, ½ (y − f)²")

steps = toy[["start", "prediction"]].to_numpy()
losses = (toy[["y"]].to_numpy() - steps) ** 2 / 2
for bowl, step, loss in zip(descent.data, steps, losses, strict=True):
    style = {"line": {"color": bowl.line.color, "width": 4}, "name": "step", "showlegend": False}
    head = {"symbol": "arrow-wide", "size": 17, "angleref": "previous", "line_width": 0}
    descent.add_scatter(x=step, y=loss, marker=head, **style)
descent.add_vline(7, line={"dash": "dot", "width": 1}, annotation_text=" start")
print("Total loss: {:.1f} before, {:.1f} after".format(*losses.sum(axis=0)))
descent.update_traces(line_width=1.5, selector={"mode": "lines"}).update_yaxes(range=[-2, 46])

# %% [markdown]
# Plain **gradient descent** moves every row down its own slope, by $\lambda r_i$. But that says
# nothing about any new $x$, so boosting moves along the *tree* that comes closest to those slopes. A
# stump has only two steps to give. The steepest row gets one to itself, and the other three share the
# other, which even pushes the row with $y = 8$ uphill. The total falls all the same, and a later tree
# will come back for that row. Seen this way, boosting works for any loss that has a slope.
#
# ### Question: another loss
#
# To resist outliers, we boost with the loss $\sum_i |y_i - f_i|$. What is each tree fitted to?
#
# OPTIONS absolute_loss

# %%
# BEGIN SOLUTION: answer = ...
answer = "d"
# END SOLUTION
tl.check("absolute_loss", answer)

# %% [markdown]
# `tl.BoostingRegressor(loss="absolute_error")` boosts with that loss, and
# [lesson 12](12_boosting_in_practice.ipynb) tries it on outliers.
#
# ## 8.6 Classes (optional)
#
# A sum of trees can be any number, and a probability cannot. So we call the sum a **score** $f$, and
# squash it: the probability that $y = 1$ is $p = 1 / (1 + e^{-f})$. Scores of −2, 0 and 2 give 0.12, 0.5
# and 0.88. (With a linear score in place of trees, this is **logistic regression**.) One row's log loss is
#
# $$L = -y \ln p - (1 - y) \ln (1 - p) = \ln(1 + e^f) - y f.$$
#
# ### Exercise: the gradient of the log loss
#
# Differentiate the right-hand form with respect to $f$. Given arrays of `y` (0s and 1s) and of
# scores, return each row's $-\partial L / \partial f$, the next tree's target. `np.exp(score)` gives
# $e^f$.


# %%
def log_loss_residuals(y, score):
    """The negative gradient of each row's log loss with respect to its score."""
    # BEGIN SOLUTION
    odds = np.exp(score)
    return y - odds / (1 + odds)
    # END SOLUTION


tl.check("log_loss_residuals", log_loss_residuals)

# %% [markdown]
# With three species there are three scores, and each round grows a tree for each. (treelab also
# rescales each leaf's step, by Newton's method.)

# %%
penguins = tl.datasets.penguins().dropna()
tl.explore.boosting(penguins[two], penguins["species"])

# %% [markdown]
# **Things to try**
#
# - Play from $B = 1$. Which penguins keep their large residuals longest, and where do they lie?
# - Drag $B$ to 1,000. The borders move little, but the test log loss soars. The pale, doubtful
#   areas have gone: the model has become sure of everything, even of its mistakes.
#
# **Goal.** Press **Reset**, then get a lower test log loss than the forest's.
#
# ## 8.7 A harder problem (optional)
#
# On the penguins, boosting at its best is not far from a forest. The strength of concrete is a
# harder problem: it depends on seven ingredients and on age, in curved and interacting ways, with
# little noise. Each mix was tested at several ages, so we keep a mix's rows on one side of the
# split.
#
# **Predict.** How many boosted trees will it take to catch the forest: 5, 50 or 500?

# %%
concrete = tl.datasets.concrete()
*mix, age, strength = concrete.columns
poured, poured_test = tl.split(concrete, groups=mix, random_state=0)
X, y = poured[[*mix, age]], poured[strength]

models = {
    "boosting": tl.BoostingRegressor(n_estimators=500).fit(X, y),
    "forest": tl.ForestRegressor(n_estimators=500, random_state=0).fit(X, y),
}
curves = {name: test_rmse(model, poured_test, strength) for name, model in models.items()}
linear = tl.LinearRegressor().fit(X, y)
curves["linear"] = [tl.rmse(poured_test[strength], linear.predict(poured_test))] * 500
print(", ".join(f"{name} {curve[-1]:.2f}" for name, curve in curves.items()))
tl.plot_lines(curves, x=range(1, 501), x_title="trees, B", y_title="test RMSE (MPa)", log_x=True)

# %% [markdown]
# Boosting starts far behind, draws level at about 60 trees, and goes on to win. The 500 rounds that
# would overfit the penguins do no harm here: no setting suits every table.
#
# ### Question: which would you use?
#
# A colleague has a new table and an afternoon. In a few sentences, when would you suggest a forest,
# and when boosting? Use what you saw in this lesson.

# %%
# BEGIN SOLUTION: advice = """..."""
advice = """Start with a forest: it needs almost no tuning, and more trees never hurt. Try boosting
when accuracy matters enough to choose B, d and λ by cross-validation. It won on concrete, given a
few hundred trees, but gained little on the noisy penguins, where the same B overfitted."""
# END SOLUTION
tl.check("boosting_or_forest", advice)

# %% [markdown]
# ## Recap
#
# - Boosting adds up small trees, each fitted to the residuals of those before and shrunk by $\lambda$.
# - Too large a $B$ overfits, unlike in a forest. Choose it on validation rows.
# - A smaller $\lambda$ needs a larger $B$, roughly in proportion.
# - With $d = 1$ the model is additive; deeper trees let predictors interact.
# - Residuals are the negative gradient of squared error. Another loss gives another kind of boosting.
#
# For more, see chapter 10 of Hastie, Tibshirani and Friedman, *The Elements of Statistical Learning*.

# %%
tl.progress()

# %% [markdown]
# Next: [9. Tuning and testing](09_tuning.ipynb)
#
# *After Joshua Loftus, "Tree methods and model averaging" (ml4ds, CC BY). Data: Palmer penguins
# (Gorman, Horst and Hill, CC0), bike sharing (Hadi Fanaee-T, CC BY 4.0) and concrete (I-Cheng Yeh,
# CC BY 4.0).*
