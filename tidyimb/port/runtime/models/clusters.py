"""R's kmeans()."""

import math

import attrs
import numpy as np
import polars as pl

import tidyimb as ti
from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.errors import DataError
from tidyimb.port.runtime.models.hartigan_wong import clusters_from
from tidyimb.port.runtime.vectors.matrices import Matrix


def kmeans(data: pl.DataFrame | Matrix, centers: int, iter_max: int = 10, nstart: int = 1) -> "Clusters":
    """Put the rows of `data` into as many clusters as `centers`.

    It keeps the best of `nstart` random starts, which are R's. Each has at most `iter_max` rounds.
    """
    table = data if isinstance(data, Matrix) else Matrix.of_columns(data)
    x, count = np.ascontiguousarray(table.values), int(centers)
    distinct = x[np.sort(np.unique(x, axis=0, return_index=True)[1])]
    if not np.isfinite(x).all() or count > len(distinct):
        raise DataError(f"kmeans() needs finite values, and at least {count:,} distinct rows.")
    starts = [x[ti.sample_int(len(x), count) - 1]] if nstart == 1 else []
    if not starts or len(np.unique(starts[0], axis=0)) < count:
        starts = [distinct[ti.sample_int(len(distinct), count) - 1] for _ in range(int(nstart))]
    found = (Clusters.of(table, clusters_from(x, each, int(iter_max))) for each in starts)
    return min(found, key=lambda each: each.tot_withinss)


@attrs.frozen(eq=False, repr=False)
class Clusters:
    cluster: pl.Series  # of each row, from 1
    centers: Matrix
    size: pl.Series
    withinss: pl.Series
    totss: float

    @classmethod
    def of(cls, table: Matrix, labels: Ints) -> "Clusters":
        parts = [table.values[labels == each] for each in range(labels.max() + 1)]
        names = [str(each + 1) for each in range(len(parts))]
        return cls(
            pl.Series(labels + 1),
            Matrix(np.array([part.mean(axis=0) for part in parts]), names, table.columns),
            pl.Series([len(part) for part in parts]),
            pl.Series([_sum_of_squares(part) for part in parts]),
            _sum_of_squares(table.values),
        )

    @property
    def tot_withinss(self) -> float:
        return math.fsum(self.withinss)  # exactly, so that starts that end alike are tied

    @property
    def betweenss(self) -> float:
        return self.totss - self.tot_withinss

    def tidy(self) -> pl.DataFrame:
        """broom's row for each cluster."""
        names = pl.Series(self.centers.rows, dtype=self._names)
        return self.centers.to_frame().with_columns(size=self.size, withinss=self.withinss, cluster=names)

    def glance(self) -> pl.DataFrame:
        """The sums of squares."""
        return pl.DataFrame(
            {"totss": self.totss, "tot.withinss": self.tot_withinss, "betweenss": self.betweenss}
        )

    def augment(self, data: pl.DataFrame) -> pl.DataFrame:
        """The `data` that was clustered, with `.cluster`."""
        return data.with_columns(self.cluster.cast(str).cast(self._names).alias(".cluster"))

    @property
    def _names(self) -> pl.Enum:
        return pl.Enum(self.centers.rows or [])

    def __repr__(self) -> str:
        return f"{self.tidy()}\n{self.glance()}"


def _sum_of_squares(rows: Floats) -> float:
    return float(((rows - rows.mean(axis=0)) ** 2).sum())
