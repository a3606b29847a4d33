"""Random draws, and the functions of R's distributions."""

import inspect

from tidyimb.port import runtime
from tidyimb.port.arguments import Arguments, match, rule
from tidyimb.port.plain_vectors import unnamed
from tidyimb.port.r.tree import Node, RConstant, call_name
from tidyimb.port.rules.vectors.sequences import one_value
from tidyimb.port.scope import Scope
from tidyimb.port.values import (
    Kind,
    Untranslatable,
    Value,
    commas,
    keywords,
)
from tidyimb.port.vectors import (
    SINGLE,
    mark_across_rows,
    numeric,
    series_code,
    widest,
)

_DRAWS = {
    "runif": "min max",
    "rnorm": "mean sd",
    "rlnorm": "meanlog sdlog",
    "rbinom": "size prob",
    "rpois": "lambda",
    "rbeta": "shape1 shape2",
    "rexp": "rate",
    "rgamma": "shape rate scale",
    "rchisq": "df",
    "rt": "df",
}
# scipy's name, R's parameters with their defaults, and scipy's parameters in terms of those.
_DISTRIBUTIONS: dict[str, tuple[str, dict[str, int | None], str]] = {
    "norm": ("norm", {"mean": 0, "sd": 1}, "{0}, {1}"),
    "logis": ("logistic", {"location": 0, "scale": 1}, "{0}, {1}"),
    "unif": ("uniform", {"min": 0, "max": 1}, "{0}, {1} - {0}"),
    "exp": ("expon", {"rate": 1}, "0, 1 / {0}"),
    "gamma": ("gamma", {"shape": None, "rate": 1}, "{0}, 0, 1 / {1}"),
    "beta": ("beta", {"shape1": None, "shape2": None}, "{0}, {1}"),
    "t": ("t", {"df": None}, "{0}"),
    "chisq": ("chi2", {"df": None}, "{0}"),
    "f": ("f", {"df1": None, "df2": None}, "{0}, {1}"),
    "binom": ("binom", {"size": None, "prob": None}, "{0}, {1}"),
    "pois": ("poisson", {"lambda": None}, "{0}"),
}


@rule("set.seed", "seed")
def _set_seed(args: Arguments, scope: Scope) -> Value:
    return Value(f"ti.set_seed({scope.code(args['seed'])})", Kind.NOTHING)


@rule("with_seed", "seed code")
def _with_seed(args: Arguments, scope: Scope) -> Value:
    if scope.mask:
        raise Untranslatable("a random draw inside a verb has no translation")
    value = scope.value(args["code"])
    return value.with_code(f"with_seed({scope.code(args['seed'])}, lambda: {value.code})")


def _argument(node: Node, scope: Scope) -> Value:
    """Draws are made at once, in the script's order, so a column is read from the frame."""
    if call_name(node) in ("n", "length"):
        return one_value(node, scope)
    if (value := unnamed(scope.value(node))).kind is Kind.COLUMN:
        return Value(series_code(value, scope), Kind.SERIES, value.element)
    if value.kind not in (*SINGLE, Kind.VECTOR, Kind.SERIES):
        raise Untranslatable(f"a random draw is not translated for {value.kind.value}")
    return value


def _arguments(args: Arguments, order: list[str], scope: Scope) -> list[str]:
    """In R's order, since an argument may draw too."""
    if scope.mask:  # R draws again in each group, and at each bake
        mark_across_rows(scope)
        scope.frame_in_mask()
    if order[0] not in args:
        raise Untranslatable(f"{args.function}() lacks `{order[0]}`")
    codes = {
        name.replace("lambda", "lambda_"): _argument(args[name], scope).code for name in order if name in args
    }
    return [codes.pop(order[0]), *keywords(codes)]


@rule("sample.int", "n size replace prob")
@rule("sample", "x size replace prob")
def _sample(args: Arguments, scope: Scope) -> Value:
    order = ["x" if args.function == "sample" else "n", "size", "replace", "prob"]
    return Value(f"sample({commas(_arguments(args, order, scope))})", Kind.SERIES)


@rule(" ".join(_DRAWS))
def _draw(given: Arguments, scope: Scope) -> Value:
    order = ["n", *_DRAWS[given.function].split()]
    args = match(given.function, given.dots, order)
    required = inspect.signature(getattr(runtime, args.function)).parameters
    for name, parameter in zip(order, required.values(), strict=True):
        if parameter.default is parameter.empty and name not in args:
            raise Untranslatable(f"{args.function}() lacks `{name}`")
    code = f"{args.function}({commas(_arguments(args, order, scope))})"
    is_count = args.function in ("rbinom", "rpois")
    if args["n"] == RConstant(1):
        return Value(f"{code}.item()", Kind.SCALAR, "number", is_integer=is_count)
    return Value(code, Kind.SERIES, "number", is_integer=is_count)


@rule(" ".join(prefix + name for name in _DISTRIBUTIONS for prefix in "dpq"))
def _distribution(given: Arguments, scope: Scope) -> Value:
    prefix, (name, defaults, template) = given.function[0], _DISTRIBUTIONS[given.function[1:]]
    first, option = {"d": "x", "p": "q", "q": "p"}[prefix], "log" if prefix == "d" else "lower.tail"
    args = match(given.function, given.dots, [first, *defaults, option])
    nodes = [
        args[each] if each in args or default is None else RConstant(default)
        for each, default in defaults.items()
    ]
    at, *values = (numeric(unnamed(scope.value(node))) for node in [args[first], *nodes])
    if prefix == "d":
        method = "log" * bool(scope.literal(args.get(option), False)) + (
            "pmf" if name in ("binom", "poisson") else "pdf"
        )
    else:
        is_lower = bool(scope.literal(args.get(option), True))
        method = ("sf", "cdf")[is_lower] if prefix == "p" else ("isf", "ppf")[is_lower]
    if name == "uniform" and scope.may_use_rng(values[0]):
        raise Untranslatable(f"{args.function}() would run a function twice. Assign its result first")
    parameters = template.format(*(each.code for each in values)) if set(defaults) & set(args.named) else ""
    return Value(
        f"distribution({name!r}, {method!r}, {at.code}, {parameters})", widest(at, *values), "number"
    )
