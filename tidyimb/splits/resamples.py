"""A set of splits of one data set."""

from collections.abc import Callable, Iterator, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Ints
from tidyimb.core.checks import FLAG, check_type, public
from tidyimb.core.errors import DataError
from tidyimb.core.limits import check_size
from tidyimb.core.text import pluralize
from tidyimb.splits.split import Split

APPARENT = "Apparent"  # the id of a split that has every row on both sides
_MAX_SHOWN = 10


class FoldScheme(NamedTuple):
    """How the rows were dealt into folds at random, so that it can be done again."""

    folds: int  # in each repeat
    draw: Callable[..., "Resamples"]  # takes the data, `repeats=` and `seed=`
    can_repeat: bool = True  # not if each fold is one group


@attrs.frozen(eq=False, repr=False)
class Resamples:
    """Splits of `data`, each named by a row of `ids`. Loop over it, or take one split by position.

    It also serves as `cv=` in scikit-learn, whose `X` must then have the rows of `data`, in their order.

    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn.model_selection import cross_val_score
    >>> data = ti.datasets.haberman()
    >>> folds = ti.vfold_cv(data, v=3, strata="Survival")
    >>> len(cross_val_score(LogisticRegression(), data.drop("Survival"), data["Survival"], cv=folds))
    3
    """

    _data: pl.DataFrame
    splits: tuple[Split, ...]
    _ids: pl.DataFrame
    title: str
    _id_labels: tuple[str, ...] = attrs.field(default=("Resample",), kw_only=True)  # tidy()'s names for ids
    _training_height: int | None = attrs.field(default=None, kw_only=True)
    _scheme: FoldScheme | None = attrs.field(default=None, kw_only=True)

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
        """List which part of each resample every row is in.

        Args:
            unique_ind: With False, a row that a bootstrap drew several times is listed as often.

        Returns:
            `Row`, which counts from 0, `Data`, which is "Analysis" or "Assessment", and the resample's name.

        >>> ti.vfold_cv(pl.DataFrame({"x": range(4)}), v=2, seed=1).tidy().filter(Row=0).rows()
        [(0, 'Analysis', 'Fold2'), (0, 'Assessment', 'Fold1')]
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

    def split(self, X: Any = None, y: Any = None, groups: Any = None) -> Iterator[tuple[Ints, Ints]]:
        """Give scikit-learn the positions of each resample's analysis and assessment rows.

        A bootstrap's apparent resample is left out, since it scores the rows that it fits on.

        Args:
            X: The predictors, if any. They must have as many rows as the resampled frame.
            y: Not used.
            groups: Not used.

        >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=3, strata="Survival", seed=1)
        >>> [(len(train), len(test)) for train, test in folds.split()]
        [(204, 102), (204, 102), (204, 102)]
        """
        if X is not None and (height := X.shape[0] if hasattr(X, "shape") else len(X)) != self.data.height:
            raise DataError(
                f"`X` has {pluralize(height, 'row')}, but these resamples were made from {self.data.height:,}. "
                "Pass the rows of their `.data`. Within another cross-validation, use a scikit-learn splitter."
            )
        return ((split.analysis_rows, split.assessment_rows) for split in self._held_out)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Tell scikit-learn how many pairs :meth:`split` gives.

        Args:
            X: Not used.
            y: Not used.
            groups: Not used.

        >>> ti.vfold_cv(ti.datasets.haberman(), v=5, repeats=2).get_n_splits()
        10
        """
        return len(self._held_out)

    @property
    def _held_out(self) -> list[Split]:
        return [split for name, split in zip(self._ids["id"], self.splits, strict=True) if name != APPARENT]

    def _same_repeat(self, position: int) -> range:
        """The positions of the folds that, with this one, hold out every row once."""
        assert self._scheme is not None
        first = position - position % self._scheme.folds
        return range(first, first + self._scheme.folds)

    def equals(self, other: "Resamples") -> bool:
        """Whether two sets of resamples assess the same rows, so that their scores can be compared in pairs.

        Args:
            other: The other resamples.

        >>> data = ti.datasets.haberman()
        >>> ti.vfold_cv(data, seed=1).equals(ti.vfold_cv(data, seed=1))
        True
        """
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
