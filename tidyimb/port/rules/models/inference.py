"""infer's verbs."""

from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.r.tree import Node, RCall, RConstant, RName, deparse, name_of, operands
from tidyimb.port.runtime.models.inference import Inference
from tidyimb.port.runtime.models.sample_statistics import STATISTICS
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value, commas, frame, keywords
from tidyimb.port.vectors import as_list, as_scalar

_VERBS = ("specify", "hypothesize", "hypothesise", "generate")


def _is_inference(call: RCall, scope: Scope) -> bool:
    first = call.operands[0] if call.operands else None
    if isinstance(first, RName):
        return scope.variables.get(first.name, Value("")).detail is Inference
    return bool(operands(first, *_VERBS))


def _formula(args: Arguments, scope: Scope) -> str:
    sides: list[Node] = operands(args.get("formula"), "~")
    if "formula" not in args:
        sides = [args["response"], args.get("explanatory") or RConstant(None)]
    if len(sides) != 2 or not name_of(sides[0]) or sides[1] == RName("."):
        raise Untranslatable("specify() is translated for columns whose names are written out")
    left, right = (RName(name) if (name := name_of(side)) else side for side in sides)
    return f"{deparse(left)} ~ {'1' if right == RConstant(None) else deparse(right)}"


@rule("specify", "x formula response explanatory success")
def _specify(args: Arguments, scope: Scope) -> Value:
    success = [f"success={scope.code(args['success'])}"] if "success" in args else []
    codes = commas(["specify", repr(_formula(args, scope))], success)
    return Value(f"{scope.data(args['x']).code}.pipe({codes})", Kind.OBJECT, detail=Inference)


@rule("hypothesize hypothesise", "x null p mu med", when=_is_inference)
@rule("generate", "x reps type", when=_is_inference)
def _step(args: Arguments, scope: Scope) -> Value:
    values = {name: scope.value(node) for name, node in args.named.items() if name != "x"}
    if values.get("p", Value("")).kind is Kind.DICT or args.get("null") == RConstant("paired independence"):
        raise Untranslatable("this null hypothesis has no translation")
    options = keywords({name: as_scalar(value) for name, value in values.items()})
    source = scope.value(args["x"])
    return source.with_code(f"{source.code}.{args.function.replace('sise', 'size')}({commas(options)})")


@rule("calculate", "x stat order", when=_is_inference)
def _calculate(args: Arguments, scope: Scope) -> Value:
    given = str(scope.literal(args["stat"]))
    if not (name := next((each for each in STATISTICS if each.lower() == given.lower()), None)):
        raise Untranslatable(f"calculate() is not translated for {given!r}")
    order = [f"order={as_list(scope.value(args['order']))}"] if "order" in args else []
    scope.note_column("stat", "number")
    return frame(f"{scope.code(args['x'])}.calculate({commas([repr(name)], order)})")


@rule("fit", "object", when=_is_inference)
def _fit(args: Arguments, scope: Scope) -> Value:
    """R groups the estimates by replicate, if there are samples."""
    source = scope.code(args["object"])
    return frame(f"{source}.fit()", ["replicate"] * (".generate(" in source))


@rule("get_p_value get_pvalue", "x obs_stat direction")
@rule("get_confidence_interval get_ci", "x level type point_estimate")
def _conclusion(args: Arguments, scope: Scope) -> Value:
    if args.get("type") == RConstant("bias-corrected"):
        raise Untranslatable("a bias-corrected interval has no translation")
    function = "get_p_value" if "value" in args.function else "get_confidence_interval"
    options = keywords({name: scope.code(node) for name, node in args.named.items() if name != "x"})
    return frame(f"{scope.data(args['x']).code}.pipe({commas([function], options)})")
