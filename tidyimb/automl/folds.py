"""The folds that all members share, and the encoded rows that a member gets from one."""

from collections.abc import Callable, Mapping
from typing import Self

import attrs
import numpy as np

from tidyimb.core.arrays import Bools, Floats, Ints, row_blocks, rows_by_code
from tidyimb.core.errors import DataError
from tidyimb.core.random import Stream
from tidyimb.core.text import format_list
from tidyimb.data.relations import UNRELATED
from tidyimb.models.engine import Problem
from tidyimb.numerics.encodings import Encoding
from tidyimb.recipes.steps.encode.level_effects import LevelEffects
from tidyimb.recipes.steps.encode.target_encoding import assign_round_robin
from tidyimb.splits.inner import InnerSplits, inner_splits, unsplittable_classes

FOLDS = 5
_FEWEST_ROWS = 10
_CELLS_IN_A_BLOCK = 1 << 21


def repeated_splits(problem: Problem, repeats: int, stream: Stream) -> list[InnerSplits]:
    classes, relations = problem.classes, problem.relations
    codes = problem.codes if classes else np.full(len(problem.y), -1)
    if len(codes) < _FEWEST_ROWS:
        raise DataError(f"It needs at least {_FEWEST_ROWS} rows, to hold some out, but has {len(codes)}.")
    if classes and (
        scarce := [classes[code] for code in unsplittable_classes(codes, relations, len(classes))]
    ):
        raise DataError(
            f"Class {format_list(scarce)} has one row, too few to both train on it and hold it out. "
            "Drop it, or merge it with another class."
        )
    return [
        inner_splits(codes, relations, stream, folds=FOLDS, labels=classes, assign=assign_round_robin)
        for _ in range(repeats)
    ]


@attrs.frozen(eq=False)
class Fold:
    """Some of a problem's rows, with the effects of the levels that they give."""

    problem: Problem  # all the rows, raw
    rows: Ints
    seed: int
    encodings: Mapping[str, Encoding]  # by method, as are the next two
    effects: dict[str, LevelEffects]
    own_effects: dict[str, Floats]

    @classmethod
    def of(cls, problem: Problem, training: Bools, encodings: Mapping[str, Encoding], seed: int) -> Self:
        rows, effects, own = np.flatnonzero(training), {}, {}
        part = problem.take(rows)
        for method, encoding in encodings.items():
            effects[method], own[method] = LevelEffects.learn(
                encoding.pooled, part.x, part.y, len(part.classes), part.relations, seed
            )
        return cls(problem, rows, seed, encodings, effects, own)

    def encoded(self, method: str, most_rows: int, seed: int) -> Problem:
        """The rows for one member to train on."""
        codes = self.problem.codes[self.rows] if self.problem.classes else np.zeros(len(self.rows), np.int64)
        kept, factors = _thinned(codes, most_rows, Stream(seed))
        part = self.problem.take(self.rows[kept])
        x = np.asfortranarray(
            np.hstack([self.encodings[method].apply(part.x), self.own_effects[method][kept]])
        )
        weights = part.importance
        if factors is not None:
            weights = factors if weights is None else weights * factors
        names, level_counts = [f"x{number}" for number in range(x.shape[1])], (0,) * x.shape[1]
        return Problem(
            x, part.y, names, part.outcome, level_counts, importance=weights, seed=seed, relations=UNRELATED
        )

    def predict(self, method: str, predict: Callable[[Floats], list[Floats]], rows: Ints) -> list[Floats]:
        """For other rows of the problem, a block at a time, since splines take many times their memory."""
        encoding, found = self.encodings[method], []
        for block in row_blocks(len(rows), encoding.width, _CELLS_IN_A_BLOCK):
            x = self.problem.x.T.take(rows[block], axis=1).T
            found.append(
                predict(np.hstack([encoding.apply(x), self.effects[method].apply(encoding.pooled, x)]))
            )
        return [np.concatenate(blocks) for blocks in zip(*found, strict=True)]


def _thinned(codes: Ints, most_rows: int, stream: Stream) -> tuple[Ints, Floats | None]:
    """At most so many rows, with one limit for every class, and the weights that restore the classes' sizes."""
    if len(codes) <= most_rows:
        return np.arange(len(codes)), None
    sizes = np.bincount(codes)
    rising = np.sort(sizes)
    limit = max(int(((most_rows - rising.cumsum() + rising) / np.arange(len(sizes), 0, -1)).max()), 1)
    drawn = [
        rows[stream.chosen(len(rows), min(limit, len(rows)))] for rows in rows_by_code(codes, len(sizes))
    ]
    kept = np.sort(np.concatenate(drawn))
    return kept, np.maximum(sizes / limit, 1)[codes[kept]]
