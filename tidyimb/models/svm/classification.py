"""Fitting a machine to each pair of classes, with a sigmoid from the decision values of held-out rows."""

from collections.abc import Callable, Sequence

import attrs
import numpy as np

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.errors import warn
from tidyimb.core.random import Stream
from tidyimb.core.text import format_list
from tidyimb.core.threads import in_threads
from tidyimb.models.coordinates import Coordinates
from tidyimb.models.engine import Problem
from tidyimb.models.svm import platt
from tidyimb.models.svm.fits import SvmClassification
from tidyimb.models.svm.kernel import Machine, Trainer
from tidyimb.splits.inner import inner_splits


@attrs.frozen(eq=False)
class Points:
    """Rows as a machine sees them."""

    x: Floats
    codes: Ints
    weights: Floats
    row_ids: Ints  # shared by duplicates

    def take(self, rows: Ints) -> "Points":
        return Points(self.x[rows], self.codes[rows], self.weights[rows], self.row_ids[rows])

    def of_pair(self, pair: tuple[int, int]) -> "Points":
        chosen = np.isin(self.codes, pair)
        return self if chosen.all() else self.take(np.flatnonzero(chosen))


Fold = tuple[Points, Points]  # its training rows and its held-out rows
Weigh = Callable[[Problem], Floats]


def fit_classification(
    problem: Problem, coordinates: Coordinates, x: Floats, trainer: Trainer, weigh: Weigh, *, scaled: bool
) -> SvmClassification:
    points = Points(x, problem.codes, weigh(problem), platt.duplicate_ids(problem.x, problem.codes))
    folds = (
        _given_folds(problem.folds, weigh, scaled=scaled) if problem.folds else _own_folds(problem, points)
    )
    held_codes, count = np.concatenate([[], *(held.codes for _, held in folds)]), len(problem.classes)
    too_small = [
        code
        for code in range(count)
        if code not in held_codes or any(code not in training.codes for training, _ in folds)
    ]
    if too_small:
        warn(
            f"The class {format_list(problem.classes[code] for code in too_small)} has too few distinct rows to hold "
            "any out, so its probabilities come from the training rows and may be overconfident."
        )
    fits = [
        _fit_pair(trainer, pair, points, [] if {*pair} & {*too_small} else folds)
        for pair in platt.class_pairs(count)
    ]
    machines, sigmoids = zip(*fits, strict=True)
    return SvmClassification(
        coordinates, coordinates.names(problem), list(machines), problem.classes, list(sigmoids)
    )


def _own_folds(problem: Problem, points: Points) -> list[Fold]:
    relations, stream = problem.relations, Stream(problem.seed)
    relations.check_readable()
    if relations.has_groups_or_times:
        splits = inner_splits(points.codes, relations, stream, folds=platt.FOLDS, labels=problem.classes)
    else:
        splits = platt.splits_keeping_duplicates(points.row_ids, points.codes, stream)
    return [
        (points.take(np.flatnonzero(training)), points.take(np.flatnonzero(held)))
        for training, held in splits
    ]


def _given_folds(problems: Sequence[Problem], weigh: Weigh, *, scaled: bool) -> list[Fold]:
    """Each has been through a recipe of its own, and so needs its own coordinates."""
    folds, start = [], 0
    for problem in problems:
        held = problem.holdout
        assert held is not None
        coordinates = Coordinates.like_kernlab(problem, scaled=scaled)
        training = Points(coordinates.of(problem.x), problem.codes, weigh(problem), np.arange(len(problem.y)))
        weights = np.ones(len(held.y)) if held.weights is None else held.weights
        folds.append(
            (training, Points(coordinates.of(held.x), held.codes, weights, start + np.arange(len(held.y))))
        )
        start += len(held.y)
    return folds


def _fit_pair(
    trainer: Trainer, pair: tuple[int, int], points: Points, folds: list[Fold]
) -> tuple[Machine, platt.PlattSigmoid]:
    """Without `folds`, the sigmoid comes from the training rows."""

    def train(rows: Points) -> Machine:
        return trainer.train(rows.x, (rows.codes == pair[1]) * 1.0, rows.weights)

    points = points.of_pair(pair)
    parts = [points, *(training.of_pair(pair) for training, _ in folds)]
    machine, *partial = in_threads(train, parts) if trainer.thread_safe else map(train, parts)
    scored = [(each, held.of_pair(pair)) for each, (_, held) in zip(partial, folds, strict=True)]
    scored = [(each, held) for each, held in scored if len(held.x)] or [(machine, points)]
    decisions = np.concatenate([each.decide(held.x) for each, held in scored])
    positive = np.concatenate([held.codes == pair[1] for _, held in scored])
    weights = np.concatenate([held.weights for _, held in scored])
    row_ids = np.concatenate([held.row_ids for _, held in scored])
    # The probabilities are for the class balance that the machine was trained at, which `adjust_prior` can undo.
    wanted = np.bincount(points.codes == pair[1], points.weights)
    weights = weights * (wanted / np.bincount(positive, weights))[positive * 1]
    return machine, platt.PlattSigmoid.learn(decisions, positive, weights, row_ids)
