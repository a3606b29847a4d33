import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tidyimb.data.rows import take_rows


@pytest.mark.parametrize("count", [0, 1, 5, 20_000])
def test_rows_of_any_column_are_taken_as_polars_takes_them(count):
    levels = pl.Series(["u", None, "v"], dtype=pl.Enum(["v", "u"]))
    frame = pl.DataFrame({"": [1, None, 3], "*": levels, "^a$": [[1], [], None], "none": [None] * 3})
    rows = np.random.default_rng(0).integers(3, size=count)
    assert_frame_equal(take_rows(frame, rows), frame[rows])
