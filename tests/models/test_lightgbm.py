"""The lightgbm engine, beside bonsai and beside LightGBM itself."""

import subprocess
import sys

import lightgbm
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tidyimb as ti
from tests.helpers import from_r, ignore_warnings, score, simulated, with_levels_and_gaps
from tidyimb.core.threads import with_threads


def light(**arguments):
    return ti.boost_tree(engine="lightgbm", trees=10, seed=1).set_args(**arguments)


def chances(spec, data, **arguments):
    return spec.fit("y ~ .", data, event="b", **arguments).predict(data, "prob").to_numpy()


def as_codes(data):
    return data.drop("y").with_columns(pl.col(pl.Enum).to_physical()).cast(pl.Float64).to_numpy()


BESIDE_BONSAI = {
    "defaults": ("two_class_dat", "Class", {"trees": None}),
    "main_arguments": (
        "two_class_dat",
        "Class",
        {"min_n": 5, "tree_depth": 3, "learn_rate": 0.2, "loss_reduction": 0.5},
    ),
    "engine_arguments": (
        "two_class_dat",
        "Class",
        {"num_leaves": 6, "lambda_l2": 3, "reg_alpha": 0.5, "max_bin": 31},
    ),
    # R's sign is for the second level, and ours for the event, which is the first.
    "monotone": ("two_class_dat", "Class", {"monotone_constraints": {"B": -1}}),
    "weighted": ("two_class_dat", "Class", {}),
    "factors_and_gaps": ("credit_data", "Status", {"trees": None}),
    "drawn": ("credit_data", "Status", {"mtry": 4, "sample_size": 0.7}),
    "regression": ("credit_data", "Amount", {}),
    "multiclass": ("hpc_data", "class", {}),
}


@ignore_warnings
@pytest.mark.parametrize("case", BESIDE_BONSAI)
def test_predictions_are_bonsais(case):
    name, outcome, arguments = BESIDE_BONSAI[case]
    data, weights = getattr(ti.datasets, name)(), "w" if case == "weighted" else None
    rows = data.with_columns(w=pl.int_range(1, pl.len() + 1) % 3 + 1) if weights else data
    fit = light(**{"trees": 30} | arguments).fit(f"`{outcome}` ~ .", rows, case_weights=weights)
    found = fit.predict(data.head(60), "prob" if fit.classes else "numeric").to_series()
    assert found.to_list() == pytest.approx(from_r("lightgbm")["predictions"][case], rel=1e-6, abs=1e-6)


@ignore_warnings
@settings(max_examples=15, derandomize=True, deadline=None)
@given(
    st.sampled_from([0, 2, 3]), st.sampled_from([3, 12, 70]), st.sampled_from([1, 0.2]), st.integers(0, 99)
)
def test_our_arrays_predict_as_lightgbm_does(classes, levels, share, seed):
    """New rows also have gaps where training had none. With a small share, some rounds find no split."""
    train, new = (with_levels_and_gaps(300, levels, classes, seed + k) for k in (0, 1))
    new = new.with_columns(pl.col("x2").shift(20)).filter(
        pl.col("g").is_in(train["g"].implode()).fill_null(True)
    )
    train, new = (
        rows.cast({"g": pl.Enum(train["g"].drop_nulls().unique().sort().cast(str))}) for rows in (train, new)
    )
    own = {"min_data_per_group": 2, "cat_smooth": 1}
    fit = light(sample_size=share, min_n=28, **own).fit("y ~ .", train, event="b" if classes else None)
    theirs = own | {"objective": {0: "regression", 2: "binary", 3: "multiclass"}[classes], "verbosity": -1}
    theirs |= {"num_class": 3 if classes == 3 else 1, "bagging_fraction": share, "bagging_freq": 1, "seed": 1}
    theirs |= {"min_data_in_leaf": 28, "num_threads": 1, "feature_pre_filter": False, "force_col_wise": True}
    y = train["y"].to_physical().to_numpy()
    for rounds in (10, 4):
        booster = lightgbm.train(
            theirs, lightgbm.Dataset(as_codes(train), y, categorical_feature=[2]), rounds
        )
        part = fit._submodel(rounds)
        found = part.predict(new, "prob" if classes else "numeric")
        found = found.select(sorted(found.columns)[classes == 2 :]).to_numpy().squeeze()
        assert found == pytest.approx(booster.predict(as_codes(new)), abs=1e-9)
        gains = booster.feature_importance("gain")
        assert part.engine_fit.importance() == pytest.approx(gains / (gains.sum() or 1), abs=1e-5)


def test_covers_count_the_rows_of_each_node():
    data = with_levels_and_gaps(300, 5, 2)
    (margin,) = light(trees=1).fit("y ~ .", data).engine_fit.sums
    _, rows_by_value = np.unique(chances(light(trees=1), data)[:, 0], return_counts=True)
    assert sorted(margin.leaf_covers) == sorted(rows_by_value)
    children = margin.trees.splits[:, 1:3]
    covers = np.append(margin.split_covers, margin.leaf_covers[::-1])  # so that ~leaf finds a leaf
    assert covers[children].sum(axis=1).tolist() == margin.split_covers.tolist()


@pytest.mark.parametrize(
    "arguments",
    [
        {"sample_size": 0.6, "mtry": 2, "extra_trees": True, "validation": 0.2},
        {"boosting": "goss", "learn_rate": 0.5},
        {"use_quantized_grad": True},
    ],
    ids=str,
)
def test_threads_change_nothing(arguments):
    data, found = with_levels_and_gaps(9000, 30, 0), []
    for threads in (1, 3):
        with with_threads(threads):
            fit = light(trees=4, history=True, **arguments).fit("y ~ .", data)
            found.append((fit.predict(data).to_series().to_list(), fit.history().rows()))
    assert found[0] == found[1]


@pytest.mark.parametrize("counts", [(150, 50), (90, 50, 60)])
@pytest.mark.parametrize("loss", [None, ti.focal_loss(1e-9)])
def test_the_history_is_the_log_loss(counts, loss):
    data = simulated(*counts)
    fit = light(history=True, loss=loss).fit("y ~ .", data)
    assert fit.history()["training"][-1] == pytest.approx(score(ti.mn_log_loss(fit.augment(data), "y")), 1e-5)


@pytest.mark.parametrize("metric", [None, "average_precision"])
@pytest.mark.parametrize("loss", [None, ti.focal_loss()])
def test_early_stopping_keeps_the_best_round(metric, loss):
    data, spec = simulated(300, 100), light(validation=0.25, metric=metric, loss=loss)
    fit = spec.set_args(trees=200, stop_iter=4).fit("y ~ .", data)
    watched = fit.history()["validation"]
    best = (watched.arg_max() if metric else watched.arg_min()) + 1
    assert len(watched) == best + 4
    assert fit.predict(data, "prob").equals(
        spec.set_args(trees=best).fit("y ~ .", data).predict(data, "prob")
    )


def test_the_holdout_keeps_groups_whole():
    """Each unit's rows are copies, with a class that is noise, so only a leak can make the holdout look good."""
    data = pl.concat([simulated(150, 150, shift=0).with_row_index("unit")] * 6)
    spec = light(trees=30, min_n=3, validation=0.3, metric="auc")
    assert spec.fit("y ~ x1 + x2", data).history()["validation"][-1] > 0.9
    assert spec.fit("y ~ x1 + x2", data, group="unit").history()["validation"][-1] < 0.65


@pytest.mark.parametrize("counts", [(180, 20), (120, 20, 60)])
@pytest.mark.parametrize("weights", [None, {"b": 3}])
def test_our_derivatives_without_focus_give_the_built_in_loss(counts, weights):
    data, spec = simulated(*counts), light(trees=4, tree_depth=2)
    found = chances(spec.set_args(loss=ti.focal_loss(1e-9)), data, case_weights=weights)
    assert found == pytest.approx(chances(spec, data, case_weights=weights), abs=1e-4)


@pytest.mark.parametrize(
    ("arguments", "gamma", "odds"),
    [
        ({"loss": ti.weighted_cross_entropy(3)}, 0, 3),
        ({"scale_pos_weight": 3}, 0, 3),
        ({"loss": ti.focal_loss(1, alpha=0.75)}, 1, 3),
    ],
    ids=repr,
)
def test_without_splits_the_probability_minimises_the_weighted_loss(arguments, gamma, odds):
    data, p = simulated(180, 20), np.linspace(0.001, 0.999, 9981)
    total = -20 * odds * (1 - p) ** gamma * np.log(p) - 180 * p**gamma * np.log(1 - p)
    with pytest.warns(ti.TidyimbWarning, match="No tree could make a split"):
        assert chances(light(min_n=150, **arguments), data)[0, 0] == pytest.approx(
            p[total.argmin()], abs=2e-4
        )


def test_constant_predictors_give_a_warning_or_under_the_focal_loss_an_error():
    data = simulated(180, 20).with_columns(x1=0, x2=0)
    with pytest.warns(ti.TidyimbWarning, match="No tree could make a split"):
        assert chances(light(), data)[0, 0] == pytest.approx(0.1)
    with pytest.raises(ti.DataError, match="Every predictor is constant"):
        chances(light(loss=ti.focal_loss()), data)


def test_a_round_without_rows_is_an_error():
    with pytest.raises(ti.DataError, match="drawn no rows"):
        light(sample_size=1e-6).fit("y ~ .", simulated(40, 20))


def test_a_large_outcome_keeps_its_differences():
    data = with_levels_and_gaps(200, 3, 0)
    plain, large = (
        light(validation=0.2).fit("y ~ .", data.with_columns(pl.col("y") + shift)) for shift in (0, 1e9)
    )
    assert large.predict(data).to_numpy() - 1e9 == pytest.approx(plain.predict(data).to_numpy(), abs=1e-4)
    assert large.history().to_numpy() == pytest.approx(plain.history().to_numpy(), abs=1e-4)


def test_a_saved_fit_predicts_without_lightgbm(tmp_path):
    data = with_levels_and_gaps(200, 3, 0)
    ti.save(fit := light().fit("y ~ .", data), tmp_path / "fit")
    data.write_parquet(tmp_path / "rows")
    code = (
        "import sys; sys.modules['lightgbm'] = None; import polars as pl, tidyimb as ti;"
        "print(ti.load(sys.argv[1]).predict(pl.read_parquet(sys.argv[2]))['.pred'].to_list())"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", code, tmp_path / "fit", tmp_path / "rows"], text=True
    )
    assert printed.strip() == str(fit.predict(data)[".pred"].to_list())


def test_drawing_fewer_of_a_class_shifts_the_balance_that_a_tailor_undoes():
    fit = light(neg_bagging_fraction=0.25).fit("y ~ .", simulated(400, 100))
    assert fit.trained_shares == pytest.approx([0.5, 0.5])


def test_a_new_level_is_null_unless_a_step_takes_it_in():
    data = with_levels_and_gaps(300, 5, 2).cast({"g": pl.String})
    new = data.head(2).with_columns(g=pl.Series(["unheard of", None]))
    with pytest.warns(ti.TidyimbWarning, match="new level"):
        assert light().fit("y ~ .", data).predict(new).to_series().is_null().to_list() == [True, False]
    found = ti.workflow(ti.recipe("y ~ .").step_novel(), light()).fit(data).predict(new, "prob")
    assert found.null_count().row(0) == (0, 0)


def test_tuning_gives_each_candidate_the_score_of_its_own_fit():
    folds = ti.vfold_cv(simulated(150, 50), v=2, seed=1)
    spec, loss = light(trees=ti.tune(), num_leaves=ti.tune(), min_n=3), ti.metric_set(ti.mn_log_loss)
    grid = pl.DataFrame({"trees": [2, 9, 9], "num_leaves": [3, 3, 8]})
    for row in (
        spec.tune_grid("y ~ .", folds, grid=grid, metrics=loss).collect_metrics().iter_rows(named=True)
    ):
        alone = spec.set_args(trees=row["trees"], num_leaves=row["num_leaves"])
        assert (
            alone.fit_resamples("y ~ .", folds, metrics=loss).collect_metrics()["mean"].item() == row["mean"]
        )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"stop_iter": 3}, 'needs a validation set.*"lightgbm", validation='),
        ({"min_n": 2.5}, "`min_n` must be a whole number"),
        ({"num_leaves": 1}, "`num_leaves` must be"),
        ({"reg_lambda": -1}, "`reg_lambda` must be"),
        ({"reg_lambda": 1, "lambda_l2": 1}, "another name for `lambda_l2`"),
        ({"boosting_type": "dart"}, "rescales earlier trees"),
        ({"device": "cuda"}, "runs on the CPU"),
        ({"metric": "binary_logloss", "loss": ti.focal_loss()}, "under the focal loss"),
        ({"metric": "auc\nmachines=x"}, "`metric` cannot be"),
        ({"objective": "poisson"}, "for this outcome it is 'binary'"),
        ({"sample_size": 0.5, "bagging_freq": 0}, "cannot go with bagging_freq=0"),
        ({"sample_size": 0.5, "neg_bagging_fraction": 0.5}, "cannot go with sample_size"),
        ({"top_rate": 0.95}, "must not sum to over 1"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(ti.ArgumentError, match=message):
        light(**arguments).fit("y ~ .", simulated(40, 20))
