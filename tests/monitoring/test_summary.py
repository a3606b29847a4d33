"""What a fit remembers of its training rows."""

import datetime as dt
import json

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import tidyimb as ti
from tests.helpers import FIXTURES, ignore_warnings, simulated
from tests.persist.cases import edit_records, members_of
from tidyimb.data.summaries.columns import NumberSummary
from tidyimb.workflows import summarising

pytestmark = ignore_warnings

DATA = simulated(240, 60)
GLM = ti.logistic_reg()


def summary_of(preprocessor="y ~ .", spec=GLM, tailor=None, data=DATA):
    return ti.training_summary(ti.workflow(preprocessor, spec, tailor).fit(data))


def test_counts_and_columns_are_those_before_any_step():
    summary = summary_of(ti.recipe("y ~ .").step_pca(num_comp=1).step_smote().add_case_weights({"b": 3}))
    assert (summary.rows, summary.events, summary.class_counts) == (300, 60, {"a": 240, "b": 60})
    assert summary.prevalence == 0.2
    assert summary.versions["polars"] == pl.__version__
    table = summary.tidy()
    assert table["variable"].to_list() == ["x1", "x2"]
    np.testing.assert_allclose(table["median"], DATA.select("x1", "x2").median().row(0), atol=0.06)


def test_an_outcome_that_the_recipe_recodes():
    recipe = ti.recipe("y ~ .").step_mutate(y=pl.col("y").replace({"a": "b", "b": "a"}))
    assert summary_of(recipe).class_counts == {"a": 60, "b": 240}


@pytest.mark.parametrize("most", [4, 200])
def test_frequency_weights_equal_repeated_rows(most):
    counts = np.random.default_rng(1).integers(0, most, 300)
    counted = GLM.fit("y ~ .", DATA.with_columns(n=counts), case_weights=ti.frequency_weights("n"))
    repeated = GLM.fit("y ~ .", DATA[np.repeat(np.arange(300), counts)])
    first, second = map(ti.training_summary, (counted, repeated))
    assert (first.rows, first.class_counts) == (counts.sum(), second.class_counts)
    assert_frame_equal(first.tidy(), second.tidy())


def test_each_fit_that_a_user_keeps_has_one_and_no_other_pays(monkeypatch):
    calls, summarise = [], summarising._summarise_predictors
    monkeypatch.setattr(
        summarising, "_summarise_predictors", lambda *given: calls.append(1) or summarise(*given)
    )
    workflow = ti.workflow("y ~ .", GLM, ti.tailor(folds=2).adjust_probability_calibration())
    results, other = (
        each.fit_resamples(ti.vfold_cv(DATA, v=2, seed=1), control=ti.control_stack_resamples())
        for each in (workflow, ti.workflow("y ~ x1", GLM))
    )
    stack = (
        ti.stacks().add_candidates(results, name="glm").add_candidates(other, name="x1").blend_predictions()
    )
    assert not calls
    last = workflow.last_fit(ti.initial_split(DATA)).extract_workflow()
    fits = [workflow.fit(DATA), results.fit_best(), stack.fit_members(), stack.fit(DATA), last]
    assert [ti.training_summary(fit).rows for fit in fits] == [300, 300, 300, 300, 225]
    assert len(calls) == 5
    assert "from 75 test rows" in repr(ti.training_summary(last))


@pytest.mark.parametrize(
    ("recipe", "spec", "tailor", "source"),
    [
        ("y ~ .", GLM, None, "from 300 training rows"),
        ("y ~ .", ti.rand_forest(trees=50), None, "held out in training"),
        (
            "y ~ .",
            ti.decision_tree(),
            ti.tailor(folds=2).adjust_probability_calibration(),
            "held out in training",
        ),
        ("y ~ .", ti.decision_tree(), None, "none kept"),
        (ti.recipe("y ~ .").step_downsample(), ti.rand_forest(trees=50), None, "none kept"),
        (ti.recipe("y ~ .").step_poly(degree=10), GLM, None, "none kept"),
    ],
)
def test_scores_are_kept_only_if_they_do_not_flatter(recipe, spec, tailor, source):
    assert source in repr(summary_of(recipe, spec, tailor))


def test_no_value_of_a_few_rows_is_saved(tmp_path):
    data = DATA.with_columns(
        DATA["x1"].clone().scatter(0, 987654.0),
        town=pl.Series(["Smallville"] * 9 + ["Metropolis"] * 291),
    )
    recipe = ti.recipe("y ~ .").step_mutate(town="LENGTH(town)")
    ti.save(ti.workflow(recipe, GLM).fit(data), path := tmp_path / "fit")
    text, numbers = members_of(path)["fit.json"].decode(), set()
    json.loads(text, parse_float=lambda number: numbers.add(float(number)))
    assert "Metropolis" in text
    assert "Smallville" not in text
    assert not numbers & {*data["x1"], *data["x2"]}
    assert max(numbers) < 1_000


@pytest.mark.parametrize("seed", range(20))
def test_cuts_count_exactly_and_ignore_the_extremes(seed):
    rng = np.random.default_rng(seed)
    x = np.sort((rng.lognormal(size=rng.integers(21, 900)) - 1).round(seed % 5) * 10.0 ** rng.integers(-9, 9))
    column = NumberSummary.of(pl.Series(x))
    assert column.below == [(x < cut).sum() for cut in column.cuts]
    assert column.equal == [count * (count >= 10) for count in ((x == cut).sum() for cut in column.cuts)]
    lower, upper = column.with_limits(pl.Series(x)).limits
    assert lower <= x[0] <= x[-1] <= upper
    moved = np.concatenate([x[:5] - 1e12, x[5:-5], x[-5:] + 1e12])
    if len(np.unique(x)) == len(x):
        assert NumberSummary.of(pl.Series(moved)) == column


def test_a_tiny_table_gives_no_distribution():
    summary = summary_of(data=DATA.head(20))
    assert summary.tidy()["median"].to_list() == [None, None]
    with pytest.raises(ti.DataError, match="no values of 'x1', 'x2'"):
        summary.simulate()


def test_simulated_rows_have_the_types_and_about_the_shares():
    start, number = dt.datetime(2024, 3, 1), pl.int_range(300)
    data = DATA.with_columns(
        whole=(number % 4).cast(pl.UInt8),
        flag=number % 5 == 0,
        level=pl.Series(["u", "v", "v"] * 100, dtype=pl.Enum(["v", "u"])),
        day=start.date() + pl.duration(days=number),
        moment=(start + pl.duration(hours=number)).dt.replace_time_zone("Asia/Tokyo"),
        stay=pl.duration(hours=number),
    )
    recipe = ti.recipe("y ~ .").step_date("day", "moment", features="doy", keep_original_cols=False)
    made = summary_of(recipe, ti.decision_tree(), data=data).simulate(600)
    assert made.schema == data.drop("y").schema
    assert (made["flag"].mean(), (made["level"] == "u").sum(), made["whole"].mean()) == (0.2, 200, 1.5)
    assert abs(made["moment"].median() - data["moment"].median()) < dt.timedelta(hours=6)


def test_notes_and_held_out_scores_are_saved(tmp_path):
    fit, path = ti.decision_tree().fit("y ~ .", DATA), tmp_path / "fit"
    ti.save(fit, path, notes="For <b>triage</b> only.", held_out=simulated(80, 20, seed=1))
    ti.save(ti.load(path), path)
    summary = ti.training_summary(ti.load(path))
    assert (summary.notes, ti.training_summary(fit).notes) == ("For <b>triage</b> only.", None)
    assert "from 100 held-out rows" in repr(summary)
    assert_frame_equal(summary.tidy(), ti.training_summary(fit).tidy())
    for options, message in [
        ({"held_out": DATA}, "These are the training rows"),
        ({"held_out": DATA.head(5)}, "too few"),
        ({"notes": 3}, "must be text"),
    ]:
        with pytest.raises(ti.TidyimbError, match=message):
            ti.save(fit, path, **options)


def test_an_older_file_says_that_it_has_none():
    fit = ti.load(next((FIXTURES / "saved" / "v2").glob("model-logistic_reg*")))
    with pytest.raises(ti.DataError, match=r"no summary.* formats 1 and 2 have none"):
        ti.training_summary(fit)


@pytest.mark.parametrize(
    ("kind", "change"),
    [("summary.numbers", {"rows": 3}), ("summary.numbers", {"cuts": []}), ("summary.scores", {"mean": 2.0})],
)
def test_a_summary_that_does_not_add_up_is_damage(kind, change, tmp_path):
    ti.save(GLM.fit("y ~ .", DATA), path := tmp_path / "fit")
    edit_records(path, kind, lambda record: record | change)
    with pytest.raises(ti.DataError, match="do not add up"):
        ti.load(path)
