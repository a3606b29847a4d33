"""What could spoil the end of a run is settled at its start, in the command's own words."""

import os

import polars as pl
import pytest

import tidyimb as ti
from tests.cli.test_aims import analysis_of, compare
from tests.cli.test_commands import run
from tests.helpers import ignore_warnings, simulated
from tidyimb.cli.remedies import arguments_to_flags
from tidyimb.postprocess.threshold import Search

pytestmark = ignore_warnings


def test_columns_named_like_results_do_not_stop_the_report(tmp_path, capsys):
    names = [".pred_b", ".pred_class", ".pred_other", ".row", ".config", ".event", ".threshold"]
    data = simulated(90, 30).with_columns((pl.col("x1") ** n).alias(name) for n, name in enumerate(names, 2))
    assert compare(data, tmp_path, "--report", tmp_path / "r.html", "--save", tmp_path / "model") == 0
    assert "Set aside: '.pred_b' (an earlier prediction)" in capsys.readouterr().out
    assert ti.load(tmp_path / "model").augment(data.drop(names[:2])).height == 120
    assert "Rename that column" in compare(data, tmp_path, "--keep", ".pred_b")


@pytest.mark.parametrize("name", [".row", ".pred_class", ".threshold"])
def test_an_outcome_named_like_a_result_is_refused(name):
    assert "The outcome cannot be called" in run("compare", "--outcome", name)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_an_output_that_cannot_be_replaced_is_refused_before_the_work(tmp_path, capsys):
    os.mkfifo(tmp_path / "pipe")
    assert "Cannot write" in run("compare", "--report", tmp_path / "r.html", "--save", tmp_path / "pipe")
    assert capsys.readouterr().out == ""
    assert [path.name for path in tmp_path.iterdir()] == ["pipe"]


@pytest.mark.parametrize(
    ("outcome", "large"),
    [
        (pl.col("y"), "ab"),
        (pl.col("y").cast(pl.Enum(list("abcd"))), "ab"),
        (pl.col("y").rank("dense"), "12"),
    ],
)
@pytest.mark.parametrize(("treatment", "more"), [("drop", {}), ("pool", {"(other)": 7})])
def test_small_classes_are_dropped_or_pooled(tmp_path, outcome, large, treatment, more):
    analysis = analysis_of(simulated(90, 40, 4, 3).with_columns(outcome), tmp_path, small_classes=treatment)
    assert analysis.counts == dict(zip(large, (90, 40), strict=True)) | more
    assert sum("7 rows" in line for line in analysis.remarks[1:]) == 1
    exec(analysis.script, script := {})
    assert script["data"].equals(analysis.data)
    assert script["comparison"].table.equals(analysis.comparison.table)
    ti.save(analysis.fit, tmp_path / "model")
    assert run("predict", tmp_path / "model", tmp_path / "data.parquet") == 0


@pytest.mark.parametrize(
    ("counts", "offered"),
    [((90, 40, 4, 3), {"drop", "pool"}), ((90, 40, 3), {"drop"}), ((90, 4, 3), {"pool"}), ((90, 3), set())],
)
def test_only_what_would_work_is_offered_for_small_classes(tmp_path, counts, offered):
    message = compare(simulated(*counts), tmp_path)
    assert {word for word in ("drop", "pool") if f"--small-classes {word}" in message} == offered
    for word in {"drop", "pool"} - offered:
        assert "under 5 rows" in compare(simulated(*counts), tmp_path, "--small-classes", word)


def test_every_kind_of_failure_is_listed_when_nothing_worked(tmp_path, monkeypatch):
    def fail(*_args, **_options):
        raise ti.DataError("The search broke.")

    monkeypatch.setattr(Search, "fit", fail)
    message = compare(simulated(90, 6), tmp_path)  # too few for SMOTE, which so fails sooner
    assert "logistic, none and 5 more fits: The search broke.\n" in message
    assert "logistic, smote and 2 more fits: Class 'b' has 4 rows" in message
    assert "()" not in message


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        (
            "step_smote(): Class 'b' has 3 rows. Set neighbors=2, or use step_upsample(). Pass `event`.",
            "Class 'b' has 3 rows. Pass --event.",
        ),
        ("Nothing won. See collect_notes().\nIt is 0.5. Use `time`.", "Nothing won.\nIt is 0.5. Use --time."),
    ],
)
def test_advice_that_needs_python_is_dropped(message, shown):
    assert arguments_to_flags(message) == shown
