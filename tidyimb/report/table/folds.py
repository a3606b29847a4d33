"""The folds for a table, and whether its groups or periods are enough for them."""

from collections.abc import Sequence

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Ints
from tidyimb.core.errors import DataError, without_warnings
from tidyimb.core.random import twister_for
from tidyimb.core.text import pluralize
from tidyimb.data.frames import values_of
from tidyimb.data.levels import codes_of
from tidyimb.data.outcome import count_classes
from tidyimb.data.relations import group_ids_of
from tidyimb.report.calls import ScriptCall, Variable, call, run_call
from tidyimb.splits.inner import inner_splits
from tidyimb.splits.resamples import Resamples
from tidyimb.tuning.compare.compare_strategies import THRESHOLD_FOLDS

_FEWEST_FOLDS = 2
_FEWEST_TO_TRAIN = 3  # rows of each class


@attrs.frozen(kw_only=True)
class FoldPlan:
    outcome: str
    levels: Sequence[str]
    count: int
    seed: int
    group: str | None = None
    time: str | None = None
    gap: float = 0

    @property
    def script_call(self) -> ScriptCall:
        data, gap = Variable("data"), {"gap": self.gap} if self.gap else {}
        if self.time is not None and self.group is not None:
            return call(
                "group_time_vfold_cv", data, self.group, self.time, v=self.count, **gap, seed=self.seed
            )
        if self.time is not None:
            return call("time_vfold_cv", data, self.time, v=self.count, **gap)
        if self.group is not None:
            return call("group_vfold_cv", data, self.group, strata=self.outcome, v=self.count, seed=self.seed)
        return call("vfold_cv", data, strata=self.outcome, v=self.count, seed=self.seed)

    def resamples(self, data: pl.DataFrame) -> Resamples:
        with without_warnings():  # the run itself gives them
            folds: Resamples = run_call(self.script_call, {"data": data})
        return folds

    def fitted_to(self, data: pl.DataFrame, *, may_lower: bool) -> "FoldPlan":
        """With as many folds, up to `count`, as can each learn a threshold and score every class."""
        if self.group is None and self.time is None:
            return self
        classes = codes_of(values_of(data, self.outcome), self.levels)
        for count in range(self.count, (_FEWEST_FOLDS if may_lower else self.count) - 1, -1):
            plan = attrs.evolve(self, count=count)
            if (problem := plan._problem(data, classes)) is None:
                return plan
        remedies = [
            *["ask for fewer `folds`"] * (count > _FEWEST_FOLDS),
            *["shorten the `gap`"] * bool(self.gap),
            *["leave out `time`"] * (self.time is not None),
            *["pass `independent` if the rows are unrelated"] * (self.group is not None),
        ]
        raise DataError(f"{problem} Get more data, or {', or '.join(remedies)}.")

    def _problem(self, data: pl.DataFrame, classes: Ints) -> str | None:
        if self.group is not None:
            groups = group_ids_of(data, self.group)
            for code, level in enumerate(self.levels):
                if (found := len(np.unique(groups[classes == code]))) < self.count:
                    return (
                        f"Too few groups for {self.count} folds: {level!r} occurs in only "
                        f"{pluralize(found, 'group')} of {self.group!r}."
                    )
        if self.time is not None and (times := values_of(data, self.time).n_unique()) <= self.count:
            return f"Too few periods for {self.count} folds: {self.time!r} has {pluralize(times, 'value')}."
        units = " and ".join(["groups"] * (self.group is not None) + ["periods"] * (self.time is not None))
        for number, split in enumerate(self.resamples(data), 1):
            sides = [
                (split.analysis_rows, _FEWEST_TO_TRAIN, "learn from"),
                (split.assessment_rows, 1, "score"),
            ]
            for rows, fewest, purpose in sides:
                counts = count_classes(classes[rows], len(self.levels))
                if counts.min() < fewest:
                    return (
                        f"Too few {units} have the class {self.levels[int(counts.argmin())]!r}: fold {number} of "
                        f"{self.count} would have {pluralize(counts.min(), 'such row')} to {purpose}."
                    )
            if self.time is None:  # then the other folds give the threshold
                continue
            trained, relations = classes[split.analysis_rows], split._training_rows().relations
            try:
                inner_splits(
                    trained, relations, twister_for(self.seed), folds=THRESHOLD_FOLDS, labels=self.levels
                )
            except DataError as error:
                return f"Fold {number} of {self.count} cannot choose a threshold. {error}"
        return None
