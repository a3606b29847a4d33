"""How the model responds to each true class, and the shares that follow from its mean response to new rows.

A response has a number for each class: 1 for the predicted class and 0 for the rest, or probabilities.
"""

from typing import Self

import attrs
import numpy as np

from tidyimb.core.arrays import Floats, rows_by_code
from tidyimb.core.errors import DataError, warn
from tidyimb.core.saved import saved_as
from tidyimb.core.text import format_list
from tidyimb.data.outcome import Classes
from tidyimb.postprocess.adjustment import HeldOut
from tidyimb.quantify.estimate import Estimate, normal_limit
from tidyimb.quantify.simplex import nearest_mixture

_SINGULAR = 1e9
_UNSEEN_MISTAKES = 2  # added to each class's variance, since a few rows without a mistake prove little
_LEAST_SEPARATION = 2  # in standard errors
_IMPOSSIBLE = 4  # standard errors below a share of 0
_STUDENT_ROWS = 3.5  # 95% limits by Student's t on n rows are about as wide as normal ones on this many fewer


def discount_for_spread(counts: Floats) -> Floats:
    """What held-out rows are worth for a mean probability, whose variance they must estimate too."""
    worth: Floats = np.maximum(counts - _STUDENT_ROWS, counts / 4)
    return worth


@saved_as("quantifier.rates")
@attrs.frozen(eq=False)
class Rates:
    classes: Classes
    counts: Floats  # of held-out rows, by true class, less any discount
    means: Floats  # a column for each true class
    covariances: Floats  # a matrix for each true class

    @classmethod
    def of(cls, rows: HeldOut, responses: Floats) -> Self:
        members = rows_by_code(rows.truth, len(rows.classes.levels))
        groups = [(responses.T.take(own, axis=1).T, rows.weights[own]) for own in members]
        return cls.of_groups(rows.classes, groups)

    @classmethod
    def of_groups(cls, classes: Classes, groups: list[tuple[Floats, Floats]]) -> Self:
        """From each true class's responses and their weights."""
        return cls(
            classes,
            np.array([weights.sum() for _, weights in groups]),
            np.column_stack([np.average(values, axis=0, weights=weights) for values, weights in groups]),
            np.array([np.cov(values.T, aweights=weights, ddof=0) for values, weights in groups]),
        )

    @property
    def is_singular(self) -> bool:
        sizes = np.linalg.svd(self.means, compute_uv=False)
        return bool(sizes[-1] * _SINGULAR <= sizes[0])

    def check_separation(self, remedy: str) -> Self:
        """Refuse rates whose differences between classes could be chance."""
        levels = self.classes.levels
        if self.is_singular:
            blurred = list(levels)
        else:
            errors = np.sqrt(self._variances() @ (1 / self.counts))
            blurred = [level for level, e in zip(levels, errors, strict=True) if e * _LEAST_SEPARATION > 1]
        if blurred:
            found = self.describe() if len(levels) == 2 else f"the trouble is among {format_list(blurred)}"
            raise DataError(
                f"On held-out rows, the model does not tell the classes apart by more than chance ({found}), "
                f"so an adjusted count would be noise. {remedy}"
            )
        return self

    def discount_for_refit(self, squares: Floats) -> Floats:
        """The numbers of rows whose noise alone equals that of these rows and the gap to the final model together."""
        variances = (
            self.covariances.trace(axis1=1, axis2=2) + 1 / self.counts
        )  # the last is for unseen mistakes
        worth: Floats = self.counts / (1 + self.counts * squares / variances)
        return worth

    def solve(self, response: Floats, rows: float, level: float) -> Estimate:
        """The shares among `rows` new rows that have this mean response."""
        shares = nearest_mixture(self.means, response)
        if self.is_singular:
            return Estimate(shares, np.zeros(len(shares)), np.ones(len(shares)))
        variances = self._variances() + _UNSEEN_MISTAKES / (self.counts + _UNSEEN_MISTAKES)
        unbounded = np.linalg.solve(self.means, response)
        errors = np.sqrt(variances @ (shares / rows + shares**2 / self.counts))
        if (impossible := unbounded < -_IMPOSSIBLE * errors).any():
            code = int(impossible.argmax())
            warn(
                f"No mix of the held-out classes looks like these rows: the share of {self.classes.levels[code]!r} "
                f"would be {unbounded[code]:.3g}. More than the prevalence has changed, so do not trust the estimate."
            )
        z = normal_limit(level)
        limits = [self._limits(code, shares, variances[code], rows, z) for code in range(len(shares))]
        return Estimate.reaching(shares, *np.transpose(limits))

    def describe(self) -> str:
        if len(self.classes.levels) > 2:
            own = dict(zip(self.classes.levels, self.means.diagonal(), strict=True))
            return "recall " + ", ".join(
                f"{own[level]:.3g} for {level!r}" for level in self.classes.event_first
            )
        event = self.classes.event_index
        true, false = self.means[event, [event, 1 - event]]
        return f"true positive rate {true:.3g}, false positive rate {false:.3g}"

    def _variances(self) -> Floats:
        """Of what one row adds to the estimate of a class (rows), by the row's true class (columns)."""
        inverse = np.linalg.inv(self.means)
        variances: Floats = ((inverse @ self.covariances) * inverse).sum(axis=-1).T
        return variances.clip(0)

    def _limits(self, code: int, shares: Floats, variances: Floats, rows: float, z: float) -> Floats:
        """Fieller's interval: the shares that are within `z` of their own standard errors from the estimate.

        The other classes keep their proportions. Unlike the delta method, it opens up as the rates draw together.
        """
        own = np.arange(len(shares)) == code
        others = np.where(own, 0, shares + self.counts / self.counts.sum() / rows)
        start = others / others.sum()
        slope = own - start  # the shares are start + slope * x, and the variance is quadratic in x
        per_held_out = variances / self.counts
        a = 1 - z**2 * (per_held_out @ slope**2)
        b = -2 * shares[code] - z**2 * (variances @ slope / rows + 2 * per_held_out @ (start * slope))
        c = shares[code] ** 2 - z**2 * (variances @ start / rows + per_held_out @ start**2)
        roots = np.roots([a, b, c])
        accepted = [x.real for x in roots if not x.imag and 0 < x.real < 1]
        accepted += [x for x in (0, 1) if a * x**2 + b * x + c <= 0]
        return np.array([min(accepted, default=shares[code]), max(accepted, default=shares[code])])
