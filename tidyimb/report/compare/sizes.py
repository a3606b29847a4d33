"""What a large table changes: the rows that a fit learns from, the strategies, and how many fits run at once."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import attrs
import numpy as np

from tidyimb.core.arrays import Ints
from tidyimb.core.text import format_list
from tidyimb.report.compare.terms import STRATEGIES
from tidyimb.report.table.memory import FLOAT, MemoryNeed
from tidyimb.report.table.thinning import is_large, rows_to_keep
from tidyimb.samplers.thinning import thinned_sizes
from tidyimb.tuning.compare.strategies import UNTREATED

_OVERSAMPLERS = ("upsample", "smote", "smote_enn", "adasyn")
_SEARCH_ALL_CLASSES = ("smote_enn", "adasyn")  # for neighbours, so thinning changes what they find
_COLUMNS_IN_A_PAIR = 30  # ranking a pair of rows costs about as much as so many columns do
_MOST_SEARCHED = 3e11  # pairs times columns, or about ten seconds a fit

_TIMES_THE_TABLE = 8
_ALWAYS_AFFORDABLE = 100e6  # bytes, which are little beside the libraries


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
        return rows_to_keep(self.counts, self.width) if self.may_thin else None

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
        fits = self.folds * self.models * (len(self.strategies) + 1)
        fitting = self._need.fits_at_once(min(asked or 1, fits), available)
        allowed = max((_TIMES_THE_TABLE - 1) * self.table_bytes - self._shared_bytes, _ALWAYS_AFFORDABLE)
        # A lone fit would use the other cores through OpenMP, which is many times slower if they are busy.
        modest = max(int(allowed // self._bytes_per_fit), 2) if is_large(self._rows, self.width) else cores
        return asked or min(cores, fitting, modest)

    @property
    def _rows(self) -> int:
        return sum(self.counts.values())

    @property
    def _kept_sizes(self) -> Ints:
        """Of each class, in one fold's training rows."""
        sizes = np.array(list(self.counts.values())) * (self.folds - 1) // self.folds
        return sizes if self.max_rows is None else thinned_sizes(sizes, self.max_rows)

    @property
    def _shared_bytes(self) -> float:
        """Every workflow's held-out predictions with the work on them, and two folds, as one follows another."""
        workflows = self.models * (len(self.strategies) + 1)
        predictions = self._rows * (workflows * (FLOAT * len(self.counts) + 2) + 10 * FLOAT)
        baked = FLOAT * self.width * (self._kept_sizes.sum() + self._rows / self.folds)
        return float(predictions + 2 * (self.table_bytes + baked))

    @property
    def _bytes_per_fit(self) -> float:
        """The copies as numbers that a sampler and the engine make."""
        sizes = self._kept_sizes
        is_grown = any(name in _OVERSAMPLERS for name in self.strategies)
        sampled = sizes.max() * len(sizes) if is_grown else sizes.sum()
        rows = 6 * sampled + self._rows / self.folds
        hessians = 4 * (self.width * (len(sizes) if len(sizes) > 2 else 1)) ** 2
        return FLOAT * float(rows * self.width + hessians)

    @property
    def _need(self) -> MemoryNeed:
        remedies = [
            *["leave out --no-thin"] * (not self.may_thin),
            *["learn from fewer rows with --thin-to"] * self.may_thin,
            "set columns aside with --ignore",
            "name fewer --models or --strategies",
            "read fewer rows with --n-max",
        ]
        return MemoryNeed(
            job="The comparison", shared=self._shared_bytes, per_fit=self._bytes_per_fit, remedies=remedies
        )
