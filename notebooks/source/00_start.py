# %% [markdown]
# # Start here
#
# Choose **Run ▸ Run All Cells**, then move the slider.

# %%
import treelab as tl

penguins = tl.datasets.penguins().dropna()
penguins.head(3)

# %% [markdown]
# A tree asks yes-or-no questions, then predicts the mean of the penguins that give the same
# answers. Click anywhere in the figure to ask it for a prediction.

# %%
tl.explore.first()

# %% [markdown]
# **Question.** What happens to the steps as the tree gets deeper?

# %% [markdown] tags=["answer"]
# They get narrower, and begin to follow a few penguins rather than the trend.

# %% [markdown]
# **Exercise.** Return `"heavy"` for a flipper of at least 206.5 mm, and otherwise `"light"`.


# %%
def size_of(flipper):
    # BEGIN SOLUTION
    return "light" if flipper < 206.5 else "heavy"
    # END SOLUTION


size_of(210)
