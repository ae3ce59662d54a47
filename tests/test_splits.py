from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import TimeSeriesSplit

import treelab as tl

PENGUINS = tl.datasets.penguins().dropna(subset="body_mass_g")


def test_the_lectures_split_sizes():
    train, test = tl.split(PENGUINS, strata="species", random_state=0)
    assert train["species"].value_counts().sort_index().tolist() == [113, 51, 92]
    assert len(test) == 86
    pd.testing.assert_frame_equal(pd.concat([train, test]).sort_index(), PENGUINS)


def test_a_seed_fixes_the_rows_however_the_data_are_given():
    species = PENGUINS["species"]
    rows = tl.split(PENGUINS, strata="species", random_state=1)[1].index.tolist()
    assert tl.split(species, strata=species, random_state=1)[1].index.tolist() == rows
    assert tl.split(PENGUINS.index, strata=list(species), random_state=1)[1].tolist() == rows
    assert tl.split(PENGUINS, strata="species", random_state=2)[1].index.tolist() != rows


def test_every_row_is_equally_likely_to_be_tested():
    tested = [tl.split(np.arange(8), random_state=seed)[1] for seed in range(800)]
    assert np.abs(np.bincount(np.concatenate(tested)) - 200).max() < 45


@pytest.mark.parametrize("values", [np.arange(80.0), pd.date_range("2020", periods=80)])
def test_numbers_and_dates_are_stratified_by_quartile(values):
    _, test = tl.split(np.arange(80), strata=pd.Series(values), random_state=0)
    assert np.bincount(test // 20).tolist() == [5, 5, 5, 5]


def test_numeric_labels_and_missing_values_are_strata():
    labels = np.repeat([*range(11), np.nan], 8)
    _, test = tl.split(pd.Series(labels), strata=labels, random_state=0)
    assert test.value_counts(dropna=False).tolist() == [2] * 12


def test_small_strata_keep_the_test_size_and_a_lone_row_trains():
    pairs = np.repeat(np.arange(100), 2).astype(str)
    assert len(tl.split(pairs, strata=pairs, random_state=0)[1]) == 50
    labels = ["rare"] + ["common"] * 30
    assert "rare" in tl.split(labels, strata=labels, random_state=0)[0]
    assert len(tl.split(np.arange(100), test_size=0.9)[0]) == 10


def test_groups_stay_whole():
    concrete = tl.datasets.concrete()
    mix = list(concrete.columns[: concrete.columns.get_loc("age")])
    train, test = tl.split(concrete, groups=mix, random_state=0)
    assert train.merge(test, on=mix).empty
    assert len(test) == pytest.approx(len(concrete) / 4, abs=10)
    for train_rows, test_rows in tl.kfold(concrete, 3, groups=concrete[mix], random_state=0):
        assert concrete.iloc[train_rows].merge(concrete.iloc[test_rows], on=mix).empty


@pytest.mark.parametrize("seed", range(4))
def test_uneven_groups_leave_neither_side_empty(seed):
    groups = [0] * 30 + [1]
    assert sorted(map(len, tl.split(groups, groups=groups, random_state=seed))) == [1, 30]


@pytest.mark.parametrize("seed", range(30))
def test_groups_come_as_near_to_the_test_size_as_any_choice_of_them(seed):
    rng = np.random.default_rng(seed)
    sizes, share = rng.choice([1, 5, 5, 8, 13, 50], rng.integers(2, 9)), rng.uniform(0.05, 0.9)
    groups = rng.permutation(np.repeat(range(len(sizes)), sizes))
    train, test = tl.split(groups, groups=groups, test_size=share, random_state=seed)
    possible = np.array(list(product([0, 1], repeat=len(sizes))))[1:-1] @ sizes
    assert abs(len(test) - share * len(groups)) == abs(possible - share * len(groups)).min()
    assert set(train).isdisjoint(test)


@pytest.mark.parametrize("how", [{}, {"strata": "species"}, {"groups": "body_mass_g"}])
@pytest.mark.parametrize("count", [1, 50, np.int8(99), 300])
def test_a_count_of_test_rows_is_exact(how, count):
    assert len(tl.split(PENGUINS, test_size=count, random_state=0, **how)[1]) == count


def test_time_order_equals_scikit_learns():
    times = np.random.default_rng(0).permutation(47)
    assert sorted(tl.split(times, order=times, test_size=10)[1]) == list(range(37, 47))
    found = [[sorted(times[rows]) for rows in fold] for fold in tl.kfold(times, 5, order=times)]
    assert found == [[list(rows) for rows in fold] for fold in TimeSeriesSplit(5).split(times)]


def test_rows_of_one_time_stay_together():
    table = pd.DataFrame({"year": [2] * 20 + [1, 1, 3], "month": [1] * 20 + [12, 3, 1]})
    assert tl.split(table, order="year")[1].index.tolist() == [22]
    folds = tl.kfold(table, 3, order=["year", "month"])
    assert [(len(train), len(test)) for train, test in folds] == [(1, 1), (2, 20), (22, 1)]


def test_odd_tables_and_strata():
    train, test = tl.split([[1, "a"], [2, "b"]], test_size=0.5, random_state=0)
    assert {train[0, 0], test[0, 0]} == {1, 2}
    expected = tl.split(PENGUINS, strata="island", random_state=0)[1].index
    for data, strata in [(PENGUINS, iter(PENGUINS.island)), (PENGUINS[["island"] * 2], "island")]:
        assert tl.split(data, strata, random_state=0)[1].index.equals(expected)
    assert len(tl.kfold(PENGUINS, np.int8(100))) == 100


def test_groups_can_be_stratified():
    table = pd.DataFrame({"nest": np.arange(48) // 3, "kind": np.arange(48) // 24})
    _, test = tl.split(table, strata="kind", groups="nest", random_state=0)
    assert test.groupby("kind")["nest"].nunique().tolist() == [2, 2]


def test_folds_test_each_row_once_and_deal_strata_evenly():
    folds = tl.kfold(PENGUINS, strata=["species", "sex"], random_state=0)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(342))
    assert all(sorted([*train, *test]) == list(range(342)) for train, test in folds)
    assert {len(test) for _, test in folds} == {34, 35}
    counts = pd.DataFrame(PENGUINS.iloc[test].value_counts(["species", "sex"]) for _, test in folds)
    assert (counts.max() - counts.min()).max() == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tl.split(PENGUINS, test_size=2.5), "between 0 and 1"),
        (lambda: tl.split(PENGUINS, test_size=342), "rows from 1 to 341"),
        (lambda: tl.split(PENGUINS, random_state=1.5), "random_state must be"),
        (lambda: tl.kfold(PENGUINS, random_state=-1), "random_state must be"),
        (lambda: tl.split(PENGUINS, order="island"), "dates or numbers, not 'Torgersen'"),
        (lambda: tl.split([1, 2], order=[1, np.nan]), "1 missing"),
        (lambda: tl.split(PENGUINS, "species", order="year"), "leave out strata"),
        (lambda: tl.kfold(PENGUINS, 3, order="year"), "3 different time"),
        (lambda: tl.kfold([1, 2], 10**9, order=[1, 2]), "2 different time"),
        (lambda: tl.split(PENGUINS, strata="specis"), "'specis', but data has no such column"),
        (lambda: tl.split(np.arange(9), strata="species"), "Give a value per row"),
        (lambda: tl.split(PENGUINS, groups=np.arange(5)), "342 rows but groups has 5"),
        (lambda: tl.split(PENGUINS, strata=PENGUINS["sex"][::-1]), "another order"),
        (lambda: tl.split(PENGUINS, strata="sex", groups="island"), "varies within a group"),
        (lambda: tl.split(PENGUINS, groups=np.ones(342)), "only one group"),
        (lambda: tl.split(PENGUINS.head(0)), "no rows"),
        (lambda: tl.kfold(PENGUINS, folds=1), "at least 2"),
        (lambda: tl.kfold(PENGUINS, groups="island"), "3 groups cannot fill 10 folds"),
        (lambda: tl.kfold(np.arange(20_000), folds=20_000), "at most 10,000 folds"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()
