"""infer: tests and intervals from simulated samples, which are R's."""

from collections.abc import Iterator
from typing import Any, Self

import attrs
import numpy as np
import polars as pl

from tidyimb.core.checks import OneOf
from tidyimb.core.errors import ArgumentError
from tidyimb.formula import Formula
from tidyimb.port.runtime.models.linear_models import glm, lm
from tidyimb.port.runtime.models.sample_statistics import statistic
from tidyimb.port.runtime.vectors.factors import as_factor, relevel
from tidyimb.port.runtime.vectors.positions import sample

_LEFT, _RIGHT = ("less", "left"), ("greater", "right")
_BOTH = ("both", "two-sided", "two_sided", "two sided", "two.sided")


def specify(data: pl.DataFrame, formula: str, success: str | None = None) -> "Inference":
    """The complete rows of the `formula`'s columns in `data`. `success` is the level whose share is of interest."""
    rows = data.select(*dict.fromkeys(Formula.parse(formula).columns)).drop_nulls()
    rows = rows.with_columns(as_factor(each) for each in rows if not each.dtype.is_numeric())
    if success is not None:  # R makes it the first level, so that fit() models the other
        rows = rows.with_columns(relevel(rows.to_series(), success))
    return Inference(rows, formula, success)


@attrs.frozen(eq=False, repr=False)
class Inference:
    rows: pl.DataFrame  # the response comes first
    formula: str
    success: str | None
    null: str | None = None
    point: dict[str, float] = attrs.Factory(dict)  # the null's `mu`, `med` or `p`
    samples: tuple[pl.DataFrame, ...] = ()

    def hypothesize(self, null: str, **point: float) -> Self:
        """Set the `null`: "independence", or "point" with one of `mu`, `med` and `p` as the `point`."""
        OneOf("independence", "point").check("null", null)
        return attrs.evolve(self, null=null, point=point)

    def generate(self, reps: int = 1, type: str | None = None) -> Self:
        """Draw `reps` samples of a `type`: "bootstrap", "permute" or "draw". By default it suits the null."""
        type = type or (
            "permute" if self.null == "independence" else "draw" if "p" in self.point else "bootstrap"
        )
        OneOf("bootstrap", "permute", "draw", "simulate").check("type", type)
        return attrs.evolve(self, samples=tuple(self._drawn(int(reps), type)))

    def _drawn(self, reps: int, type: str) -> Iterator[pl.DataFrame]:
        rows, response = self.rows, self.rows.to_series()
        for name, center in (("mu", response.mean), ("med", response.median)):
            if name in self.point:
                rows = rows.with_columns(response - center() + self.point[name])
        for _ in range(reps):
            if type == "bootstrap":
                yield sample(rows, replace=True)
            elif type == "permute":
                yield rows.with_columns(sample(response))
            else:
                choices, share = response.unique(maintain_order=True), self.point["p"]
                shares = [share if each == self.success else 1 - share for each in choices]
                yield sample(choices, len(rows), True, shares).to_frame()

    def calculate(self, stat: str, order: list[Any] | None = None) -> pl.DataFrame:
        """A `stat` of the data or of each sample. A difference is between the two groups in `order`."""
        values = [
            statistic(each, stat, order, self.success, self.point) for each in self.samples or [self.rows]
        ]
        table = pl.DataFrame({"stat": values}, {"stat": pl.Float64})
        return table.with_row_index("replicate", 1).cast({"replicate": int}) if self.samples else table

    def fit(self) -> pl.DataFrame:
        """The coefficients for the data or for each sample: by least squares, or by logistic regression."""

        def estimates(rows: pl.DataFrame) -> pl.DataFrame:
            is_amount = rows.dtypes[0].is_numeric()
            fit = lm(self.formula, rows) if is_amount else glm(self.formula, rows, "binomial")
            return fit.tidy().select(pl.col("term").replace("(Intercept)", "intercept"), "estimate")

        return self._stacked(map(estimates, self.samples)) if self.samples else estimates(self.rows)

    def to_frame(self) -> pl.DataFrame:
        """The rows, or those of all the samples."""
        return self._stacked(iter(self.samples)) if self.samples else self.rows

    @staticmethod
    def _stacked(parts: Iterator[pl.DataFrame]) -> pl.DataFrame:
        return pl.concat(
            part.select(pl.lit(at, pl.Int64).alias("replicate"), pl.all()) for at, part in enumerate(parts, 1)
        )

    def __repr__(self) -> str:
        return repr(self.to_frame())


def get_p_value(x: pl.DataFrame, obs_stat: Any, direction: str) -> pl.DataFrame:
    """The share of the simulated statistics in `x` that are as extreme as `obs_stat`, in this `direction`."""
    OneOf(*_LEFT, *_RIGHT, *_BOTH).check("direction", direction)
    rows = []
    for label, values, observed in _by_term(x, obs_stat):
        left, right = np.mean(values <= observed), np.mean(values >= observed)
        share = (
            left if direction in _LEFT else right if direction in _RIGHT else min(2 * min(left, right), 1.0)
        )
        rows.append(label | {"p_value": share})
    return pl.DataFrame(rows)


def get_confidence_interval(
    x: pl.DataFrame, level: float = 0.95, type: str = "percentile", point_estimate: Any = None
) -> pl.DataFrame:
    """An interval at this `level` from the statistics in `x`. The `type` "se" also needs a `point_estimate`."""
    from scipy.special import ndtri

    OneOf("percentile", "se").check("type", type)
    if type == "se" and point_estimate is None:
        raise ArgumentError('The type "se" needs a `point_estimate`.')
    rows, shares = [], np.array([1 - level, 1 + level]) / 2
    for label, values, point in _by_term(x, point_estimate):
        ends = point + ndtri(shares) * values.std(ddof=1) if type == "se" else np.quantile(values, shares)
        rows.append(label | {"lower_ci": ends[0], "upper_ci": ends[1]})
    return pl.DataFrame(rows)


def _by_term(x: pl.DataFrame, observed: Any) -> Iterator[tuple[dict[str, Any], Any, Any]]:
    if "term" not in x.columns:
        is_plain = observed is None or isinstance(observed, int | float)
        yield {}, x["stat"].drop_nans().to_numpy(), observed if is_plain else np.ravel(observed)[0]
        return
    points = {} if observed is None else dict(observed.select("term", "estimate").rows())
    for term in x["term"].unique().sort():
        yield {"term": term}, x.filter(term=term)["estimate"].to_numpy(), points.get(term)
