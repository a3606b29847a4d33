"""No split inside a fit may part a bootstrap's copies of a row, or the members of a group."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tidyimb as ti
from tests.helpers import simulated
from tests.tuning.probes import slope
from tidyimb.core.random import Stream
from tidyimb.data.relations import RowRelations
from tidyimb.splits.inner import inner_splits

ROWS = simulated(120, 80).select(pl.int_range(pl.len()).alias("family"), pl.all())
GROUPED = ROWS.with_columns(pl.col("family") // 5).with_columns(site=pl.format("s{}", "family"))
RESAMPLES = {
    "copies": ti.bootstraps(ROWS, times=1, seed=1),
    "groups": ti.group_vfold_cv(GROUPED, "site", v=2, seed=1),
}
FORMULA = "y ~ family + x1"
HERE = ti.control_resamples(workers=1)

for_copies_and_groups = pytest.mark.parametrize("resamples", RESAMPLES.values(), ids=RESAMPLES)


def _families(problem):
    return problem.x[:, problem.names.index("family")].astype(int)


def _assert_whole_families(parts, resamples, folds):
    """Each part has all of a family's rows or none, and each family is left out of one part."""
    assert len(parts) == folds * len(resamples)
    for number, split in enumerate(resamples):
        whole = np.bincount(split.analysis()["family"], minlength=200)
        counts = np.array([np.bincount(part, minlength=200) for part in parts[number * folds :][:folds]])
        assert ((counts == 0) | (counts == whole)).all()
        assert (counts.sum(axis=0) == (folds - 1) * whole).all()


@for_copies_and_groups
def test_a_tailors_folds(resamples):
    seen = []
    model, tailor = slope(lambda problem, _: seen.append(_families(problem))), ti.tailor(folds=3)
    workflow = ti.workflow(FORMULA, model, tailor.adjust_probability_threshold(maximize=ti.j_index))
    workflow.fit_resamples(resamples, control=HERE, seed=1)
    del seen[::4]  # the fits to all rows
    _assert_whole_families(seen, resamples, 3)


@for_copies_and_groups
def test_an_early_stopping_holdout(resamples):
    problems = []
    slope(lambda problem, _: problems.append(problem), holdout=0.25).fit_resamples(
        FORMULA, resamples, control=HERE, seed=1
    )
    for problem, split in zip(problems, resamples, strict=True):
        training, held = _families(problem), _families(problem.holdout)
        assert not set(training) & set(held)
        assert len(training) + len(held) == split.analysis().height
        assert 0.1 < len(held) / split.analysis().height < 0.4


@for_copies_and_groups
@pytest.mark.parametrize("preprocessor", [FORMULA, ti.recipe(FORMULA).step_filter(pl.col("x1") < 99)])
def test_a_pilots_folds(resamples, preprocessor):
    seen = []
    weights = ti.wce_weights(pilot=slope(lambda problem, _: seen.append(_families(problem))), folds=3, seed=1)
    ti.workflow(preprocessor, ti.null_model()).add_case_weights(weights).fit_resamples(
        resamples, metrics=ti.accuracy, control=HERE
    )
    _assert_whole_families(seen, resamples, 3)


def test_target_encoding_does_not_read_the_outcome_off_a_rows_copies():
    """Each row has a level of its own, so only its copies could tell anything about it."""
    problems, rows = [], ROWS.with_columns(pl.format("id{}", "family").alias("id"))
    recipe = ti.recipe("y ~ id").step_lencode_glm("id", seed=1)
    model = slope(lambda problem, _: problems.append(problem))
    ti.workflow(recipe, model).fit_resamples(
        ti.bootstraps(rows, times=1, seed=1), metrics=ti.accuracy, control=HERE
    )
    (problem,) = problems
    assert abs(np.corrcoef(problem.x[:, 0], problem.y)[0, 1]) < 0.2


SIZES = st.sampled_from([{"folds": 3}, {"share": 0.25}])


@given(st.integers(0, 1000), st.booleans(), st.integers(0, 5), SIZES)
def test_rows_with_times_are_held_out_only_from_earlier_ones(seed, has_groups, gap, size):
    random = np.random.default_rng(seed)
    times, groups = random.integers(0, 40, 200) * 1.0, random.integers(0, 60, 200) if has_groups else None
    splits = inner_splits(random.integers(0, 2, 200), RowRelations(groups, times, gap=gap), Stream(1), **size)
    for training, held in splits:
        assert times[training].max() + gap < times[held].min()
        if has_groups:
            assert not set(groups[training]) & set(groups[held])
    times_held = np.sum([held for _, held in splits], axis=0)
    assert times_held.max() == 1
    if "folds" in size or not has_groups:
        assert times_held.mean() == pytest.approx(size.get("share", 2 / 3), abs=0.08)
