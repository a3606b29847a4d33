"""Thinning, the strategies that are left out, and what the free memory allows."""

import warnings

import numpy as np
import polars as pl
import pytest

import tidyimb as ti
from tests.cli.test_aims import analysis_of, compare
from tests.helpers import ignore_warnings, simulated
from tidyimb.cli.remedies import arguments_to_flags
from tidyimb.core import memory
from tidyimb.report.page import write_page
from tidyimb.report.sizes import SizePlan, recipe_width
from tidyimb.splits.copies import first_copies

pytestmark = ignore_warnings


def plan(*counts, width=30, **choices):
    sizes = {"width": width, "table_bytes": 8 * width * sum(counts), "folds": 5, "models": 2}
    return SizePlan(counts=dict(zip("abcd", counts, strict=False)), **sizes, **choices)


@pytest.mark.parametrize(
    ("sizes", "max_rows", "left_out"),
    [
        (plan(42_617, 783, width=17), None, []),
        (plan(90_000, 900), None, ["smote_enn"]),
        (plan(99_000, 1000), 25_000, ["smote_enn", "adasyn"]),
        (plan(4_950_000, 50_000), 200_000, ["smote_enn", "adasyn"]),
        (plan(*[500_000] * 4), 100_000, ["smote_enn", "adasyn"]),
        (plan(19_000, 1000, width=2000), 10_000, ["smote_enn", "adasyn"]),
        (plan(99_000, 1000, may_thin=False), None, ["smote_enn"]),
        (plan(99_000, 1000, named_strategies=["smote_enn"]), 25_000, []),
    ],
)
def test_the_table_settles_what_is_thinned_and_left_out(sizes, max_rows, left_out):
    assert (sizes.max_rows, sizes.left_out) == (max_rows, left_out)
    said = " ".join(sizes.remarks)
    assert ("--no-thin" in said, "--strategies" in said) == (max_rows is not None, bool(left_out))


def test_levels_count_as_columns_unless_they_are_pooled():
    data = pl.DataFrame({"x": range(1000), "kind": ["a", "b", "c"] * 330 + list("0123456789")})
    assert recipe_width(data, ["x", "kind"]) == 4


def test_a_thinned_comparison_is_about_the_whole_table(tmp_path):
    analysis = analysis_of(simulated(3000, 100), tmp_path, thin_to=300, strategies=None, repeats=1)
    assert set(analysis.comparison.table["strategy"]) == {
        "none",
        "upsample",
        "downsample",
        "smote",
        "weights",
    }
    assert sorted(analysis.confusion.counts.sum(axis=0)) == [100, 3000]
    assert analysis.held_out("logistic", "none")[".pred_b"].mean() == pytest.approx(100 / 3100, rel=0.1)
    assert "at most 300 random rows" in write_page(analysis)
    exec(analysis.script, script := {})
    assert script["comparison"].table.equals(analysis.comparison.table)
    ti.save(analysis.fit, tmp_path / "model")
    new = analysis.data.drop("y")
    assert ti.load(tmp_path / "model").augment(new).equals(script["fit"].augment(new))


@pytest.mark.parametrize("related", [{"group": "who"}, {"time": "day"}])
def test_thinning_goes_with_groups_and_time(tmp_path, related):
    data = simulated(1500, 150).with_columns(who=np.arange(1650) // 5, day=np.arange(1650) // 10)
    analysis = analysis_of(data, tmp_path, thin_to=200, strategies=["smote"], repeats=1, **related)
    assert analysis.comparison.collect_notes().filter(type="error").is_empty()
    assert analysis.comparison.table["roc_auc"].min() > 0.75  # the best possible is 0.84


def test_less_memory_means_fewer_workers_and_then_a_refusal():
    sizes = plan(80_000, 800)
    found = [sizes.workers(None, 8, free) for free in (50e9, 1e9, 0.5e9)]
    assert found[0] == 8 > found[1] > found[2] == 1
    with pytest.raises(ti.DataError, match=r"Pass --workers 1\."):
        sizes.workers(4, 8, 0.5e9)
    with pytest.raises(ti.DataError, match=r"0\.30 GB is free.*--thin-to"):
        sizes.workers(None, 8, 0.3e9)


def test_what_cannot_fit_is_refused_before_any_fit(tmp_path, monkeypatch):
    monkeypatch.setattr("tidyimb.report.analysis.available_memory", lambda: 1e6)
    monkeypatch.setattr("tidyimb.tuning.execution.workers.run_job", None)
    assert "leave out --no-thin" in compare(simulated(90, 30), tmp_path, "--no-thin")
    monkeypatch.setattr(memory, "available_memory", lambda: 1000)
    assert "Reading the table needs" in compare(simulated(90, 30), tmp_path)


@pytest.mark.parametrize(
    ("line", "folder", "files"),
    [
        ("0::/box/job", "box", {"memory.max": 900, "memory.current": 500, "memory.stat": "inactive_file 70"}),
        (
            "4:memory:/hidden",
            "memory",
            {
                "memory.limit_in_bytes": 900,
                "memory.usage_in_bytes": 500,
                "memory.stat": "total_inactive_file 70",
            },
        ),
    ],
)
def test_a_containers_limit_is_read(tmp_path, line, folder, files):
    texts = {f"sys/fs/cgroup/{folder}/{name}": text for name, text in files.items()}
    for name, text in {"proc/self/cgroup": line, "sys/fs/cgroup/box/job/memory.max": "max", **texts}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert list(memory.left_in_cgroups(tmp_path)) == [470]


def test_copies_are_found_by_value():
    rows = pl.DataFrame(
        {"x": [0.0, -0.0, None, None, 1.0], "*": [None, None, "a long label here", "a long label here", None]}
    )
    assert first_copies(rows).tolist() == [0, 0, 2, 2, 4]
    assert first_copies(rows[[0, 2, 4]]).tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("cause", "shown"),
    [
        (lambda: ti.recipe("y ~ .").step_smote().prep(simulated(30, 4)), "but this strategy needs 6."),
        (lambda: ti.boost_tree(min_n=100).fit("y ~ .", simulated(30, 4)), "More rows would help."),
        (lambda: ti.logistic_reg().set_engine("glm", maxit=1).fit("y ~ .", simulated(30, 9)), "iterations."),
        (lambda: ti.vfold_cv(simulated(3, 3), v=9), "--folds must be below the number of rows, 6, not 9."),
    ],
)
def test_the_librarys_remedies_become_the_commands(cause, shown):
    with warnings.catch_warnings(action="error"), pytest.raises((ti.TidyimbError, Warning)) as caught:
        cause()
    assert arguments_to_flags(str(caught.value)).endswith(shown)
