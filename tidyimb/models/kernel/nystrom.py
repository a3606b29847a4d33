"""The "nystrom" engine: a ridge fit to each row's similarity to some landmark rows."""

import math
from collections.abc import Sequence

import attrs
import numpy as np

from tidyimb.core.arrays import Floats, Ints, row_blocks
from tidyimb.core.checks import FLAG, Number
from tidyimb.core.limits import check_size
from tidyimb.core.random import Stream
from tidyimb.core.saved import saved_as
from tidyimb.core.text import pluralize
from tidyimb.core.threads import in_threads, one_blas_thread
from tidyimb.models.engine import Arguments, Engine, EngineFit, Problem, setting
from tidyimb.models.neural.network import Scaling
from tidyimb.models.problem_checks import require_moderate_values, varying_columns
from tidyimb.numerics.ridge_path import Targets, from_scores, ridge_path

_LANDMARKS, _LENGTH_SCALE, _SUMMED_PENALTY = 300, 1.5, 0.1
_PILOT_LANDMARKS, _PILOT_SUMMED_PENALTY = 200, 0.3
_STRETCH_POWER = 0.4  # of a column's mean squared slope
_JITTER = 1e-3  # on the landmarks' own kernel, since some may coincide
_CELLS_IN_A_BLOCK = 1 << 16


@saved_as("engine.kernel_ridge")
@attrs.frozen(eq=False)
class KernelFit(EngineFit):
    scaling: Scaling  # with each column's stretch and the length scale
    stretches: Floats
    landmarks: Floats  # scaled
    coefficients: Floats  # a column for each score: the intercept, then a row for each landmark
    classes: int

    @one_blas_thread()
    def predict(self, x: Floats) -> Floats:
        def of_block(rows: slice) -> Floats:
            kernel = _matern(_distances(self.scaling.apply(x[rows]), self.landmarks))
            return np.asarray(kernel @ self.coefficients[1:] + self.coefficients[0])

        blocks = row_blocks(len(x), len(self.landmarks), _CELLS_IN_A_BLOCK)
        return from_scores(np.concatenate(in_threads(of_block, blocks)), self.classes)

    def importance(self) -> Floats:
        return self.stretches

    def describe(self) -> str:
        return f"A Matérn kernel on {pluralize(len(self.landmarks), 'landmark')}."


class Nystrom(Engine):
    name = "nystrom"
    library = "NumPy"
    imports = ("scipy.linalg", "scipy.optimize")
    arguments = ("pilots", "standardize")
    nominal = "one_hot"
    takes_weights = True
    is_random = True
    releases_gil = True

    def check(self, arguments: Arguments) -> None:
        Number(at_least=0, at_most=20, whole=True).check("pilots", setting(arguments, "pilots", 1))
        FLAG.check("standardize", setting(arguments, "standardize", True))

    def fit(self, problem: Problem, arguments: Arguments) -> KernelFit:
        penalty = setting(arguments, "penalty", _SUMMED_PENALTY / len(problem.y))
        return self.fit_path(problem, arguments, [penalty])[0]

    @one_blas_thread()
    def fit_path(self, problem: Problem, arguments: Arguments, penalties: Sequence[float]) -> list[KernelFit]:
        """A fit for each of these falling penalties, at little more than the cost of one."""
        require_moderate_values(problem)
        count = int(setting(arguments, "landmarks", _LANDMARKS))
        check_size(len(problem.y), min(count, len(problem.y)), "Ask for fewer landmarks.")
        stream, scaling = Stream(problem.seed), Scaling.learn(problem.x)
        if not setting(arguments, "standardize", True):
            scaling = attrs.evolve(scaling, factor=np.sign(scaling.factor))
        rows = _Rows(problem, scaling, Targets.of(problem.y, len(problem.classes), problem.weights))
        stretches = varying_columns(problem).astype(np.float64)
        for _ in range(int(setting(arguments, "pilots", 1))):
            chosen = _landmark_rows(problem, min(count, _PILOT_LANDMARKS), stream)
            (pilot,) = rows.fit(stretches, _LENGTH_SCALE, chosen, [_PILOT_SUMMED_PENALTY / len(problem.y)])
            slopes = rows.mean_squared_slopes(pilot)
            stretches = (slopes / slopes.max()) ** _STRETCH_POWER if slopes.any() else stretches
        length_scale = setting(arguments, "length_scale", _LENGTH_SCALE)
        return rows.fit(stretches, length_scale, _landmark_rows(problem, count, stream), penalties)


@attrs.frozen(eq=False)
class _Rows:
    problem: Problem
    scaling: Scaling
    targets: Targets

    def fit(
        self, stretches: Floats, length_scale: float, chosen: Ints, penalties: Sequence[float]
    ) -> list[KernelFit]:
        from scipy.linalg import solve_triangular

        points = self.scaling.apply(self.problem.x) * stretches
        reach = length_scale * math.sqrt(2 * points.var(axis=0).sum() / 3)  # the kernel has a factor of √3
        points /= reach
        landmarks = points[chosen]
        own = _matern(_distances(landmarks, landmarks)) + _JITTER * np.eye(len(chosen))
        # In this basis, the function's norm is that of its coefficients.
        basis = solve_triangular(np.linalg.cholesky(own), np.eye(len(chosen)), lower=True).T
        features = _matern(_distances(points.astype("f"), landmarks.astype("f"))) @ basis.astype("f")
        scaling = attrs.evolve(self.scaling, factor=self.scaling.factor * stretches / reach)
        classes = len(self.problem.classes)
        return [
            KernelFit(scaling, stretches, landmarks, np.vstack([b[:, 0], basis @ b[:, 1:].T]), classes)
            for b in ridge_path(features, self.targets, penalties)
        ]

    def mean_squared_slopes(self, fit: KernelFit) -> Floats:
        """Along each column, with the most weight on the rows whose class is least certain."""
        points, landmarks = fit.scaling.apply(self.problem.x).astype("f"), fit.landmarks.astype("f")
        distances, coefficients = _distances(points, landmarks), fit.coefficients[1:].astype("f")
        weights = self.targets.curvatures(_matern(distances) @ coefficients + fit.coefficients[0])
        decay, total = np.exp(-distances), np.zeros(points.shape[1])
        for of_score in coefficients.T / (np.abs(coefficients).max() or 1):
            slopes = decay @ (of_score[:, None] * landmarks) - (decay @ of_score)[:, None] * points
            total += weights @ np.square(slopes)
        return total * fit.stretches**2


def _distances(points: Floats, landmarks: Floats) -> Floats:
    squares = points @ (-2 * landmarks.T)
    squares += np.einsum("ij,ij->i", points, points)[:, None]
    squares += np.einsum("ij,ij->i", landmarks, landmarks)
    return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)


def _matern(distances: Floats) -> Floats:
    return np.exp(-distances) * (1 + distances)


def _landmark_rows(problem: Problem, count: int, stream: Stream) -> Ints:
    """A row of each class in turn, for as long as a class has any, so that a rare one is drawn in detail."""
    order = stream.distinct(len(problem.y), len(problem.y))
    if not problem.classes:
        return order[:count]
    codes, turns = problem.codes[order], np.empty(len(order), np.int64)
    for code in range(len(problem.classes)):
        turns[codes == code] = np.arange(np.count_nonzero(codes == code))
    return order[np.argsort(turns, kind="stable")[:count]]
