"""Keeping a random part of each large class, with counts that make up for the rest."""

import numpy as np

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.errors import DataError
from tidyimb.core.random import Stream
from tidyimb.data.outcome import count_classes
from tidyimb.samplers.sample import ClassLabels, Sample, apportion, exact_floor


def thinned_sizes(counts: Ints, max_rows: int) -> Ints:
    """The rows that each class keeps.

    The largest keeps `max_rows`. The others keep half as many, or the same share of their rows if that is more.
    So a smaller class stays smaller, and an oversampler still has rows to add to it.
    """
    largest = int(counts.max())
    if largest <= max_rows:
        return counts
    return np.minimum(counts, np.maximum(counts * max_rows // largest, max(max_rows // 2, 1)))


def thin(labels: ClassLabels, sizes: Ints, stream: Stream) -> tuple[Ints, Ints]:
    """The rows that are kept, in order, and the number of cases that each stands for."""
    cases = np.zeros(len(labels.codes), np.int64)
    for rows, size in zip(labels.rows, map(int, sizes), strict=True):
        kept = rows if size == len(rows) else rows[stream.distinct(len(rows), size)]
        cases[kept] = _equal_shares(len(rows), size)
    kept = np.flatnonzero(cases)
    return kept, cases[kept]


def cases_after_oversampling(
    labels: ClassLabels, cases: Floats, sample: Sample, ratio: float, target: int
) -> Ints:
    """For each row of a sample that has grown thinned classes to `target` rows.

    Real rows stand for as many cases as before, and synthetic ones share what their class lacked.
    """
    totals = count_classes(labels.codes, len(labels.names), cases)
    wanted, sources = exact_floor(ratio * totals.max()), sample.source_row_ids(len(cases))
    after, real = cases[sources].astype(np.int64), len(sources) - len(sample.seeds)
    for code, rows in enumerate(labels.take(sources).rows):
        if (lacking := wanted - totals[code]) <= 0:
            continue
        if sample.synthetic is None:  # copies cannot be told from their originals
            after[rows] = _equal_shares(wanted, len(rows))
        elif (added := target - labels.counts[code]) > 0:
            left = rows[rows >= real]  # cleaning may have taken some, and their cases go with them
            after[left] = _equal_shares(round(lacking * len(left) / added), len(left))
        else:
            raise DataError(
                f"Thinning has left class {labels.names[code]!r} too large a share of the rows for "
                f"over_ratio={ratio!r} to add any. Raise that, or `max_rows`."
            )
    return after


def cases_after_undersampling(labels: ClassLabels, cases: Floats, sample: Sample, ratio: float) -> Ints:
    """For each row of a sample that has shrunk thinned classes."""
    totals = count_classes(labels.codes, len(labels.names), cases)
    wanted, sources = exact_floor(min(ratio * totals.min(), totals.max())), sample.source_row_ids(len(cases))
    after = np.empty(len(sources), np.int64)
    for total, rows in zip(totals, labels.take(sources).rows, strict=True):
        after[rows] = _equal_shares(min(int(total), wanted), len(rows))
    return after


def _equal_shares(cases: int, rows: int) -> Ints:
    """Whole numbers of at least 1, with the larger ones spread evenly among the rows."""
    return apportion(max(cases, rows), np.ones(rows)) if rows else np.empty(0, np.int64)
