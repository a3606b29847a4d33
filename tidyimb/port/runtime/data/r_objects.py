"""The frames and the tuning results in R's own files. Nothing in them is run."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from tidyimb.core.errors import DataError, warn
from tidyimb.core.text import format_list
from tidyimb.data.row_names import ROW_NAMES
from tidyimb.files.formats.r.frames import RConverter, parse_r_file
from tidyimb.files.options import ReadOptions
from tidyimb.files.source.file import SourceFile
from tidyimb.port.runtime.models.saved_results import SavedResults

if TYPE_CHECKING:
    from rdata.parser import RObject

_WITH_OTHER_TABLES = {"last_fit", "tune_race"}


def read_r_objects(path: Path) -> dict[str, pl.DataFrame | SavedResults]:
    """Those that can be read, by name. A workspace often holds others that the script never uses."""
    converter, top, is_workspace = parse_r_file(SourceFile.from_path(path), ReadOptions())
    objects: dict[str, pl.DataFrame | SavedResults] = {}
    ordered = []
    for name, value in converter.pairs(top) if is_workspace else [("", top)]:
        classes = set(converter.texts(value, "class"))
        with suppress(*[DataError] * is_workspace):
            if "tune_results" in classes and not classes & _WITH_OTHER_TABLES:
                objects[name] = _results(converter, value)
            elif converter.is_frame(value):
                objects[name] = _frame(converter, value)
                ordered += converter.ordered_columns(value)
    if ordered:
        warn(
            f"{path} has the ordered factors {format_list(ordered)}, which an Enum cannot mark. For R's polynomial "
            "contrasts, name them in step_dummy(contrasts=...), or in a formula's contr.poly()."
        )
    return objects


def _frame(converter: RConverter, value: "RObject") -> pl.DataFrame:
    return converter.frame(value, ReadOptions()).drop(ROW_NAMES, strict=False)


def _results(converter: RConverter, results: "RObject") -> SavedResults:
    columns = _items(converter, results)
    ids = [converter.column(name, columns[name]).alias(name) for name in ("id", "id2") if name in columns]

    def unnested(name: str) -> pl.DataFrame:
        parts = [
            _frame(converter, part).select(*(pl.lit(each[at]).alias(each.name) for each in ids), pl.all())
            for at, part in enumerate(columns[name].value)
            if converter.is_frame(part)  # a resample that failed has none
        ]
        if not parts:
            raise DataError("These results have no scores, since every fit failed.")
        return pl.concat(parts, how="diagonal_relaxed")

    metric_set = converter.attribute(results, "metrics")
    if (metrics := metric_set and converter.attribute(metric_set, "metrics")) is None or ".iter" in columns:
        raise DataError(
            "Only the results of tune_grid() and fit_resamples() can be read, from tune 0.1.1 on."
        )
    scores = unnested(".metrics")
    directions = {
        name.rpartition("::")[2]: str(converter.texts(each, "direction")[0])
        for name, each in _items(converter, metrics).items()
    }
    if unknown := set(scores[".metric"]) - directions.keys():
        raise DataError(f"The results do not say which values of {format_list(sorted(unknown))} are best.")
    predictions = (
        unnested(".predictions").with_columns(pl.col(".row") - 1) if ".predictions" in columns else None
    )
    return SavedResults.of(scores, directions, predictions)


def _items(converter: RConverter, value: "RObject") -> dict[str, "RObject"]:
    return dict(zip(map(str, converter.texts(value, "names")), value.value, strict=True))
