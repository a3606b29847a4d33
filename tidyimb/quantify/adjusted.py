"""The methods that correct a count by the model's held-out error rates: "acc" and "pacc"."""

from collections.abc import Iterable
from typing import Self

import attrs
import numpy as np

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.saved import saved_as
from tidyimb.data.predictions import chosen_classes
from tidyimb.postprocess.adjustment import HeldOut
from tidyimb.quantify.estimate import Batch, Estimate, PrevalenceEstimator
from tidyimb.quantify.rates import Rates, discount_for_spread
from tidyimb.quantify.refit_gap import RefitGap

BETTER_MODEL = 'Use a better model or more rows, or method="pcc" if the prevalence has not shifted.'


@saved_as("quantifier.own_threshold")
@attrs.frozen
class OwnThreshold:
    """The classes that the workflow predicts."""

    event: int
    threshold: float
    remedy = f"Move or remove the tailor's threshold. {BETTER_MODEL}"

    def respond(self, batch: Batch) -> Floats:
        return _indicators(chosen_classes(batch.own, self.event, self.threshold), batch.own.shape[1])

    def describe(self) -> str:
        return f"Threshold: {self.threshold:.4g}, the workflow's"


@saved_as("quantifier.above_prior")
@attrs.frozen
class AbovePrior:
    """The class whose probability is highest relative to its prior.

    With calibrated probabilities that maximises the gap between the true and false positive rates. A search for
    the same goal would flatter the rates that it found.
    """

    event: int
    prior: list[float]
    remedy = BETTER_MODEL

    def respond(self, batch: Batch) -> Floats:
        if len(self.prior) == 2:
            return _indicators(chosen_classes(batch.corrected, self.event, self.prior[self.event]), 2)
        return _indicators(chosen_classes(batch.corrected / self.prior, self.event), len(self.prior))

    def describe(self) -> str:
        if len(self.prior) > 2:
            return "Predicts the class whose probability is highest relative to its share"
        return f"Threshold: {self.prior[self.event]:.4g}, the event's share"


@saved_as("quantifier.probabilities")
@attrs.frozen
class Probabilities:
    remedy = BETTER_MODEL

    def respond(self, batch: Batch) -> Floats:
        return batch.corrected

    def describe(self) -> str:
        return "Rates are mean probabilities"


Response = OwnThreshold | AbovePrior | Probabilities


@saved_as("quantifier.adjusted_count")
@attrs.frozen(eq=False)
class AdjustedCount(PrevalenceEstimator):
    response: Response
    rates: Rates

    @classmethod
    def of(cls, response: Response, own: HeldOut, corrected: HeldOut, refit_gap: RefitGap) -> Self:
        responses = response.respond(Batch(own.probabilities, corrected.probabilities, own.weights))
        rates = Rates.of(own, responses).check_separation(response.remedy)
        worth = rates.discount_for_refit(refit_gap.squares(response.respond))
        if isinstance(response, Probabilities):
            worth *= discount_for_spread(rates.counts) / rates.counts
        return cls(response, attrs.evolve(rates, counts=worth))

    def estimate(self, batches: Iterable[Batch], level: float) -> Estimate:
        rows, total = 0.0, np.zeros(len(self.rates.counts))
        for batch in batches:
            total += batch.weights @ self.response.respond(batch)
            rows += batch.weights.sum()
        return self.rates.solve(total / rows, rows, level)

    def describe(self) -> list[str]:
        return [self.response.describe(), f"Held-out {self.rates.describe()}"]


def _indicators(codes: Ints, classes: int) -> Floats:
    return np.equal(np.arange(classes)[:, None], codes).T.astype(np.float64)
