import datetime as dt
import math

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import tidyimb as ti
from tests.cli.test_commands import run
from tests.helpers import FIXTURES, ignore_warnings, simulated

pytestmark = ignore_warnings

TRAIN, NEW = simulated(800, 200, shift=1.5), simulated(400, 100, shift=1.5, seed=1)
FIT = ti.logistic_reg().fit("y ~ .", TRAIN)


def flagged(*arguments, **options):
    return ti.drift(*arguments, **options).filter("drifted")["variable"].to_list()


def flags(true, rows):
    return pl.DataFrame({"flag": [True] * true + [False] * (rows - true)})


def test_by_hand():
    row = ti.drift(flags(25, 100), flags(50, 100)).row(0, named=True)
    tail = sum(math.comb(100, k) * math.comb(100, 75 - k) for k in range(26)) / math.comb(200, 75)
    assert row["statistic"] == pytest.approx(math.pi / 2 - math.pi / 3)
    assert row["p.value"] == pytest.approx(2 * tail * 3)  # of two levels and the gaps
    assert (row["change"], row["reference"], row["new"]) in [
        ("is 'True'", 0.25, 0.5),
        ("is 'False'", 0.75, 0.5),
    ]
    assert row["drifted"]


def test_the_error_rate_holds_for_the_whole_table():
    rng = np.random.default_rng(0)

    def table(rows):
        numbers = {f"x{j}": rng.lognormal(size=rows).round(j) for j in range(8)}
        return pl.DataFrame(numbers | {"thin": rng.integers(100, size=rows).astype(str)})

    assert sum(bool(flagged(table(1_000), table(300))) for _ in range(60)) <= 3


def test_a_shift_is_found_in_its_column_and_in_the_score(tmp_path):
    shifted = NEW.drop("y").with_columns(pl.col("x2") + TRAIN["x2"].std() / 2)
    assert (flagged(FIT, NEW), flagged(FIT, shifted), flagged(TRAIN, shifted)) == (
        [],
        ["x2", ".score"],
        ["x2"],
    )
    ti.save(FIT, tmp_path / "fit")
    assert_frame_equal(
        ti.drift(ti.load(tmp_path / "fit"), shifted.lazy()), ti.drift(FIT, shifted.to_pandas())
    )


def test_a_trivial_shift_is_significant_and_not_flagged():
    rng = np.random.default_rng(0)
    before, now = (pl.DataFrame({"x": rng.normal(mean, size=100_000)}) for mean in (0, 0.06))
    assert ti.drift(before, now)["p.value"].item() < 1e-6
    assert (flagged(before, now), flagged(before, now, min_effect=0)) == ([], ["x"])


def test_gaps_new_levels_and_outliers():
    before = pl.DataFrame(
        {"gappy": np.arange(1_000.0), "level": ["u", "v"] * 500, "wild": np.arange(1_000.0)}
    )
    is_odd = pl.int_range(1_000) % 20 == 0
    now = before.with_columns(
        pl.when(~is_odd).then("gappy"),
        level=pl.when(is_odd).then(pl.lit("w")).otherwise("level"),
        wild=pl.when(is_odd).then(-1e9).otherwise("wild"),
    )
    table = ti.drift(before, now)
    assert table["drifted"].all()
    assert table.select("change", "new").rows()[:2] == [
        ("missing", 0.05),
        ("a rare or new level, such as 'w'", 0.05),
    ]


def test_other_types_of_the_same_values_are_no_drift():
    before = pl.DataFrame({"dose": [0.1, 0.7] * 100, "code": ["1", "2"] * 100, "flag": [True, False] * 100})
    other = before.cast({"dose": pl.Float32, "code": pl.Int8, "flag": pl.Int8})
    assert ti.drift(before, other)["statistic"].to_list() == [0, 0, 0]
    assert ti.drift(other.select("dose"), before)["statistic"].item() == 0


def test_later_times_are_no_drift_and_earlier_ones_are():
    def days(start):
        return pl.DataFrame({"day": [dt.date(2020, 1, 1) + dt.timedelta(start + day) for day in range(200)]})

    assert (flagged(days(0), days(200)), flagged(days(0), days(-200))) == ([], ["day"])
    timed = ti.logistic_reg().fit("y ~ x1 + t", TRAIN.with_columns(t=pl.int_range(1_000)), time="t")
    assert "t" not in flagged(timed, NEW.with_columns(t=pl.int_range(1_000, 1_500)))


def test_a_forest_is_not_judged_by_its_training_scores():
    train, new = simulated(800, 200, shift=0.3), simulated(800, 200, shift=0.3, seed=1)
    forest = ti.rand_forest(trees=60, min_n=1, seed=1).fit("y ~ .", train)
    assert flagged(train.head(999), new, fit=forest) == [".score"]  # what the flattered scores would say
    for table in (ti.drift(forest, new), ti.drift(train, new, fit=forest)):
        assert table["drifted"].to_list() == [False, False, False, None]


def test_without_held_out_scores_it_says_what_to_do():
    tree = ti.decision_tree().fit("y ~ .", TRAIN)
    score = ti.drift(tree, NEW).row(2, named=True)
    assert score["drifted"] is None
    assert "held_out=test" in score["change"]
    assert flagged(NEW, simulated(200, 300, shift=1.5, seed=2), fit=tree) == ["x1", "x2", ".score"]


@pytest.mark.parametrize("recipe", [ti.recipe("y ~ ."), ti.recipe("y ~ .").step_smote(seed=1)])
def test_the_prevalence(recipe):
    fit = ti.workflow(recipe, ti.logistic_reg()).fit(TRAIN)
    row = ti.drift(fit, simulated(550, 450, shift=1.5, seed=2).drop("y")).row(-1, named=True)
    assert (row["variable"], row["reference"]) == (".prevalence", 0.2)
    assert 0.35 < row["conf.low"] < 0.45 < row["conf.high"] < 0.55


def test_no_prevalence_where_it_would_be_noise():
    blind = ti.logistic_reg().fit("y ~ .", simulated(800, 200, shift=0))
    for table in (ti.drift(blind, NEW), ti.drift(FIT, NEW.with_columns(pl.col("x1", "x2") - 5))):
        assert table["new"][-1] is None
        assert table["change"][-1].startswith("no estimate")


def test_regression_and_three_classes():
    line = ti.linear_reg().fit("x1 ~ x2", TRAIN)
    assert ti.drift(line, NEW.with_columns(pl.col("x2") + 1))["drifted"].to_list() == [True, True]
    three = ti.multinom_reg().fit("y ~ .", simulated(400, 300, 100, shift=2))
    assert ti.drift(three, simulated(300, 300, 400, shift=2, seed=1))["new"][-1] == pytest.approx(
        0.4, abs=0.05
    )


def test_rows_that_fail_a_check_can_still_be_compared():
    fit = ti.workflow(ti.recipe("y ~ .").check_range(), ti.logistic_reg()).fit(TRAIN)
    assert flagged(fit, NEW.with_columns(pl.col("x1") + 50)) == ["x1", ".score"]


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((FIT, NEW.drop("x1")), {}, "no column 'x1'"),
        ((FIT, NEW.clear()), {}, "no rows"),
        ((FIT, NEW.cast({"x1": pl.String})), {}, "'x1' was Float64"),
        ((FIT, NEW), {"fit": FIT}, "a fit already"),
        ((FIT, NEW), {"alpha": 1}, "alpha"),
        ((TRAIN.head(20), NEW), {}, "has 20 rows"),
        ((TRAIN.clear(), NEW), {}, "has 0 rows"),
        ((TRAIN, flags(1, 2)), {}, "no column 'x1'"),
        ((ti.logistic_reg(), NEW), {}, "`reference` must be a fit or a frame"),
    ],
)
def test_bad_input(arguments, options, message):
    with pytest.raises(ti.TidyimbError, match=message):
        ti.drift(*arguments, **options)


def test_the_plot_puts_what_drifted_first():
    plot = ti.autoplot(ti.drift(FIT, NEW.with_columns(pl.col("x2") + 1)))
    assert plot.data["variable"].to_list() == ["x2", ".score", "x1"]
    assert [bool(note) for note in plot.data["note"]] == [True, True, False]
    plot.draw()


def test_the_command_names_rows_far_outside_in_one_line(tmp_path, capfd):
    rng = np.random.default_rng(0)

    def rows(count, start):
        days = [dt.date(2020, 1, 1) + dt.timedelta(start + day % 100) for day in range(count)]
        columns = {"age": rng.integers(18, 90, count), "amount": rng.lognormal(3, 2, count), "day": days}
        return pl.DataFrame(columns | {"t": np.arange(count) + start * 10, "y": rng.random(count) < 0.3})

    def messages(model, data):
        data.write_csv(tmp_path / "new.csv")
        assert run("predict", model, tmp_path / "new.csv", "--output", tmp_path / "out.csv") == 0
        return [line for line in capfd.readouterr().err.splitlines() if "far outside" in line]

    recipe = ti.recipe("y ~ .").step_date("day", features="doy", keep_original_cols=False)
    ti.save(ti.workflow(recipe, ti.logistic_reg()).fit(rows(500, 0), time="t"), model := tmp_path / "fit")
    new = rows(2_000, 9_000)
    assert messages(model, new) == []
    (line,) = messages(model, new.with_columns(new["age"].scatter([3, 1_999], [580, 490])))
    assert line.startswith("Warning: 2 rows lie far outside the training data")
    assert "'age' reaches 580" in line
    older = next((FIXTURES / "saved" / "v2").glob("model-logistic_reg*"))
    assert messages(older, pl.DataFrame({"positive": 1e9, "normal": 0, "text": "u"})) == []


def test_no_prevalence_after_a_change_that_no_mix_of_classes_explains():
    train, new = (data.with_columns(site=pl.int_range(data.height) % 2) for data in (TRAIN, NEW))
    fit = ti.logistic_reg().fit("y ~ .", train)
    assert ti.drift(fit, new)["new"][-1] == pytest.approx(0.2, abs=0.05)
    row = ti.drift(fit, new.with_columns(site=1)).row(-1, named=True)
    assert (row["reference"], row["new"], row["conf.low"]) == (0.2, None, None)
    assert row["change"].startswith("no estimate: 'site' has changed")


def test_new_rows_may_be_dicts():
    assert_frame_equal(ti.drift(FIT, NEW.to_dicts()), ti.drift(FIT, NEW))
