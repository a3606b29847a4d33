"""The files of Stata, SPSS and SAS, which pyreadstat parses."""

import io
from collections.abc import Callable
from typing import Any

import polars as pl

from tidyimb.core.errors import DataError, error_context
from tidyimb.files.layout import check_width
from tidyimb.files.options import Options
from tidyimb.files.source import MAX_CELLS, MAX_WHOLE_BYTES, Kind, Source, check_cells, damaged
from tidyimb.files.statistical_dates import as_declared_times, format_name
from tidyimb.files.value_labels import Labels, apply_labels


def read_statistical(source: Source, kind: Kind, options: Options) -> pl.DataFrame:
    content = source.read(MAX_WHOLE_BYTES)
    reader = _reader(kind, content)
    settings: dict[str, Any] = {"output_format": "dict"}
    if reader.__name__ == "read_por":
        options.refuse("SPSS portable files", "encoding")
    else:
        settings["encoding"] = options.encoding
    # Only on request does pyreadstat say which codes SPSS takes for missing values.
    missing = {"user_missing": True} if reader.__name__ == "read_sav" else {}
    _, about = _parse(reader, kind, content, metadataonly=True, **missing, **settings)
    if not all(about.column_names):
        raise DataError(f"This {kind} file is damaged: a column has no name.")
    width = max(len(about.column_names), 1)
    check_width(width)
    most = MAX_CELLS // width + 1 if options.n_max is None else min(options.n_max, MAX_CELLS // width + 1)
    check_cells(min(about.number_rows or 0, most) * width)
    # pyreadstat knows few date formats, and wraps durations at 24 hours.
    cells, _ = _parse(
        reader, kind, content, disable_datetime_conversion=True, row_limit=max(most, 1), **settings
    )
    labels = _catalog_labels(source, about, options) if kind == "SAS" else about.variable_value_labels
    columns = []
    for name in about.column_names:
        values = _values(cells.pop(name), is_text=about.readstat_variable_types[name] == "string")
        check_cells(len(values) * width)
        times = as_declared_times(values, kind, about.original_variable_types.get(name) or "")
        if times is None:
            valid = _without_missing(labels.get(name, {}), about.missing_ranges.get(name, []))
            columns.append(apply_labels(values.alias(name), valid, options))
        else:
            columns.append(times.alias(name))
    return pl.DataFrame(columns)


def _reader(kind: Kind, content: bytes) -> Callable[..., Any]:
    import pyreadstat

    if kind == "Stata":
        return pyreadstat.read_dta
    if kind == "SPSS":
        return pyreadstat.read_sav if content.startswith(b"$FL") else pyreadstat.read_por
    if not content.startswith(b"HEADER RECORD"):
        return pyreadstat.read_sas7bdat
    # A transport file states no number of rows, so these faults would otherwise pass for data.
    if len(content) % 80:
        raise DataError("This SAS file is cut short or damaged (it does not end with a whole record).")
    if content.count(b"HEADER RECORD*******MEMB") > 1:
        raise DataError("This SAS transport file holds several tables. Export each to a file of its own.")
    return pyreadstat.read_xport


def _parse(reader: Callable[..., Any], kind: Kind, content: bytes, **settings: Any) -> Any:
    from pyreadstat import PyreadstatError, ReadstatError

    try:
        return reader(io.BytesIO(content), **settings)
    except (ReadstatError, PyreadstatError, UnicodeError) as error:
        if isinstance(error, UnicodeError) or "encoding" in str(error) or "character set" in str(error):
            raise DataError(
                f"The text in this {kind} file cannot be decoded ({error}). Name its encoding with encoding=."
            ) from None
        raise damaged(kind, error) from None


def _values(cells: Any, *, is_text: bool) -> pl.Series:
    """These programs write missing text as empty text."""
    if is_text:
        return pl.Series([cell or None for cell in cells], dtype=pl.String)
    values = pl.Series(list(cells), strict=False)
    return values if values.dtype.is_integer() else values.cast(pl.Float64).fill_nan(None)


def _without_missing(labels: Labels, ranges: list[dict[str, Any]]) -> Labels:
    return {
        code: label
        for code, label in labels.items()
        if not any(
            isinstance(code, str) == isinstance(r["lo"], str) and r["lo"] <= code <= r["hi"] for r in ranges
        )
    }


def _catalog_labels(source: Source, about: Any, options: Options) -> dict[str, Labels]:
    """SAS keeps value labels in a catalog beside the table."""
    from pyreadstat import read_sas7bcat

    beside = (source.path.with_suffix(".sas7bcat"), source.path.with_name("formats.sas7bcat"))
    forms = {name: form for name, form in about.original_variable_types.items() if form}
    if not forms or not (path := next((p for p in beside if p.is_file()), None)):
        return {}
    content = Source.at(path).read(MAX_WHOLE_BYTES)
    with error_context(path.name):
        _, catalog = _parse(read_sas7bcat, "SAS", content, encoding=options.encoding, output_format="dict")
    formats = {format_name(form): labels for form, labels in catalog.value_labels.items()}
    return {name: formats.get(format_name(form), {}) for name, form in forms.items()}
