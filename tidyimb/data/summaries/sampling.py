"""A bounded sample of rows, so that summarising a large table costs no more than a small one."""

import numpy as np

from tidyimb.core.arrays import Floats, Ints

MAX_ROWS = 10_000


def sampled_rows(rows: int, frequencies: Floats | None = None, most: int = MAX_ROWS) -> Ints:
    """The same positions every time, without touching the user's seed. A row may come as often as it is counted."""
    cases = rows if frequencies is None else int(frequencies.sum())
    if cases <= most:
        chosen = np.arange(cases)
    else:
        chosen = np.sort(np.random.default_rng(0).choice(cases, most, replace=False, shuffle=False))
    return chosen if frequencies is None else np.searchsorted(np.cumsum(frequencies), chosen, "right")


def sampled_by_class(truth: Ints, classes: int, frequencies: Floats | None) -> Ints:
    """An equal part of the sample for each class, or all of its rows."""
    members = (np.flatnonzero(truth == code) for code in range(classes))
    return np.concatenate(
        [
            own[
                sampled_rows(len(own), None if frequencies is None else frequencies[own], MAX_ROWS // classes)
            ]
            for own in members
        ]
    )
