"""Early stopping and losses for boosted trees. Their agreement with R is in test_trees.py."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tidyimb as ti
from tests.helpers import FIXTURES, score, simulated, with_xgboost_3_2
from tidyimb.models.boosting.margins import MarginLoss


def boosted(**arguments):
    return ti.boost_tree(seed=1).set_args(history=True, **arguments)


def chances(spec, data, **arguments):
    return spec.fit("y ~ .", data, event="b", **arguments).predict(data, "prob").to_numpy()


def focal(margins, label, gamma):
    """Lin et al.'s formula, for one row."""
    odds = np.exp(margins if len(margins) > 1 else [0, *margins])
    p = odds[label] / odds.sum()
    return -((1 - p) ** gamma) * np.log(p)


def test_there_are_15_rounds_and_the_history_is_the_log_loss():
    data = simulated(150, 50)
    fit = boosted().fit("y ~ .", data)
    assert fit.history()["iteration"].to_list() == list(range(1, 16))
    assert fit.history()["training"][-1] == pytest.approx(score(ti.mn_log_loss(fit.augment(data), "y")), 1e-5)


@pytest.mark.parametrize("levels", [None, [0, 1], [1, 0]], ids=str)
def test_scale_pos_weight_raises_the_rare_class(levels):
    data = pl.read_csv(FIXTURES / "overlap.csv")
    data = ti.factor(data, "y", levels) if levels else data
    plain, scaled = (
        boosted(scale_pos_weight=w).fit("y ~ .", data, event=1).predict(data, "prob")[".pred_1"].mean()
        for w in (1, 5)
    )
    assert scaled > plain + 0.02


@pytest.mark.parametrize("metric", [None, "auc"])
def test_early_stopping_keeps_the_best_round(metric):
    data, spec = simulated(300, 100), boosted(validation=0.25, eval_metric=metric)
    fit = spec.set_args(trees=200, stop_iter=4).fit("y ~ .", data)
    watched = fit.history()["validation"]
    best = (watched.arg_max() if metric else watched.arg_min()) + 1
    assert len(watched) == best + 4
    assert fit.predict(data, "prob").equals(
        spec.set_args(trees=best).fit("y ~ .", data).predict(data, "prob")
    )


def test_upsampled_noise_has_a_holdout_auc_near_a_half():
    spec = boosted(trees=50, stop_iter=5, validation=0.3, eval_metric="auc")
    workflow = ti.workflow(ti.recipe("y ~ .").step_upsample(), spec)
    last = pl.concat(
        workflow.fit(simulated(285, 15, columns=5, shift=0, seed=seed)).history().tail(1)
        for seed in range(10)
    )
    assert last["training"].mean() > 0.99
    assert last["validation"].mean() == pytest.approx(0.5, abs=0.12)


@pytest.mark.parametrize("arguments", [{"scale_pos_weight": 4}, {"loss": ti.weighted_cross_entropy(4)}])
@pytest.mark.filterwarnings("ignore:No tree could make a split")
def test_the_holdout_is_scored_by_the_loss_being_minimised(arguments):
    data = simulated(160, 40).with_columns(x1=0, x2=0)
    history = boosted(validation=0.25, **arguments).fit("y ~ .", data).history()
    assert history.row(-1)[1:] == pytest.approx([np.log(2)] * 2, abs=1e-3)


@given(st.sampled_from([1, 3]), st.floats(0, 5), st.integers(0, 1), st.integers(0, 10_000))
def test_derivatives_match_finite_differences(columns, gamma, label, seed):
    margins, step, weight = np.random.default_rng(seed).uniform(-4, 4, columns), 1e-3, 2.5
    loss = MarginLoss(np.array([label]), np.array([weight]), gamma)
    (gradient,), (hessian,) = loss.derivatives(margins[None])
    assert loss.mean(margins[None]) == pytest.approx(focal(margins, label, gamma))
    odds = np.exp(margins if columns > 1 else [0, *margins])
    for column, nudge in enumerate(step * np.eye(columns)):
        low, middle, high = (weight * focal(margins + k * nudge, label, gamma) for k in (-1, 0, 1))
        slope, curvature = (high - low) / (2 * step), (high - 2 * middle + low) / step**2
        position = column if columns > 1 else 1
        p = odds[position] / odds.sum()
        floor = slope / (p - (position == label)) * p * (1 - p)
        assert gradient[column] == pytest.approx(slope, rel=1e-4, abs=1e-9)
        assert hessian[column] == pytest.approx(max(curvature, floor), rel=1e-3, abs=1e-7)


@pytest.mark.parametrize("gamma", [0.1, 2, 10])
def test_the_hessian_stays_positive_at_any_margin(gamma):
    margins = np.array([[-1000.0], [-40], [-5], [0], [40], [1000]])
    gradient, hessian = MarginLoss(np.ones(6, np.int64), None, gamma).derivatives(margins)
    assert np.isfinite([gradient, hessian]).all()
    assert (hessian > 0).all()


@pytest.mark.parametrize("counts", [(180, 20), pytest.param((120, 20, 60), marks=with_xgboost_3_2)])
@pytest.mark.parametrize("weights", [None, {"b": 3}])
@pytest.mark.parametrize("gamma", [0, 1e-9])  # only the second goes through our own derivatives
def test_no_focus_is_the_built_in_loss(counts, weights, gamma):
    data, spec = simulated(*counts), boosted(trees=4, tree_depth=2)
    found = chances(spec.set_args(loss=ti.focal_loss(gamma)), data, case_weights=weights)
    assert found == pytest.approx(chances(spec, data, case_weights=weights), abs=1e-4)


@pytest.mark.parametrize(
    ("loss", "gamma", "odds"),
    [(ti.weighted_cross_entropy(3), 0, 3), (ti.focal_loss(2), 2, 1), (ti.focal_loss(1, alpha=0.75), 1, 3)],
    ids=repr,
)
@pytest.mark.filterwarnings("ignore:No tree could make a split")
def test_without_predictors_the_probability_minimises_the_weighted_loss(loss, gamma, odds):
    data, p = simulated(180, 20).with_columns(x1=0, x2=0), np.linspace(0.001, 0.999, 9981)
    total = -20 * 2 * odds * (1 - p) ** gamma * np.log(p) - 180 * p**gamma * np.log(1 - p)
    for trees in (1, 15):
        found = chances(boosted(loss=loss, trees=trees), data, case_weights={"b": 2})
        assert found[0, 0] == pytest.approx(p[total.argmin()], abs=2e-4)


@pytest.mark.parametrize("counts", [(380, 20), (200, 20, 100)])
def test_the_focal_loss_learns_and_gives_probabilities(counts):
    fit = boosted(loss=ti.focal_loss()).fit("y ~ .", simulated(*counts, shift=2))
    new = simulated(*counts, shift=2, seed=1)
    found = fit.predict(new, "prob").to_numpy()
    assert found.sum(axis=1) == pytest.approx(1)
    assert found.min() > 0
    assert (np.diff(fit.history()["training"]) < 1e-6).all()
    assert score(ti.roc_auc(fit.augment(new), "y")) > 0.9


def test_mtry_is_a_count_or_a_share():
    data = simulated(150, 50, columns=4)
    counted = chances(boosted(mtry=2), data)
    assert (counted == chances(boosted(mtry=0.5, counts=False), data)).all()
    assert (counted != chances(boosted(), data)).any()


@pytest.mark.parametrize(
    ("arguments", "formula", "message"),
    [
        ({"stop_iter": 3}, "y ~ .", "stop_iter=3 needs a validation set.*validation="),
        ({"validation": 1}, "y ~ .", "`validation` must be"),
        ({"mtry": 0.5}, "y ~ .", "counts=False"),
        ({"loss": ti.focal_loss}, "y ~ .", "not yet called"),
        ({"loss": ti.focal_loss()}, "x1 ~ x2", "this is regression"),
        ({"scale_pos_weight": 2}, "y ~ .", "two classes"),
        ({"eval_metric": "rmse"}, "y ~ .", "`eval_metric` cannot be 'rmse'"),
    ],
)
def test_bad_arguments_are_refused(arguments, formula, message):
    with pytest.raises(ti.ArgumentError, match=message):
        boosted(**arguments).fit(formula, simulated(20, 10, 10))


@pytest.mark.parametrize("spec", [ti.boost_tree(), ti.rand_forest(trees=2, engine="xgboost")])
def test_xgboosts_settings_are_left_alone(spec, tmp_path):
    import xgboost

    with xgboost.config_context(verbosity=1):
        before, data = xgboost.get_config(), simulated(40, 20)
        ti.save(spec.fit("y ~ .", data), tmp_path / "fit")
        ti.load(tmp_path / "fit").predict(data)
        assert xgboost.get_config() == before


def test_a_missing_openmp_runtime_gets_one_message(monkeypatch):
    def fail(name):
        raise ValueError("XGBoost Library (libxgboost.dylib) could not be loaded.")

    monkeypatch.setattr("tidyimb.models.boosting.runtime.import_module", fail)
    with pytest.raises(ti.TidyimbError, match="^boost_tree\\(\\): xgboost cannot load.*brew install libomp"):
        ti.boost_tree().fit_resamples("y ~ .", ti.vfold_cv(simulated(40, 20), v=2, seed=1))
