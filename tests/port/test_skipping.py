"""Only what changes a result stops a ported script. `nope` stands for a function without a translation."""

import random
import warnings

import polars as pl
import pytest

import tidyimb as ti
from tidyimb.port import port_document, port_script, translation

START = "d <- tibble(x = c(1, 2, 4), y = c(2, 1, 5))\n"


@pytest.fixture(autouse=True)
def unformatted(monkeypatch):
    monkeypatch.setattr(translation, "formatted", lambda blocks: blocks, raising=False)


def run(ported):
    with pl.Config(), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        exec(ported.text, names := {})
    return names, [str(each.message) for each in caught if each.category is ti.TidyimbWarning]


@pytest.mark.parametrize(
    "r",
    [
        "nope(d)",
        "p <- ggnope(d)",
        "p <- ggnope(d); q <- p + theme_bw(); grid.arrange(p, q)",
        "long <- nope(d); ggplot(long, aes(x)) + geom_bar()",
        "v <- nope(d); hist(v); v <- 2; w <- v",
        "cut <- nope(d); ggplot(filter(d, x > cut), aes(x)) + geom_bar()",
        "s <- summary(nope(d)); s",
        "for (i in 1:2) print(nope(i))",
        "for (i in nope(d)) print(i)",
        "if (nope(d)) print(1)",
        "all <- list(); for (i in 1:2) all[[i]] <- ggnope(d); wrap_plots(all)",
        "if (TRUE) p <- ggnope(d) else p <- ggplot(d); p",
        "f <- function(v) {print(nope(v)); v + 1}; w <- f(1)",
        "f <- function(v) {u <- nope(v); ggplot(u)}; f(1)",
        "f <- function() ggplot(long); long <- nope(d); f()",
        "hist(never_made)",
        "unused <- nope(d)",
        "v <- nope(d); unused <- v + 1",
        "v <- vetiver_model(d); v; vetiver_pin_write(board_temp(), v)",
    ],
)
def test_what_only_shows_something_warns_and_goes_on(r):
    ported = port_script(f"{START}{r}\nend <- 1")
    assert ported.runs_to_end, ported.summary
    assert ported.summary.startswith("Nothing stops the script")
    names, messages = run(ported)
    assert names["end"] == 1
    assert set(messages) == {"Nothing is shown for line 2 of the R code, which was not translated."}


@pytest.mark.parametrize(
    "r",
    [
        "v <- nope(d)",
        "v <- nope(d); v",
        "v <- nope(d); hist(v); w <- v + 1",
        "p <- ggnope(d); rows <- p$data; w <- nrow(rows)",
        "s <- summary(nope(d)); write_csv(s, 'a.csv')",
        "v <- nope(d); hist(v); if (FALSE) v <- 1; w <- v",
        "v <- 1; for (i in 1:2) {w <- v; v <- nope(d); hist(v)}",
        "s <- 1; for (i in 1:2) {print(s); s <- summary(nope(d))}",
        "f <- function() v + 1; v <- nope(d); hist(v); w <- f()",
        "f <- function(v) nope(v); w <- f(1)",
        "f <- function() {n <<- 1; ggplot(d)}; f()",
        "print(nope(v <- 2))",
        "for (i in 1:2) if (nope(i)) break",
        "nope(set.seed(1))",
        "write_nope(d, 'a.csv')",
        "attach(nope(d))",
    ],
)
def test_what_may_change_a_result_stops(r):
    ported = port_script(START + r)
    assert not ported.runs_to_end
    assert ported.summary.startswith("The script stops at line 2")
    with pytest.raises(NotImplementedError, match="line 2"):
        run(ported)


def test_a_value_is_followed_across_chunks():
    chunks = "```{{r}}\nv <- nope()\n```\n\n```{{r}}\n{}\n```\n"
    assert port_document(chunks.format("hist(v)")).runs_to_end
    assert not port_document(chunks.format("hist(v); w <- v")).runs_to_end


def test_the_summary_keeps_the_kinds_apart():
    ported = port_script("nope(1)\nggnope(1)")
    assert ported.missing_output == [1]
    assert ported.summary.splitlines() == [
        "Nothing stops the script, but the output of 1 line is missing.",
        "Translated 0 of 2 statements.",
        "Not translated, so what R prints here is missing:",
        "  line 1: nope() has no translation.",
        "Shown differently or not at all:",
        "  line 2: skipped: ggnope() has no translation.",
    ]


@pytest.mark.parametrize(
    ("r", "is_flagged"),
    [
        ("nope(d)\nv <- runif(1)", True),
        ("ggnope(runif(3))\nv <- runif(1)", True),
        ("ggplot(d, aes(x, y)) + geom_sina()\nv <- runif(1)", True),
        ("for (i in 1:2) {v <- runif(1); nope(v)}", True),
        ("nope(d)\nset.seed(2)\nv <- runif(1)", False),
        ("nope(d)\nv <- 1", False),
        ("ggnope(d)\nv <- runif(1)", False),
    ],
)
def test_skipped_code_that_may_draw_is_flagged(r, is_flagged):
    notes = port_script(f"{START}set.seed(1)\n{r}").notes
    assert any(note.kind == "difference" and "later draws" in note.text for note in notes) == is_flagged


@pytest.mark.parametrize(
    ("r", "is_flagged"),
    [
        ("set.seed(1); m <- rand_forest('regression'); f <- fit(m, y ~ x, d)", True),
        ("set.seed(1); nope(d)", True),
        ("set.seed(1); m <- rand_forest('regression')", False),
        ("set.seed(1); f <- fit(linear_reg(), y ~ x, d)", False),
        ("set.seed(1); f <- fit(mlp('regression'), y ~ x, d); set.seed(2)", False),
        ("f <- fit(mlp('regression'), y ~ x, d)", False),
    ],
)
def test_a_draw_is_flagged_once_the_stream_has_left_that_of_r(r, is_flagged):
    notes = port_script(f"{START}{r}\nfolds <- vfold_cv(d)").notes
    assert any(note.line == 3 and "random numbers at line 2" in note.text for note in notes) == is_flagged


def test_a_name_is_marked_once():
    ported = port_script("for (i in nope()) {v <- i}\nw <- v + i")
    assert [note.line for note in ported.notes if note.kind == "untranslated"] == [1]


@pytest.mark.parametrize(
    "r",
    [
        "if (!require('vip')) install.packages('vip')",
        "if (!requireNamespace('a', quietly = TRUE)) {install.packages('a'); library(a)}",
        "invisible(lapply(c('a', 'b'), library, character.only = TRUE))",
        "workers <- parallel::makePSOCKcluster(1); parallel::stopCluster(workers)",
        "suppressMessages(library(a)); par(mfrow = c(1, 2))",
    ],
)
def test_setting_up_is_dropped(r):
    ported = port_script(r)
    assert not ported.notes
    assert ported.text.strip() == port_script("").text.strip()


def test_a_script_that_goes_on_never_has_a_wrong_value():
    """Random programs, beside a direct evaluation in which `nope` adds 100."""
    rng, finished = random.Random(0), 0
    for _ in range(120):
        lines, values = ["a <- 1; b <- 2; e <- 3"], {"a": 1, "b": 2, "e": 3}
        for _ in range(4):
            steps = [(rng.choice("abe"), rng.choice("abe"), rng.choice([0, 1, 1, 100])) for _ in range(2)]
            forms = {0: "ggnope({1})", 1: "{0} <- {1} + 1", 100: "{0} <- nope({1})"}
            header, times = rng.choice([("", 1), ("", 1), ("if (FALSE)", 0), ("for (i in 1:2)", 2)])
            lines.append(f"{header} {{{'; '.join(forms[step[2]].format(*step) for step in steps)}}}")
            for target, source, added in steps * times:
                values |= {target: values[source] + added} if added else {}
        ported = port_script("\n".join([*lines, "ggnope(b, e)", "result <- a"]))
        if ported.runs_to_end:
            assert run(ported)[0]["result"] == values["a"], lines
            finished += "<- nope" in "".join(lines)
    assert finished >= 5
