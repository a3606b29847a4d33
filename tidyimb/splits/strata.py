"""The groups within which a stratified split draws."""

from functools import cached_property

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Ints, rows_by_code
from tidyimb.core.checks import PROPORTION, Number, check_type
from tidyimb.core.errors import DataError, warn
from tidyimb.core.random import Stream
from tidyimb.core.text import pluralize
from tidyimb.data.frames import kind_of, values_of
from tidyimb.data.levels import codes_of, has_at_most, observed_levels, sorted_labels
from tidyimb.data.outcome import count_classes

_MAX_NUMERIC_CLASSES = 5  # a numeric column with more values is cut at its quantiles
_MIN_BIN_ROWS = 20


@attrs.frozen(eq=False)
class Strata:
    frame: pl.DataFrame
    column: str = attrs.field()
    breaks: int = attrs.field(validator=Number(at_least=2, whole=True))
    pool: float = attrs.field(validator=PROPORTION)

    @column.validator
    def _check(self, _attribute: object, value: object) -> None:
        check_type("strata", value, str, "the name of one column")

    @cached_property
    def classes(self) -> tuple[list[str], Ints] | None:
        """The levels, and each row's index among them or -1. None for a column that is cut into bins."""
        if not is_classes(values := values_of(self.frame, self.column)):
            return None
        levels = observed_levels(values)
        return levels, codes_of(values, levels)

    def codes(self) -> tuple[Ints, int]:
        """Each row's stratum, or -1 if it has none, and the number of strata."""
        values = values_of(self.frame, self.column)
        if kind_of(values.dtype) == "other":
            raise DataError(f"Cannot stratify by {self.column!r}, which is {values.dtype}.")
        codes, count = self._bin_codes(values) if self.classes is None else self._class_codes(*self.classes)
        if count == 0:
            warn(f"{self.column!r} has too little data to stratify by, so the split is not stratified.")
        return codes, count

    def groups(self, stream: Stream) -> list[Ints]:
        """The rows of each stratum, in the order in which R draws from them."""
        codes, count = self.codes()
        if count == 0:
            return [np.arange(len(codes))]
        unassigned = (codes < 0).nonzero()[0]  # missing, or in a pooled class
        codes[unassigned] = stream.integers(count, len(unassigned))
        return rows_by_code(codes, count)

    def _class_codes(self, levels: list[str], codes: Ints) -> tuple[Ints, int]:
        shares = dict(zip(levels, count_classes(codes, len(levels)) / len(codes), strict=True))
        kept = [level for level in sorted_labels(levels) if shares[level] >= self.pool]
        strata = {level: stratum for stratum, level in enumerate(kept)}
        return np.array([*(strata.get(level, -1) for level in levels), -1]).take(codes), len(kept)

    def _bin_codes(self, values: pl.Series) -> tuple[Ints, int]:
        numbers = values.to_physical().cast(pl.Float64).to_numpy()
        bins = min(int(self.breaks), len(numbers) // _MIN_BIN_ROWS)
        if bins < 2:
            return np.zeros(len(numbers), np.int64), 0
        if bins < self.breaks:
            warn(
                f"{pluralize(len(numbers), 'row')} are too few for {self.breaks} strata of {self.column!r}, "
                f"so the split uses {bins}."
            )
        edges = np.unique(np.quantile(numbers[np.isfinite(numbers)], np.arange(bins + 1) / bins))
        codes = np.searchsorted(edges[1:-1], numbers)
        codes[np.isnan(numbers)] = -1
        return codes, len(edges) - 1


def rows_by_stratum(frame: pl.DataFrame, strata: Strata | None, stream: Stream) -> list[Ints]:
    """Without strata, all rows are one stratum."""
    if strata is None:
        return [np.arange(frame.height)]
    return strata.groups(stream)


def is_classes(values: pl.Series) -> bool:
    return kind_of(values.dtype) == "nominal" or has_at_most(values, _MAX_NUMERIC_CLASSES)
