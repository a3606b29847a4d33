"""The parameters that `tune()` placeholders get."""

import inspect
from functools import partial

import attrs
import pytest
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge

import tidyimb as ti
from tests.helpers import from_r, ignore_warnings, simulated
from tidyimb.core.checks import Number, OneOf
from tidyimb.core.placeholders import fill_placeholders
from tidyimb.dials.parameter_set import parameter_set_of

REQUIRED = {
    "step_interact": {"terms": "~ a:b"},
    "step_cut": {"breaks": [0]},
    "step_mutate_at": {"fn": "factor"},
    "step_relevel": {"ref_level": "a"},
    "step_num2factor": {"levels": ["a"]},
    "adjust_prior": {"prevalence": 0.1},
    "undersample_ensemble": {"model": ti.decision_tree()},
    "balanced_bagging": {"model": ti.decision_tree()},
    "weighted_cross_entropy": {"w": 2},
    "wce_weights": {"w": 2},
}
WRAPPERS = ("step_sklearn", "step_sampler", "sklearn_model", "show_engines", "register_engine")
# Their arguments are mappings, or exclude each other. The tests of tailors tune them.
WRAPPERS += ("adjust_costs", "adjust_class_thresholds", "adjust_budget")
SETTINGS = {"seed", "folds", "max_steps", "max_rows", "num_unique", "factor", "min", "max", "base", "offset"}


def builder(name):
    """A function from arguments to the step, adjustment, model, scheme or loss."""
    if name.startswith("step_"):
        return lambda **given: getattr(ti.recipe("y ~ ."), name)(
            *["a"][: name not in ("step_interact", "step_thin")], **given
        ).steps[-1]
    if name.startswith("adjust_"):
        return lambda **given: getattr(ti.tailor(), name)(**given).adjustments[-1]
    return getattr(ti, name)


def public_builders():
    functions = {name: getattr(ti, name) for name in ti.__all__}
    kinds = (
        "tidyimb.models.",
        "tidyimb.weights.",
        "tidyimb.models.losses",
        "tidyimb.workflows.pilot_weights",
    )
    found = {n: f for n, f in functions.items() if inspect.isfunction(f) and f.__module__.startswith(kinds)}
    for owner, prefix in [(ti.Recipe, "step_"), (ti.Tailor, "adjust_")]:
        found |= {name: getattr(owner, name) for name in vars(owner) if name.startswith(prefix)}
    return {name: function for name, function in found.items() if name not in WRAPPERS}


def extremes(parameter):
    known = parameter.finalize(2)
    return known.values or known.from_unit([0, 1])


@pytest.mark.parametrize(
    "name", [name for name in public_builders() if name not in ("step_mutate", "step_filter", "step_rename")]
)
def test_every_argument_can_be_tuned_over_its_whole_default_range(name):
    build = partial(builder(name), **REQUIRED.get(name, {}))
    accepted = inspect.signature(public_builders()[name]).parameters
    for field in attrs.fields(type(build())):
        is_tunable = "search" in field.metadata or isinstance(field.validator, Number | OneOf)
        if is_tunable and field.name in accepted and field.name not in SETTINGS:
            spec = build(**{field.name: ti.tune()})
            ((id, parameter),) = parameter_set_of(spec).items()
            assert id == field.name
            assert parameter is not None, id
            assert len(extremes(parameter)) > 1
            for value in extremes(parameter):
                assert getattr(fill_placeholders(spec, {id: value}), id) == value
                build(**{id: value})


@pytest.mark.parametrize("case", from_r("dials")["specs"], ids=lambda case: case["name"])
def test_defaults_have_rs_order_ranges_and_labels(case):
    expected = {id.replace("lambda", "lambda_"): value for id, value in case["parameters"].items()}
    of_engine = [id.replace("lambda", "lambda_") for id in case["engine_args"]]
    spec = builder(case["name"])(**{id: ti.tune() for id in expected if id not in of_engine})
    if case["engine"]:
        spec = spec.set_engine(case["engine"], **dict.fromkeys(of_engine, ti.tune()))
    found = parameter_set_of(spec)
    assert list(found) == list(expected)
    for id, wanted in expected.items():
        for field in ("range", "whole", "log_base", "values", "label"):
            value = wanted[field]
            assert getattr(found[id], field) == (tuple(value) if isinstance(value, list) else value), (
                id,
                field,
            )


@ignore_warnings
@pytest.mark.parametrize(
    ("model", "engine", "arguments"),
    [
        (ti.boost_tree(trees=2), "xgboost", "lambda_ alpha scale_pos_weight max_delta_step colsample_bytree"),
        (ti.rand_forest(trees=2), "xgboost", "max_depth subsample"),
        (ti.rand_forest(trees=2), "ranger", "max_depth min_bucket sample_fraction replace splitrule"),
        (ti.rand_forest(trees=2), "randomForest", "replace"),
        (ti.bag_tree(), "rpart", "minbucket times"),
        (ti.logistic_reg(penalty=0.1), "glmnet", "standardize"),
        (ti.nearest_neighbor(), "kknn", "scale"),
        (ti.svm_poly(), "kernlab", "offset"),
        (ti.naive_Bayes(), "klaR", "usekernel"),
        (ti.naive_Bayes(), "naivebayes", "usekernel"),
    ],
)
def test_engines_fit_at_the_ends_of_their_arguments_ranges(model, engine, arguments):
    for id in arguments.split():
        spec = model.set_engine(engine, **{id: ti.tune()})
        for value in extremes(parameter_set_of(spec)[id]):
            fill_placeholders(spec, {id: value}).fit("y ~ .", simulated(40, 20))


def test_an_outside_engine_gives_ranges_for_its_own_arguments_and_the_models():
    class Smoothed(ti.Engine):
        name = "smoothed"
        arguments = ("smoothing", "other")

        def parameters(self, arguments, mode):
            return {"smoothing": ti.dropout((0, 0.5)), "penalty": ti.penalty((-3, -1))}

    model = ti.logistic_reg(penalty=ti.tune(), mixture=ti.tune())
    found = parameter_set_of(model.set_engine(Smoothed(), smoothing=ti.tune(), other=ti.tune()))
    ranges = {id: parameter and parameter.range for id, parameter in found.items()}
    assert ranges == {"penalty": (-3, -1), "mixture": (0.05, 1), "smoothing": (0, 0.5), "other": None}


def test_mtry_is_a_share_without_counts():
    spec = ti.boost_tree(mtry=ti.tune()).set_engine("xgboost", counts=False)
    assert parameter_set_of(spec)["mtry"].range == (0.1, 1)


def test_class_weights_run_from_one_to_ten():
    workflow = ti.workflow("y ~ .", ti.logistic_reg()).add_case_weights({"Died": ti.tune()})
    model = ti.svm_rbf().set_engine("kernlab", class_weights={"a": 1, "Died": ti.tune()})
    for spec in (workflow, model):
        assert {id: (p.range, p.label) for id, p in parameter_set_of(spec).items()} == {
            "Died": ((1, 10), "Weight of Died")
        }


def test_a_loss_and_an_ensembles_model_keep_their_own_ranges():
    model = ti.boost_tree().set_engine("xgboost", loss=ti.focal_loss(alpha=ti.tune("a")), alpha=ti.tune())
    found = parameter_set_of(ti.balanced_bagging(model, times=ti.tune()))
    assert {id: p.range for id, p in found.items()} == {"a": (0.1, 0.9), "alpha": (-10, 1), "times": (1, 25)}


def test_other_libraries_arguments_have_no_range_until_given_one():
    found = parameter_set_of(
        ti.sklearn_model(Ridge(), alpha=ti.tune()),
        ti.recipe("y ~ .").step_sklearn(PCA(ti.tune())),
        None,
        "y ~ .",
    )
    assert found == {"alpha": None, "n_components": None}
    assert "update() must give a range to 'alpha', 'n_components'" in repr(found.finalize(3))
    with pytest.raises(ti.ArgumentError, match=r"No range is known for 'alpha'.*update\(alpha="):
        ti.grid_regular(found)
    assert ti.grid_regular(found.update(alpha=ti.penalty(), n_components=ti.num_comp((1, 3)))).height == 9


def test_an_id_is_shared_only_on_request():
    def both(first, second):
        return parameter_set_of(
            ti.nearest_neighbor(neighbors=first), ti.recipe("y ~ .").step_smote(neighbors=second)
        )

    assert list(both(ti.tune(), ti.tune("k"))) == ["neighbors", "k"]
    assert {id: p.range for id, p in both(ti.tune("k"), ti.tune("k")).items()} == {"k": (1, 15)}
    for second in (ti.tune(), ti.tune("neighbors")):
        with pytest.raises(ti.ArgumentError, match=r"2 arguments.*'neighbors'. Name one, as in tune\("):
            both(ti.tune(), second)
