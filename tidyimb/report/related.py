"""Which rows of a user's table must stay in one fold."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Bools, Ints
from tidyimb.core.text import format_list, pluralize
from tidyimb.data.frames import pick, values_of
from tidyimb.data.relations import group_ids_of
from tidyimb.report.columns import (
    FREE_TEXT,
    IDENTIFIER,
    ROW_NUMBER,
    column_kind,
    is_label,
    is_named_like_identifier,
    is_named_like_individual,
    unfit_columns,
)
from tidyimb.report.copies import are_copies
from tidyimb.report.units import Unit, find_units
from tidyimb.splits.copies import add_copy_groups, first_copies

_NAMES_ROWS = (IDENTIFIER, FREE_TEXT, ROW_NUMBER)
_MOST_NAMED = 3
_WORTH_A_REMARK = 0.01  # of the rows
_FEWEST_FOR_A_COMMON_CASE, _SHARE_FOR_A_COMMON_CASE = 50, 0.05


@attrs.frozen(kw_only=True)
class Copies:
    options: dict[str, Any]  # for `add_copy_groups`
    rows: int  # that repeat an earlier one, which is not of their unit
    column: str  # that it adds


@attrs.frozen(kw_only=True)
class RelatedRows:
    group: str | None = None
    units: Sequence[Unit] = ()  # as found in the data; the first is the `group`
    copies: Copies | None = None
    has_chained_copies: bool = False  # which join most of the groups into one, and so cannot be kept together
    equal_by_chance: int = 0  # rows that repeat an earlier one

    @property
    def fold_column(self) -> str | None:
        """Its values stay in one fold."""
        return self.group if self.copies is None else self.copies.column

    def remarks(self, outcome: str, rows: int) -> list[str]:
        lines = []
        if self.group is not None:
            lines.append(f"Rows with the same {self.group!r} stay in one fold.")
        if self.units:
            alike = ["the outcome" if name == outcome else repr(name) for name in self.units[0].alike]
            more = f" and {len(alike) - _MOST_NAMED:,} more" * (len(alike) > _MOST_NAMED)
            lines.append(
                f"They are alike in {', '.join(alike[:_MOST_NAMED])}{more}. If that is wrong, pass --keep with its "
                "name, --group with another, or --independent."
            )
        if others := [unit.name for unit in self.units[1:]]:
            lines.append(
                f"Rows are related by {format_list(others)} too, but that would keep fewer together."
            )
        if self.copies is not None:
            lines.append(
                f"Copies of a row stay in one fold: {pluralize(self.copies.rows, 'row')} equal an earlier one, "
                "which chance does not explain. If they are different cases, pass --independent."
            )
        elif self.has_chained_copies:
            lines.append(
                "Copies of rows join most groups, and cannot stay in one fold, so the scores may flatter."
            )
        elif self.equal_by_chance >= max(2, _WORTH_A_REMARK * rows):
            lines.append(
                f"{self.equal_by_chance:,} rows equal an earlier one in their predictors. That may be chance, "
                "so they count as different cases."
            )
        return lines or ["Rows count as independent, since none were found to be related."]


def find_related_rows(
    data: pl.DataFrame, outcome: str, set_aside: Mapping[str, str], keep: Sequence[str], group: str | None
) -> RelatedRows:
    """A user's `group` ends the search for a unit, but not for copies. No column in `keep` is a unit."""
    columns = [
        name for name in data.columns if name != outcome and column_kind(values_of(data, name)) != "other"
    ]
    predictors = [name for name in columns if name not in set_aside]
    units: list[Unit] = []
    if group is None:
        candidates = [name for name in columns if name not in keep]
        is_original = _first_copies(data, _compared(data, predictors)) == np.arange(data.height)
        units = find_units(
            data,
            outcome,
            candidates=candidates,
            predictors=predictors,
            identifiers=_identifiers(pick(data, candidates), is_original),
            is_original=is_original,
        )
        group = units[0].name if units else None
    unit_names = [group, *(unit.name for unit in units)]
    compared = _compared(data, [name for name in predictors if name not in unit_names])
    return _with_copies(RelatedRows(group=group, units=units), data, outcome, compared)


def _with_copies(related: RelatedRows, data: pl.DataFrame, outcome: str, compared: list[str]) -> RelatedRows:
    first, group = _first_copies(data, compared), related.group
    at_most = max(_FEWEST_FOR_A_COMMON_CASE, int(_SHARE_FOR_A_COMMON_CASE * data.height))
    is_common = np.bincount(first)[first] > at_most
    is_apart = np.ones(data.height, dtype=bool)  # copies within a unit stay together anyway
    if group is not None:
        ids = pl.DataFrame({"copy": first, "group": group_ids_of(data, group)})
        is_apart = ids.to_struct().is_first_distinct().to_numpy()
    is_repeat, is_judged = is_apart & (first != np.arange(data.height)), is_apart & ~is_common
    if not is_repeat.any():
        return related
    first_of_judged = (np.cumsum(is_judged) - 1)[first[is_judged]]
    predictors, labels = pick(data, compared).filter(is_judged), values_of(data, outcome).filter(is_judged)
    if not are_copies(predictors, labels, first_of_judged, across_groups=group is not None):
        return attrs.evolve(related, equal_by_chance=int(is_repeat.sum()))
    column = "copy_group"
    while column in data.columns:
        column += "_"
    options: dict[str, Any] = {
        "ignore": [name for name in data.columns if name not in (*compared, group)],
        **({} if group is None else {"group": group}),
        **({"at_most": at_most} if is_common.any() else {}),
        "name": column,
    }
    if np.bincount(add_copy_groups(data, **options)[column]).max() > data.height / 2:
        return attrs.evolve(related, has_chained_copies=True)
    copies = Copies(options=options, rows=int((is_repeat & is_judged).sum()), column=column)
    return attrs.evolve(related, copies=copies)


def _compared(data: pl.DataFrame, predictors: Sequence[str]) -> list[str]:
    """Each copy may have a number or a timestamp of its own."""

    def is_serial(values: pl.Series) -> bool:
        may_be = is_label(values) or column_kind(values) in ("date", "clock")
        return may_be and values.n_unique() == len(values)

    return [name for name in predictors if not is_serial(values_of(data, name))]


def _first_copies(data: pl.DataFrame, compared: Sequence[str]) -> Ints:
    return first_copies(pick(data, compared)) if compared else np.arange(data.height)


def _identifiers(data: pl.DataFrame, is_original: Bools) -> list[str]:
    """The columns that look like identifiers, once copies are left out."""
    labels = [name for name in data.columns if is_label(values_of(data, name).filter(is_original))]
    reasons = unfit_columns(pick(data, labels).filter(is_original), labels)
    return [
        name
        for name in labels
        if reasons.get(name) in _NAMES_ROWS
        or is_named_like_identifier(name)
        or is_named_like_individual(name)
    ]
