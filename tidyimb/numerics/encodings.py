"""From raw columns to the numbers that trees, or smooth models, learn best from. Nothing here reads an outcome.

The input is a matrix of `raw_numbers`: NaN for a gap, codes for levels, and days for dates.
"""

from collections.abc import Sequence
from typing import Literal, Self

import attrs
import numpy as np

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.saved import saved_as
from tidyimb.core.threads import one_blas_thread
from tidyimb.numerics.least_squares import linear_predictor

Method = Literal["trees", "smooth", "splines", "rotated"]

_MISSING = -1  # as a level's code
_LARGEST = 1e150  # whose square is finite
_MOST_DUMMIES = 30
_ROWS_FOR_A_DUMMY, _ROWS_FOR_AN_EFFECT = 5, 3
_MOST_POINTS = 41  # on a column's curve
_SOFT_LIMIT = 4  # standard deviations
_KNOTS = (0.05, 0.2, 0.4, 0.6, 0.8, 0.95)
_COMPONENTS, _ROWS_FOR_COMPONENTS = 20, 20_000
_DATE_PARTS = {"dow": 7, "doy": 0, "hour": 0}  # with their numbers of levels
_DAYS_IN_A_YEAR = 365.2425


@saved_as("encoding.source")
@attrs.frozen
class Source:
    """A column, or a part of one that holds dates."""

    column: int
    part: Literal["", "dow", "doy", "hour"] = ""

    def read(self, x: Floats) -> Floats:
        values = x[:, self.column].clip(-_LARGEST, _LARGEST)
        match self.part:
            case "dow":
                values = (np.floor(values) + 3) % 7  # 1970 began on a Thursday
            case "doy":
                values = np.floor(np.floor(values) % _DAYS_IN_A_YEAR)
            case "hour":
                values = np.round(values % 1 * 24, 4)
        return values


@attrs.frozen
class Feature:
    """One or more of the encoded columns."""

    source: Source

    @property
    def labels(self) -> list[str | int]:
        """For each, the end of its name, or the code of the level that it indicates."""
        raise NotImplementedError

    def of(self, values: Floats) -> Sequence[Floats]:
        raise NotImplementedError


@saved_as("encoding.plain")
@attrs.frozen
class Plain(Feature):
    """Trees learn where gaps go. If training had none, a booster would take one for 0, so it is filled."""

    median: float | None

    @property
    def labels(self) -> list[str | int]:
        return [""]

    def of(self, values: Floats) -> Sequence[Floats]:
        return [values if self.median is None else np.where(np.isnan(values), self.median, values)]


@saved_as("encoding.dummies")
@attrs.frozen
class Dummies(Feature):
    """Two rows that differ in a column are as far apart whether it has one dummy or several."""

    codes: list[int]
    gap_code: int  # a lone dummy is 0 for the rarer level, which a gap must not be taken for

    @property
    def labels(self) -> list[str | int]:
        return ["missing" if code == _MISSING else code for code in self.codes]

    def of(self, values: Floats) -> Sequence[Floats]:
        codes, height = np.nan_to_num(values, nan=self.gap_code), np.sqrt(2) if len(self.codes) == 1 else 1.0
        return [(codes == code) * height for code in self.codes]


@saved_as("encoding.gaps")
@attrs.frozen
class Gaps(Feature):
    @property
    def labels(self) -> list[str | int]:
        return ["missing"]

    def of(self, values: Floats) -> Sequence[Floats]:
        return [np.isnan(values) * np.sqrt(2)]


@saved_as("encoding.curve")
@attrs.frozen
class Curve(Feature):
    """The mean of a number's normal score, which undoes skew, and its standard score, which keeps its distances.

    With `knots`, those are two columns, and each knot adds the normal score's distance from it.
    """

    points: list[float]
    scores: list[float]
    median: float
    mean: float
    spread: float
    knots: list[float] | None

    @classmethod
    def learn(cls, source: Source, known: Floats, *, with_knots: bool) -> Self:
        from scipy.special import ndtri

        points, counts = np.unique(known, return_counts=True)
        scores, knots = ndtri((counts.cumsum() - counts / 2) / len(known)), None
        if len(points) == 2:
            scores, with_knots = np.array([-1.0, 1.0]) / np.sqrt(2), False
        if with_knots:
            knots = np.unique(np.quantile(scores.repeat(counts), _KNOTS)).tolist()
        if len(points) > _MOST_POINTS:
            wanted = np.linspace(scores[0], scores[-1], _MOST_POINTS)
            after = scores.searchsorted(wanted).clip(1, len(scores) - 1)
            kept = np.unique([after - 1, after])  # both sides of a jump over tied values
            points, scores = points[kept], scores[kept]
        centre = float(np.median(known)), float(known.mean())
        return cls(source, points.tolist(), scores.tolist(), *centre, float(known.std()) or 1.0, knots)

    @property
    def labels(self) -> list[str | int]:
        if self.knots is None:
            return [""]
        return ["", "rank", *(f"knot{number}" for number in range(1, len(self.knots) + 1))]

    def of(self, values: Floats) -> Sequence[Floats]:
        filled = np.where(np.isnan(values), self.median, values)
        normal = np.interp(filled, self.points, self.scores)
        if len(self.points) == 2:
            return [normal]
        standard = (filled - self.mean).clip(-1e6 * self.spread, 1e6 * self.spread) / self.spread
        standard /= np.hypot(1, standard / _SOFT_LIMIT)
        if self.knots is None:
            return [(normal + standard) / 2]
        return [0.7 * standard, 0.7 * normal, *(np.abs(normal - knot) / 2 for knot in self.knots)]


@saved_as("encoding.pooled")
@attrs.frozen(eq=False)
class Pooled:
    """A nominal column's common levels, of which each can have an effect. Rare and new ones share one."""

    source: Source
    common: Ints  # their codes, rising

    def slots(self, x: Floats) -> Ints:
        codes = np.nan_to_num(self.source.read(x), nan=_MISSING).astype(np.int64)
        found = self.common.searchsorted(codes)
        return np.where(self.common.take(found, mode="clip") == codes, found, len(self.common))


@saved_as("encoding")
@attrs.frozen(eq=False)
class Encoding:
    """The encoded columns are those of the `features`, their principal components, and the `pooled` levels' effects."""

    features: list[Feature]
    pooled: list[Pooled]
    loadings: Floats  # by column of the features, and by component

    @classmethod
    def learn(cls, x: Floats, level_counts: Sequence[int], dated: Sequence[int], method: Method) -> Self:
        sources = {Source(column): count for column, count in enumerate(level_counts)}
        sources |= {Source(column, part): count for column in dated for part, count in _DATE_PARTS.items()}  # type: ignore[arg-type]
        features: list[Feature] = []
        pooled = []
        for source, level_count in sources.items():
            values = source.read(x)
            if not level_count:
                features += _of_numbers(source, values, method)
                continue
            codes, counts = np.unique(
                np.nan_to_num(values, nan=_MISSING).astype(np.int64), return_counts=True
            )
            features += _of_levels(source, codes, counts, method)
            common = codes[counts >= _ROWS_FOR_AN_EFFECT]
            if len(common) and len(codes) > (2 if method == "trees" else _MOST_DUMMIES):
                pooled.append(Pooled(source, common))
        plain = cls(features, pooled, np.empty((sum(len(each.labels) for each in features), 0)))
        if method != "rotated" or plain.width < 2:
            return plain
        return cls(features, pooled, _loadings(plain.apply(x[:: len(x) // _ROWS_FOR_COMPONENTS + 1])))

    @property
    def width(self) -> int:
        """Without the effects."""
        return sum(self.loadings.shape)

    def sources(self, effects_per_column: int) -> list[Source | None]:
        """Where each encoded column comes from. A component has no one source."""
        own = [feature.source for feature in self.features for _ in feature.labels]
        effects = [each.source for each in self.pooled for _ in range(effects_per_column)]
        return [*own, *[None] * self.loadings.shape[1], *effects]

    def apply(self, x: Floats) -> Floats:
        """Without the effects."""
        encoded, count = np.empty((len(x), self.width), order="F"), len(self.loadings)
        columns = (column for feature in self.features for column in feature.of(feature.source.read(x)))
        for target, column in zip(encoded.T[:count], columns, strict=True):
            target[:] = column
        encoded[:, count:] = linear_predictor(encoded[:, :count], self.loadings)
        return encoded


@one_blas_thread()
def _loadings(encoded: Floats) -> Floats:
    from scipy.linalg import eigh

    centred, width = encoded - encoded.mean(axis=0), encoded.shape[1]
    if width > len(centred):
        vectors = np.linalg.svd(centred, full_matrices=False)[2][:_COMPONENTS].T
    else:
        vectors = eigh(centred.T @ centred, subset_by_index=(max(width - _COMPONENTS, 0), width - 1))[1][
            :, ::-1
        ]
    spreads = (centred @ vectors).std(axis=0)
    vectors = vectors[:, spreads > 1e-6 * spreads.max()]  # along the others, dummies differ only by rounding
    return np.asarray(vectors * np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(vectors.shape[1])]))


def _of_numbers(source: Source, values: Floats, method: Method) -> list[Feature]:
    known = values[~np.isnan(values)]
    varies, gaps = len(known) and known.min() < known.max(), len(values) - len(known)
    features: list[Feature] = []
    if varies and method == "trees":
        features.append(Plain(source, None if gaps else float(np.median(known))))
    elif varies:
        features.append(Curve.learn(source, known, with_knots=method == "splines"))
    if len(known) and gaps >= _ROWS_FOR_A_DUMMY and not (varies and method == "trees"):
        features.append(Gaps(source))
    return features


def _of_levels(source: Source, codes: Ints, counts: Ints, method: Method) -> list[Feature]:
    most = {1: 0, 2: 1}.get(len(codes), 0 if method == "trees" else _MOST_DUMMIES)
    commonest = np.argsort(-counts, kind="stable")[:most]
    kept = np.sort(codes[commonest[counts[commonest] >= (_ROWS_FOR_A_DUMMY if most > 1 else 1)]])
    if not len(kept):
        return []
    return [Dummies(source, kept.tolist(), int(kept[0]) if most == 1 and _MISSING not in codes else _MISSING)]
