"""`tidyimb predict`: scoring a file of any size with a saved model."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from tidyimb.cli.files import ReadingFlags, check_outputs
from tidyimb.cli.messages import ignore_broken_pipe, print_status
from tidyimb.core.errors import ArgumentError, DataError, warn
from tidyimb.core.writing import write_atomically

if TYPE_CHECKING:
    import polars as pl

    from tidyimb.data.schema import Schema

_SEPARATORS = {".csv": ",", ".tsv": "\t"}


def predict_command(
    model: Path,
    file: Path,
    /,
    *,
    output: Path | None = None,
    reading: ReadingFlags = ReadingFlags(),  # noqa: B008  # it is frozen
) -> None:
    """Put a saved model's predictions in front of each row of a file.

    Args:
        model: A file from `tidyimb compare --save`, or from `save` in Python.
        file: A table of any kind that `compare` reads. CSV and Parquet can be larger than memory.
        output: A .csv, .tsv or .parquet file. By default, CSV on standard output.
    """
    import polars as pl

    from tidyimb.data.frames import kind_of
    from tidyimb.files.read import scan_every_row
    from tidyimb.models.predictor import Predictor
    from tidyimb.persist import load

    check_outputs({"--output": output}, [model, file])
    kind = ".csv" if output is None else output.suffix.lower()
    if kind not in (*_SEPARATORS, ".parquet"):
        raise ArgumentError(f"--output must end in .csv, .tsv or .parquet, unlike {str(output)!r}.")
    if not isinstance(fit := load(model), Predictor):
        raise ArgumentError(f"{str(model)!r} holds a {type(fit).__name__}, not a fitted workflow or model.")
    # A column of whole numbers in training may have fractions now.
    types = {name: pl.Float64() if dtype.is_numeric() else dtype for name, dtype in fit._input_types.items()}
    types = {name: dtype for name, dtype in types.items() if kind_of(dtype) != "other"}
    options = reading.options
    rows = scan_every_row(file, **options | {"types": types | options.get("types", {})})
    scored = fit.augment(_warn_on_new_levels(rows, types))
    try:
        _write_predictions(scored, output, _SEPARATORS.get(kind))
    except pl.exceptions.PolarsError as error:
        raise DataError(f"Scoring {str(file)!r} failed: {str(error).splitlines()[0]}") from None


def _warn_on_new_levels(rows: "pl.LazyFrame", types: "Schema") -> "pl.LazyFrame":
    """A recipe that pools new levels would otherwise score a file that has M for Male without a warning."""
    import polars as pl

    from tidyimb.data.frames import in_batches
    from tidyimb.data.schema import describe_new_levels

    known = {name: dtype.categories.to_list() for name, dtype in types.items() if isinstance(dtype, pl.Enum)}

    def check(batch: pl.DataFrame) -> pl.DataFrame:
        for phrase in describe_new_levels(batch, {name: known[name] for name in known if name in batch}):
            warn(f"{phrase}, which the model has learned nothing about.")
        return batch

    return in_batches(rows, check)


def _write_predictions(scored: "pl.LazyFrame", output: Path | None, separator: str | None) -> None:
    from tidyimb.data.spreadsheet import as_plain_cells

    if output is None:
        with ignore_broken_pipe(sys.stdout):
            as_plain_cells(scored).sink_csv(sys.stdout.buffer)
        return
    # Python handles a signal only between the main thread's own steps, so that thread must not be in Polars.
    with write_atomically(output) as temporary, ThreadPoolExecutor(1) as pool:
        if separator is None:
            pool.submit(scored.sink_parquet, temporary).result()
        else:
            pool.submit(as_plain_cells(scored).sink_csv, temporary, separator=separator).result()
    print_status(f"Wrote the predictions to {output}.")
