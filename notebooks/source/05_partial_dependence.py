# %% [markdown]
# # 5. Partial dependence
#
# You can read a tree with six leaves. Nobody can read one with five hundred, or the hundreds of
# trees that the next lessons combine. But you can always put questions to a model: change one
# input, and watch what it predicts.
#
# **By the end you can**
#
# - compute partial dependence and ICE curves for any model;
# - find an interaction that an average hides;
# - say what these plots do not show;
# - tell when a tree is the wrong tool.
#
# The core takes about 50 minutes, and the optional parts 15 more.

# %%
import numpy as np

import treelab as tl

# %% [markdown]
# ## 5.1 A tree as a surface
#
# Here again is lesson 1's tree for a penguin's mass.

# %%
penguins = tl.datasets.penguins().dropna()
sizes = penguins[["flipper_length_mm", "bill_length_mm"]]
tree = tl.TreeRegressor(mindev=0.007, min_samples_leaf=5).fit(sizes, penguins["body_mass_g"])
tree.rules()

# %% [markdown]
# ### Question: the shape of a tree
#
# **Predict.** Lay flipper and bill length out on the floor, and draw the predicted mass as a
# height above it. What do you get?
#
# OPTIONS surface_shape

# %%
# BEGIN SOLUTION: answer = ...
answer = "c"
# END SOLUTION
tl.check("surface_shape", answer)

# %%
tl.plot_partial_dependence(tree, sizes, ["flipper_length_mm", "bill_length_mm"], "surface")

# %% [markdown]
# Drag the figure to turn it. Seen from above, it is the partition of lesson 1. Mass climbs with
# flipper length in steps. Bill length matters only at the two ends, where the flippers are
# shortest or longest.
#
# ## 5.2 One predictor at a time
#
# With three predictors there is no room left for the height. So pick one predictor, $x_j$, and
# average the others away. Give **every** row the value $x_j = v$, leave the rest of each row,
# $x_{i,-j}$, as it is, and take the mean prediction:
#
# $$\bar f_j(v) = \frac{1}{n} \sum_{i=1}^n \hat f(v,\, x_{i,-j}).$$
#
# As $v$ moves along a grid, this traces the **partial dependence** of the model on $x_j$.
#
# ### Exercise: one point, by hand
#
# Suppose that the data were just these four penguins. Use the rules above to find the partial
# dependence at a flipper length of 220 mm, to the nearest gram.
#
# | Flipper (mm) | 185 | 190 | 200 | 225 |
# | --- | --- | --- | --- | --- |
# | **Bill (mm)** | 37 | 40 | 46 | 50 |

# %%
# BEGIN SOLUTION: grams = ...
grams = (3 * 5058 + 5553) / 4
# END SOLUTION
tl.check("dependence_by_hand", grams)

# %% [markdown]
# ### Exercise: one row's curve
#
# Each term of that sum is a curve too: what the model would predict for row $i$ if only $x_j$
# changed. It is called an **ICE curve**, for *individual conditional expectation*.
#
# `X` is a DataFrame, `row` a position in it (0 is the first), `feature` a column's name and `grid`
# a list of values. Return a list with one number for each value. `model.predict` takes a DataFrame
# and gives an array. Leave `X` unchanged: `.copy()` gives you a table that you may alter.


# %%
def ice_curve(model, X, row, feature, grid):
    """The predictions for one row of X, as `feature` takes each value in `grid`."""
    # BEGIN SOLUTION
    copies = X.iloc[[row] * len(grid)].copy()
    copies[feature] = grid
    return list(model.predict(copies))
    # END SOLUTION


tl.check("ice_curve", ice_curve)

# %% [markdown]
# ### Exercise: partial dependence
#
# Now the formula itself: return a list with $\bar f_j(v)$ for each $v$ in `grid`. You could average
# your ICE curves, but it is far quicker to predict all the rows in one call.


# %%
def average_curve(model, X, feature, grid):
    """For each value in `grid`, the mean prediction when every row has that value."""
    # BEGIN SOLUTION
    changed, curve = X.copy(), []
    for value in grid:
        changed[feature] = value
        curve.append(model.predict(changed).mean())
    return curve
    # END SOLUTION


tl.check("average_curve", average_curve)

# %% [markdown]
# `tl.partial_dependence` gives the same numbers, and `tl.plot_partial_dependence` draws them.

# %%
tl.plot_partial_dependence(tree, sizes, "flipper_length_mm", "ice")

# %% [markdown]
# The hundred grey ICE curves lie on top of one another, because this tree tells only three kinds of
# bill apart: short, middling and long. Their average, in blue, runs between them. (The steps lean
# only because the lines join points of a grid.) The ticks along the foot mark the deciles of the
# data: trust a curve least where they are far apart.
#
# ## 5.3 A tree too big to read
#
# Washington's bike-share scheme counted its `bikers` in each hour of 2011. We predict the count
# from the hour (`hr`), the season, whether it is a `workingday` (1) or a day off (0), and the
# weather: its kind (`weathersit`), temperature (`temp`) and humidity (`hum`). The last two are
# scaled to lie between 0 and 1. Hours of one day are alike, so whole days are held out for testing.

# %%
train, test = tl.split(tl.datasets.bikeshare(), groups="day", random_state=0)
hours = train[["hr", "workingday", "season", "temp", "hum", "weathersit"]]
big = tl.TreeRegressor(min_samples_leaf=10).fit(hours, train["bikers"])
print(f"{big.n_leaves_} leaves; test RMSE {tl.rmse(test['bikers'], big.predict(test)):.0f}")
print(f"Standard deviation of bikers: {test['bikers'].std():.0f}")

# %% [markdown]
# The tree predicts well, which is what makes it worth questioning. What has it learned about the
# time of day?

# %%
tl.plot_partial_dependence(big, hours, "hr", "ice")

# %% [markdown]
# On average there are two rush hours, at 8:00 and 17:00. But look at the grey curves. Some shoot
# far above the average at 8:00. Others ignore that hour, and swell around midday.
#
# ### Exercise: the slice at the medians
#
# A cheaper summary makes up one typical row, with each predictor at its median, and draws that
# row's ICE curve. Return this **slice** as a list. Every column of `X` holds numbers.


# %%
def median_slice(model, X, feature, grid):
    """The predictions for a row of medians, as `feature` takes each value in `grid`."""
    # BEGIN SOLUTION
    return ice_curve(model, X.median().to_frame().T, 0, feature, grid)
    # END SOLUTION


tl.check("median_slice", median_slice)

# %% [markdown]
# **Predict.** About seven days in ten are working days. At 8:00, will the slice lie above the
# partial dependence, below it or on it?

# %%
tl.plot_partial_dependence(big, hours, "hr", "median")

# %% [markdown]
# Far above. The median of `workingday` is 1, so the slice describes a working day and knows
# nothing of weekends.
#
# ## 5.4 Interactions
#
# Here is the same tree's partial dependence on `workingday`.

# %%
tl.partial_dependence(big, hours, "workingday").round().astype(int)

# %% [markdown]
# ### Question: a flat curve
#
# **Predict.** The two averages are within 5% of each other. What follows from that alone?
#
# OPTIONS flat_dependence

# %%
# BEGIN SOLUTION: answer = ...
answer = "b"
# END SOLUTION
tl.check("flat_dependence", answer)

# %% [markdown]
# Partial dependence on a pair sets both predictors in every row.

# %%
tl.plot_partial_dependence(big, hours, ["hr", "workingday"], "lines")

# %% [markdown]
# ### Question: read the figure
#
# In two or three sentences, tell the scheme's manager what this shows. Why was the partial
# dependence on `workingday` alone so flat?

# %%
# BEGIN SOLUTION: reading = """..."""
reading = """The model expects commuting peaks at 8:00 and 17:00 on working days, and one long
midday hump on days off. A working day adds riders in the rush hours and removes them at midday
and at night. Averaged over the hours, those changes nearly cancel."""
# END SOLUTION
tl.check("rush_hours", reading)

# %% [markdown]
# Two predictors **interact** when the effect of one depends on the other. If they do not, the
# surface is **additive**, a sum $g(x_1) + h(x_2)$, and its slices are parallel. A linear model has
# only the interactions that you write into it. A tree finds its own, since each split applies only
# to the rows that reach it.
#
# ### Exercise: what adding cannot explain (optional)
#
# `surface` is a 2-D array of predictions, with a row for each value of one predictor and a column
# for each value of the other. The additive surface nearest to it has, in each cell,
#
# $$\text{the row's mean} + \text{the column's mean} - \text{the overall mean}.$$
#
# Return `surface` minus that, as an array of the same shape.


# %%
def interaction_part(surface):
    """What is left of a surface once its additive part is taken away."""
    # BEGIN SOLUTION
    rows, columns = surface.mean(axis=1, keepdims=True), surface.mean(axis=0)
    return surface - (rows + columns - surface.mean())
    # END SOLUTION


tl.check("interaction_part", interaction_part)

# %% [markdown]
# The explorer measures interaction as the share of a surface's variance that no additive surface
# can explain. Its menu also has two models from later lessons: a random forest is an average of
# many trees, and boosting gives a sum of many trees.

# %%
tl.explore.dependence()

# %% [markdown]
# **Things to try**
#
# - Move the depth from 1 to 8, then switch to the forest. What does averaging do to the cliffs?
# - Choose boosted trees of depth 1, and try to find a pair that interacts. Why is there none?
# - With deeper boosted trees, set **Vary** to `temp`, **and** to *nothing*. Is warmer always
#   better?
#
# **Goal.** Find a model, and a second predictor to go with `hr`, for which interaction makes up at
# least 15% and the test RMSE is under 55.
#
# ### Question: what the curve means
#
# The big tree's partial dependence on temperature is far higher at a warm 0.7 than at a cool 0.3.

# %%
tl.partial_dependence(big, hours, "temp", grid={"temp": [0.3, 0.7]}).round({"prediction": 0})

# %% [markdown]
# Which statement do those two numbers justify?
#
# OPTIONS dependence_and_cause

# %%
# BEGIN SOLUTION: answer = ...
answer = "d"
# END SOLUTION
tl.check("dependence_and_cause", answer)

# %% [markdown]
# There is a second catch. Setting `temp` to 0.1 in every row invents freezing summer afternoons.
# The tree answers for them, but no data stand behind its answers. The more closely a predictor
# is tied to the others, the more of its curve rests on such rows.
#
# ## 5.5 Steps against a smooth curve
#
# Life expectancy rises smoothly with a country's income. We fit that curve in two ways.
# One is a sum of 80 small trees (boosting, lesson 8). The other is *loess*,
# which fits a parabola around each point, giving nearby countries the most weight.

# %%
countries = tl.datasets.gapminder().query("year == 1997")
countries = countries.rename(columns={"gdpPercap": "income per head", "lifeExp": "life expectancy"})
income, life = countries[["income per head"]], countries["life expectancy"]
trees = tl.BoostingRegressor(n_estimators=80, max_depth=2, learning_rate=0.05).fit(income, life)
dollars, years = countries["income per head"].to_numpy(), life.to_numpy()


@np.vectorize
def loess(at):
    offset = dollars - at
    distance = abs(offset) / np.quantile(abs(offset), 0.75)
    weight = np.maximum(1 - distance**3, 0) ** 3
    return np.polyfit(offset, years, deg=2, w=np.sqrt(weight))[-1]


tl.plot_fit({"80 trees": trees, "loess": loess}, income, life)

# %% [markdown]
# The trees need many steps to climb the slope, and each step's height is estimated from a few
# countries, so some steps follow noise. Does that cost accuracy? Cross-validate them against
# about the simplest smooth model there is: a straight line in log income.


# %%
def cv_rmse(model, X, y):
    errors = []
    for fit, held in tl.kfold(X, folds=5, random_state=0):
        model.fit(X.iloc[fit], y.iloc[fit])
        errors.extend(y.iloc[held] - model.predict(X.iloc[held]))
    return np.sqrt(np.mean(np.square(errors)))


unfitted = tl.BoostingRegressor(**trees.get_params())
print(f"80 trees:           {cv_rmse(unfitted, income, life):.1f} years")
print(f"Line in log income: {cv_rmse(tl.LinearRegressor(), np.log(income), life):.1f} years")

# %% [markdown]
# Two coefficients beat 80 trees. In the trees' favour, we had to think of the logarithm, and they
# did not: splits depend only on the order of the incomes, which a logarithm leaves alone.
#
# ### Question: beyond the data
#
# **Predict.** The richest country here has an income of about 41,000 dollars a head. What do the
# 80 trees predict at 80,000?
#
# OPTIONS beyond_the_data

# %%
# BEGIN SOLUTION: answer = ...
answer = "a"
# END SOLUTION
tl.check("beyond_the_data", answer)

# %%
slope, intercept = np.polyfit(np.log(dollars), years, deg=1)
fits = {"80 trees": trees, "line in log income": lambda x: intercept + slope * np.log(x)}
tl.plot_fit(fits, income, life, x_range=(100, 300_000), log_x=True)

# %% [markdown]
# Past the data, on both sides, the trees go flat and the line carries on, to lifespans of over
# 95 years. Neither has any evidence there. Trees **cannot extrapolate**, and nor can sums or
# averages of them, so beware of using them on anything with a trend, such as next year's prices.
#
# ## 5.6 When to use trees
#
# | Trees suit | Because |
# | --- | --- |
# | Thresholds and interactions | Splits find them without being told |
# | Categories, missing values, skewed predictors | They need no dummies, imputation or transformation |
#
# | Trees struggle with | Because |
# | --- | --- |
# | Linear or smooth truths | A slope takes many steps, and each step needs rows of its own |
# | Few rows for the number of predictors | Among many candidate splits, some look good by luck. A single tree suffers most: a forest (lesson 7) can do well even with $p > n$ |
#
# A single tree is easy to explain but seldom the most accurate model. The next three lessons give
# up some of the first for more of the second.
#
# ## 5.7 Two experiments (optional)
#
# Simulation lets us choose the truth. Of $p$ uniform predictors only two matter, either through a
# plane or through a rule. We measure each fit's distance from the truth, averaged over 20
# data sets.


# %%
def plane(X):
    return 3 * X[:, 0] + 3 * X[:, 1]


def rule(X):
    return 3.0 * ((X[:, 0] > 0.4) & (X[:, 1] > 0.4))


def error(model, truth, n, p):
    rng, errors = np.random.default_rng(0), []
    for _ in range(20):
        X, new = rng.random((n, p)), rng.random((200, p))
        model.fit(X, truth(X) + rng.normal(size=n))
        errors.append(tl.rmse(truth(new), model.predict(new)))
    return np.mean(errors)


# %% [markdown]
# **Predict.** With $p = 5$ and more and more rows, which of the four pairs of model and truth
# stops improving first?

# %%
models = {"tree": tl.TreeRegressor(cp=0.01, min_samples_leaf=8), "linear": tl.LinearRegressor()}
ns = [25, 50, 200, 800]
curves = {
    f"{name}, {truth.__name__}": [error(model, truth, n, p=5) for n in ns]
    for truth in (plane, rule)
    for name, model in models.items()
}
tl.plot_lines(curves, x=ns, x_title="rows, n", y_title="RMSE from the truth", log_x=True)

# %% [markdown]
# Given enough rows, each model wins when the truth has its own shape. The linear model soon
# stalls on the rule, and no amount of data will help it. The tree gains on the plane only slowly.
#
# Now keep the rule, which suits a tree, and keep $n = 40$. Add useless predictors.

# %%
ps = [2, 10, 40, 160]
curve = {"tree, rule": [error(models["tree"], rule, 40, p) for p in ps]}
tl.plot_lines(curve, x=ps, x_title="predictors, p", y_title="RMSE from the truth", log_x=True)

# %% [markdown]
# The truth is the same throughout, but the error climbs, as more and more splits go to predictors
# that fit the noise by chance. Yet $p > n$ is not hopeless. Where many predictors each know a little, an
# average of many trees can pool what they know. Here are just 40 emails, with 57 predictors.

# %%
few, rest = tl.split(tl.datasets.spam(), strata="type", test_size=4170, random_state=0)
for model in tl.TreeClassifier(), tl.ForestClassifier(random_state=0):
    model.fit(few.drop(columns="type"), few["type"])
    print(
        f"{type(model).__name__}: {model.score(rest, rest['type']):.0%} right, from {len(few)} rows"
    )

# %% [markdown]
# ## Recap
#
# - An ICE curve changes one predictor in one row. Partial dependence averages those curves over
#   the rows, and a median slice shows just one made-up row.
# - Curves that are not parallel mean an interaction. An average can hide it entirely.
# - These plots describe the model, not causes, and may rest on rows that could never occur.
# - Trees fit steps. They find thresholds and interactions unaided, follow smooth curves clumsily,
#   and go flat beyond the data.

# %%
tl.progress()

# %% [markdown]
# Next: [6. Bagging](06_bagging.ipynb)
#
# *After Joshua Loftus, "Tree methods and model averaging" (ml4ds, CC BY). Data: Palmer penguins
# (Gorman, Horst and Hill, CC0), bike sharing (Hadi Fanaee-T, CC BY 4.0) and Gapminder (CC BY).*
