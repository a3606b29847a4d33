import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from tests.helpers import from_r
from tidyimb.tuning.search.elimination import anova_rule, survivors, win_loss_rule

RULES = {"anova": anova_rule, "win_loss": win_loss_rule}
each_rule = pytest.mark.parametrize("rule", RULES.values())


@pytest.mark.parametrize("name", RULES)
def test_the_same_candidates_are_dropped_as_in_finetune(name):
    tables = from_r("racing")["tables"]
    found = [survivors(np.array(each["scores"]), RULES[name], each["alpha"]).tolist() for each in tables]
    assert found == [each[name] for each in tables]


@each_rule
@given(
    arrays(
        float,
        array_shapes(min_dims=2, max_dims=2, max_side=7),
        elements=st.sampled_from([0, 0.25, 0.5, 0.6, 1, np.nan, -np.inf]),
    )
)
def test_someone_always_stays(rule, scores):
    assert survivors(scores, rule).any()


@each_rule
@given(st.integers(0, 1000))
def test_the_order_of_resamples_and_the_unit_do_not_matter(rule, seed):
    rng = np.random.default_rng(seed)
    scores = rng.normal(size=(5, 8)) + rng.normal(size=8)
    assert (survivors(1e-6 * rng.permutation(scores) + 3e-6, rule) == survivors(scores, rule)).all()


@each_rule
def test_gaps(rule):
    scores = np.array([[1, 2, 9], [np.nan] * 3, [2, 1, np.nan], [1, 1, 9]])
    assert survivors(scores, rule).tolist() == [True, True, False]
    assert survivors(np.array([[1, np.nan], [np.nan, 2]]), rule).all()


@each_rule
def test_a_perfect_candidate_stays_and_equals_stay_together(rule):
    scores = np.array([[1, 0.5, 1], [1, 0.51, 1], [1, 0.49, 1]])
    assert survivors(scores, rule).tolist() == [True, False, True]


def test_a_long_table_of_sure_wins_gives_finite_abilities():
    scores = np.arange(60) + np.random.default_rng(1).uniform(size=(40, 60))
    stays = survivors(scores, win_loss_rule)
    assert stays[-1]
    assert not stays[:50].any()
