"""The labels that Stata, SPSS and SAS attach to a column's codes."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any, TypeAlias

import polars as pl

from tidyimb.core.errors import warn
from tidyimb.core.text import format_list
from tidyimb.data.frames import kind_of
from tidyimb.data.levels import label_of
from tidyimb.files.columns.labels import dtype_for_levels
from tidyimb.files.options import ReadOptions

ValueLabels: TypeAlias = Mapping[Any, str]

_NO_ANSWER = re.compile(
    r"(?i)\b(missing|refus(ed|al)|unknown|do ?n.?t know|no (answer|response)|inapplicable|n/?a|dk|"
    r"not (applicable|available|answered|asked|ascertained|known|stated))\b"
)


def apply_labels(column: pl.Series, labels: ValueLabels, options: ReadOptions) -> pl.Series:
    """Labels if every value has one, and otherwise the values, as for a scale with labels only at its ends."""
    name, values, is_text = column.name, column.alias(""), column.dtype == pl.String
    null_values = options.null_values or ()
    # Stata and SAS also label their missing values .a to .z, which come as letters.
    labels = {code: label for code, label in labels.items() if isinstance(code, str) == is_text and label}
    listed = (
        [*null_values] if is_text else pl.Series(null_values, dtype=pl.String).cast(pl.Float64, strict=False)
    )
    missing = {*listed, *(code for code, label in labels.items() if label in null_values)} - {None}
    values = _codes_to_null(values, missing)
    labels = _unique_labels({code: labels[code] for code in sorted(labels) if code not in missing})
    if not labels:
        return values.alias(name)
    found = values.drop_nulls().unique().to_list()
    if _wants_labels(found, labels, (options.types or {}).get(name)):
        texts = [labels.get(code) or label_of(code) for code in found]
        named = values.replace_strict(found, texts, default=None, return_dtype=pl.String)
        return named.cast(dtype_for_levels(list(dict.fromkeys([*labels.values(), *texts])))).alias(name)
    if options.null_values is None and not is_text:
        values = _non_answers_to_null(name, values, {code: labels[code] for code in found if code in labels})
    return values.alias(name)


def _wants_labels(found: list[Any], labels: ValueLabels, wanted: pl.DataType | None) -> bool:
    """A given type decides, so that new rows are read as the training rows were, whichever codes they have."""
    if wanted is None:
        return all(code in labels for code in found)
    if isinstance(wanted, pl.Enum):
        levels = set(wanted.categories)
        return len(levels & set(labels.values())) >= len(levels & {*map(label_of, labels)})
    return kind_of(wanted) == "nominal"


def _unique_labels(labels: ValueLabels) -> ValueLabels:
    """Codes that share a label must not become one."""
    uses = Counter(labels.values())
    return {
        code: f"{label} ({label_of(code)})" if uses[label] > 1 else label for code, label in labels.items()
    }


def _non_answers_to_null(name: str, values: pl.Series, labels: ValueLabels) -> pl.Series:
    """Among ages, 99 with the label "Refused" is no age."""
    if codes := sorted(code for code, label in labels.items() if _NO_ANSWER.search(label)):
        warn(
            f"Column {name!r} holds amounts, so its codes for {format_list(labels[code] for code in codes)} "
            "were read as missing. To keep them, pass null_values=[]."
        )
    return _codes_to_null(values, set(codes))


def _codes_to_null(values: pl.Series, codes: set[Any]) -> pl.Series:
    if values.dtype == pl.String:
        return values.set(values.is_in(list(codes)), None)
    return values.set(values.cast(pl.Float64).is_in(list(map(float, codes))), None)
