"""Calling a scikit-learn transformer: Polars frames in and out, repeatably, and with our errors."""

from typing import Any

import numpy as np
import polars as pl

from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.estimators import seeded, translate_errors
from tidyimb.core.limits import check_size
from tidyimb.data.frames import kind_of
from tidyimb.data.schema import Schema


def clone_transformer(transformer: Any) -> Any:
    """An unfitted copy."""
    from sklearn.base import clone

    if isinstance(transformer, type):
        raise ArgumentError(f"`transformer` must be an instance. Did you mean {transformer.__name__}()?")
    if not all(hasattr(transformer, method) for method in ("get_params", "fit_transform", "transform")):
        raise ArgumentError(
            "`transformer` comes first, and needs scikit-learn's fit_transform() and transform(), "
            f"unlike {transformer!r}."
        )
    return clone(transformer)


def fit_transform(transformer: Any, inputs: pl.DataFrame, outcome: Any, seed: int) -> pl.DataFrame:
    """Fit `transformer` in place, and give its output for the training rows under its own names."""
    with translate_errors(transformer), seeded(transformer, seed):
        result = transformer.fit_transform(_as_pandas(inputs), outcome)
    outputs = _as_polars(result, inputs.height)
    outputs.columns = _output_names(transformer, result, inputs.columns, outputs.width)
    return outputs


def apply_transformer(transformer: Any, inputs: pl.DataFrame) -> pl.DataFrame:
    with translate_errors(transformer):
        result = transformer.transform(_as_pandas(inputs))
    return _as_polars(result, inputs.height)


def required_columns(fitted: Any, inputs: pl.DataFrame) -> list[str]:
    """Where it cannot take a missing value. A pipeline's tags do not tell, so a blank row is tried."""
    try:
        apply_transformer(fitted, null_frame(inputs.schema, 1))
    except DataError:
        return [column.name for column in inputs.get_columns() if not column.null_count()]
    return []


def null_frame(schema: Schema, count: int) -> pl.DataFrame:
    """`DataFrame.clear` would read some names as patterns."""
    return pl.DataFrame([pl.Series(dtype=dtype).clear(count).alias(name) for name, dtype in schema.items()])


def _as_pandas(frame: pl.DataFrame) -> Any:
    """Each kind of column gets one type, with NaN for null, however it was stored."""
    import pandas as pd

    def convert(values: pl.Series) -> Any:
        kind = kind_of(values.dtype)
        if kind == "nominal":
            text = values.cast(pl.String).to_numpy()
            return pd.Series(np.where(values.is_null().to_numpy(), np.nan, text), dtype=object)
        return (values.cast(pl.Float64) if kind in ("numeric", "logical") else values).to_numpy()

    return pd.DataFrame({column.name: convert(column.alias("values")) for column in frame.get_columns()})


def _as_polars(result: Any, rows: int) -> pl.DataFrame:
    if hasattr(result, "toarray"):
        rows_made, width = result.shape
        check_size(rows_made, width, "Sparse output is made dense, so ask the transformer for fewer columns.")
        result = result.toarray()
    matrix = np.asarray(result)
    if matrix.ndim not in (1, 2) or len(matrix) != rows:
        raise DataError(f"The transformer must give a table of {rows:,} rows, not the shape {matrix.shape}.")

    def convert(name: str, values: Any) -> pl.Series:
        if values.dtype.kind in "OU" and any(isinstance(value, str) for value in values):
            return pl.Series(name, [v if isinstance(v, str) else None for v in values.tolist()], pl.String)
        try:
            return pl.Series(name, values.astype(np.float64), nan_to_null=True)
        except (TypeError, ValueError) as error:
            raise DataError(f"The transformer must give numbers or text, not {values[0]!r}.") from error

    columns = [convert(str(j), values) for j, values in enumerate(matrix.reshape(rows, -1).T)]
    return pl.DataFrame(columns, height=rows)


def _output_names(fitted: Any, result: Any, inputs: list[str], width: int) -> list[str]:
    try:
        names = list(map(str, fitted.get_feature_names_out()))
    except AttributeError:
        names = [name for name in getattr(result, "columns", []) if isinstance(name, str)]
        names = names or inputs
    if len(set(names)) == len(names) == width:
        return names
    return [f"{type(fitted).__name__.lower()}{position}" for position in range(width)]
