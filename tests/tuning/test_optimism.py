import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score

import tidyimb as ti
from tests.helpers import ignore_warnings, simulated

DATA = simulated(90, 30, columns=5, shift=0.3).with_columns(
    row=pl.int_range(120), unit=pl.int_range(120) // 3
)
FORMULA = "y ~ x1 + x2 + x3 + x4 + x5"
PLAIN = ti.workflow(FORMULA, ti.logistic_reg())


def test_it_equals_harrells_loop_on_the_same_samples(monkeypatch):
    samples, fit_rows = [], ti.Workflow._fit_shared

    def spy(self, rows, *others):
        samples.append(rows.frame["row"].to_numpy())
        return fit_rows(self, rows, *others)

    monkeypatch.setattr(ti.Workflow, "_fit_shared", spy)
    metrics, control = ti.metric_set(ti.roc_auc, ti.brier_class), ti.control_resamples(workers=1)
    found = ti.bootstrap_optimism(
        PLAIN, DATA, metrics=metrics, times=6, group="unit", control=control, seed=1
    )
    x, y = DATA[:, :5].to_numpy(), (DATA["y"] == "b").to_numpy()

    def scores(trained, scored):
        p = LogisticRegression(C=1e12, tol=1e-10).fit(x[trained], y[trained]).predict_proba(x[scored])[:, 1]
        return np.array([roc_auc_score(y[scored], p), brier_score_loss(y[scored], p)])

    whole, *drawn = samples
    optimism = np.mean([scores(rows, rows) - scores(rows, whole) for rows in drawn], axis=0)
    np.testing.assert_allclose(found[".apparent"], scores(whole, whole), atol=1e-6)
    np.testing.assert_allclose(found[".estimate"], scores(whole, whole) - optimism, atol=1e-6)
    assert found["n"].to_list() == [6, 6]
    for rows in drawn:
        copies = np.bincount(rows, minlength=120).reshape(-1, 3)
        assert (copies == copies[:, :1]).all()
        assert len(rows) == 120 > len(set(rows))
    assert len(ti.autoplot(found).draw().axes) == 2


def test_the_choice_of_predictors_is_refitted_too():
    noise = simulated(60, 40, columns=40, shift=0)
    wf = ti.workflow(
        ti.recipe("y ~ .").step_predictor_best(prop_terms=0.1, score="roc_auc"), ti.logistic_reg()
    )
    found = ti.bootstrap_optimism(wf, noise, metrics=ti.roc_auc, times=15, seed=1)
    assert found[".optimism"].item() > 0.12  # about 0.05 for four columns that were not chosen


def test_frequencies_equal_repeated_rows_and_workers_change_nothing():
    counted = ti.bootstrap_optimism(
        PLAIN.add_case_weights(ti.frequency_weights("n")), DATA.with_columns(n=2), times=4, seed=1
    )
    repeated = ti.bootstrap_optimism(
        PLAIN, DATA[np.arange(120).repeat(2)], times=4, seed=1, control=ti.control_resamples(workers=1)
    )
    np.testing.assert_allclose(counted[".estimate"], repeated[".estimate"])


def test_a_splits_groups_are_obeyed():
    training = ti.group_initial_split(DATA, "unit", seed=1).training()
    carried, named, ignored = (
        ti.bootstrap_optimism(PLAIN, rows, times=3, seed=1, group=group)
        for rows, group in [(training, None), (training.clone(), "unit"), (training.drop("unit"), None)]
    )
    assert carried.equals(named)
    assert not carried.equals(ignored)


@pytest.mark.parametrize("neighbors", [1, 25])
def test_a_model_that_learns_by_heart_gets_a_warning(neighbors):
    with pytest.warns(ti.TidyimbWarning, match="corrects too little"):
        ti.bootstrap_optimism(ti.nearest_neighbor(neighbors=neighbors), FORMULA, DATA, times=3, seed=1)


@ignore_warnings
@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ti.bootstrap_optimism(PLAIN, ti.initial_time_split(DATA).training()), "related by time"),
        (lambda: ti.bootstrap_optimism(PLAIN, DATA, times=10**9), "at most"),
        (lambda: ti.bootstrap_optimism(PLAIN, DATA, group="nobody"), "nobody"),
        (lambda: ti.bootstrap_optimism(PLAIN, DATA.with_columns(unit=1), group="unit"), "two groups"),
        (lambda: ti.bootstrap_optimism(ti.logistic_reg(penalty=ti.tune()), FORMULA, DATA), "tune_nested"),
        (lambda: ti.bootstrap_optimism(PLAIN.fit(DATA), DATA), "not been fitted"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ti.TidyimbError, match=message):
        call()
