"""tidyr: reshaping, and missing values."""

from tidyimb.port.arguments import Given, rule
from tidyimb.port.scope import Mask, Scope
from tidyimb.port.selection import names_of, resolved
from tidyimb.port.values import Untranslatable, Value, frame, joined, keywords, quoted
from tidyimb.port.vectors import as_list, elementwise, operand


@rule("drop_na", "data ...")
def _drop_na(given: Given, scope: Scope) -> Value:
    data = scope.data(given["data"])
    with scope.masked(mask := Mask()):
        names = resolved(given.unnamed, scope) if given.dots else ""
    return frame(scope.verb(data, f".drop_nulls({names})", mask), data.groups)


@rule("replace_na", "data replace")
def _replace_na(given: Given, scope: Scope) -> Value:
    filler = operand(scope.value(given["replace"]))
    return elementwise(scope.value(given["data"]), lambda x: f"{x}.fill_null({filler})", None, scope)


@rule("pivot_wider", "data id_cols names_from values_from")
def _wider(given: Given, scope: Scope) -> Value:
    data = scope.data(given["data"])
    on, values = (names_of([given[name]], scope) for name in ("names_from", "values_from"))
    if on[1:]:
        raise Untranslatable("pivot_wider() is translated for names from one column")
    index = f", index={names_of([given['id_cols']], scope)}" if "id_cols" in given else ""
    return frame(
        f"{data.code}.pivot({on}{index}, values={values})", (g for g in data.groups if g not in on + values)
    )


@rule("pivot_longer", "data cols names_to values_to")
def _longer(given: Given, scope: Scope) -> Value:
    data = scope.data(given["data"])
    name, value = scope.literal(given.get("names_to"), "name"), scope.literal(given.get("values_to"), "value")
    with scope.masked(mask := Mask()):
        columns = resolved([given["cols"]], scope)
    scope.columns.update([str(name), str(value)])
    return frame(scope.verb(data, f".pipe(pivot_longer, {columns}, {name!r}, {value!r})", mask), data.groups)


@rule("expand.grid")
def _expand_grid(given: Given, scope: Scope) -> Value:
    """Unlike tidyr's, it varies the first column fastest."""
    columns = {str(name): as_list(scope.value(node)) for name, node in reversed(given.items) if name}
    if len(columns) < len(given.items):
        raise Untranslatable("expand.grid() is translated only with named columns")
    return frame(f"ti.expand_grid({joined(keywords(columns))}).select({quoted(reversed(columns))})")
