"""One division of a data set's rows."""

from collections.abc import Iterator, Mapping
from typing import Literal

import attrs
import numpy as np
import polars as pl
from numpy.typing import NDArray

from tidyimb.core.arrays import Ints, other_rows
from tidyimb.core.errors import ArgumentError
from tidyimb.data.relations import NOT_RELATED, RelatedBy, RowRelations, mark_of, marked
from tidyimb.splits.raw import RawRows
from tidyimb.verbs.functions import applicable


class OneSided(Mapping[str, Ints]):
    """The rows of a two-way split, of which one part is stored and the other is whatever is left."""

    def __init__(self, part: Literal["training", "testing"], rows: Ints, total: int) -> None:
        self._part, self._total = part, total
        self._rows: NDArray[np.integer] = rows.astype(np.min_scalar_type(total))

    def __getitem__(self, part: str) -> Ints:
        if part not in ("training", "testing"):
            raise KeyError(part)
        rows = self._rows.astype(np.int64)
        return rows if part == self._part else other_rows(rows, self._total)

    def __iter__(self) -> Iterator[str]:
        return iter(("training", "testing"))

    def __len__(self) -> int:
        return 2


@attrs.frozen(eq=False, repr=False)
class Split:
    """A data set with the row numbers of its parts.

    >>> split = ti.initial_split(ti.datasets.haberman(), strata="Survival", seed=1)
    >>> split.training().height, split.testing().height
    (228, 78)
    """

    _data: pl.DataFrame
    rows: Mapping[str, Ints]
    _related_by: RelatedBy = attrs.field(default=NOT_RELATED, kw_only=True)  # every fit to its rows obeys it
    # Where `rows` are sorted: the same rows in the order of the draw, in which R's last_fit trains on them.
    as_drawn: Mapping[str, Ints] | None = attrs.field(default=None, kw_only=True)

    def __attrs_post_init__(self) -> None:
        if earlier := mark_of(self._data):  # these rows are another split's training set
            object.__setattr__(self, "_related_by", self._related_by.or_else(earlier))

    @property
    def data(self) -> pl.DataFrame:
        """All rows. Editing the result leaves the split as it is."""
        return self._data.clone()

    def training(self) -> pl.DataFrame:
        """The training rows. If the split is by group or time, a fit to this frame holds rows out in the same way.

        >>> split = ti.initial_split(ti.datasets.haberman(), strata="Survival", seed=1)
        >>> split.training().height
        228
        """
        return marked(self.data[self.rows["training"]], self._related_by)

    def validation(self) -> pl.DataFrame:
        """The validation rows of a three-way split.

        >>> split = ti.initial_validation_split(ti.datasets.haberman(), seed=1)
        >>> split.validation().height
        61
        """
        if "validation" not in self.rows:
            raise ArgumentError("This split has no validation set. Make one with initial_validation_split().")
        return self.data[self.rows["validation"]]

    def testing(self) -> pl.DataFrame:
        """The test rows. Score them once, after every choice has been made.

        >>> split = ti.initial_split(ti.datasets.haberman(), strata="Survival", seed=1)
        >>> split.testing().height
        78
        """
        return self.data[self.rows["testing"]]

    def analysis(self) -> pl.DataFrame:
        """The rows of a resample to fit on.

        >>> fold = ti.vfold_cv(ti.datasets.haberman(), v=3, seed=1)[0]
        >>> fold.analysis().height
        204
        """
        return marked(self.data[self.analysis_rows], self._related_by)

    def assessment(self) -> pl.DataFrame:
        """The rows of a resample to score.

        >>> fold = ti.vfold_cv(ti.datasets.haberman(), v=3, seed=1)[0]
        >>> fold.assessment().height
        102
        """
        return self.data[self.assessment_rows]

    @property
    def analysis_rows(self) -> Ints:
        """The positions in `data` of the rows to fit on, from 0."""
        return self._one_of_two("training")

    @property
    def assessment_rows(self) -> Ints:
        """The positions in `data` of the rows to score, from 0."""
        return self._one_of_two("testing")

    def _training_rows(self) -> RawRows:
        """With their groups and times, and with a bootstrap's copies marked, for any further split."""
        rows = self.rows["training"]
        has_copies = len(other_rows(rows, self.data.height)) + len(rows) > self.data.height
        copies = RowRelations(source_row_ids=rows if has_copies else None)
        return RawRows(self.training(), copies).related(self._related_by)

    def _one_of_two(self, part: str) -> Ints:
        if "validation" in self.rows:
            raise ArgumentError(
                "A three-way split has no analysis or assessment set. "
                "Use training(), validation() and testing(), or resample it with validation_set()."
            )
        return self.rows[part]

    def _part_names(self) -> list[str]:
        return [name.title() for name in self.rows]

    def __repr__(self) -> str:
        sizes = [*map(len, self.rows.values()), self.data.height]
        return f"<{'/'.join(self._part_names())}/Total>\n<{'/'.join(map(str, sizes))}>"


@attrs.frozen(eq=False, repr=False)
class Resample(Split):
    """A split whose training and testing rows go by the names analysis and assessment."""

    def _part_names(self) -> list[str]:
        return ["Analysis", "Assess"]


def training(split: Split) -> pl.DataFrame:
    """The training rows of a split.

    If the split is by group or time, a fit to this frame holds rows out in the same way.

    Args:
        split: The result of a function such as :func:`initial_split`.

    >>> split = ti.initial_split(ti.datasets.haberman(), strata="Survival", seed=1)
    >>> ti.training(split).height
    228
    """
    return applicable(split, "training").training()


def validation(split: Split) -> pl.DataFrame:
    """The validation rows of a three-way split.

    Args:
        split: The result of a function such as :func:`initial_validation_split`.

    >>> split = ti.initial_validation_split(ti.datasets.haberman(), seed=1)
    >>> ti.validation(split).height
    61
    """
    return applicable(split, "validation").validation()


def testing(split: Split) -> pl.DataFrame:
    """The test rows of a split. Score them once, after every choice has been made.

    Args:
        split: The result of a function such as :func:`initial_split`.

    >>> split = ti.initial_split(ti.datasets.haberman(), strata="Survival", seed=1)
    >>> ti.testing(split).height
    78
    """
    return applicable(split, "testing").testing()


def analysis(split: Split) -> pl.DataFrame:
    """The rows of a resample to fit on.

    Args:
        split: One resample, such as `folds[0]`.

    >>> fold = ti.vfold_cv(ti.datasets.haberman(), v=3, seed=1)[0]
    >>> ti.analysis(fold).height
    204
    """
    return applicable(split, "analysis").analysis()


def assessment(split: Split) -> pl.DataFrame:
    """The rows of a resample to score.

    Args:
        split: One resample, such as `folds[0]`.

    >>> fold = ti.vfold_cv(ti.datasets.haberman(), v=3, seed=1)[0]
    >>> ti.assessment(fold).height
    102
    """
    return applicable(split, "assessment").assessment()


testing.__test__ = False  # type: ignore[attr-defined]  # or pytest collects it from users' test files
