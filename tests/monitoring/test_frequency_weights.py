"""Rows with counts stand for repeated rows after the fit too."""

import numpy as np
import polars as pl
import pytest

import tidyimb as ti

COUNTS = pl.DataFrame({"x": np.repeat(np.arange(20.0), 2), "y": [0, 1] * 20}).with_columns(
    n=pl.when(pl.col("x") < 5).then(100).otherwise(2)
)


@pytest.fixture(scope="module")
def fit():
    return ti.workflow("y ~ x", ti.logistic_reg()).add_case_weights(ti.frequency_weights("n")).fit(COUNTS)


def test_the_same_counts_have_not_drifted_and_other_counts_have(fit):
    for reference, options in ((fit, {}), (COUNTS, {"fit": fit})):
        assert ti.drift(reference, COUNTS, **options)["statistic"][0] == pytest.approx(0)
        assert ti.drift(reference, COUNTS.with_columns(n=30), **options)["drifted"][0]


def test_a_card_refuses_the_training_counts(fit):
    with pytest.raises(ti.TidyimbError, match="has the training rows"):
        ti.model_card(fit, COUNTS)


def test_saved_held_out_rows_are_counted(fit, tmp_path):
    held_out = COUNTS.with_columns(n=pl.col("n") + 7 * (pl.col("x") == pl.col("x").max()))
    ti.save(fit, path := tmp_path / "fit.tidyimb", held_out=held_out)
    loaded = ti.load(path)
    assert ti.training_summary(loaded).scores.rows == held_out["n"].sum()
    score = ti.drift(loaded, held_out).filter(variable=".score")
    assert score["statistic"].item() == pytest.approx(0, abs=1e-6)
    with pytest.raises(ti.DataError, match="These are the training rows"):
        ti.save(fit, path, held_out=COUNTS)
