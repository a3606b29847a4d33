"""A weighted sum of members' predictions, and the penalised regression that finds its weights.

For classes the sum is of log-probabilities, and a softmax follows. A sampler or a class weight shifts a member's
log-odds by about a constant, which the intercept takes back. Each member has one weight, whatever the class.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, Self

import attrs
import numpy as np

from tidyimb.core.arrays import Bools, Floats, Ints
from tidyimb.core.limits import check_size
from tidyimb.core.saved import saved_as
from tidyimb.core.threads import stop_if_asked
from tidyimb.data.outcome import Classes, Outcome
from tidyimb.data.relations import UNRELATED, RowRelations
from tidyimb.numerics.least_squares import gram_matrix
from tidyimb.numerics.likelihoods import Binomial, Evaluation, Gaussian, Likelihood, softmax, with_reference
from tidyimb.numerics.newton import Expansion, Penalty, minimise
from tidyimb.postprocess.adjustment import SourceRows

Method = Literal["calibrated", "glmnet"]

_MAX_STEPS = 100
_LEAST_LASSO = 1e-12  # only a coefficient with a lasso can be held at 0
# Of a member's mean probability for its rarest class. It is added before the logarithm, since a tree can say 0.
_FLOOR_SHARE, _LEAST_FLOOR = 0.01, 1e-7
_SLOPE_VARIANCE = 25  # of a weak prior on the standardised slope, which is infinite if the classes separate
_TOKEN_SLOPE = 0.01  # in standard deviations: enough to rank rows, and too little to move their predictions
_ROUNDING = 1e-12


@attrs.frozen(eq=False)
class BlendRows:
    """What each candidate predicts for rows that it was not fitted to. Nothing is missing."""

    outcome: Outcome
    truth: Floats | Ints  # amounts, or positions in the outcome's levels
    predictions: Sequence[Floats]  # by candidate: amounts, or a column of probabilities for each level
    frequencies: Floats | None = None
    relations: RowRelations = UNRELATED
    raw: SourceRows | None = None  # for a tailor that reads other columns

    def where(self, chosen: Bools) -> Self:
        frequencies = None if self.frequencies is None else self.frequencies[chosen]
        predictions = [each[chosen] for each in self.predictions]
        return type(self)(
            self.outcome,
            self.truth[chosen],
            predictions,
            frequencies,
            self.relations.take(chosen),
            self.raw and self.raw.where(chosen),
        )

    @property
    def cases(self) -> Floats:
        return np.ones(len(self.truth)) if self.frequencies is None else self.frequencies

    @property
    def class_counts(self) -> Floats:
        """Empty for amounts."""
        if not isinstance(self.outcome, Classes):
            return np.empty(0)
        return np.bincount(self.truth.astype(np.int64), self.cases, len(self.outcome.levels)).astype(float)

    @property
    def class_shares(self) -> Floats:
        return self.class_counts / float(self.cases.sum())


@saved_as("stack.blend")
@attrs.frozen(eq=False)
class Blend:
    """How the predictions of some members become one."""

    weights: Floats
    intercepts: Floats  # of the log-odds of each class against the first; or one, for amounts
    floors: Floats | None = None  # by member, if logarithms are taken

    def apply(self, predictions: Sequence[Floats]) -> Floats:
        """A row that a member with some weight cannot score is NaN."""
        scores = np.zeros((len(predictions[0]), len(self.intercepts)), order="F") + self.intercepts
        for member in self.kept:  # one at a time, so that a row's result does not depend on its batch
            floor = None if self.floors is None else self.floors[member]
            scores += self.weights[member] * _terms(predictions[member], floor)
        return scores[:, 0] if predictions[0].ndim == 1 else softmax(with_reference(scores))

    @property
    def kept(self) -> list[int]:
        """The positions of the members that have some weight."""
        positions: list[int] = np.flatnonzero(self.weights).tolist()
        return positions

    def without_unused(self) -> "Blend":
        floors = None if self.floors is None else self.floors[self.kept]
        return Blend(self.weights[self.kept], self.intercepts, floors)


def _terms(predictions: Floats, floor: float | None) -> Floats:
    """What one member adds, before its weight, to the amount or to each class's log-odds against the first."""
    if predictions.ndim == 1:
        return predictions[:, None]
    if floor is not None:
        return np.log((predictions[:, 1:] + floor) / (predictions[:, :1] + floor))
    return predictions[:, 1:] if predictions.shape[1] == 2 else predictions[:, 1:] - predictions[:, :1]


def fit_blends(
    rows: BlendRows, settings: Iterable[tuple[float, float]], method: Method, non_negative: bool
) -> Iterator[Blend]:
    """A blend for each penalty and mixture, which are glmnet's. Each fit starts from the last."""
    floors = None
    if method == "calibrated" and isinstance(rows.outcome, Classes):
        means = [np.average(each, axis=0, weights=rows.cases).min() for each in rows.predictions]
        floors = np.maximum(_FLOOR_SHARE * np.array(means), _LEAST_FLOOR)
    problem = BlendRegression.of(rows, floors)
    coefficients = problem.null
    for penalty, mixture in settings:
        stop_if_asked()
        ridge = penalty * (1 - mixture) / problem.outcome_spread
        coefficients = problem.solve(penalty * mixture, ridge, non_negative, coefficients)
        # A penalty also flattens the predictions. So it only sets the members' proportions, and the slope is refitted.
        refits = method == "calibrated" and problem.weights_in(coefficients).any()
        yield problem.blend(problem.with_slope_refitted(coefficients) if refits else coefficients)


def nearly_constant_blend(rows: BlendRows, floors: Floats | None) -> Blend:
    """For when no candidate earns a weight: the base rate, with a trace of the one that comes closest."""
    problem = BlendRegression.of(rows, floors)
    slopes = problem.weights_in(problem.likelihood.at(problem.x, problem.null).gradient)
    coefficients = problem.null
    best = np.where(problem.x[:, problem.intercepts :].any(axis=0), slopes, np.inf).argmin()
    coefficients[0, problem.intercepts + best] = _TOKEN_SLOPE * problem.outcome_spread
    return problem.blend(coefficients)


@attrs.frozen(eq=False)
class BlendRegression:
    """The columns of `x` are the intercepts', and then each member's terms, standardised."""

    x: Floats  # the rows once for each intercept
    likelihood: Likelihood
    means: Floats  # by intercept and member
    spreads: Floats
    floors: Floats | None
    cases: float
    outcome_spread: float

    @classmethod
    def of(cls, rows: BlendRows, floors: Floats | None) -> Self:
        shares, members = rows.cases / rows.cases.sum(), len(rows.predictions)
        likelihood, outcome_spread = _likelihood(rows, shares)
        count = max(len(rows.class_counts) - 1, 1)
        check_size(count * len(shares), count + members, "Add fewer candidates.")
        x = np.zeros((count * len(shares), count + members), order="F")
        x[:, :count] = np.repeat(np.eye(count), len(shares), axis=0)
        means, spreads = np.zeros((count, members)), np.ones(members)
        for member, predictions in enumerate(rows.predictions):
            terms = _terms(predictions, None if floors is None else floors[member])
            means[:, member] = shares @ terms
            centred = terms - means[:, member]
            spread = np.sqrt((shares @ centred**2).mean())
            if spread > _ROUNDING * np.abs(means[:, member]).max():  # a constant keeps a column of zeros
                x[:, count + member], spreads[member] = centred.ravel(order="F") / spread, spread
        return cls(x, likelihood, means, spreads, floors, float(rows.cases.sum()), outcome_spread)

    @property
    def intercepts(self) -> int:
        return len(self.means)

    @property
    def null(self) -> Floats:
        return np.concatenate([self.likelihood.null_scores(), np.zeros(len(self.spreads))])[None]

    def weights_in(self, coefficients: Floats) -> Floats:
        return coefficients[0, self.intercepts :]

    def solve(self, lasso: float, ridge: float, non_negative: bool, start: Floats) -> Floats:
        is_weight = np.arange(self.x.shape[1]) >= self.intercepts
        lasso = max(lasso, _LEAST_LASSO * self.outcome_spread)
        penalty = Penalty(lasso * is_weight, np.diag(ridge * is_weight), non_negative)
        first = Expansion.of(self.x, self.likelihood, start)
        return minimise(self.x, self.likelihood, penalty, first, _MAX_STEPS).coefficients

    def with_slope_refitted(self, coefficients: Floats) -> Floats:
        count, weights = self.intercepts, self.weights_in(coefficients)
        total = self.x[:, count:] @ weights
        size = np.abs(weights).sum()
        pooled = attrs.evolve(self, x=np.vstack([self.x[:, :count].T, total / size]).T)
        ridge = 0 if self.likelihood.is_quadratic else 1 / (_SLOPE_VARIANCE * self.cases)
        (found,) = pooled.solve(0, ridge, True, np.append(coefficients[0, :count], size)[None])
        return np.concatenate([found[:count], weights * found[count] / size])[None]

    def blend(self, coefficients: Floats) -> Blend:
        weights = self.weights_in(coefficients) / self.spreads
        return Blend(weights, coefficients[0, : self.intercepts] - self.means @ weights, self.floors)


def _likelihood(rows: BlendRows, shares: Floats) -> tuple[Likelihood, float]:
    """With the unit of the outcome, by which glmnet divides a ridge penalty."""
    truth, classes = rows.truth.astype(np.float64), len(rows.class_counts)
    if not classes:
        return Gaussian(truth, shares), float(np.sqrt(shares @ (truth - shares @ truth) ** 2)) or 1.0
    return (Binomial(truth, shares) if classes == 2 else _ConditionalLogit(truth, shares, classes)), 1.0


class _ConditionalLogit(Likelihood):
    """Classes that share their coefficients. `x` has a block of rows for each class but the first."""

    def __init__(self, codes: Floats, shares: Floats, classes: int) -> None:
        self.shares, self.observed = shares, (codes == np.arange(classes)[:, None]) * shares

    def null_scores(self) -> Floats:
        logs: Floats = np.log(self.observed.sum(axis=1))
        return logs[1:] - float(logs[0])

    def at(self, x: Floats, coefficients: Floats) -> Evaluation:
        scores = coefficients @ x.T
        logs = self._log_probabilities(scores)
        slopes = (np.exp(logs) * self.shares - self.observed)[1:]
        return Evaluation(scores, -float(np.vdot(self.observed, logs)), slopes.reshape(1, -1) @ x)

    def hessian(self, x: Floats, point: Evaluation) -> Floats:
        p = np.exp(self._log_probabilities(point.scores))[1:]
        expected = np.einsum("jcr,cr->jr", x.T.reshape(-1, *p.shape), p).T
        return gram_matrix(x, (p * self.shares).ravel()) - gram_matrix(expected, self.shares)

    def _log_probabilities(self, scores: Floats) -> Floats:
        shifted = with_reference(scores.reshape(-1, len(self.shares)).T).T
        shifted -= shifted.max(axis=0)
        logs: Floats = shifted - np.log(np.exp(shifted).sum(axis=0))
        return logs
