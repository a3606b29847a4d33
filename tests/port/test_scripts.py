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
