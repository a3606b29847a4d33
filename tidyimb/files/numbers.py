"""Numbers as people write them, with a decimal point or a decimal comma."""

from collections.abc import Iterable

import polars as pl

from tidyimb.core.errors import DataError

_GAP = "[ '’\u00a0\u202f]"
_EXACT_IN_A_FLOAT = 2**53


def _pattern(decimal: str, thousands: str) -> str:
    whole = rf"([0-9]+|[1-9][0-9]{{0,2}}(([{thousands}][0-9]{{3}})+|({_GAP}[0-9]{{3}})+))"
    return rf"(?i)^[-+−]?(({whole}([{decimal}][0-9]*)?|[{decimal}][0-9]+)(e[-+]?[0-9]+)?|inf|infinity)$"


_NUMBER = {".": _pattern(".", ","), ",": _pattern(",", ".")}
ANY_NUMBER = "|".join(f"({pattern})" for pattern in _NUMBER.values())


def as_plain(text: pl.Series, decimal: str) -> pl.Series:
    """The numbers in the spelling that Polars casts, and null for whatever else there is."""
    if decimal == "." and text.cast(pl.Float64, strict=False).null_count() == text.null_count():
        return text
    numbers = pl.select(pl.when(text.str.contains(_NUMBER[decimal])).then(text)).to_series()
    spelling = dict.fromkeys(".," + _GAP[1:-1], "") | {decimal: ".", "−": "-"}
    return numbers.str.replace_many(spelling)


def as_numbers(plain: pl.Series) -> pl.Series | None:
    """Integers or floats, or None for identifiers that either would damage."""
    if plain.str.contains("^0[0-9]+$").any():
        return None
    whole = plain.cast(pl.Int64, strict=False)
    if whole.null_count() == plain.null_count():
        return whole
    floats = plain.cast(pl.Float64, strict=False)
    if (floats.abs() > _EXACT_IN_A_FLOAT).any() and plain.str.contains(r"^[-+]?[0-9]+(\.0)?$").all():
        return None
    return floats


def as_type(plain: pl.Series, dtype: pl.DataType) -> pl.Series:
    """Null where a number does not fit. 12.0 and 1e3 are whole numbers."""
    values = plain.cast(dtype, strict=False)
    if dtype.is_integer() and values.null_count() > plain.null_count():
        floats = plain.cast(pl.Float64, strict=False)
        is_whole = (floats == floats.round()) & (floats.abs() <= _EXACT_IN_A_FLOAT)
        return values.fill_null(floats.set(~is_whole, None).cast(dtype, strict=False))
    return values


def marks_shown(text: pl.Series) -> dict[str, str]:
    """For each decimal mark that the values prove, one value that only it can read."""
    point, comma = (text.str.contains(_NUMBER[mark]) for mark in ".,")
    proofs = {".": text.filter(point & ~comma), ",": text.filter(comma & ~point)}
    return {mark: values[0] for mark, values in proofs.items() if len(values)}


def decimal_of_table(columns: Iterable[tuple[str, pl.Series]]) -> str | None:
    """The mark that the columns of numbers agree on, if any shows one."""
    shown: dict[str, str] = {}
    for name, text in columns:
        if text.str.contains("[.,]").any() and text.str.contains(ANY_NUMBER).all():
            for mark, value in marks_shown(text).items():
                shown.setdefault(mark, f"{value!r} in {name!r}")
    if len(shown) > 1:
        raise DataError(
            f"The file has both decimal points ({shown['.']}) and decimal commas ({shown[',']}). "
            "Say which marks decimals with decimal='.' or decimal=','."
        )
    return next(iter(shown), None)


def decimal_of_column(name: str, text: pl.Series, *, point_is_usual: bool) -> str:
    """The mark for a column of a table whose first rows showed none."""
    if point_is_usual and not text.str.contains(",", literal=True).any():
        return "."
    marked = text.filter(text.str.contains("[.,]") & text.str.contains(ANY_NUMBER))
    if marked.is_empty():
        return "."
    if (mark := decimal_of_table([(name, marked)])) is None:
        value = marked[0]
        raise DataError(
            f"Column {name!r} holds {value!r}, in which the mark could set off decimals or thousands. "
            "Say which marks decimals with decimal='.' or decimal=','."
        )
    return mark
