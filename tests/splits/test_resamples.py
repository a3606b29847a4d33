import pickle

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tidyimb as ti
from tests.helpers import assert_same_values, class_counts, from_r, ignore_warnings, simulated, unpack

R = from_r("resamples")
DATA = unpack(R["data"])
SEEDS = st.integers(0, 10**6)


def name_of(case):
    return f"{case['make']}-{case['arguments']}"


def assert_same_splits(resamples, expected):
    assert resamples.ids.to_dict(as_series=False) == expected["ids"]
    assert [ti.analysis(split)["row"].to_list() for split in resamples] == expected["analysis"]
    assert [ti.assessment(split)["row"].to_list() for split in resamples] == expected["assessment"]


@ignore_warnings
@pytest.mark.parametrize("case", R["sets"], ids=name_of)
def test_resamples_equal_r(case):
    ti.set_seed(case["seed"])
    resamples = getattr(ti, case["make"])(DATA, **case["arguments"])
    assert ti.runif(1)[0] == pytest.approx(case["after"], abs=1e-14)
    assert_same_splits(resamples, case)
    assert resamples.title.startswith(" ".join(case["title"].split()))  # R says less of grouped folds
    assert resamples.training.equals(DATA)
    assert_same_splits(getattr(ti, case["make"])(DATA, **case["arguments"], seed=case["seed"]), case)
    assert_same_splits(pickle.loads(pickle.dumps(resamples)), case)


@pytest.mark.parametrize("case", R["splits"], ids=name_of)
def test_time_and_group_splits_equal_r(case):
    ti.set_seed(case["seed"])
    split = getattr(ti, case["make"])(DATA, **case["arguments"])
    assert split.training()["row"].to_list() == case["training"]
    assert split.testing()["row"].to_list() == case["testing"]
    assert sum(map(len, split.rows.values())) == 90
    assert ti.runif(1)[0] == pytest.approx(case["after"], abs=1e-14)


def test_a_validation_set_equals_r_and_holds_no_test_rows():
    split = ti.initial_validation_split(DATA, strata="binary", seed=1)
    resamples = ti.validation_set(split)
    assert_same_splits(resamples, R["validation"])
    assert resamples.title == R["validation"]["title"]
    assert resamples.training["row"].to_list() == R["validation"]["analysis"][0]
    assert not set(resamples.data["row"]) & set(split.testing()["row"])


def test_tidy_equals_r():
    few = DATA.head(6)
    ti.set_seed(1)
    found = {
        "folds": ti.tidy(ti.vfold_cv(few, 2)),
        "repeats": ti.vfold_cv(few, 2, 2).tidy(),
        "groups": ti.group_vfold_cv(few, "row", 2).tidy(),
        "bootstraps": ti.bootstraps(few, 2).tidy(),
        "copies": ti.bootstraps(few, 2).tidy(unique_ind=False),
    }
    for name, frame in found.items():
        assert_same_values(frame, unpack(R["tidy"][name]))


@given(SEEDS)
def test_ten_events_give_two_in_each_of_five_folds(seed):
    folds = ti.vfold_cv(simulated(490, 10), v=5, strata="y", seed=seed)
    assert [class_counts(split.assessment()) for split in folds] == [{"a": 98, "b": 2}] * 5


@given(st.lists(st.integers(7, 300), min_size=1, max_size=3), st.integers(2, 6), st.booleans(), SEEDS)
def test_folds_assess_every_row_once(counts, v, stratified, seed):
    folds = ti.vfold_cv(simulated(*counts), v, strata="y" if stratified else None, seed=seed)
    every_row = list(range(sum(counts)))
    assert sorted(row for split in folds for row in split.assessment_rows) == every_row
    for split in folds:
        assert sorted([*split.analysis_rows, *split.assessment_rows]) == every_row
        assert split.analysis_rows.dtype == split.assessment_rows.dtype == np.int64
        assert split._training_rows().relations.unit_ids is None


@ignore_warnings
@given(
    st.lists(st.integers(1, 9), min_size=12, max_size=30),
    st.sampled_from(["groups", "observations"]),
    st.sampled_from([{}, {"strata": "y"}, {"strata": "y", "pool": 0.3}]),
    SEEDS,
)
def test_no_group_is_on_both_sides(sizes, balance, strata, seed):
    groups = np.random.default_rng(seed).permutation(np.repeat(np.arange(len(sizes)), sizes))
    data = pl.DataFrame({"g": groups, "y": np.array(["a", "b", "c", None])[groups % 4].tolist()})
    folds = ti.group_vfold_cv(data, "g", 2, balance=balance, seed=seed, **strata)
    assert sorted(row for split in folds for row in split.assessment_rows) == list(range(data.height))
    for split in [*folds, ti.group_initial_split(data, "g", 0.3, seed=seed, **strata)]:
        fitted = split.analysis()["g"]
        assert not set(fitted) & set(split.assessment()["g"])
        assert (
            len(set(zip(fitted, split._training_rows().relations.unit_ids, strict=True)))
            == len(set(fitted))
            == len(set(split._training_rows().relations.unit_ids))
        )


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical, pl.Float64, pl.Date])
def test_the_type_and_name_of_a_group_do_not_matter(dtype):
    case = next(case for case in R["sets"] if case["arguments"] == {"group": "site", "v": 2, "repeats": 2})
    site = DATA["site"].cast(pl.String) if dtype == pl.Categorical else DATA["site"]
    data = DATA.with_columns(site.cast(dtype).alias("*"))
    assert_same_splits(ti.group_vfold_cv(data, "*", 2, 2, seed=case["seed"]), case)


@ignore_warnings
@given(st.booleans(), SEEDS)
def test_a_bootstrap_assesses_the_rows_it_did_not_draw(stratified, seed):
    data = simulated(250, 6).with_row_index()  # one row more than a byte can count
    for split in ti.bootstraps(data, 2, "y" if stratified else None, seed=seed):
        drawn = split.analysis()["index"].to_list()
        assert len(drawn) == 256
        assert split.assessment()["index"].to_list() == sorted(set(range(256)) - set(drawn))
        assert split._training_rows().relations.unit_ids.tolist() == drawn


def test_both_vocabularies_work_on_both_kinds_of_split():
    for split in (ti.initial_split(DATA), ti.vfold_cv(DATA)[0]):
        assert ti.analysis(split).equals(ti.training(split))
        assert ti.assessment(split).equals(ti.testing(split))


def test_resamples_print_and_index():
    folds = ti.vfold_cv(DATA, v=6, repeats=2)
    lines = repr(folds).splitlines()
    assert lines[:3] == [
        "6-fold cross-validation repeated 2 times: 90 rows",
        "id       id2    analysis  assessment",
        "Repeat1  Fold1        75          15",
    ]
    assert lines[-1] == "... and 2 more"
    assert len(folds) == 12
    assert folds[-1] is folds.splits[11]
    assert repr(folds[0]) == "<Analysis/Assess/Total>\n<75/15/90>"
    with pytest.raises(IndexError, match="outside 12 resamples"):
        folds[12]


def test_folds_store_one_number_for_each_row_and_repeat():
    data = pl.DataFrame({"x": np.zeros(70_000, np.int8)})
    assert len(pickle.dumps(ti.vfold_cv(data, v=10, repeats=3))) < 70_000 * (3 * 4 + 2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: ti.vfold_cv(simulated(47, 3), 5, 2, "y"),
            "In 4 of 10 resamples, the assessment .*Lower `v`",
        ),
        (lambda: ti.vfold_cv(simulated(47, 3), 5, strata="y", pool=0.1), "Set `pool=0`"),
        (lambda: ti.bootstraps(simulated(47, 1), 5, "y"), "In 5 of 5 resamples, the assessment .*vfold_cv"),
        (lambda: ti.mc_cv(simulated(47, 1), strata="y"), "In 25 of 25 resamples, the analysis .*merge"),
        (lambda: ti.group_vfold_cv(simulated(47, 3), "x1", 5, strata="y"), "In 2 of 5 .*number of groups"),
    ],
)
def test_an_absent_class_gets_one_warning(call, message):
    with pytest.warns(ti.TidyimbWarning, match=message) as caught:
        call()
    assert len(caught) == 1
    assert "'y' equal to 'b'" in str(caught[0].message)


def test_the_smallest_stratum_sets_the_number_of_group_folds():
    with pytest.warns(ti.TidyimbWarning, match="has 6 groups"):
        assert len(ti.group_vfold_cv(simulated(20, 6), "x1", strata="y")) == 6


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d: ti.vfold_cv(d, v=1), "`v` must be a whole number that is at least 2"),
        (lambda d: ti.vfold_cv(d, v="5"), "not '5'"),
        (lambda d: ti.vfold_cv(d, v=40), "below the number of rows, 40"),
        (lambda d: ti.vfold_cv(d, v=35, strata="y"), "fill only 30 of 35 folds"),
        (lambda d: ti.vfold_cv(d, repeats=0), "`repeats` must be"),
        (lambda d: ti.vfold_cv(d, repeats=10**9), "over the limit"),
        (lambda d: ti.vfold_cv(d, strata="Y"), "Did you mean 'y'"),
        (lambda d: ti.vfold_cv(ti.initial_split(d)), r"training\(\)"),
        (lambda d: ti.vfold_cv(d)["Fold01"], "names are in `.ids`"),
        (lambda d: ti.mc_cv(d, times=10**9), "over the limit"),
        (lambda d: ti.mc_cv(d, prop=0.01), "40 rows leaves none"),
        (lambda d: ti.mc_cv(d.clear(), strata="y"), "0 rows"),
        (lambda d: ti.bootstraps(d, times=10**9), "over the limit"),
        (lambda d: ti.bootstraps(pl.DataFrame({"x": range(10**5)}), times=10**5), "cells. Lower `times`"),
        (lambda d: ti.bootstraps(d, times=2.5), "whole number"),
        (lambda d: ti.bootstraps(d, apparent="yes"), "`apparent` cannot be"),
        (lambda d: ti.bootstraps(d.head(1)), "Bootstrap01 of 1 row leaves none for assessment"),
        (lambda d: ti.bootstraps(d.clear()), "0 rows"),
        (lambda d: ti.group_vfold_cv(d, "y", v=3), "'y' has 2 groups, too few for 3 folds"),
        (lambda d: ti.group_vfold_cv(d.clear(), "y"), "0 groups"),
        (lambda d: ti.group_vfold_cv(d, "y", repeats=2), "every repeat is the same"),
        (lambda d: ti.group_vfold_cv(d, ["y"]), "name of one column"),
        (lambda d: ti.group_vfold_cv(d, "y", balance="observation"), "Did you mean 'observations'"),
        (lambda d: ti.group_vfold_cv(d.with_columns(g=[1]), "g"), "Cannot group by 'g'"),
        (lambda d: ti.group_vfold_cv(d, "y", strata="y"), "1 group, too few to choose"),
        (lambda d: ti.group_vfold_cv(d, "x1", 35, balance="observations", strata="y"), "fill only 30"),
        (lambda d: ti.group_initial_split(d.head(1), "y"), "too few to split"),
        (lambda d: ti.group_initial_split(d, "y", 0.99), "none for testing"),
        (lambda d: ti.initial_time_split(d, 0.01), "none for training"),
        (lambda d: ti.initial_validation_time_split(d, (0.9, 0.01)), "none for validation"),
        (lambda d: ti.validation_set(d), "result of initial_validation_split"),
        (lambda d: ti.validation_set(ti.initial_split(d)), "no validation set"),
        (lambda d: ti.analysis(ti.initial_validation_split(d)), "three-way split"),
        (lambda d: ti.assessment(ti.vfold_cv(d)), "does not apply to a Resamples"),
    ],
)
def test_bad_requests(call, message):
    with pytest.raises(ti.TidyimbError, match=message):
        call(simulated(30, 10))
