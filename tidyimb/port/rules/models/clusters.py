"""kmeans(), and broom's functions for its result."""

from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.rules.language.indexing import PARTS
from tidyimb.port.rules.vectors.matrices import as_matrix
from tidyimb.port.rules.vectors.named import first_is, matrix
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value, commas, frame, integers, keywords
from tidyimb.port.vectors import as_scalar

_CLUSTERS = "clusters"  # in place of their class, whose module loads Numba
_ARE_CLUSTERS = first_is(lambda value: value.detail == _CLUSTERS)

PARTS[_CLUSTERS, "centers"] = matrix("{}.centers")
PARTS[_CLUSTERS, "withinss"] = Value("{}.withinss", Kind.SERIES, "number", never_na=True)
for _name in ("cluster", "size"):
    PARTS[_CLUSTERS, _name] = integers(f"{{}}.{_name}", Kind.SERIES)
for _name in ("totss", "tot.withinss", "betweenss"):
    PARTS[_CLUSTERS, _name] = Value(f"{{}}.{_name.replace('.', '_')}", Kind.SCALAR, "number", never_na=True)


@rule("kmeans", "x centers iter.max nstart")
def _kmeans(args: Arguments, scope: Scope) -> Value:
    data = scope.value(args["x"])
    if scope.value(args["centers"]).kind not in (Kind.SCALAR, Kind.UNKNOWN):
        raise Untranslatable("kmeans() is translated for a number of centers")
    options = {
        name.replace(".", "_"): as_scalar(scope.value(node))
        for name, node in args.named.items()
        if name != "x"
    }
    rows = data.code if data.kind in (Kind.FRAME, Kind.UNKNOWN) else as_matrix(data)
    return Value(f"kmeans({commas([rows], keywords(options))})", Kind.OBJECT, detail=_CLUSTERS)


@rule("tidy glance", "x", when=_ARE_CLUSTERS)
@rule("augment", "x data", when=_ARE_CLUSTERS)
def _broom(args: Arguments, scope: Scope) -> Value:
    if args.function == "glance":
        scope.differs("glance() of kmeans() has no column `iter`.")
    rows = scope.data(args["data"]).code if args.function == "augment" else ""
    return frame(f"{scope.code(args['x'])}.{args.function}({rows})")
