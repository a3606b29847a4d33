"""What a large table changes: the rows that a fit learns from, the strategies, and how many fits run at once."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Ints
from tidyimb.core.errors import DataError
from tidyimb.core.text import format_list
from tidyimb.data.frames import values_of
from tidyimb.report.columns import column_kind
from tidyimb.report.defaults import RARE_LEVEL
from tidyimb.report.glossary import STRATEGIES
from tidyimb.samplers.thinning import thinned_sizes
from tidyimb.tuning.compare.strategies import UNTREATED

_LARGE_ROWS, _LARGE_CELLS = 100_000, 10_000_000
# For the largest of two classes. Oversampling doubles them.
_SHARE_KEPT, _FEWEST_KEPT, _MOST_KEPT, _MOST_CELLS_KEPT = 0.25, 10_000, 200_000, 6_000_000
_WORTH_THINNING = 1.25  # times the rows that would be kept

_OVERSAMPLERS = ("upsample", "smote", "smote_enn", "adasyn")
_SEARCH_ALL_CLASSES = ("smote_enn", "adasyn")  # for neighbours, so thinning changes what they find
_COLUMNS_IN_A_PAIR = 30  # ranking a pair of rows costs about as much as so many columns do
_MOST_SEARCHED = 3e11  # pairs times columns, or about ten seconds a fit

_TIMES_THE_TABLE = 8
_ALWAYS_AFFORDABLE = 100e6  # bytes, which are little beside the libraries
_LIBRARIES_TO_COME = 200e6
_ROWS_FOR_LEVELS, _ROWS_FOR_A_SIZE = 20_000, 1000
_FLOAT = 8


def recipe_width(data: pl.DataFrame, predictors: Sequence[str]) -> int:
    """About how many columns the default recipe makes."""

    def width(values: pl.Series) -> int:
        if (kind := column_kind(values)) == "nominal":
            return max(int((values.unique_counts() >= RARE_LEVEL * len(values)).sum()), 1)
        return 4 if kind == "date" else 1

    drawn = np.random.default_rng(0).choice(data.height, min(data.height, _ROWS_FOR_LEVELS), replace=False)
    return sum(width(values_of(data, name).gather(drawn)) for name in predictors)


def bytes_of(data: pl.DataFrame) -> int:
    """Polars' estimate leaves out the 16 bytes that point to each text."""
    return int(data.estimated_size()) + 16 * data.height * data.dtypes.count(pl.String())


@attrs.frozen(kw_only=True, slots=False)
class SizePlan:
    """All but `workers` follows from the table and the options, so that results do not depend on the machine."""

    counts: Mapping[str, int]  # of each class
    width: int  # after the recipe
    table_bytes: int
    folds: int
    models: int
    named_strategies: Sequence[str] | None = None
    may_thin: bool = True
    thin_to: int | None = None

    @cached_property
    def max_rows(self) -> int | None:
        """For `step_thin`, or None to learn from every row."""
        largest = max(self.counts.values())
        if self.thin_to is not None:
            return self.thin_to if largest > self.thin_to else None
        if not self.may_thin or not (self._rows >= _LARGE_ROWS or self._rows * self.width >= _LARGE_CELLS):
            return None
        of_two = min(_SHARE_KEPT * self._rows, _MOST_KEPT, _MOST_CELLS_KEPT / self.width)
        kept = int(max(round(2 * of_two / len(self.counts), -3), _FEWEST_KEPT))
        return kept if largest > _WORTH_THINNING * kept else None

    @cached_property
    def left_out(self) -> list[str]:
        """Strategies that are tried only if they are named."""
        if self.named_strategies is not None:
            return []
        if self.max_rows is not None:
            return list(_SEARCH_ALL_CLASSES)
        sizes = self._kept_sizes
        largest, others = float(sizes.max()), float(sizes.sum() - sizes.max())
        pairs = {
            "smote_enn": largest**2 * len(sizes) * (len(sizes) - 1),
            "adasyn": others * (largest + others),
        }
        return [name for name in pairs if pairs[name] * (self.width + _COLUMNS_IN_A_PAIR) > _MOST_SEARCHED]

    @property
    def strategies(self) -> list[str]:
        tried = self.named_strategies or STRATEGIES
        return [name for name in tried if name not in (UNTREATED, *self.left_out)]

    @property
    def remarks(self) -> list[str]:
        lines = []
        if self.max_rows is not None:
            counts = np.array(list(self.counts.values()))
            sizes = zip(self.counts, counts, thinned_sizes(counts, self.max_rows), strict=True)
            thinned = [level for level, count, kept in sizes if kept < count]
            lines.append(
                f"To save time and memory, each fit learns from at most {self.max_rows:,} random rows of "
                f"{'each of ' * (len(thinned) > 1)}{format_list(thinned)}, weighted so that the classes keep their "
                "true shares. Every held-out row is scored. Pass --no-thin to learn from all rows."
            )
            if forced := [name for name in self.strategies if name in _SEARCH_ALL_CLASSES]:
                lines.append(f"For {' and '.join(forced)}, a row's neighbours are found among those rows.")
        if self.left_out:
            lines.append(
                f"Not tried: {' and '.join(self.left_out)}, whose time grows with the square of the rows. "
                f"Name {'them' if len(self.left_out) > 1 else 'it'} in --strategies to insist."
            )
        return lines

    def workers(self, asked: int | None, cores: int, available: float) -> int:
        """How many fits run at once in the bytes that are `available`. With fewer, each has more threads."""
        room = available - _LIBRARIES_TO_COME - self._shared_bytes
        fitting = math.floor(room / self._bytes_per_fit)
        if fitting < min(asked or 1, self.folds * self.models * (len(self.strategies) + 1)):
            raise self._too_large(asked or 1, fitting, available)
        allowed = max((_TIMES_THE_TABLE - 1) * self.table_bytes - self._shared_bytes, _ALWAYS_AFFORDABLE)
        # A lone fit would use the other cores through OpenMP, which is many times slower if they are busy.
        modest = cores if self._is_small else max(int(allowed // self._bytes_per_fit), 2)
        return asked or min(cores, fitting, modest)

    @property
    def _rows(self) -> int:
        return sum(self.counts.values())

    @property
    def _is_small(self) -> bool:
        return self._rows < _LARGE_ROWS and self._rows * self.width < _LARGE_CELLS

    @property
    def _kept_sizes(self) -> Ints:
        """Of each class, in one fold's training rows."""
        sizes = np.array(list(self.counts.values())) * (self.folds - 1) // self.folds
        return sizes if self.max_rows is None else thinned_sizes(sizes, self.max_rows)

    @property
    def _shared_bytes(self) -> float:
        """Every workflow's held-out predictions with the work on them, and two folds, as one follows another."""
        workflows = self.models * (len(self.strategies) + 1)
        predictions = self._rows * (workflows * (_FLOAT * len(self.counts) + 2) + 10 * _FLOAT)
        baked = _FLOAT * self.width * (self._kept_sizes.sum() + self._rows / self.folds)
        return float(predictions + 2 * (self.table_bytes + baked))

    @property
    def _bytes_per_fit(self) -> float:
        """The copies as numbers that a sampler and the engine make."""
        sizes = self._kept_sizes
        is_grown = any(name in _OVERSAMPLERS for name in self.strategies)
        sampled = sizes.max() * len(sizes) if is_grown else sizes.sum()
        rows = 6 * sampled + self._rows / self.folds
        hessians = 4 * (self.width * (len(sizes) if len(sizes) > 2 else 1)) ** 2
        return _FLOAT * float(rows * self.width + hessians)

    def _too_large(self, workers: int, fitting: int, available: float) -> DataError:
        needed = _LIBRARIES_TO_COME + self._shared_bytes + workers * self._bytes_per_fit
        remedies = [
            *["leave out --no-thin"] * (not self.may_thin),
            *["learn from fewer rows with --thin-to"] * self.may_thin,
            "set columns aside with --ignore",
            "name fewer --models or --strategies",
            "read fewer rows with --n-max",
        ]
        advice = f"Pass --workers {fitting}" if fitting > 0 else f"Free some, or {', or '.join(remedies)}"
        return DataError(
            f"The comparison needs about {_in_gigabytes(needed)} more of memory, and {_in_gigabytes(available)} "
            f"is free. {advice}."
        )


def require_room_to_read(path: Path, most_rows: int | None, available: float) -> None:
    """Polars ends the process if it runs out of memory, so this has to be guessed beforehand."""
    if not path.is_file():
        return
    try:
        table = pl.scan_parquet(path, glob=False, hive_partitioning=False)
        rows, first = table.select(pl.len()).collect().item(), table.head(_ROWS_FOR_A_SIZE).collect()
        size = bytes_of(first) / max(first.height, 1) * min(rows, most_rows or rows)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):  # not Parquet
        size = 0 if most_rows else path.stat().st_size / 2  # a number may take twice its bytes as text
    if 2 * size > available:  # its pieces are joined into a copy
        raise DataError(
            f"Reading the table needs about {_in_gigabytes(2 * size)} of memory, and {_in_gigabytes(available)} "
            "is free. Free some, or read fewer rows with --n-max."
        )


def _in_gigabytes(size: float) -> str:
    return f"{size / 1e9:,.{1 if size >= 1e9 else 2}f} GB"
