"""Text cells: padding, missing values, and labels that are spelt in several ways."""

import re
from collections.abc import Collection, Mapping, Sequence
from string import capwords

import polars as pl

from tidyimb.core.errors import DataError, warn
from tidyimb.core.text import format_list
from tidyimb.data.outcome import MAX_CLASSES
from tidyimb.data.spellings import normalize_label

_SHEET_ERRORS = (
    "#N/A #DIV/0! #VALUE! #REF! #NAME? #NUM! #NULL! #SPILL! #CALC! #ERROR! "
    "#NV #WERT! #BEZUG! #ZAHL! #VALEUR! #NOM? #NOMBRE! #N/D #¡DIV/0! #¡VALOR! #¡REF! #¿NOMBRE? #¡NUM!"
)  # the second line has German, French and Spanish ones
# "None" is not here: it is a common category.
NULL_VALUES = ("NA", "N/A", "n/a", "<NA>", "NaN", "nan", "NULL", "null", *_SHEET_ERRORS.split())
PADDING = " \t\n\r\0\u00a0\u2007\u202f\u3000\u200b\ufeff"
_ALLELES = re.compile(r"(?i)(([^\W\d_])[/|]?\2[ ;]?)+")  # as in Aa, A/a and AaBb
_ANSWERS = {"yes", "no", "true", "false", "male", "female"}
_INITIALS = ({"y", "n"}, {"t", "f"}, {"m", "f"})
_MISSPELLING_SHARE = 0.2  # of the rows that have the usual spelling


def clean_text(text: pl.Series, null_values: Collection[str]) -> pl.Series:
    """Strip padding, and replace empty cells and null values with null."""
    text = text.str.strip_chars(PADDING)
    return text.set(text.is_in(["", *null_values]), None)


def normalize_accents(text: pl.Series) -> pl.Series:
    """Normalize to NFC, since macOS stores an accent apart from its letter."""
    return text.str.normalize("NFC") if text.str.contains(r"\p{M}").any() else text


def check_ambiguous_na(name: str, labels: pl.Series) -> None:
    """Among two-letter codes, NA may well be Namibia or North America."""
    if (labels.str.strip_chars(PADDING) == "NA").any():
        codes = clean_text(labels, NULL_VALUES).drop_nulls()
        if codes.str.contains("^[A-Z]{2}$").all() and len(codes := codes.unique().sort()) > 1:
            raise DataError(
                f"Column {name!r} holds 'NA' among the codes {format_list(codes, 3)}, so it could be a code or a "
                "missing value. Pass null_values=[] to keep it, or null_values=['NA'] to drop it."
            )


def spelling_corrections(name: str, text: pl.Series, labels: pl.Series) -> dict[str, str]:
    """Map each misspelled label to its commonest spelling. Raises if two spellings may be different labels."""
    if len(labels := labels.unique()) > MAX_CLASSES:
        return {}
    groups: dict[str, list[str]] = {}
    for label in sorted(filter(None, labels.to_list())):
        groups.setdefault(normalize_label(label), []).append(label)
    variants = [group for group in groups.values() if len(group) > 1]
    if not variants or len(groups) > max(text.count() / 2, 2):
        return {}
    counts = dict(text.alias("label").value_counts().iter_rows())
    usual = {label: max(group, key=counts.__getitem__) for group in variants for label in group}
    changes = {label: spelling for label, spelling in usual.items() if label != spelling}
    for label, spelling in changes.items():
        if set(groups) not in _INITIALS and not _is_misspelling(label, spelling, counts):
            raise DataError(
                f"Column {name!r} holds {format_list(groups[normalize_label(label)])}, "
                "which could be one label or several. "
                "To keep them apart, make it a String with types=. "
                "To merge them, make it an Enum of the right spellings with types=."
            )
    shown = ", ".join(f"{label!r} as {spelling!r}" for label, spelling in list(changes.items())[:3])
    warn(
        f"Column {name!r} spells some labels in several ways, so it was read with {shown}"
        f"{' and more' * (len(changes) > 3)}. To keep them apart, make it a String with types=."
    )
    return changes


def _is_misspelling(label: str, usual: str, counts: Mapping[str, int]) -> bool:
    """Case matters in genotypes, units and codes, but not in an ordinary word whose other form is rare."""
    letters, usual_letters = (re.sub(r"\W", "", each) for each in (label, usual))
    if letters == usual_letters or letters.casefold() in _ANSWERS:
        return True
    column_formats = (label.lower(), label.upper(), label.capitalize(), label.title(), capwords(label))
    return (
        is_word(usual)
        and label in column_formats
        and counts[label] <= max(counts[usual] * _MISSPELLING_SHARE, 1)
    )


def is_word(label: str) -> bool:
    """Whether it has an ordinary word in it, unlike `Aa`, `mW` or `BRCA1`."""
    has_word = re.search(r"(?<![^\W_])[^\W\d_]{3,}(?![^\W_])", label) is not None
    return label.casefold() in _ANSWERS or (has_word and not _ALLELES.fullmatch(label))


def case_insensitive_levels(levels: Sequence[str]) -> list[str]:
    """The levels that may be matched in any case. Not genotypes, nor codes if some levels differ only in case."""
    if len({level.casefold() for level in levels}) < len(levels):
        return [level for level in levels if is_word(level) or level.lower() == level.upper()]
    return [level for level in levels if not _ALLELES.fullmatch(level)]


def dtype_for_levels(levels: Sequence[str]) -> pl.DataType:
    """An Enum, except for two levels: there it would make the first the event, and that is often "no"."""
    return pl.Enum(levels) if len(levels) > 2 else pl.String()
