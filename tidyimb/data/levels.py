"""The labels of a nominal column, their order, and their integer codes."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain, count
from typing import Any, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tidyimb.core.arrays import Ints
from tidyimb.core.threads import map_in_threads, thread_count

# The order of ICU, with which R sorts: these signs, then digits, then letters.
_SIGNS = "\t\n\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$"
_SIGN_RANKS = str.maketrans({sign: chr(rank) for rank, sign in enumerate(_SIGNS)})
_ACCENTS = re.compile("[\u0300-\u036f]")
_NUMPY_INTEGERS = (pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64)
_ROWS_FOR_PYTHON = 500  # it gets through so many before Polars has started
_FEW_ROWS = 2_000
_ROWS_WORTH_THREADS = 200_000
_FEW_LEVELS = 6  # comparing text with this many labels is quicker than hashing it
_NUMBER = re.compile(r"-?\d+(\.\d+)?")


def label_of(value: object) -> str:
    """A value's label: 1, 1.0 and "1" are the same level."""
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    return str(value)


def sorted_labels(labels: Iterable[str]) -> list[str]:
    """Sort as R does in an English locale: by letter, then accent, then lower case first.

    >>> sorted_labels(["Yes", "no", "Govt_job", "children"])
    ['children', 'Govt_job', 'no', 'Yes']
    """
    if not (labels := list(labels)):
        return []
    # As one text, thousands of labels are converted in a few calls. Any character that they lack can part them.
    text = "".join(labels)
    mark = next(mark for mark in map(chr, chain([0x7F], count(0xF0000))) if mark not in text)
    text = mark.join(labels)
    folded = unicodedata.normalize("NFD", text).casefold()
    letters = _ACCENTS.sub("", folded).translate(_SIGN_RANKS).split(mark)
    if len(by_letters := dict(zip(letters, labels, strict=True))) == len(labels):  # there is no tie to break
        return [by_letters[key] for key in sorted(letters)]
    keys = letters, folded.split(mark), text.swapcase().split(mark)
    return [row[-1] for row in sorted(zip(*keys, labels, strict=True))]


def observed_levels(values: pl.Series) -> list[str]:
    """The labels that occur, in an Enum's own order and otherwise sorted."""
    return in_level_order(distinct_values(values), values.dtype)


def in_level_order(distinct: list[Any], dtype: pl.DataType) -> list[str]:
    if isinstance(dtype, pl.Enum):
        present = set(distinct)
        return [level for level in dtype.categories.to_list() if level in present]
    if not isinstance(dtype, pl.String | pl.Categorical):
        return list(dict.fromkeys(map(label_of, sorted(distinct))))  # a label shows no nanoseconds
    if isinstance(dtype, pl.Categorical) and all(map(_NUMBER.fullmatch, distinct)):
        return sorted(sorted(distinct), key=float)  # numbers that pandas held as categories
    return sorted_labels(distinct)


def levels_of(values: pl.Series) -> list[str]:
    """Like `observed_levels`, but with an Enum's unused levels too."""
    return values.dtype.categories.to_list() if isinstance(values.dtype, pl.Enum) else observed_levels(values)


def codes_of(values: pl.Series, levels: Sequence[str]) -> Ints:
    """Each value's position in `levels`, matched by label, or -1."""
    if isinstance(values.dtype, pl.String | pl.Enum | pl.Categorical | pl.Null):
        return _codes_of_labels(values, levels)
    is_whole = isinstance(values.dtype, _NUMPY_INTEGERS) and not values.null_count()
    if not (is_whole or values.dtype.is_float() or values.dtype == pl.Boolean):  # floats would merge some
        ordered, ranks = values.alias("").unique().drop_nulls().sort(), values.alias("").rank("dense")
        return _positions([None, *map(label_of, ordered)], levels).take(ranks.fill_null(0).to_numpy())
    distinct = sorted(distinct_values(values))
    table = _positions([*map(label_of, distinct), None], levels)
    if not is_whole:  # null becomes NaN, which sorts after every value and so lands on the table's last entry
        return table[np.searchsorted(np.array(distinct, np.float64), values.cast(pl.Float64).to_numpy())]
    found = values.to_numpy()
    if distinct == table[:-1].tolist():  # as for 0 and 1
        return found.astype(np.int64, copy=False)
    if distinct[0] >= 0 and distinct[-1] < len(found):  # each number can be its own position
        by_number = np.empty(distinct[-1] + 1, np.int64)
        by_number[distinct] = table[:-1]
        return by_number.take(found.astype(np.int64, copy=False))  # NumPy 2.0 takes no UInt64
    return table[np.searchsorted(np.array(distinct, found.dtype), found)]


def _codes_of_labels(values: pl.Series, levels: Sequence[str]) -> Ints:
    if len(values) <= _ROWS_FOR_PYTHON:
        return _positions(values.to_list(), levels)
    if isinstance(dtype := values.dtype, pl.Enum):  # a cast to another would hash the text of every row
        table, own = _positions([*dtype.categories.to_list(), None], levels), values.to_physical()
        return table.take((own.cast(pl.Int64).fill_null(-1) if own.null_count() else own).to_numpy())
    if isinstance(values.dtype, pl.String) and len(levels) <= _FEW_LEVELS and not values.null_count():
        small = np.full(len(values), -1, np.int8)
        for number, level in enumerate(levels, 1):
            small += (values == level).to_numpy().view(np.int8) * np.int8(number)
        return small.astype(np.int64)
    codes = values.cast(pl.Enum(levels), strict=False).to_physical().cast(pl.Int64)
    return (codes.fill_null(-1) if codes.null_count() else codes).to_numpy()


def _positions(labels: Iterable[str | None], levels: Sequence[str]) -> Ints:
    positions: dict[str | None, int] = {level: position for position, level in enumerate(levels)}
    return np.array([positions.get(label, -1) for label in labels], np.int64)


def labelled(name: str, codes: NDArray[np.signedinteger[Any]], levels: Sequence[str]) -> pl.Series:
    """The inverse of `codes_of`."""
    # Polars takes its own type of index several times faster than others.
    rows: NDArray[np.uint32] = np.add(codes, 1, dtype=np.uint32, casting="unsafe")
    return _labels(tuple(levels))[rows].alias(name)


@lru_cache(maxsize=16)
def _labels(levels: tuple[str, ...]) -> pl.Series:
    return pl.Series([None, *levels], dtype=pl.Enum(levels))


def new_levels(values: pl.Series, levels: Sequence[str]) -> list[str]:
    known = set(levels)
    return [label for label in observed_levels(values) if label not in known]


def is_flag(values: pl.Series) -> bool:
    """Whether it holds truth values, or integers such as 0 and 1. That shows far sooner than which values occur."""
    if not values.dtype.is_integer():
        return isinstance(values.dtype, pl.Boolean)
    return cast(int, values.max() or 0) - cast(int, values.min() or 0) < 2


def has_at_most(values: pl.Series, count: int) -> bool:
    """Whether there are no more different values than this. The first few usually show that there are."""
    return all(part.n_unique() - part.has_nulls() <= count for part in (values.head(10 * count), values))


def distinct_values(values: pl.Series) -> list[Any]:
    """In no particular order, and without null."""
    if is_flag(values):
        return list({values.min(), values.max()} - {None})
    if (counts := count_few_labels(values)) is not None:
        return list(counts)
    if len(values) > _ROWS_WORTH_THREADS:
        size = -(-len(values) // thread_count())
        parts = [values.slice(start, size) for start in range(0, len(values), size)]
        values = pl.concat(map_in_threads(pl.Series.unique, parts, thread_count()))
    # Polars runs `unique` as a query, whose fixed cost is more than counting a few rows takes.
    found = values.unique() if len(values) > _FEW_ROWS else values.alias("").value_counts().to_series()
    return [value for value in found.to_list() if value is not None]


def count_few_labels(values: pl.Series) -> dict[str, int] | None:
    """The rows of each label, if this is a long column of text in which a sample finds the few that there are."""
    if len(values) <= 5 * _FEW_ROWS or not isinstance(values.dtype, pl.String):
        return None
    guessed = distinct_values(values.alias("").gather_every(len(values) // _FEW_ROWS + 1))
    if len(guessed) > _FEW_LEVELS:
        return None
    counts = {label: int((values == label).sum()) for label in guessed}
    return counts if sum(counts.values()) == values.count() else None
