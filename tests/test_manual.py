"""The manual's examples run, each page from top to bottom as a reader would type it."""

import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[1] / "docs"
EXAMPLE = re.compile(r"^(<!-- not run: .*? -->\n)?```python\n(.*?)^```", re.DOTALL | re.MULTILINE)


def run_page(name):
    variables = {}
    for not_run, code in EXAMPLE.findall((DOCS / f"{name}.md").read_text(encoding="utf-8")):
        if not not_run:
            exec(code, variables)
    return variables


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


# The pages on calibration, decisions and extensions run in the tests of those subjects.
@pytest.mark.parametrize(
    ("name", "variable"),
    [
        ("auto-ml", "member"),
        ("explaining", "why"),
        ("formulas", "words"),
        ("from-sklearn", "transformer"),
        ("model-card", "card"),
        ("models", "forest"),
        ("monitoring", "changes"),
        ("related-rows", "split"),
        ("rules", "fit"),
        ("samplers", "fit"),
        ("saving", "rec"),
        ("stacks", "counter"),
        ("tuning", "comparison"),
    ],
)
def test_the_examples_run(name, variable):
    assert variable in run_page(name)


def test_getting_started_gives_the_results_that_it_describes():
    page = run_page("getting-started")
    plain, tailored = (
        dict(page["metrics"](fit.augment(page["test"]), "Status").select(".metric", ".estimate").rows())
        for fit in (page["workflow"].fit(page["train"]), page["fit"])
    )
    assert plain["recall"] < 0.5 < tailored["recall"]
    assert tailored["precision"] < plain["precision"]
    assert tailored["roc_auc"] == plain["roc_auc"]
    assert str(page["comparison"]).startswith("No strategy is shown to beat moving the threshold.")
