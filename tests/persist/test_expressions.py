"""Polars expressions are saved as operations from a fixed table."""

import datetime as dt
import json
import operator
import random

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import tidyimb as ti
from tests.persist.cases import TRAINING, edit_records, members_of
from tidyimb.persist.expressions.building import build
from tidyimb.persist.expressions.functions import FUNCTIONS
from tidyimb.persist.expressions.recognising import operations_of

DATA = TRAINING.with_columns(pl.when(pl.int_range(120) != 1).then(pl.col("normal", "text", "day")))
x, n, text, day, moment = map(pl.col, ["normal", "count", "text", "day", "moment"])
EXPRESSIONS = [
    (text == "W").cast(int),
    (2 - x) / n**2 // 0.1 % 7,
    x.log(3).fill_nan(-1).clip(upper_bound=0).clip(-2).round(1, mode="half_away_from_zero").round_sig_figs(2),
    pl.when(x > 1).then(pl.lit("high")).when(x.is_between(0, 1, "left")).then(text).cast(pl.Categorical),
    x.cast(pl.Float32) * 0.1 + np.float32(2) + pl.lit(None, pl.Int8).fill_null(3),
    pl.min_horizontal(x, float("inf")) + pl.sum_horizontal(pl.col("normal", "count"), ignore_nulls=False),
    pl.mean_horizontal(pl.col("^(normal|count)$")).alias("other"),
    n.is_in([1, 3]) & ~text.is_in(["u", None], nulls_equal=True) | day.is_in([DATA["day"][0]]),
    text.replace_strict({"u": 1, "W": 2}, default=0, return_dtype=pl.Int8),
    text.replace({"u": "it's"}).cast(pl.Enum(["W", "it's"]), strict=False),
    pl.concat_str(text.str.extract("(v) (v)", 2), n, separator="|", ignore_nulls=True).str.replace_all(
        ".", "-"
    ),
    text.str.split(" ").list.last().str.contains(".", literal=True),
    day.dt.strftime("%d/%m/%Y").str.to_date("%d/%m/%Y") > dt.date(2021, 1, 1),
    (moment - pl.datetime(2020, n, 1) + pl.duration(hours=n) + dt.timedelta(1)).dt.total_days(
        fractional=True
    ),
    moment.dt.replace_time_zone("UTC").dt.convert_time_zone("Asia/Tokyo").dt.time() > dt.time(12),
    sum(x * power for power in range(300)),
]


def prepped(expr):
    return ti.recipe("y ~ .").step_mutate(new=expr).prep(DATA)


@pytest.mark.parametrize("expr", EXPRESSIONS, ids=range(len(EXPRESSIONS)))
def test_a_loaded_expression_gives_the_same(expr, path):
    ti.save(fit := prepped(expr), path)
    written, loaded = path.read_bytes(), ti.load(path)
    assert_frame_equal(
        loaded.bake(DATA).select("new"), DATA.select(new=expr).fill_nan(None), check_exact=True
    )
    assert repr(loaded) == repr(fit)
    ti.save(loaded, path)
    assert path.read_bytes() == written


@pytest.mark.parametrize("name", [name for name, function in FUNCTIONS.items() if not function.free])
def test_every_function_exists_and_is_recognised(name):
    function = FUNCTIONS[name]
    options = {option: values[-1] for option, values in function.choices.items()}
    columns = [("column", 0, {"name": f"c{place}"}) for place in range(function.inputs or 2)]
    expr = build([*columns, (name, len(columns), options)])
    assert build(operations_of(expr)).meta.eq(expr)


def test_random_trees():
    rng = random.Random(1)
    joins = [operator.add, operator.sub, operator.truediv, operator.pow, pl.coalesce, pl.Expr.fill_null]

    def tree(depth):
        if not depth:
            return rng.choice([x, n.cast(float), pl.lit(rng.random()), pl.lit(-0.0)])
        if rng.random() < 0.3:
            return pl.when(tree(0) < tree(depth - 1)).then(tree(depth - 1)).otherwise(tree(0))
        return rng.choice(joins)(tree(depth - 1), tree(rng.randrange(depth)))

    for expr in (tree(4) for _ in range(30)):
        assert_frame_equal(DATA.select(build(operations_of(expr))), DATA.select(expr), check_exact=True)


def test_the_form_in_the_file(path):
    ti.save(prepped(x + 1), path)
    found = []
    json.loads(members_of(path)["fit.json"], object_hook=lambda record: found.append(record) or record)
    operations = next(record["operations"] for record in found if record["$"] == "polars_expression")
    assert [(name, count, options["values"]) for name, count, options in operations] == [
        ("column", 0, ["normal"]),
        ("constant", 0, [1, None]),
        ("add", 2, []),
    ]


def test_a_loaded_workflow_can_be_fitted_again(path):
    recipe = (
        ti.recipe("y ~ positive")
        .step_filter(pl.col("positive") > 0.3)
        .step_mutate(z=pl.col("positive").log())
    )
    ti.save(fit := ti.workflow(recipe, ti.logistic_reg()).fit(DATA), path)
    assert_frame_equal(ti.load(path).workflow.fit(DATA).tidy(), fit.tidy())


@pytest.mark.parametrize(
    ("expr", "message"),
    [
        (np.exp(n), "calls a Python function"),
        (x.hash(), r"has col\(\"normal\"\).hash\(\), which is not among"),
    ],
    ids=["python", "unknown"],
)
def test_anything_else_is_refused_with_the_cause(expr, message, path):
    with pytest.raises(ti.ArgumentError, match=message):
        ti.save(prepped(expr), path)
    assert not path.exists()


def options(**given):
    return {"$": "mapping", "keys": list(given), "values": list(given.values())}


COLUMN = ["column", 0, options(name="normal")]


@pytest.mark.parametrize(
    ("operations", "message"),
    [
        ([COLUMN, ["mean", 1, options()]], "the function 'mean', which this release does not know"),
        ([COLUMN, ["add", 2, options()]], "wrong arguments"),
        ([COLUMN, ["abs", 1, options(extra=1)]], "wrong arguments"),
        ([COLUMN, ["round", 1, options(decimals=1, mode="up")]], "wrong arguments"),
        ([COLUMN, COLUMN], "no single result"),
        ([COLUMN, *[["abs", 1, options()]] * 4_000], "too long"),
    ],
)
def test_a_changed_expression(operations, message, path):
    ti.save(prepped(x + 1), path)
    edit_records(path, "polars_expression", lambda record: record | {"operations": operations})
    with pytest.raises(ti.DataError, match=message):
        ti.load(path)
