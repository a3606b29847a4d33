"""`tidyimb predict`: scoring a file of any size with a saved model."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from tidyimb.cli.files import ReadingFlags, check_outputs
from tidyimb.cli.messages import ignore_broken_pipe, print_status
from tidyimb.cli.reasons import with_reasons
from tidyimb.core.errors import ArgumentError, DataError, warn
from tidyimb.core.writing import write_atomically

if TYPE_CHECKING:
    import polars as pl

    from tidyimb.data.outcome import Outcome
    from tidyimb.data.schema import Schema
    from tidyimb.models.predictor import Predictor

_SEPARATORS = {".csv": ",", ".tsv": "\t"}


def predict_command(
    model: Path,
    file: Path,
    /,
    *,
    output: Path | None = None,
    threshold: float | None = None,
    reasons: int | None = None,
    background: Path | None = None,
    reading: ReadingFlags = ReadingFlags(),  # noqa: B008  # it is frozen
) -> None:
    """Put a saved model's predictions in front of each row of a file.

    Args:
        model: A file from `tidyimb fit --save` or `tidyimb compare --save`, or from `save` in Python.
        file: A table of any kind that `fit` and `compare` read. CSV and Parquet can be larger than memory,
            unless the model has a budget, for which all the rows are ranked together.
        output: A .csv, .tsv or .parquet file. By default, CSV on standard output.
        threshold: Call a row an event from this probability, in place of the model's own threshold.
        reasons: Add so many variables that raise each row's score most, compared with the training rows.
        background: For --reasons, a table of rows to compare with instead.
    """
    import polars as pl

    from tidyimb.cli.outside import FarOutside
    from tidyimb.data.frames import kind_of
    from tidyimb.data.predictions import EQUIVOCAL
    from tidyimb.files.read import scan_every_row
    from tidyimb.models.predictor import Predictor
    from tidyimb.persist import load

    if threshold is not None and not 0 <= threshold <= 1:
        raise ArgumentError(f"--threshold is a probability, from 0 to 1, unlike {threshold:g}.")
    check_outputs({"--output": output}, [model, file, *filter(None, [background])])
    kind = ".csv" if output is None else output.suffix.lower()
    if kind not in (*_SEPARATORS, ".parquet"):
        raise ArgumentError(f"--output must end in .csv, .tsv or .parquet, unlike {str(output)!r}.")
    if not isinstance(fit := load(model), Predictor):
        raise ArgumentError(f"{str(model)!r} holds a {type(fit).__name__}, not a fitted workflow or model.")
    # A column of whole numbers in training may have fractions now.
    types = {**fit._decision_types, **fit._input_types}
    types = {name: pl.Float64() if dtype.is_numeric() else dtype for name, dtype in types.items()}
    types = {name: dtype for name, dtype in types.items() if kind_of(dtype) != "other"}
    options = reading.options
    options = options | {"types": types | options.get("types", {})}
    rows = scan_every_row(file, **options)
    outside = FarOutside(fit)
    rows = outside.watch(rows)
    scored = _augment(fit, _warn_on_new_levels(rows, types))
    if threshold is not None:
        if not fit._follows_threshold or EQUIVOCAL in scored.collect_schema():
            raise ArgumentError(
                "--threshold would undo this model's costs, budget, class thresholds or equivocal zone. Leave it out."
            )
        scored = _at_threshold(scored, fit.outcome, threshold)
    scored = with_reasons(
        scored, fit, reasons, None if background is None else scan_every_row(background, **options)
    )
    try:
        _write_predictions(scored, output, _SEPARATORS.get(kind))
    except pl.exceptions.PolarsError as error:
        raise DataError(f"Scoring {str(file)!r} failed: {str(error).splitlines()[0]}") from None
    if line := outside.describe():
        print_status(f"Warning: {line}")


def _augment(fit: "Predictor", rows: "pl.LazyFrame") -> "pl.LazyFrame":
    """Columns that the fit does not read come from a CSV file as text. A regression's outcome then has no residual."""
    import polars as pl

    from tidyimb.data.frames import frame_of, in_batches, pick
    from tidyimb.data.predictions import PRED

    if fit.classes:
        return fit.augment(rows)
    needed = {*fit._input_types, PRED}  # `augment` refuses earlier predictions

    def augment(batch: pl.DataFrame) -> pl.DataFrame:
        read = pick(
            batch, (name for name, dtype in batch.schema.items() if name in needed or dtype != pl.String)
        )
        added = [column for column in fit.augment(read) if column.name not in read]
        return frame_of([*added, *batch], batch.height)

    return in_batches(rows, augment)


def _at_threshold(scored: "pl.LazyFrame", outcome: "Outcome", threshold: float) -> "pl.LazyFrame":
    import polars as pl

    from tidyimb.data.frames import in_batches, pick
    from tidyimb.data.outcome import Classes
    from tidyimb.data.predictions import class_predictions, probability_column

    if not isinstance(outcome, Classes):
        raise ArgumentError(
            f"--threshold is for classes, but this model predicts the amount {outcome.name!r}."
        )
    if not outcome.has_event:
        raise ArgumentError(
            f"--threshold needs an event, but this model names none of its {len(outcome.levels)} classes as one. "
            "Save one that does, with `tidyimb fit --event` or `tidyimb compare --event`."
        )

    def decide(batch: pl.DataFrame) -> pl.DataFrame:
        probabilities = pick(batch, map(probability_column, outcome.levels)).to_numpy()
        return batch.with_columns(class_predictions(outcome, probabilities, threshold)[0])

    return in_batches(scored, decide)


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
