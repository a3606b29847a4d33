"""Fitting the members fold by fold, while dropping the settings and the members that cannot win."""

import math
import time
from collections.abc import Mapping, Sequence
from itertools import compress

import attrs
import numpy as np

from tidyimb.automl.blending import floor_for, shrunken_blend
from tidyimb.automl.folds import Fold
from tidyimb.automl.members import FitPath, Member
from tidyimb.core.arrays import Bools, Floats, Ints
from tidyimb.core.errors import TidyimbError, warn, without_warnings
from tidyimb.core.limits import check_size
from tidyimb.core.random import Stream
from tidyimb.core.threads import in_threads, thread_count, with_threads
from tidyimb.models.engine import EngineFit, Problem
from tidyimb.numerics.encodings import Encoding
from tidyimb.recipes.steps.encode.level_effects import LevelEffects
from tidyimb.splits.inner import InnerSplits
from tidyimb.stacking.blend import Blend, BlendRows
from tidyimb.tuning.search.elimination import anova_rule, survivors

# After so many folds, a member keeps only the settings within so many steps of its best.
_SETTING_WINDOWS = {1: 3, 2: 2, 5: 1}
_FOLDS_BEFORE_DROPPING = 3


@attrs.define(eq=False)
class Entrant:
    """A member, and what it has predicted so far at each setting that is still in the race."""

    member: Member
    settings: Sequence[float]
    totals: Floats  # by setting and row: the sum of the row's held-out predictions
    losses: list[Floats] = attrs.field(factory=list)  # for each fold, by setting
    paths: list[tuple[Sequence[float], FitPath]] = attrs.field(factory=list)  # for each fold
    best: int = 0
    loss: float = np.nan  # at the best setting

    @property
    def setting(self) -> float:
        return self.settings[self.best]

    def keep_near_best(self, steps: int) -> None:
        kept = slice(max(self.best - steps, 0), self.best + steps + 1)
        self.settings, self.totals = self.settings[kept], self.totals[kept].copy()
        self.losses, self.best = [each[kept] for each in self.losses], self.best - kept.start

    def fits(self) -> list[EngineFit]:
        return [path.fit_at(settings.index(self.setting)) for settings, path in self.paths]


class Race:
    def __init__(
        self, problem: Problem, members: Sequence[Member], encodings: Mapping[str, Encoding]
    ) -> None:
        self.problem, self.encodings, self.weights = problem, encodings, problem.weights
        shape = (len(problem.y), len(problem.classes)) if problem.classes else (len(problem.y),)
        dtype = np.float32 if problem.classes else np.float64
        check_size(math.prod(shape), sum(len(each.settings) for each in members), 'Use effort="quick".')
        self.everyone = [Entrant(m, m.settings, np.zeros((len(m.settings), *shape), dtype)) for m in members]
        self.running = list(self.everyone)
        self.times_held = np.zeros(len(problem.y))
        self.effects: list[dict[str, LevelEffects]] = []  # of each fold
        self.floor = floor_for(problem.class_totals) if problem.classes else None
        self.was_cut_short = False

    def run(self, repeats: Sequence[InnerSplits], stream: Stream, deadline: float) -> None:
        for repeat, splits in enumerate(repeats, 1):
            for number, (training, held) in enumerate(splits, 1):
                fold = Fold.of(self.problem, training, self.encodings, stream.library_seed())
                if not self._add_fold(fold, np.flatnonzero(held), deadline):
                    return
                done = len(self.effects)
                for entrant in self.running if done in _SETTING_WINDOWS else ():
                    entrant.keep_near_best(_SETTING_WINDOWS[done])
                # A table that is small enough for repeats has too few events to judge by only some of its rows.
                if number == len(splits) or (len(repeats) == 1 and number >= _FOLDS_BEFORE_DROPPING):
                    self._drop_members(is_settled=repeat > 1)

    def rows(self, chosen: Bools) -> BlendRows:
        """The running members' predictions for these rows, which have been held out."""
        problem, times = self.problem, self.times_held[chosen]
        predictions = [(each.totals[each.best, chosen].T / times).T for each in self.running]
        cases = None if self.weights is None else _effective_cases(self.weights[chosen])
        return BlendRows(problem.outcome, problem.y[chosen], predictions, cases)

    def blend(self, chosen: Bools) -> Blend:
        return shrunken_blend(self.rows(chosen), self.floor)

    def fit(self, entrant: Entrant, fold: Fold, settings: Sequence[float]) -> FitPath:
        member, seed = entrant.member, (fold.seed + self.everyone.index(entrant) + 1) % 2**31
        # The members run side by side. That one of them finds no split is no news.
        with with_threads(max(thread_count() // len(self.running), 1)), without_warnings():
            return member.fit(fold.encoded(member.method, member.most_rows, seed), settings)

    def _add_fold(self, fold: Fold, held: Ints, deadline: float) -> bool:
        """False if time ran out first. Until every class has been held out, the first member goes on regardless."""
        can_stop = self._has_every_class()

        def attempt(entrant: Entrant) -> tuple[FitPath, list[Floats]] | TidyimbError | None:
            if time.monotonic() > deadline and (can_stop or entrant is not self.running[0]):
                return None
            try:
                path = self.fit(entrant, fold, entrant.settings)
            except TidyimbError as error:
                return error
            return path, fold.predict(entrant.member.method, path.predict, held)

        results = dict(zip(self.running, in_threads(attempt, self.running), strict=True))
        if None in results.values():
            self.was_cut_short = True
            if can_stop:
                return False
        finished = {entrant: result for entrant, result in results.items() if isinstance(result, tuple)}
        for entrant, result in results.items():
            if isinstance(result, TidyimbError):
                if not finished:
                    raise result
                name, number = entrant.member.name, len(self.effects) + 1
                warn(
                    f"The member {name!r} failed on the encoded rows of fold {number}, and is left out: {result}"
                )
        self.running = list(finished)
        self.effects.append(fold.effects)
        self.times_held[held] += 1
        for entrant, (path, predictions) in finished.items():
            self._record(entrant, path, predictions, held)
        return True

    def _record(self, entrant: Entrant, path: FitPath, predictions: list[Floats], held: Ints) -> None:
        entrant.paths.append((entrant.settings, path))
        entrant.totals[:, held] += predictions
        entrant.losses.append(np.array([self._loss(each, held) for each in predictions]))
        # The mean over repeats is closer to the bag that will predict, so it chooses the setting.
        seen = np.flatnonzero(self.times_held)
        losses = [self._loss((each[seen].T / self.times_held[seen]).T, seen) for each in entrant.totals]
        entrant.best, entrant.loss = int(np.argmin(losses)), min(losses)

    def _loss(self, predictions: Floats, rows: Ints) -> float:
        """The mean log loss, or squared error."""
        y, weights = self.problem.y[rows], self.weights
        if self.floor is None:
            losses = (predictions - y) ** 2
        else:
            losses = -np.log(np.maximum(predictions[np.arange(len(y)), y.astype(np.int64)], self.floor))
        return float(np.average(losses, weights=None if weights is None else weights[rows]))

    def _has_every_class(self) -> bool:
        return len(np.unique(self.problem.y[self.times_held > 0])) >= (len(self.problem.classes) or 1)

    def _drop_members(self, *, is_settled: bool) -> None:
        """Those that have no weight and, until the weights have settled, are also clearly behind the best."""
        scores = -np.array([[fold[each.best] for fold in each.losses] for each in self.running]).T
        stays = np.zeros(len(self.running), bool) if is_settled else survivors(scores, anova_rule)
        if stays.all() or not self._has_every_class():
            return
        stays |= self.blend(self.times_held > 0).weights > 0
        stays[scores.mean(axis=0).argmax()] |= not stays.any()
        for entrant in compress(self.running, ~stays):
            entrant.paths.clear()
        self.running = list(compress(self.running, stays))


def _effective_cases(weights: Floats) -> Floats:
    """Scaled to add up to Kish's effective number of rows, so that uneven weights do not outvote the blend's prior."""
    shares = weights / weights.sum()
    return np.asarray(shares / (shares @ shares))
