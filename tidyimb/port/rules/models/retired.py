"""tidymodels' older names, and names that tidyimb has under another."""

import attrs

import tidyimb as ti
from tidyimb.port import tidymodels
from tidyimb.port.arguments import CONDITIONAL_RULES, Arguments, rule
from tidyimb.port.r.tree import Argument, RCall, RConstant, RName
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Value, constant

_NEW_NAMES = {
    **{f"step_{how}impute": f"step_impute_{how}" for how in ("mean", "median", "mode", "knn", "bag")},
    **{
        f"{verb}.{kind}": verb
        for verb in ("tidy", "predict", "augment")
        for kind in ("model_fit", "workflow")
    },
    "fit.model_spec": "fit",
    "pull_workflow": "extract_workflow",
    "pull_workflow_set_result": "extract_workflow_set_result",
    "remove_variables": "remove_recipe",
    "vi_model": "vi",
    "control_sim_anneal": "control_bayes",
    "tune_sim_anneal": "tune_bayes",
    "grid_max_entropy": "grid_space_filling",
}
_DROPPED_OPTIONS = ("restart", "radius", "flip", "cooling_coef", "variogram_range", "uncertain")


def _is_absent(call: RCall, scope: Scope) -> bool:
    return not tidymodels.has(call.name)


def _renamed(call: RCall, scope: Scope) -> Value:
    arguments = call.without(*_DROPPED_OPTIONS).arguments
    if call.name == "grid_max_entropy":
        arguments = (
            *(each for each in arguments if each.name != "iter"),
            Argument(RConstant("max_entropy"), "type"),
        )
    if call.name == "tune_sim_anneal":
        scope.differs(
            "tune_sim_anneal() becomes tune_bayes(), so it tries other candidates (Resampling and tuning)."
        )
    return scope.translate(
        attrs.evolve(call, function=RName(_NEW_NAMES[call.name]), arguments=arguments), scope
    )


for _name in _NEW_NAMES:
    CONDITIONAL_RULES.setdefault(_name, []).append((_is_absent, _renamed))


@rule("identity_trans transform_identity", "")
def _no_transform(args: Arguments, scope: Scope) -> Value:
    return constant(None)


@rule("translate", "x engine")
def _translate(args: Arguments, scope: Scope) -> Value:
    scope.shows_less("translate() shows the specification, since no R call is made.")
    spec = scope.value(args["x"])
    return (
        spec.with_code(f"{spec.code}.set_engine({scope.code(args['engine'])})") if "engine" in args else spec
    )


@rule("extract_parameter_dials pull_dials_object", "x parameter")
def _one_parameter(args: Arguments, scope: Scope) -> Value:
    owner = scope.value(args["x"])
    parameters = (
        owner.code if owner.detail is ti.ParameterSet else f"{owner.code}.extract_parameter_set_dials()"
    )
    return Value(f"{parameters}[{scope.code(args['parameter'])}]", Kind.OBJECT, detail=ti.Parameter)
