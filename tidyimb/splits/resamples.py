"""A set of splits of one data set."""

from collections.abc import Iterator, Sequence
from numbers import Integral

import attrs
import numpy as np
import polars as pl

from tidyimb.core.checks import FLAG, check_type, public
from tidyimb.core.limits import check_size
from tidyimb.core.text import pluralize
from tidyimb.splits.split import Split

APPARENT = "Apparent"  # the id of a split that has every row on both sides
_MAX_SHOWN = 10


@attrs.frozen(eq=False, repr=False)
class Resamples:
    """Splits of `data`, each named by a row of `ids`. Loop over it, or take one split by position."""

    _data: pl.DataFrame
    splits: tuple[Split, ...]
    _ids: pl.DataFrame
    title: str
    _id_labels: tuple[str, ...] = attrs.field(default=("Resample",), kw_only=True)  # tidy()'s names for ids
    _training_height: int | None = attrs.field(default=None, kw_only=True)

    @property
    def data(self) -> pl.DataFrame:
        """All rows. Editing the result leaves the resamples as they are."""
        return self._data.clone()

    @property
    def ids(self) -> pl.DataFrame:
        """The name of each split."""
        return self._ids.clone()

    @property
    def training(self) -> pl.DataFrame:
        """The rows for a final fit: all of `data`, less a validation set."""
        return self.data if self._training_height is None else self.data.head(self._training_height)

    @public
    def tidy(self, unique_ind: bool = True) -> pl.DataFrame:
        """Which part of each resample every row is in. `Row` counts from 0.

        With `unique_ind=False`, a row that a bootstrap drew several times is listed as often.
        """
        FLAG.check("unique_ind", unique_ind)
        check_size(self.data.height * len(self), 2 + self.ids.width, "Read the splits one at a time.")
        ids = self.ids.rename(dict(zip(self.ids.columns, self._id_labels, strict=True)))
        analysis = [np.unique(split.analysis_rows) if unique_ind else split.analysis_rows for split in self]
        parts = {"Analysis": analysis, "Assessment": [split.assessment_rows for split in self]}
        return pl.concat(
            ids[np.repeat(np.arange(len(self)), list(map(len, rows)))]
            .select(pl.Series("Row", np.concatenate(rows)), pl.lit(part).alias("Data"), pl.all())
            .sort("Row", maintain_order=True)
            for part, rows in parts.items()
        )

    def equals(self, other: "Resamples") -> bool:
        """Whether both assess the same rows."""
        return other is self or (
            (len(other), other.data.height) == (len(self), self.data.height)
            and all(
                np.array_equal(a.assessment_rows, b.assessment_rows) for a, b in zip(self, other, strict=True)
            )
        )

    def __len__(self) -> int:
        return len(self.splits)

    def __iter__(self) -> Iterator[Split]:
        return iter(self.splits)

    def __getitem__(self, position: int) -> Split:
        check_type("position", position, Integral, "a whole number (the names are in `.ids`)")
        if not -len(self) <= position < len(self):
            raise IndexError(
                f"Position {position} is outside {pluralize(len(self), 'resample')}. The first is 0."
            )
        return self.splits[position]

    def __repr__(self) -> str:
        table = [(*self.ids.columns, "analysis", "assessment")]
        for names, split in zip(self.ids.head(_MAX_SHOWN).rows(), self.splits, strict=False):
            table.append((*names, f"{len(split.analysis_rows):,}", f"{len(split.assessment_rows):,}"))
        rest = [f"... and {len(self) - _MAX_SHOWN:,} more"] if len(self) > _MAX_SHOWN else []
        heading = f"{self.title}: {pluralize(self.data.height, 'row')}"
        return "\n".join([heading, *_aligned(table, self.ids.width), *rest])


def _aligned(table: Sequence[Sequence[str]], text_columns: int) -> list[str]:
    layouts = [
        f"{'<' if position < text_columns else '>'}{max(map(len, column))}"
        for position, column in enumerate(zip(*table, strict=True))
    ]
    return ["  ".join(map(format, row, layouts)) for row in table]


def numbered_ids(prefix: str, count: int) -> list[str]:
    """Names that sort in order: Fold01 to Fold10."""
    digits = len(str(count))
    return [f"{prefix}{number:0{digits}}" for number in range(1, count + 1)]
