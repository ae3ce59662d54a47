# %% [markdown]
# # 3. Pruning
#
# A tree that stops too soon misses the pattern, and one that never stops learns the noise. This
# lesson takes a third way: grow far too large a tree, then cut back whatever does not pay for itself.
#
# **By the end you can**
#
# - say when pruning does better than a stopping rule, and why;
# - weigh fit against size with $\text{RSS} + \alpha\,|T|$, and find a tree's weakest link;
# - write a pruning algorithm, and run it on a tree with hundreds of leaves;
# - choose $\alpha$ by cross-validation and the one-standard-error rule.
#
# The core takes about 50 minutes, and the optional parts 20 more.

# %%
import numpy as np
import pandas as pd

import treelab as tl

# %% [markdown]
# ## 3.1 Stopping early
#
# A stopping rule such as `mindev=0.01` refuses any split that removes no more than 1% of the root's
# RSS. That sounds prudent. Try it on a chequerboard, where $y$ is about $+1$ in two opposite corners
# and about $-1$ in the other two. The pattern is called XOR, for "exclusive or".


# %%
def chequerboard(seed):
    """A 20 × 20 lattice. The outcome is +1 or −1, plus noise with standard deviation 0.5."""
    x1, x2 = np.indices((20, 20)).reshape(2, -1) + 1
    signal = np.where((x1 > 10) == (x2 > 10), 1, -1)
    noise = np.random.default_rng(seed).normal(0, 0.5, size=400)
    return pd.DataFrame({"x1": x1, "x2": x2, "y": signal + noise})


board, fresh_board = chequerboard(seed=3), chequerboard(seed=103)
lattice = board[["x1", "x2"]]
picture = tl.plot_scatter(board, "x1", "x2", color="y").update_layout(width=560)
picture.update_traces(marker={"symbol": "square", "size": 16, "line_width": 0})

# %% [markdown]
# ### Question: how far does it get?
#
# **Predict.** How many leaves will a tree with `mindev=0.01` grow on these 400 points?
#
# OPTIONS stopping_on_xor

# %%
# BEGIN SOLUTION: answer = ...
answer = "a"
# END SOLUTION
tl.check("stopping_on_xor", answer)

# %% [markdown]
# Here is that tree, with two rivals: a tree grown without `mindev`, and the same large tree *pruned*
# at the same bar of 1% (that is what `cp=0.01` does). We score all three on a fresh board.

# %%
rivals = {
    "stopped early": tl.TreeRegressor(min_samples_leaf=5, mindev=0.01),
    "grown large": tl.TreeRegressor(min_samples_leaf=5),
    "grown, then pruned": tl.TreeRegressor(min_samples_leaf=5, cp=0.01),
}
for name, rival in rivals.items():
    rival.fit(lattice, board["y"])
    error = tl.rmse(fresh_board["y"], rival.predict(fresh_board))
    print(f"{name:<19} leaves: {rival.n_leaves_:>2}   test RMSE: {error:.2f}")

# %%
tl.plot_partition(rivals["grown, then pruned"], lattice, board["y"], diagram=True, height=420)

# %% [markdown]
# Any single cut leaves as many high points as low ones on each side, so the first split gains almost
# nothing and early stopping gives up. The large tree makes that split anyway, wherever the noise
# suggests, and the splits *below* it find the corners. Pruning keeps those and drops the rest. Its
# test RMSE of 0.50 is the noise itself, which no model can remove.
#
# The culprit is **greed**: each split is judged alone, with no look ahead. Forward stepwise regression
# has the same blind spot. It adds the best single predictor at each step, and can halt before
# reaching two that are useful only together.
#
# This board was built to make the point. Where first splits do gain something, as with the penguins,
# a well-chosen stopping rule does about as well. Pruning is insurance for when they do not.
#
# ## 3.2 Too many subtrees
#
# To **prune** a node is to discard everything below it, so that it becomes a leaf. Any tree that can
# be reached by pruning is a **subtree**; the whole tree counts as one, and so does the bare root. We
# want the best subtree. Start with a tree small enough to do by hand.

# %%
toy_data = pd.DataFrame({"x": [1, 1, 2, 2, 3, 3, 4, 4, 5, 5], "y": [0, 2, 2, 4, 5, 7, 8, 10, 5, 7]})
toy_model = tl.TreeRegressor().fit(toy_data[["x"]], toy_data["y"])
toy_model.plot()

# %% [markdown]
# Your own pruning will work on nested dicts, but not quite those of lesson 1. Any node may now
# become a leaf, so leaves are dicts too, and every node has the `"rule"` that leads to it, its
# `"mean"`, and the `"rss"` that it has, or would have, *as a leaf*. A node that splits also has
# `"left"` and `"right"`. Read these five helpers: `is_leaf`, `as_leaf` and `leaves` will keep your
# answers short.


# %%
def as_dict(model, position=0):
    """A fitted tree as nested dicts."""
    node = model.node_list_[position]
    tree = {"rule": node.rule, "mean": node.value, "rss": node.impurity}
    if node.split:
        tree["left"], tree["right"] = as_dict(model, node.left), as_dict(model, node.right)
    return tree


def is_leaf(tree):
    return "left" not in tree


def as_leaf(tree):
    """A copy of a node with everything below it cut off."""
    return {key: tree[key] for key in ("rule", "mean", "rss")}


def leaves(tree):
    """A list of the leaves at or below a node."""
    return [tree] if is_leaf(tree) else leaves(tree["left"]) + leaves(tree["right"])


def show(tree, indent=""):
    label = indent + tree["rule"] + (" (leaf)" if is_leaf(tree) else "")
    print(f"{label:<52} mean {tree['mean']:>7,.1f}   RSS {tree['rss']:>11,.0f}")
    if not is_leaf(tree):
        show(tree["left"], indent + "    ")
        show(tree["right"], indent + "    ")


toy = as_dict(toy_model)
show(toy)

# %% [markdown]
# ### Exercise: count the subtrees (optional)
#
# Could we simply try every subtree? Write `count_subtrees(tree)`, which returns how many there are.
# A leaf has one: itself. At a node that splits, you may either prune right there, or keep the split
# and choose a subtree for each side. List the toy tree's seven on paper first.


# %%
def count_subtrees(tree):
    # BEGIN SOLUTION
    if is_leaf(tree):
        return 1
    keeping_the_split = count_subtrees(tree["left"]) * count_subtrees(tree["right"])
    return keeping_the_split + 1
    # END SOLUTION


tl.check("count_subtrees", count_subtrees)

# %% [markdown]
# The number of subtrees depends on a tree's shape as well as its size. With 64 leaves, a tree that
# peels off one leaf at each split has just 64 subtrees, but a balanced one has over 200 billion. We
# need a short list.
#
# ## 3.3 A price for every leaf
#
# Training RSS alone would always choose the whole tree. So charge a price $\alpha \ge 0$ for each
# leaf, and look for the subtree $T$ with the least **cost-complexity**,
#
# $$\text{RSS}(T) + \alpha\,|T|,$$
#
# where $|T|$ is its number of leaves and $\text{RSS}(T)$ adds up their RSS. Like the penalty in the
# lasso, $\alpha$ turns a search over a vast set of models into a choice of one number.
#
# ### Exercise: cost-complexity
#
# Write `cost_complexity(tree, alpha)`, which returns that number. For the toy tree at $\alpha = 1$ it is 15.


# %%
def cost_complexity(tree, alpha):
    # BEGIN SOLUTION
    return sum(leaf["rss"] + alpha for leaf in leaves(tree))
    # END SOLUTION


tl.check("cost_complexity", cost_complexity)

# %% [markdown]
# ### Question: what goes first?
#
# **Predict.** As $\alpha$ rises from 0, which node of the toy tree is the first to become a leaf?
# Use the RSS printed in section 3.2.
#
# OPTIONS first_to_be_pruned

# %%
# BEGIN SOLUTION: answer = ...
answer = "c"
# END SOLUTION
tl.check("first_to_be_pruned", answer)

# %% [markdown]
# Against $\alpha$, each subtree's cost is a straight line that starts at its RSS and has slope $|T|$.
# Here is the best subtree of each size, leaving out the bare root, which starts far above at 86.

# %%
prices = np.linspace(0, 8, 81)
least_rss = {5: 10, 4: 14, 3: 22, 2: 26}
costs = {f"{size} leaves": rss + prices * size for size, rss in least_rss.items()}
lines = tl.plot_lines(costs, x=prices, x_title="α, the price of a leaf", y_title="RSS + α × leaves")
for size, start in {5: 0, 4: 4, 2: 6}.items():
    lines.add_vline(start, line={"dash": "dot", "width": 1}, annotation_text=f"{size} leaves win")
lines

# %% [markdown]
# The lowest line wins. Five leaves are best up to $\alpha = 4$, then four leaves up to $\alpha = 6$,
# then two. The three-leaf line is never the lowest, so no price selects it. The winners form the
# **pruning path**, and each is a subtree of the one before: a branch that has gone never comes
# back. In treelab's table of the path, `alpha` is the price at which a tree takes over, and `cost`
# is its RSS alone.

# %%
toy_model.pruning_path().round(1)

# %% [markdown]
# ## 3.4 The weakest link
#
# We can find those crossings without drawing any lines. Take a node $t$ and the branch $T_t$ that
# hangs from it. As a leaf it costs $\text{RSS}(t) + \alpha$, and as a branch it costs
# $\text{RSS}(T_t) + \alpha\,|T_t|$. The two are equal when $\alpha$ reaches
#
# $$g(t) = \frac{\text{RSS}(t) - \text{RSS}(T_t)}{|T_t| - 1}.$$
#
# This is the **strength** of the link: the RSS that the branch saves, per extra leaf. The node with
# the least $g$ is the **weakest link**, and goes first. Because $g$ credits a node with everything
# below it, a poor split survives if it leads to good ones. That is what rescued the chequerboard.
#
# ### Exercise: the strength of a link
#
# Write `link_strength(tree)`, which returns $g$ for the top node of `tree`. You may assume that the
# node splits. `link_strength(toy["right"])` should be 6.


# %%
def link_strength(tree):
    # BEGIN SOLUTION
    below = leaves(tree)
    saved = tree["rss"] - sum(leaf["rss"] for leaf in below)
    return saved / (len(below) - 1)
    # END SOLUTION


tl.check("link_strength", link_strength)

# %% [markdown]
# ### Exercise: prune
#
# Write `prune(tree, alpha)`, which returns the subtree with the least cost-complexity. The cost is a
# sum over leaves, so each side can be solved by itself. Work from the bottom up:
#
# 1. A leaf is already as small as it can be.
# 2. Otherwise prune both children, and join them in a new branch.
# 3. Keep that new branch only if it is worth more than its price. If not, return `as_leaf(tree)`.
#
# On a tie, choose the leaf. Do not change the tree that you were given. To see what your function
# does, try `show(prune(toy, 5))`, which should have four leaves.


# %%
def prune(tree, alpha):
    if is_leaf(tree):
        return tree
    # BEGIN SOLUTION: left, right = ..., ...  # the two children, each pruned
    left, right = prune(tree["left"], alpha), prune(tree["right"], alpha)
    # END SOLUTION
    branch = {**tree, "left": left, "right": right}  # a copy of this node, with new children
    # BEGIN SOLUTION
    return branch if link_strength(branch) > alpha else as_leaf(tree)
    # END SOLUTION


tl.check("prune", prune)

# %% [markdown]
# ## 3.5 Choosing α
#
# Now the penguins. Set a quarter aside for testing, and on the rest grow a tree for body mass with no
# stopping rule at all.

# %%
train, test = tl.split(tl.datasets.penguins().dropna(), random_state=0)
X, y = train[["flipper_length_mm", "bill_length_mm"]], train["body_mass_g"]
full = tl.TreeRegressor().fit(X, y)
path = full.pruning_path()
print(f"{len(train)} penguins, {full.n_leaves_} leaves, {len(path)} trees on the path")
tl.plot_pruning_path(full)

# %% [markdown]
# The short list has 129 trees. Their $\alpha$ is in the units of RSS, here grams squared, which is why
# it runs into millions. On the right, the first few leaves remove most of the RSS and the other two
# hundred chip away at the rest. But training RSS never turns upwards, so it cannot tell us where to
# stop. For that we need rows that the tree has not seen.
#
# ### Question: ten folds, ten trees
#
# **Predict.** In 10-fold cross-validation, each fold grows a different tree with a different path.
# How should the folds be combined?
#
# OPTIONS alpha_across_folds

# %%
# BEGIN SOLUTION: answer = ...
answer = "d"
# END SOLUTION
tl.check("alpha_across_folds", answer)

# %% [markdown]
# Here is the procedure written out, for four prices. Each fold grows one tree, and prunes it four ways.

# %%
folds = tl.kfold(train, folds=10, random_state=0)
errors = {10_000: [], 100_000: [], 1_000_000: [], 10_000_000: []}
for fit_rows, held_rows in folds:
    grown = tl.TreeRegressor().fit(X.iloc[fit_rows], y.iloc[fit_rows])
    for alpha in errors:
        predicted = grown.prune(alpha).predict(X.iloc[held_rows])
        errors[alpha].append(tl.rmse(y.iloc[held_rows], predicted))

for alpha, ten in errors.items():
    spread = f"from {min(ten):.0f} to {max(ten):.0f}"
    print(f"α = {alpha:>10,}   mean RMSE {np.mean(ten):.0f}   ({spread})")

# %% [markdown]
# Too low a price overfits, and too high a price underfits. `tl.tune` runs the same loop on a finer
# grid. Large trees are on the left of its plot, and small ones on the right.

# %%
steps = [1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8]
alphas = [step * 10**power for power in range(4, 8) for step in steps]
tuning = tl.tune(tl.TreeRegressor(), {"alpha": alphas}, X, y, folds=folds)
tuning.plot()

# %% [markdown]
# The band reaches one **standard error** each way: the standard deviation of the ten folds' errors,
# divided by $\sqrt{10}$. The valley is shallow next to that band, so the exact place of its lowest
# point is partly luck. The **one-standard-error rule** treats everything under the dotted line, which
# is the least error plus *its* standard error, as a tie. It then takes the simplest of those trees.
#
# ### Exercise: the one-standard-error rule
#
# Write `choose_alpha(alphas, mean, std_error)`. The three arguments are numpy arrays of one length,
# with each candidate's $\alpha$, mean cross-validated error and standard error. Return the $\alpha$ of
# the simplest tree whose mean is at or under the dotted line.


# %%
def choose_alpha(alphas, mean, std_error):
    # BEGIN SOLUTION
    best = np.argmin(mean)
    line = mean[best] + std_error[best]
    return max(alpha for alpha, error in zip(alphas, mean, strict=True) if error <= line)
    # END SOLUTION


tl.check("choose_alpha", choose_alpha)

# %% [markdown]
# ### Exercise: put it together (optional)
#
# Use your `choose_alpha` and `prune` to prune the full penguin tree, `as_dict(full)`, at the
# $\alpha$ that the rule chooses from the arrays below. Call the result `my_tree`, and look at it
# with `show(my_tree)`.

# %%
grid, mean, std_error = tuning.results[["alpha", "mean", "std_error"]].to_numpy().T
# BEGIN SOLUTION: my_tree = ...
my_tree = prune(as_dict(full), choose_alpha(grid, mean, std_error))
show(my_tree)
# END SOLUTION
tl.check("pruned_penguin_tree", my_tree)

# %% [markdown]
# The choice is made, so we may now look at the test rows. In treelab, `prune` is a method of a fitted tree.

# %%
finalists = {
    "full tree": full,
    "least CV error": full.prune(tuning.best_params["alpha"]),
    "one-SE rule": full.prune(tuning.one_se_params["alpha"]),
}
for name, tree in finalists.items():
    on_train, on_test = tl.rmse(y, tree.predict(X)), tl.rmse(test[y.name], tree.predict(test))
    scores = f"training {on_train:>3.0f}, test {on_test:.0f}"
    print(f"{name:<15} {tree.n_leaves_:>3} leaves   RMSE: {scores}")

# %% [markdown]
# Pruning throws away over two hundred leaves and takes more than 100 g off the test error. Between
# the two pruned trees there is little to choose, and the smaller can be read at a glance.
#
# ## 3.6 Watch it happen
#
# The slider sets $\alpha$. The next weakest link is outlined, both in the diagram and among the
# rectangles. Branches with no room for their labels are folded into dots. You can also click on the
# curve to move there.

# %%
tl.explore.prune()

# %% [markdown]
# **Things to try**
#
# - Press **Play**. Before each step, look at the outlined region: why is it the next to go?
# - Go from $\alpha$ = 2,500,000 to 5,000,000. The tree stays the same, yet its cross-validated RMSE
#   changes. Whose trees are changing?
# - Tick **Reveal test error**, and press **New split** a few times. Does the valley move? Choosing
#   $\alpha$ from the test curve would be cheating: its error would no longer be a fair estimate.
#
# **Goal.** Press **Reset**, then **New split** twice. Find a tree of at most 4 leaves whose
# cross-validated RMSE is within one standard error of the least.
#
# ### Question: what stays the same?
#
# Set $\alpha$ to 1,200,000 and press **New split** five times. In two or three sentences, say which
# parts of the tree hold still and which change. What may you tell a biologist about the lower splits?

# %%
# BEGIN SOLUTION: reading = """..."""
reading = """The first split is always on flipper length, not far from 207 mm. Lower cutoffs,
their predictors and even the number of leaves change with the sample. I would report the first split
as a finding, and the lower ones only as one of several descriptions that predict about as well."""
# END SOLUTION
tl.check("pruned_tree_stability", reading)

# %% [markdown]
# ## 3.7 The whole path (optional)
#
# Your `prune` answers for one price. To list every price at which the tree changes, find the weakest
# link, prune at its strength, and repeat until only the root is left.
#
# ### Exercise: weakest-link pruning
#
# Write `path_alphas(tree)`, which returns those strengths as a list, in the order found. For the toy
# tree it is `[4, 6, 60]`. Prune at `alpha * (1 + 1e-9)`, so that rounding cannot save the weakest link
# and leave your loop running for ever.


# %%
def branches(tree):
    """A list of the nodes that split."""
    return [] if is_leaf(tree) else [tree, *branches(tree["left"]), *branches(tree["right"])]


def path_alphas(tree):
    # BEGIN SOLUTION
    found = []
    while not is_leaf(tree):
        found.append(min(link_strength(node) for node in branches(tree)))
        tree = prune(tree, found[-1] * (1 + 1e-9))
    return found
    # END SOLUTION


tl.check("path_alphas", path_alphas)

# %% [markdown]
# ## 3.8 One idea, three units (optional)
#
# Our $\alpha$ is not the number that most software asks for.
#
# | Where | Name | In terms of $\alpha$ |
# | --- | --- | --- |
# | Textbooks, and treelab's `prune` | `alpha` | $\alpha$ |
# | R's `rpart`, tidymodels, treelab's trees | `cp`, `cost_complexity` | $\alpha$ / the root's RSS |
# | scikit-learn | `ccp_alpha` | $\alpha / n$ |

# %%
alpha = tuning.one_se_params["alpha"]
cp = alpha / as_dict(full)["rss"]
print(f"α = {alpha:,.0f} is cp = {cp:.4f} and ccp_alpha = {alpha / len(y):,.0f}")
print("Same tree:", tl.TreeRegressor(cp=cp).fit(X, y).rules() == full.prune(alpha).rules())

# %% [markdown]
# `cp` has no units, so one grid of values serves for any outcome. It looks like `mindev`, as both are
# shares of the root's RSS, but `mindev` judges a split before growing further and `cp` judges a branch
# afterwards.
#
# ## Recap
#
# - Greedy growth cannot see past a weak split, so grow a large tree and prune it back.
# - There are too many subtrees to try. Minimising $\text{RSS} + \alpha\,|T|$ leaves one nested path.
# - The path comes from cutting the weakest link again and again: the branch that saves the least RSS
#   per extra leaf.
# - Cross-validate $\alpha$, with the same candidates in every fold, then prune the tree grown on all
#   the training rows. Among near ties, prefer the smaller tree.

# %%
tl.progress()

# %% [markdown]
# Next: [4. Classification](04_classification.ipynb)
#
# *After Joshua Loftus, "Tree methods and model averaging" (ml4ds, CC BY). Palmer penguins: Gorman,
# Horst and Hill (CC0).*
