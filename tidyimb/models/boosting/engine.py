"""The "xgboost" engine for boosted trees."""

import json
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, ClassVar, Self

import attrs
import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import FLAG, Number, OneOf
from tidyimb.core.errors import ArgumentError
from tidyimb.core.limits import check_size
from tidyimb.core.saved import saved_as
from tidyimb.formula.design import Coding
from tidyimb.models.additive import AdditiveForm
from tidyimb.models.boosting.boosters import (
    BOOSTER_CHECKS,
    BoosterFit,
    booster_parameters,
    column_share,
    training_matrix,
)
from tidyimb.models.boosting.constraints import interaction_groups, monotone_signs, nominal_columns
from tidyimb.models.boosting.library_trees import xgboost_trees
from tidyimb.models.boosting.margins import MarginLoss, probabilities
from tidyimb.models.boosting.refusals import XGBOOST_REFUSALS
from tidyimb.models.boosting.rounds import (
    AMOUNT,
    COMMON_ARGUMENTS,
    COMMON_CHECKS,
    Boosting,
    Losses,
    RoundsFit,
    labels_of,
    loss_of,
    passed_on,
    require_finite,
    root_mean_square,
    weigh_classes,
)
from tidyimb.models.boosting.runtime import require_device
from tidyimb.models.boosting.sparse_dummies import CodedColumns, Dummies
from tidyimb.models.boosting.tree_sums import TreeSumsFit, additive_sums, with_level_splits
from tidyimb.models.engine import Arguments, Problem, RawPredictions, setting
from tidyimb.models.trees.inputs import (
    MOST_TREES,
    SHARE,
    Checks,
    TreeColumns,
    resolve_mtry,
    warn_if_no_splits,
)

if TYPE_CHECKING:
    from xgboost import Booster, DMatrix

    from tidyimb.dials.parameter import Parameter

_COUNT = Number(at_least=1, at_most=2**31 - 1, whole=True)
_FOR_CATEGORIES = ("max_cat_to_onehot", "max_cat_threshold")

# These go to xgboost as they are.
_PASSED: Checks = {
    "colsample_bylevel": SHARE,
    "max_leaves": attrs.evolve(_COUNT, at_least=0),
    "grow_policy": OneOf("depthwise", "lossguide"),
    "sampling_method": OneOf("uniform", "gradient_based"),
    "num_parallel_tree": attrs.evolve(_COUNT, at_most=MOST_TREES),
    **dict.fromkeys((*_FOR_CATEGORIES, "max_cached_hist_node"), _COUNT),
}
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
class BoostedFit(BoosterFit, RoundsFit):
    classes: int
    event: int
    losses: Losses

    @property
    def rounds(self) -> int:
        return self.booster.num_boosted_rounds()

    def predict(self, x: Floats) -> Floats:
        return self.from_margins(self.margins(x))

    def additive_form(self) -> AdditiveForm:
        sums = [each.tree_sum for each in xgboost_trees(self.booster, self.classes)]
        return additive_sums(sums, self.columns, self.classes, self.event)

    def reduced(self, size: int) -> "BoostedFit":
        return attrs.evolve(self, booster=self.booster[:size], losses=self.first_losses(size))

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
        return [RawPredictions(self.from_margins(margins[:, position])) for position in range(len(sizes))]

    def taking_codes(self, level_counts: Sequence[int]) -> "BoostedFit":
        return attrs.evolve(self, columns=CodedColumns.of(self.columns, level_counts, self.booster))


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
        x: Any,
        arguments: Arguments,
        parameters: Arguments,
        *,
        is_holdout: bool = False,
    ) -> Self:
        from xgboost import DMatrix

        y, loss, types = labels_of(problem), loss_of(arguments), {}
        weights = weigh_classes(problem.scaled_weights, problem, *loss.class_factors)
        if arguments.get("enable_categorical"):
            kinds = np.where(nominal_columns(problem), "c", "q").tolist()
            types = {"enable_categorical": True, "feature_types": kinds}
        if is_holdout:
            matrix = DMatrix(x, y, weight=weights, nthread=parameters["nthread"], **types)
        else:
            matrix = training_matrix(x, y, weights, parameters, **types)
        # xgboost applies scale_pos_weight to its own gradients, but not to ours, nor to the loss that it reports.
        weights = weigh_classes(weights, problem, parameters["scale_pos_weight"], 1)
        return cls(matrix, y, MarginLoss(y.astype(np.int64), weights, loss.focus))

    def margins(self, booster: "Booster") -> Floats:
        return booster.predict(self.matrix, output_margin=True, validate_features=False, strict_shape=True)

    def score(self, booster: "Booster", metric: str | None, *, classify: bool) -> float:
        if metric is not None:
            return float(booster.eval(self.matrix).rpartition(":")[2])
        if classify:
            return self.loss.mean(self.margins(booster))
        return root_mean_square(self.margins(booster)[:, 0] - self.y, self.loss.weights)


class XgboostBoosting(Boosting):
    name = "xgboost"
    library = "xgboost"
    imports: tuple[str, ...] = ("xgboost",)
    nominal: Coding = "one_hot"
    expands_codes = True
    checks: ClassVar[Checks] = {
        **BOOSTER_CHECKS,
        **COMMON_CHECKS,
        **_PASSED,
        **dict.fromkeys(("lambda_", "alpha"), AMOUNT),
        "enable_categorical": FLAG,
        "verbose": OneOf(0, 1, 2, 3),
        "tree_method": OneOf("hist", "auto"),
        "booster": OneOf("gbtree"),
    }
    aliases: ClassVar[Mapping[str, str]] = {
        "reg_lambda": "lambda_",
        "reg_alpha": "alpha",
        "n_jobs": "nthread",
        "verbosity": "verbose",
    }
    arguments = (*checks, "colsample_bytree", "eval_metric", "device", *COMMON_ARGUMENTS, *aliases)
    refusals = XGBOOST_REFUSALS
    counted = ("mtry", "colsample_bytree")
    objectives: ClassVar[Mapping[int, str]] = {
        0: "reg:squarederror",
        2: "binary:logistic",
        3: "multi:softprob",
    }
    metrics: ClassVar[Mapping[int, tuple[str, ...]]] = {
        0: ("rmse", "mae"),
        2: ("logloss", "error", "auc", "aucpr"),
        3: ("mlogloss", "merror", "auc", "aucpr"),
    }
    metric_argument = "eval_metric"
    maximised = ("auc", "aucpr")
    default_trees = 15

    def check(self, arguments: Arguments) -> None:
        super().check(arguments)
        require_device(setting(arguments, "device", "cpu"))
        for name in () if arguments.get("enable_categorical") else _FOR_CATEGORIES:
            if arguments.get(name) is not None:
                raise ArgumentError(f"`{name}` has no effect on dummies. Add enable_categorical=True.")
        trees = setting(arguments, "trees", self.default_trees) * setting(arguments, "num_parallel_tree", 1)
        Number(at_most=MOST_TREES).check("trees * num_parallel_tree", trees)

    def own_parameters(self) -> dict[str, "Parameter"]:
        from tidyimb.dials import model_parameters as dials

        return {
            "lambda_": dials.penalty_L2(),
            "alpha": dials.penalty_L1(),
            "colsample_bytree": attrs.evolve(dials.mtry(), name="colsample_bytree"),
            "colsample_bylevel": dials.mtry_prop(),
            "max_leaves": dials.num_leaves(),
        }

    def fit(self, problem: Problem, arguments: Arguments) -> RoundsFit:
        dummies, columns = Dummies.of(problem.level_counts), TreeColumns.learn(problem)
        booster, losses = self.train(problem, arguments, columns, dummies)
        if any(problem.level_counts):
            columns, booster = dummies.by_feature(columns), dummies.for_dense_input(booster)
        return BoostedFit(columns, booster, len(problem.classes), problem.event, losses)

    def train(
        self, problem: Problem, arguments: Arguments, columns: TreeColumns, dummies: Dummies
    ) -> tuple["Booster", Losses]:
        from xgboost import Booster

        arguments, classes = self.without_aliases(arguments), len(problem.classes)
        self.check_outcome(problem, arguments)
        parameters = self._parameters(problem, arguments, dummies)

        def dataset(rows: Problem) -> _Dataset:
            narrow = columns.convert(rows.x)
            x = dummies.for_training(narrow) if dummies.is_coded.any() else narrow
            return _Dataset.of(rows, x, arguments, parameters, is_holdout=rows is not problem)

        sets = {"training": (training := dataset(problem))}
        if problem.holdout is not None:
            sets["validation"] = dataset(problem.holdout)
        start = training.loss.intercepts(classes) if training.loss.gamma else np.empty(0)
        if training.loss.gamma:
            parameters["base_score"] = (start if classes > 2 else probabilities(start[None])[0]).tolist()
        if classes > 2:  # xgboost would warn that it is not used
            del parameters["scale_pos_weight"]
        booster = Booster(parameters, [rows.matrix for rows in sets.values()])
        rounds, losses = self.run_rounds(
            problem,
            arguments,
            lambda number: _add_round(booster, training, number, start),
            lambda name: sets[name].score(booster, arguments.get("eval_metric"), classify=classes > 0),
        )
        if not losses:
            require_finite(training.margins(booster))
        warn_if_no_splits(bool(booster.get_score()), "Lower min_n, which for xgboost is a sum of p * (1 - p)")
        return booster[:rounds], losses  # slicing also drops the training data

    def _parameters(self, problem: Problem, arguments: Arguments, dummies: Dummies) -> dict[str, Any]:
        classes, width = len(problem.classes), len(dummies.sources)
        check_size(
            len(problem.y),
            int(setting(arguments, "num_parallel_tree", 1)),
            "xgboost notes the leaf of each row in each tree of a round. Lower num_parallel_tree.",
        )
        parameters = booster_parameters(problem, arguments, width) | {
            "objective": self.objectives[min(classes, 3)],
            "num_class": classes if classes > 2 else None,
            "max_depth": int(setting(arguments, "tree_depth", 6)),
            "eval_metric": arguments.get("eval_metric"),
            "device": arguments.get("device"),
            "colsample_bynode": arguments["mtry"],
            "colsample_bytree": arguments.get("colsample_bytree"),
        }
        parameters |= {
            theirs: float(setting(arguments, ours, default)) for ours, theirs, default in _SETTINGS
        }
        parameters |= passed_on(arguments, _PASSED)
        if arguments.get("sampling_method") == "gradient_based":
            parameters["nthread"] = 1  # its draws depend on the threads
        if setting(arguments, "counts", True):
            parameters["colsample_bynode"] = column_share(resolve_mtry(arguments, width, width), width)
            parameters["colsample_bytree"] = column_share(
                setting(arguments, "colsample_bytree", width), width
            )
        if (signs := monotone_signs(problem, arguments)).any():
            parameters["monotone_constraints"] = tuple(signs[dummies.sources].tolist())
        if groups := interaction_groups(problem, arguments):
            features = [np.flatnonzero(np.isin(dummies.sources, group)).tolist() for group in groups]
            parameters["interaction_constraints"] = json.dumps(features)
        return {name: value for name, value in parameters.items() if value is not None}


class XgboostOnCategories(XgboostBoosting):
    """With `enable_categorical=True`. Its trees split on sets of levels, and are kept as LightGBM's are."""

    imports = ("xgboost", "tidyimb.numerics.trees.walker")
    nominal = "codes"
    expands_codes = False

    def fit(self, problem: Problem, arguments: Arguments) -> RoundsFit:
        columns, classes = TreeColumns.learn(problem), len(problem.classes)
        booster, losses = self.train(problem, arguments, columns, Dummies.of([0] * len(problem.names)))
        sums, ranks = with_level_splits(xgboost_trees(booster, classes), problem.level_counts)
        rounds = np.arange(1, booster.num_boosted_rounds() + 1)
        counts = rounds * (len(sums[0].trees) // len(rounds))
        return TreeSumsFit(TreeColumns(columns.rescaled, ranks), sums, counts, classes, problem.event, losses)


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
