"""The weekly data sets of TidyTuesday, which tidytuesdayR loads by their date."""

from collections.abc import Iterator, Mapping

import attrs
import polars as pl

from tidyimb.core.errors import DataError
from tidyimb.core.text import suggestion
from tidyimb.port.runtime.data.paths import local_path
from tidyimb.port.runtime.data.readers import read_csv


def tt_load(x: str | int, week: int | None = None, *, repository: str) -> Mapping[str, pl.DataFrame]:
    """The tables of one week by name. `x` is its date, or its year. Each is downloaded when it is first used."""
    files = pl.read_csv(local_path(f"{repository}/static/tt_data_type.csv"), infer_schema=False)
    files = files.filter(Date=str(x)) if week is None else files.filter(year=str(x), Week=str(week))
    if files.is_empty():
        raise DataError(f"TidyTuesday lists no data for {x}{f', week {week}' * (week is not None)}.")
    return _Week(
        {
            name.partition(".")[0]: f"{repository}/data/{year}/{date}/{name}"
            for name, year, date in files.select("data_files", "year", "Date").drop_nulls().iter_rows()
        }
    )


@attrs.frozen
class _Week(Mapping[str, pl.DataFrame]):
    files: dict[str, str]

    def __getitem__(self, name: str) -> pl.DataFrame:
        if name not in self.files:
            raise DataError(f"This week has no table {name!r}. {suggestion(name, self.files)}")
        if not (file := self.files[name]).removesuffix(".gz").endswith((".csv", ".tsv")):
            raise DataError(f"{file} is not a text table. Read it by its address.")
        return read_csv(file, delim=None)

    def __iter__(self) -> Iterator[str]:
        return iter(self.files)

    def __len__(self) -> int:
        return len(self.files)
