"""What a fit predicts for rows like those of training."""

from typing import Self

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.saved import saved_as
from tidyimb.data.outcome import Classes, Outcome
from tidyimb.data.summaries.columns import MIN_ROWS, NumberSummary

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
        if (classes := probabilities.shape[1]) > _MAX_CLASSES:
            return None
        groups = [probabilities[truth == code] for code in range(classes)]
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
    by_class: ClassScores | None

    @classmethod
    def of(
        cls, outcome: Outcome, values: Floats, truth: Ints | None, source: str, *, is_own: bool
    ) -> Self | None:
        """None if too few rows have a score. `values` are as in `RawPredictions`."""
        scores = score_of(outcome, values)
        scored = np.isfinite(scores)
        if (rows := int(scored.sum())) <= 2 * MIN_ROWS:
            return None
        distribution = NumberSummary.of(pl.Series(scores[scored])) if is_own else None
        if not isinstance(outcome, Classes):
            return cls(source, rows, None, distribution, None) if is_own else None
        by_class = None if truth is None else ClassScores.of(truth[scored], values[scored])
        return cls(source, rows, float(scores[scored].mean(dtype=np.float64)), distribution, by_class)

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
