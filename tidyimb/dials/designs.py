"""Space-filling designs in the unit cube."""

from functools import cache
from importlib.resources import files

import numpy as np

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.random import Stream

PREMADE_TYPES = ("audze_eglais", "max_min_l1", "max_min_l2", "uniform")
_MAX_OPTIMISED_CELLS = 2_000  # beyond this it takes seconds, and so many points leave no large gaps


def premade_design(size: int, dimensions: int, type: str) -> Ints | None:
    """The R package sfd's design, if it is bundled: each point's rank, from 0, in each dimension."""
    table = _premade_table(dimensions)
    points = table[table[:, 0] == size]
    if not len(points) or type not in ("any", PREMADE_TYPES[points[0, 1]]):
        return None
    ranks: Ints = points[:, 2:] - 1
    return ranks


@cache
def _premade_table(dimensions: int) -> Ints:
    """One row for each point: its design's size and type, then its ranks."""
    with files(__package__).joinpath("designs.npz").open("rb") as file, np.load(file) as tables:
        if str(dimensions) not in tables:
            return np.empty((0, dimensions + 2), np.int64)
        return np.asarray(tables[str(dimensions)].T, np.int64)


def latin_hypercube(size: int, dimensions: int, stream: Stream) -> Floats:
    # R's DiceDesign restarts the session's stream from a seed that it draws, and later draws go on from there.
    stream.reseed(stream.integer(100_000) + 1)
    jitter = stream.uniform(size * dimensions).reshape(dimensions, size)
    cells = np.array([stream.distinct(size, size) + 1 for _ in range(dimensions)])
    design: Floats = ((cells - jitter) / size).T
    return design


def optimised_hypercube(size: int, dimensions: int, stream: Stream) -> Floats:
    """A Latin hypercube whose coordinates are swapped until it covers the cube evenly."""
    from scipy.stats import qmc

    is_small = size * dimensions <= _MAX_OPTIMISED_CELLS
    generator = np.random.default_rng(stream.library_seed())
    sampler = qmc.LatinHypercube(dimensions, optimization="random-cd" if is_small else None, seed=generator)
    return sampler.random(size)
