"""Trials as plain data for JSON, so that reading one runs no code."""

import io
from base64 import b64decode, b64encode
from typing import Any

import attrs
import numpy as np
import polars as pl

from tidyimb.core.errors import ArgumentError
from tidyimb.tuning.execution.assessment import Score
from tidyimb.tuning.execution.trials import Note, Trial


def trial_to_record(trial: Trial) -> Any:
    """Of a trial that is done."""
    assert trial.score is not None
    return to_record(
        [list(map(list, trial.notes)), attrs.asdict(trial.score, recurse=False), trial.extracted]
    )


def trial_from_record(record: Any) -> Trial:
    notes, score, extracted = from_record(record)
    return Trial("done", [Note(*note) for note in notes], Score(**score), extracted)


def to_record(value: Any) -> Any:
    """What JSON lacks becomes a mapping from its kind to its content."""
    kind = type(value)
    if value is None or kind in (bool, int, float, str):
        return value
    if kind is list:
        return list(map(to_record, value))
    if kind in (tuple, dict):
        return {kind.__name__: to_record(list(value.items() if kind is dict else value))}
    if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
        np.save(file := io.BytesIO(), value, allow_pickle=False)
        return {"array" if isinstance(value, np.ndarray) else "scalar": b64encode(file.getvalue()).decode()}
    if isinstance(value, pl.DataFrame | pl.Series) and pl.Object not in (frame := pl.DataFrame(value)).dtypes:
        frame.write_ipc(file := io.BytesIO(), compression="zstd")
        return {"series" if isinstance(value, pl.Series) else "frame": b64encode(file.getvalue()).decode()}
    raise ArgumentError(
        f"`extract` gave a {kind.__name__}, but a checkpoint holds only data: numbers, text, NumPy arrays, Polars "
        "frames, and lists and dicts of those. Extract what you need, as in `lambda fit: fit.tidy()`."
    )


def from_record(record: Any) -> Any:
    if isinstance(record, list):
        return list(map(from_record, record))
    if not isinstance(record, dict):
        return record
    ((kind, content),) = record.items()
    if kind in ("tuple", "dict"):
        return (dict if kind == "dict" else tuple)(from_record(content))
    file = io.BytesIO(b64decode(content))
    if kind in ("array", "scalar"):
        array = np.load(file, allow_pickle=False)
        return array if kind == "array" else array[()]
    frame = pl.read_ipc(file)
    return frame.to_series() if kind == "series" else frame
