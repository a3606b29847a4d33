"""The labels of a nominal column, their order, and their integer codes."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import chain, count
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tidyimb.core.arrays import Ints

# The order of ICU, with which R sorts: these signs, then digits, then letters.
_SIGNS = "\t\n\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$"
_SIGN_RANKS = str.maketrans({sign: chr(rank) for rank, sign in enumerate(_SIGNS)})
_ACCENTS = re.compile("[\u0300-\u036f]")
_SAMPLE_ROWS = 2_000
_FEW_LEVELS = 6  # comparing text with this many labels is quicker than hashing it
_FEW_ROWS = 100  # as in each of thousands of groups, where Python is quicker than a call to Polars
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
    # Joined by a character that they lack, thousands of labels are converted in a few calls.
    text = "".join(labels)
    separator = next(
        separator for separator in map(chr, chain([0x7F], count(0xF0000))) if separator not in text
    )
    text = separator.join(labels)
    folded = unicodedata.normalize("NFD", text).casefold()
    letters = _ACCENTS.sub("", folded).translate(_SIGN_RANKS).split(separator)
    if len(by_letters := dict(zip(letters, labels, strict=True))) == len(labels):  # there is no tie to break
        return [by_letters[key] for key in sorted(letters)]
    keys = letters, folded.split(separator), text.swapcase().split(separator)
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
    if len(values) <= _FEW_ROWS:
        return _positions(values.to_list(), levels)
    if isinstance(values.dtype, pl.String) and len(levels) <= _FEW_LEVELS and not values.null_count():
        small = np.full(len(values), -1, np.int8)
        for number, level in enumerate(levels, 1):
            small += (values == level).to_numpy().view(np.int8) * np.int8(number)
        return small.astype(np.int64)
    if isinstance(values.dtype, pl.String | pl.Enum | pl.Categorical | pl.Null):
        codes = values.cast(pl.Enum(levels), strict=False).to_physical().cast(pl.Int64)
        return codes.fill_null(-1).to_numpy()
    if _is_zero_or_one(values):
        return _positions([0, 1], levels).take(values.cast(pl.Int64).to_numpy())
    distinct = values.alias("").unique().sort()
    return _positions(distinct, levels).take(distinct.search_sorted(values.alias("")).to_numpy())


def _positions(values: Iterable[object], levels: Sequence[str]) -> Ints:
    known = {level: position for position, level in enumerate(levels)}
    return np.array([-1 if value is None else known.get(label_of(value), -1) for value in values], np.int64)


def _is_zero_or_one(values: pl.Series) -> bool:
    """The usual coding of an outcome, which needs no hashing or searching."""
    return values.dtype.is_integer() and not values.null_count() and {values.min(), values.max()} <= {0, 1}


def labelled(name: str, codes: NDArray[np.signedinteger[Any]], levels: Sequence[str]) -> pl.Series:
    """The inverse of `codes_of`."""
    return pl.Series([None, *levels], dtype=pl.Enum(levels))[codes.astype(np.int64) + 1].alias(name)


def new_levels(values: pl.Series, levels: Sequence[str]) -> list[str]:
    known = set(levels)
    return [label for label in observed_levels(values) if label not in known]


def has_at_most(values: pl.Series, count: int) -> bool:
    """Whether there are no more different values than this. The first rows usually show more, which saves a pass."""
    return all(part.n_unique() - part.has_nulls() <= count for part in (values.head(10 * count), values))


def distinct_values(values: pl.Series) -> list[Any]:
    """In no particular order, and without null."""
    if _is_zero_or_one(values):
        return list({values.min(), values.max()})
    counts = count_few_labels(values)
    return values.alias("").unique().drop_nulls().to_list() if counts is None else list(counts)


def count_few_labels(values: pl.Series) -> dict[str, int] | None:
    """The rows of each label, if this is a long text column and a sample finds all of its few labels."""
    if len(values) <= 5 * _SAMPLE_ROWS or not isinstance(values.dtype, pl.String):
        return None
    sampled = distinct_values(values.alias("").gather_every(len(values) // _SAMPLE_ROWS + 1))
    if len(sampled) > _FEW_LEVELS:
        return None
    counts = {label: int((values == label).sum()) for label in sampled}
    return counts if sum(counts.values()) == values.count() else None
