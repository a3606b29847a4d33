"""Ported dplyr, tidyr, tibble and janitor give R's values. fixtures/wrangling.R stored R's."""

import ast
import json
import random
from pathlib import Path

import polars as pl
import pytest

from tidyimb.port import port_script
from tidyimb.port.runtime import gather, join, ntile, spread

FIXTURES = Path(__file__).parents[1] / "fixtures"
ANSWERS = [json.loads(line) for line in (FIXTURES / "wrangling.jsonl").read_text().splitlines()]
NAMES = {answer["case"]: f"result_{number}" for number, answer in enumerate(ANSWERS)}


@pytest.fixture(scope="module")
def results():
    """Each statement runs alone, so that an error fails only its own case."""
    lines = (FIXTURES / "wrangling_cases.txt").read_text().splitlines()
    ported = port_script("\n".join(f"{NAMES[line]} <- {line}" if line in NAMES else line for line in lines))
    names = {"summary": ported.summary}
    with pl.Config():
        for statement in ast.parse(ported.text).body:
            try:
                exec(ast.unparse(statement), names)
            except Exception as error:
                if isinstance(statement, ast.Assign):
                    names[statement.targets[0].id] = error
    return names


def check_values(values, expected):
    assert list(values) == [
        pytest.approx(each, rel=1e-10) if type(each) is float else each for each in expected["values"]
    ]


@pytest.mark.parametrize("answer", ANSWERS, ids=lambda answer: answer["case"][:70])
def test_gives_r_s_value(answer, results):
    assert NAMES[answer["case"]] in results, results["summary"]
    if isinstance(result := results[NAMES[answer["case"]]], Exception):
        raise result
    if "columns" not in answer:
        if answer["names"]:
            assert list(result) == answer["names"]
            result = result.values()
        check_values([result] if isinstance(result, int | float) else result, answer)
        return
    columns = answer["columns"]
    if "label" in columns:  # a table or a matrix, whose labels R keeps as text
        labels, *cells = result
        result = pl.DataFrame([labels.cast(str).str.strip_suffix(".0").alias("label"), *cells])
    assert result.columns == list(columns)
    for values, expected in zip(result, columns.values(), strict=True):
        check_values(values, expected)
        assert (list(values.dtype.categories) if values.dtype == pl.Enum else None) == expected["levels"]


def ported(r):
    return port_script(f"df <- read_csv('a.csv')\nout <- {r}")


def test_cleaning_is_plain_polars():
    text = ported(
        """df |> mutate(
          size = factor(size, levels = c("small", "large")), town = as_factor(town), day = as_factor(day),
          age = if_else(age < 0, NA, age), pets = if_else(is.na(pets), 0, pets), old = if_else(born < 1960, 1, 0),
          across(c(a, b), ~ replace_na(.x, 0)), across(where(is.character), as.factor))"""
    ).text
    expected = """(
        df.with_columns(
            size=pl.col("size").cast(str).cast(pl.Enum(["small", "large"]), strict=False),
            age=pl.when(~(pl.col("age") < 0)).then(pl.col("age")),
            pets=pl.col("pets").fill_null(0),
            old=(pl.col("born") < 1960).cast(int),
        )
        .pipe(convert, ["town", "day"], in_order_seen)
        .with_columns(pl.col("a", "b").fill_null(0))
        .pipe(convert, cs.string(), to_factor)
    )"""
    assert ast.dump(ast.parse(text).body[-1].value) == ast.dump(ast.parse(expected).body[0].value)


@pytest.mark.parametrize(
    ("r", "reason"),
    [
        ("df |> rowwise() |> summarise(z = sum(x))", "after rowwise()"),
        ("df |> summarise(across(x, abs))", "several values"),
        ("df |> group_by(g) |> summarise(q = quantile(x, c(0.1, 0.9)))", "within groups"),
        ("df %>% mutate(x = 1, y = x, z = nrow(filter(., x > 0)))", "`.` is used as a value"),
        ("left_join(df, df, join_by(a > b))", "equal keys"),
        ("df |> tabyl(a, b) |> adorn_ns()", "same pipe"),
        ("df |> pivot_longer(a:b, names_to = '.value')", ".value"),
        ("df |> mutate(z = 1, .keep = 'used')", "`.keep`"),
        ("df |> filter(!!!tests)", "`!!!`"),
    ],
)
def test_what_would_differ_is_refused(r, reason):
    result = ported(r)
    assert "NOT TRANSLATED" in result.text
    assert reason in result.summary


@pytest.mark.parametrize("seed", range(10))
def test_a_full_join_pairs_rows_as_a_double_loop_does(seed):
    rng = random.Random(seed)
    left, right = ([rng.choice([None, 1, 2, 3, 4]) for _ in range(rng.randrange(7))] for _ in range(2))
    x, y = (pl.DataFrame({"k": keys}, {"k": pl.Int64}).with_row_index("row") for keys in (left, right))
    expected = [
        (i, key, j)
        for i, key in enumerate(left)
        for j in [j for j, other in enumerate(right) if other == key] or [None]
    ] + [(None, key, j) for j, key in enumerate(right) if key not in left]
    assert join(x, y, "full", ["k"]).rows() == expected


@pytest.mark.parametrize("seed", range(10))
def test_ntile_makes_even_groups_in_order(seed):
    rng = random.Random(seed)
    df, n = pl.DataFrame({"x": [rng.random() for _ in range(rng.randint(1, 30))]}), rng.randint(1, 9)
    groups = df.with_columns(group=ntile(pl.col("x"), n)).sort("x")["group"].to_list()
    assert groups == sorted(i % n + 1 for i in range(df.height))


@pytest.mark.parametrize("seed", range(5))
def test_spread_undoes_gather(seed):
    rng = random.Random(seed)
    df = pl.DataFrame({"id": range(5)} | {name: [0.5, *rng.choices([None, 1.0, 2.0], k=4)] for name in "abc"})
    long = gather(df, list("abc"), "key", "value").sample(fraction=1, shuffle=True, seed=seed)
    assert spread(long, "key", "value").equals(df)


@pytest.mark.parametrize(
    ("r", "cause"),
    [
        ("glm(I(a / b) ~ x, binomial, df, weights = b)", "not as proportions"),
        (
            "coef(extract_fit_engine(fit(linear_reg(penalty = 1, engine = 'glmnet'), y ~ ., df)))",
            "Use tidy() for 'glmnet'",
        ),
        ("mutate(df, a = cut_number(rnorm(9), 2))", "would run a function twice"),
        ("mutate(df, a = str_extract(s, '(?<=a+)b'))", "neither Polars nor Python"),
        ("unnest(df, x)", "that the script made"),
    ],
)
def test_what_could_not_run_is_marked(r, cause):
    assert cause in ported(r).summary


def test_a_group_that_is_not_a_number_is_marked():
    assert "must be a whole number" in ported("mutate(df, a = str_extract(s, '(a)', group = 'x'))").summary


def test_an_ordered_factor_may_have_an_apostrophe_in_its_name():
    text = ported("mutate(df, `it's` = ordered(a))\nm <- lm(y ~ ., out)").text
    [fit] = ast.parse(text).body[-1:]
    assert fit.value.args[0].value == """y ~ . + contr.poly("it's")"""


@pytest.mark.parametrize("name", ["key", "df"])
def test_stacking_frames_hides_no_variable(name):
    r = f"{name} <- 'k'\nout <- list_rbind(list(a = tibble(x = 1)), names_to = {name})"
    names = {}
    with pl.Config():
        exec(port_script(r).text, names)
    assert names["out"].to_dicts() == [{"k": "a", "x": 1}]
