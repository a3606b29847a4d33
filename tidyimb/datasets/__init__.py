"""Small data sets that come with the package. CREDITS.md, beside this file, gives sources and licences."""

from pathlib import Path

import polars as pl

__all__ = ["haberman"]

_FOLDER = Path(__file__).parent


def haberman() -> pl.DataFrame:
    """Five-year survival of 306 patients after breast cancer surgery in Chicago, 1958 to 1970.

    The columns are `Age`, `OpYear` (the year of the operation, less 1900), `AxNodes` (positive axillary
    nodes) and the outcome `Survival`: 81 "Died", the event, and 225 "Survived".

    From Haberman (1976), through the UCI Machine Learning Repository, under CC BY 4.0.
    """
    return pl.read_csv(_FOLDER / "haberman.csv", schema_overrides={"Survival": pl.Enum(["Died", "Survived"])})
