"""Text cells: padding, missing values, and labels that are spelt in several ways."""

import re
from collections.abc import Collection

import polars as pl

from tidyimb.core.errors import DataError, warn
from tidyimb.core.text import listing
from tidyimb.data.outcome import MAX_CLASSES
from tidyimb.data.spellings import folded

# "None" is not here: it is a common category.
MISSING = ("NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null")
PADDING = " \t\n\r\0\u00a0\u2007\u202f\u3000\u200b\ufeff"
_WORDS = re.compile("(?!(?i:true|false)$)[A-Za-z]+([ _/-][A-Za-z]+)*")


def without(text: pl.Series, markers: Collection[str]) -> pl.Series:
    """The cells without padding, and null for the empty ones and the markers."""
    text = text.str.strip_chars(PADDING)
    return text.set(text.is_in(["", *markers]), None)


def are_plain_words(labels: pl.Series, markers: Collection[str]) -> bool:
    """Whether these few labels have no padding, digit, accent or marker among them. Most columns have none."""
    return len(labels) <= MAX_CLASSES and all(
        label is None or (_WORDS.fullmatch(label) and label not in markers) for label in labels.to_list()
    )


def composed(text: pl.Series) -> pl.Series:
    """One spelling for each accent, which macOS stores apart from its letter."""
    return text.str.normalize("NFC") if text.str.contains(r"\p{M}").any() else text


def check_markers(name: str, labels: pl.Series) -> None:
    """Among two-letter codes, NA may well be Namibia or North America."""
    if (labels.str.strip_chars(PADDING) == "NA").any():
        codes = without(labels, MISSING).drop_nulls()
        if codes.str.contains("^[A-Z]{2}$").all() and len(codes := codes.unique().sort()) > 1:
            raise DataError(
                f"Column {name!r} holds 'NA' among the codes {listing(codes, 3)}, so it could be a code or a "
                "missing value. Pass null_values=[] to keep it, or null_values=['NA'] to drop it."
            )


def usual_spellings(name: str, text: pl.Series, labels: pl.Series) -> dict[str, str]:
    """The commonest spelling for each label that has several, in a column of repeated labels."""
    if len(labels) > MAX_CLASSES:
        return {}
    groups: dict[str, list[str]] = {}
    for label in sorted(filter(None, labels.to_list())):
        groups.setdefault(folded(label), []).append(label)
    rivals = [group for group in groups.values() if len(group) > 1]
    if not rivals or len(groups) > max(text.count() / 2, 2):
        return {}
    counts = dict(text.alias("label").value_counts().iter_rows())
    usual = {label: max(group, key=counts.__getitem__) for group in rivals for label in group}
    changes = {label: spelling for label, spelling in usual.items() if label != spelling}
    shown = ", ".join(f"{label!r} as {spelling!r}" for label, spelling in list(changes.items())[:3])
    warn(
        f"Column {name!r} spells some labels in several ways, so it was read with {shown}"
        f"{' and more' * (len(changes) > 3)}. To keep them apart, make it a String with types=."
    )
    return changes
