"""Ranking the candidates of a run that was stopped early."""

from collections.abc import Sequence

import attrs
import numpy as np

from tidyimb.core.errors import warn
from tidyimb.core.text import pluralize
from tidyimb.tuning.execution.table import TrialTable
from tidyimb.tuning.execution.trials import Trial


def comparable(tables: Sequence[TrialTable]) -> Sequence[TrialTable]:
    """Tables of the same resamples, cut down to those that their candidates share, with a warning.

    Otherwise the few that happened to get one resample further would be the only complete ones. As many candidates as
    possible are kept, on at least half as many resamples as the furthest has.
    """
    if not any(table.count("not run") for table in tables):
        return tables
    held_out = tables[0].held_out_resamples
    was_run = np.hstack([table.was_run[held_out][:, ~table.is_dropped] for table in tables])
    furthest_first = was_run[:, np.argsort(-was_run.sum(axis=0), kind="stable")]
    # The resamples that the first candidate has, those that the first two have, and so on.
    shared = np.logical_and.accumulate(furthest_first, axis=1)
    kept = int((2 * shared.sum(axis=0) >= shared[:, 0].sum()).sum())
    resamples = set(np.compress(shared[:, kept - 1], held_out).tolist())
    ranked = int(was_run[shared[:, kept - 1]].all(axis=0).sum())
    warn(
        f"The run was stopped early, so this compares {ranked:,} of {pluralize(was_run.shape[1], 'candidate')} on "
        f"{len(resamples):,} of {pluralize(len(held_out), 'resample')}."
    )
    dropped = Trial("dropped")
    return [
        attrs.evolve(
            table,
            trials=[
                [trial if trial.was_run and number in resamples else dropped for trial in row]
                for number, row in enumerate(table.trials)
            ],
        )
        for table in tables
    ]
