"""Whether a variable's shares have changed by more than chance, and by enough to matter."""

import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.monitoring.shares import Shares


def strongest_change(variable: Shares, variables: int, alpha: float, min_effect: float) -> dict[str, object]:
    """Its row of the table. The p-value allows for all its shares and for the other `variables`, by Bonferroni."""
    counts = [(s.reference, s.reference_rows, s.new, s.new_rows, s.slack) for s in variable.shares]
    counted, before, new, now, slack = np.array(counts, np.float64).T
    reference = np.where(slack > 0, (new / now * before).clip(counted, counted + slack), counted)
    effects = np.abs(_angle(new / now) - _angle(reference / before))
    tests = (len(counts) + variable.hidden) * variables
    p = np.minimum(1, fisher_p(reference.round(), before, new.round(), now) * tests)
    is_rise = new / now > reference / before
    effects, p = np.where((slack == 0) | is_rise, effects, 0), np.where((slack == 0) | is_rise, p, 1)
    drifted = (p <= alpha) & (effects >= min_effect)
    best = int(np.lexsort((effects, p <= alpha, drifted))[-1])
    is_remarked = variable.remark is not None and not drifted[best]
    shown = {"reference": counted[best] / before[best], "new": new[best] / now[best]}
    return {
        "statistic": effects[best],
        "p.value": p[best],
        "drifted": bool(drifted[best]),
        "change": variable.remark if is_remarked else variable.describe(variable.shares[best]),
        **({} if is_remarked else shown),
    }


def fisher_p(first: Floats, first_rows: Floats, second: Floats, second_rows: Floats) -> Floats:
    """Of Fisher's exact test that two shares are equal: twice the smaller tail."""
    from scipy.stats import hypergeom

    table = first_rows + second_rows, first + second, second_rows
    tails = hypergeom.cdf(second, *table), hypergeom.sf(second - 1, *table)
    p: Floats = np.minimum(1, 2 * np.minimum(*tails))
    return p


def _angle(shares: Floats) -> Floats:
    """Cohen's h is the difference of these, on which scale every share is equally noisy."""
    return 2 * np.arcsin(np.sqrt(shares.clip(0, 1)))
