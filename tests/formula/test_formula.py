import contextlib

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tidyimb as ti
from tests.helpers import simulated
from tidyimb.formula import Formula


def terms(text, columns="yabc"):
    return [":".join(map(str, term)) for term in Formula.parse(text).terms(list(columns)).terms]


# R's terms for many more formulas are checked with the glm fits.
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("y ~ .", "a b c"),
        ("log(y) ~ . - b", "a c"),
        ("y ~ .^2", "a b c a:b a:c b:c"),
        ("y ~ b:a + a + a:b", "a b:a"),
        ("y ~ (a + b):c", "a:c b:c"),
        ("y ~ a:a", "a"),
        ("y ~\n  `a` +\tb ", "a b"),
    ],
)
def test_terms(text, expected):
    assert terms(text) == expected.split()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y = a", "expected '~'"),
        ("y ~ a +", "expected a column name, but found its end"),
        ("y ~ my var", "'var' at character 8.*back-ticks"),
        ("y ~ (a + b", r"expected '\)'"),
        ("y ~ lgo(a)", "Did you mean 'log'"),
        ("y ~ __import__('os')", "not a model term"),
        ("y ~ eval(a)", "no function eval"),
        ("y ~ a + 2", r"wrap it in I\(\)"),
        ("y ~ sqrt(a, b)", "takes one argument"),
        ("y ~ a + log(y)", "outcome 'y' is also among the predictors"),
        ("y ~ . - d", "no column 'd'"),
        ("y ~ " + "(" * 500 + "a" + ")" * 500, "levels of nesting"),
    ],
)
def test_bad_formulas(text, message):
    with pytest.raises(ti.TidyimbError, match=message):
        terms(text)


def test_long_sums_work_and_explosions_are_refused():
    names = [f"x{i}" for i in range(3000)]
    assert terms("y ~ " + " + ".join(names), ["y", *names]) == names
    with pytest.raises(ti.ArgumentError, match="more than 100,000 terms"):
        terms("y ~ .^3", ["y", *names])


def test_arithmetic_on_small_integers_does_not_wrap():
    data = simulated(60, 40).with_columns(n=(pl.col("x1").abs() * 60).cast(pl.UInt8))
    wide = data.cast({"n": pl.Float64})
    assert (
        ti.logistic_reg()
        .fit("y ~ I(n * n)", data)
        .tidy()
        .equals(ti.logistic_reg().fit("y ~ I(n * n)", wide).tidy())
    )


def test_functions_of_text_are_refused():
    with pytest.raises(ti.DataError, match=r"log\(g\) needs numbers, but 'g' is String"):
        ti.logistic_reg().fit("y ~ log(g)", simulated(6, 4).with_columns(g=pl.lit("1")))


@settings(max_examples=400)
@given(st.lists(st.sampled_from([*"ab.+-*/:^(),=<~`'01 ", "log(", "I(", "2.5", "1e999"]), max_size=12))
def test_any_text_is_refused_or_prints_as_an_equal_formula(pieces):
    parsed = None
    with contextlib.suppress(ti.TidyimbError):
        parsed = Formula.parse("y ~ " + "".join(pieces))
    assert parsed is None or Formula.parse(str(parsed)) == parsed
