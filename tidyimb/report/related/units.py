"""Which columns name a unit, such as a patient, whose rows resemble each other.

A column can also fix others because they were worked out from it, as the year of birth is from age. But then rows with
neighbouring values are nearly as alike as rows with the same value, whereas patient 17 is no more like patient 18 than
like any other. So what counts is the agreement within a value, less the agreement between neighbouring values.
"""

import math
import re
from collections.abc import Iterable, Sequence

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Bools, Floats, Ints
from tidyimb.data.frames import kind_of, values_of
from tidyimb.report.related.agreement import Pairs, RankedColumns
from tidyimb.report.table.columns import (
    FEW_DOZEN,
    FEW_VALUES,
    column_kind,
    is_label,
    is_named_like_identifier,
    is_named_like_individual,
    is_numbering,
)

_FIXED, _STEADY, _OWN, _ALIKE, _LINKED = 0.9, 0.8, 0.4, 0.3, 0.1  # levels of agreement
_STANDARD_ERRORS, _STANDARD_ERRORS_IF_NAMED, _STANDARD_ERRORS_OF_OUTCOME = 4, 2.5, 3
_FEWEST_PAIRS, _MOST_PAIRS, _PAIRS_FOR_A_CYCLE = 10, 1000, 200
_FEWEST_REPEATS = 0.05  # as a share of the rows
_FEW_ROWS, _VERY_FEW_ROWS = 30, 6  # of one unit, after its first
_CYCLES = (2, 3, 4, 5, 7, 10, 12, 24)  # such as the weekday of a day's number
_MOST_COMPARED = 20
_PLACE = re.compile(r"zip|post_?(al_?)?code|postal|fips|(^|[\W_])(city|town|county)($|[\W_])", re.IGNORECASE)
# But not words such as "paid" or "acid".
_ENDS_IN_ID = re.compile(r"(?<![aou])(?<!ac|al|ip|ol|gr|br|um)(?<![bkmv])id$", re.IGNORECASE)


@attrs.frozen
class Unit:
    name: str
    alike: list[str]  # the columns that are alike within it: the outcome if it is, and then the steadiest


class _SortedRows:
    """Rows by the value of one column, and at random within a value."""

    def __init__(self, ranks: Floats, rows: Ints) -> None:
        known = rows[~np.isnan(ranks[rows])]
        self._rows = known[np.argsort(ranks[known], kind="stable")]
        self._starts = np.flatnonzero(np.diff(ranks[self._rows], prepend=-1))
        self._sizes = np.diff(self._starts, append=len(self._rows))
        self.values, self.repeats = len(self._starts), len(known) - len(self._starts)

    @property
    def is_even(self) -> bool:
        """Whether the values repeat more evenly than chance would have them, as in a study with set visits."""
        return bool(self._sizes.var() < (self._sizes.mean() - 1) / 2)

    def pairs(self, most: int, apart: int = 0) -> Pairs:
        """Rows whose values are `apart` places from each other. No common value, such as 0, gives most of them."""
        sizes = self._sizes - 1
        if apart:  # from the values that repeat, so that both kinds of pairs come from the same rows
            sizes = np.minimum(sizes[:-apart], self._sizes[apart:])
        counts = np.minimum(sizes, max(5, most // self.values))
        value = np.repeat(np.arange(len(counts)), counts)
        place = np.arange(len(value)) - (np.cumsum(counts) - counts)[value]
        chosen = np.linspace(0, len(value) - 1, min(most, len(value))).astype(np.int64)
        first, second = (self._starts[value[chosen] + step] + place[chosen] for step in (0, apart))
        return Pairs(self._rows[first], self._rows[second + (not apart)])


@attrs.frozen(kw_only=True)
class _Evidence:
    alike: Ints  # the predictors that are clearly alike within a value, the steadiest first
    steady: int  # how many hardly change, where columns that say the same count once
    share: float  # of the predictors, that are alike
    outcome: float  # its agreement within a value, or 0 if that may be chance
    outcome_excess: float  # the same, less its agreement between neighbouring values

    @property
    def strength(self) -> float:
        return self.outcome + self.share


def find_units(
    data: pl.DataFrame,
    outcome: str,
    *,
    candidates: Sequence[str],
    predictors: Sequence[str],
    identifiers: Sequence[str],
    is_original: Bools,
) -> list[Unit]:
    """The units among `candidates`, the one that keeps most related rows together first.

    Whatever is not one of the `identifiers` is judged on the rows that are no copies, which would make any column
    look like a unit. For the same reason, a further unit must show in rows that share no unit found before it.
    """
    # A sample of this size holds over 1,000 pairs, even if each unit has only two rows.
    size = min(data.height, max(20_000, 50 * math.isqrt(data.height)))
    drawn = np.random.default_rng(0).choice(data.height, size, replace=False)
    sampled = size / data.height
    names = list(dict.fromkeys([*predictors, *candidates]))
    sample = {name: _blank_as_null(values_of(data, name).gather(drawn)) for name in names}
    distinct = {name: sample[name].drop_nulls().n_unique() for name in candidates}
    candidates = [
        name
        for name in candidates
        if (sample[name].dtype.is_numeric() or column_kind(sample[name]) == "nominal")
        and _fewest_values(name) <= distinct[name] <= sample[name].count() - _FEWEST_PAIRS
    ]
    if not candidates:
        return []
    columns = RankedColumns.of(list(sample.values()))
    classes = RankedColumns.of([values_of(data, outcome).gather(drawn).cast(pl.String)])

    def ranks_of(name: str) -> Floats:
        return columns.ranks[:, names.index(name)]

    def judge(name: str, earlier: Iterable[str]) -> _Evidence | None:
        is_used = is_original[drawn] | (name in identifiers)
        for unit in earlier:
            is_used &= ~_repeats_both(ranks_of(name), ranks_of(unit))
        rows = _SortedRows(ranks_of(name), np.flatnonzero(is_used))
        is_named = _is_named(name, sample[name], rows.values)
        fewest_repeats = max(_FEWEST_PAIRS, 0 if is_named else _FEWEST_REPEATS * size * sampled)
        if rows.values < _fewest_values(name) or rows.repeats < fewest_repeats:
            return None
        others = np.setdiff1d(np.arange(len(predictors)), names.index(name))
        found = _weigh(rows, columns, others, classes, is_named=is_named)
        is_unit = found.strength > 0 if is_named else _is_unit(name, sample[name], rows, found, sampled)
        return found if is_unit else None

    likely = {name: found for name in candidates if (found := judge(name, []))}

    def priority(name: str) -> tuple[bool, bool, bool, float]:
        """A patient's height may divide the rows just as the patient's number does."""
        values = sample[name]
        is_code = not values.dtype.is_numeric() or (is_label(values) and is_numbering(values))
        return name in identifiers, is_label(values), is_code, likely[name].strength

    units: dict[str, _Evidence] = {}
    for name in sorted(likely, key=priority, reverse=True):
        if found := judge(name, units):
            units[name] = found

    def kept_together(name: str) -> float:
        """Rows count by how alike they are, or a clinic with a slight effect would win over its visitors."""
        return sum(
            found.strength * int(_repeats_both(ranks_of(name), ranks_of(other)).sum())
            for other, found in units.items()
        )

    return [
        Unit(name, [outcome] * bool(units[name].outcome) + [names[column] for column in units[name].alike])
        for name in sorted(units, key=kept_together, reverse=True)
    ]


def _is_unit(name: str, values: pl.Series, rows: _SortedRows, found: _Evidence, sampled: float) -> bool:
    """For a column whose name is no hint. `sampled` is the share of the table that `rows` came from."""
    is_linked, is_mostly_alike = found.outcome >= _LINKED, found.share >= 0.5 and len(found.alike) >= 2
    further_rows = rows.repeats / rows.values / sampled
    has_few_rows = further_rows <= _FEW_ROWS
    if not is_label(values):  # nearly always a measurement
        has_own_outcome = found.outcome_excess >= _OWN and found.steady >= 2
        return (has_own_outcome and (is_mostly_alike or rows.is_even)) or (
            is_mostly_alike and has_few_rows and found.steady >= 3
        )
    if rows.values <= FEW_DOZEN or _PLACE.search(name):  # new rows will have the same codes
        return (found.outcome >= _FIXED and found.steady >= 1) or (
            is_linked and is_mostly_alike and found.steady >= 2
        )
    if is_linked:
        is_designed = has_few_rows and rows.is_even
        return found.steady >= 1 or is_mostly_alike or found.outcome_excess >= _OWN or is_designed
    return found.steady >= 2 and (further_rows <= _VERY_FEW_ROWS or (is_mostly_alike and has_few_rows))


def _is_named(name: str, values: pl.Series, count: int) -> bool:
    """Such a name lowers the bar, but the rows must still be alike in something."""
    is_id = is_named_like_identifier(name) or _ENDS_IN_ID.search(name) is not None
    return is_named_like_individual(name) or (is_id and count > FEW_DOZEN and is_label(values))


def _fewest_values(name: str) -> int:
    return FEW_VALUES // 2 if is_named_like_individual(name) else FEW_VALUES


def _weigh(
    rows: _SortedRows, columns: RankedColumns, others: Ints, classes: RankedColumns, *, is_named: bool
) -> _Evidence:
    errors = _STANDARD_ERRORS_IF_NAMED if is_named else _STANDARD_ERRORS
    level, error = (each[others] for each in columns.agreement(rows.pairs(_MOST_PAIRS)))
    is_clear = level >= np.maximum(_ALIKE, errors * error)
    alike, level, error = others[is_clear], level[is_clear], error[is_clear]
    if len(alike) and not is_named:  # an id is no amount, and may well be in order of sex or of clinic
        excess = level - columns.agreement(rows.pairs(_MOST_PAIRS, apart=1), alike).level.clip(0)
        is_own = excess >= np.maximum(_ALIKE, errors * error / 2)
        alike, level = alike[is_own], level[is_own]
        for apart in _CYCLES:
            again = columns.agreement(rows.pairs(_PAIRS_FOR_A_CYCLE, apart), alike)
            alike, level = alike[again.level < _FIXED], level[again.level < _FIXED]
    order = np.argsort(-level, kind="stable")
    (within,), (within_error,) = classes.agreement(rows.pairs(rows.repeats))
    beyond = within - classes.agreement(rows.pairs(rows.repeats, apart=1)).level.clip(0)[0]
    chance = min(errors, _STANDARD_ERRORS_OF_OUTCOME) * within_error
    return _Evidence(
        alike=alike[order],
        steady=_count_different(columns, alike[order][level[order] >= _STEADY][:_MOST_COMPARED]),
        share=len(alike) / max(len(others), 1),
        outcome=within if within >= chance else 0,
        outcome_excess=beyond if beyond >= chance else 0,
    )


def _count_different(columns: RankedColumns, chosen: Ints) -> int:
    """Columns with nearly the same ranks, such as a distance and a time of flight, count once."""
    if len(chosen) < 2:
        return len(chosen)
    ranks = np.nan_to_num(columns.ranks[:, chosen] - np.nanmean(columns.ranks[:, chosen], axis=0))
    is_same = np.abs(np.corrcoef(ranks, rowvar=False)) >= _FIXED
    return int((~np.tril(is_same, -1).any(axis=1)).sum())


def _repeats_both(ranks: Floats, other: Floats) -> Bools:
    """Whether a row shares both columns' values with an earlier row."""
    is_first = pl.DataFrame([ranks, other]).to_struct().is_first_distinct().to_numpy()
    repeats: Bools = ~is_first & ~np.isnan(ranks + other)
    return repeats


def _blank_as_null(values: pl.Series) -> pl.Series:
    if kind_of(values.dtype) != "nominal":
        return values
    text = values.cast(pl.String)
    return text.set(text.str.strip_chars() == "", None)
