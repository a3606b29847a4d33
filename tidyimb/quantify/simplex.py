"""Finding the shares, none negative and together 1, that best explain the new rows."""

import numpy as np

from tidyimb.core.arrays import Floats

_MOST_STEPS = 200
_TOLERANCE = 1e-12


def as_shares(amounts: Floats) -> Floats:
    shares: Floats = amounts / amounts.sum()
    return shares


def nearest_mixture(columns: Floats, target: Floats) -> Floats:
    """The shares for which `columns @ shares` is nearest to `target`, by least squares."""
    from scipy.optimize import nnls

    gaps = np.asarray(np.linalg.qr(columns - target[:, None], mode="r"))
    # The last row fixes only the scale of the solution, so rescaling it meets the constraint exactly.
    solution = nnls(np.vstack([gaps, np.ones(gaps.shape[1])]), np.append(np.zeros(len(gaps)), 1))[0]
    return as_shares(solution)


def likeliest_mixture(likelihoods: Floats, weights: Floats) -> Floats:
    """The shares that maximise `weights @ log(likelihoods @ shares)`.

    EM converges to the same point, but with rare classes it takes thousands of passes. Newton's method takes ten.
    """
    weights = weights / weights.sum()
    roots, shares = np.sqrt(weights), np.full(likelihoods.shape[1], 1 / likelihoods.shape[1])
    for _ in range(_MOST_STEPS):
        mixed = likelihoods @ shares
        ratios = likelihoods / mixed[:, None]
        step = nearest_mixture(ratios * roots[:, None], 2 * roots) - shares
        # No share falls by more than 99% at once, which keeps every row's likelihood above 0.
        step *= 0.99
        while np.abs(step).max() > _TOLERANCE and weights @ np.log1p(ratios @ step) < 0:
            step /= 2
        if np.abs(step).max() <= _TOLERANCE:
            break
        shares = shares + step
    shares = np.where(shares > 100 * _TOLERANCE, shares, 0)
    return as_shares(shares)
