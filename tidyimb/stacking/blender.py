"""Choosing a blend's penalty, by resampling the held-out predictions."""

import math
from collections.abc import Iterable, Iterator
from itertools import islice, product
from typing import Any

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Bools, Floats
from tidyimb.core.checks import FLAG, PROPORTION, Number, OneOf, check_type
from tidyimb.core.errors import ArgumentError, DataError, warn
from tidyimb.core.placeholders import Tune, searched
from tidyimb.core.random import Stream
from tidyimb.core.saved import saved_as
from tidyimb.core.threads import one_blas_thread
from tidyimb.data.outcome import Classes
from tidyimb.metrics.definitions.numeric_metrics import rmse
from tidyimb.metrics.definitions.probability_metrics import mn_log_loss
from tidyimb.metrics.metric import Metric, MetricBase, MetricSet
from tidyimb.splits.inner import inner_splits
from tidyimb.stacking.blend import Blend, BlendRows, Method, fit_blends, nearly_constant_blend
from tidyimb.stacking.scoring import score_blend

PENALTIES = (1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1)
NUM_MEMBERS = "num_members"

_FOLDS = 5
_MAX_SETTINGS = 1_000

Setting = tuple[float, float]  # a penalty and a mixture


@saved_as("stack.blend_search")
@attrs.frozen(eq=False)
class BlendSearch:
    """The penalty and mixture that were chosen, and how each pair did."""

    penalty: float
    mixture: float
    settings: Floats  # a penalty and a mixture in each row
    metrics: tuple[str, ...]  # the first decided, and the last is the number of members
    estimates: Floats  # by resample, setting and metric

    def table(self) -> pl.DataFrame:
        resample, setting, metric = np.indices(self.estimates.shape).reshape(3, -1)
        value = pl.col("value")
        columns = {"penalty": self.settings[setting, 0], "mixture": self.settings[setting, 1]}
        return (
            pl.DataFrame(columns)
            .with_columns(
                pl.Series(".metric", self.metrics).gather(metric),
                pl.Series("value", self.estimates[resample, setting, metric], nan_to_null=True),
            )
            .group_by("penalty", "mixture", ".metric", maintain_order=True)
            .agg(
                mean=value.mean(), n=value.count().cast(pl.Int64), std_err=value.std() / value.count().sqrt()
            )
            .sort("mixture", "penalty", maintain_order=True)
        )


def _as_tuple(values: Any) -> Any:
    return tuple(values) if isinstance(values, Iterable) and not isinstance(values, str) else values


def _listed(values: Any) -> tuple[Any, ...]:
    return values if isinstance(values, tuple) else (values,)


@attrs.frozen(kw_only=True)
class Blender:
    """The arguments of `blend_predictions`."""

    penalty: float | tuple[float, ...] = attrs.field(
        default=PENALTIES, converter=_as_tuple, metadata=searched(-6, -1, log10=True)
    )
    mixture: float | tuple[float, ...] = attrs.field(default=1, converter=_as_tuple, metadata=searched(0, 1))
    non_negative: bool = attrs.field(default=True, validator=FLAG)
    metric: Metric | MetricSet | None = None
    times: int = attrs.field(default=_FOLDS, validator=Number(at_least=1, at_most=1000, whole=True))
    method: Method = attrs.field(default="calibrated", validator=OneOf("calibrated", "glmnet"))

    def __attrs_post_init__(self) -> None:
        check_type("metric", self.metric, (MetricBase, type(None)), "a metric or a metric_set()")
        if len(_listed(self.penalty)) * len(_listed(self.mixture)) > _MAX_SETTINGS:
            raise ArgumentError(
                f"`penalty` and `mixture` make over {_MAX_SETTINGS:,} pairs. Give fewer values."
            )
        for name, accepted in (("penalty", Number(at_least=0)), ("mixture", PROPORTION)):
            if not (values := _listed(getattr(self, name))):
                raise ArgumentError(f"`{name}` needs at least one value.")
            for value in (value for value in values if not isinstance(value, Tune)):
                accepted.check(name, value)

    def fit(self, rows: BlendRows, stream: Stream) -> tuple[Blend, BlendSearch]:
        """The best blend that keeps a member."""
        penalties = sorted(set(_listed(self.penalty)), reverse=True)
        mixtures = sorted(set(_listed(self.mixture)))
        settings = [(float(penalty), float(mixture)) for mixture, penalty in product(mixtures, penalties)]
        metrics = self._metrics_for(rows)
        with one_blas_thread():
            blends = list(self._blends(rows, settings))
            splits = islice(_splits(rows, _FOLDS, math.ceil(self.times / _FOLDS), stream), int(self.times))
            found = [self._assess(rows, *split, settings, metrics) for split in splits]
            estimates = np.reshape(found, (len(found), len(settings), len(metrics._members) + 1))
            if any(blend.kept for blend in blends):
                best = _best(estimates[:, :, 0], metrics._members[0], blends, settings)
                blend, setting = blends[best], settings[best]
            else:
                blend, setting = self._with_a_member(rows, settings[-1])
        names = (*(each.label for each in metrics._members), NUM_MEMBERS)
        return blend, BlendSearch(*setting, np.array(settings), names, estimates)

    def out_of_fold(self, rows: BlendRows, setting: Setting, folds: int, stream: Stream) -> Floats:
        """Each row's prediction by a blend that has not learned from it. NaN if there is none."""
        found = np.full(rows.predictions[0].shape, np.nan)
        with one_blas_thread():
            for training, held in _splits(rows, folds, 1, stream):
                (blend,) = self._blends(rows.where(training), [setting])
                found[held] = blend.apply(rows.where(held).predictions)
        return found

    def _blends(self, rows: BlendRows, settings: list[Setting]) -> Iterator[Blend]:
        return fit_blends(rows, settings, self.method, self.non_negative)

    def _metrics_for(self, rows: BlendRows) -> Metric | MetricSet:
        has_classes = isinstance(rows.outcome, Classes)
        if self.metric is None:
            return mn_log_loss if has_classes else rmse
        if self.metric._joint_needs.numbers == has_classes:
            found = "classes" if has_classes else "amounts"
            raise ArgumentError(f"`metric` does not suit {rows.outcome.name!r}, which holds {found}.")
        if any(each._reads_rows for each in self.metric._members):
            raise ArgumentError(
                f"A blend is chosen from probabilities alone, so not by {self.metric}. Use that to tune the stack."
            )
        return self.metric

    def _assess(
        self, rows: BlendRows, training: Bools, held: Bools, settings: list[Setting], metrics: MetricBase
    ) -> list[list[float]]:
        assessed = rows.where(held)
        return [
            [*score_blend(assessed, blend.apply(assessed.predictions), metrics), len(blend.kept)]
            for blend in self._blends(rows.where(training), settings)
        ]

    def _with_a_member(self, rows: BlendRows, weakest: Setting) -> tuple[Blend, Setting]:
        """A rare event has small gradients, so a penalty that suits even classes can remove every candidate."""
        penalty, mixture = weakest
        lower = [(each, mixture) for each in reversed(PENALTIES) if each < penalty] + [(0.0, mixture)]
        for setting, blend in zip(lower, self._blends(rows, lower), strict=True):
            if blend.kept:
                warn(f"A penalty of {penalty:g} keeps no member, so the blend uses {setting[0]:g}.")
                return blend, setting
        warn(
            "No candidate predicts the held-out rows better than a constant does. The stack keeps one with a "
            "token weight, so it predicts nearly the same for every row."
        )
        return nearly_constant_blend(rows, blend.floors), weakest


def _splits(rows: BlendRows, folds: int, repeats: int, stream: Stream) -> Iterator[tuple[Bools, Bools]]:
    """Those that have every class to train on. With very few events, groups or periods there may be none."""
    classes = len(rows.class_counts)
    codes = rows.truth.astype(np.int64) if classes else np.full(len(rows.truth), -1)
    is_random = rows.relations.times is None or rows.relations.group_ids is not None
    for _ in range(repeats if is_random else 1):
        try:
            splits = inner_splits(codes, rows.relations, stream, folds=folds)
        except DataError:
            rows.relations.check_readable()
            return
        yield from (
            splits.where(np.asarray(splits.counts(codes, classes)[0].all(axis=1))) if classes else splits
        )


def _best(estimates: Floats, metric: Metric, blends: list[Blend], settings: list[Setting]) -> int:
    """Among the blends that keep a member. A tie goes to the larger penalty."""
    usable = np.array([position for position, blend in enumerate(blends) if blend.kept])
    scored = estimates[:, usable][~np.isnan(estimates[:, usable]).any(axis=1)]
    if not len(scored):
        if len(usable) > 1:
            warn(
                f"The held-out rows have too few events, groups or periods to compare penalties by {metric.label}. "
                f"The blend uses {settings[usable[0]][0]:g}, the largest that keeps a member."
            )
        return int(usable[0])
    losses = metric._loss(scored.mean(axis=0))
    return int(usable[np.isclose(losses, losses.min(), rtol=1e-7, atol=0).argmax()])
