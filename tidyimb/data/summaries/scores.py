"""What a fit predicts for rows like those of training."""

from collections.abc import Callable
from typing import Self

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.saved import saved_as
from tidyimb.data.outcome import Classes, Outcome, count_classes
from tidyimb.data.summaries.columns import MIN_ROWS, NumberSummary
from tidyimb.data.summaries.sampling import MAX_ROWS, sampled_by_class, sampled_rows

_MAX_CLASSES = 20  # their covariances grow with the cube


@saved_as("summary.class_scores")
@attrs.frozen(eq=False)
class ClassScores:
    """The probabilities that the rows of each true class get, from which a new prevalence is estimated."""

    counts: Floats
    means: Floats  # a column for each true class
    covariances: Floats  # a matrix for each true class

    @classmethod
    def of(cls, truth: Ints, probabilities: Floats) -> Self | None:
        """None if some class has few rows."""
        scored = ~np.isnan(probabilities[:, 0])
        groups = [probabilities[scored & (truth == code)] for code in range(probabilities.shape[1])]
        if min(map(len, groups)) < MIN_ROWS:
            return None
        return cls(
            np.array([len(group) for group in groups], np.float64),
            np.column_stack([group.mean(axis=0) for group in groups]),
            np.array([np.cov(group.T, ddof=0) for group in groups]),
        )


@saved_as("summary.scores")
@attrs.frozen(eq=False)
class ScoreSummary:
    """The score is the event's probability, or the predicted amount."""

    source: str  # such as "held-out rows"
    rows: int
    mean: float | None  # of a probability
    distribution: NumberSummary | None  # if the fit itself gave the scores; folds' fits agree only on average
    variance: float = 0
    by_class: ClassScores | None = None
    prevalence: float | None = None  # the event's share of the rows

    @classmethod
    def of(
        cls,
        outcome: Outcome,
        predict: Callable[[Ints], Floats],
        truth: Ints,
        frequencies: Floats | None,
        source: str,
        *,
        is_own: bool,
    ) -> Self | None:
        """None if too few rows have a score.

        `predict` gives the values of `RawPredictions` for the rows at some positions. `truth` is -1 where unknown.
        """
        sample = sampled_rows(len(truth), frequencies)
        scores = score_of(outcome, values := predict(sample))
        scores = scores[np.isfinite(scores)]
        if len(scores) <= 2 * MIN_ROWS:
            return None
        distribution = NumberSummary.of(pl.Series(scores)) if is_own else None
        if not isinstance(outcome, Classes):
            return cls(source, len(scores), None, distribution) if is_own else None
        mean, variance = float(scores.mean(dtype=np.float64)), float(scores.var(dtype=np.float64))
        summary = cls(source, len(scores), mean, distribution, variance)
        counts = count_classes(truth, len(outcome.levels), frequencies)
        if len(counts) > _MAX_CLASSES or counts.min() < MIN_ROWS:
            return summary
        if len(sample) == MAX_ROWS:  # such a sample may have few rows of a rare class
            values = predict(sample := sampled_by_class(truth, len(counts), frequencies))
        by_class = ClassScores.of(truth[sample], values)
        return attrs.evolve(summary, by_class=by_class, prevalence=counts[outcome.event_index] / counts.sum())

    @property
    def is_consistent(self) -> bool:
        if (known := self.by_class) is not None:
            classes = len(known.counts)
            if (known.means.shape, known.covariances.shape) != ((classes,) * 2, (classes,) * 3):
                return False
        return self.rows > 0 and (self.mean is None or 0 <= self.mean <= 1)


def score_of(outcome: Outcome, values: Floats) -> Floats:
    """In single precision, so that equal scores stay equal on another machine."""
    scores = values[:, outcome.event_index] if isinstance(outcome, Classes) else values
    with np.errstate(over="ignore"):
        return scores.astype(np.float32)  # type: ignore[return-value]
