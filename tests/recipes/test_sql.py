"""SQL text computes ordinary expressions, and cannot reach a file or a server."""

import contextlib
import random
from datetime import UTC, date, datetime

import polars as pl
import pytest

import tidyimb as ti
from tests.persist.targets import QUERIES, SECRET, Targets
from tidyimb.recipes.sql.guard import safe_sql
from tidyimb.recipes.sql.words import FUNCTIONS

ROW = pl.DataFrame(
    {
        "a": 7,
        "b": 2.5,
        "s": "xabx",
        "gap": None,
        "d": date(2024, 2, 28),
        "l": [[4, 5]],
        "st": [{"k": 3}],
        "y": 0,
    },
    schema_overrides={"gap": pl.Int64},
)


@pytest.fixture(scope="module")
def targets(tmp_path_factory):
    with Targets(tmp_path_factory.mktemp("targets")) as running:
        yield running


def computed(text, row=ROW):
    return ti.recipe("y ~ .").step_mutate(new=text).prep(row).bake(row)["new"].to_list()[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("EXTRACT(YEAR FROM d) + extract(doy from (d))", 2024 + 59),
        ("SUBSTRING(s FROM 2 FOR 2) || SUBSTR(s, 4)", "abx"),
        ("TRIM(LEADING 'x' FROM s) || TRIM(BOTH 'x' FROM LOWER(s))", "abxab"),
        ("POSITION('b' IN s)", 3),
        ("a IS DISTINCT FROM gap AND gap IS NOT DISTINCT FROM (NULL)", True),
        ("CASE WHEN a>9THEN'high'WHEN a BETWEEN 5 AND 9 THEN'mid'ELSE'low'END", "mid"),
        ("CAST(a AS DOUBLE PRECISION) + b::int + TRY_CAST('1' AS DECIMAL(3, 1))::float8", 10),
        ("CAST(d AS TIMESTAMP WITH TIME ZONE)", datetime(2024, 2, 28, tzinfo=UTC)),
        ("a NOT IN (1, -2) AND s IN ('xabx') AND a<>-7 AND a<=>7", True),
        ("s LIKE 'x%' AND s NOT ILIKE 'A%' AND s ~ '^\\w+$' AND s !~* 'Z' AND s ^@ 'xa'", True),
        ("CAST(d + INTERVAL '2 days' AS DATE)", date(2024, 3, 1)),
        ("d < DATE '2024-02-29'", True),
        ("a // 2 + a % 4 + 1L + 1e1", 17),
        ("l[2] + st.k + ARRAY_SUM(LIST_TRANSFORM(l, lambda v: v * 2))", 5 + 3 + 18),
        ("COALESCE(gap, GREATEST(a, 9)) AS ignored", 9),
        ("a -- it's (FROM read_csv('x'))\n / 3.0 /* \" */", pytest.approx(7 / 3, rel=1e-15)),
        ("'(SELECT 1.5 FROM t) -- it''s /*'", "(SELECT 1.5 FROM t) -- it's /*"),
        # If Polars ever took this backslash for an escape, it would see code where we see text.
        ("'\\' || ' || s || '", "\\ || s || "),
        ("'''' || '''a''' || $$'$$ || $t$ $$ $t$ || E'\\t\\\\'", "''a'' $$ \t\\"),
    ],
)
def test_ordinary_expressions(text, expected):
    assert computed(text) == expected


@pytest.mark.parametrize(
    "name",
    ["from", "select", "value", "table", "with", "user", "year", "read_csv", "größe", "อายุ", "n#", "e"],
)
def test_a_column_with_an_awkward_name(name):
    row = pl.DataFrame({name: 4, "y": 0})
    assert computed(f"IF(4 IN ({name}, 9), ABS({name}) + {name}, 0)", row) == 8


@pytest.mark.parametrize("name", ["a b", 'a"b', "a`b", "a'b", "a\\", "-- 1.5", "(FROM t)"])
@pytest.mark.parametrize("quote", ['"', "`"])
def test_a_quoted_name(name, quote):
    quoted = quote + name.replace(quote, 2 * quote) + quote
    assert computed(f"{quoted} + {quoted}", pl.DataFrame({name: 4, "y": 0})) == 8


def test_polars_has_every_listed_function():
    for name in FUNCTIONS:
        try:
            pl.sql_expr(f"{name}(a)")
        except pl.exceptions.PolarsError as error:
            if "unsupported function" in str(error) and name not in (
                "cast",
                "try_cast",
                "safe_cast",
                "extract",
                "position",
            ):
                pytest.fail(name)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(SELECT 1)", "holds a query"),
        ("squrt(a)", r"squrt\(\) is not one of the allowed functions. Did you mean 'sqrt'"),
        ("read_csv.abs('x')", "not one of the allowed functions"),
        ("a; b", "';' is not allowed"),
        ("a + '", "not closed"),
        ("a /* /* */ */", "unsupported kind"),
        ("a /*! + 1 */", "unsupported kind"),
        ("E'\\''", "unsupported kind"),
        ("q'[']'", "unsupported kind"),
        ("a * 1_000", "_000 at its end would be ignored"),
        ("b + 2a", "a at its end would be ignored"),
        ("gap NOTNULL", "NOTNULL at its end would be ignored"),
        pytest.param("a" + " + a" * 4_001, "4,001 operators, over the limit", id="long"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(ti.ArgumentError, match=f"is not a SQL expression: .*{message}"):
        ti.recipe("y ~ .").step_mutate(new=text)


def test_a_long_list_is_within_the_limit():
    assert computed(f"-a IN ({', '.join(map(str, range(-4_100, 0)))})")


def test_the_targets_notice_unguarded_sql(targets):
    for place in (targets.file, targets.url):
        with pytest.raises((pl.exceptions.PolarsError, FileNotFoundError)) as refusal:
            pl.sql_expr(QUERIES[0].replace("PLACE", place))
        assert targets.take_requests() if place == targets.url else SECRET in str(refusal.value)


@pytest.mark.parametrize("query", QUERIES)
def test_a_step_reaches_nothing(query, targets):
    recipe = ti.recipe("y ~ .")
    for place in (targets.file, targets.url):
        for add in (recipe.step_filter, lambda text: recipe.step_mutate(new=text)):
            with pytest.raises(ti.ArgumentError) as refusal:
                add(query.replace("PLACE", place))
            assert SECRET not in str(refusal.value)
    assert not targets.take_requests()


MARKS = "' '' \" ` \\ \\' E' x' r' r''' q'[ ]' U&' $$ $t$ -- /* */ /*! # @ ( ) , . ; 1 1. 1e 0x 1L + é ſ"
WORDS = "SELECT FROM WITH TABLE VALUES EXTRACT( TRIM( SUBSTRING( ABS( DISTINCT"
SPACES = [" ", "\n", "\r", "\0", "\u00a0", "\u2028", "/**/"]
PIECES = [*MARKS.split(), *WORDS.split(), *SPACES, " IS DISTINCT ", " IN ("]


def mutated(text, rng):
    """With pieces put in, mostly between tokens, where the text may still parse."""
    for _ in range(rng.randint(0, 3)):
        gaps = [position for position, character in enumerate(text) if character in " ()"]
        at = rng.choice(gaps) if gaps and rng.random() < 0.9 else rng.randrange(len(text))
        text = text[:at] + rng.choice(PIECES) + text[at + (rng.random() < 0.3) :]
    return text


def test_no_variant_of_a_query_reaches_anything(targets):
    rng, compiled = random.Random(1), 0
    for _ in range(4_000):
        start, end = rng.choice(
            [("", ""), ("'", "'"), ("$$", "$$"), ("a /*", "*/"), ("a --", ""), ('"', '"')]
        )
        text = mutated(start + rng.choice(QUERIES) + end, rng)
        text = text.replace("PLACE", rng.choice([targets.file, targets.url]))
        try:
            found = pl.sql_expr(safe_sql(text))
        except (ti.ArgumentError, pl.exceptions.PolarsError) as error:
            found = error
        else:
            compiled += 1
        assert SECRET not in str(found), text
        assert "subplan" not in str(found).lower(), text
        assert not targets.take_requests(), text
    assert compiled > 400


def test_rewriting_never_changes_what_polars_would_read():
    """So the two agree on where strings, names and comments end."""
    rng, compared = random.Random(2), 0
    marks = "' ' ' '' \" \" ` \\ E' $$ -- /* */ || || a s é"
    pieces = [*marks.split(), " ", "\n", "\r"]
    for _ in range(20_000):
        text = "".join(rng.choices(pieces, k=rng.randint(2, 7)))
        with contextlib.suppress(ti.ArgumentError, pl.exceptions.PolarsError):
            rewritten, original = safe_sql(text), pl.sql_expr(text)
            compared += 1
            assert original.meta.eq(pl.sql_expr(rewritten)), text
    assert compared > 500
