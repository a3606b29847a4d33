import numpy as np
import polars as pl
import pytest

import tidyimb as ti
from tests.helpers import from_r

IN_R = from_r("datasets")["data"]
OUTCOMES = {"titanic": "survived", "credit_data": "Status", "hpc_data": "class"}


@pytest.mark.parametrize("name", IN_R)
def test_the_data_are_rs(name):
    frame = getattr(ti.datasets, name)()
    assert (frame.height, frame.columns) == (IN_R[name]["rows"], list(IN_R[name]["columns"]))
    for column, expected in zip(frame, IN_R[name]["columns"].values(), strict=True):
        values = column.to_physical().cast(pl.Float64).to_numpy()
        if expected["levels"]:
            assert column.dtype == pl.Enum(expected["levels"])
            values = values + 1
        assert column.null_count() == expected["missing"]
        totals = [np.nansum(values), np.nansum(values * np.arange(1, frame.height + 1))]
        assert totals == pytest.approx([expected["total"], expected["total_by_row"]], rel=1e-13)


@pytest.mark.parametrize("name", IN_R)
def test_the_docstring_has_the_class_counts(name):
    load = getattr(ti.datasets, name)
    for level, count in load()[OUTCOMES.get(name, "Class")].value_counts().iter_rows():
        assert f'{count:,} "{level}"' in " ".join(load.__doc__.split())
