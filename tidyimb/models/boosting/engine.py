"""The "xgboost" engine for boosted trees."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, ClassVar, Self

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Bools, Floats
from tidyimb.core.checks import COUNT, FLAG, Number, OneOf, check_type
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.saved import saved_as
from tidyimb.core.text import pluralize
from tidyimb.core.threads import stop_if_asked
from tidyimb.models.boosting.boosters import (
    BOOSTER_CHECKS,
    BoosterFit,
    booster_parameters,
    column_share,
    training_matrix,
)
from tidyimb.models.boosting.margins import MarginLoss, probabilities
from tidyimb.models.boosting.sparse_dummies import CodedColumns, Dummies
from tidyimb.models.boosting.xgboost_runtime import require_xgboost
from tidyimb.models.engine import Arguments, Engine, Problem, RawPredictions, setting, with_event_weight
from tidyimb.models.losses import Loss
from tidyimb.models.trees.inputs import (
    SHARE,
    Checks,
    TreeColumns,
    check_class_count,
    check_given,
    resolve_mtry,
    warn_if_no_splits,
)

if TYPE_CHECKING:
    from xgboost import Booster, DMatrix

    from tidyimb.dials.parameter import Parameter

_LARGEST_OUTCOME = 1e15  # its square is summed in float32
_PENALTY = Number(at_least=0, at_most=1e30)
_MAXIMISED = ("auc", "aucpr")

# By the number of classes, up to 3: xgboost's objective, and the metrics that suit it.
_OBJECTIVES = {0: "reg:squarederror", 2: "binary:logistic", 3: "multi:softprob"}
_METRICS = {0: ("rmse", "mae"), 2: ("logloss", "error", *_MAXIMISED), 3: ("mlogloss", "merror", *_MAXIMISED)}

# Our name, xgboost's name and R's default.
_SETTINGS = (
    ("learn_rate", "eta", 0.3),
    ("min_n", "min_child_weight", 1),
    ("loss_reduction", "gamma", 0),
    ("sample_size", "subsample", 1),
    ("lambda_", "lambda", 1),
    ("alpha", "alpha", 0),
    ("max_delta_step", "max_delta_step", 0),
    ("scale_pos_weight", "scale_pos_weight", 1),
)


@saved_as("engine.boosted_trees")
@attrs.frozen(eq=False)
class BoostedFit(BoosterFit):
    """With two classes, the booster's margin is the log-odds of the event."""

    classes: int
    event: int
    losses: dict[str, list[float]]

    def predict(self, x: Floats) -> Floats:
        return self._from_margins(self.margins(x))

    def reduced(self, size: int) -> "BoostedFit":
        losses = {name: values[:size] for name, values in self.losses.items()}
        return attrs.evolve(self, booster=self.booster[:size], losses=losses)

    def evaluate_reduced(self, x: Floats, sizes: Sequence[int]) -> list[RawPredictions]:
        """Each size starts from the margins of the previous one, so each tree is evaluated once."""

        def margins_by_size(rows: Floats) -> Floats:
            found: list[Any] = [None]
            for rounds in pairwise([0, *sizes]):
                options: dict[str, Any] = {"iteration_range": rounds, "base_margin": found[-1]}
                found.append(
                    self.booster.inplace_predict(
                        rows, predict_type="margin", validate_features=False, **options
                    )
                )
            return np.stack(found[1:], axis=1).reshape(rows.shape[0], len(sizes), -1).astype(np.float64)

        margins = self.columns.predict_in_blocks(margins_by_size, x)
        return [RawPredictions(self._from_margins(margins[:, position])) for position in range(len(sizes))]

    def taking_codes(self, level_counts: Sequence[int]) -> "BoostedFit":
        return attrs.evolve(self, columns=CodedColumns.of(self.columns, level_counts, self.booster))

    def _from_margins(self, margins: Floats) -> Floats:
        if not self.classes:
            return margins[:, 0]
        p = probabilities(margins)
        return p if self.classes > 2 else np.hstack([1 - p, p] if self.event else [p, 1 - p])

    def history(self) -> pl.DataFrame:
        if not self.losses:
            raise ArgumentError('No history was kept. Fit with set_engine("xgboost", history=True).')
        return pl.DataFrame({"iteration": np.arange(len(self.losses["training"])) + 1, **self.losses})

    def describe(self) -> str:
        kept, tried = self.booster.num_boosted_rounds(), len(self.losses.get("training", []))
        return pluralize(kept, "round") + (
            f", the best of {tried:,} on the holdout." if kept < tried else "."
        )


@attrs.frozen(eq=False)
class _Dataset:
    """The training rows or the holdout, with the loss on them."""

    matrix: "DMatrix"
    y: Floats
    loss: MarginLoss

    @classmethod
    def of(
        cls,
        problem: Problem,
        columns: TreeColumns,
        loss: Loss,
        parameters: Arguments,
        *,
        is_holdout: bool = False,
    ) -> Self:
        from xgboost import DMatrix

        is_event = problem.y == problem.event
        y = is_event.astype(np.float64) if len(problem.classes) == 2 else problem.y
        weights = _weigh_classes(problem.scaled_weights, is_event, *loss.class_factors)
        narrow = columns.convert(problem.x)
        x = Dummies.of(problem.level_counts).for_training(narrow) if any(problem.level_counts) else narrow
        if is_holdout:
            matrix = DMatrix(x, y, weight=weights, nthread=parameters["nthread"])
        else:
            matrix = training_matrix(x, y, weights, parameters)
        # xgboost applies scale_pos_weight to its own gradients, but not to ours, nor to the loss that it reports.
        weights = _weigh_classes(weights, is_event, parameters["scale_pos_weight"], 1)
        return cls(matrix, y, MarginLoss(y.astype(np.int64), weights, loss.focus))

    def margins(self, booster: "Booster") -> Floats:
        return booster.predict(self.matrix, output_margin=True, validate_features=False, strict_shape=True)

    def score(self, booster: "Booster", metric: str | None, *, classify: bool) -> float:
        if metric is not None:
            return float(booster.eval(self.matrix).rpartition(":")[2])
        if classify:
            return self.loss.mean(self.margins(booster))
        return float(
            np.average((self.margins(booster)[:, 0] - self.y) ** 2, weights=self.loss.weights) ** 0.5
        )


class XgboostBoosting(Engine):
    name = "xgboost"
    library = "xgboost"
    imports = ("xgboost",)
    checks: ClassVar[Checks] = {
        **BOOSTER_CHECKS,
        **dict.fromkeys(("lambda_", "alpha", "max_delta_step"), _PENALTY),
        "scale_pos_weight": Number(at_least=1e-6, at_most=1e6),
        "validation": Number(at_least=0, below=1),
        "counts": FLAG,
        "history": FLAG,
        "verbose": OneOf(0, 1, 2),
        "tree_method": OneOf("hist", "auto"),
    }
    arguments = (*checks, "colsample_bytree", "eval_metric", "loss")
    nominal = "one_hot"
    expands_codes = True
    missing = "allow"
    takes_weights = True
    fits_single_rows = True
    is_random = True
    releases_gil = True

    def class_balance(self, problem: Problem, arguments: Arguments) -> Floats | None:
        factor = setting(arguments, "scale_pos_weight", 1) * setting(arguments, "loss", Loss()).event_weight
        return with_event_weight(problem, factor)

    def check(self, arguments: Arguments) -> None:
        require_xgboost()
        check_given(arguments, self.checks)
        columns = COUNT if setting(arguments, "counts", True) else SHARE
        try:
            check_given(arguments, {"mtry": columns, "colsample_bytree": columns})
        except ArgumentError as error:
            raise ArgumentError(f"{error} It is a count, or with counts=False a share.") from None
        check_type("loss", setting(arguments, "loss", Loss()), Loss, "a loss such as focal_loss()")
        if arguments["stop_iter"] and not arguments.get("validation"):
            raise ArgumentError(
                f"stop_iter={arguments['stop_iter']} needs a validation set, since the training loss keeps falling. "
                'Set some aside with set_engine("xgboost", validation=0.2).'
            )

    def parameters(self, arguments: Arguments, mode: str) -> Mapping[str, "Parameter"]:
        from tidyimb.dials import model_parameters as dials
        from tidyimb.dials.constructors import quantitative

        shares = arguments.get("counts") is False
        return {
            "lambda_": dials.penalty_L2(),
            "alpha": dials.penalty_L1(),
            "scale_pos_weight": dials.scale_pos_weight(),
            "max_delta_step": quantitative("max_delta_step", "Largest Leaf Step", (0, 10), None),
            "colsample_bytree": attrs.evolve(dials.mtry(), name="colsample_bytree"),
        } | dict.fromkeys(("mtry", "colsample_bytree") if shares else (), dials.mtry_prop())

    def holdout_share(self, arguments: Arguments, rows: int) -> float:
        return float(setting(arguments, "validation", 0))

    def size_argument(self, arguments: Arguments) -> str | None:
        return None if arguments["stop_iter"] else "trees"

    def fit(self, problem: Problem, arguments: Arguments) -> BoostedFit:
        from xgboost import Booster

        _check_objective(problem, arguments)
        parameters, columns = _parameters(problem, arguments), TreeColumns.learn(problem)
        loss = setting(arguments, "loss", Loss())
        training = _Dataset.of(problem, columns, loss, parameters)
        # Scoring every round adds about a tenth to the fit, so it is done only for those who want the scores.
        keeps_history = (
            problem.holdout is not None or arguments.get("history") or arguments.get("eval_metric")
        )
        eval_sets = {"training": training} if keeps_history else {}
        if problem.holdout is not None:
            eval_sets["validation"] = _Dataset.of(problem.holdout, columns, loss, parameters, is_holdout=True)
        classes, metric = len(problem.classes), arguments.get("eval_metric")
        start = training.loss.intercepts(classes) if training.loss.gamma else np.empty(0)
        if training.loss.gamma:
            parameters["base_score"] = (start if classes > 2 else probabilities(start[None])[0]).tolist()

        if classes > 2:  # xgboost would warn that it is not used
            del parameters["scale_pos_weight"]
        booster = Booster(parameters, [rows.matrix for rows in ({"training": training} | eval_sets).values()])
        losses: dict[str, list[float]] = {name: [] for name in eval_sets}
        patience, sign, best = arguments["stop_iter"], -1 if metric in _MAXIMISED else 1, 0
        for latest in range(int(setting(arguments, "trees", 15))):
            stop_if_asked()
            _add_round(booster, training, latest, start)
            for name, rows in eval_sets.items():
                losses[name].append(rows.score(booster, metric, classify=classes > 0))
            if not patience or sign * losses["validation"][latest] < sign * losses["validation"][best]:
                best = latest
            elif latest - best >= patience:
                break
        if not np.isfinite(list(losses.values()) or training.margins(booster)).all():
            raise DataError(
                f"The {metric or 'loss'} is undefined. Lower learn_rate, or see that the holdout has every class."
            )
        warn_if_no_splits(bool(booster.get_score()), "Lower min_n, which for xgboost is a sum of p * (1 - p)")
        kept = booster[: best + 1]  # slicing also drops the training data
        if any(problem.level_counts):
            dummies = Dummies.of(problem.level_counts)
            columns, kept = dummies.by_feature(columns), dummies.for_dense_input(kept)
        return BoostedFit(columns, kept, classes, problem.event, losses)


def _add_round(booster: "Booster", training: _Dataset, number: int, start: Floats) -> None:
    if not training.loss.gamma:
        booster.update(training.matrix, number)
        return
    # From version 3.5, xgboost cannot predict before its first round.
    margins = training.margins(booster) if number else np.tile(start, (len(training.y), 1))
    gradient, hessian = training.loss.derivatives(margins.astype(np.float64))
    # xgboost doubles the hessian of its own loss for several classes, whose trees all step at once.
    booster.boost(
        training.matrix, number, grad=gradient, hess=hessian if hessian.shape[1] == 1 else 2 * hessian
    )


def _check_objective(problem: Problem, arguments: Arguments) -> None:
    check_class_count(problem)
    classes = len(problem.classes)
    check_given(arguments, {"eval_metric": OneOf(*_METRICS[min(classes, 3)])})
    if classes != 2 and setting(arguments, "scale_pos_weight", 1) != 1:
        raise ArgumentError("scale_pos_weight needs an outcome with two classes. Use case weights instead.")
    if not classes and arguments.get("loss"):
        raise ArgumentError(f"{arguments['loss']!r} is a loss for classes, but this is regression.")
    if (largest := np.abs(problem.y).max()) > _LARGEST_OUTCOME:
        raise DataError(f"{problem.outcome.name!r} reaches {largest:g}, too large for xgboost. Rescale it.")


def _parameters(problem: Problem, arguments: Arguments) -> dict[str, Any]:
    classes, width = len(problem.classes), sum(max(levels, 1) for levels in problem.level_counts)
    parameters = booster_parameters(problem, arguments, width) | {
        "objective": _OBJECTIVES[min(classes, 3)],
        "num_class": classes if classes > 2 else None,
        "max_depth": int(setting(arguments, "tree_depth", 6)),
        "eval_metric": arguments.get("eval_metric"),
        "colsample_bynode": arguments["mtry"],
        "colsample_bytree": arguments.get("colsample_bytree"),
    }
    parameters |= {theirs: float(setting(arguments, ours, default)) for ours, theirs, default in _SETTINGS}
    if setting(arguments, "counts", True):
        parameters["colsample_bynode"] = column_share(resolve_mtry(arguments, width, width), width)
        parameters["colsample_bytree"] = column_share(setting(arguments, "colsample_bytree", width), width)
    return {name: value for name, value in parameters.items() if value is not None}


def _weigh_classes(weights: Floats | None, is_event: Bools, event: float, other: float) -> Floats | None:
    if event == other == 1:
        return weights
    factors = np.where(is_event, float(event), float(other))
    return factors if weights is None else weights * factors
