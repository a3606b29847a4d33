"""Which candidates of a race are still worth fitting (Kuhn, 2014).

Each rule takes scores by resample and candidate, the higher the better, and says which candidates stay.
"""

import math
from collections.abc import Callable
from statistics import NormalDist
from typing import TypeAlias

import numpy as np

from tidyimb.core.arrays import Bools, Floats

Rule: TypeAlias = Callable[[Floats, float], Bools]

MAX_PLAYERS = 2_000  # the win-loss model inverts a matrix with a row for each
_ROUNDING = 1e-12
_MAX_STEPS, _TOLERANCE = 100, 1e-8


def survivors(scores: Floats, rule: Rule, alpha: float = 0.05) -> Bools:
    """Apply a rule to scores that may have gaps. At least one candidate stays.

    A resample on which none has a finite score tells nothing. A candidate that lacks one elsewhere is dropped, unless
    they all do.
    """
    scores = scores[np.isfinite(scores).any(axis=1)]
    stays: Bools = np.asarray(np.isfinite(scores).all(axis=0))
    if not stays.any():
        return ~stays
    if len(scores) > 1 and stays.sum() > 1:
        stays[stays] = rule(scores[:, stays], alpha)
    return stays


def anova_rule(scores: Floats, alpha: float) -> Bools:
    """Keep those whose Wald interval for the difference from the best mean reaches 0.

    The model has an effect for each candidate and a random intercept for each resample. No score is missing, so its
    REML fit follows from the sums of squares.
    """
    resamples, candidates = scores.shape
    means = scores.mean(axis=0)
    centred = scores - means
    of_resample = centred.mean(axis=1, keepdims=True)
    residual = np.sum((centred - of_resample) ** 2) / ((resamples - 1) * (candidates - 1))
    # This is the fit where the intercepts' variance would be negative.
    pooled = np.sum(centred**2) / ((resamples - 1) * candidates)
    margin = -NormalDist().inv_cdf(alpha / 2) * math.sqrt(2 * min(residual, pooled) / resamples)
    return np.asarray(means.max() - means <= margin + _ROUNDING * np.abs(means).max())


def win_loss_rule(scores: Floats, alpha: float) -> Bools:
    """Keep those that might be as able as the one with most wins, when each pair plays on each resample.

    Abilities come from a Bradley-Terry model. A candidate that loses every game is dropped beforehand, and so is one
    whose score never changes, unless its mean is the best.
    """
    means = scores.mean(axis=0)
    stays: Bools = (scores != scores[0]).any(axis=0) | (means == means.max())
    if stays.sum() > 1:
        stays[stays] = _wins(scores[:, stays]).any(axis=1)
    if stays.sum() > 1:
        abilities, std_err = _bradley_terry(_wins(scores[:, stays]))
        quantile = math.tan(math.pi * (0.5 - alpha))  # of Student's t with one degree of freedom
        stays[stays] = abilities + quantile * std_err >= -_ROUNDING
    return stays


def _wins(scores: Floats) -> Floats:
    """How often each row's candidate beat each column's. A tie is half a win."""
    wins: Floats = sum(np.sign(row[:, None] - row) + 1 for row in scores) / 2  # type: ignore[assignment]
    np.fill_diagonal(wins, 0)
    return wins


def _bradley_terry(wins: Floats) -> tuple[Floats, Floats]:
    """Abilities relative to the player with most wins, and their standard errors.

    Firth's adjustment keeps them finite when one player always beats another.
    """
    games, others = wins + wins.T, np.arange(len(wins)) != wins.sum(axis=1).argmax()
    free, abilities, covariance = np.ix_(others, others), np.zeros(len(wins)), np.zeros(wins.shape)
    for _ in range(_MAX_STEPS):
        chances = (1 + np.tanh((abilities[:, None] - abilities) / 2)) / 2
        spread = chances * chances.T
        covariance[free] = np.linalg.inv(_information(games * spread)[free])
        variances = covariance.diagonal()
        leverage = games * spread * (variances[:, None] + variances - 2 * covariance)
        gradient = (wins + leverage / 2 - (games + leverage) * chances).sum(axis=1)
        step = np.linalg.solve(_information((games + leverage) * spread)[free], gradient[others])
        if np.abs(step).max() < _TOLERANCE:
            break
        abilities[others] += step
    return abilities, np.sqrt(covariance.diagonal())


def _information(weights: Floats) -> Floats:
    return np.asarray(np.diag(weights.sum(axis=1)) - weights)
