"""The method "emq": the shares under which the new rows are likeliest."""

import math
from collections.abc import Iterable
from typing import Self

import attrs
import numpy as np

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.saved import saved_as
from tidyimb.data.outcome import Classes
from tidyimb.postprocess.adjustment import HeldOut
from tidyimb.postprocess.prior import shift_prior
from tidyimb.quantify.adjusted import BETTER_MODEL
from tidyimb.quantify.estimate import Batch, Estimate, PrevalenceEstimator
from tidyimb.quantify.rates import Rates, discount_for_spread
from tidyimb.quantify.refit_gap import RefitGap
from tidyimb.quantify.simplex import likeliest_mixture

_MOST_CELLS = 2_000
_WIDTHS = [2.0**power for power in range(-3, 6)]  # of a cell, in log-likelihood
_LEAST_RATIO = 1e-12


@saved_as("quantifier.maximum_likelihood")
@attrs.frozen(eq=False)
class MaximumLikelihood(PrevalenceEstimator):
    """The estimate trusts the calibration, and the limits do not.

    They are those of an adjusted count of the probabilities, once these are moved to the estimated shares. That
    count is about as precise if the calibration is right, and still unbiased if it is wrong. Its rates depend on
    the estimate, so the held-out rows are kept as a histogram.
    """

    classes: Classes
    prior: Floats  # the shares that the probabilities assume
    width: float
    cells: Ints
    counts: Floats  # of held-out rows, by true class and cell, less a discount

    @classmethod
    def of(cls, rows: HeldOut, prior: Floats, refit_gap: RefitGap) -> Self:
        Rates.of(rows, rows.probabilities).check_separation(BETTER_MODEL)
        for width in _WIDTHS:
            cells = _cells(rows.probabilities / prior, width)
            if (number := _numbered(cells, math.inf if width == _WIDTHS[-1] else _MOST_CELLS)) is not None:
                break
        assert number is not None
        examples = np.empty(number.max() + 1, np.int64)
        examples[number] = np.arange(len(number))
        counts = np.zeros((len(prior), len(examples)))
        np.add.at(counts.ravel(), rows.truth * len(examples) + number, rows.weights)
        # The new shares are not known yet, so the gap is that of the probabilities at equal shares.
        even = Rates.of(rows, shift_prior(rows.probabilities, 1 / prior))
        worth = even.discount_for_refit(
            refit_gap.squares(lambda batch: shift_prior(batch.corrected, 1 / prior))
        )
        counts *= (worth * discount_for_spread(rows.counts) / rows.counts**2)[:, None]
        return cls(rows.classes, prior, width, cells[examples], counts)

    def estimate(self, batches: Iterable[Batch], level: float) -> Estimate:
        kept = [(batch.corrected / self.prior, batch.weights) for batch in batches]
        likelihoods, weights = map(np.concatenate, zip(*kept, strict=True))
        shares = likeliest_mixture(likelihoods, weights)

        def responses(cells: Ints) -> Floats:
            # A share of 0 would give its class no probability in any row, and so no rate.
            return shift_prior(np.exp(-self.width * cells), np.maximum(shares, self.prior / 10))

        held_out = responses(self.cells)
        rates = Rates.of_groups(self.classes, [(held_out, counts) for counts in self.counts])
        response = np.average(responses(_cells(likelihoods, self.width)), axis=0, weights=weights)
        checked = rates.solve(response, weights.sum(), level)
        return Estimate.reaching(shares, checked.lower, checked.upper)

    def describe(self) -> list[str]:
        return [f"Prior: the share of {self.classes.event!r} is {self.prior[self.classes.event_index]:.4g}"]


def _cells(likelihoods: Floats, width: float) -> Ints:
    """How many steps each class is below the row's likeliest."""
    ratios = np.maximum(likelihoods / likelihoods.max(axis=1, keepdims=True), _LEAST_RATIO)
    cells: Ints = np.ceil(-np.log(ratios) / width).astype(np.int64)
    return cells


def _numbered(cells: Ints, most: float) -> Ints | None:
    """Each row's rank among the distinct rows, or None if there are more of those than `most`."""
    number = np.zeros(len(cells), np.int64)
    for column in cells.T:
        pairs = number * (column.max() + 1) + column
        ranks = np.cumsum(np.bincount(pairs) > 0)
        if ranks[-1] > most:
            return None
        number = ranks[pairs] - 1
    return number
