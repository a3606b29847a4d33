"""Course-style scripts print the same numbers after porting as in R. fixtures/port.R stored R's."""

from pathlib import Path

import plotnine
import polars as pl
import pytest

from tidyimb.port import port_script

SCRIPTS = sorted((Path(__file__).parents[1] / "fixtures" / "port").glob("*.R"))


def values(text):
    return [number_or_word(word) for word in text.split()]


def number_or_word(word):
    try:
        return float({"NA": "nan", "TRUE": 1, "FALSE": 0}.get(word, word))
    except ValueError:
        return word


@pytest.mark.filterwarnings("ignore::tidyimb.TidyimbWarning", "ignore:Comparisons with None")
@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.stem)
def test_prints_what_r_prints(script, capsys, monkeypatch):
    monkeypatch.setattr(plotnine.ggplot, "show", lambda plot: None)
    ported = port_script(script.read_text())
    assert "NOT TRANSLATED" not in ported.text, ported.summary
    with pl.Config():
        exec(ported.text, {})
    expected = values(script.with_suffix(".txt").read_text())
    assert values(capsys.readouterr().out) == [
        each if isinstance(each, str) else pytest.approx(each, rel=2e-6, nan_ok=True) for each in expected
    ]


def test_a_bar_chart_of_y_is_drawn_sideways():
    names = {}
    with pl.Config():
        exec(
            port_script(
                "data(two_class_dat); p <- ggplot(two_class_dat, aes(y = Class)) + geom_bar() + ylab('A')"
            ).text,
            names,
        )
    assert (names["p"].mapping["x"], names["p"].labels.x) == ("Class", "A")
    assert isinstance(names["p"].coordinates, plotnine.coord_flip)
