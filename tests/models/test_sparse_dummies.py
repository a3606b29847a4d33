"""Boosting on many levels, against xgboost on dense dummies."""

import numpy as np
import polars as pl
import pytest
import xgboost

import tidyimb as ti

LEVELS = 100


def with_levels(rows, *, gaps=0.0, seed=0, levels=LEVELS):
    """A number with many zeros, a category, a time too large for float32, and a small category."""
    rng = np.random.default_rng(seed)
    amount, time = rng.integers(-1, 2, rows).astype(float), rng.integers(0, 4, rows)
    city, side = rng.permutation(rows) % levels, rng.integers(0, 2, rows)
    no_amount, no_city = rng.random((2, rows)) < gaps
    effects = np.where(no_city, 1, 2 * np.sin(city)) + np.where(no_amount, 2, amount == 0) + time / 2 + side
    return pl.DataFrame(
        {
            "amount": pl.Series(np.where(no_amount, np.nan, amount), nan_to_null=True),
            "city": [None if gap else f"c{code:04}" for gap, code in zip(no_city, city, strict=True)],
            "time": 1e12 + time,
            "side": np.array(["left", "right"])[side],
            "y": effects + rng.normal(size=rows),
        }
    )


def dense(frame):
    cities = [pl.col("city") == f"c{code:04}" for code in range(LEVELS)]
    sides = [pl.col("side") == side for side in ("left", "right")]
    columns = [pl.col("amount"), *cities, pl.col("time") - 1e12, *sides]
    return frame.select(column.cast(pl.Float64).alias(f"x{j}") for j, column in enumerate(columns))


def as_classes(frame, count):
    return frame.with_columns(
        pl.col("y").rank("ordinal").mul(count).floordiv(frame.height + 1).cast(pl.String)
    )


@pytest.mark.parametrize("gaps", [0, 0.2])
def test_the_trees_are_those_of_dense_dummies(gaps):
    train, new = with_levels(1500, gaps=gaps), with_levels(300, gaps=0.2, seed=1)
    fit = ti.boost_tree(tree_depth=3, seed=1).fit("y ~ .", train)
    assert fit.input.design_for(fit.spec._backend).level_counts == (0, LEVELS, 0, 2)
    peer = xgboost.train(
        {"max_depth": 3, "nthread": 1}, xgboost.DMatrix(dense(train).to_numpy(), train["y"]), 15
    )
    assert fit.predict(new)[".pred"].to_numpy() == pytest.approx(
        peer.inplace_predict(dense(new).to_numpy()), abs=1e-5
    )
    gains = peer.get_score(importance_type="total_gain")
    wanted = np.array([gains.get(f"f{column}", 0) for column in range(LEVELS + 2)]) / sum(gains.values())
    assert fit.engine_fit.importance()[:-2] == pytest.approx(wanted, abs=1e-5)


@pytest.mark.parametrize(
    ("spec", "classes"),
    [
        (ti.boost_tree(), 3),
        (ti.boost_tree(sample_size=0.7, loss_reduction=0.5).set_args(colsample_bytree=20), 2),
        (ti.boost_tree().set_engine("xgboost", loss=ti.focal_loss(2)), 2),
        (ti.boost_tree(trees=40, stop_iter=2).set_engine("xgboost", validation=0.3), 2),
        (ti.undersample_ensemble(ti.boost_tree(), times=2, under_ratio=0.9), 2),
    ],
)
def test_options_act_as_on_dense_dummies(spec, classes):
    data, spec = as_classes(with_levels(1500, gaps=0.1), classes), spec.set_args(seed=1, tree_depth=2)
    wide = dense(data).with_columns(data["y"])
    found, wanted = (
        spec.fit("y ~ .", rows, case_weights={"1": 2}, event="1").predict(rows, "prob").to_numpy()
        for rows in (data, wide)
    )
    assert found == pytest.approx(wanted, abs=1e-5)


@pytest.mark.parametrize("trees", [ti.boost_tree(seed=1), ti.balanced_bagging(ti.boost_tree(), 2, seed=1)])
def test_codes_give_the_predictions_of_dummies(trees):
    data = as_classes(with_levels(1000, gaps=0.2), 2)
    fit = trees.fit("y ~ .", data)
    design, coded = fit.input.design, fit.input.design.coded
    found = fit.engine_fit.taking_codes(coded.level_counts).predict(coded.matrix(data))
    assert (found == fit.engine_fit.predict(design.matrix(data))).all()


def test_fewer_rounds_can_be_read_off():
    data = with_levels(1000, gaps=0.2)
    fit, short = (ti.boost_tree(trees=trees, seed=1).fit("y ~ .", data) for trees in (8, 3))
    coded = fit.input.design.coded
    found = fit.engine_fit.taking_codes(coded.level_counts).evaluate_reduced(coded.matrix(data), [3, 8])
    assert found[0].values == pytest.approx(short.predict(data)[".pred"].to_numpy())


def test_a_new_level_is_not_a_missing_one():
    data = with_levels(500, gaps=0.1)
    new = data.head(2).with_columns(city=pl.Series(["elsewhere", None]))
    with pytest.warns(ti.TidyimbWarning, match="elsewhere"):
        found = ti.boost_tree(seed=1).fit("y ~ .", data).predict(new)
    assert found[".pred"].is_null().to_list() == [True, False]


def test_it_can_be_saved(tmp_path):
    data = with_levels(1000, gaps=0.2)
    fit = ti.boost_tree(seed=1).fit("y ~ .", data)
    ti.save(fit, tmp_path / "fit")
    assert ti.load(tmp_path / "fit").predict(data).equals(fit.predict(data))


def test_the_limit_for_dense_matrices_is_not_applied_to_sparse_ones(monkeypatch):
    monkeypatch.setattr("tidyimb.core.limits.MAX_CELLS", 100_000)
    codes = np.arange(4000) % 200
    data = pl.DataFrame({"zip": codes.astype(str), "y": (codes == 7) * 1})
    assert (
        ti.boost_tree(min_n=0)
        .fit("y ~ .", data)
        .predict(data)[".pred_class"]
        .cast(str)
        .equals(data["y"].cast(str))
    )
    with pytest.raises(ti.DataError, match="over the limit"):
        ti.logistic_reg().fit("y ~ .", data)
    with pytest.raises(ti.DataError, match="step_unknown"):
        ti.boost_tree().fit("y ~ .", data.with_columns(pl.when(pl.int_range(4000) < 2000).then("zip")))
