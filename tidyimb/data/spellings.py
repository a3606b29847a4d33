"""Matching labels to known levels that are spelt in another way."""

import re
import unicodedata
from collections.abc import Callable, Hashable, Iterable, Sequence
from decimal import Decimal
from typing import Any, Self

import numpy as np
import polars as pl

from tidyimb.core.errors import DataError
from tidyimb.core.text import format_list
from tidyimb.data.frames import kind_of
from tidyimb.data.levels import codes_of, distinct_values, label_of, observed_levels

_WHOLE_NUMBER = re.compile(r"0*([0-9]+)(\.0+)?")
_PLAIN_INTEGER = re.compile("-?[1-9][0-9]*")
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]{1,3})?")
_INTERVAL = re.compile(r"([(\[])(\S+), (\S+)([)\]])")
_BOOLEANS = {"true": True, "false": False}
_CURLY = str.maketrans("‘’“”–—", "''\"\"--")
_FLOATS: dict[Any, Callable[[str], Any]] = {pl.Float16: np.float16, pl.Float32: np.float32, pl.Float64: float}


class ComparedLabels(tuple[str, ...]):
    """The text that expressions compare a column with. It stands in for levels that a fit has not kept."""

    @classmethod
    def of(cls, name: str, comparisons: Iterable[tuple[str, str]]) -> Self:
        return cls(dict.fromkeys(text for column, text in comparisons if column == name))


def match_spelling(text: pl.Series, levels: Iterable[str]) -> pl.Series:
    """Give a level's spelling to the cells of a file that differ from it only in case or the like.

    If two levels differ in no more than that, as the genotypes AA and Aa do, then spelling matters and nothing changes.
    """
    groups = _grouped(levels := list(levels), _file_key)
    others = text.filter(~text.is_in(levels)).unique()
    changes = _unambiguous_matches(others, groups, _file_key)
    return text.replace(changes) if changes else text


def normalize_label(label: str) -> str:
    """Without case, padding, curly quotes or a last full stop."""
    return unicodedata.normalize("NFKC", label).translate(_CURLY).strip().removesuffix(".").casefold()


def respellings(name: str, values: pl.Series, levels: Sequence[str]) -> dict[str, str]:
    """The level that each label of a column stands for, where it has the same value but another spelling."""
    if kind_of(values.dtype) in ("numeric", "logical"):
        return _match_numbers(name, values, () if isinstance(levels, ComparedLabels) else levels)
    if isinstance(values.dtype, pl.String):  # it is as the user wrote it, so 1.10 need not be 1.1
        return _match_boolean_words(values, levels)
    known = set(levels)
    # Categories are text here, but may have been numbers, Booleans or intervals in pandas.
    others = [label for label in map(label_of, distinct_values(values)) if label not in known]
    if not (others := [label for label in others if not _is_padded_number(label)]):
        return {}
    return _unambiguous_matches(others, _grouped(levels, _value_of), _value_of)


def truth_of(label: str) -> bool | None:
    """What true, false, 1 and 0 mean, however they are spelt."""
    value = _value_of(label)
    return bool(value) if value in (0, 1) else None


def as_text(values: pl.Series, changes: dict[str, str]) -> pl.Series:
    """The label of each value, after these changes."""
    if kind_of(values.dtype) == "nominal":
        text = values.cast(pl.String)
        return text.replace(changes) if changes else text
    labels = observed_levels(values)
    text = pl.Series([*(changes.get(label, label) for label in labels), None], dtype=pl.String)
    return text.gather(codes_of(values, labels))


def _match_numbers(name: str, values: pl.Series, levels: Sequence[str]) -> dict[str, str]:
    """Numbers and Booleans have no spelling, so one that fits two levels, or cannot fit any, is refused."""
    if not (labels := observed_levels(values)):
        return {}
    parse = _FLOATS.get(type(values.dtype), Decimal)  # at the column's own precision
    with np.errstate(over="ignore"):
        groups = _grouped(levels, lambda level: _value_of(level, parse))
        matches = {label: groups.get(_value_of(label, parse), []) for label in labels}
    problem = f"Column {name!r} held text in training, but is {values.dtype} here"
    if not levels:
        raise DataError(
            f"{problem}, and the fit needs its spelling. Convert it to the text that training had."
        )
    is_boolean = values.dtype == pl.Boolean
    if not groups or (is_boolean and not all(matches.values()) and not _boolean_words(levels)):
        raise DataError(
            f"{problem}. Convert {format_list(labels)} to the levels, which are {format_list(levels)}."
        )
    for label, found in matches.items():
        if len(found) > 1:
            raise DataError(
                f"{problem}, so {label} could be any of {format_list(found)}. Pass the column as text."
            )
    return {label: found[0] for label, found in matches.items() if found and found != [label]}


def _match_boolean_words(text: pl.Series, levels: Sequence[str]) -> dict[str, str]:
    if not (words := _boolean_words(levels)):
        return {}
    others = [label for label in _boolean_words(distinct_values(text)) if label not in words]
    return _unambiguous_matches(others, _grouped(words, _value_of), _value_of)


def _boolean_words(labels: Iterable[str]) -> list[str]:
    return [label for label in labels if label.lower() in _BOOLEANS]


def _unambiguous_matches(
    labels: Iterable[str | None], groups: dict[Hashable, list[str]], key: Callable[[str], Hashable]
) -> dict[str, str]:
    """The level with each label's key. Nothing matches if any two levels share a key."""
    if any(len(group) > 1 for group in groups.values()):
        return {}
    return {label: group[0] for label in labels if label is not None and (group := groups.get(key(label)))}


def _grouped(levels: Iterable[str], key: Callable[[str], Hashable]) -> dict[Hashable, list[str]]:
    groups: dict[Hashable, list[str]] = {}
    for level in levels:
        if (found := key(level)) is not None:
            groups.setdefault(found, []).append(level)
    return groups


def _file_key(label: str) -> str:
    """The key by which cells match. A spreadsheet turns the code 01 into 1, and pandas turns 1 into 1.0."""
    return number[1] if (number := _WHOLE_NUMBER.fullmatch(label)) else normalize_label(label)


def _value_of(label: str, parse: Callable[[str], Hashable] = Decimal) -> Hashable:
    """The number, Boolean or interval that a label spells, or None. As in Python, true equals 1."""
    text = label.strip().lower()
    if _NUMBER.fullmatch(text):
        return parse(text)
    if interval := _INTERVAL.fullmatch(text):
        return tuple(Decimal(part) if _NUMBER.fullmatch(part) else part for part in interval.groups())
    return _BOOLEANS.get(text)


def _is_padded_number(label: str) -> bool:
    """No number prints as 007 or 1.10, so these were text all along."""
    is_number = isinstance(_value_of(label), Decimal)
    return is_number and not _PLAIN_INTEGER.fullmatch(label) and label != label_of(float(label))
