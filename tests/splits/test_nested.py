import pickle
from functools import partial

import numpy as np
import polars as pl
import pytest

import tidyimb as ti
from tests.splits.related_rows import DATA, R
from tidyimb.data.relations import RelatedBy

FOLDS = partial(ti.vfold_cv, v=3)
BY_SITE = partial(ti.group_vfold_cv, group="site", v=3)
FORWARD = partial(ti.time_vfold_cv, time="fraction", v=2)
ROLLING = partial(ti.rolling_origin, initial=30, assess=9, skip=8)
CASES = {
    "folds": (FOLDS, partial(ti.vfold_cv, v=2, strata="kind")),
    "bootstraps": (partial(ti.vfold_cv, v=2, repeats=2), partial(ti.bootstraps, times=2)),
    "groups": (BY_SITE, partial(BY_SITE, v=2)),
    "time": (ROLLING, partial(ti.sliding_window, lookback=19, assess_stop=5, step=5)),
}


def rows_of(resamples):
    return {
        "analysis": [split.analysis()["row"].to_list() for split in resamples],
        "assessment": [split.assessment()["row"].to_list() for split in resamples],
    }


@pytest.mark.parametrize("name", CASES)
def test_nested_resamples_equal_r(name):
    (outside, inside), expected = CASES[name], R["nested"][name]
    made = [ti.nested_cv(DATA, outside, inside, seed=1), ti.nested_cv(DATA, outside, inside)]
    assert ti.runif(1)[0] == pytest.approx(expected["after"], abs=1e-14)
    ti.set_seed(1)
    made.append(pickle.loads(pickle.dumps(ti.nested_cv(DATA, outside(DATA), inside))))
    for nested in made:
        assert rows_of(nested.outer) == expected["outer"]
        assert list(map(rows_of, nested.inner_resamples)) == expected["inner"]


def validation_set(rows):
    return ti.validation_set(ti.initial_validation_split(rows))


@pytest.mark.parametrize(
    ("outside", "inside", "message"),
    [
        (BY_SITE, FOLDS, "the same 'site'.*group_vfold_cv"),
        (BY_SITE, validation_set, "the same 'site'"),
        (FORWARD, FOLDS, "come before the last training row by 'fraction'"),
        (ROLLING, BY_SITE, "in row order, but in the inner ones"),
        (ROLLING, validation_set, "in row order, which `inside` has lost"),
        (partial(FORWARD, gap=2), FORWARD, "with that `gap`"),
        (partial(ti.bootstraps, times=2), FOLDS, "copies of a row on both sides"),
    ],
)
def test_inner_resamples_that_leak_get_one_warning(outside, inside, message):
    with pytest.warns(ti.TidyimbWarning, match=message) as caught:
        ti.nested_cv(DATA, outside, inside)
    assert len(caught) == 1


def test_inner_resamples_may_be_of_sorted_rows_and_inherit_the_group():
    outside = partial(FORWARD, group="site")
    nested = ti.nested_cv(DATA.reverse(), outside, lambda rows: FORWARD(rows.sort("site")))
    for split, inner in zip(nested.outer, nested.inner_resamples, strict=True):
        assert inner.data.equals(split.analysis().sort("site"))
        assert inner[0]._related_by == RelatedBy(group="site", time="fraction")
    ti.nested_cv(DATA, partial(ti.bootstraps, times=2), partial(ti.group_vfold_cv, group="row", v=2))


def test_the_data_are_stored_once():
    data = pl.DataFrame(np.random.default_rng(1).normal(size=(2000, 50)))
    assert len(pickle.dumps(ti.nested_cv(data, ti.vfold_cv, FOLDS))) < 1.3 * data.estimated_size()


@pytest.mark.parametrize(
    ("outside", "inside", "message"),
    [
        (FOLDS, FOLDS(DATA), "`inside` must be a function"),
        (FOLDS, lambda rows: FOLDS(DATA), "other rows than those it was given"),
        (FOLDS, lambda rows: FOLDS(DATA.head(20)), "other rows than those it was given"),
        (FOLDS, ti.initial_split, "must return resamples"),
        (FOLDS, partial(BY_SITE, v=30), "`inside`, on Fold1: 'site' has .* too few for 30 folds"),
        (FOLDS(DATA.with_columns(row=0)), FOLDS, "other rows than those of `data`"),
        (5, FOLDS, "resamples, or a function"),
    ],
)
def test_bad_requests(outside, inside, message):
    with pytest.raises(ti.TidyimbError, match=message):
        ti.nested_cv(DATA, outside, inside)
