"""Plots from outside ggplot2: trees, pairs, correlations, ggformula and R's base graphics."""

from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.marks import leave_out
from tidyimb.port.r.tree import (
    Argument,
    Node,
    RCall,
    RConstant,
    RName,
    call_name,
    deparse,
    make_call,
    name_of,
    operands,
)
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value, commas
from tidyimb.port.vectors import vectorised

_GEOMS = """
    point jitter line path step smooth lm histogram dhistogram density dens freqpoly bar col boxplot violin text
    label tile segment errorbar pointrange ribbon area rug hline vline abline
"""
_TITLES = {
    "main": "title",
    "title": "title",
    "subtitle": "subtitle",
    "caption": "caption",
    "xlab": "x",
    "ylab": "y",
}


def _drop_options(args: Arguments, scope: Scope, *kept: str) -> None:
    if dropped := [f"`{name or '...'}`" for name, _ in args.items if name not in kept]:
        leave_out(f"{commas(dropped)} of {args.function}()", scope)


def _call(name: str, *unnamed: Node, **named: Node) -> RCall:
    return RCall(
        RName(name), (*map(Argument, unnamed), *(Argument(node, key) for key, node in named.items()))
    )


def _titles(args: Arguments) -> list[Node]:
    titles = {_TITLES[name]: node for name, node in args.items if name in _TITLES}
    return [_call("labs", **titles)] if titles else []


def _sum(plot: Node, *parts: Node) -> Node:
    for part in parts:
        plot = make_call("+", plot, part)
    return plot


@rule("rpart.plot prp fancyRpartPlot", "x ...")
def _tree_plot(args: Arguments, scope: Scope) -> Value:
    """tidyimb's drawing has a layout of its own, which shows each node's prediction and rows."""
    _drop_options(args, scope, "roundint", "main")
    titles = [f" + {scope.code(each)}" for each in _titles(args)]
    return Value(f"(ti.autoplot({scope.code(args['x'])}){''.join(titles)})", Kind.PLOT)


@rule("ggpairs ggscatmat", "data mapping columns ...")
@rule("pairs pairs.panels chart.Correlation", "data ... x")
def _pairs(args: Arguments, scope: Scope) -> Value:
    data, mapping = args.get("data") or args["x"], args.get("mapping")
    _drop_options(args, scope, "progress")
    aesthetics = mapping.arguments if isinstance(mapping, RCall) else ()
    colors = [
        each.value for each in aesthetics if each.name in ("color", "colour", "col", "fill") and each.value
    ]
    if colors:
        data = _call("mutate", data, **{".color": colors[0]})
    if "columns" in args:
        data = make_call("select", data, args["columns"], *[RName(".color")] * bool(colors))
    code = scope.data(data).code
    options = f", color='.color', legend={deparse(colors[0])!r}" if colors else ""
    return Value(f"pairs_plot({code}{options})", Kind.PLOT)


def _correlations(data: Node, **options: Node) -> RCall:
    """Of the numeric columns, each pair without its missing values, as GGally and corrr have them."""
    numbers = make_call("select", data, make_call("where", RName("is.numeric")))
    return _call("cor", numbers, **{"use": RConstant("pairwise.complete.obs"), **options})


@rule("correlate", "x ... use method quiet")
def _correlate(args: Arguments, scope: Scope) -> Value:
    if args.dots:
        raise Untranslatable("correlate() is not translated with these options")
    scope.shows_less("correlate() has 1 on its diagonal.")
    return scope.value(
        _correlations(args["x"], **{name: args[name] for name in ("use", "method") if name in args})
    )


@rule("corrplot corrplot.mixed ggcorrplot rplot", "corr ...")
def _correlation_plot(args: Arguments, scope: Scope) -> Value:
    node = args["corr"]
    while arranged := operands(node, "rearrange", "shave"):
        node = arranged[0]
    if (table := scope.value(node)).kind is not Kind.TABLE:
        raise Untranslatable(f"{args.function}() is translated for the result of cor()")
    scope.shows_less(f"{args.function}() is drawn as a heat map, in the order of the columns.")
    return Value(f"correlation_plot({table.code})", Kind.PLOT)


@rule("ggcorr plot_correlation", "data ...")
def _correlation_plot_of_data(args: Arguments, scope: Scope) -> Value:
    if any(name in ("method", "cor_matrix") for name, _ in args.items):
        raise Untranslatable(f"{args.function}() is translated for its default correlations")
    _drop_options(args, scope, "label")
    return Value(f"correlation_plot({scope.code(_correlations(args['data']))})", Kind.PLOT)


@rule(" ".join(f"gf_{name}" for name in _GEOMS.split()), "... object gformula data")
def _ggformula(args: Arguments, scope: Scope) -> Value:
    """The same plot, rewritten as ggplot2 calls."""
    unnamed = [
        *filter(None, map(args.get, ("object", "gformula"))),
        *(node for name, node in args.items if not name),
    ]
    formula = next((node for node in unnamed if call_name(node) == "~"), None)
    others = [node for node in unnamed if node is not formula]
    first = others[0] if others else None
    is_added = call_name(first).startswith("gf_") or (
        isinstance(first, RName) and scope.variables.get(first.name, Value("")).kind is Kind.PLOT
    )
    data = args.get("data") or next(iter(others[is_added:]), None)
    mapped, facet = _formula_aesthetics(formula)
    options = {name: node for name, node in args.items if name and name not in _TITLES}
    for name, node in list(options.items()):
        if len(sides := operands(node, "~")) == 1 and name != "formula":
            (options if name.endswith(("intercept", "slope")) else mapped)[name] = sides[0]
            options = {key: each for key, each in options.items() if key not in mapped}
    kind = args.function.removeprefix("gf_")
    if kind == "dhistogram":
        mapped["y"] = make_call("after_stat", RName("density"))
    if kind in ("lm", "smooth"):
        options = {"se": RConstant(False)} | ({"method": RConstant("lm")} if kind == "lm" else {}) | options
    geom = "geom_" + {"lm": "smooth", "dhistogram": "histogram", "dens": "density"}.get(kind, kind)
    mapping = [_call("aes", **mapped)] if mapped else []
    if first and is_added:
        plot = _sum(first, _call(geom, *mapping, **options, **({"data": data} if data else {})))
    elif data:
        plot = _sum(_call("ggplot", data, *mapping), _call(geom, **options))
    else:
        raise Untranslatable(f"{args.function}() is given no data")
    return scope.value(_sum(plot, *facet, *_titles(args)))


def _formula_aesthetics(formula: Node | None) -> tuple[dict[str, Node], list[Node]]:
    """The axes and the facets of `y ~ x | group`."""
    if not (sides := operands(formula, "~")):
        return {}, []
    x, *groups = operands(sides[-1], "|") or sides[-1:]
    facets: list[Node] = [_call("facet_wrap", make_call("~", each)) for each in groups]
    return {"x": x} | ({"y": sides[0]} if sides[1:] else {}), facets


@rule("gf_labs gf_lims gf_facet_wrap gf_facet_grid gf_theme gf_refine", "object ...")
def _ggformula_part(args: Arguments, scope: Scope) -> Value:
    name = args.function.removeprefix("gf_")
    if name in ("theme", "refine") and not any(each.name for each in args.dots):
        parts = [make_call(node.name) if isinstance(node, RName) else node for node in args.unnamed]
        return scope.value(_sum(args["object"], *parts))
    return scope.value(_sum(args["object"], RCall(RName(name), tuple(args.dots))))


@rule("hist", "x ... breaks")
def _histogram(args: Arguments, scope: Scope) -> Value:
    values = _values(args["x"], scope)
    bins = scope.value(args["breaks"]).literal if "breaks" in args else None
    scope.shows_less("hist() has plotnine's bins.")
    layer = f"geom_histogram(bins={bins if type(bins) is int else 12}, fill='lightgray', color='black')"
    return _base_plot(
        f"ggplot(pl.DataFrame({{'x': {values}}}), aes('x')) + {layer}", args, scope, x=args["x"]
    )


@rule("plot boxplot", "x y ... data formula")
def _plot(args: Arguments, scope: Scope) -> Value:
    first = args.get("formula") or args["x"]
    if len(sides := operands(first, "~")) == 2:
        axes, data = {"x": sides[1], "y": sides[0]}, args.get("data") or args.get("y")
    else:
        axes, data = {"x": first, "y": args["y"]} if "y" in args else {"y": first}, None
    if args.function == "plot" and "x" not in axes:
        return _plot_of_one(first, scope)
    lines = {"p": "geom_point()", "l": "geom_line()", "b": "geom_line() + geom_point()"}
    layer = lines.get(name_of(dict(args.items).get("type")) or "p", lines["b"])
    if args.function == "boxplot":
        if ("y" in args and not sides) or operands(axes.get("x"), "+", "*", ":"):
            raise Untranslatable("boxplot() is translated for one vector, or one grouping column")
        layer = "geom_boxplot(aes(x='factor(x)'))" if "x" in axes else "geom_boxplot()"
    if data:
        columns = {f".{axis}": node for axis, node in axes.items()}
        frame = scope.data(_call("mutate", data, **columns)).code + ".select(x='.x', y='.y')"
    else:
        frame = (
            f"pl.DataFrame({{{commas(f'{axis!r}: {_values(node, scope)}' for axis, node in axes.items())}}})"
        )
    mapping = commas(f"{axis}={axis!r}" for axis in axes)
    return _base_plot(f"ggplot({frame}, aes({mapping})) + {layer}", args, scope, **axes)


def _plot_of_one(node: Node, scope: Scope) -> Value:
    value = scope.value(node)
    if value.kind is Kind.PLOT:
        return value
    if value.kind is Kind.FRAME:
        return Value(f"pairs_plot({value.code})", Kind.PLOT)
    raise Untranslatable(f"plot() is not translated for {value.kind.value}")


def _values(node: Node, scope: Scope) -> str:
    if (value := scope.value(node)).kind not in (Kind.SERIES, Kind.VECTOR):
        raise Untranslatable(f"it plots {value.kind.value}")
    return vectorised(value).code


def _base_plot(code: str, args: Arguments, scope: Scope, **axes: Node) -> Value:
    _drop_options(args, scope, "type", *_TITLES)
    titles: dict[str, Node] = {axis: RConstant(deparse(node)) for axis, node in axes.items()}
    titles |= {_TITLES[name]: node for name, node in args.items if name in _TITLES}
    return Value(f"({code} + {scope.code(_call('labs', **titles))} + theme_classic())", Kind.PLOT)
