"""Variants of SMOTE that choose where to grow a class."""

import numpy as np

from tidyimb.core.arrays import Bools, Floats, Ints, rows_by_code
from tidyimb.core.errors import every_warning, warn
from tidyimb.core.random import Stream
from tidyimb.core.threads import one_thread
from tidyimb.numerics.neighbors.search import nearest_others
from tidyimb.samplers.sample import ClassLabels, Sample, apportion
from tidyimb.samplers.scale import check_no_overflow, variances
from tidyimb.samplers.smote import (
    SegmentPlanner,
    Segments,
    concat_segments,
    draw_segments,
    plan_classes,
    segments_within,
    spread_evenly,
    synthesize,
)

_ROWS_PER_CLUSTER = 256


class SmoteVariants:
    """Each method is one variant. For a class in which it finds no seed rows, it falls back on plain SMOTE."""

    def __init__(self, x: Floats, labels: ClassLabels, targets: Ints, neighbors: int, stream: Stream) -> None:
        self.x, self.labels, self.targets, self.neighbors, self.stream = x, labels, targets, neighbors, stream

    def borderline(self, danger_neighbors: int, all_neighbors: bool) -> Sample:
        """Han et al. (2005): grow from the rows in danger."""

        def plan(code: int, needed: int) -> Segments:
            rows = self.labels.rows[code]
            seeds = rows[in_danger(self._other_class_share(rows, danger_neighbors))]
            if not len(seeds):
                return self._fall_back(code, needed, "has no rows on a border")
            partners = (
                nearest_others(self.x, self.neighbors, seeds)
                if all_neighbors
                else self._same_class_neighbors(code, seeds)
            )
            segments = draw_segments(
                seeds, spread_evenly(len(seeds), needed, self.stream), partners, self.stream
            )
            # Stay on the near side of the border.
            segments.gaps[self.labels.codes[segments.ends] != code] /= 2
            return segments

        return self._grow(plan)

    def adasyn(self) -> Sample:
        """He et al. (2008): grow from each row in proportion to its neighbours of other classes."""

        def plan(code: int, needed: int) -> Segments:
            rows = self.labels.rows[code]
            shares = self._other_class_share(rows, self.neighbors)
            if not shares.any():
                return self._fall_back(code, needed, "has no neighbours of another class")
            seeds, times = rows[shares > 0], apportion(needed, shares[shares > 0], self.stream.uniform(1)[0])
            return draw_segments(seeds, times, self._same_class_neighbors(code, seeds), self.stream)

        return self._grow(plan)

    def svm(self, danger_neighbors: int, out_step: float) -> Sample:
        """Nguyen et al. (2011): grow from support vectors, inwards where they are crowded and else outwards."""
        from sklearn.svm import SVC

        if (self.labels.counts >= self.targets).all():
            return Sample()
        # The fit is not random, but without a seed it draws one from NumPy's global state.
        support = np.sort(SVC(cache_size=1000, random_state=0).fit(self.x, self.labels.codes).support_)

        def plan(code: int, needed: int) -> Segments:
            seeds = support[self.labels.codes[support] == code].astype(np.int64)
            shares = self._other_class_share(seeds, danger_neighbors)
            seeds, shares = seeds[shares < 1], shares[shares < 1]
            if not len(seeds):
                return self._fall_back(code, needed, "has only support vectors that lie among other classes")
            times = spread_evenly(len(seeds), needed, self.stream)
            segments = draw_segments(seeds, times, self._same_class_neighbors(code, seeds), self.stream)
            segments.gaps[np.repeat(~in_danger(shares), times)] *= -out_step
            return segments

        with np.errstate(over="ignore"):
            grown = self._grow(plan)
        assert grown.synthetic is not None
        check_no_overflow(grown.synthetic, "Lower out_step.")
        return grown

    def kmeans(self, clusters: int, threshold: float | None, exponent: float | None) -> Sample:
        """Douzas et al. (2018): grow within the clusters where the class is well represented, most in the sparsest."""
        from sklearn.cluster import KMeans

        clusters = min(clusters, len(self.x))
        # A few hundred rows per cluster place the centres as well as all of them do.
        sample = self.x[self.stream.distinct(len(self.x), min(len(self.x), _ROWS_PER_CLUSTER * clusters))]
        kmeans = KMeans(clusters, max_iter=30, random_state=self.stream.library_seed())
        with one_thread(), every_warning():  # it warns of repeated rows, which do no harm
            origin = np.median(sample, axis=0)  # far from 0, its distances are lost to rounding
            cluster_of = kmeans.fit(sample - origin).predict(self.x - origin)
        sizes = np.bincount(cluster_of, minlength=clusters)

        def plan(code: int, needed: int) -> Segments:
            rows = self.labels.rows[code]
            least_share = len(rows) / len(self.x) if threshold is None else threshold
            groups = [
                rows[members]
                for members, size in zip(rows_by_code(cluster_of[rows], clusters), sizes, strict=True)
                if len(members) > self.neighbors and len(members) / size >= least_share
            ]
            if not groups:
                return self._fall_back(code, needed, "is too thin in every cluster")
            weights = _sparsity(
                [self.x[group] for group in groups],
                self.x.shape[1] if exponent is None else exponent,
            )
            shares = zip(groups, apportion(needed, weights).tolist(), strict=True)
            return concat_segments(
                [segments_within(self.x, group, n, self.neighbors, self.stream) for group, n in shares if n]
            )

        return self._grow(plan)

    def _grow(self, plan: SegmentPlanner) -> Sample:
        return synthesize(self.x, plan_classes(self.labels, self.targets, self.neighbors, plan))

    def _same_class_neighbors(self, code: int, seeds: Ints) -> Ints:
        """Each seed's nearest rows of its own class."""
        rows = self.labels.rows[code]
        return rows[nearest_others(self.x[rows], self.neighbors, np.searchsorted(rows, seeds))]

    def _other_class_share(self, rows: Ints, k: int) -> Floats:
        """The share of each row's `k` nearest rows that are of another class."""
        codes = self.labels.codes
        shares: Floats = (codes[nearest_others(self.x, k, rows)] != codes[rows, None]).mean(axis=1)
        return shares

    def _fall_back(self, code: int, needed: int, reason: str) -> Segments:
        warn(f"Class {self.labels.names[code]!r} {reason}, so it is grown by plain SMOTE.")
        return segments_within(self.x, self.labels.rows[code], needed, self.neighbors, self.stream)


def in_danger(shares: Floats) -> Bools:
    """Outnumbered, but not alone: a row whose neighbours are all of other classes is taken for noise."""
    return (shares >= 0.5) & (shares < 1)


def _sparsity(groups: list[Floats], exponent: float) -> Floats:
    """Distance ** exponent / rows, by the root mean square distance, which needs no table of pairs."""
    spreads = np.sqrt([variances(points, ddof=1).sum() for points in groups])
    relative = spreads / spreads.max() if spreads.any() else np.ones(len(groups))
    weights: Floats = relative**exponent / [len(points) for points in groups]
    return weights
