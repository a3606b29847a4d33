"""tidyr: reshaping, and missing values."""

from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.scope import DataMask, Scope
from tidyimb.port.selection import names_code, names_of
from tidyimb.port.values import Untranslatable, Value, commas, frame, keywords, quoted
from tidyimb.port.vectors import as_list, elementwise, operand


@rule("drop_na", "data ...")
def _drop_na(args: Arguments, scope: Scope) -> Value:
    data = scope.data(args["data"])
    with scope.masked(mask := DataMask()):
        names = names_code(args.unnamed, scope) if args.dots else ""
    return frame(scope.verb(data, f".drop_nulls({names})", mask), data.groups)


@rule("replace_na", "data replace")
def _replace_na(args: Arguments, scope: Scope) -> Value:
    filler = operand(scope.value(args["replace"]))
    return elementwise(scope.value(args["data"]), lambda x: f"{x}.fill_null({filler})", None, scope)


@rule("pivot_wider", "data id_cols names_from values_from")
def _wider(args: Arguments, scope: Scope) -> Value:
    data = scope.data(args["data"])
    on, values = (names_of([args[name]], scope) for name in ("names_from", "values_from"))
    if on[1:]:
        raise Untranslatable("pivot_wider() is translated for names from one column")
    index = f", index={names_of([args['id_cols']], scope)}" if "id_cols" in args else ""
    return frame(
        f"{data.code}.pivot({on}{index}, values={values})", (g for g in data.groups if g not in on + values)
    )


@rule("pivot_longer", "data cols names_to values_to")
def _longer(args: Arguments, scope: Scope) -> Value:
    data = scope.data(args["data"])
    name, value = scope.literal(args.get("names_to"), "name"), scope.literal(args.get("values_to"), "value")
    with scope.masked(mask := DataMask()):
        columns = names_code([args["cols"]], scope)
    scope.columns.update([str(name), str(value)])
    return frame(scope.verb(data, f".pipe(pivot_longer, {columns}, {name!r}, {value!r})", mask), data.groups)


@rule("expand.grid")
def _expand_grid(args: Arguments, scope: Scope) -> Value:
    """Unlike tidyr's, it varies the first column fastest."""
    columns = {str(name): as_list(scope.value(node)) for name, node in reversed(args.items) if name}
    if len(columns) < len(args.items):
        raise Untranslatable("expand.grid() is translated only with named columns")
    return frame(f"ti.expand_grid({commas(keywords(columns))}).select({quoted(reversed(columns))})")
