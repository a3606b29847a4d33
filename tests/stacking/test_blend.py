"""The blend's weights, against R's stacks and a general optimiser."""

from functools import cache

import numpy as np
import polars as pl
import pytest
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, logit, softmax

import tidyimb as ti
from tests.helpers import from_r, unpack
from tidyimb.core.random import twister_for
from tidyimb.data.outcome import Classes
from tidyimb.data.relations import RowRelations
from tidyimb.stacking.blend import BlendRows, fit_blends
from tidyimb.stacking.blender import Blender

R = from_r("stacks")
DATA = unpack(R["data"])
TWO = Classes("y", ("no", "yes"), "yes")


@cache
def candidates_as_in_r(outcome):
    folds, stack = ti.vfold_cv(DATA, v=4, seed=2), ti.stacks()
    for name, side in R["sides"].items():
        model = ti.logistic_reg() if outcome == "y" else ti.linear_reg()
        results = model.fit_resamples(f"{outcome} ~ {side}", folds, control=ti.control_stack_resamples())
        stack = stack.add_candidates(results, name)
    return stack


@pytest.mark.parametrize(
    ("outcome", "case"), [(name, case) for name in R["blends"] for case in R["blends"][name]]
)
def test_the_glmnet_method_matches_r(outcome, case):
    settings = case["penalty"], case["mixture"], case["non_negative"]
    fit = candidates_as_in_r(outcome).blend_predictions(*settings, times=1, method="glmnet").fit_members()
    weights = [fit.collect_parameters(name)["coef"].item() for name in R["sides"]]
    assert weights == pytest.approx(case["exact"], abs=1e-5)
    assert weights == pytest.approx(case["weights"], abs=0.01)
    predicted = fit.predict(DATA.head(5), "prob" if outcome == "y" else "numeric").to_series()
    assert predicted.to_list() == pytest.approx(case["predicted"], rel=0.01)


@pytest.mark.parametrize("seed", range(6))
def test_weights_are_the_constrained_optimum_for_any_number_of_classes(seed):
    rng, classes = np.random.default_rng(seed), 2 + seed % 3
    scores = rng.normal(size=(300, classes))
    truth, counts = (
        (scores + rng.gumbel(size=scores.shape)).argmax(axis=1),
        rng.integers(1, 4, 300).astype(float),
    )
    members = [softmax(sign * scores + rng.normal(size=scores.shape), axis=1) for sign in (1, 0.5, -1)]
    outcome = Classes("y", tuple("abcd"[:classes]), "a")
    (blend,) = fit_blends(BlendRows(outcome, truth, members, counts), [(0, 1)], "calibrated", True)
    logs = np.log(np.array(members) + blend.floors[:, None, None])

    def predicted(values):
        return log_softmax(np.tensordot(values[:3], logs, 1) + np.append(0, values[3:]), axis=1)

    def loss(values):
        return -np.average(predicted(values)[np.arange(300), truth], weights=counts)

    bounds = [(0, None)] * 3 + [(None, None)] * (classes - 1)
    best = minimize(loss, np.zeros(2 + classes), bounds=bounds, tol=1e-13).x
    assert blend.weights == pytest.approx(best[:3], abs=2e-3)
    assert blend.weights[2] == 0
    assert blend.apply(members) == pytest.approx(np.exp(predicted(best)), abs=2e-3)


def rare_rows(rows=20_000, seed=0, **options):
    """True probabilities of about 1%, and a member that was trained on even classes."""
    rng = np.random.default_rng(seed)
    true = expit(rng.normal(-5.5, 1.5, rows))
    inflated = expit(logit(true) + 4.5)
    members = [np.column_stack([1 - each, each]) for each in (inflated, rng.uniform(size=rows))]
    return true, BlendRows(TWO, (rng.uniform(size=rows) < true).astype(float), members, **options)


@pytest.mark.parametrize("options", [{}, {"metric": ti.roc_auc}, {"penalty": 0.01}], ids=str)
def test_inflated_probabilities_come_back_to_the_true_ones(options):
    true, rows = rare_rows()
    blend, _ = Blender(**options).fit(rows, twister_for(1))
    found = blend.apply(rows.predictions)[:, 1]
    assert found.mean() == pytest.approx(rows.truth.mean(), rel=1e-6)
    for low, high in ((0, 0.01), (0.01, 0.05), (0.05, 1)):
        chosen = (low < true) & (true <= high)
        assert found[chosen].mean() == pytest.approx(true[chosen].mean(), rel=0.2)


def test_a_penalty_that_keeps_no_member_is_lowered():
    _, rows = rare_rows(4000)
    with pytest.warns(ti.TidyimbWarning, match="A penalty of 0.1 keeps no member, so the blend uses 0.0"):
        blend, search = Blender(penalty=0.1).fit(rows, twister_for(1))
    assert (blend.kept, search.penalty < 0.1) == ([0], True)


def test_useless_candidates_give_the_base_rate():
    _, rows = rare_rows(4000)
    backwards = rows.predictions[0][:, ::-1]
    rows = BlendRows(TWO, rows.truth, [np.full_like(backwards, 0.5), backwards])
    with pytest.warns(ti.TidyimbWarning, match="No candidate predicts"):
        blend, _ = Blender().fit(rows, twister_for(1))
    assert blend.kept == [1]
    assert blend.apply(rows.predictions)[:, 1] == pytest.approx(rows.truth.mean(), rel=0.05)


def test_certain_members_and_separated_classes_give_finite_losses():
    truth = np.arange(60) % 6 == 0
    votes = np.column_stack([~truth, truth]).astype(float)
    blend, _ = Blender().fit(BlendRows(TWO, truth.astype(float), [votes, votes[::-1]]), twister_for(1))
    found = blend.apply([votes, votes[::-1]])[:, 1]
    assert 0 < found[~truth].max() < 0.01 < 0.95 < found[truth].min() < 1


def test_its_own_folds_keep_groups_whole_and_go_forward_in_time():
    """Changing some rows' outcomes cannot change the predictions for their own group, or for earlier rows."""
    position = np.arange(3000)
    for relations, changed, safe in (
        (RowRelations(times=position.astype(float)), position >= 2700, position >= 0),
        (RowRelations(group_ids=position // 300), position < 150, position < 300),
    ):
        _, rows = rare_rows(3000, relations=relations)
        other = BlendRows(TWO, np.where(changed, 1, rows.truth), rows.predictions, None, relations)
        before, after = (Blender().out_of_fold(each, (1e-4, 1), 5, twister_for(1)) for each in (rows, other))
        assert not np.isnan(before[safe]).all()
        np.testing.assert_allclose(before[safe], after[safe])


def test_the_metric_chooses_the_penalty():
    metrics = ti.metric_set(ti.brier_class, ti.roc_auc)
    stack = candidates_as_in_r("y").blend_predictions([0.001, 0.08], [0, 1], metric=metrics, times=7, seed=1)
    table = stack.blend_metrics()
    assert (table.height, set(table["n"])) == (12, {7})
    best = table.filter(pl.col(".metric") == "brier_class").sort("mean")
    assert stack.glance()["penalty", "mixture"].row(0) == best["penalty", "mixture"].row(0)
