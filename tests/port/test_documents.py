import json
import random

import nbformat
import polars as pl
import pytest
import yaml

from tidyimb.port import RSyntaxError, port_document, port_notebook
from tidyimb.port.runtime import inline_text


def chunk(code, options=""):
    return f"```{{r{options}}}\n{code}\n```\n"


def code_cells(source, **options):
    notebook = nbformat.reads(port_notebook(source, **options).text, 4)
    nbformat.validate(notebook)
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def run(source):
    """As Jupyter would run it."""
    names = {}
    with pl.Config():
        for cell in code_cells(source):
            try:
                exec(cell.source, names)
            except RuntimeError:
                assert cell.metadata.tags == ["raises-exception"]
    return names


def header_of(source):
    return yaml.safe_load(port_document(source).text.split("---\n")[1])


def options_of(source):
    last = port_document(source).text.split("```{python}\n")[-1]
    return yaml.safe_load("\n".join(line[3:] for line in last.splitlines() if line.startswith("#| ")))


def kinds(ported):
    return {note.kind for note in ported.notes}


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (" my fit, echo=F, message=FALSE", {"label": "my-fit", "echo": False}),
        (', fig.cap="a: \'b\', c", out.width="60%"', {"fig-cap": "a: 'b', c", "out-width": "60%"}),
        (" 'x', results='hide', cache=TRUE", {"label": "x", "output": False}),
        (" results='asis', fig.width=2 * 3,", {"output": "asis"}),
        (", fig.subcap=c('a', 'b'), echo=-1", {"fig-subcap": ["a", "b"]}),
    ],
)
def test_header_options_become_comment_lines(given, expected):
    assert options_of(chunk("x <- 1", given)) == expected


@pytest.mark.parametrize(
    "source",
    [
        chunk("x <- 2", ", eval=FALSE"),
        chunk("x <- 2", " a, eval = F"),
        chunk("#| eval: FALSE\nx <- 2"),
        chunk("#| echo = TRUE, eval = FALSE\nx <- 2"),
        chunk("knitr::opts_chunk$set(eval = FALSE)") + chunk("x <- 2"),
        "````{verbatim}\n" + chunk("x <- 2") + "````\n",
    ],
)
def test_what_knitr_does_not_run_is_not_run(source):
    assert run(chunk("x <- 1") + source)["x"] == 1


@pytest.mark.parametrize("header", ["execute:\n  eval: false", "knitr:\n  opts_chunk:\n    eval: false"])
def test_the_header_can_turn_chunks_off(header):
    assert run(f"---\n{header}\n---\n" + chunk("x <- 1", ", eval=TRUE") + chunk("x <- 2"))["x"] == 1


def test_a_chunk_that_is_not_run_stops_nothing_and_changes_nothing():
    first, last = chunk("x <- c(5, 6)\nf <- function(a) a"), chunk("y <- length(f(x))")
    skipped = chunk("x <- tibble(a = 1)\nf(x)\nz <- nope(x)", ", eval=FALSE") + chunk("1 +", ", eval=FALSE")
    ported = port_document(first + skipped + last)
    assert "pl.DataFrame" in ported.text
    assert kinds(ported) == {"display"}
    assert [cell.source for cell in code_cells(first + skipped + last)][1:] == [
        cell.source for cell in code_cells(first + last)
    ][1:]


def test_a_chunk_that_may_fail_goes_on_after_its_error():
    assert run(chunk("x <- 1\nstop('no') # why\nx <- 2", " a, error=TRUE"))["x"] == 2


def test_a_computed_eval_is_flagged():
    assert "difference" in kinds(port_document(chunk("x <- 1", ", eval=is_slow")))


def test_chunks_reuse_each_other():
    source = chunk("x <- 1") + chunk("", ", ref.label='add'") + chunk("x <- x + 1", " add, eval=FALSE")
    assert run(source + chunk("<<add>>\ny <- x * 10"))["y"] == 30


def test_a_chunk_in_a_list_is_not_indented():
    assert "\n```{python}\nx = 1\n```\n" in port_document("1. A\n\n    ```{r}\n    x <- 1\n    ```\n").text


def test_the_header_needs_no_r():
    header = (
        "title: 'A: b'\ndate: '`r Sys.Date()`'\nknitr:\n  opts_chunk:\n    comment: ''\n"
        "engine: knitr\nexecute:\n  cache: true\n"
        "output:\n  pdf_document:\n    toc: yes\n    keep_tex: true\nparams:\n  k: 5\n  s:\n    value: a"
    )
    source = f"---\n{header}\n---\n" + chunk("x <- params$k\ns <- params$s")
    expected = {"title": "A: b", "date": "today", "format": {"pdf": {"toc": True}}, "jupyter": "python3"}
    assert header_of(source) == expected
    assert [run(source)[name] for name in "xs"] == [5, "a"]


def test_options_for_all_chunks_go_in_the_header():
    chunks = (
        chunk("knitr::opts_chunk$set(echo = FALSE)") + chunk("1") + chunk("2") + chunk("3", ", echo=TRUE")
    )
    source = "---\ntitle: A\n---\n" + chunks
    assert header_of(source)["execute"] == {"echo": False}
    assert options_of(source) == {"echo": True}


def test_the_imports_are_shown_where_library_was():
    assert port_document("A\n" + chunk("library(x)")).text.startswith(
        "A\n```{python}\n#| output: false\nimport"
    )
    assert options_of(chunk("library(x)", ", include=FALSE")) == {"include": False}


def test_xaringan_breaks_are_not_yaml():
    text = port_document("---\noutput: xaringan::moon_reader\n---\nA\n\n---\nclass: middle\n\nB\n").text
    assert "revealjs" in text
    assert text.endswith("A\n\n\n* * *\n\n\nB\n")


def test_inline_code_is_computed_where_it_stands():
    source = chunk("x <- 2") + "One.\n\nIt's {`r x / 3`}, `r 'a\\x60b'` and `r nope()`.\n" + chunk("x <- 5")
    ported = port_document(source)
    assert "{`{python} inline_text(x / 3)`}, `{python} inline_text('a\\x60b')` and **[NOT" in ported.text
    assert "untranslated" not in kinds(ported)
    assert "line 6: inline R is left out" in ported.summary
    names = {}
    with pl.Config():
        setup, first, prose, _ = code_cells(source)
        *start, last = prose.source.split("\n\n")
        exec("\n".join([setup.source, first.source, *start]), names)
    expected = "It's {0.6666667}, a`b and **[NOT TRANSLATED: `nope()`]**."
    assert eval(last, names)._repr_markdown_() == expected


def test_inline_code_does_not_make_a_name_known():
    ported = port_document("`r x`\n" + chunk("y <- x + 1"))
    assert [(note.line, note.kind) for note in ported.notes if "not made" in note.text] == [
        (1, "display"),
        (3, "untranslated"),
    ]


def test_inline_code_that_assigns_is_flagged():
    assert "difference" in kinds(port_document("`r x <- 2`"))


def test_inline_numbers_are_knitrs():
    # knitr::knit(text = "`r c(pi, 1234.56789012, 0.25)`, `r 100000L`")
    assert (
        inline_text([3.141592653589793, 1234.56789012, 0.25, 100000])
        == "3.1415927, 1234.5678901, 0.25, 100000"
    )


def test_a_script_is_cut_into_cells_at_blank_lines():
    script = "# Data ----\n# one\nx <- c(1,\n\n 2)\ny <- 3\n\nz <- 4\n"
    cells = json.loads(port_notebook(script, is_script=True).text)["cells"]
    assert ["".join(cell["source"]) for cell in cells if "include" not in cell["source"][0]] == [
        "## Data",
        "# one\nx = [1, 2]\ny = 3",
        "z = 4",
    ]


def test_random_documents_give_valid_notebooks_or_a_line():
    rng = random.Random(0)
    lines = ["---", "title: a", "output: [", "params: {a: [1, {}]}", "knitr: 1", "", "text `r x` '''", "`r `"]
    lines += [
        "```",
        "```",
        "```{r}",
        "```{r a, error=TRUE}",
        "```{r, eval=F}",
        "```{r a}",
        "> ```{r, child=1}",
    ]
    lines += [
        "#| echo: [",
        "#| fig-cap: !expr x",
        "x <- 1",
        "f <- function(a) a",
        "f(x); 2",
        "<<a>>",
        "(",
        "\0",
    ]
    ported = 0
    for _ in range(120):
        source = "\n".join([*rng.choices(lines, k=rng.randint(1, 12)), "```"])
        try:
            cells = code_cells(source)
        except RSyntaxError as error:
            assert 1 <= error.line <= source.count("\n") + 1  # noqa: PT017
            continue
        ported += len([compile(cell.source, "cell", "exec") for cell in cells]) > 1
    assert ported > 10
