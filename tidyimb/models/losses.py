"""Custom losses, for boosting and neural networks."""

import attrs

from tidyimb.core.checks import OPEN_PROPORTION, POSITIVE, Number, public
from tidyimb.core.placeholders import searched
from tidyimb.core.saved import saved_as
from tidyimb.core.text import call_text


class Loss:
    """`-c * (1 - p) ** gamma * log(p)`, where `p` is the probability of a row's own class.

    `c` is the first of `class_factors` for an event, and the second for any other row.
    """

    @property
    def focus(self) -> float:
        """The focusing parameter, gamma."""
        return 0

    @property
    def class_factors(self) -> tuple[float, float]:
        return 1, 1

    @property
    def event_weight(self) -> float:
        return self.class_factors[0] / self.class_factors[1]


@saved_as("engine.focal_loss")
@attrs.frozen(repr=False)
class FocalLoss(Loss):
    gamma: float = attrs.field(validator=Number(at_least=0, at_most=10), metadata=searched(0, 5))
    alpha: float | None = attrs.field(
        validator=attrs.evolve(OPEN_PROPORTION, optional=True), metadata=searched(0.1, 0.9)
    )

    @property
    def focus(self) -> float:
        return self.gamma

    @property
    def class_factors(self) -> tuple[float, float]:
        return (1, 1) if self.alpha is None else (2 * self.alpha, 2 * (1 - self.alpha))

    def __repr__(self) -> str:
        return call_text("focal_loss", gamma=self.gamma, alpha=self.alpha)


@saved_as("engine.weighted_cross_entropy")
@attrs.frozen(repr=False)
class WeightedCrossEntropy(Loss):
    w: float = attrs.field(validator=POSITIVE, metadata=searched(0, 2, log10=True))

    @property
    def class_factors(self) -> tuple[float, float]:
        return self.w, 1

    def __repr__(self) -> str:
        return call_text("weighted_cross_entropy", self.w)


@public
def focal_loss(gamma: float = 2, alpha: float | None = None) -> Loss:
    """The loss `-(1 - p) ** gamma * log(p)` (Lin et al., 2017), for `set_engine(..., loss=)`.

    `p` is the probability of a row's own class, so rows that are already right count for less. :func:`boost_tree` and
    :func:`mlp` take it; for other models, see :func:`focal_weights`. Case weights multiply the loss. The fit's
    probabilities are pulled towards 0.5, so they are not calibrated.

    Args:
        gamma: How strongly easy rows are discounted. 0 is the ordinary loss.
        alpha: Weighs events against other rows as `alpha` to `1 - alpha`. 0.5 changes nothing, like the default.

    >>> ti.boost_tree().set_engine("xgboost", loss=ti.focal_loss(gamma=1))
    boost_tree().set_engine('xgboost', loss=focal_loss(gamma=1, alpha=None))  # any mode, by xgboost
    """
    return FocalLoss(gamma, alpha)


@public
def weighted_cross_entropy(w: float) -> Loss:
    """The ordinary loss, with each event counting `w` times, for `set_engine(..., loss=)`.

    :func:`boost_tree` and :func:`mlp` take it. It raises the event's probabilities, so they are not calibrated. See
    also :func:`focal_loss`.

    Args:
        w: How many times an event counts.

    >>> ti.boost_tree().set_engine("xgboost", loss=ti.weighted_cross_entropy(4))
    boost_tree().set_engine('xgboost', loss=weighted_cross_entropy(4))  # any mode, by xgboost
    """
    return WeightedCrossEntropy(w)
