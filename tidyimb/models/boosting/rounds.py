"""What the boosting engines share: their common arguments, the loop over rounds, and reading margins."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import COUNT, FLAG, Number, OneOf, check_type
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.text import pluralize
from tidyimb.core.threads import stop_if_asked
from tidyimb.models.boosting.constraints import check_constraints
from tidyimb.models.boosting.margins import probabilities
from tidyimb.models.boosting.runtime import require_library
from tidyimb.models.engine import Arguments, Engine, EngineFit, Problem, setting, with_event_weight
from tidyimb.models.losses import Loss
from tidyimb.models.trees.inputs import SHARE, Checks, check_class_count, check_given

if TYPE_CHECKING:
    from tidyimb.dials.parameter import Parameter

Losses = dict[str, list[float]]  # after each round, for "training" and "validation"

AMOUNT = Number(at_least=0, at_most=1e30)
COMMON_CHECKS: Checks = {
    "max_delta_step": AMOUNT,
    "scale_pos_weight": Number(at_least=1e-6, at_most=1e6),
    "validation": Number(at_least=0, below=1),
    "counts": FLAG,
    "history": FLAG,
}
COMMON_ARGUMENTS = ("loss", "objective", "monotone_constraints", "interaction_constraints")

_LARGEST_OUTCOME = 1e15  # its square is summed in float32


class Boosting(Engine):
    """The tables by number of classes have the keys 0, for regression, 2, and 3 for any more."""

    checks: ClassVar[Checks]
    aliases: ClassVar[Mapping[str, str]]  # the library's other names for an argument
    # The library's arguments that cannot be passed, each with the reason.
    refusals: ClassVar[Mapping[str, str]]
    counted: ClassVar[tuple[str, ...]]  # the arguments that are numbers of columns, unless counts=False
    objectives: ClassVar[Mapping[int, str]]
    metrics: ClassVar[Mapping[int, tuple[str, ...]]]
    metric_argument: ClassVar[str]
    maximised: ClassVar[tuple[str, ...]]
    default_trees: ClassVar[int]

    missing = "allow"
    takes_weights = True
    fits_single_rows = True
    is_random = True
    releases_gil = True

    def refuse(self, names: Arguments) -> None:
        for name in names:
            if name in self.refusals:
                raise ArgumentError(f"The engine {self.name!r} does not take {name!r}. {self.refusals[name]}")

    def without_aliases(self, arguments: Arguments) -> Arguments:
        given = {name: value for name, value in arguments.items() if name not in self.aliases}
        for alias, name in self.aliases.items():
            if arguments.get(alias) is not None:
                if given.get(name) is not None:
                    raise ArgumentError(
                        f"`{alias}` is another name for `{name}`, which is given too. Keep one."
                    )
                given[name] = arguments[alias]
        return given

    def check(self, arguments: Arguments) -> None:
        require_library(self.name)
        check_given(arguments, self.checks)
        check_given(
            arguments, {alias: self.checks[n] for alias, n in self.aliases.items() if n in self.checks}
        )
        arguments = self.without_aliases(arguments)
        try:
            check_given(
                arguments, dict.fromkeys(self.counted, COUNT if setting(arguments, "counts", True) else SHARE)
            )
        except ArgumentError as error:
            raise ArgumentError(f"{error} It is a count, or with counts=False a share.") from None
        check_type("loss", loss_of(arguments), Loss, "a loss such as focal_loss()")
        check_constraints(arguments)
        if arguments["stop_iter"] and not arguments.get("validation"):
            raise ArgumentError(
                f"stop_iter={arguments['stop_iter']} needs a validation set, since the training loss keeps falling. "
                f'Set some aside with set_engine("{self.name}", validation=0.2).'
            )

    def check_outcome(self, problem: Problem, arguments: Arguments) -> None:
        check_class_count(problem)
        classes = len(problem.classes)
        check_given(arguments, {self.metric_argument: OneOf(*self.metrics[min(classes, 3)])})
        if setting(arguments, "objective", own := self.objectives[min(classes, 3)]) != own:
            raise ArgumentError(
                f"objective={arguments['objective']!r} cannot be used: for this outcome it is {own!r}. "
                "Leave it out. For classes, `loss` chooses another loss."
            )
        if classes != 2 and setting(arguments, "scale_pos_weight", 1) != 1:
            raise ArgumentError(
                "scale_pos_weight needs an outcome with two classes. Use case weights instead."
            )
        if not classes and arguments.get("loss"):
            raise ArgumentError(f"{arguments['loss']!r} is a loss for classes, but this is regression.")
        if (largest := np.abs(problem.y).max()) > _LARGEST_OUTCOME:
            raise DataError(
                f"{problem.outcome.name!r} reaches {largest:g}, too large for {self.name}. Rescale it."
            )

    def class_balance(self, problem: Problem, arguments: Arguments) -> Floats | None:
        return with_event_weight(problem, self.event_weight(arguments) * loss_of(arguments).event_weight)

    def event_weight(self, arguments: Arguments) -> float:
        """How many times an event counts, apart from the loss and the case weights."""
        return float(setting(arguments, "scale_pos_weight", 1))

    def parameters(self, arguments: Arguments, mode: str) -> Mapping[str, "Parameter"]:
        from tidyimb.dials import model_parameters as dials
        from tidyimb.dials.constructors import LOG2, quantitative

        ranges = {
            "scale_pos_weight": dials.scale_pos_weight(),
            "max_delta_step": quantitative("max_delta_step", "Largest Leaf Step", (0, 10), None),
            "max_bin": quantitative("max_bin", "# Bins", (4, 9), LOG2, whole=True),
            "max_cat_threshold": quantitative(
                "max_cat_threshold", "# Levels in a Split", (2, 64), None, whole=True
            ),
            **self.own_parameters(),
            **dict.fromkeys(self.counted if arguments.get("counts") is False else (), dials.mtry_prop()),
        }
        return ranges | {alias: ranges[name] for alias, name in self.aliases.items() if name in ranges}

    def own_parameters(self) -> dict[str, "Parameter"]:
        raise NotImplementedError

    def holdout_share(self, arguments: Arguments, rows: int) -> float:
        return float(setting(arguments, "validation", 0))

    def size_argument(self, arguments: Arguments) -> str | None:
        return None if arguments["stop_iter"] else "trees"

    def scored_sets(self, problem: Problem, arguments: Arguments) -> list[str]:
        """Scoring every round adds about a tenth to the fit, so it is done only for those who want the scores."""
        if problem.holdout is not None:
            return ["training", "validation"]
        return ["training"] if arguments.get("history") or arguments.get(self.metric_argument) else []

    def run_rounds(
        self,
        problem: Problem,
        arguments: Arguments,
        add_round: Callable[[int], None],
        score: Callable[[str], float],
    ) -> tuple[int, Losses]:
        """The number of rounds to keep, and the scores of all that were tried."""
        losses: Losses = {name: [] for name in self.scored_sets(problem, arguments)}
        metric = arguments.get(self.metric_argument)
        patience, sign, best = arguments["stop_iter"], -1 if metric in self.maximised else 1, 0
        for latest in range(int(setting(arguments, "trees", self.default_trees))):
            stop_if_asked()
            add_round(latest)
            for name, values in losses.items():
                values.append(score(name))
            if not patience or sign * losses["validation"][latest] < sign * losses["validation"][best]:
                best = latest
            elif latest - best >= patience:
                break
        require_finite(list(losses.values()), metric)
        return best + 1, losses


def passed_on(arguments: Arguments, checks: Checks) -> dict[str, Any]:
    """Those of the checked arguments that are given. The libraries read them as text, in which 8.0 is not whole."""

    def plain(value: Any, rule: Number | OneOf) -> Any:
        if isinstance(rule, OneOf):
            return rule.choices[rule.choices.index(value)]
        return int(value) if rule.whole else float(value)

    return {
        name: plain(arguments[name], rule) for name, rule in checks.items() if arguments.get(name) is not None
    }


def require_finite(values: Any, metric: str | None = None) -> None:
    if not np.isfinite(values).all():
        raise DataError(
            f"The {metric or 'loss'} is undefined. Lower learn_rate, or see that the holdout has every class."
        )


def loss_of(arguments: Arguments) -> Loss:
    loss: Loss = setting(arguments, "loss", Loss())
    return loss


def labels_of(problem: Problem) -> Floats:
    """With two classes, the event is 1."""
    return (problem.y == problem.event).astype(np.float64) if len(problem.classes) == 2 else problem.y


def weigh_classes(weights: Floats | None, problem: Problem, event: float, other: float) -> Floats | None:
    if event == other == 1:
        return weights
    factors = np.where(problem.y == problem.event, float(event), float(other))
    return factors if weights is None else weights * factors


def root_mean_square(errors: Floats, weights: Floats | None) -> float:
    return float(np.average(errors**2, weights=weights) ** 0.5)


class RoundsFit(EngineFit):
    """With two classes, the margin is the log-odds of the event."""

    classes: int
    event: int
    losses: Losses

    @property
    def rounds(self) -> int:
        raise NotImplementedError

    def from_margins(self, margins: Floats) -> Floats:
        if not self.classes:
            return margins[:, 0]
        p = probabilities(margins)
        return p if self.classes > 2 else np.hstack([1 - p, p] if self.event else [p, 1 - p])

    def first_losses(self, rounds: int) -> Losses:
        return {name: values[:rounds] for name, values in self.losses.items()}

    def history(self) -> pl.DataFrame:
        if not self.losses:
            raise ArgumentError("No history was kept. Fit with history=True in set_engine().")
        return pl.DataFrame({"iteration": np.arange(len(self.losses["training"])) + 1, **self.losses})

    def describe(self) -> str:
        tried = len(self.losses.get("training", []))
        return pluralize(self.rounds, "round") + (
            f", the best of {tried:,} on the holdout." if self.rounds < tried else "."
        )
