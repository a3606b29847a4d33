import numpy as np
import polars as pl
import pytest

import tidyimb as ti

RANDOM = np.random.default_rng(1)
ROWS = pl.DataFrame(
    {"x": RANDOM.normal(size=160), "z": RANDOM.normal(size=160), "y": ["a"] * 100 + ["b"] * 40 + ["c"] * 20}
)


def sampled(step, rows=ROWS, **options):
    return getattr(ti.recipe("y ~ .", rows), step)(seed=1, **options).prep().bake(None)


def sizes(frame):
    return [(frame["y"] == level).sum() for level in "abc"]


@pytest.mark.parametrize("step", ["upsample", "smote", "bsmote", "adasyn", "smotenc", "rose"])
@pytest.mark.filterwarnings("ignore::tidyimb.TidyimbWarning")
def test_each_class_grows_to_its_own_ratio(step):
    rows = ROWS.with_columns(kind=pl.Series(["u", "v"] * 80)) if step == "smotenc" else ROWS
    assert sizes(sampled(f"step_{step}", rows, over_ratio={"b": 0.9, "c": 0.5})) == [100, 90, 50]
    assert sizes(sampled(f"step_{step}", rows, over_ratio={"c": 0.29})) == [100, 40, 29]


@pytest.mark.parametrize("step", ["downsample", "nearmiss"])
def test_each_class_shrinks_to_its_own_ratio(step):
    assert sizes(sampled(f"step_{step}", under_ratio={"a": 3, "b": 1.5})) == [60, 30, 20]
    assert sizes(sampled(f"step_{step}", under_ratio={"a": 1})) == [20, 40, 20]


@pytest.mark.parametrize(
    ("step", "argument"), [("upsample", "over"), ("smote", "over"), ("downsample", "under")]
)
def test_the_same_ratio_for_all_gives_the_rows_of_one_ratio(step, argument):
    one, each = (
        sampled(f"step_{step}", **{f"{argument}_ratio": r}) for r in (0.8, dict.fromkeys("abc", 0.8))
    )
    assert one.equals(each)


def test_thinned_rows_stand_for_each_class_s_own_total():
    start = ti.recipe("y ~ .", ROWS).step_thin(max_rows=60, seed=1)
    for recipe, wanted in [
        (start.step_smote(over_ratio={"c": 0.7}, seed=1), [100, 40, 70]),
        (start.step_downsample(under_ratio={"a": 2.5}, seed=1), [50, 40, 20]),
    ]:
        shares = ti.workflow(recipe, ti.multinom_reg()).fit(ROWS).extract_fit_parsnip().trained_shares
        assert shares == pytest.approx(np.divide(wanted, sum(wanted)))


def test_a_ratio_can_be_tuned_and_is_checked():
    recipe = ti.recipe("y ~ .").step_smote(over_ratio={"c": ti.tune(), "b": 0.5})
    assert list(ti.extract_parameter_set_dials(recipe)) == ["c"]
    assert sizes(ti.finalize_recipe(recipe, {"c": 0.3}).prep(ROWS).bake(None)) == [100, 50, 30]
    with pytest.raises(ti.DataError, match="`over_ratio` names the class 'C'"):
        sampled("step_smote", over_ratio={"C": 1})
    with pytest.raises(ti.ArgumentError, match="above 0"):
        sampled("step_downsample", under_ratio={"a": 0})
    with pytest.raises(ti.ArgumentError, match="minority_prop"):
        sampled("step_rose", over_ratio={"c": 1}, minority_prop=0.3)
