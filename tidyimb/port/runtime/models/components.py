"""R's prcomp()."""

from typing import Any

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import OneOf
from tidyimb.core.errors import DataError
from tidyimb.port.runtime.vectors.matrices import Matrix


def prcomp(data: pl.DataFrame | Matrix, center: bool = True, scale: bool = False) -> "Components":
    """The principal components of `data`, whose columns may first be given a `center` of 0 and a `scale` of 1.

    >>> prcomp(pl.DataFrame({"a": [0, 3, 6], "b": [0, 4, 8]})).sdev.round(6).to_list()
    [5.0, 0.0]
    """
    table = data if isinstance(data, Matrix) else Matrix.of_columns(data)
    degrees = max(len(table.values) - 1, 1)
    means = table.values.mean(axis=0) * center
    scales = np.sqrt(((table.values - means) ** 2).sum(axis=0) / degrees) if scale else np.ones(len(means))
    if not np.isfinite(table.values).all() or not scales.all():
        raise DataError("prcomp() needs finite values, and cannot scale a constant column.")
    standardized = (table.values - means) / scales
    _, singular, directions = np.linalg.svd(standardized, full_matrices=False)
    names = [f"PC{at + 1}" for at in range(len(singular))]
    rotation, scores = (
        Matrix(directions.T, table.columns, names),
        Matrix(standardized @ directions.T, None, names),
    )
    return Components(pl.Series(singular / np.sqrt(degrees)), rotation, scores, means, scales)


@attrs.frozen(eq=False, repr=False)
class Components:
    sdev: pl.Series
    rotation: Matrix
    x: Matrix
    _means: Floats
    _scales: Floats

    def predict(self, newdata: Any = None) -> Matrix:
        """The scores of the frame `newdata`, or of the training rows."""
        if newdata is None:
            return self.x
        values = Matrix.of_columns(newdata.select(self.rotation.rows or pl.all())).values
        return Matrix((values - self._means) / self._scales) @ self.rotation

    def summary(self) -> Matrix:
        """Each component's standard deviation and share of the variance, which R rounds."""
        shares = (self.sdev**2 / (self.sdev**2).sum()).to_numpy()
        names = ["Standard deviation", "Proportion of Variance", "Cumulative Proportion"]
        return Matrix(np.array([self.sdev, shares.round(5), shares.cumsum().round(5)]), names, self.x.columns)

    def tidy(self, matrix: str = "scores") -> pl.DataFrame:
        """broom's long table of a `matrix`: "scores", "loadings" or "eigenvalues"."""
        OneOf("scores", "loadings", "eigenvalues").check("matrix", matrix)
        numbers = np.arange(1, len(self.sdev) + 1)
        if matrix == "eigenvalues":
            columns = zip(("std.dev", "percent", "cumulative"), self.summary().values, strict=True)
            return pl.DataFrame({"PC": numbers, **dict(columns)})
        name, table = ("row", self.x) if matrix == "scores" else ("column", self.rotation)
        labels = np.repeat(table.rows or np.arange(1, len(table.values) + 1), len(numbers))
        return pl.DataFrame(
            {name: labels, "PC": np.resize(numbers, len(labels)), "value": table.values.ravel()}
        )

    def augment(self, data: pl.DataFrame | None = None, newdata: pl.DataFrame | None = None) -> pl.DataFrame:
        """The training `data` or `newdata`, with its scores."""
        rows = newdata if newdata is not None else data
        scores = self.predict(newdata).to_frame().select(pl.all().name.prefix(".fitted"))
        table = scores if rows is None else rows.hstack(scores)
        return table.with_row_index(".rownames", 1).cast({".rownames": pl.String})

    def __repr__(self) -> str:
        return f"Standard deviations:\n{self.summary().at(1)}\n\nRotation:\n{self.rotation}"
