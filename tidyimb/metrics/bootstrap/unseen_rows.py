"""For probability and regression metrics: the effect of one more row, which the sample may have missed."""

import itertools
import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import attrs
import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.metrics.bootstrap.sample import ScoredRows, ScoredSample
from tidyimb.metrics.metric import Metric
from tidyimb.metrics.scored import ScoredClasses, ScoredNumbers


class UnseenRow(NamedTuple):
    source_row: int  # the row whose predictions it has
    truth: float
    certain: tuple[int, ...] = ()  # for each model, a class to predict with certainty instead


@attrs.frozen(eq=False)
class UnseenRows:
    sample: ScoredSample

    def changes(self, metric: Metric, estimator: str, copies: Floats, is_constant: bool) -> Floats:
        """The most that each number of `copies` of one row lower the metric, and the most that they raise it.

        A metric that `is_constant` over the resamples is tried on the most extreme predictions there are.
        """
        models = self.sample.models

        def value(predictions: Sequence[ScoredRows]) -> float:
            own, *other = (float(metric._compute(scored, estimator)) for scored in predictions)
            return own - sum(other)

        def change(row: UnseenRow, count: int) -> float:
            found = value([self._with_copies(row, count, model) for model in range(len(models))]) - start
            return 0 if math.isnan(found) else found

        start = value(models)
        rows = [*self._candidates, *(self._certain_candidates() if is_constant else [])]
        tried = np.array([change(row, 4) for row in rows])
        counts = [2**power for power in range(max(3, math.ceil(math.log2(max(copies.max(), 1))) + 1))]
        lowest, highest = (
            np.interp(copies, [0, *counts], [0, *(change(rows[best], count) for count in counts)])
            for best in (tried.argmin(), tried.argmax())
        )
        return np.array([np.fmin(lowest, 0), np.fmax(highest, 0)])

    @cached_property
    def _candidates(self) -> list[UnseenRow]:
        is_class = isinstance(self.sample.models[0], ScoredClasses)
        return list(dict.fromkeys(self._class_candidates() if is_class else self._numeric_candidates()))

    def _class_candidates(self) -> Iterator[UnseenRow]:
        """A row of any class, with the highest or lowest scores seen, or those on which two models differ most."""
        for level in self.sample.rare_classes:
            by_model = filter(None, map(_predictions, self.sample.models))
            scores = [own[level if level < len(own) else 0] for own in by_model]
            if len(scores) == 2:
                scores += [scores[0] - scores[1], self._ranks(scores[0]) - self._ranks(scores[1])]
            for values in (*scores, *self._columns_by_decision(level)):
                yield from (UnseenRow(row, level) for row in self._extreme_rows(values))

    def _columns_by_decision(self, level: int) -> Iterator[Floats]:
        """Each other column, such as an amount, for each way in which the models give rows this class or not."""
        models = self.sample.models
        if not (columns := [values for model in models for values in _numeric_columns(model)]):
            return
        patterns = np.zeros(len(models[0].truth), np.int64)
        for model in (model for model in models if len(model.predicted)):
            patterns = 2 * patterns + (model.predicted == level)
        for pattern, values in itertools.product(np.unique(patterns), columns):
            yield np.where(patterns == pattern, values, np.nan)

    def _numeric_candidates(self) -> Iterator[UnseenRow]:
        """The rows at either end of the outcome and of the errors, and those with their errors made larger."""
        truth = self.sample.models[0].truth.astype(np.float64)
        errors = [truth - _predictions(model)[0] for model in self.sample.models]
        losses = (
            [np.abs(errors[0]) - np.abs(errors[1]), errors[0] ** 2 - errors[1] ** 2] if errors[1:] else []
        )
        for values in (truth, *errors, *losses):
            yield from (UnseenRow(row, truth[row]) for row in self._extreme_rows(values))
        least = truth.min() if truth.min() >= 0 else -np.inf  # a user's metric may take the outcome's log
        for own in errors:
            growth = self._tail_growth(np.abs(own))
            for row in self._extreme_rows(own):
                yield UnseenRow(row, max(truth[row] + (growth - 1) * own[row], least))

    def _certain_candidates(self) -> Iterator[UnseenRow]:
        if isinstance(self.sample.models[0], ScoredClasses):
            for level in self.sample.rare_classes:
                for certain in itertools.product([level, int(level == 0)], repeat=len(self.sample.models)):
                    yield UnseenRow(0, level, certain)

    def _tail_growth(self, errors: Floats) -> float:
        """By what factor the next record error may beat the last, from Hill's estimate of the tail's index."""
        sizes = self.sample.sizes
        count = min(math.isqrt(int(sizes.sum())) + 1, len(errors) + 1000)
        rows = errors.argsort()[::-1][:count]
        largest = np.repeat(errors[rows], np.diff(sizes[rows].cumsum().clip(max=count), prepend=0))
        if len(largest) < 2 or not largest[-1]:
            return math.e
        return math.exp(min(np.log(largest[:-1] / largest[-1]).mean(), 1))

    def _ranks(self, scores: Floats) -> Floats:
        _, position = np.unique(scores, return_inverse=True)
        counts = np.bincount(position, self.sample.sizes)
        ranks: Floats = (counts.cumsum() - counts / 2)[position]
        return ranks

    def _extreme_rows(self, values: Floats) -> Iterator[int]:
        """The rows of the least and the greatest value. Ties are broken by content, so that order does not matter."""
        models = self.sample.models
        columns = [models[0].truth, *(column for model in models for column in _predictions(model))]
        columns += [column for model in models for column in _numeric_columns(model)]
        for end in (np.fmin.reduce(values), np.fmax.reduce(values)):
            if len(tied := np.flatnonzero(values == end)):
                for column in columns:
                    tied = tied[column[tied] == column[tied].min()]
                yield int(tied[0])

    @cached_property
    def _weights(self) -> Floats:
        return self.sample.effective_weights(self.sample.classes, len(self.sample.class_sizes))[0]

    @cached_property
    def _together(self) -> dict[int, float]:
        """For each class, how many unseen rows come together."""
        units, classes = self.sample.units, self.sample.classes
        return {
            level: units.extreme_effect(classes == level) if units else 1
            for level in self.sample.rare_classes
        }

    @cached_property
    def _amount_limits(self) -> dict[int, dict[str, tuple[float, float]]]:
        """For each class, the range of an unseen row in each column of amounts.

        The largest of thousands of payments is far beyond the next of a few dozen frauds. So the range is the class's
        own, widened to where its next record would lie among all the rows: e times as rare as one of its rows.
        """
        scored, sizes = self.sample.models[0], self.sample.sizes
        amounts = {name: values for name, values in scored.columns.items() if values.dtype.kind == "f"}

        def limits(values: Floats, level: int) -> tuple[float, float]:
            share = 1 / (math.e * (self.sample.class_sizes[level] + 1))
            records = np.quantile(values, [share, 1 - share], weights=sizes, method="inverted_cdf")
            reached = np.append(records, values[self.sample.classes == level])
            return reached.min(), reached.max()

        return {
            level: {name: limits(values, level) for name, values in amounts.items()}
            for level in self.sample.rare_classes
        }

    def _with_copies(self, row: UnseenRow, copies: int, model: int) -> ScoredRows:
        scored = self.sample.models[model]
        rows, weights = len(scored.truth), scored.weights
        level = int(row.truth) if isinstance(scored, ScoredClasses) else 0
        copies = round(copies * self._together[level])
        if weights is not None:
            weights = np.append(weights, [self._weights[level]] * copies)
        longer = scored.take(np.append(np.arange(rows), [row.source_row] * copies), weights)
        longer.truth[rows:] = row.truth
        for name, limits in self._amount_limits[level].items():
            longer.columns[name][rows:] = longer.columns[name][rows:].clip(*limits)
        if row.certain:
            for level, scores in enumerate(_predictions(longer)):
                scores[rows:] = max(scores.max(), 1) if level == row.certain[model] else min(scores.min(), 0)
        return longer


def _numeric_columns(scored: ScoredRows) -> list[Floats]:
    return [values.astype(np.float64) for values in scored.columns.values() if values.dtype.kind in "bf"]


def _predictions(scored: ScoredRows) -> list[Floats]:
    return [scored.predicted] if isinstance(scored, ScoredNumbers) else scored.probabilities
