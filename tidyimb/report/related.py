"""Which rows of a user's table must stay in one fold."""

from collections.abc import Mapping, Sequence

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Ints
from tidyimb.data.frames import kind_of, pick, values_of
from tidyimb.data.relations import group_ids_of
from tidyimb.report.columns import (
    FREE_TEXT,
    IDENTIFIER,
    ROW_NUMBER,
    is_label,
    is_named_like_identifier,
    is_named_like_individual,
    unfit_columns,
)
from tidyimb.report.copies import are_copies
from tidyimb.report.units import Unit, find_units
from tidyimb.splits.copies import first_copies

_NAMES_ROWS = (IDENTIFIER, FREE_TEXT, ROW_NUMBER)
_FEWEST_FOR_A_COMMON_CASE, _SHARE_FOR_A_COMMON_CASE = 50, 0.05


@attrs.frozen(kw_only=True)
class Copies:
    compared: list[str]  # the columns in which they are equal
    rows: int  # that repeat an earlier one, which is not of their unit
    at_most: int | None  # a row that occurs more often is a common case


@attrs.frozen(kw_only=True)
class RelatedRows:
    group: str | None = None
    units: Sequence[Unit] = ()  # as found in the data; the first is the `group`
    copies: Copies | None = None
    equal_by_chance: int = 0


def find_related_rows(
    data: pl.DataFrame, outcome: str, set_aside: Mapping[str, str], keep: Sequence[str], group: str | None
) -> RelatedRows:
    """A user's `group` ends the search for a unit, but not for copies. No column in `keep` is a unit."""
    columns = [name for name in data.columns if name != outcome and kind_of(data.schema[name]) != "other"]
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
            identifiers=_identifiers(pick(data, candidates).filter(is_original)),
            is_original=is_original,
        )
        group = units[0].name if units else None
    unit_names = [group, *(unit.name for unit in units)]
    compared = _compared(data, [name for name in predictors if name not in unit_names])
    first = _first_copies(data, compared)
    at_most = max(_FEWEST_FOR_A_COMMON_CASE, int(_SHARE_FOR_A_COMMON_CASE * data.height))
    is_common = np.bincount(first)[first] > at_most
    # Copies within a unit stay together anyway.
    is_apart = np.ones(data.height, dtype=bool)
    if group is not None:
        ids = pl.DataFrame({"copy": first, "group": group_ids_of(data, group)})
        is_apart = ids.to_struct().is_first_distinct().to_numpy()
    is_repeat = is_apart & (first != np.arange(data.height))
    related, judged = RelatedRows(group=group, units=units), is_apart & ~is_common
    first_of_judged = (np.cumsum(judged) - 1)[first[judged]]
    if not are_copies(pick(data, compared).filter(judged), values_of(data, outcome).filter(judged), first_of_judged):
        return attrs.evolve(related, equal_by_chance=int(is_repeat.sum()))
    rows = int((is_repeat & judged).sum())
    copies = Copies(compared=compared, rows=rows, at_most=at_most if is_common.any() else None)
    return attrs.evolve(related, copies=copies)


def _compared(data: pl.DataFrame, predictors: Sequence[str]) -> list[str]:
    """Each copy may have a number or a timestamp of its own."""

    def is_serial(values: pl.Series) -> bool:
        may_be = is_label(values) or kind_of(values.dtype) == "date"
        return may_be and values.n_unique() == len(values)

    return [name for name in predictors if not is_serial(values_of(data, name))]


def _first_copies(data: pl.DataFrame, compared: Sequence[str]) -> Ints:
    return first_copies(pick(data, compared)) if compared else np.arange(data.height)


def _identifiers(originals: pl.DataFrame) -> list[str]:
    """The columns that look like identifiers, once copies are left out."""
    labels = [values.name for values in originals.iter_columns() if is_label(values)]
    reasons = unfit_columns(originals, labels)
    return [
        name
        for name in labels
        if reasons.get(name) in _NAMES_ROWS or is_named_like_identifier(name) or is_named_like_individual(name)
    ]
