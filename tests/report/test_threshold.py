"""The page, the plot, the terminal and the saved model have one threshold, and the page's counts are at it."""

import html
import re

import numpy as np
import plotnine
import polars as pl
import pytest

import tidyimb as ti
from tests.cli.test_commands import run
from tests.helpers import ignore_warnings, simulated

pytestmark = ignore_warnings


def compare(data, folder, *options):
    data.write_csv(folder / "data.csv")
    files = [folder / "data.csv", "--report", folder / "report.html", "--save", folder / "model"]
    quick = ["--outcome", "y", "--models", "logistic", "--strategies", "weights"]
    assert run("compare", *files, *quick, *options) == 0
    return (folder / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(("counts", "options"), [((560, 40), []), ((400, 80, 120), ["--event", "b"])])
def test_there_is_one_threshold(counts, options, tmp_path, capsys, monkeypatch):
    lines, vline = [], plotnine.geom_vline
    monkeypatch.setattr(
        plotnine, "geom_vline", lambda **given: lines.append(given.get("xintercept")) or vline(**given)
    )
    page = compare(simulated(*counts), tmp_path, *options)
    threshold, terminal = ti.load(tmp_path / "model").threshold, capsys.readouterr().out

    script = {}
    exec(html.unescape(re.search("<code>(import.*)</code>", page, re.S)[1]), script)
    winner = script["comparison"].winner
    shown = {
        re.search(r"from a probability of\s+([\d.]+),", page)[1],
        re.search(r'class="winner">.*?<td>([\d.]+)</td>', page, re.S)[1],
        re.search(rf"^{winner[0]} +{winner[1]} +([\d.]+)", terminal, re.M)[1],
    }
    assert [float(text) for text in shown] == [pytest.approx(threshold, rel=5e-3)]
    assert threshold in lines
    assert script["fit"].threshold == threshold

    held_out = script["comparison"].results_of().collect_predictions()
    flagged = held_out.filter(pl.col(".pred_b") >= threshold)["y"]
    caught, *alarms = map(int, re.findall(r"\d+", re.search("called b</th>(.*?)</tr>", page)[1]))
    assert (caught, np.sum(alarms)) == ((flagged == "b").sum(), (flagged != "b").sum())


def test_averages_over_classes_are_called_so(tmp_path, capsys):
    page = compare(simulated(120, 60, 60), tmp_path)
    for text in (page, capsys.readouterr().out):
        assert "macro averages" in text
        assert "The event is" not in text
    assert ti.load(tmp_path / "model").threshold is None
