"""Sets of classes that hold the true one at a stated rate, for each class."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np
import polars as pl

from tidyimb.core.checks import OPEN_PROPORTION, check_each
from tidyimb.core.errors import warn
from tidyimb.core.placeholders import searched
from tidyimb.core.saved import saved_as
from tidyimb.core.text import pluralize
from tidyimb.data.outcome import Classes
from tidyimb.postprocess.adjustment import (
    Adjustment,
    FittedAdjustment,
    TailorInputs,
    for_each_class,
)
from tidyimb.postprocess.decisions import Decisions

if TYPE_CHECKING:
    from tidyimb.postprocess.tailor import Tailor

_ROUNDING = 1e-9


def adjust_conformal_sets(self: "Tailor", level: float | Mapping[Any, float] = 0.9) -> "Tailor":
    """Give each row a set of classes that holds its true one with probability `level`, whichever class that is.

    This is class-conditional, or Mondrian, conformal prediction (Vovk, 2012). Each class gets its own cut-off from its
    own held-out rows, so the common classes cannot make up the rate for a rare one, and neither samplers nor a change
    of prevalence move it. `augment` and `predict(type="set")` give a Boolean column `.set_<class>` for each class. A
    set may have several classes, or none if the row is unlike them all. `.pred_class` stays as it was.

    A class needs at least `level / (1 - level)` held-out rows: 9 for 0.9, and 99 for 0.99. With fewer it is in every
    set, and a warning says so. The rate is guaranteed with `data_calibration`, and close with out-of-fold predictions
    unless the model is unstable, as one tree is. It is an average over fits: the `repr` shows the likely range.

    Args:
        level: The share of each class's rows whose sets are to hold it, or a mapping from every class to its own.
            It can be tuned.

    Returns:
        The tailor with the adjustment added.

    >>> post = ti.tailor(seed=1).adjust_conformal_sets(0.9)
    >>> fit = ti.workflow("Survival ~ .", ti.logistic_reg(), post).fit(ti.datasets.haberman())
    >>> fit.predict(ti.datasets.haberman(), type="set").columns
    ['.set_Died', '.set_Survived']
    """
    return self._add(ConformalSets(level=dict(level) if isinstance(level, Mapping) else level))


@saved_as("adjustment.conformal_sets")
@attrs.frozen(kw_only=True, repr=False)
class ConformalSets(Adjustment):
    name = "adjust_conformal_sets"
    stage = 6

    level: float | dict[Any, float] = attrs.field(
        validator=check_each(OPEN_PROPORTION), metadata=searched(0.8, 0.99)
    )

    def needs_rows(self, follows_shares: bool) -> bool:
        return True

    def check(self, classes: Classes) -> None:
        for_each_class("level", self.level, classes)

    def fit(self, inputs: TailorInputs) -> FittedAdjustment:
        rows, cutoffs = inputs.rows(), []
        for code, level in enumerate(for_each_class("level", self.level, rows.classes)):
            members = np.flatnonzero(rows.truth == code)
            members = members[rows.probabilities[members, code].argsort()]
            cases = np.arange(1, len(members) + 1) if rows.cases is None else rows.cases[members].cumsum()
            count = int(cases[-1])
            # A new row is as likely to take any of the count + 1 places among the held-out rows.
            rank = min(math.floor((count + 1) * (1 - level) + _ROUNDING), count)
            lowest = rows.probabilities[members[cases.searchsorted(rank)], code] if rank else 0
            cutoffs.append(Cutoff(rows.classes.levels[code], float(level), float(lowest), count, rank))
            if not rank:
                warn(
                    f"{rows.classes.levels[code]!r} has {pluralize(count, 'held-out row')}, and a level of {level:g} "
                    f"needs {math.ceil(level / (1 - level) - _ROUNDING):,}. So it is in every set, which says nothing "
                    "about it. Use more rows, or a lower `level`."
                )
        return FittedSets(cutoffs)


@saved_as("adjusted.conformal_cutoff")
@attrs.frozen
class Cutoff:
    label: str
    level: float
    probability: float  # from which the class is in the set
    rows: int
    rank: int  # of that probability among the class's held-out rows, from the lowest; 0 if they are too few

    def describe(self) -> str:
        from scipy.special import betaincinv

        start, rows = f"{self.label!r} at {100 * self.level:g}%", pluralize(self.rows, "row")
        if not self.rank:
            return f"{start} always, for it has only {rows}"
        low, high = betaincinv(self.rows + 1 - self.rank, self.rank, [0.05, 0.95])
        return f"{start} from {self.probability:.4g} ({rows}, so likely {low:.1%} to {high:.1%})"


@saved_as("adjusted.conformal_sets")
@attrs.frozen
class FittedSets(FittedAdjustment):
    name = "conformal_sets"

    cutoffs: list[Cutoff]  # by class

    def decide(self, decisions: Decisions, frame: pl.DataFrame) -> Decisions:
        lowest = np.array([each.probability for each in self.cutoffs])
        return attrs.evolve(decisions, sets=decisions.probabilities >= lowest)

    def describe(self) -> str:
        return "Sets: " + "; ".join(each.describe() for each in self.cutoffs)
