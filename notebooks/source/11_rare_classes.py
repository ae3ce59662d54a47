# %% [markdown]
# # 11. Rare classes
#
# Most customers do not leave, most payments are not fraud, and most patients are well. In a real
# project, the class that matters is usually the rare one. This lesson, which goes beyond the
# lecture, follows one such project from a model to a decision.
#
# **By the end you can**
#
# - judge a classifier of a rare class by its precision and recall;
# - turn costs into a threshold, and check it without spending the test rows;
# - say what class weights do, and whether a model's probabilities can be believed;
# - ask the right question of a predictor before you use it.
#
# It builds on lessons 4 and 8. The core takes about 50 minutes, and the optional part 10 more.

# %%
import numpy as np
import pandas as pd

import treelab as tl

# %% [markdown]
# ## 11.1 A good score
#
# A Portuguese bank telephoned its clients to sell them a savings account. Each row is one client,
# and `subscribed` says whether they agreed. Next time the bank would like to call only those who are
# likely to say yes.

# %%
bank = tl.datasets.bank()
bank[["age", "job", "balance", "housing", "month", "poutcome", "subscribed"]].head()

# %% [markdown]
# `poutcome` is how the previous campaign went with that client. We hold out a quarter of the rows,
# with `strata=` so that both parts get their share of subscribers, and fit a boosted model. One
# column, `duration`, waits until section 11.7.

# %%
train, test = tl.split(bank, strata="subscribed", random_state=0)
predictors = bank.columns.drop(["subscribed", "duration"])
X, y, y_test = train[predictors], train["subscribed"], test["subscribed"]

model = tl.BoostingClassifier(learning_rate=0.05).fit(X, y)
predicted = model.predict(test)
print(f"test accuracy: {tl.accuracy(y_test, predicted):.3f}")

# %% [markdown]
# ### Question: nearly nine in ten
#
# **Predict.** The model is right about nearly nine test clients in ten. Of those who really
# subscribed, about how many did it pick out?
#
# OPTIONS accuracy_flatters

# %%
# BEGIN SOLUTION: answer = ...
answer = "d"
# END SOLUTION
tl.check("accuracy_flatters", answer)

# %%
print(f"accuracy of always saying no: {(y_test == 'no').mean():.3f}")
tl.plot_confusion(y_test, predicted)

# %% [markdown]
# Read the bottom row: of 131 subscribers, the model found about 20. Nearly all of its accuracy comes
# from the top left cell, and a "model" that says no to everyone gets that cell for free. Whenever
# you report an accuracy, put the share of the commonest class beside it.
#
# ## 11.2 Precision and recall
#
# Call the class that we are looking for **positive**, and say that a client is **flagged** when the
# model predicts that class. Two questions matter to the bank:
#
# - **Precision:** of the clients that we flag, what share subscribe? *Are our calls wasted?*
# - **Recall:** of the clients who subscribe, what share do we flag? *Are we missing sales?*
#
# Recall is lesson 4's true positive rate under another name. Here are eight clients, in order of
# their predicted probability, with those at 0.5 or more flagged.

# %%
toy = pd.DataFrame({"proba": [0.8, 0.6, 0.4, 0.3, 0.2, 0.1, 0.1, 0.05]})
toy["actual"] = [True, False, True, False, True, False, False, False]
toy["flagged"] = toy["proba"] >= 0.5
toy

# %% [markdown]
# Two clients are flagged and one of them subscribed, so the precision is 1/2. Three subscribed and
# one of them is flagged, so the recall is 1/3. Both fractions have the same top: the **hits**, who
# are flagged *and* positive.
#
# ### Exercise: precision and recall
#
# `actual` and `flagged` are arrays of True and False, each with at least one True. Return the
# precision and then the recall. `a & b` is True where both arrays are, and `.sum()` counts the Trues.


# %%
def precision_and_recall(actual, flagged):
    """The share of flagged rows that are positive, and of positive rows that are flagged."""
    # BEGIN SOLUTION
    hits = (actual & flagged).sum()
    return hits / flagged.sum(), hits / actual.sum()
    # END SOLUTION


tl.check("precision_and_recall", precision_and_recall)

# %% [markdown]
# treelab has both. It takes `"yes"`, `True` or `1` as the positive class; for other labels, name it,
# as in `positive="fraud"`.
#
# ### Question: flagging more clients
#
# **Predict.** `predict` flags a client whose probability is over 0.5. What happens on the test rows
# if we lower that **threshold** to 0.1?
#
# OPTIONS flagging_more

# %%
# BEGIN SOLUTION: answer = ...
answer = "b"
# END SOLUTION
tl.check("flagging_more", answer)

# %%
actual = (y_test == "yes").to_numpy()
proba = model.predict_proba(test)[:, 1]  # the columns are "no" and "yes"
for threshold in (0.5, 0.1):
    flagged = proba >= threshold
    precision, recall = tl.precision(actual, flagged), tl.recall(actual, flagged)
    print(f"threshold {threshold}: precision {precision:.0%}, recall {recall:.0%}")
tl.plot_precision_recall(y_test, proba)

# %% [markdown]
# The **precision-recall curve** shows every threshold at once; hover on it to read them. At the left
# we flag only the surest clients, so few that the curve is jagged. At the right we flag everyone,
# and precision sinks to the dotted line, the share who subscribe.
#
# The curve's mean height is the **average precision**, AP. Judge it against that dotted line, not
# against 1. Ours is about three times as high, so the model does know something.
#
# ## 11.3 A threshold from costs
#
# Which threshold should the bank use? The data cannot say. You must ask what a call costs and what a
# sale is worth. Suppose that a call's **cost** is €1, and a subscription's **gain** is €8.
#
# Take a client who subscribes with probability $p$. Not calling earns nothing. Calling earns $8p - 1$
# on average, which is more than nothing once $p$ passes 1/8. In general, act when
#
# $$p \ge \frac{\text{cost}}{\text{gain}}.$$
#
# ### Exercise: the profit of a threshold
#
# `actual` is an array of True and False, and `proba` an array of probabilities. We call every client
# whose probability is at least `threshold`. Every call costs `cost`, whatever the answer, and every
# call to a subscriber also earns `gain`. Return the total profit.
#
# For the eight clients above, a threshold of 0.4 makes three calls and two sales: 2 × 8 − 3 × 1 = 13.


# %%
def profit(actual, proba, threshold, cost, gain):
    """What the sales earn, less what the calls cost."""
    # BEGIN SOLUTION
    called = proba >= threshold
    return gain * (actual & called).sum() - cost * called.sum()
    # END SOLUTION


tl.check("profit", profit)

# %% [markdown]
# ### Question: from a half to an eighth
#
# **Predict.** We keep the model, and move its threshold from 0.5 to 1/8. What happens on the test
# rows?
#
# OPTIONS profit_or_accuracy

# %%
# BEGIN SOLUTION: answer = ...
answer = "c"
# END SOLUTION
tl.check("profit_or_accuracy", answer)


# %%
def report(rules):
    """How each rule does on the test rows. A rule is an array that is True for a call."""
    table = {
        name: {
            "calls": called.sum(),
            "sales": actual[called].sum(),
            "accuracy": tl.accuracy(actual, called),
            "precision": tl.precision(actual, called),
            "recall": tl.recall(actual, called),
        }
        for name, called in rules.items()
    }
    table = pd.DataFrame.from_dict(table, orient="index").round(2)
    return table.assign(profit=8 * table["sales"] - table["calls"])


report(
    {"call everyone": proba >= 0, "threshold 0.5": proba >= 0.5, "threshold 1/8": proba >= 1 / 8}
)

# %% [markdown]
# Calling everyone loses money. At 1/8 most calls fail, and accuracy drops below that of always saying
# no, yet the profit is far higher than at 0.5. Accuracy counts every mistake as 1. To the bank, a
# wasted call costs €1 and a missed sale €7.
#
# ### Exercise: expected cost, by hand
#
# The same reasoning works when both mistakes are given as costs. Blocking an honest card payment
# costs €5 in goodwill, and letting a fraud through costs €200. Right decisions cost nothing.
#
# A payment has a probability 0.04 of being fraud. An action's **expected cost** is the chance that
# it is a mistake, times what that mistake costs. Give a list of two: the expected cost of blocking
# this payment, and that of letting it through.

# %%
# BEGIN SOLUTION: costs = ...
costs = [0.96 * 5, 0.04 * 200]
# END SOLUTION
tl.check("expected_cost", costs)

# %% [markdown]
# ## 11.4 Checking the threshold
#
# The formula takes the model's probabilities at their word. We can also search: try each threshold
# on clients whose answers we know, and keep the most profitable.
#
# ### Exercise: the best threshold
#
# The profit changes only when the threshold passes a client, so the values in `proba` are the only
# ones worth trying. Return the one with the greatest profit, using your `profit` function. If several
# tie, return the highest, which makes the fewest calls.


# %%
def best_threshold(actual, proba, cost, gain):
    """The value in proba that is the most profitable threshold."""
    # BEGIN SOLUTION
    candidates = sorted(proba, reverse=True)
    profits = [profit(actual, proba, threshold, cost, gain) for threshold in candidates]
    return candidates[profits.index(max(profits))]
    # END SOLUTION


tl.check("best_threshold", best_threshold)

# %% [markdown]
# Which clients should we search on? Not the test rows: a threshold is a tuning parameter, and they
# must stay unspent. Not the model's own training rows either, since it has seen their answers.
#
# So we cross-validate. `cross_val_predict` gives each training row a probability from the fit that
# left its fold out. These are **out-of-fold** probabilities.

# %%
out_of_fold = tl.cross_val_predict(model, X, y, folds=5, method="predict_proba")[:, 1]
print(f"AP on the rows it was fitted to: {tl.average_precision(y, model.predict_proba(X)):.2f}")
print(f"AP out of fold:                  {tl.average_precision(y, out_of_fold):.2f}")
print(f"AP on the test rows:             {tl.average_precision(y_test, proba):.2f}")

# %% [markdown]
# The fitted rows flatter the model, and the out-of-fold ones do not. The explorer works on such
# probabilities. One threshold gives one confusion matrix, one point on the precision-recall curve,
# and one point on the curve of profit. Click either curve to move the threshold there.

# %%
tl.explore.threshold()

# %% [markdown]
# **Things to try**
#
# - Drag the threshold down from 0.5. Watch the missed subscribers in the bottom left cell turn into
#   hits. How many false alarms does each new hit bring at first, and how many near 0.05?
# - Raise the gain to 20, then lower it to 3. The peak of the profit follows the dotted line at
#   cost / gain. Why do the other two panels not move?
# - Press **New split** a few times. The best threshold wanders, but how much profit would you lose by
#   staying at 1/8?
#
# **Goal.** Press **Reset**. The bank's staff can make only 400 calls to these clients. Find the
# threshold that earns the most within that limit. Then, and only then, score it on the test rows.
#
# The top of the profit curve is broad and its bumps are noise, so the third decimal of a searched
# threshold means nothing. When the search and the formula roughly agree, as here, use the formula.
#
# ## 11.5 Class weights
#
# A popular remedy for a rare class is to make its rows count for more. With
# `class_weight="balanced"`, each subscriber weighs as much as about eight other clients, so that the
# two classes have the same total weight.
#
# ### Question: what the weights buy
#
# **Predict.** We refit with balanced weights. Compared with the first model, what will the new one
# do on the test rows?
#
# OPTIONS what_weights_buy

# %%
# BEGIN SOLUTION: answer = ...
answer = "a"
# END SOLUTION
tl.check("what_weights_buy", answer)

# %%
weighted = tl.BoostingClassifier(learning_rate=0.05, class_weight="balanced").fit(X, y)
weighted_proba = weighted.predict_proba(test)[:, 1]
report(
    {
        "plain, threshold 0.5": proba >= 0.5,
        "weighted, threshold 0.5": weighted_proba >= 0.5,
        "plain, threshold 1/8": proba >= 1 / 8,
    }
)

# %%
both = {"plain": proba, "weighted": weighted_proba}
tl.plot_precision_recall(y_test, both)

# %% [markdown]
# At 0.5 the weights look like a triumph. But the last row of the table does about as well with no
# weights: a few sales part the two, and which one wins depends on the split. The curves all but
# coincide too, except at the far left, where a handful of clients decide.
#
# So the weights have moved us along the curve, as a lower threshold does, without lifting it. A
# threshold is the handier tool: when the costs change, there is nothing to refit.
#
# ## 11.6 Can the probabilities be believed?
#
# A forecaster is **calibrated** if it rains on 30% of the days for which she said 30%. To check a
# model, sort the rows by probability and cut them into groups. Then plot the share of each group that
# really subscribed against its mean probability. A calibrated model lies on the diagonal.
#
# ### Question: two forecasters
#
# **Predict.** Take the test clients to whom the *weighted* model gives a probability near 0.5. About
# what share of them subscribed?
#
# OPTIONS weights_and_calibration

# %%
# BEGIN SOLUTION: answer = ...
answer = "c"
# END SOLUTION
tl.check("weights_and_calibration", answer)

# %%
tl.plot_calibration(y_test, both, bins=5)

# %% [markdown]
# The whiskers reach one standard error each way. The plain model keeps close to the diagonal, which
# is why cost / gain worked. The weighted one says 0.5 where about one in nine subscribe: it describes
# a world in which half of all clients subscribe. See what happens if we use both remedies at once.

# %%
report({"plain, threshold 1/8": proba >= 1 / 8, "weighted, threshold 1/8": weighted_proba >= 1 / 8})

# %% [markdown]
# It calls nearly everyone, and the profit is gone. Copying the rare rows, or dropping common ones,
# distorts probabilities in the same way. After any of these, search for the threshold; the formula
# no longer holds.
#
# ## 11.7 One more predictor
#
# We left out `duration`, the length in seconds of the call to the client. Put it in.

# %%
with_duration = tl.BoostingClassifier(learning_rate=0.05).fit(train[[*predictors, "duration"]], y)
for name, one in {"without duration": model, "with duration": with_duration}.items():
    print(f"test AUC {name}: {tl.roc_auc(y_test, one.predict_proba(test)):.2f}")
tl.plot_importance(with_duration, top=6)

# %% [markdown]
# ### Question: a better model?
#
# **Predict.** The bank wants to use this model to choose next month's calls. How will that go?
#
# OPTIONS known_afterwards

# %%
# BEGIN SOLUTION: answer = ...
answer = "b"
# END SOLUTION
tl.check("known_afterwards", answer)

# %%
bank.groupby("subscribed")["duration"].median()

# %% [markdown]
# People who say yes stay on the line to arrange it. The length of a call is a *result* of the call,
# and nobody knows it when choosing whom to ring. This is a **leak**, and no split or cross-validation
# can reveal it, because the test rows hold the same column. Ask of every predictor: *would I know
# this at the moment of the decision?* Ask it first of any that makes the score leap.
#
# ### Question: your report
#
# In three or four sentences, tell the bank's manager whom to call and what to expect. Use the numbers
# in section 11.3, and no term that a manager would have to look up.

# %%
# BEGIN SOLUTION: advice = """..."""
advice = """Call every client to whom the model gives at least a one in eight chance, since a call
costs an eighth of what a sale earns. On 1,131 clients that it had never seen, that meant calling
about a fifth of them and reaching about half of those who would subscribe. Most calls still fail,
but we made about €300, where calling everyone lost €83. If either price changes, so should the rule."""
# END SOLUTION
tl.check("report_to_the_bank", advice)

# %% [markdown]
# ## 11.8 Calibration by hand (optional)
#
# Section 11.6's plot is only a sort and some means.
#
# ### Exercise: a calibration table
#
# `np.argsort(proba)` lists the rows' positions, lowest probability first. Cut it with
# `np.array_split(positions, groups)`. Return a list with a pair for each part: its mean probability,
# then its share of positives. `actual` and `proba` are arrays as before, and no two probabilities are
# equal.


# %%
def calibration_table(actual, proba, groups):
    """For each group of rows, from the least likely up: (mean probability, share positive)."""
    # BEGIN SOLUTION
    parts = np.array_split(np.argsort(proba), groups)
    return [(proba[rows].mean(), actual[rows].mean()) for rows in parts]
    # END SOLUTION


tl.check("calibration_table", calibration_table)

# %% [markdown]
# ## Recap
#
# - With a rare class, accuracy mostly measures how rare it is. Report precision and recall.
# - A model gives probabilities, and a threshold turns them into decisions. For calibrated
#   probabilities, the best threshold is cost / gain.
# - Search for a threshold on out-of-fold probabilities, and score it once on the test rows.
# - Class weights act much like a lower threshold, and they spoil calibration.
# - Use only the predictors that will be known when the decision is made.

# %%
tl.progress()

# %% [markdown]
# Next: [12. Boosting in practice](12_boosting_in_practice.ipynb)
#
# *Data: bank marketing (Moro, Rita and Cortez, CC BY 4.0). The prices are made up for the lesson.*
