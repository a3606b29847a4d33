"""prcomp(), and R's functions for its result."""

from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.rules.language.indexing import PARTS
from tidyimb.port.rules.vectors.named import first_is, matrix
from tidyimb.port.runtime.models.components import Components
from tidyimb.port.runtime.vectors.matrices import Matrix
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value, commas, frame, keywords

_ARE_COMPONENTS = first_is(lambda value: value.detail is Components)
_MATRICES = {
    **dict.fromkeys(("u", "samples", "scores", "x"), "scores"),
    **dict.fromkeys(("v", "rotation", "loadings", "variables"), "loadings"),
    **dict.fromkeys(("d", "pcs", "eigenvalues"), "eigenvalues"),
}

PARTS[Components, "sdev"] = Value("{}.sdev", Kind.SERIES, "number")
PARTS[Components, "rotation"] = matrix("{}.rotation")
PARTS[Components, "x"] = matrix("{}.x")


@rule("prcomp", "x ... center scale. scale")
def _prcomp(args: Arguments, scope: Scope) -> Value:
    if args.unnamed or (
        (data := scope.value(args["x"])).kind is not Kind.FRAME and data.detail is not Matrix
    ):
        raise Untranslatable("prcomp() is translated for a frame or a matrix, with `center` and `scale.`")
    options = {name.rstrip("."): scope.literal(node) for name, node in args.named.items() if name != "x"}
    if not all(isinstance(each, bool) for each in options.values()):
        raise Untranslatable("prcomp() is translated with `center` and `scale.` as TRUE or FALSE")
    scope.differs("a principal component can have the opposite sign, and its rows have no names.")
    codes = keywords({name: repr(each) for name, each in options.items()})
    return Value(f"prcomp({commas([data.code], codes)})", Kind.OBJECT, detail=Components)


@rule("summary", "object", when=_ARE_COMPONENTS)
@rule("predict", "object newdata", when=_ARE_COMPONENTS)
def _as_matrix(args: Arguments, scope: Scope) -> Value:
    rows = scope.data(args["newdata"]).code if "newdata" in args else ""
    return matrix(f"{scope.code(args['object'])}.{args.function}({rows})")


@rule("tidy", "x matrix", when=_ARE_COMPONENTS)
def _tidy(args: Arguments, scope: Scope) -> Value:
    if (name := str(scope.literal(args.get("matrix"), "u"))) not in _MATRICES:
        raise Untranslatable(f"prcomp() has no matrix {name!r}")
    return frame(f"{scope.code(args['x'])}.tidy({_MATRICES[name]!r})")


@rule("augment", "x data newdata", when=_ARE_COMPONENTS)
def _augment(args: Arguments, scope: Scope) -> Value:
    rows = {name: scope.data(node).code for name, node in args.named.items() if name != "x"}
    return frame(f"{scope.code(args['x'])}.augment({commas(keywords(rows))})")
