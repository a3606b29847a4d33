"""Oversamplers that take nominal predictors, which arrive as a matrix of integer codes."""

import numpy as np

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.limits import check_size
from tidyimb.core.random import Stream
from tidyimb.numerics.neighbors.search import nearest_others
from tidyimb.samplers.random_rows import bootstrap
from tidyimb.samplers.sample import ClassLabels, Sample, apportion, exact_floor, most_common
from tidyimb.samplers.scale import variances
from tidyimb.samplers.smote import Segments, draw_segments, plan_classes, spread_evenly, synthesize

_MOST_LEVELS_TO_EXPAND = 12  # into one-hot columns, which are searched faster than codes


def smotenc(
    x: Floats, nominal: Ints, labels: ClassLabels, targets: Ints, neighbors: int, stream: Stream
) -> Sample:
    """Chawla et al. (2002): a differing level is as far as the class's median standard deviation."""
    donors = [np.empty((0, nominal.shape[1]), np.int64)]

    def plan(code: int, needed: int) -> Segments:
        rows = labels.rows[code]
        penalty = float(np.median(np.sqrt(variances(x[rows])))) if x.shape[1] else 0
        partners = rows[mixed_neighbors(x[rows], nominal[rows], penalty or 1, neighbors)]
        times = spread_evenly(len(rows), needed, stream)
        donors.append(np.repeat(_modal_rows(nominal, partners), times, axis=0))
        return draw_segments(rows, times, partners, stream)

    segments = plan_classes(labels, targets, neighbors, plan)
    return synthesize(x, segments, np.concatenate(donors))


def smoten(nominal: Ints, labels: ClassLabels, targets: Ints, neighbors: int, stream: Stream) -> Sample:
    """Chawla et al. (2002): two levels are near if they go with the same mix of classes."""
    classes = len(labels.names)
    profiles = []
    for column in nominal.T:
        table = np.bincount(column * classes + labels.codes, minlength=(column.max() + 1) * classes)
        table = table.reshape(-1, classes)
        shares = table / np.maximum(table.sum(axis=1, keepdims=True), 1)
        profiles.append(shares[:, :1] if classes == 2 else shares)
    donors = [np.empty((0, nominal.shape[1]), np.int64)]

    def plan(code: int, needed: int) -> Segments:
        rows = labels.rows[code]
        points = np.hstack(
            [profile[column] for profile, column in zip(profiles, nominal[rows].T, strict=True)]
        )
        voters = np.column_stack([rows, rows[nearest_others(points, neighbors)]])
        times = spread_evenly(len(rows), needed, stream)
        donors.append(np.repeat(_modal_rows(nominal, voters), times, axis=0))
        return draw_segments(rows, times, voters, stream)

    segments = plan_classes(labels, targets, neighbors, plan)
    return Sample(seeds=segments.starts, donors=np.concatenate(donors))


def dmwr_smote(
    x: Floats,
    nominal: Ints,
    labels: ClassLabels,
    perc_over: float,
    perc_under: float,
    neighbors: int,
    stream: Stream,
) -> Sample:
    """The SMOTE of R's DMwR package, which also draws the other classes afresh."""
    labels.check_size(labels.rarest, neighbors)
    rows = labels.rows[labels.rarest]
    growth = (perc_over // 100 or perc_over / 100) * len(rows)
    check_size(
        growth * (1 + perc_under / 100), x.shape[1] + nominal.shape[1], "Lower perc_over or perc_under."
    )
    needed = exact_floor(growth)
    spans = np.ptp(x[rows], axis=0)
    partners = rows[mixed_neighbors(x[rows] / np.where(spans > 0, spans, 1), nominal[rows], 1, neighbors)]
    segments = draw_segments(rows, spread_evenly(len(rows), needed, stream), partners, stream)
    from_end = stream.uniform(needed * nominal.shape[1]).reshape(needed, nominal.shape[1]) < 0.5
    grown = synthesize(x, segments, np.where(from_end, segments.ends[:, None], segments.starts[:, None]))

    sizes = apportion(exact_floor(perc_under / 100 * needed), labels.counts[labels.common].astype(np.float64))
    drawn = [
        bootstrap(labels.rows[code], size, stream) for code, size in zip(labels.common, sizes, strict=True)
    ]
    return Sample(np.concatenate([*drawn, rows]), grown.seeds, grown.synthetic, grown.donors)


def mixed_neighbors(x: Floats, nominal: Ints, penalty: float, k: int) -> Ints:
    """Each row's nearest others, where every differing level adds penalty² to the squared distance."""
    expanded, compared = [x], []
    for column in nominal.T:
        levels = np.unique(column)
        if len(levels) > _MOST_LEVELS_TO_EXPAND:
            compared.append(column[:, None].astype(np.float64))
        elif len(levels) == 2:
            expanded.append((column[:, None] == levels[0]) * penalty)
        else:
            expanded.append((column[:, None] == levels) * (penalty / np.sqrt(2)))
    return nearest_others(np.hstack(expanded + compared), k, mismatch=[penalty] * len(compared))


def _modal_rows(nominal: Ints, voters: Ints) -> Ints:
    """For each row of voters and each column, a voter that has the most common level; the nearest wins a tie."""
    winners = np.empty((len(voters), nominal.shape[1]), np.int64)
    for column, target in zip(nominal.T, winners.T, strict=True):
        target[:] = voters[np.arange(len(voters)), most_common(column[voters])]
    return winners
