"""Putting plots together: `+`, and the layouts of patchwork, gridExtra and cowplot."""

from tidyimb.port import effects
from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.marks import Marks, leave_out
from tidyimb.port.r.tree import Node, RCall, RName, call_name, deparse, operands
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value, commas, keywords

_PARTS = (Kind.PLOT, Kind.LAYER)


def add_layer(left: Value, right: Value, scope: Scope) -> Value:
    if right.kind is Kind.PLOT:
        return _grid([*_members(left), right.code], {})
    if left.kind is Kind.LAYER:  # such as two themes, which are added to a plot later
        return Value(f"[{commas(_spread(left), _spread(right))}]", Kind.LAYER, detail=list)
    return Value(f"({left.code} + {right.code})", Kind.PLOT)


def _spread(part: Value) -> list[str]:
    return ["*" * (part.detail is list) + part.code]


def _members(plot: Value) -> list[str]:
    """patchwork's `+` fills one grid."""
    is_grid = isinstance(plot.detail, tuple) and plot.code == _grid(list(plot.detail), {}).code
    return list(plot.detail) if is_grid else [plot.code]


def _grid(plots: list[str], options: dict[str, str]) -> Value:
    return Value(f"plot_grid({commas(plots, keywords(options))})", Kind.PLOT, detail=tuple(plots))


def _is_plot(node: Node, scope: Scope) -> bool:
    if isinstance(node, RName):
        return scope.variables.get(node.name, Value("")).kind in _PARTS
    parts = operands(node, "+", "|", "/", "&", "(")
    name = call_name(node)
    return any(_is_plot(each, scope) for each in parts) or (
        effects.draws(name) and name not in scope.variables
    )


def _joins_plots(call: RCall, scope: Scope) -> bool:
    return len(call.operands) == 2 and _is_plot(call, scope)


@rule("+ &", "e1 e2", when=_joins_plots)
def _add(args: Arguments, scope: Scope) -> Value:
    """A part that has no translation is left out, and the plot is kept."""
    left, node = scope.value(args["e1"]), args["e2"]
    if isinstance(node, RCall) and node.name == "plot_layout":
        shape = {each.name: each.value for each in node.arguments if each.name in ("ncol", "nrow")}
        options = {str(name): scope.code(each) for name, each in shape.items()}
        return _grid(_members(left), options) if options else left
    try:
        right = translated_part(node, scope)
    except Untranslatable as error:
        name = f"{call_name(node)}()" if call_name(node) else deparse(node)
        leave_out(str(error) if name in str(error) else f"{name}, since {error}", scope, node)
        return left
    if args.function == "&":
        return Value(f"({left.code} & {right.code})", Kind.PLOT)
    return left if right.kind is Kind.NULL else add_layer(left, right, scope)


def translated_part(node: Node, scope: Scope) -> Value:
    """Refuses code that reads a name which was skipped, and forgets the unknown names of code that is refused."""
    known = len(scope.undefined)
    try:
        return scope.state(Marks).available(scope.value(node), node, scope)
    except Untranslatable:
        del scope.undefined[known:]
        raise


@rule("| /", "e1 e2", when=_joins_plots)
def _compose(args: Arguments, scope: Scope) -> Value:
    return Value(f"({scope.code(args['e1'])} {args.function} {scope.code(args['e2'])})", Kind.PLOT)


@rule("grid.arrange arrangeGrob ggarrange plot_grid wrap_plots", "... ncol nrow grobs plotlist")
def _arrange(args: Arguments, scope: Scope) -> Value:
    nodes = [node for name, node in args.items if not name]
    plots = [scope.value(node) for node in [*nodes, *filter(None, map(args.get, ("grobs", "plotlist")))]]
    if not plots:
        raise Untranslatable(f"{args.function}() is given no plots")
    if dropped := [f"`{name}`" for name, _ in args.items if name]:
        leave_out(f"{commas(dropped)} of {args.function}()", scope)
    codes = [
        f"*{each.code}.values()" if each.kind is Kind.DICT else "*" * (each.kind is Kind.LIST) + each.code
        for each in plots
    ]
    options = {name: scope.code(args[name]) for name in ("ncol", "nrow") if name in args}
    if args.function == "grid.arrange" and not options and len(codes) in (2, 3):
        options["ncol"] = "1"
    return Value(_grid(codes, options).code, Kind.PLOT)


@rule("ggplotly", "p ...")
def _static(args: Arguments, scope: Scope) -> Value:
    scope.shows_less("ggplotly() gives the static plot.")
    return scope.value(args["p"])


@rule("ggsave", "filename plot ... path width height units dpi")
def _save(args: Arguments, scope: Scope) -> Value:
    if "plot" not in args:
        raise Untranslatable("ggsave() is translated only if it is given its plot")
    options = {
        name: scope.code(node) for name, node in args.named.items() if name not in ("filename", "plot")
    }
    if ("width" in options) != ("height" in options):
        options = {"width": "7", "height": "7"} | options
    codes = [scope.code(args["plot"]), scope.code(args["filename"])]
    return Value(f"save_plot({commas(codes, keywords(options))})", Kind.NOTHING)
