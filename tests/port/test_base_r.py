"""Base R's parts, maps and linear models. The scripts in fixtures/port compare their numbers with R's."""

import numpy as np
import polars as pl
import pytest

import tidyimb as ti
from tidyimb.port import port_script, runtime, translation

ROWS = pl.DataFrame({"x": [0, 1, 2, 3], "y": [1, 2, 6, 7], "g": ["a", "b", "c", "a"]})


@pytest.fixture(autouse=True)
def unformatted(monkeypatch):
    monkeypatch.setattr(translation, "formatted", lambda blocks: blocks)


@pytest.mark.parametrize(
    ("r", "reason"),
    [
        ("f <- glm(y ~ x, binomial('probit'), df)", "usual link"),
        ("f <- glm(y ~ x, Gamma, df)", "usual link"),
        ("p <- predict(lm(y ~ x, df), df, se.fit = TRUE)", "is translated with"),
        ("p <- predict(lm(y ~ x, df), type = 'terms')", "'terms'"),
        ("z <- rbinom(3, 1)", "lacks `prob`"),
        ("z <- pnorm(1, log.p = TRUE)", "`log.p`"),
        ("z <- sapply(1:2, function(k) {for (i in 1:k) k; k})", "Give it a name"),
        ("z <- mutate(df, y = x, z = map_dbl(x, ~ .x / sum(y)))", "whole column"),
        ("z <- mutate(df, z = list(1, 2))", "a list"),
        ("m <- matrix(c('a', 'b'))", "matrix of numbers"),
        ("z <- df['first', ]", "no names"),
        ("dimnames(df) <- 1", "kind of assignment"),
        ("r <- step_mutate(recipe(y ~ x, df), e = rnorm(1))", "recipe's expression"),
    ],
)
def test_what_would_differ_from_r_is_marked(r, reason):
    ported = port_script(f"df <- read_csv('a.csv')\n{r}")
    assert "NOT TRANSLATED" in ported.text
    assert reason in ported.summary


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: runtime.at(ROWS["x"], [-1, 2]), "positive and negative"),
        (lambda: runtime.position_of(0), "1 or more"),
        (lambda: runtime.columns_at(ROWS, "z"), "not among"),
        (lambda: runtime.with_values([1, 2, 3], [1, 2, 3], [1, 2]), "cannot fill"),
        (lambda: runtime.with_values([1, 2], [True, None], [1, 2]), "only one value"),
        (lambda: runtime.set_names([1, 2], ["a", "a"]), "different names"),
        (lambda: runtime.Matrix.of_columns(ROWS), "only numbers"),
        (lambda: runtime.lm("g ~ x", ROWS), "must hold numbers"),
        (lambda: runtime.lm("y ~ x", ROWS, weights=[1, -1, 1, 1]), "negative"),
        (lambda: runtime.glm("y ~ x", ROWS, "binomial"), "0 and 1"),
        (lambda: runtime.anova(runtime.lm("y ~ 1", ROWS[:3]), runtime.lm("y ~ x", ROWS)), "same number"),
        (lambda: runtime.refitted(ti.linear_reg().fit("y ~ x", ROWS), ROWS[:3]), "not the rows"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ti.TidyimbError, match=message):
        call()


@pytest.mark.parametrize("seed", range(10))
def test_a_replaced_part_reads_back_and_the_rest_stays(seed):
    rng = np.random.default_rng(seed)
    old = pl.Series(rng.normal(size=8))
    chosen = np.sort(rng.choice(8, rng.integers(1, 8), replace=False)) + 1
    others, new = np.setdiff1d(np.arange(1, 9), chosen), rng.normal(size=len(chosen)).tolist()
    for index in (chosen, -others, np.isin(np.arange(1, 9), chosen)):
        changed = runtime.with_values(old, index.tolist(), new)
        assert runtime.at(changed, index.tolist()).to_list() == new
        assert changed[others - 1].equals(old[others - 1])


def test_a_factor_takes_only_its_levels():
    grades = pl.Series(["a", "b"], dtype=pl.Enum(["a", "b"]))
    changed = runtime.with_values(grades, [1, 2], ["b", "z"])
    assert (changed.dtype, changed.to_list()) == (grades.dtype, ["b", None])


def test_a_summary_prints_its_figures():
    """By hand: the slope is 11 / 5, and the sums of squares are 1.8 and 26."""
    printed = str(runtime.lm("y ~ x", ROWS).summary())
    assert ["x", "2.2"] in [line.split()[:2] for line in printed.splitlines()]
    assert f"Multiple R-squared: {1 - 1.8 / 26:.7}" in printed
    assert f"Residual standard error: {0.9**0.5:.7} on 2 degrees" in printed


def test_print_does_not_take_an_option_for_its_value():
    assert "NOT TRANSLATED" in port_script("print(digits = 2, x = 5)").text
    assert port_script("print(x = 5, digits = 2)").text.endswith("print(5)\n")


def test_infinity_keeps_its_r_spelling():
    assert "'sum(x < Inf)'" in port_script("df <- read_csv('a.csv')\nsummarise(df, sum(x < Inf))").text
    assert translation.port_document("---\nparams:\n  limit: .inf\n---\n").runs_to_end


def test_binding_only_empty_frames_gives_an_empty_frame():
    assert runtime.bind_rows(None, pl.DataFrame()).shape == (0, 0)


def test_a_download_can_go_to_the_home_folder(tmp_path, monkeypatch):
    (cached := tmp_path / "cached").write_text("x")
    monkeypatch.setattr("pooch.retrieve", lambda *args, **options: str(cached))
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    runtime.download("https://example.invalid/a.csv", "~/a.csv")
    assert (tmp_path / "a.csv").read_text() == "x"
