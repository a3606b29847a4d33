"""What step_mutate and step_filter do with users' expressions."""

import polars as pl
import polars.selectors as cs
import pytest

import tidyimb as ti

DATA = pl.DataFrame(
    {
        "a": [1, 2, 3, 4],
        "b": [0.5, 2.0, 2.0, 9.0],
        "size": pl.Series(["small", "large", "small", "large"], dtype=pl.Enum(["small", "large"])),
        "y": [0, 1, 1, 0],
    }
)
rec, a, b = ti.recipe("y ~ .", DATA), pl.col("a"), pl.col("b")


def computed(expression, new_data=DATA):
    return rec.step_mutate(new=expression).prep().bake(new_data)["new"].to_list()


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (a / b, [2, 1, 1.5, 4 / 9]),
        ("a / 3.0", [1 / 3, 2 / 3, 1, 4 / 3]),
        ("a * .5 + 1.5e1 + 1.", [16.5, 17, 17.5, 18]),
        ("case when a in (1, 4) then '1.5' end", ["1.5", None, None, "1.5"]),
        ((b - 2).sqrt(), [None, 0, 0, 7**0.5]),
        (a.map_elements(int.bit_length, pl.Int64), [1, 2, 2, 3]),
        (pl.sum_horizontal(cs.by_name("a", "b")), [1.5, 4, 5, 13]),
        (7, [7] * 4),
        (pl.lit("k"), ["k"] * 4),
    ],
)
def test_values(expression, expected):
    assert computed(expression) == [
        pytest.approx(x, rel=1e-15) if isinstance(x, float) else x for x in expected
    ]
    assert computed(expression, DATA.head(1)) == expected[:1]
    assert computed(expression, DATA.clear()) == []


@pytest.mark.parametrize(
    "expression",
    [
        a - a.mean(),
        a.rank(),
        a.shift(),
        a.cum_sum(),
        b.fill_null(b.median()),
        a.max().over("size"),
        pl.len(),
        "a / sum(a)",
    ],
    ids=str,
)
def test_looking_across_rows_is_refused(expression):
    with pytest.raises(ti.ArgumentError, match="looks across rows.*step_normalize"):
        computed(expression)


def test_a_filter_may_look_across_the_training_rows_only():
    with pytest.raises(ti.ArgumentError, match="looks across rows"):
        rec.step_filter(a > a.mean(), skip=False).prep()
    weighted = rec.add_case_weights(ti.frequency_weights("a")).step_filter(b < b.median())
    assert weighted.prep().juice()["b"].to_list() == [0.5]
    assert rec.step_filter(b > b.mean()).prep().bake(DATA).height == 4


def test_lineage_follows_earlier_expressions():
    prepped = rec.step_mutate(c="a + 1", a="b", d="c * a", k=1, s=pl.sum_horizontal(cs.integer())).prep()
    expected = {"c": ["a"], "a": ["b"], "d": ["b", "a"], "k": [], "s": ["y", "a"]}
    assert prepped.steps[0].lineage == expected


@pytest.mark.parametrize("leak", [{"c": "y + 1"}, {"a": "y"}, {"c": pl.max_horizontal(cs.numeric())}])
def test_a_workflow_sees_the_outcome_leak(leak):
    with pytest.raises(ti.DataError, match="step_mutate.. makes predictors from the outcome"):
        ti.workflow(rec.step_mutate(**leak), ti.logistic_reg()).fit(DATA)


def test_a_rewritten_outcome_keeps_its_role_and_may_be_absent():
    prepped = rec.step_mutate(y="case when y = 1 then 'yes' else 'no' end").prep()
    assert prepped.juice(ti.all_outcomes())["y"].to_list() == ["no", "yes", "yes", "no"]
    assert prepped.bake(DATA.drop("y")).columns == ["a", "b", "size"]


def test_a_column_that_feeds_a_predictor_is_required():
    prepped = rec.update_role("a", new_role="id").step_mutate((a * 2).alias("twice")).step_rm("a").prep()
    assert prepped.bake(DATA.lazy()).select("twice").collect()["twice"].to_list() == [2, 4, 6, 8]
    with pytest.raises(ti.DataError, match="no column 'a'"):
        prepped.bake(DATA.drop("a"))


def test_old_labels_do_not_linger_as_levels():
    data = pl.DataFrame({"x": list("abca"), "y": [0, 1, 1, 0]})
    recipe = ti.recipe("y ~ .").step_filter("x <> 'c'").step_mutate(x="upper(x)").step_dummy()
    assert recipe.prep(data).juice().columns == ["y", "x_B"]


def test_results_do_not_depend_on_how_new_data_are_stored():
    other = DATA.cast({"a": pl.Int8, "size": pl.String})
    assert computed(a.cast(pl.String), other) == ["1", "2", "3", "4"]
    assert computed(pl.col("size") > "small", other) == [False, True, False, True]
    assert computed(pl.sum_horizontal(cs.float()), other) == DATA["b"].to_list()
    fractions = DATA.with_columns(a=a + 0.5)
    assert computed("a > 2", fractions) == [False, True, True, True]
    with pytest.raises(ti.DataError, match="step_mutate.*needs 'a' to be Int64.*holds 1.5"):
        computed(a.cast(pl.String), fractions)


@pytest.mark.parametrize("copies", [1, 5000])
def test_a_failure_in_new_data_is_our_error(copies):
    new_data = pl.concat([DATA.with_columns(a=a * 100)] * copies)
    with pytest.raises(ti.DataError, match="step_mutate..: Cannot compute"):
        computed(a.cast(pl.Int8), new_data)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: rec.step_mutate(c="a +"), "not a SQL expression"),
        (lambda: rec.step_mutate(c="sise"), "Did you mean 'size'"),
        (lambda: rec.step_mutate(c=lambda row: 1), "SQL text or a Polars expression"),
        (lambda: rec.step_mutate("a + 1"), "needs a name"),
        (lambda: rec.step_mutate(id=a + 1), "are options"),
        (lambda: rec.step_mutate(c=a.str.len_chars()), "Cannot compute"),
        (lambda: rec.step_mutate(c=pl.col("a", "b") + 1), "Cannot compute"),
        (lambda: rec.step_mutate(c=a.filter(a > 2)), "Cannot compute"),
        (lambda: rec.step_mutate(c=pl.nth(1) + 1), "by position"),
        (lambda: rec.step_mutate(c=pl.nth(1) + pl.col("y")), "by position"),
        (lambda: rec.add_case_weights("b").step_mutate(b="a"), "holds case weights"),
        (lambda: rec.add_case_weights("b").step_mutate(c="b"), "holds case weights"),
        (lambda: rec.step_filter("a + 1"), "must be true or false"),
    ],
)
def test_refusals(build, message):
    with pytest.raises(ti.TidyimbError, match=message):
        build().prep()
