"""The encodings, the thinning, the ridge solver, the kernel model and the blend, against peers and arithmetic."""

import datetime as dt

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, logit
from sklearn.decomposition import PCA
from sklearn.gaussian_process.kernels import Matern
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score

import tidyimb as ti
from tests.helpers import arrays, score, simulated
from tidyimb.automl.blending import shrunken_blend
from tidyimb.automl.folds import _thinned
from tidyimb.core.random import Stream
from tidyimb.data.outcome import Classes
from tidyimb.numerics.ridge_path import Targets, from_scores, ridge_path
from tidyimb.stacking.blend import BlendRows


def encoded(data, method):
    return ti.recipe("y ~ .", data).step_auto_encode(method=method, seed=1).prep()


def test_a_level_s_effect_is_its_shrunken_ratio_of_events_to_expected_events():
    data = pl.DataFrame({"g": list("u" * 10 + "v" * 20 + "w" * 8 + "rs"), "y": np.arange(40) < 8})
    found = encoded(data, "trees").bake(pl.DataFrame({"g": ["u", "v", "r", "new"]}))["g_effect"]
    assert found.to_list() == pytest.approx(np.log([10 / 4, 2 / 6, 2 / 2.4, 2 / 2.4]))


def test_training_rows_do_not_see_their_own_outcome():
    data = simulated(1500, 500).select("y", g=(pl.int_range(2000) % 500).cast(pl.String))
    prepped, is_event = encoded(data, "trees"), data["y"] == "b"
    assert roc_auc_score(is_event, prepped.bake(data)["g_effect"]) > 0.75
    assert roc_auc_score(is_event, prepped.juice()["g_effect"]) == pytest.approx(0.5, abs=0.05)


def test_a_date_gives_its_weekday_and_hour():
    moments = [dt.datetime(1969, 12, 29, 6) + dt.timedelta(hours=25 * step) for step in range(14)]
    rows = encoded(pl.DataFrame({"t": moments * 5, "y": np.arange(70) % 3 == 0}), "smooth").juice()
    assert rows["t_dow_1"][:14].to_list() == [float(each.weekday() == 0) for each in moments]
    hours = encoded(pl.DataFrame({"t": moments, "y": np.arange(14) % 3 == 0}), "trees").juice()["t_hour"]
    assert hours.to_list() == [each.hour for each in moments]


def test_new_names_do_not_overwrite_others():
    data = pl.DataFrame({"x": [None] * 5 + [1.0, 2, 3, 4, 5], "x_missing": range(10), "y": [0, 1] * 5})
    assert encoded(data, "smooth").tidy(1).select("terms", "value").rows() == [
        ("x", "x"),
        ("x", "x_missing"),
        ("x_missing", "x_missing_"),
    ]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(st.floats() | st.none(), min_size=2, max_size=20),
    st.lists(st.floats(allow_nan=False), min_size=1),
)
def test_any_numbers_become_moderate_ones_in_the_same_order(train, new):
    data = pl.DataFrame({"x": pl.Series(train, dtype=pl.Float64), "y": 0})
    rows = pl.DataFrame({"x": sorted(new)}).filter(pl.col("x").is_finite())
    for method in ("splines", "smooth"):
        baked = encoded(data, method).bake(rows)
        assert (np.abs(baked.to_numpy()) < 5).all()
        assert "x" not in baked or (np.diff(baked["x"].to_numpy()) >= -1e-12).all()


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.integers(1, 300), min_size=1, max_size=5), st.integers(5, 400))
def test_thinning_spares_small_classes_and_keeps_each_total(sizes, most):
    codes = np.repeat(np.arange(len(sizes)), sizes)
    kept, weights = _thinned(codes, most, Stream(1))
    counts = np.bincount(codes[kept])
    assert min(most, len(codes)) - len(sizes) < len(kept) <= most
    assert (counts == np.minimum(sizes, counts.max())).all()
    assert np.bincount(codes[kept], weights) == pytest.approx(sizes)


@pytest.mark.parametrize("counts", [(270, 30), (150, 100, 50)])
@pytest.mark.parametrize("columns", [5, 1300])
def test_the_ridge_path_agrees_with_scikit_learn(counts, columns):
    x, y = arrays(simulated(*counts, columns=columns, shift=1 / columns**0.5))
    weights, penalties = np.arange(300) % 3 + 1.0, [1, 0.1]
    path = ridge_path(x, Targets.of(y.astype(float), len(counts), weights), penalties)
    for penalty, b in zip(penalties, path, strict=True):
        peer = LogisticRegression(C=1 / penalty / weights.sum(), tol=1e-8, max_iter=1000).fit(x, y, weights)
        found = from_scores(x @ b[:, 1:].T + b[:, 0], len(counts))
        assert found == pytest.approx(peer.predict_proba(x), abs=0.01)


def test_the_ridge_path_takes_amounts_in_any_unit():
    x, _ = arrays(simulated(100, columns=3))
    y = 1e9 + 1e6 * (x @ [1, 2, 3])
    (b,) = ridge_path(x, Targets.of(y, 0, None), [0.5])
    peer = Ridge(alpha=50).fit(x, y)
    assert b[0] == pytest.approx([peer.intercept_, *peer.coef_], rel=1e-3)


def test_with_every_row_a_landmark_it_is_kernel_ridge_regression():
    data = simulated(80).with_columns(y=(2 * pl.col("x1")).sin() + pl.col("x2"))
    fit = ti.kernel_ridge(penalty=0.01, length_scale=0.5, seed=1).set_args(pilots=0).fit("y ~ .", data)
    x = data.drop("y").to_numpy()
    # Two standardised columns put rows 2 apart, and a large constant stands for the free intercept.
    kernel = Matern(0.5 * 2, nu=1.5)((x - x.mean(axis=0)) / x.std(axis=0)) + 1e6
    expected = KernelRidge(alpha=0.8, kernel="precomputed").fit(kernel, data["y"]).predict(kernel)
    assert fit.predict(data)[".pred"].to_numpy() == pytest.approx(expected, abs=0.01)


def test_pilots_find_the_columns_that_matter():
    train, test = (simulated(600, columns=15, seed=seed) for seed in (0, 1))
    train, test = (each.with_columns(y=pl.col("x1") * pl.col("x2") > 0.3) for each in (train, test))
    fits = [ti.kernel_ridge(seed=1).set_args(pilots=pilots).fit("y ~ .", train) for pilots in (0, 2)]
    without, with_pilots = (roc_auc_score(test["y"], fit.predict(test, "prob")[".pred_True"]) for fit in fits)
    assert with_pilots > max(without + 0.03, 0.95)
    assert set(ti.vi(fits[1])["Variable"][:2]) == {"x1", "x2"}


def test_components_are_those_of_the_smooth_columns():
    data = simulated(60, 40, columns=3).with_columns(x2=pl.col("x1") + pl.col("x2"))
    rows = encoded(data, "rotated").juice()
    expected = PCA().fit_transform(rows.select("x1", "x2", "x3").to_numpy())
    found = rows.select("PC1", "PC2", "PC3").to_numpy()
    assert np.abs(found - found.mean(axis=0)) == pytest.approx(np.abs(expected))


@pytest.mark.parametrize("classes", [2, 3])
def test_the_network_learns_rings_and_reports_its_loss(classes):
    rings = (pl.col("x1") ** 2 + pl.col("x2") ** 2).floor().clip(0, classes - 1).cast(pl.String)
    data = simulated(400).with_columns(y=rings)
    spec = ti.mlp(
        engine="numpy", hidden_units=[32, 16], dropout=0, penalty=0, epochs=60, learn_rate=0.01, seed=1
    )
    fit = spec.fit("y ~ .", data)
    rows = fit.augment(data)
    assert score(ti.accuracy(rows, "y")) > 0.95
    assert fit.history()["training"][-1] == pytest.approx(score(ti.mn_log_loss(rows, "y")), abs=0.04)


def blend_of(rows):
    """The true log-odds are twice the first member's, less 3. The second member is noise."""
    rng = np.random.default_rng(0)
    useful, noise = rng.normal(size=(2, rows))
    truth = (rng.random(rows) < expit(2 * useful - 3)).astype(float)
    predictions = [expit(np.column_stack([-each, each])) for each in (useful, noise)]
    return shrunken_blend(BlendRows(Classes("y", ("a", "b"), "b"), truth, predictions), 1e-9)


def test_with_many_rows_the_blend_follows_the_data_and_with_few_it_stays_even():
    many, few = blend_of(50_000), blend_of(12)
    assert many.weights == pytest.approx([2, 0], abs=0.06)
    assert logit(many.apply([np.full((1, 2), 0.5)] * 2)[0, 1]) == pytest.approx(-3, abs=0.08)
    assert few.weights == pytest.approx([0.5, 0.5], abs=0.15)
