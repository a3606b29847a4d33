import numpy as np
import polars as pl
import pytest

import tidyimb as ti
from tests.helpers import assert_same_values, from_r, simulated, unpack

R = from_r("calibration")
TWO, THREE, NUMBERS, NEW, NEW_NUMBERS = (
    unpack(R[name]) for name in ("two", "three", "numbers", "new", "new_numbers")
)
FEW = THREE.head(10).drop("truth")
SAVED = ti.control_grid(save_pred=True)
DATA = simulated(240, 40)
UPSAMPLED = ti.workflow(ti.recipe("y ~ x1 + x2").step_upsample(seed=1), ti.logistic_reg())


@pytest.mark.parametrize(
    ("name", "learn", "options", "data", "new", "tolerance"),
    [
        ("logistic", ti.cal_estimate_logistic, {"smooth": False}, TWO, NEW, 1e-7),
        ("logistic_spline", ti.cal_estimate_logistic, {}, TWO, NEW, 1e-4),
        ("beta_21", ti.cal_estimate_beta, {}, TWO, NEW, 1e-7),
        ("beta_11", ti.cal_estimate_beta, {"shape_params": 1}, TWO, NEW, 1e-7),
        (
            "beta_20",
            ti.cal_estimate_beta,
            {"location_params": 0},
            TWO.filter(pl.col(".pred_yes") < 0.9),
            NEW,
            1e-7,
        ),
        ("beta_three", ti.cal_estimate_beta, {}, THREE, FEW, 1e-7),
        ("multinomial", ti.cal_estimate_multinomial, {"smooth": False}, THREE, FEW, 1e-5),
        ("dirichlet", ti.cal_estimate_multinomial, {}, THREE, FEW, 1e-5),
        ("linear", ti.cal_estimate_linear, {"smooth": False}, NUMBERS, NEW_NUMBERS, 1e-9),
        ("linear_spline", ti.cal_estimate_linear, {}, NUMBERS, NEW_NUMBERS, 1e-4),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_calibrated_predictions_equal_r(name, learn, options, data, new, tolerance):
    found = ti.cal_apply(new, learn(data, "truth", **options))
    assert_same_values(found, unpack(R["applied"][name]), rtol=0, atol=tolerance)


def test_isotonic_equals_isoreg_and_probablys_steps():
    calibrator = ti.cal_estimate_isotonic(TWO, "truth")
    assert ti.cal_apply(TWO.sort(".pred_yes"), calibrator)[".pred_yes"].to_list() == pytest.approx(
        R["isoreg"]
    )
    ends, heights = unpack(R["isotonic_steps"])
    found = ti.cal_apply(ends.alias(".pred_yes").to_frame(), calibrator)
    assert found[".pred_yes"].to_list() == pytest.approx(heights.to_list())


def test_the_bootstrapped_curve_rises_in_more_steps_near_the_plain_one():
    plain = ti.cal_apply(TWO, ti.cal_estimate_isotonic(TWO, "truth")).sort(".pred_yes")[".pred_yes"]
    first, again = (
        ti.cal_apply(TWO.sort(".pred_yes"), ti.cal_estimate_isotonic_boot(TWO, "truth", times=30, seed=1))[
            ".pred_yes"
        ]
        for _ in range(2)
    )
    assert first.equals(again)
    assert first.diff().min() >= -1e-12
    assert first.n_unique() > 5 * plain.n_unique()
    assert (first - plain).abs().mean() < 0.02


def test_groups_keep_the_order_of_the_rows_and_null_stays_null():
    calibrator = ti.cal_estimate_logistic(TWO, "truth", smooth=False, by="g")
    rows = pl.concat([NEW.with_columns(g=pl.lit("v")), pl.DataFrame({"g": ["u", "x"]})], how="diagonal")
    assert ti.cal_apply(rows, calibrator)[".pred_yes"].to_list() == pytest.approx(
        [*R["by_group"], None, None]
    )
    with pytest.raises(ti.TidyimbError, match="No calibration was learned for g='x'"):
        ti.cal_apply(NEW.with_columns(g=pl.lit("x")), calibrator)


@pytest.mark.parametrize("learn", [ti.cal_estimate_logistic, ti.cal_estimate_beta, ti.cal_estimate_isotonic])
def test_frequencies_equal_repeated_rows(learn):
    counted = learn(TWO, "truth", case_weights=ti.frequency_weights("w"))
    repeated = learn(TWO[np.repeat(np.arange(TWO.height), TWO["w"])], "truth")
    assert_same_values(ti.cal_apply(NEW, counted), ti.cal_apply(NEW, repeated), atol=1e-4)


def test_either_column_gives_the_other():
    calibrator = ti.cal_estimate_beta(TWO, "truth", estimate=".pred_no")
    expected = unpack(R["applied"]["beta_21"])
    assert_same_values(ti.cal_apply(NEW, calibrator), expected, atol=1e-7)
    assert_same_values(ti.cal_apply(NEW.drop(".pred_no"), calibrator), expected.drop(".pred_no"), atol=1e-7)


def test_separated_classes_get_a_warning():
    with pytest.warns(ti.TidyimbWarning, match="separate the classes"):
        ti.cal_estimate_logistic(NEW.with_columns(y=pl.Series(["no"] * 10 + ["yes"] * 5)), "y")


def test_a_smooth_of_few_values_is_a_line():
    coarse = TWO.with_columns((pl.col(".pred_yes", ".pred_no") * 4).round() / 4)
    with pytest.warns(ti.TidyimbWarning, match="smooth=False"):
        calibrator = ti.cal_estimate_logistic(coarse, "truth")
    line = ti.cal_estimate_logistic(coarse, "truth", smooth=False)
    assert ti.cal_apply(NEW, calibrator).equals(ti.cal_apply(NEW, line))


@pytest.mark.parametrize(
    ("name", "validate", "options"),
    [("logistic", ti.cal_validate_logistic, {"smooth": False}), ("beta", ti.cal_validate_beta, {})],
)
def test_validation_equals_r(name, validate, options):
    splits = [
        ti.make_splits({"analysis": np.setdiff1d(range(400), rows), "assessment": rows}, TWO)
        for rows in R["held_out"]
    ]
    metrics = ti.metric_set(ti.brier_class, ti.mn_log_loss)
    found = validate(ti.manual_rset(splits, list("abcd")), "truth", metrics=metrics, **options)
    assert_same_values(ti.collect_metrics(found), unpack(R["validated"][name]), rtol=1e-6)


def test_calibration_undoes_a_sampler_in_resampling_results():
    results = UPSAMPLED.fit_resamples(ti.vfold_cv(DATA, v=3, strata="y", seed=1), control=SAVED)
    after = ti.cal_apply(results, ti.cal_estimate_beta(results))
    assert after[".pred_b"].sum() == pytest.approx(40)
    assert after[".pred_class"].dtype == pl.Enum(["b", "a"])
    assert (after[".pred_class"] == "b").equals(after[".pred_b"] >= 0.5, check_names=False)
    checked = ti.cal_validate_beta(results, metrics=ti.metric_set(ti.recall, ti.oe_ratio), save_pred=True)
    means = {
        (name, type): mean
        for name, type, mean in checked.collect_metrics()[".metric", ".type", "mean"].rows()
    }
    assert means["oe_ratio", "uncalibrated"] < 0.5
    assert means["oe_ratio", "calibrated"] == pytest.approx(1, abs=0.3)
    assert means["recall", "calibrated"] < means["recall", "uncalibrated"]
    assert sorted(checked.collect_predictions()[".row"]) == sorted([*range(280)] * 2)


# "a" is the rarer class in all the rows and in the first half, and "b" in the second half.
NEARLY_EVEN = pl.DataFrame(
    {"y": list("abbbbbaaaabb"), "p": [0.9, 0.6, *[0.1] * 4, 0.9, 0.8, 0.7, 0.2, 0.1, 0.1]}
)


def in_halves(frame):
    first, second = np.arange(6), np.arange(6, 12)
    pairs = [{"analysis": second, "assessment": first}, {"analysis": first, "assessment": second}]
    return ti.manual_rset([ti.make_splits(pair, frame) for pair in pairs], ["first", "second"])


@pytest.mark.parametrize(
    ("frame", "estimate"),
    [
        (NEARLY_EVEN.rename({"p": ".pred_a"}), None),
        (NEARLY_EVEN, "p"),
        (NEARLY_EVEN.with_columns(pl.Series(".pred_class", list("aabbbbaaabbb"))), "p"),
    ],
)
def test_every_resample_is_validated_with_the_event_of_all_the_rows(frame, estimate):
    found = ti.cal_validate_none(in_halves(frame), "y", estimate, ti.recall, save_pred=True)
    assert found.collect_metrics(summarize=False)[".estimate"].to_list() == [1, 3 / 4] * 2
    assert found.collect_predictions()[".pred_class"].dtype == pl.Enum(["a", "b"])


def test_saved_predictions_replace_only_the_labels_of_earlier_resamples():
    for frame, truth in [
        (NEARLY_EVEN.with_row_index("id"), "y"),
        (NEARLY_EVEN.rename({"y": "id"}).with_row_index(".row"), "id"),
    ]:
        with pytest.raises(ti.TidyimbError, match="'id' would clash"):
            ti.cal_validate_none(in_halves(frame), truth, "p", save_pred=True)
    collected = NEARLY_EVEN.with_row_index(".row").with_columns(id=pl.lit("Fold1"))
    found = ti.cal_validate_none(in_halves(collected), "y", "p", save_pred=True).collect_predictions()
    assert set(found["id"]) == {"first", "second"}


def test_forward_in_time_the_first_resample_has_nothing_to_learn_from():
    folds = ti.time_vfold_cv(DATA.with_row_index("day"), "day", v=3)
    with pytest.warns(ti.TidyimbWarning, match="1 resample could not be calibrated"):
        found = ti.cal_validate_isotonic(UPSAMPLED.fit_resamples(folds, control=SAVED))
    assert found.collect_metrics()["n"].to_list() == [2, 2]


def test_each_candidate_has_its_own_calibration_and_panel():
    wf = ti.workflow("y ~ .", ti.nearest_neighbor(neighbors=ti.tune()))
    results = wf.tune_grid(
        ti.vfold_cv(DATA, v=2, seed=1), grid=pl.DataFrame({"neighbors": [5, 40]}), control=SAVED
    )
    after = ti.cal_apply(results, ti.cal_estimate_isotonic(results))
    assert after.group_by(".config").agg(pl.col(".pred_b").sum())[".pred_b"].to_list() == pytest.approx(
        [40, 40]
    )
    for plot in (ti.cal_plot_breaks, ti.cal_plot_windowed, ti.cal_plot_logistic):
        assert plot(results).data["panel"].n_unique() == 2
    assert ti.cal_plot_breaks(results, parameters={"neighbors": 5}).data["total"].sum() == 280
    with pytest.raises(ti.TidyimbError, match="several candidates"):
        ti.cal_validate_beta(results)
    with pytest.raises(ti.TidyimbError, match="Learn it for one candidate"):
        ti.cal_apply(results.augment(), ti.cal_estimate_isotonic(results))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ti.cal_estimate_logistic(THREE, "truth"), "cal_estimate_multinomial"),
        (lambda: ti.cal_estimate_multinomial(TWO, "truth"), "cal_estimate_logistic"),
        (lambda: ti.cal_estimate_beta(TWO.filter(truth="no"), "truth"), "no 'yes' to learn from"),
        (lambda: ti.cal_estimate_beta(TWO.clear(), "truth"), "no values"),
        (lambda: ti.cal_estimate_isotonic(NUMBERS, "truth"), "cal_estimate_linear"),
        (lambda: ti.cal_estimate_beta(TWO), "Name the column"),
        (lambda: ti.cal_estimate_isotonic_boot(TWO, "truth", times=10**9), "at most"),
        (lambda: ti.cal_apply(ti.cal_estimate_none(TWO, "truth"), TWO), "predictions first"),
        (lambda: ti.cal_apply(NUMBERS, ti.cal_estimate_none(TWO, "truth")), ".pred_yes"),
        (lambda: ti.cal_validate_beta(TWO, "truth"), "vfold_cv"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ti.TidyimbError, match=message):
        call()
