"""An engine that fits another to several balanced samples, and counts their votes."""

from collections.abc import Mapping, Sequence

import attrs
import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.core.errors import ArgumentError, error_context, summarised_warnings
from tidyimb.core.random import Stream
from tidyimb.core.saved import saved_as
from tidyimb.data.predictions import chosen_classes
from tidyimb.models.engine import Arguments, Engine, EngineFit, Problem, RawPredictions
from tidyimb.samplers.sample import ClassLabels

VOTES = ".votes"
_COPIED_FROM_MEMBER = (
    "name",
    "library",
    "imports",
    "nominal",
    "expands_codes",
    "missing",
    "takes_raw_columns",
    "releases_gil",
    "takes_weights",
    "intercept_column",
    "needs_predictors",
    "probability_folds",
)


@saved_as("engine.voting")
@attrs.frozen(eq=False)
class VotingFit(EngineFit):
    members: list[EngineFit]
    classes: tuple[str, ...]
    event: int
    needed: int

    def extra_columns(self) -> Mapping[str, list[str]]:
        return {"votes": [VOTES]}

    def predict(self, x: Floats) -> Floats:
        return self.evaluate(x).values

    def evaluate(self, x: Floats) -> RawPredictions:
        votes, total = np.zeros((2, len(x), len(self.classes)))
        of_event = np.empty((len(self.members), len(x)))
        for member, target in zip(self.members, of_event, strict=True):
            probabilities = member.predict(x)
            votes[np.arange(len(x)), chosen_classes(probabilities, self.event)] += 1
            total += probabilities
            target[:] = probabilities[:, self.event]
        if len(self.classes) == 2:
            # The needed-th highest probability reaches 0.5 exactly when that many members vote for the event.
            p = np.partition(of_event, -self.needed, axis=0)[-self.needed]
            values = np.column_stack([1 - p, p] if self.event else [p, 1 - p])
        else:
            # The mean probability counts as one more vote, so it decides only ties.
            values = (votes + total / len(self.members)) / (len(self.members) + 1)
        values[np.isnan(total[:, 0])] = np.nan
        return RawPredictions(
            values, {"votes": {VOTES: np.where(np.isnan(total[:, 0]), np.nan, votes[:, self.event])}}
        )

    def taking_codes(self, level_counts: Sequence[int]) -> "VotingFit":
        return attrs.evolve(self, members=[member.taking_codes(level_counts) for member in self.members])

    def importance(self) -> Floats | None:
        found = [values for member in self.members if (values := member.importance()) is not None]
        return np.mean(found, axis=0) if found else None

    def describe(self) -> str:
        rule = (
            f"{self.classes[self.event]!r} needs {self.needed}" if len(self.classes) == 2 else "the most win"
        )
        return f"Votes: {len(self.members)}, of which {rule}."


class Voting(Engine):
    modes = ("classification",)
    is_random = True

    def class_balance(self, problem: Problem, arguments: Arguments) -> Floats | None:
        return None  # votes are not probabilities at any balance

    def __init__(self, member: Engine, member_arguments: Arguments, *, bootstrap: bool) -> None:
        self.member, self.member_arguments, self.bootstrap = member, member_arguments, bootstrap
        for attribute in _COPIED_FROM_MEMBER:
            setattr(self, attribute, getattr(member, attribute))

    def check(self, arguments: Arguments) -> None:
        self.member.check(self.member_arguments)
        if (arguments.get("votes") or 0) > arguments["times"]:
            raise ArgumentError(
                f"votes={arguments['votes']} can never be reached with times={arguments['times']}."
            )

    def holdout_share(self, arguments: Arguments, rows: int) -> float:
        return self.member.holdout_share(self.member_arguments, rows)

    def fit(self, problem: Problem, arguments: Arguments) -> VotingFit:
        times, votes = int(arguments["times"]), arguments.get("votes")
        if votes is not None and len(problem.classes) > 2:
            raise ArgumentError("`votes` is for two classes. With more, the class with the most votes wins.")
        ratio, stream, members = arguments["under_ratio"], Stream(problem.seed), []
        with summarised_warnings(f"The {times} members"):
            for number in range(1, times + 1):
                sample, *folds = (self._sample(each, ratio, stream) for each in (problem, *problem.folds))
                sample = attrs.evolve(
                    sample, importance=sample.scaled_weights, folds=folds, seed=stream.library_seed()
                )
                with error_context(f"member {number}"):
                    members.append(
                        self.member.fit(sample.with_holdout(problem.holdout), self.member_arguments)
                    )
        return VotingFit(members, problem.classes, problem.event, int(votes or times // 2 + 1))

    def _sample(self, problem: Problem, under_ratio: float, stream: Stream) -> Problem:
        labels = ClassLabels(list(problem.classes), problem.codes, problem.event)
        target, draw = (
            labels.under_target(under_ratio),
            stream.integers if self.bootstrap else stream.distinct,
        )
        drawn = [rows[draw(len(rows), min(target, len(rows)))] for rows in labels.rows]
        return problem.resampled(np.sort(np.concatenate(drawn)))
