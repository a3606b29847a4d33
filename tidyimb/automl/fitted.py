"""A fitted portfolio: bags of the members that have weight, and their blend."""

from collections.abc import Iterator
from functools import cached_property
from typing import Self

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats, row_blocks
from tidyimb.core.saved import saved_as
from tidyimb.core.text import indented, pluralize
from tidyimb.core.threads import one_blas_thread
from tidyimb.metrics.definitions.numeric_metrics import rmse, rsq
from tidyimb.metrics.definitions.probability_metrics import average_precision, mn_log_loss, roc_auc
from tidyimb.models.engine import EngineFit, Problem
from tidyimb.models.out_of_bag import OutOfBag
from tidyimb.models.spec import ModelSpec
from tidyimb.numerics.encodings import Encoding, Method
from tidyimb.recipes.steps.encode.level_effects import LevelEffects, effect_count
from tidyimb.stacking.blend import Blend, BlendRows
from tidyimb.stacking.scoring import score_blend

_CELLS_IN_A_BLOCK = 1 << 22


@saved_as("auto_ml.standing")
@attrs.frozen
class Standing:
    """How a member did."""

    name: str
    method: Method
    spec: ModelSpec  # at its best setting
    argument: str  # the one that the race chose
    weight: float
    loss: float
    folds: int

    @property
    def setting(self) -> str:
        value = self.spec._arguments[self.argument]
        return f"{self.argument}={value if isinstance(value, int) else format(value, '.3g')}"


@saved_as("auto_ml.bag")
@attrs.frozen(eq=False)
class Bag:
    """What one set of training rows gave."""

    effects: dict[str, LevelEffects]  # by method
    fits: list[EngineFit]  # for each member that has weight


@saved_as("engine.portfolio")
@attrs.frozen(eq=False)
class PortfolioFit(EngineFit):
    standings: list[Standing]
    encodings: dict[str, Encoding]  # by method
    bags: list[Bag]
    blend: Blend
    classes: int
    columns: int
    scores: dict[str, float]  # of the held-out predictions, by metric
    folds: int
    was_cut_short: bool
    oob: OutOfBag | None = None  # neither saved nor pickled

    @classmethod
    def of(
        cls,
        standings: list[Standing],
        encodings: dict[str, Encoding],
        bags: list[Bag],
        blend: Blend,
        problem: Problem,
        held_out: OutOfBag | None,
        folds: int,
        was_cut_short: bool,
    ) -> Self:
        bags = [Bag({method: bag.effects[method] for method in encodings}, bag.fits) for bag in bags]
        sizes = len(problem.classes), len(problem.names)
        scores = {} if held_out is None else _scores(problem, held_out)
        return cls(standings, encodings, bags, blend, *sizes, scores, folds, was_cut_short, held_out)

    @cached_property
    def members(self) -> list[Standing]:
        return [each for each in self.standings if each.weight]

    @one_blas_thread()
    def predict(self, x: Floats) -> Floats:
        width = sum(encoding.width for encoding in self.encodings.values())
        blocks = row_blocks(len(x), width, _CELLS_IN_A_BLOCK)
        return np.concatenate([self._blended(x[rows]) for rows in blocks])

    def _blended(self, x: Floats) -> Floats:
        if not self.members:  # none beat the base rate
            return self.blend.apply([np.empty((len(x), self.classes) if self.classes else len(x))])
        totals: list[Floats] = [np.zeros(())] * len(self.members)
        for method, encoding in self.encodings.items():
            encoded = np.empty((len(x), len(self._sources(method))), order="F")
            encoded[:, : encoding.width] = encoding.apply(x)
            for bag in self.bags:
                encoded[:, encoding.width :] = bag.effects[method].apply(encoding.pooled, x)
                for position, member in enumerate(self.members):
                    if member.method == method:
                        totals[position] = totals[position] + bag.fits[position].predict(encoded)
        return self.blend.apply([total / len(self.bags) for total in totals])

    def _sources(self, method: str) -> list[int]:
        """Principal components come from the column after the last."""
        sources = self.encodings[method].sources(effect_count(self.classes))
        return [self.columns if source is None else source.column for source in sources]

    def importance(self) -> Floats:
        """Each column's share of each member's own importances, averaged with the members' weights.

        Trees give falls in the loss. The other members give slopes, whose squares are on that scale. Added up as they
        are, the small slopes of a date's many columns would outweigh a real predictor's one.
        """
        total = np.zeros(self.columns)
        for position, member in enumerate(self.members):
            power = 1 if member.argument == "trees" else 2
            by_bag = [np.asarray(bag.fits[position].importance()) for bag in self.bags]
            found = np.power(by_bag, power).sum(axis=0)
            by_column = np.bincount(self._sources(member.method), found, self.columns)[: self.columns]
            total += member.weight * by_column / (by_column.sum() or 1)
        return np.asarray(total / (total.sum() or 1))

    def out_of_bag(self) -> OutOfBag | None:
        return self.oob

    def tidy(self) -> pl.DataFrame:
        rows = [(s.name, s.spec.name, s.weight, s.loss, s.folds, s.setting) for s in self.standings]
        table = pl.DataFrame(rows, ["member", "model", "weight", "loss", "fits", "setting"], orient="row")
        return table.sort(-pl.col("weight"), "loss", maintain_order=True)

    def glance(self) -> pl.DataFrame:
        counts = {"candidates": len(self.standings), "members": len(self.members), "folds": self.folds}
        return pl.DataFrame([counts | self.scores]).fill_nan(None)

    def describe(self) -> str:
        rows = self.tidy().filter(pl.col("weight") > 0).select("member", "weight", "model").rows()
        heading = f"The blend keeps {len(rows)} of {pluralize(len(self.standings), 'member')}"
        heading += f", after {pluralize(self.folds, 'fold')}" + " and its time limit" * self.was_cut_short
        scores = ", ".join(f"{name} {value:.4g}" for name, value in self.scores.items())
        lines = [indented(f"{name:<17}{weight:6.2f}  {model}") for name, weight, model in rows]
        return "\n".join(
            [f"{heading}:" if rows else f"{heading}.", *lines, *[f"Held out: {scores}."] * bool(scores)]
        )

    def fits_and_widths(self) -> Iterator[tuple[EngineFit, int]]:
        for bag in self.bags:
            for member, fit in zip(self.members, bag.fits, strict=True):
                yield fit, len(self._sources(member.method))

    def find_fault(self, columns: int) -> str | None:
        """What is wrong with a fit from a file, if a trial prediction might not show it."""
        floors, count = self.blend.floors, len(self.members)
        if (
            self.columns != columns
            or not self.bags
            or self.blend.weights.shape != (count,)
            or not np.isfinite([*self.blend.weights, *self.blend.intercepts]).all()
            or (floors is not None and not (floors.shape == (count,) and (floors > 0).all()))
        ):
            return "the blend does not suit its members"
        for method, encoding in self.encodings.items():
            shapes = [(len(each.common) + 1, effect_count(self.classes)) for each in encoding.pooled]
            if any([table.shape for table in bag.effects[method].tables] != shapes for bag in self.bags):
                return "the effects do not suit their levels"
        return None


def _scores(problem: Problem, held_out: OutOfBag) -> dict[str, float]:
    """Without importance weights, as in resampling."""
    metrics = [mn_log_loss, roc_auc, average_precision] if problem.classes else [rmse, rsq]
    rows = BlendRows(problem.outcome, held_out.truth, [], problem.frequencies)
    return {each.label: float(score_blend(rows, held_out.values, each)[0]) for each in metrics}
