"""Whether equal rows are copies of one case, or different cases that are equal by chance."""

import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats, Ints
from tidyimb.data.frames import values_of
from tidyimb.report.related.agreement import Pairs, RankedColumns

_FEWEST_COPIED, _SMALLEST_SHARE = 3, 0.01  # fewer cannot move a score
_TIMES_CHANCE = 10  # columns depend on each other, so chance gives more than their frequencies say
_SAME_OUTCOME, _SAME_OUTCOME_ACROSS_GROUPS = 0.25, 0.9  # levels of agreement


def are_copies(
    predictors: pl.DataFrame, outcome: pl.Series, first_copy: Ints, *, across_groups: bool
) -> bool:
    """Chance repeats the rows whose values are common, such as young men in third class. Copying repeats rare rows too.

    So in some class, the rarer half of the different rows must repeat far more often than their values' frequencies
    allow, and at least a third as often as the commoner half. Equal rows must also tend to have the same outcome,
    and nearly always if they are `across_groups`, since another patient's number speaks for another case.
    """
    is_first = first_copy == np.arange(len(first_copy))
    later = np.flatnonzero(~is_first)
    if len(later) < _FEWEST_COPIED:
        return False
    labels = outcome.cast(pl.String)
    classes = RankedColumns.of([labels])
    same = classes.agreement(Pairs(first_copy[later], later))
    # Without an error, the equal rows are all of one class.
    if np.isfinite(same.error[0]) and same.level[0] < (
        _SAME_OUTCOME_ACROSS_GROUPS if across_groups else _SAME_OUTCOME
    ):
        return False
    is_repeated = np.bincount(first_copy, minlength=len(first_copy))[is_first] > 1
    log_chance, class_of = _log_probabilities(predictors.filter(is_first)), classes.ranks[is_first, 0]
    for each in np.unique(class_of):
        chance, repeats = log_chance[class_of == each], is_repeated[class_of == each]
        is_rare = chance <= np.median(chance) + 1e-9
        expected = -np.expm1(-len(first_copy) * np.exp(chance[is_rare])).sum()
        rare = repeats[is_rare]
        is_often = rare.mean() >= max(_SMALLEST_SHARE, repeats.mean() / 2)
        if is_often and rare.sum() >= _FEWEST_COPIED + _TIMES_CHANCE * expected:
            return True
    return False


def _log_probabilities(rows: pl.DataFrame) -> Floats:
    """Of each row, if the columns were independent."""
    total = np.zeros(rows.height)
    for name in rows.columns:
        counts = values_of(rows, name).to_frame("value").select(pl.len().over("value")).to_series().to_numpy()
        total += np.log(counts / rows.height)
    return total
