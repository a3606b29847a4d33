"""Candidate neighbours under any power of the distance."""

import numpy as np

from tidyimb.core.arrays import Floats, Ints
from tidyimb.numerics.neighbors.proposals import Proposer, Tree

_PAIRS_IN_A_BLOCK = 1 << 18


def proposer_for_power(reference: Floats, power: float) -> Proposer:
    return Tree(reference, power) if power >= 1 else AllPairs(reference, power)


class AllPairs:
    """Under a power below 1 the triangle inequality fails, so a tree cannot skip any row."""

    def __init__(self, reference: Floats, power: float) -> None:
        self.reference, self.power = np.ascontiguousarray(reference), power

    def propose(self, queries: Floats, width: int) -> tuple[Ints, Floats, Floats]:
        from scipy.spatial.distance import cdist

        def of_block(block: Floats) -> tuple[Ints, Floats]:
            distances = cdist(block, self.reference, "minkowski", p=self.power)
            nearest = distances.argpartition(width - 1, axis=1)[:, :width]
            row = np.arange(len(block))[:, None]
            nearest = nearest[row, distances[row, nearest].argsort(axis=1)]
            return nearest, distances[row, nearest]

        size = max(_PAIRS_IN_A_BLOCK // len(self.reference), 1)
        blocks = [queries[start : start + size] for start in range(0, len(queries), size)]
        candidates, distances = map(np.concatenate, zip(*map(of_block, blocks), strict=True))
        return candidates, distances, distances[:, -1]

    def more_precise(self) -> Proposer:
        return self
