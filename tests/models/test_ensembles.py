import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tidyimb as ti
from tests.helpers import assert_same_values, simulated

DATA = simulated(200, 30)
LR = ti.logistic_reg()


class CoinToss(ti.EngineFit):
    def predict(self, x):
        return np.full((len(x), 2), 0.5)


class Recorder(ti.Engine):
    """Remembers the problems that it is given."""

    name, library = "recorder", "a test"

    def __init__(self, holdout=0):
        self.problems, self.holdout = [], holdout

    def holdout_share(self, arguments, rows):
        return self.holdout

    def fit(self, problem, arguments):
        self.problems.append(problem)
        return CoinToss()


@pytest.mark.filterwarnings("ignore::tidyimb.TidyimbWarning")
@given(st.integers(1, 6), st.data(), st.sampled_from([None, ["b", "a"]]))
def test_the_class_the_probability_and_the_votes_agree(times, data, levels):
    votes = data.draw(st.integers(1, times))
    rows = ti.factor(DATA, "y", levels) if levels else DATA
    fit = ti.undersample_ensemble(LR, times, votes).fit("y ~ .", rows)
    x = np.column_stack([np.ones(230), rows.select("x1", "x2")])
    sign = -1 if levels else 1
    counted = sum(sign * x @ member.coefficients >= 0 for member in fit.extract_fit_engine().members)
    found = fit.augment(rows)
    assert found[".votes"].to_list() == fit.predict(rows, "votes")[".votes"].to_list() == counted.tolist()
    assert (
        (found[".pred_class"] == "b").to_list()
        == (found[".pred_b"] >= 0.5).to_list()
        == (counted >= votes).tolist()
    )


def test_members_see_every_rare_row_and_different_common_ones():
    engine = Recorder()
    ti.undersample_ensemble(LR.set_engine(engine), times=3, under_ratio=2).fit("y ~ .", DATA)
    rare, common = ([frozenset(p.x[p.y == code, 0]) for p in engine.problems] for code in (1, 0))
    assert set(rare) == {frozenset(DATA.filter(y="b")["x1"])}
    assert [len(rows) for rows in set(common)] == [60] * 3
    assert len({problem.seed for problem in engine.problems}) == 3


def test_bagging_draws_balanced_samples_with_replacement():
    engine = Recorder()
    ti.balanced_bagging(LR.set_engine(engine), times=20).fit("y ~ .", DATA)
    assert {tuple(np.bincount(p.y.astype(int))) for p in engine.problems} == {(30, 30)}
    share_seen = np.mean([len(set(p.x[p.y == 1, 0])) / 30 for p in engine.problems])
    assert share_seen == pytest.approx(1 - (29 / 30) ** 30, abs=0.05)


@pytest.mark.parametrize("wrap", [lambda model: model, ti.undersample_ensemble])
def test_a_holdout_is_cut_before_the_recipe_and_weighted_to_the_training_balance(wrap):
    engine = Recorder(holdout=0.2)
    ti.workflow(ti.recipe("y ~ .").step_upsample(), wrap(LR.set_engine(engine))).fit(DATA)
    problem, held = engine.problems[0], engine.problems[0].holdout
    assert np.bincount(held.y.astype(int)).tolist() == [40, 6]
    assert not set(held.x[:, 0]) & set(problem.x[:, 0])
    assert np.bincount(held.y.astype(int), held.weights) == pytest.approx([23, 23])


def test_a_holdout_never_takes_the_only_rows_of_a_level():
    engine, data = Recorder(holdout=0.5), DATA.with_columns(g=pl.row_index().clip(0, 10).cast(pl.String))
    LR.set_engine(engine).fit("y ~ g", data)
    assert engine.problems[0].x.shape[1] == 10


@pytest.mark.parametrize("ensemble", [ti.undersample_ensemble, ti.balanced_bagging])
def test_balanced_weights_do_not_correct_twice(ensemble):
    spec = ensemble(LR, seed=1)
    weighted = ti.workflow("y ~ .", spec).add_case_weights().fit(DATA)
    assert_same_values(weighted.augment(DATA), spec.fit("y ~ .", DATA).augment(DATA), rtol=1e-6)


def test_the_members_seed_and_arguments_reach_through():
    spec = ti.undersample_ensemble(ti.rand_forest(seed=1)).set_args(trees=3, times=2)
    assert (spec.model.trees, spec.times) == (3, 2)
    assert spec.fit("y ~ .", DATA).augment(DATA).equals(spec.fit("y ~ .", DATA).augment(DATA))


@pytest.mark.parametrize(
    "spec", [ti.boost_tree(), ti.rand_forest(trees=3), ti.rand_forest(trees=3, engine="xgboost")], ids=repr
)
def test_trees_that_cannot_split_say_so(spec):
    with pytest.warns(ti.TidyimbWarning, match="No tree could make a split"):
        spec.set_args(min_n=500).fit("y ~ .", DATA)


def test_the_members_warnings_come_once():
    with pytest.warns(ti.TidyimbWarning, match="5 members gave 5 warnings.*collinear") as caught:
        ti.undersample_ensemble(LR).fit("y ~ .", DATA.with_columns(copy=pl.col("x1")))
    assert len(caught) == 1


def test_the_member_and_the_ensemble_can_both_be_tuned():
    spec = ti.undersample_ensemble(LR.set_engine("glm", maxit=ti.tune()), times=ti.tune(), seed=1)
    final = ti.workflow("y ~ .", spec).finalize_workflow({"maxit": 30, "times": 2}).extract_spec_parsnip()
    assert repr(final).startswith(
        "undersample_ensemble(logistic_reg().set_engine('glm', maxit=30), times=2, under_ratio=1, seed=1)"
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ti.undersample_ensemble(LR, times=3, votes=4).fit("y ~ .", DATA), "never be reached"),
        (lambda: ti.undersample_ensemble(LR, votes=2).fit("y ~ .", simulated(9, 9, 9)), "for two classes"),
        (
            lambda: ti.balanced_bagging(LR).fit("y ~ .", simulated(9, 9, 9)),
            "member 1: The outcome has 3 classes",
        ),
        (lambda: ti.balanced_bagging(LR).set_engine("glm"), "no engine of its own"),
        (lambda: ti.balanced_bagging(ti.aakr()), "normal rows alone"),
        (lambda: LR.fit(DATA), "missing a required argument.*It takes formula, data"),
        (lambda: ti.balanced_bagging(ti.workflow()), "a model such as"),
    ],
)
def test_mistakes(call, message):
    with pytest.raises(ti.TidyimbError, match=message):
        call()
