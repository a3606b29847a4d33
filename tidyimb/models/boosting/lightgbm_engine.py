"""The "lightgbm" engine for boosted trees, with the arguments and defaults of R's bonsai."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

import attrs
import numpy as np

from tidyimb.core.checks import FLAG, Number, OneOf
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.models.boosting.boosters import useful_threads
from tidyimb.models.boosting.constraints import interaction_groups, monotone_signs
from tidyimb.models.boosting.library_trees import lightgbm_trees
from tidyimb.models.boosting.lightgbm_run import LightgbmRun, sampling_odds
from tidyimb.models.boosting.refusals import LIGHTGBM_REFUSALS
from tidyimb.models.boosting.rounds import (
    AMOUNT,
    COMMON_ARGUMENTS,
    COMMON_CHECKS,
    Boosting,
    loss_of,
    passed_on,
    require_finite,
)
from tidyimb.models.boosting.tree_sums import TreeSumsFit, with_level_splits
from tidyimb.models.engine import Arguments, Problem, setting
from tidyimb.models.trees.inputs import (
    SHARE,
    THREADS,
    Checks,
    ExactColumns,
    check_given,
    resolve_mtry,
    warn_if_no_splits,
)

if TYPE_CHECKING:
    from tidyimb.dials.parameter import Parameter

_WHOLE = Number(at_least=0, at_most=2**31 - 1, whole=True)
_COUNT = attrs.evolve(_WHOLE, at_least=1)
_CLASS_SHARES = ("pos_bagging_fraction", "neg_bagging_fraction")
_BY_RANK = ("auc", "average_precision", "auc_mu", "multi_error")  # the metrics that margins serve as well

# These go to LightGBM as they are.
_PASSED: Checks = {
    "num_leaves": Number(at_least=2, at_most=131_072, whole=True),
    "max_bin": Number(at_least=2, at_most=65_535, whole=True),
    **dict.fromkeys(
        ("lambda_l1", "lambda_l2", "min_sum_hessian_in_leaf", "max_delta_step", "path_smooth"), AMOUNT
    ),
    **dict.fromkeys(
        ("cat_l2", "cat_smooth", "monotone_penalty", "cegb_tradeoff", "cegb_penalty_split"), AMOUNT
    ),
    **dict.fromkeys(("feature_fraction", *_CLASS_SHARES, "top_rate", "other_rate"), SHARE),
    **dict.fromkeys(
        ("min_data_per_group", "max_cat_threshold", "max_cat_to_onehot", "min_data_in_bin"), _COUNT
    ),
    "bin_construct_sample_cnt": _COUNT,
    "bagging_freq": _WHOLE,
    **dict.fromkeys(("extra_trees", "boost_from_average", "enable_bundle"), FLAG),
    **dict.fromkeys(("use_quantized_grad", "quant_train_renew_leaf", "stochastic_rounding"), FLAG),
    "num_grad_quant_bins": Number(at_least=2, at_most=127, whole=True),
    "data_sample_strategy": OneOf("bagging", "goss"),
    "monotone_constraints_method": OneOf("basic", "intermediate", "advanced"),
    "num_threads": THREADS,
}
# Our name, LightGBM's name and bonsai's default.
_SETTINGS = (
    ("learn_rate", "learning_rate", 0.1),
    ("tree_depth", "max_depth", -1),
    ("min_n", "min_data_in_leaf", 20),
    ("loss_reduction", "min_gain_to_split", 0.0),
    ("sample_size", "bagging_fraction", 1.0),
)
# Each sum is then made by one thread, in the order of the rows.
_REPEATABLE = {"deterministic": True, "force_col_wise": True, "is_enable_sparse": False}


class LightgbmBoosting(Boosting):
    name = "lightgbm"
    library = "LightGBM"
    imports = ("lightgbm", "scipy.optimize", "tidyimb.numerics.trees.walker")
    nominal = "codes"
    checks: ClassVar[Checks] = {
        **COMMON_CHECKS,
        **_PASSED,
        "boosting": OneOf("gbdt", "goss", "dart", "rf"),
        "device": OneOf("cpu", "gpu", "cuda"),
        # These change nothing, and are taken so that existing code runs.
        **dict.fromkeys(("deterministic", "force_col_wise", "quiet"), FLAG),
        "verbose": Number(whole=True),
    }
    aliases: ClassVar[Mapping[str, str]] = {
        **dict.fromkeys(("reg_lambda", "lambda_"), "lambda_l2"),
        **dict.fromkeys(("nthread", "n_jobs"), "num_threads"),
        "reg_alpha": "lambda_l1",
        "max_leaves": "num_leaves",
        "colsample_bytree": "feature_fraction",
        "min_child_weight": "min_sum_hessian_in_leaf",
        "subsample_freq": "bagging_freq",
        "subsample_for_bin": "bin_construct_sample_cnt",
        "boosting_type": "boosting",
        "device_type": "device",
        "eval_metric": "metric",
        "verbosity": "verbose",
    }
    arguments = (*checks, "metric", *COMMON_ARGUMENTS, *aliases)
    refusals = LIGHTGBM_REFUSALS
    counted = ("mtry",)
    objectives: ClassVar[Mapping[int, str]] = {0: "regression", 2: "binary", 3: "multiclass"}
    metrics: ClassVar[Mapping[int, tuple[str, ...]]] = {
        0: ("rmse", "l2", "mse", "l1", "mae"),
        2: ("binary_logloss", "binary_error", "auc", "average_precision"),
        3: ("multi_logloss", "multi_error", "auc_mu"),
    }
    metric_argument = "metric"
    maximised = ("auc", "average_precision", "auc_mu")
    default_trees = 100

    def check(self, arguments: Arguments) -> None:
        super().check(arguments)
        arguments = self.without_aliases(arguments)
        check_given(arguments, {"min_n": _WHOLE})
        if (device := setting(arguments, "device", "cpu")) != "cpu":
            raise ArgumentError(
                f'This engine runs on the CPU, not on {device!r}. Use set_engine("xgboost", device="cuda").'
            )
        if (boosting := arguments.get("boosting")) in ("dart", "rf"):
            raise ArgumentError(
                f"boosting={boosting!r} rescales earlier trees, which submodels and early stopping rely on. "
                'Use "gbdt" or "goss", or rand_forest().'
            )
        if loss_of(arguments).focus and arguments.get("metric") not in (None, *_BY_RANK):
            raise ArgumentError(
                f"LightGBM cannot compute metric={arguments['metric']!r} under the focal loss. "
                'Leave it out, or use one that ranks rows, such as "auc".'
            )
        _check_sampling(arguments)

    def event_weight(self, arguments: Arguments) -> float:
        return super().event_weight(arguments) * sampling_odds(arguments)

    def own_parameters(self) -> dict[str, "Parameter"]:
        from tidyimb.dials import model_parameters as dials
        from tidyimb.dials.constructors import LOG10, qualitative, quantitative

        return {
            "num_leaves": dials.num_leaves(),
            "lambda_l1": dials.penalty_L1(),
            "lambda_l2": dials.penalty_L2(),
            "feature_fraction": dials.mtry_prop(),
            "extra_trees": qualitative("extra_trees", "Random Cuts", (False, True)),
            "min_data_per_group": quantitative(
                "min_data_per_group", "Rows in a Set of Levels", (2, 200), None, whole=True
            ),
            "min_sum_hessian_in_leaf": quantitative(
                "min_sum_hessian_in_leaf", "Hessian in a Leaf", (-3, 1), LOG10
            ),
            "path_smooth": quantitative("path_smooth", "Smoothing of Leaves", (-1, 2), LOG10),
            "cat_smooth": quantitative("cat_smooth", "Smoothing of Levels", (0, 2), LOG10),
            "cat_l2": quantitative("cat_l2", "L2 Regularization of Levels", (-1, 2), LOG10),
            **dict.fromkeys(_CLASS_SHARES, dials.sample_prop()),
        }

    def fit(self, problem: Problem, arguments: Arguments) -> TreeSumsFit:
        from lightgbm.basic import LightGBMError

        arguments = self.without_aliases(arguments)
        self.check_outcome(problem, arguments)
        try:
            run = LightgbmRun(problem, arguments, self._parameters(problem, arguments))
            rounds, losses = self.run_rounds(problem, arguments, run.add_round, run.score)
        except LightGBMError as error:
            hint = " A round may have drawn no rows, so draw a larger share." * _samples_rows(arguments)
            raise DataError(f"LightGBM stopped: {str(error).partition(' at /')[0].strip()}.{hint}") from error
        counts = np.array(run.tree_counts[:rounds], np.int64)
        sums, ranks = with_level_splits(
            lightgbm_trees(run.booster, int(counts[-1]), run.starts), problem.level_counts
        )
        for each in sums:
            require_finite(np.append(each.trees.values, each.gains))
        warn_if_no_splits(any(len(each.gains) for each in sums))
        return TreeSumsFit(ExactColumns({}, ranks), sums, counts, len(problem.classes), problem.event, losses)

    def _parameters(self, problem: Problem, arguments: Arguments) -> dict[str, Any]:
        (rows, width), classes = problem.x.shape, len(problem.classes)
        if classes != 2 and _samples_by_class(arguments):
            raise ArgumentError(
                f"{' and '.join(_CLASS_SHARES)} need two classes. Use step_downsample() instead."
            )
        parameters: dict[str, Any] = {
            **_REPEATABLE,
            "objective": "none" if loss_of(arguments).focus else self.objectives[min(classes, 3)],
            "num_class": classes if classes > 2 else 1,
            "metric": setting(arguments, "metric", "None"),
            "seed": problem.seed,
            "verbosity": -1,
            "num_threads": useful_threads(rows, width),
            "feature_pre_filter": False,
            "histogram_pool_size": 1024,  # in MB, however many leaves there may be
            "bagging_freq": int(_samples_rows(arguments)),
            "feature_fraction_bynode": resolve_mtry(arguments, width, width) / width
            if setting(arguments, "counts", True)
            else float(setting(arguments, "mtry", 1)),
        }
        parameters |= {
            theirs: type(default)(setting(arguments, ours, default)) for ours, theirs, default in _SETTINGS
        }
        parameters |= passed_on(arguments, _PASSED)
        if _is_goss(arguments):
            parameters["data_sample_strategy"] = "goss"
        if _is_goss(arguments) or arguments.get("use_quantized_grad"):
            parameters["num_threads"] = 1  # each thread would draw for its own rows
        if (signs := monotone_signs(problem, arguments)).any():
            parameters["monotone_constraints"] = signs.tolist()
        if groups := interaction_groups(problem, arguments):
            parameters["interaction_constraints"] = groups
        return parameters


def _is_goss(arguments: Arguments) -> bool:
    return "goss" in (arguments.get("boosting"), arguments.get("data_sample_strategy"))


def _samples_by_class(arguments: Arguments) -> bool:
    return any(setting(arguments, name, 1) < 1 for name in _CLASS_SHARES)


def _samples_rows(arguments: Arguments) -> bool:
    return setting(arguments, "sample_size", 1) < 1 or _samples_by_class(arguments)


def _check_sampling(arguments: Arguments) -> None:
    """LightGBM would ignore one of each of these pairs, or stop with a message in its own terms."""
    if _samples_by_class(arguments) and (
        setting(arguments, "sample_size", 1) < 1 or loss_of(arguments).focus
    ):
        raise ArgumentError(f"{' and '.join(_CLASS_SHARES)} cannot go with sample_size or the focal loss.")
    if _samples_rows(arguments) and (arguments.get("bagging_freq") == 0 or _is_goss(arguments)):
        raise ArgumentError(
            'sample_size and the bagging fractions cannot go with bagging_freq=0 or with "goss". Keep one.'
        )
    if setting(arguments, "top_rate", 0.2) + setting(arguments, "other_rate", 0.1) > 1:
        raise ArgumentError(
            "top_rate (0.2) and other_rate (0.1) are shares of the rows, and must not sum to over 1."
        )
