"""Tuning results from a file. Courses run a slow search once, and then read its scores back."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Self

import attrs
import polars as pl

import tidyimb as ti
from tidyimb.core.checks import OneOf

if TYPE_CHECKING:
    from plotnine import ggplot

_NOT_PARAMETERS = ("id", "id2", ".metric", ".estimator", ".estimate", ".config", ".iter", ".direction")
_MEAN = pl.col("mean")
_LOSSES = {"maximize": -_MEAN, "minimize": _MEAN, "zero": _MEAN.abs(), "one": (_MEAN - 1).abs()}
_LOG_SCALED = ("penalty", "cost_complexity", "learn_rate", "loss_reduction", "cost", "rbf_sigma")


@attrs.frozen(eq=False, repr=False)
class SavedResults:
    """What can be told from the scores alone, with the methods and the tables of :class:`tidyimb.TuneResults`.

    `scores` has a row for each resample, candidate and metric. Its `.metric` is an Enum in the order of the metric set,
    and its `.direction` says which values are best.
    """

    scores: pl.DataFrame
    predictions: pl.DataFrame | None = None

    @classmethod
    def of(
        cls, scores: pl.DataFrame, directions: Mapping[str, str], predictions: pl.DataFrame | None = None
    ) -> Self:
        metric = pl.col(".metric")
        direction = metric.replace_strict(directions).alias(".direction")
        return cls(scores.with_columns(direction, metric.cast(pl.Enum(list(directions)))), predictions)

    @property
    def _parameters(self) -> list[str]:
        return [name for name in self.scores.columns if name not in _NOT_PARAMETERS]

    def collect_metrics(self, *, summarize: bool = True) -> pl.DataFrame:
        scores = self.scores.drop(".direction").cast({".metric": pl.String})
        if not summarize:
            return scores
        keys = [*self._parameters, ".metric", ".estimator"]
        labels = [name for name in (".config", ".iter") if name in scores]
        estimate = pl.col(".estimate")
        return (
            scores.filter(pl.col("id") != "Apparent")
            .group_by(*keys, *labels)
            .agg(mean=estimate.mean(), n=estimate.count(), std_err=estimate.std() / estimate.count().sqrt())
            .sort([*labels[::-1], *keys])
            .select(*keys, "mean", "n", "std_err", *labels)
        )

    def collect_predictions(self) -> pl.DataFrame:
        if self.predictions is None:
            raise ti.DataError("The file has the scores, but no predictions. Run the code that made it.")
        return self.predictions

    def show_best(self, metric: str | None = None, n: int = 5) -> pl.DataFrame:
        return self._losses(metric).sort(".loss", maintain_order=True, nulls_last=True).drop(".loss").head(n)

    def select_best(self, metric: str | None = None) -> pl.DataFrame:
        return self._first(self.show_best(metric))

    def select_by_one_std_err(self, *simplest_first: str, metric: str | None = None) -> pl.DataFrame:
        loss = pl.col(".loss")
        close = self._losses(metric).filter(loss <= loss.min() + pl.col("std_err").get(loss.arg_min()))
        names = [name.removeprefix("-") for name in simplest_first]
        descending = [name.startswith("-") for name in simplest_first]
        return self._first(close.sort(names, descending=descending, maintain_order=True))

    def autoplot(self, type: str = "marginals", metric: str | list[str] | None = None) -> "ggplot":
        """Each metric's mean against each numeric parameter."""
        import plotnine as p9

        OneOf("marginals").check("type", type)
        table = self.collect_metrics().rename({".metric": "metric"})
        if metric is not None:
            table = table.filter(pl.col("metric").is_in([metric] if isinstance(metric, str) else metric))
        axes = [
            pl.col(name).log10().alias(f"log10({name})") if name in _LOG_SCALED else pl.col(name).cast(float)
            for name in self._parameters
            if table[name].dtype.is_numeric()
        ]
        points = table.select("metric", "mean", *axes).unpivot(index=["metric", "mean"])
        return (
            p9.ggplot(points, p9.aes("value", "mean"))
            + p9.geom_point()
            + p9.facet_grid("metric", "variable", scales="free")
            + p9.labs(x="", y="Mean over the resamples")
        )

    def _losses(self, metric: str | None) -> pl.DataFrame:
        directions = dict(self.scores.select(".metric", ".direction").unique().sort(".metric").iter_rows())
        metric = metric or next(iter(directions))
        OneOf(*directions).check("metric", metric)
        rows = self.collect_metrics().filter(pl.col(".metric") == metric)
        return rows.with_columns(_LOSSES[directions[metric]].alias(".loss"))

    def _first(self, candidates: pl.DataFrame) -> pl.DataFrame:
        return candidates.select(*self._parameters, pl.selectors.by_name(".config", require_all=False)).head(
            1
        )

    def __repr__(self) -> str:
        return f"Results from a file.\n{self.collect_metrics()}"
