"""The simulated rows on which R made its resamples by group and by time."""

import polars as pl

from tests.helpers import from_r, unpack

R = from_r("related_resamples")
DATA = unpack(R["data"]).with_columns(
    pl.Series(name, column["milliseconds"])
    .cast(pl.Datetime("ms", "UTC"))
    .dt.convert_time_zone(column["zone"])
    for name, column in R["instants"].items()
)
