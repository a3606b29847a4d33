"""The rows that a fit learns from, as they pass from stage to stage."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Bools, Floats, Ints
from tidyimb.core.errors import DataError
from tidyimb.core.limits import check_size
from tidyimb.core.text import format_list, pluralize
from tidyimb.data.case_weights import WeightColumn, frequency_weights
from tidyimb.data.frames import kind_of, pick, values_of
from tidyimb.data.levels import codes_of, distinct_values, in_level_order, levels_of, observed_levels
from tidyimb.data.matrices import matrix_of
from tidyimb.data.outcome import classes_in, count_classes
from tidyimb.data.relations import UNRELATED, RowRelations

PREDICTOR, OUTCOME, CASE_WEIGHTS = "predictor", "outcome", "case_weights"
GROUP, TIME = "group", "time"

Roles = Mapping[str, str | None]


def with_weights(roles: Roles, weights: WeightColumn | None) -> Roles:
    if weights is None:
        return roles
    if roles.get(weights.column) == OUTCOME:
        raise DataError(f"Column {weights.column!r} cannot be both the outcome and the case weights.")
    return {**roles, weights.column: CASE_WEIGHTS}


def missing_rows(frame: pl.DataFrame) -> Bools:
    """Which rows have a null in any column."""
    missing = np.zeros(frame.height, bool)
    for column in frame.get_columns():
        if column.has_nulls():
            missing |= column.alias("").is_null().to_numpy()
    return missing


@attrs.frozen(eq=False, repr=False)
class TrainingData:
    """A frame with the role of each column. Steps learn from one, and models are fitted to one.

    :meth:`Step.prep` receives one, and :doc:`/own-steps` shows its use. It is immutable: methods return a new one.

    >>> data = ti.TrainingData.start(pl.DataFrame({"x": [1, 2], "y": [0, 1]}), {"x": "predictor", "y": "outcome"})
    >>> data.predictors, data.outcome, data.values("x").sum()
    (['x'], 'y', 3)
    """

    frame: pl.DataFrame
    roles: Roles
    frequency_column: str | None = None
    unsampled: "TrainingData | None" = None  # as it was before the first sampler, for the true class balance
    all_rows: pl.DataFrame | None = None  # as it was before any row was dropped, for rare levels

    relations: RowRelations = UNRELATED
    has_added_rows: bool = False  # whether a sampler has repeated rows, or made new ones from them
    is_reshaped: bool = False  # whether a sampler has changed the distribution within a class
    is_thinned: bool = False  # whether the frequencies count rows that were left out to save time
    reserved: frozenset[tuple[str, str]] = frozenset()  # levels, by column, that a step has made for new data
    # From classes and their counts to their weights, if a weight scheme was applied to these rows.
    weigh_classes: Callable[[list[str], Floats], Floats] | None = None

    @classmethod
    def start(
        cls,
        frame: pl.DataFrame,
        roles: Roles,
        weights: WeightColumn | None = None,
        relations: RowRelations = UNRELATED,
        all_rows: pl.DataFrame | None = None,
    ) -> Self:
        """The data as the first step sees them. Rows with a frequency weight of 0 are left out.

        Args:
            frame: The raw training rows.
            roles: The role of each column to keep, by name.
            weights: The column of case weights, if there is one.
            relations: The groups and times of the rows.
            all_rows: The rows before any were dropped, so that their levels still count.
        """
        if frame.is_empty():
            raise DataError("The data have no rows to learn from.")
        roles = with_weights(roles, weights)
        counts = None if weights is None else weights.read(frame)
        if weights is None or counts is None or not weights.is_frequency:
            return cls(pick(frame, roles), roles, all_rows=all_rows, relations=relations)
        is_counted = counts > 0
        frame = pick(frame, roles).filter(is_counted)
        return cls(frame, roles, weights.column, all_rows=all_rows, relations=relations.take(is_counted))

    @cached_property
    def schema(self) -> dict[str, pl.DataType]:
        return dict(self.frame.schema)

    def having(self, role: str) -> list[str]:
        """The names of the columns that have a role.

        Args:
            role: A role, such as "predictor".
        """
        return [name for name, column_role in self.roles.items() if column_role == role]

    @property
    def predictors(self) -> list[str]:
        """The names of the predictors."""
        return self.having(PREDICTOR)

    @property
    def outcome(self) -> str:
        """The name of the outcome. It is an error if there is not exactly one."""
        names = self.having(OUTCOME)
        if len(names) != 1:
            found = format_list(names) if names else "none"
            raise DataError(f'One outcome is needed, as in "y ~ .", but the data have {found}.')
        return names[0]

    def values(self, name: str) -> pl.Series:
        """One column, as a Series.

        Args:
            name: The column's name, which is never read as a pattern.
        """
        return values_of(self.frame, name)

    def with_frame(self, frame: pl.DataFrame, new_role: str | None = PREDICTOR) -> Self:
        """The next stage, with other columns for the same rows.

        Args:
            frame: The new frame. It must still have any case weights.
            new_role: The role of its new columns. The others keep theirs.
        """
        if lost := [name for name in self.having(CASE_WEIGHTS) if name not in frame]:
            raise DataError(f"The case weights in {format_list(lost)} cannot be removed.")
        roles = {name: self.roles.get(name, new_role) for name in frame.columns}
        return attrs.evolve(self, frame=frame, roles=roles)

    def with_rows(self, frame: pl.DataFrame, sources: Ints) -> Self:
        """The next stage, with other rows of the same columns.

        Args:
            frame: The new frame.
            sources: For each of its rows, the position of the present row that it comes from.
        """
        if frame.is_empty():
            raise DataError("No training rows are left.")
        relations, has_added_rows = self.relations.take(sources), bool(np.bincount(sources).max() > 1)
        if has_added_rows and relations.source_row_ids is None:
            relations = attrs.evolve(relations, source_row_ids=sources)
        return attrs.evolve(
            self,
            frame=frame,
            all_rows=self.frame if self.all_rows is None else self.all_rows,
            relations=relations,
            has_added_rows=self.has_added_rows or has_added_rows,
        )

    def resampled(self, frame: pl.DataFrame, sources: Ints) -> Self:
        """Like `with_rows`, for a sampler. It also remembers the rows as they were, for the true class balance.

        Args:
            frame: The sampled frame.
            sources: For each of its rows, the position of the present row that it comes from.
        """
        return attrs.evolve(
            self.with_rows(frame, sources), unsampled=self.unsampled or self, weigh_classes=None
        )

    def forget_levels(self, names: Iterable[str]) -> Self:
        """The same data without the levels that only dropped rows had, in some columns.

        Args:
            names: The columns whose labels have been rewritten, so that the old ones are no longer levels.
        """
        if self.all_rows is None:
            return self
        stale = set(names)
        return attrs.evolve(
            self, all_rows=pick(self.all_rows, (n for n in self.all_rows.columns if n not in stale))
        )

    def levels(
        self, name: str, *, unused: bool = True, as_columns: bool = False, present: list[Any] | None = None
    ) -> list[str]:
        """A nominal column's levels, including any that were lost with dropped rows.

        Args:
            name: The column's name.
            unused: With False, an Enum's levels count only if some row has or had them, or a step made them for new
                data.
            as_columns: Each level is to become a column, so refuse too many before they are sorted.
            present: The values that the rows have, if the caller knows them. It saves a pass over the rows.
        """
        values = self.values(name)
        is_enum = isinstance(dtype := values.dtype, pl.Enum)
        if unused and is_enum and not as_columns:
            return levels_of(values)
        present = distinct_values(values) if present is None else present
        if as_columns:
            remedy = f"Does {name} have more levels than you expect? If it is an identifier, leave it out."
            check_size(self.frame.height, len(present) - 1, remedy)
        if self.all_rows is not None and name in self.all_rows and self.all_rows[name].dtype == dtype:
            present = list({*present, *distinct_values(values_of(self.all_rows, name))})
        if not is_enum:
            return in_level_order(present, dtype)
        observed = set(present)
        return [
            level
            for level in levels_of(values)
            if unused or level in observed or (name, level) in self.reserved
        ]

    def classes(self, name: str) -> tuple[list[str], Ints]:
        """The classes in a column that has no missing values, and each row's index among them.

        Args:
            name: The column's name, usually the outcome's.
        """
        values = self.values(name)
        if missing := values.null_count():
            raise DataError(
                f"{name!r} is missing in {pluralize(missing, 'row')}. "
                f"Drop those first, with step_naomit(all_outcomes())."
            )
        if values.dtype.is_float() and (values != values.round()).any():
            raise DataError(
                f"{name!r} holds fractions, so it has no classes. If a step has changed it, select predictors only."
            )
        levels = classes_in(name, values)
        return levels, codes_of(values, levels)

    def natural(self, name: str) -> "TrainingData":
        """The rows before any sampler changed the balance of these classes, unless they were recoded since.

        Args:
            name: The column of classes.
        """
        before = self.unsampled
        if before is None or before.schema.get(name) != self.schema[name]:
            return self
        return before if observed_levels(before.values(name)) == observed_levels(self.values(name)) else self

    def rarest(self, name: str, levels: Sequence[str], codes: Ints) -> int:
        """The index of the class that had the fewest cases before any sampler.

        Args:
            name: The column of classes.
            levels: The classes, from `classes`.
            codes: Each row's index among them, from `classes`.
        """
        natural = self.natural(name)
        codes = codes if natural is self else codes_of(natural.values(name), levels)
        return int(count_classes(codes, len(levels), natural.frequencies).argmin())

    def matrix(self, names: Sequence[str]) -> Floats:
        """Numeric columns as an array, with NaN for null.

        Args:
            names: The columns, in the order wanted.
        """
        return matrix_of(self.frame, names)

    def of_kind(self, kind: str, names: Iterable[str]) -> list[str]:
        """Those of some columns that are of one kind.

        Args:
            kind: "numeric", "nominal", "logical", "date" or "other".
            names: The columns to choose among.
        """
        schema = self.schema
        return [name for name in names if kind_of(schema[name]) == kind]

    @property
    def frequencies(self) -> Floats | None:
        """How many cases each row stands for, or None without frequency weights."""
        return None if self.frequency_column is None else self.matrix([self.frequency_column])[:, 0]

    @property
    def importance(self) -> Floats | None:
        """Each row's importance weight, or None if there are none."""
        names = [name for name in self.having(CASE_WEIGHTS) if name != self.frequency_column]
        return self.matrix(names).prod(axis=1) if names else None

    def repeated(self) -> Self:
        """One row for each case that the frequency weights count."""
        if self.frequency_column is None:
            return self
        frame, rows = frequency_weights(self.frequency_column).repeat(self.frame)
        return attrs.evolve(self, frame=frame, relations=self.relations.take(rows))
