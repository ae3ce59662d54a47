import numpy as np
import pandas as pd
import pytest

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
        (lambda: tl.split(PENGUINS, test_size=25), "between 0 and 1"),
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
