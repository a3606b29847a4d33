"""The parameter that a `tune()` gets when the user names none."""

import math
from collections.abc import Callable
from functools import cache

import attrs

from tidyimb.core.placeholders import Placeholder
from tidyimb.dials import model_parameters as models
from tidyimb.dials import step_parameters as steps
from tidyimb.dials.constructors import qualitative, quantitative
from tidyimb.dials.parameter import Parameter

_EITHER = (True, False)

# Arguments whose function in dials has another name.
_KNOWN_AS: dict[str, Callable[[], Parameter]] = {
    "margin": models.svm_margin,
    "trim": steps.trim_amount,
    "deg_free": steps.spline_degree,
}


def default_parameter(placeholder: Placeholder) -> Parameter | None:
    if (of_engine := _of_engine(placeholder)) is not None:
        return of_engine
    name, search = placeholder.argument, placeholder.search
    if search is not None:
        ends = search.low, None if math.isinf(search.high) else search.high
        return Parameter(name, _label(placeholder), ends, search.whole, search.log_base)
    return qualitative(name, _label(placeholder), placeholder.choices) if placeholder.choices else None


def _label(placeholder: Placeholder) -> str:
    name, search = placeholder.argument, placeholder.search
    if len(placeholder.path) > 1:
        return f"Weight of {name}"  # the only mapping that has a range
    if name == "sample_size" and search is not None and not search.whole:
        return models.sample_prop().label
    function = _KNOWN_AS.get(name) or getattr(models, name, None) or getattr(steps, name, None)
    is_parameter = getattr(function, "__module__", "") in (models.__name__, steps.__name__)
    return function().label if function and is_parameter else name


def _of_engine(placeholder: Placeholder) -> Parameter | None:
    """For an engine's own arguments, and those of the model whose range depends on the engine."""
    model, path = placeholder.owner, placeholder.path
    engine = getattr(model, "engine", None)
    if not isinstance(engine, str):
        return None
    argument = path[1] if path[0] == "engine_args" else path[0]
    if argument in ("mtry", "colsample_bytree") and getattr(model, "engine_args", {}).get("counts") is False:
        return models.mtry_prop()
    if argument == "splitrule":
        usual = "variance" if getattr(model, "mode", "") == "regression" else "gini"
        return qualitative(argument, "Splitting Rule", (usual, "extratrees"))
    if argument in ("class_weights", "wi"):  # these take {class: weight}, so a lone number would not do
        label = f"Weight of {placeholder.argument}"
        return attrs.evolve(models.class_weights(), label=label) if len(path) > 2 else None
    return _by_engine().get(engine, {}).get(argument)


@cache
def _by_engine() -> dict[str, dict[str, Parameter]]:
    def flag(name: str) -> dict[str, Parameter]:
        return {name: qualitative(name, name, _EITHER)}

    network = {"batch_size": models.batch_size((3, 8)), "stop_iter": models.stop_iter()}
    leaf_size = quantitative("min_bucket", "Minimal Leaf Size", (1, 20), None, whole=True)
    kernel_degree = attrs.evolve(models.degree_int(), name="degree", label="Degree of Interaction")
    return {
        "xgboost": {
            "lambda_": models.penalty_L2(),
            "alpha": models.penalty_L1(),
            "scale_pos_weight": models.scale_pos_weight(),
            "max_delta_step": quantitative("max_delta_step", "Largest Leaf Step", (0, 10), None),
            "colsample_bytree": attrs.evolve(models.mtry(), name="colsample_bytree"),
            "max_depth": models.tree_depth(),
            "subsample": models.sample_prop((0.5, 1)),
        },
        "ranger": {
            "max_depth": models.tree_depth((1, 30)),
            "min_bucket": leaf_size,
            "sample_fraction": models.sample_prop(),
            **flag("replace"),
        },
        "randomForest": flag("replace"),
        "rpart": {
            "minbucket": attrs.evolve(leaf_size, name="minbucket"),
            "times": models.trees((5, 50)),
        },
        "glmnet": flag("standardize"),
        "kknn": {"weight_func": models.weight_func(), **flag("scale")},
        "kernlab": {"offset": models.kernel_offset(), "degree": kernel_degree},
        "klaR": flag("usekernel"),
        "naivebayes": flag("usekernel"),
        "nnet": network,
        "torch": network,
        "brulee": {
            **network,
            "hidden_units": models.hidden_units((2, 50)),
            "activation": models.activation(("relu", "tanh", "elu", "log_sigmoid", "tanhshrink")),
            "epochs": models.epochs((5, 500)),
            "learn_rate": models.learn_rate((-3, -0.2)),
        },
    }
