"""The page and the terminal, as read by someone who is no statistician."""

import html
import re

import polars as pl
import pytest
from sklearn.metrics import average_precision_score, precision_score, recall_score, roc_auc_score

from tests.cli.test_commands import run
from tests.helpers import ignore_warnings, simulated
from tidyimb.report.parts.advice import format_count

pytestmark = ignore_warnings

QUICK = ["--outcome", "y", "--models", "logistic", "--strategies", "weights", "--folds", "3"]


@pytest.fixture
def compare(tmp_path, capsys, monkeypatch):
    """The terminal's text, the page's words, and what its Python leaves when run from another folder."""

    def compare(data, *options):
        monkeypatch.chdir(tmp_path)
        data.write_csv("data.csv")
        assert run("compare", "data.csv", *QUICK, "--report", "report.html", *options) == 0
        terminal, page = capsys.readouterr().out, (tmp_path / "report.html").read_text(encoding="utf-8")
        monkeypatch.chdir(tmp_path.parent)
        body, code = re.search("<body>(.*)<pre><code>(.*)</code>", page, re.S).groups()
        exec(html.unescape(code), script := {})
        return terminal, " ".join(html.unescape(re.sub("<[^>]*>", " ", body)).split()), script

    return compare


def test_both_open_with_what_to_do_and_use_no_python_names(compare):
    terminal, page, script = compare(simulated(400, 100))
    threshold, held_out = script["fit"].threshold, script["comparison"].results_of().collect_predictions()
    flagged = held_out.filter(pl.col(".pred_b") >= threshold)["y"]
    advice = (
        "What to do Use logistic regression alone, with no remedy for imbalance. "
        f"Flag a row as 'y' = 'b' when its probability is {threshold:.3f} or more. "
        "That threshold is chosen for the highest F1. "
        f"In 1,000 rows, expect the model to catch {2 * (flagged == 'b').sum()} of the 200 that are 'b', "
        f"and to raise {2 * (flagged == 'a').sum()} false alarms. Verdict No strategy"
    )
    assert " ".join(terminal.split()).startswith(f"Comparing strategies on data.csv. {advice}")
    assert page.startswith(f"Is imbalance a problem in data.csv? {advice}")
    for text in (terminal, page):
        assert not re.search(
            r"f.meas|roc.auc|brier.class|average_precision|\bAP\b|ROC AUC|treated rows", text
        )
    assert max(map(len, terminal.splitlines())) <= 80

    lines = [line.split() for line in terminal.splitlines()]
    header = next(words for words in lines if "AUC" in words and "strategy" in words)
    row = next(words for words in lines if words[:2] == ["logistic", "none"])
    area = script["comparison"].table.filter(strategy="none")["roc_auc"].item()
    assert row[header.index("AUC")] == f"{area:.3f}"


def test_each_class_has_its_own_figures(compare):
    long = "a label so long that it cannot share one line with its figures"
    terminal, page, script = compare(simulated(150, 60, 40).with_columns(pl.col("y").replace("a", long)))
    held_out = script["comparison"].results_of().collect_predictions()
    for level in (long, "b", "c"):
        truth, called, p = (
            held_out["y"] == level,
            held_out[".pred_class"] == level,
            held_out[f".pred_{level}"],
        )
        scores = [
            recall_score(truth, called),
            precision_score(truth, called),
            average_precision_score(truth, p),
            roc_auc_score(truth, p),
        ]
        counts = f"{truth.sum()} {(truth & called).sum()} {(called & ~truth).sum()}"
        figures = " ".join([counts, *(f"{score:.3f}" for score in scores)])
        assert f"{level} {figures}" in page
        assert figures in " ".join(terminal.split())
    assert max(map(len, terminal.partition("\nThe data\n")[0].splitlines())) <= 80


@pytest.mark.parametrize(
    ("aim", "judged", "words"),
    [("cost=5", "average cost", "a miss costs 5 times"), ("alerts=10%", "recall", "at most 100 alerts")],
)
def test_both_follow_the_aim(compare, aim, judged, words):
    terminal, page, script = compare(simulated(400, 100), "--aim", aim, "--smallest-gain", "0.9")
    for text in (" ".join(terminal.split()), page):
        assert words in text.partition("Verdict")[0]
        assert f"rule out improving {judged} by 90%" in text
        assert not re.search("decision.cost|detection.prevalence|highest F1", text)
    assert f"change in {judged}" in page
    assert max(map(len, terminal.splitlines())) <= 80
    assert "no gain worth having" in script["comparison"].table["finding"]


def test_a_model_of_noise_comes_with_a_caution(tmp_path, capsys):
    simulated(400, 100, shift=0).write_csv(tmp_path / "data.csv")
    assert run("compare", tmp_path / "data.csv", *QUICK) == 0
    assert "not shown to do better than guessing" in capsys.readouterr().out


def test_a_rare_event_is_not_rounded_to_never():
    assert list(map(format_count, [0, 0.0314, 1.66, 9.99, 12.4, 1000])) == [
        "0",
        "0.031",
        "1.7",
        "10",
        "12",
        "1,000",
    ]
