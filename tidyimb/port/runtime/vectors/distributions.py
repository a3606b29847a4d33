"""R's distributions: draws from its own stream, and densities, probabilities and quantiles."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import Number
from tidyimb.core.errors import ArgumentError
from tidyimb.core.limits import MAX_CELLS
from tidyimb.core.random import distributions, stream_for
from tidyimb.port.runtime.vectors.rows import by_row, to_series

# The functions that take from the stream.
DRAWS = {
    *("sample", "slice_sample", "sample_frac"),
    *("runif", "rnorm", "rlnorm", "rbinom", "rpois", "rbeta", "rexp", "rgamma", "rchisq", "rt"),
}


def runif(n: Any, min: Any = 0, max: Any = 1) -> pl.Series:
    """R's runif(). As in all of these, parameters are recycled, and a vector as `n` stands for its length.

    >>> ti.set_seed(42)
    >>> runif(2, max=[1, 10]).round(3).to_list()
    [0.915, 9.371]
    """
    found, high = _recycled(n, min, max)
    _require(~(high < found), "runif() needs min <= max.")
    varies = high > found  # R draws nothing from an empty interval
    found[varies] += (high - found)[varies] * stream_for(None).uniform(int(varies.sum()))
    return pl.Series(np.where(np.isnan(high), np.nan, found), nan_to_null=True)


def rnorm(n: Any, mean: Any = 0, sd: Any = 1) -> pl.Series:
    """R's rnorm(): `n` normal numbers with this `mean` and standard deviation `sd`.

    >>> ti.set_seed(5)
    >>> rnorm(2).round(7).to_list()
    [-0.8408555, 1.3843593]
    """
    found, spread = _recycled(n, mean, sd)
    _require(~(spread < 0), "rnorm() needs sd >= 0.")
    varies = (spread > 0) & np.isfinite(found)
    found[varies] += spread[varies] * distributions.normals(stream_for(None), int(varies.sum()))
    return pl.Series(np.where(np.isnan(spread), np.nan, found), nan_to_null=True)


def rlnorm(n: Any, meanlog: Any = 0, sdlog: Any = 1) -> pl.Series:
    """R's rlnorm(): `n` numbers whose logarithms are normal, with mean `meanlog` and deviation `sdlog`."""
    return rnorm(n, meanlog, sdlog).exp()


def rbinom(n: Any, size: Any, prob: Any) -> pl.Series:
    """R's rbinom(): `n` counts of successes in `size` trials that each have the chance `prob`."""
    size, prob = _recycled(n, size, prob)
    _require(
        ~((size < 0) | (size % 1 > 0) | (prob < 0) | (prob > 1)),
        "rbinom() needs a whole size and 0 <= prob <= 1.",
    )
    _require(~(size >= 2**31 - 1), "rbinom() needs a size below 2**31 - 1, from which R has another method.")
    return _drawn(distributions.binomial, size, prob).cast(pl.Int64)


def rpois(n: Any, lambda_: Any) -> pl.Series:
    """R's rpois(): `n` Poisson counts with the mean `lambda_`."""
    [mean] = _recycled(n, lambda_)
    _require(~(mean < 0), "rpois() needs lambda >= 0.")
    return _drawn(distributions.poisson, mean).cast(pl.Int64)


def rbeta(n: Any, shape1: Any, shape2: Any) -> pl.Series:
    """R's rbeta(): `n` numbers from the beta distribution with the shapes `shape1` and `shape2`."""
    first, second = _recycled(n, shape1, shape2)
    _require(~((first <= 0) | (second <= 0)), "rbeta() needs positive shapes.")
    return _drawn(distributions.beta, first, second)


def rexp(n: Any, rate: Any = 1) -> pl.Series:
    """R's rexp(): `n` exponential numbers with a mean of 1 / `rate`."""
    [rate] = _recycled(n, rate)
    _require(~(rate <= 0), "rexp() needs rate > 0.")
    return _drawn(lambda uniform, each: distributions.exponential(uniform) / each, rate)


def rgamma(n: Any, shape: Any, rate: Any = 1, scale: Any = 1) -> pl.Series:
    """R's rgamma(): `n` numbers from the gamma distribution with this `shape`, and either `rate` or `scale`."""
    shape, rate, scale = _recycled(n, shape, rate, scale)
    _require(~((shape < 0) | (rate <= 0) | (scale <= 0)), "rgamma() needs a positive shape, rate and scale.")
    return _drawn(lambda uniform, a, unit: distributions.gamma(uniform, a) * unit, shape, scale / rate)


def rchisq(n: Any, df: Any) -> pl.Series:
    """R's rchisq(): `n` chi-squared numbers with `df` degrees of freedom."""
    return rgamma(n, to_series(df) / 2, scale=2)


def rt(n: Any, df: Any) -> pl.Series:
    """R's rt(): `n` numbers from Student's distribution with `df` degrees of freedom."""
    [df] = _recycled(n, df)
    _require(~(df <= 0), "rt() needs df > 0.")
    return _drawn(distributions.student, df)


def distribution(name: str, method: str, x: Any, *parameters: Any) -> Any:
    """The `method` of the distribution that scipy.stats calls `name`, at `x`, with scipy's `parameters` in order.

    >>> round(distribution("norm", "ppf", 0.975), 6)
    1.959964
    """
    from scipy import stats

    def computed(*columns: pl.Series) -> pl.Series:
        arrays = [column.cast(float).to_numpy() for column in columns]
        return pl.Series(getattr(getattr(stats, name), method)(*arrays), nan_to_null=True)

    return by_row(computed, pl.Float64, x, *parameters)


def _recycled(n: Any, *parameters: Any) -> list[Floats]:
    size = counts[0] if len(counts := to_series(n)) == 1 else len(counts)
    Number(at_least=0, at_most=MAX_CELLS).check("n", size)
    arrays = [to_series(each).cast(float).to_numpy() for each in parameters]
    _require([len(each) > 0 or not size for each in arrays], "A parameter of the distribution has no values.")
    return [np.resize(each, int(size)) for each in arrays]


def _require(holds: Any, message: str) -> None:
    if not np.all(holds):
        raise ArgumentError(message)


def _drawn(draw: Callable[..., float], *parameters: Floats) -> pl.Series:
    """As in R, a missing parameter gives a missing value, and takes nothing from the stream."""
    rows = np.column_stack(parameters)
    _require(~np.isinf(rows), "A parameter of the distribution is infinite.")
    found, known = np.full(len(rows), np.nan), ~np.isnan(rows).any(axis=1)
    with stream_for(None).one_at_a_time(likely=2 * len(rows)) as uniform:
        found[known] = [draw(uniform, *row) for row in rows[known].tolist()]
    return pl.Series(found, nan_to_null=True)
