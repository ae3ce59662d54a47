# %% [markdown]
# # 0. Start here
#
# A decision tree predicts by asking a few simple questions. Hundreds of them together make some of the
# most accurate models there are for tables of data. In this workbook you will see how they work by
# moving sliders, and then write them yourself.
#
# **By the end you can**
#
# - run a lesson, check an answer and ask for a hint;
# - read a tree, and write one as nested `if` statements;
# - say when a tree is easier to read than a linear model.
#
# This lesson takes about 20 minutes. You need linear regression, the idea of cross-validation, and
# enough Python for loops, functions and a little pandas. Recursion, covariance and logistic regression
# come up later, and each is explained where it is first needed. The workbook follows Joshua Loftus's
# lecture *Tree methods and model averaging*, but you can do without its slides.
#
# ## 0.1 Check your set-up
#
# Click the cell below and press **Shift + Enter**, which runs it and moves on. Or choose
# **Run ▸ Run All Cells**: that is always safe, even with the exercises still blank.
#
# Run the cells **each time you open a lesson**. Until they have run, the figures and sliders are
# only pictures, and Python knows nothing of your earlier answers. The code that you saved is still
# there.

# %%
from itertools import product

import pandas as pd

import treelab as tl

# %%
penguins = tl.datasets.penguins().dropna()
X, mass = penguins[["flipper_length_mm", "bill_length_mm"]], penguins["body_mass_g"]

trial = tl.TreeRegressor(mindev=0.007, min_samples_leaf=5).fit(X, mass)
error = tl.rmse(mass, trial.predict(X))
print(f"{len(penguins)} penguins, {trial.n_leaves_} leaves, RMSE {error:.0f} g")

# %% [markdown]
# If that runs, and says **333 penguins, 6 leaves, RMSE 368 g**, all is well. If treelab cannot be imported, close
# JupyterLab and start it again with the `treelab` command.
#
# ## 0.2 The lessons
#
# Each takes 30 to 50 minutes, and runs by itself.
#
# | Lesson | The question | You write |
# | --- | --- | --- |
# | [1. Growing a tree](01_growing.ipynb) | Where do a tree's questions come from? | A regression tree |
# | [2. Lab: error against tree size](02_lab_tree_size.ipynb) | When does a closer fit predict worse? | The error curves, and their plot |
# | [3. Pruning](03_pruning.ipynb) | How do we choose a tree's size? | Weakest-link pruning |
# | [4. Classification](04_classification.ipynb) | What changes when the outcome is a class? | The Gini index, and AUC |
# | [5. Partial dependence](05_partial_dependence.ipynb) | What has a model learned, and when do trees suit? | Partial dependence |
# | [6. Bagging](06_bagging.ipynb) | Why does averaging trees help? | The bootstrap, and out-of-bag prediction |
# | [7. Random forests](07_random_forests.ipynb) | Why hide predictors from a tree? | A forest, and importance |
# | [8. Boosting](08_boosting.ipynb) | How do weak trees add up to a strong model? | The boosting loop |
# | [9. Tuning](09_tuning.ipynb) | Which model is best, and how sure can we be? | Cross-validation |
# | [10. Your data](10_your_data.ipynb) | How does a whole project go? | A tuned, explained model |
# | [11. Rare classes](11_rare_classes.ipynb) | What if the class that matters is rare? | A threshold from costs |
# | [12. Boosting in practice](12_boosting_in_practice.ipynb) | What do xgboost and LightGBM add, and why this prediction? | AdaBoost, and Shapley values |
# | [13. Inside the engine](13_inside_the_engine.ipynb) | How do lesson 1's loops become fast? | The running-sum search |
#
# ## 0.3 A rule is a tree
#
# Early in 2021, whether you were offered a COVID-19 vaccine came down to something like this. (The real
# rules were longer.)


# %%
def offered_vaccine(age, risk, job):
    if age >= 50:
        return "vaccine"
    if risk == "high":
        return "vaccine"
    if job == "care worker":
        return "vaccine"
    return "wait"


# %% [markdown]
# Suppose that we never saw the rule, only a list of people and what each was told. A tree fitted to
# that list recovers it.

# %%
cases = list(product(range(18, 100), ["high", "normal"], ["care worker", "other"]))
people = pd.DataFrame(cases, columns=["age", "risk", "job"])
told = [offered_vaccine(*case) for case in cases]

tl.TreeClassifier().fit(people, told).plot()

# %% [markdown]
# Start at the top, the **root**. Each **split** asks about one predictor: yes goes left, and no goes
# right. The boxes where the questions end are the **leaves**, and each holds a prediction. The
# strip under a box shows the mix of people who reach it. The tree writes "50 or over" as a no to
# "age < 49.5", halfway between the two ages that it had to part.
#
# ### Question: follow a path
#
# A care worker is 34 and at high risk. How many questions does the tree ask about her?
#
# OPTIONS vaccine_path
#
# Replace the `...` with a letter in quotes, such as `"a"`, and run the cell. Try a wrong one too: every
# option has its own explanation.

# %%
# BEGIN SOLUTION: answer = ...
answer = "b"
# END SOLUTION
tl.check("vaccine_path", answer)

# %% [markdown]
# `tl.check` says *not attempted*, *not yet* or *correct*. Try as often as you like. No later cell needs
# your answer, so you can skip an exercise and come back to it.
#
# A linear model of the same decision would score each person,
#
# $$\beta_0 + \beta_1 \times \text{age} + \beta_2 \times [\text{high risk}] + \beta_3 \times [\text{care worker}],$$
#
# and offer the vaccine to those whose score is above zero.
#
# ### Question: which is easier to read?
#
# You must tell someone why they have to wait. Would you rather have the tree or the linear model? Is
# there anything that the other one shows better? Write two sentences between the triple quotes. Written
# answers are kept, not marked, and you are then shown what a good one covers.

# %%
# BEGIN SOLUTION: opinion = """..."""
opinion = """The tree, because its reason is three plain facts and needs no arithmetic. A linear model
is better at saying how much each predictor matters, and it stays short where a tree might not."""
# END SOLUTION
tl.check("tree_or_line", opinion)

# %% [markdown]
# ## 0.4 Meet the penguins
#
# Most lessons use penguins of three species, measured near Palmer Station in Antarctica. Of the 344
# birds, 333 have nothing missing.

# %%
penguins.head(3)

# %%
tl.plot_scatter(penguins, "flipper_length_mm", "bill_length_mm", color="body_mass_g")

# %%
tl.plot_scatter(penguins, "flipper_length_mm", "bill_length_mm", color="species")

# %% [markdown]
# These are our two tasks. Predicting a number, such as mass, is **regression**: the heavy birds are
# those with long flippers. Predicting a class, such as species, is **classification**: Gentoos have long
# flippers, and Adelies short bills. Hover over a point to read its values.
#
# ## 0.5 A first slider
#
# No rule fixes a penguin's mass, so a tree can only approximate it. It sorts the penguins into leaves by
# flipper length, and predicts the mean mass of each leaf. Its **depth** is the most questions that it may
# ask about any one bird.
#
# ### Question: a deeper tree
#
# You will often be asked to guess before you look, since a surprise is what you remember. The result
# waits below, in hidden cells. Once you have guessed, click **cells hidden**, or go on with
# **Shift + Enter**. Open every one: the lesson carries on inside.
#
# **Predict.** With one question, the prediction is a single step. What will it look like with eight?
#
# OPTIONS deeper_steps

# %%
# BEGIN SOLUTION: answer = ...
answer = "c"
# END SOLUTION
tl.check("deeper_steps", answer)

# %%
tl.explore.first()

# %% [markdown]
# This is an **explorer**. The sentence reads out what you see, **Reset** starts again, and the line at
# the foot unfolds into the code for the model on show. If it does not respond, it is still a
# picture: choose **Run ▸ Run All Cells**.
#
# **Things to try**
#
# - Move the depth from 1 to 8. Where do you stop believing the steps?
# - Click in the figure to ask for a prediction there. Does it change between 180 mm and 190 mm at depth 2?
#
# **Goal.** Find the shallowest tree whose RMSE, the typical size of a miss, is under 380 g.
#
# ### Exercise: a tree as nested ifs
#
# Here is the tree of depth 2 as a diagram. Each leaf shows its prediction, and the number of
# penguins, $n$, whose mean that is.

# %%
tl.TreeRegressor(max_depth=2).fit(X[["flipper_length_mm"]], mass).plot()

# %% [markdown]
# Write that tree as a function, with one `if` inside another. It takes a flipper length in mm, and
# returns the mass in its leaf as a number, such as `3555`.
#
# `tl.check` tries your function on several inputs, and shows you the first that goes wrong.


# %%
def penguin_mass(flipper):
    # BEGIN SOLUTION
    if flipper < 206.5:
        if flipper < 193.5:
            return 3555
        return 3943
    if flipper < 214.5:
        return 4615
    return 5325
    # END SOLUTION


tl.check("penguin_mass", penguin_mass)

# %% [markdown]
# Stuck? Remove the `#` below and run the cell. Each run gives one more hint. It works for any exercise:
# use the name that is in its `tl.check`.

# %%
# tl.hint("penguin_mass")

# %% [markdown]
# ## Recap
#
# - A tree is a set of nested yes-or-no questions, with a prediction at each leaf.
# - A small tree is easy to read. A deep one fits more closely, and is harder to read and to believe.
# - `tl.check` marks an answer, `tl.hint` helps, and `tl.progress` sums up what you have done since the
#   kernel started. To hand it in, write `tl.progress("Your name")`, run all the cells and save. For a
#   web page with every figure, choose **File ▸ Save and Export Notebook As ▸ HTML**, and untick
#   *Sanitize HTML output*.

# %%
tl.progress()

# %% [markdown]
# Next: [1. Growing a tree](01_growing.ipynb)
#
# *After Joshua Loftus, "Tree methods and model averaging" (ml4ds, CC BY). Palmer penguins: Gorman,
# Horst and Hill (CC0).*
