import polars as pl
import pytest

import tidyimb as ti

DATA = pl.DataFrame(
    {"x": [1, None, 3, 4], "y": list("abac"), "amount": [1.5, 2.5, 3.5, 8.5], "w": [1, 5, 1, 1]}
)


@pytest.mark.parametrize(
    ("weights", "shares", "likeliest", "mean"),
    [(None, (0.5, 0.25, 0.25), "a", 4), ("w", (0.25, 0.625, 0.125), "b", 3.25)],
)
@pytest.mark.parametrize("predictors", ["x", "1"])
def test_it_predicts_the_shares_or_the_mean(weights, shares, likeliest, mean, predictors):
    fit = ti.null_model().fit(f"y ~ {predictors}", DATA, case_weights=weights, event="a")
    assert fit.predict(DATA, "prob").rows() == [shares] * 4
    assert fit.tidy().to_dicts() == [{"value": likeliest}]
    fit = ti.null_model().fit(f"amount ~ {predictors}", DATA, case_weights=weights)
    assert fit.predict(DATA)[".pred"].to_list() == [mean] * 4
    assert fit.tidy().item() == mean
