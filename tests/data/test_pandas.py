import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tidyimb as ti
from tests.helpers import simulated
from tidyimb.data.frames import as_frame

DAY, NOON = dt.date(2024, 3, 1), dt.datetime(2024, 3, 1, 12)
MIDNIGHT = dt.datetime(2024, 3, 1)
INDIA = dt.timezone(dt.timedelta(hours=5.5))


def objects(*values):
    return pd.Series(values, dtype=object)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (pd.arrays.SparseArray([0, 3]), [0, 3]),
        (pd.arrays.SparseArray([np.nan, 0.5]), [None, 0.5]),
        (pd.arrays.SparseArray([True, False]), [True, False]),
        (pd.arrays.SparseArray(["a", None]), ["a", None]),
        (pd.array([1, None], "UInt8"), [1, None]),
        (pd.array([True, None], "bool[pyarrow]"), [True, None]),
        (pd.Series([Decimal("1.5"), None], dtype=pd.ArrowDtype(pa.decimal256(50, 2))), [1.5, None]),
        (pd.PeriodIndex(["2024-03", None], freq="M"), [MIDNIGHT, None]),
        (objects(pd.Period("2024-03"), np.nan), [MIDNIGHT, None]),
        (pd.interval_range(0, 2), ["(0, 1]", "(1, 2]"]),
        (objects(DAY, np.nan), [DAY, None]),
        (objects(DAY, NOON, None), [MIDNIGHT, NOON, None]),
        (objects(Decimal("1.5"), 2.25, pd.NA), [1.5, 2.25, None]),
        (objects(True, np.nan), [True, None]),
        (objects(2**63 + 1, None), [2**63 + 1, None]),
        (np.array([1, 2], ">i4"), [1, 2]),
        (np.array([1, np.nan], np.longdouble), [1, None]),
        (pd.Series([NOON.replace(tzinfo=INDIA)]), [NOON.replace(tzinfo=INDIA)]),
    ],
)
def test_usual_types_keep_their_values(values, expected):
    assert as_frame(pd.DataFrame({"a": values}))["a"].to_list() == expected


def test_an_ordered_arrow_dictionary_keeps_its_order():
    values = pd.arrays.ArrowExtensionArray(pa.DictionaryArray.from_arrays([1, 0], ["b", "a"], ordered=True))
    assert as_frame(pd.DataFrame({"a": values})).dtypes == [pl.Enum(["b", "a"])]


@pytest.mark.parametrize(
    "values", [objects(NOON, NOON.replace(tzinfo=INDIA)), objects(2**70), [1j], pd.Categorical([1, "1"])]
)
def test_other_types_are_refused_by_name(values):
    with pytest.raises(ti.DataError, match="Column 'a'"):
        as_frame(pd.DataFrame({"a": values}))


class TestIndexes:
    data = simulated(30, 20).to_pandas()
    shuffled = data.sample(frac=1, random_state=0)

    @pytest.mark.parametrize(
        ("first", "second"), [(data, shuffled), (shuffled, data), (data.iloc[1:41], data.iloc[2:42])]
    )
    def test_indexes_that_disagree_are_refused(self, first, second):
        estimator = ti.as_sklearn(ti.workflow("y ~ .", ti.logistic_reg()))
        for call in (
            lambda: ti.logistic_reg().fit_xy(first[["x1"]], second["y"]),
            lambda: estimator.fit(first[["x1"]], second["y"]),
            lambda: estimator.fit(first[["x1"]], first["y"], second["x1"].abs()),
            lambda: ti.accuracy_vec(first["y"], second["y"]),
            lambda: ti.rmse_vec(first["x1"], first["x2"], case_weights=second["x1"].abs()),
        ):
            with pytest.raises(ti.DataError, match="different pandas indexes"):
                call()

    def test_a_fresh_index_pairs_by_position(self):
        test = self.shuffled["y"].head(20)
        assert ti.accuracy_vec(test, test.reset_index(drop=True)) == 1
        assert ti.accuracy_vec(self.shuffled["y"], self.shuffled["y"]) == 1


def test_nan_in_a_list_of_labels_is_missing():
    data = simulated(30, 20)
    y = [np.nan, *data["y"][1:]]
    with pytest.warns(ti.TidyimbWarning, match="leaves out 1 of 50"):
        assert ti.logistic_reg().fit_xy(data[["x1"]], y).classes == ("a", "b")
