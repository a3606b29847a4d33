"""A list of metrics works wherever a metric set does."""

import polars as pl
import pytest

import tidyimb as ti
from tidyimb.core.errors import ArgumentError
from tidyimb.metrics.metric import as_metric_set

ROWS = pl.DataFrame({"y": [1, 1, 0, 0, 0], ".pred_1": [0.9, 0.4, 0.6, 0.2, 0.1]})


def test_lists_tuples_and_nested_sets_keep_their_order():
    expected = (ti.roc_auc, ti.recall, ti.precision)
    for given in (list(expected), expected, [ti.metric_set(ti.roc_auc, ti.recall), ti.precision, ti.recall]):
        assert as_metric_set(given).metrics == expected
    assert as_metric_set(ti.recall).metrics == (ti.recall,)


@pytest.mark.parametrize("given", [[], "recall", [ti.recall, "precision"], {ti.recall}, None])
def test_anything_else_is_refused_by_the_name_of_the_argument(given):
    with pytest.raises(ArgumentError, match="`goal`"):
        as_metric_set(given, "goal")


def test_threshold_perf_takes_a_list():
    table = ti.threshold_perf(ROWS, "y", ".pred_1", [0.3], [ti.recall, ti.precision])
    assert table[".estimate"].to_list() == pytest.approx([1, 2 / 3])
