"""Refusing what cannot fit in memory, and running as many fits at once as can."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import attrs
import polars as pl

from tidyimb.core.errors import DataError
from tidyimb.core.memory import return_free_memory
from tidyimb.data.frames import sharing_frames

FLOAT = 8  # bytes
_LIBRARIES_TO_COME = 200e6
_ROWS_FOR_A_SIZE = 1000


def bytes_of(data: pl.DataFrame) -> int:
    """Polars' estimate leaves out the 16 bytes that point to each text."""
    return int(data.estimated_size()) + 16 * data.height * data.dtypes.count(pl.String())


@attrs.frozen(kw_only=True)
class MemoryNeed:
    job: str  # as the subject of a sentence
    shared: float  # bytes
    per_fit: float
    remedies: Sequence[str]

    def fits_at_once(self, fewest: int, available: float) -> int:
        """How many there is room for. It is an error if that is under `fewest`."""
        fitting = math.floor((available - _LIBRARIES_TO_COME - self.shared) / self.per_fit)
        if fitting >= fewest:
            return fitting
        needed = _LIBRARIES_TO_COME + self.shared + fewest * self.per_fit
        advice = (
            f"Pass --workers {fitting}" if fitting > 0 else f"Free some, or {', or '.join(self.remedies)}"
        )
        raise DataError(
            f"{self.job} needs about {_in_gigabytes(needed)} more of memory, and {_in_gigabytes(available)} "
            f"is free. {advice}."
        )


@contextmanager
def within_memory(workers: int) -> Iterator[None]:
    """A script does not name this number of workers, which suits one machine and changes no result."""
    from joblib import parallel_config

    with parallel_config(n_jobs=workers), sharing_frames():
        yield
    return_free_memory()


def require_room_to_read(path: Path, most_rows: int | None, available: float) -> None:
    """Polars ends the process if it runs out of memory, so this has to be guessed beforehand."""
    if not path.is_file():
        return
    try:
        table = pl.scan_parquet(path, glob=False, hive_partitioning=False)
        rows, first = table.select(pl.len()).collect().item(), table.head(_ROWS_FOR_A_SIZE).collect()
        size = bytes_of(first) / max(first.height, 1) * min(rows, most_rows or rows)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, TypeError):
        # It is not Parquet, or Polars cannot take its name, which is not UTF-8.
        size = 0 if most_rows else path.stat().st_size / 2  # a number may take twice its bytes as text
    if 2 * size > available:  # its pieces are joined into a copy
        raise DataError(
            f"Reading the table needs about {_in_gigabytes(2 * size)} of memory, and {_in_gigabytes(available)} "
            "is free. Free some, or read fewer rows with --n-max."
        )


def _in_gigabytes(size: float) -> str:
    return f"{size / 1e9:,.{1 if size >= 1e9 else 2}f} GB"
