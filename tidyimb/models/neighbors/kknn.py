"""The "kknn" engine: a vote of the nearest rows, weighted by their distance (Hechenbichler and Schliep, 2004)."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import attrs
import numpy as np

from tidyimb.core.arrays import Floats, Ints, row_blocks
from tidyimb.core.checks import FLAG
from tidyimb.core.errors import DataError, warn
from tidyimb.core.saved import saved_as
from tidyimb.core.text import pluralize
from tidyimb.models.coordinates import Coordinates, in_safe_range
from tidyimb.models.engine import Arguments, Engine, EngineFit, Problem, RawPredictions, setting
from tidyimb.models.neighbors.ties import KknnScan, may_tie
from tidyimb.numerics.moments import MOST_ROWS, row_sums
from tidyimb.numerics.neighbors.search import nearest

if TYPE_CHECKING:
    from tidyimb.dials.parameter import Parameter

_SPARE_ROWS = 5  # parsnip keeps `neighbors` this far below the number of rows
_TINY = 1e-6
_CELLS_IN_A_BLOCK = 1 << 22  # large, since each search indexes the training rows again

# Of a neighbour's distance over that of the first row left out. Constant factors would cancel.
_KERNELS: dict[str, Callable[[Floats], Floats]] = {
    "rectangular": np.ones_like,
    "triangular": lambda d: 1 - d,
    "epanechnikov": lambda d: 1 - d**2,
    "biweight": lambda d: (1 - d**2) ** 2,
    "triweight": lambda d: (1 - d**2) ** 3,
    "cos": lambda d: np.cos(d * np.pi / 2),
    "inv": lambda d: 1 / d,
}
WEIGHT_FUNCS = (*_KERNELS, "gaussian", "rank", "optimal")


def neighbor_weights(weight_func: str, distances: Floats, dimensions: int) -> Floats:
    """The weights of k neighbours, from the distances of k + 1."""
    k = distances.shape[1] - 1
    relative = np.clip(distances[:, :k] / np.maximum(distances[:, k:], _TINY), _TINY, 1 - _TINY)
    if weight_func == "optimal":  # Samworth (2012)
        steps = np.diff(np.arange(k + 1) ** (1 + 2 / dimensions))
        weights = 1 / k * (1 + dimensions / 2 - dimensions / (2 * k ** (2 / dimensions)) * steps)
        return np.broadcast_to(weights, relative.shape)
    if weight_func == "rank":
        from scipy.stats import rankdata

        return np.asarray(k + 1 - rankdata(distances[:, :k], axis=1))
    if weight_func == "gaussian":
        from statistics import NormalDist

        return np.exp(-((relative * NormalDist().inv_cdf(1 / (2 * k + 2))) ** 2) / 2)
    return _KERNELS[weight_func](relative)


@saved_as("engine.neighbors")
@attrs.frozen(eq=False)
class NeighborsFit(EngineFit):
    """The training rows are the model."""

    coordinates: Coordinates
    points: Floats
    y: Floats
    class_count: int
    neighbors: int
    weight_func: str
    power: float
    scan: KknnScan | None = None  # without it, the earlier row wins a tie

    def predict(self, x: Floats) -> Floats:
        return self.evaluate_reduced(x, [self.neighbors])[0].values

    def reduced(self, size: int) -> "NeighborsFit":
        return attrs.evolve(self, neighbors=min(size, self.neighbors))

    def evaluate_reduced(self, x: Floats, sizes: Sequence[int]) -> list[RawPredictions]:
        """One search serves every size."""
        queries = self.coordinates.of(x)
        results = np.full((len(sizes), len(x), *([self.class_count] if self.class_count else [])), np.nan)
        usable = np.flatnonzero(in_safe_range(queries))
        for block in row_blocks(len(usable), self.neighbors, _CELLS_IN_A_BLOCK) if len(usable) else []:
            rows = usable[block]
            found, distances = nearest(self.points, queries[rows], self.neighbors + 1, power=self.power)
            by_size = self._with_ties_broken(x[rows], found, distances, sizes)
            for size, voters, result in zip(sizes, by_size, results, strict=True):
                result[rows] = self._vote(voters, distances[:, : size + 1], x.shape[1])
        return [RawPredictions(result) for result in results]

    def describe(self) -> str:
        return f"The nearest {self.neighbors:,} of {pluralize(len(self.y), 'row')} vote, by {self.weight_func!r}."

    def _with_ties_broken(
        self, x: Floats, found: Ints, distances: Floats, sizes: Sequence[int]
    ) -> Iterator[Ints]:
        """For each size, the neighbours and the first row left out."""
        counts, outcomes = [size + 1 for size in sizes], self.y[found]
        tied = np.any([may_tie(distances[:, :count], outcomes[:, :count]) for count in counts], axis=0)
        scanned = self.scan.nearest(x[tied], counts, self.power) if self.scan and tied.any() else []
        for position, count in enumerate(counts):
            voters = found[:, :count].copy()
            if scanned:
                voters[tied] = scanned[position]
            yield voters

    def _vote(self, found: Ints, distances: Floats, dimensions: int) -> Floats:
        weights, y = neighbor_weights(self.weight_func, distances, dimensions), self.y[found[:, :-1]]
        if not self.class_count:
            return np.asarray(np.average(y, axis=1, weights=weights))
        # Other sets of neighbours can have the same weight on paper. Rounding then ranks them, as an AUC shows.
        votes = np.column_stack([row_sums(weights * (y == code)) for code in range(self.class_count)])
        shares: Floats = votes / row_sums(votes)[:, None]
        return shares


class Kknn(Engine):
    name = "kknn"
    library = "NumPy"
    arguments = ("scale",)
    fits_single_rows = True
    nominal = "codes"

    def check(self, arguments: Arguments) -> None:
        FLAG.check("scale", setting(arguments, "scale", True))

    def parameters(self, arguments: Arguments, mode: str) -> Mapping[str, "Parameter"]:
        from tidyimb.dials import model_parameters as dials
        from tidyimb.dials.constructors import qualitative

        return {"weight_func": dials.weight_func(), "scale": qualitative("scale", "scale", (True, False))}

    def size_argument(self, arguments: Arguments) -> str | None:
        return "neighbors"

    def fit(self, problem: Problem, arguments: Arguments) -> NeighborsFit:
        rows, neighbors = len(problem.y), int(setting(arguments, "neighbors", 5))
        if rows < 2:
            raise DataError("One row is too few: the weights of the neighbours need at least 2.")
        if neighbors > (most := max(rows - _SPARE_ROWS, 1)):
            warn(f"With {pluralize(rows, 'row')}, the fit uses neighbors={most} rather than {neighbors}.")
            neighbors = most
        power = setting(arguments, "dist_power", 2)
        scaled = setting(arguments, "scale", True)
        coordinates = Coordinates.like_kknn(problem, power, scaled=scaled)
        points = coordinates.of(problem.x)
        if not in_safe_range(points).all():
            raise DataError("The predictors are too large to use as they are. Leave out scale=False.")
        weight_func = setting(arguments, "weight_func", "optimal")
        # A query with a tie costs a pass over all rows, where the search itself skips most of them.
        scan = problem.shared(_scan, scaled) if rows <= MOST_ROWS else None
        return NeighborsFit(
            coordinates, points, problem.y, len(problem.classes), neighbors, weight_func, power, scan
        )


def _scan(problem: Problem, scaled: bool) -> KknnScan:
    return KknnScan.of(problem, Coordinates.like_kknn(problem, 2, scaled=scaled), scaled=scaled)
