"""ggplot2, whose names plotnine shares. An argument that plotnine does not take is left out."""

import re
import warnings

import attrs

from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.marks import leave_out
from tidyimb.port.r.tree import (
    Argument,
    Node,
    RCall,
    RConstant,
    RName,
    Span,
    call_name,
    make_call,
    name_of,
    operands,
)
from tidyimb.port.rules.display.aesthetics import RENAMED
from tidyimb.port.rules.display.plot_options import option
from tidyimb.port.scope import PLOTNINE_NAMES, Scope
from tidyimb.port.values import Kind, Untranslatable, Value, commas, keywords

_PART = re.compile(
    r"(geom|stat|scale|coord|facet|theme|element|position|guide)_\w+|after_stat|expand_limits|lims"
)
_RENAMED = RENAMED | {"colours": "colors", "outlier_colour": "outlier_color", "transform": "trans"}
_POSITIONAL = {  # what R's unnamed arguments are
    r"(geom|stat)_\w+": "mapping data",
    r"scale_[xy]_\w+": "name breaks",
    r"scale_\w+|guide_\w+": "name",
    r"annotate": "geom x y",
    r"ggtitle": "title subtitle",
    r"labs": "title",
    r"theme_set": "new",
    r"theme_\w+": "base_size",
    r"element_rect": "fill",
    r"position_(dodge|jitter)\w*": "width",
    r"coord_(fixed|equal)": "ratio",
    r"coord_\w+": "xlim ylim",
}
_WRITTEN_UNNAMED = ("mapping", "geom", "new")
# Without one of these, a layer would not show what it does in R.
_ESSENTIAL = {"mapping", "data", "geom", "stat", "method", "method_args", "formula", "fun", "fun_data", "new"}
_ESSENTIAL |= {
    "x",
    "y",
    "xintercept",
    "yintercept",
    "slope",
    "intercept",
    "label",
    "xmin",
    "xmax",
    "ymin",
    "ymax",
}
_NO_EFFECT = {"family", "base_family", "max_overlaps", "verbose"}
_STAND_INS = {
    "geom_text_repel": "geom_text",
    "geom_label_repel": "geom_label",
    "geom_curve": "geom_segment",
    "geom_hex": "geom_bin_2d",
    "geom_beeswarm": "geom_sina",
    "geom_quasirandom": "geom_sina",
}
_EXAMPLES: dict[str, object] = dict.fromkeys(("mapping", "data", "limits", "guide"))  # for computed arguments
_EXAMPLES |= {"method": "lm", "position": "identity", "values": ["red"], "colors": ["red", "blue"]}
_EXAMPLES |= {"breaks": True, "labels": True}
_VIRIDIS = {"A": "magma", "B": "inferno", "C": "plasma", "D": "viridis", "E": "cividis", "H": "turbo"}
_QUALITATIVE = ("Accent", "Dark2", "Paired", "Pastel1", "Pastel2", "Set1", "Set2", "Set3")
_DIVERGING = ("BrBG", "PiYG", "PRGn", "PuOr", "RdBu", "RdGy", "RdYlBu", "RdYlGn", "Spectral")
_OKABE_ITO = ["#000000", "#e69f00", "#56b4e9", "#009e73", "#f0e442", "#0072b2", "#d55e00", "#cc79a7"]


def is_in_plotnine(name: str) -> bool:
    if name not in PLOTNINE_NAMES and not _PART.fullmatch(name):
        return False
    import plotnine

    return hasattr(plotnine, name)


def _color_scales(*endings: str) -> str:
    return " ".join(f"scale_{name}_{end}" for name in ("color", "colour", "fill") for end in endings)


@rule("ggplot", "data mapping ...")
def _ggplot(args: Arguments, scope: Scope) -> Value:
    data, mapping = args.get("data"), args.get("mapping")
    if call_name(data) == "aes":
        data, mapping = mapping, data
    codes = [scope.data(data).code] if data and data != RConstant(None) else []
    if mapping:
        codes.append("mapping=" * (not codes) + scope.code(mapping))
    return Value(f"ggplot({commas(codes)})", Kind.PLOT)


@rule(_color_scales("viridis_d", "viridis_c", "viridis_b", "viridis"), "name ... option direction discrete")
def _viridis(args: Arguments, scope: Scope) -> Value:
    palette = str(scope.literal(args.get("option"), "D"))
    palette = _VIRIDIS.get(palette, palette if palette in _VIRIDIS.values() else "viridis")
    palette += "_r" * (scope.literal(args.get("direction"), 1) == -1)
    is_discrete = args.function.endswith("_d") or scope.literal(args.get("discrete"), False)
    name = f"scale_{args.function.split('_')[1]}_cmap{'_d' * bool(is_discrete)}"
    given = [Argument(RConstant(palette), "cmap_name"), *args.dots, Argument(args.get("name"), "name")]
    return translate_layer(RCall(RName(name), tuple(given)), scope)


@rule(_color_scales("colorblind", "OkabeIto", "okabe_ito"))
def _okabe_ito(args: Arguments, scope: Scope) -> Value:
    colors = _OKABE_ITO if args.function.endswith("colorblind") else _OKABE_ITO[1:]
    given = [Argument(make_call("c", *map(RConstant, colors)), "values"), *args.dots]
    return translate_layer(RCall(RName(f"scale_{args.function.split('_')[1]}_manual"), tuple(given)), scope)


@rule(" ".join(_STAND_INS))
def _stand_in(args: Arguments, scope: Scope) -> Value:
    name = _STAND_INS[args.function]
    place = next((node.span for _, node in args.items), Span())
    leave_out(
        f"what {args.function}() adds to {name}()", scope, attrs.evolve(make_call(args.function), span=place)
    )
    return translate_layer(RCall(RName(name), tuple(args.dots)), scope)


@rule("coord_obs_pred")
def _equal_axes(args: Arguments, scope: Scope) -> Value:
    return Value("coord_equal()", Kind.LAYER)


@rule("xlab ylab", "label")
def _axis_title(args: Arguments, scope: Scope) -> Value:
    return Value(
        f"{args.function}({option('name', args['label'], args.function, scope)['name']})", Kind.LAYER
    )


@rule("xlim ylim")
def _limits(args: Arguments, scope: Scope) -> Value:
    codes = (option("limits", node, args.function, scope)["limits"] for node in args.unnamed)
    return Value(f"{args.function}({commas(codes)})", Kind.LAYER)


@rule("facet_wrap", "facets nrow ncol scales ...")
@rule("facet_grid", "rows cols scales ...")
def _facets(args: Arguments, scope: Scope) -> Value:
    first = args.get("facets") or args.get("rows")
    sides = operands(first, "~")
    rows, columns = (
        (sides[:-1], sides[-1:]) if sides else (filter(None, [first]), filter(None, [args.get("cols")]))
    )
    names = [[name for node in side for name in _facet_names(node)] for side in (rows, columns)]
    codes = (
        [repr(names[0] + names[1])]
        if args.function == "facet_wrap"
        else [repr(each or None) for each in names]
    )
    rest = [(name, node) for name, node in args.named.items() if name in ("nrow", "ncol", "scales")]
    options = _options(args.function, [*rest, *args.items], scope, codes)
    return Value(f"{args.function}({commas(codes, keywords(options))})", Kind.LAYER)


def _facet_names(node: Node) -> list[str]:
    if parts := operands(node, "vars", "c", "+", "factor", "as.factor"):
        return [name for each in parts for name in _facet_names(each)]
    if not re.fullmatch(r"[\w. ]+", name := name_of(node) or ""):
        raise Untranslatable("a facet is computed")
    return [] if name == "." else [name]


def translate_layer(call: RCall, scope: Scope) -> Value:
    function = call.name.replace("_colour_", "_color_")
    parameters = next(
        (names for pattern, names in _POSITIONAL.items() if re.fullmatch(pattern, function)), ""
    )
    named = [(each.name, each.value) for each in call.arguments if each.name and each.value]
    free = [name for name in parameters.split() if name not in dict(named)]
    unnamed = [each.value for each in call.arguments if each.value and not each.name]
    if free[:2] == ["mapping", "data"]:  # a frame may be piped in first
        unnamed.sort(key=lambda node: call_name(node) != "aes")
    given = [*zip([*free, *[None] * len(unnamed)], unnamed, strict=False), *named]
    if function.endswith("_smooth") and "method" not in dict(given):
        scope.shows_less(f"{function}() draws a loess curve, where R fits a gam from 1,000 rows on.")
    options = _options(function, _with_defaults(function, given), scope, [])
    if function == "geom_sina":
        leave_out("R's own scatter of geom_sina()", scope, attrs.evolve(make_call(function), span=call.span))
    leading = [
        options.pop(name) for name in parameters.split()[:1] if name in _WRITTEN_UNNAMED and name in options
    ]
    code = f"{function}({commas(leading, keywords(options))})"
    return Value(code, Kind.NOTHING if function in ("theme_set", "theme_update") else Kind.LAYER)


def _with_defaults(function: str, given: list[tuple[str | None, Node]]) -> list[tuple[str | None, Node]]:
    """Add R's defaults, where plotnine's differ."""
    named, defaults = dict(given), dict[str, str | int]()
    if function.endswith("_smooth"):
        defaults["method"] = "loess"
    if function in ("geom_histogram", "geom_freqpoly") and not named.keys() & {"binwidth", "breaks", "stat"}:
        defaults["bins"] = 30
    if function.endswith(("_brewer", "_distiller")):
        palette = name_of(named.get("palette"))
        defaults["type"] = "qual" if palette in _QUALITATIVE else "div" if palette in _DIVERGING else "seq"
    return [*given, *((name, RConstant(each)) for name, each in defaults.items() if name not in named)]


def _options(
    function: str, given: list[tuple[str | None, Node]], scope: Scope, leading: list[str]
) -> dict[str, str]:
    is_text = function == "annotate" and name_of(dict(given).get("geom")) in ("text", "label")
    is_layer = function.startswith(("geom_", "stat_", "annotate", "theme_set"))
    essential: dict[str, str] = {}
    cosmetic = {}
    for r_name, node in given:
        name = _plotnine_name(r_name or "", function)
        if name in _NO_EFFECT:
            continue
        is_essential = (is_layer and name in _ESSENTIAL) or name in ("values", "colors")
        try:
            if not name:
                raise Untranslatable("it has no name")
            codes = option(name, node, "annotate_text" if is_text else function, scope)
        except Untranslatable as error:
            if is_essential:
                raise
            leave_out(f"`{r_name or '...'}` of {function}(), since {error}", scope, node)
            continue
        essential |= codes if is_essential or name == "type" else {}
        cosmetic[r_name] = codes
    if not _accepts(function, leading, essential):
        raise Untranslatable(f"plotnine's {function}() does not take these arguments")
    options: dict[str, str] = {}
    for r_name, codes in cosmetic.items():
        if _accepts(function, leading, essential | options | codes):
            options |= codes
        elif set(codes.values()) != {"''"}:
            leave_out(f"`{r_name}` of {function}(), which plotnine does not take", scope)
    return options


def _plotnine_name(name: str, function: str) -> str:
    name = name.replace(".", "_")
    if function.startswith("position_") and name == "seed":
        return "random_state"
    return "title" if function.startswith("guide_") and name == "name" else _RENAMED.get(name, name)


def _accepts(function: str, leading: list[str], options: dict[str, str]) -> bool:
    """Ask plotnine. An argument that is not a constant is replaced by one of the kind that it would take."""
    import plotnine

    default = plotnine.element_blank() if function.startswith("theme") else 1
    named = {
        name: _EXAMPLES.get(name, default) if (literal := Value(code).literal) is None else literal
        for name, code in options.items()
    }
    if function in ("theme_set", "theme_update"):  # they would change plotnine's own theme
        return function == "theme_set" or _accepts("theme", leading, options)
    if function.startswith("theme_") and not isinstance(named.get("base_size", 1), int | float):
        return True
    try:
        with warnings.catch_warnings(action="ignore"):
            getattr(plotnine, function)(*(Value(code).literal for code in leading), **named)
    except Exception:  # plotnine has no one class for a bad argument
        return False
    return True
