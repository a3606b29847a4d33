"""Arguments and verbs of tidymodels that tidyimb has in another form."""

import attrs

import tidyimb as ti
from tidyimb.port import tidymodels
from tidyimb.port.arguments import RULES, Arguments, rule
from tidyimb.port.fitting import SAMPLES_NEW_ROWS, at_penalty
from tidyimb.port.r.tree import Argument, Node, RCall, RConstant, RName, call_name, make_call, name_of
from tidyimb.port.runtime.models.metrics import METRICS
from tidyimb.port.scope import Scope
from tidyimb.port.selection import selections
from tidyimb.port.values import Kind, Untranslatable, Value, commas, frame, keywords
from tidyimb.port.vectors import series_code, vectorised

_SAMPLERS = "upsample downsample smote smotenc bsmote adasyn rose nearmiss tomek"
_ALL_PREDICTORS = 1_000_000  # an `mtry` above any number of predictors
_CUTS = {"freqCut": "19", "uniqueCut": "10"}


def _without(args: Arguments, first: Node) -> RCall:
    """The call with its first argument and its dots, and so without the other named parameters."""
    return RCall(RName(args.function), (Argument(first), *args.dots))


def _has_penalty(call: RCall, scope: Scope) -> bool:
    return any(each.name == "penalty" for each in call.arguments)


@rule("tidy", "x ... penalty", when=_has_penalty)
@rule("predict", "object ... penalty", when=_has_penalty)
def _other_penalty(args: Arguments, scope: Scope) -> Value:
    fit = at_penalty(args.get("x") or args["object"], args["penalty"], scope)
    return scope.value(_without(args, fit))


def _splits_on_all(call: RCall, scope: Scope) -> bool:
    return any(
        each.name == "mtry" and call_name(each.value) in (".cols", ".preds") for each in call.arguments
    )


@rule("rand_forest boost_tree set_args", "... mtry", when=_splits_on_all)
def _all_predictors(args: Arguments, scope: Scope) -> Value:
    """A larger `mtry` than there are predictors means all of them."""
    if args.function == "boost_tree" and call_name(args["mtry"]) == ".cols":
        raise Untranslatable(".cols() counts the predictors before their dummies are made")
    scope.shows_less(
        f"{call_name(args['mtry'])}() becomes a large `mtry`, which the fit lowers with a warning."
    )
    mtry = Argument(RConstant(_ALL_PREDICTORS), "mtry")
    return scope.value(RCall(RName(args.function), (*args.dots, mtry)))


def _samples_new_rows(call: RCall, scope: Scope) -> bool:
    return any(
        each.name == "skip" and each.value in (RConstant(False), RName("F")) for each in call.arguments
    )


@rule(" ".join(f"step_{name}" for name in _SAMPLERS.split()), "recipe ... skip", when=_samples_new_rows)
def _unskipped_sampler(args: Arguments, scope: Scope) -> Value:
    """Courses use it to show the sampled training rows. Any other use of such a recipe is refused."""
    recipe = scope.value(_without(args, args["recipe"]))
    return attrs.evolve(recipe, model=f"{recipe.model} {SAMPLES_NEW_ROWS}")


@rule("add_role", "recipe ... new_role new_type")
def _add_role(args: Arguments, scope: Scope) -> Value:
    """The columns keep the roles that they had, so only `has_role` could tell."""
    if "has_role" in scope.mentioned or name_of(args.get("new_role")) in (None, "predictor", "outcome"):
        raise Untranslatable("a column has one role in tidyimb. Use update_role()")
    scope.shows_less("add_role() is left out, since no step selects by that role.")
    return scope.value(args["recipe"])


@rule("add_rowindex", "x")
def _add_rowindex(args: Arguments, scope: Scope) -> Value:
    data = scope.data(args["x"])
    return data.with_code(f"{data.code}.with_columns(pl.int_range(1, pl.len() + 1).alias('.row'))")


def _has_row_numbers(call: RCall, scope: Scope) -> bool:
    return bool(call.operands) and scope.value(call.operands[0]).kind is not Kind.FRAME


@rule("make_splits", "x data", when=_has_row_numbers)
def _make_splits(args: Arguments, scope: Scope) -> Value:
    if scope.value(args["x"]).kind is not Kind.DICT:
        raise Untranslatable("make_splits() needs a list with `analysis` and `assessment`")
    sides = {
        side: vectorised(scope.value(make_call("[[", args["x"], RConstant(side)))).code
        for side in ("analysis", "assessment")
    }
    rows = commas(f"{side!r}: {code}.cast(int) - 1" for side, code in sides.items())
    return Value(f"ti.make_splits({{{rows}}}, {scope.data(args['data']).code})", Kind.OBJECT, detail=ti.Split)


@rule("nearZeroVar nzv", "x freqCut uniqueCut saveMetrics names")
def _near_zero_variance(args: Arguments, scope: Scope) -> Value:
    cuts = [scope.code(args[name]) if name in args else cut for name, cut in _CUTS.items()]
    table = f"near_zero_variance({commas([scope.data(args['x']).code], cuts)})"
    if scope.literal(args.get("saveMetrics"), False):
        return frame(table)
    if scope.literal(args.get("names"), False):
        return Value(f"{table}.filter('nzv')['column']", Kind.SERIES, "text", never_na=True)
    positions = f"({table}['nzv'].arg_true().cast(int) + 1)"
    return Value(positions, Kind.SERIES, "number", is_position=True, never_na=True, is_integer=True)


def _other_metric(call: RCall, scope: Scope) -> Value:
    return tidymodels.metric_call(Value(f"yardstick({call.name!r})", Kind.METRIC), call, scope)


RULES.update(dict.fromkeys(METRICS, _other_metric))


@rule(" ".join(f"{name}_vec" for name in METRICS), "truth estimate")
def _other_metric_of_vectors(args: Arguments, scope: Scope) -> Value:
    if scope.mask:
        raise Untranslatable(f"{args.function}() is not translated inside a verb")
    vectors = commas(series_code(scope.value(args[name]), scope) for name in ("truth", "estimate"))
    return Value(f"yardstick({args.function.removesuffix('_vec')!r}).vec({vectors})", Kind.SCALAR, "number")


@rule("butcher axe_env axe_call axe_ctrl axe_data axe_fitted", "x verbose")
def _smaller_fit(args: Arguments, scope: Scope) -> Value:
    """tidyimb's fits keep no rows to begin with."""
    return scope.value(args["x"])


@rule("step_filter_missing", "recipe ... threshold skip id")
def _filter_missing(args: Arguments, scope: Scope) -> Value:
    recipe = scope.value(args["recipe"])
    options = keywords({name: scope.code(node) for name, node in args.named.items() if name != "recipe"})
    codes = commas(selections(args.unnamed, scope), options)
    return recipe.with_code(f"{recipe.code}.add_step(filter_missing({codes}))")
