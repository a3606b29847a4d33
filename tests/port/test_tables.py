"""Ported tables and summaries. R's answers are from fixtures/port_display.R."""

import json
from pathlib import Path

import polars as pl
import pytest

from tidyimb.port import port_document, port_script
from tidyimb.port.runtime import kable

R = json.loads((Path(__file__).parents[1] / "fixtures" / "port_display.json").read_text())


@pytest.fixture
def printed(capsys):
    def run(r):
        with pl.Config():
            exec(port_script(r).text, {})
        return capsys.readouterr().out.splitlines()

    return run


def test_a_styled_table_is_rs_plain_one(printed):
    lines = printed(
        "d <- tibble(g = c('a|b', NA, 'c'), n = c(2, 50, NA), x = c(0.126, 10, -1.5))\n"
        "d |> kable(digits = 2, col.names = c('Group', 'Rows', 'Mean')) |> kable_paper() |> scroll_box(width = nope())"
    )
    assert lines == R["kable"]


def test_a_document_displays_a_table_from_any_line():
    ported = port_document("```{r}\nd <- tibble(x = 1)\ngt(d) |> tab_header('T')\nnrow(d)\n```\n")
    assert "display(d.pipe(kable))" in ported.text
    assert "left out: tab_header()" in ported.summary


def test_text_in_a_table_stays_text():
    page = kable(pl.DataFrame({"<i>": ["<b>&"]}), caption="<u>")._repr_html_()
    assert all(each in page for each in ("&lt;i&gt;</th>", "&lt;b&gt;&amp;</td>", "<caption>&lt;u&gt;"))


def test_summary_has_rs_quartiles(printed):
    head, _, row = printed(f"summary(tibble(y = c({str(R['loess']['y'])[1:-1]})))")
    cells = dict(zip(head.replace("|", " ").split(), row.replace("|", " ").split(), strict=True))
    found = [float(cells[name]) for name in ("min", "q1", "median", "mean", "q3", "max")]
    assert found == pytest.approx(R["summary"])


def test_class_and_all_rows(printed):
    lines = printed("d <- tibble(x = 101:140, f = factor(x)); class(d$f); class(d$x / 2); print(d, n = Inf)")
    assert lines[:2] == ["factor", "numeric"]
    assert all(any(str(x) in line for line in lines) for x in range(101, 141))
