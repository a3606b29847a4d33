"""Seeded damage to real scripts and formulas gives valid Python or an error with its place, never a crash."""

import random
import re
from contextlib import suppress
from pathlib import Path

import pytest

import tidyimb as ti
from tidyimb.formula import Formula
from tidyimb.port import RSyntaxError, port_script, translation
from tidyimb.port.arguments import RULES

SOURCES = [path.read_text() for path in sorted((Path(__file__).parents[1] / "fixtures" / "port").glob("*.R"))]
TOKEN = re.compile(r"""[\w.]+|"[^"]*"|<-|\|>|%[^%\s]*%|\s+|.""")
WORDS = [
    *(f"`{name}`" for name in sorted(RULES)),
    *ti.__all__[::9],
    "NULL",
    "NA",
    "break",
    ".",
    "...",
    "`a b`",
    "1i",
]
SIGNS = [*"(){}[],;=~$-+!'`\\#\n\0", "[[", "function(x)", "if (x)", "else", "for (i in x)", "|>", "<-", "()"]


def damaged(source, rng):
    tokens = TOKEN.findall(source)
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(tokens))
        is_word = tokens[at][:1].isalnum()
        tokens[at] = rng.choice(WORDS if is_word else [tokens[at]] * 40 + [""] * 8 + SIGNS)
    return "".join(tokens)


@pytest.mark.parametrize("seed", range(4))
def test_damaged_scripts(seed, monkeypatch):
    monkeypatch.setattr(translation, "formatted", lambda blocks: blocks)
    rng, ported = random.Random(seed), 0
    for _ in range(150):
        source = damaged(rng.choice(SOURCES), rng)
        try:
            compile(port_script(source).text, "ported", "exec")
            ported += 1
        except RSyntaxError as error:
            assert 1 <= error.line <= source.count("\n") + 1  # noqa: PT017
    assert 50 < ported < 150


def test_random_formulas():
    rng = random.Random(0)
    pieces = [*"xy.~+-*/:^(),01 `'=", "log(", "poly(", "I(", "2", "1e999", "%in%", "(" * 60, "-" * 60]
    parsed = 0
    for _ in range(5000):
        with suppress(ti.TidyimbError):
            Formula.parse("y ~ " + "".join(rng.choices(pieces, k=rng.randint(0, 9))))
            parsed += 1
    assert 50 < parsed < 2500


@pytest.mark.parametrize("text", ["y ~ " + "(" * 5000 + "x", "y ~ " + "-" * 5000 + "x", "y ~ x + * z"])
def test_a_malformed_formula_gives_its_position(text):
    with pytest.raises(ti.TidyimbError, match=r"(position|character) \d+"):
        Formula.parse(text)


@pytest.mark.parametrize(
    "source",
    [
        "x <- " + "cumsum(" * 60 + "c(1)" + ")" * 60,
        "df" + "[1, ]" * 90,
        "for (i in 1:2) " * 30 + "print(i)",
        "if (TRUE) " * 95 + "1",
        "predict(a, " * 60 + "x = nope()" + ")" * 60,
        "f <- function(x) f(f(x))\nf(1)\nbreak",
        "g <- function(...) {g(1, ...); g(2, ...)}\ng(1)",
    ],
    ids=lambda source: source[:12],
)
def test_deep_code_gives_valid_python(source):
    compile(port_script(source).text, "ported", "exec")
