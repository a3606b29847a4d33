"""Candidate neighbours under a Minkowski distance whose power is below 1."""

import numpy as np

from tidyimb.core.arrays import Floats, Ints, row_blocks
from tidyimb.numerics.neighbors.proposals import CandidateFinder


class MinkowskiFinder:
    """Compares all pairs: the triangle inequality fails, so a tree cannot skip any row."""

    def __init__(self, reference: Floats, power: float) -> None:
        self.reference, self.power = np.ascontiguousarray(reference), power

    def candidates(self, queries: Floats, width: int) -> tuple[Ints, Floats, Floats]:
        from scipy.spatial.distance import cdist

        def of_block(block: Floats) -> tuple[Ints, Floats]:
            distances = cdist(block, self.reference, "minkowski", p=self.power)
            nearest = distances.argpartition(width - 1, axis=1)[:, :width]
            row = np.arange(len(block))[:, None]
            nearest = nearest[row, distances[row, nearest].argsort(axis=1)]
            return nearest, distances[row, nearest]

        blocks = [queries[rows] for rows in row_blocks(len(queries), len(self.reference))]
        candidates, distances = map(np.concatenate, zip(*map(of_block, blocks), strict=True))
        return candidates, distances, distances[:, -1]

    def more_precise(self) -> CandidateFinder:
        return self
