"""In R, resamples are a tibble with a list column of splits, and a split can stand for its rows."""

import attrs

import tidyimb as ti
from tidyimb.port.arguments import CONDITIONAL_RULES, Arguments, rule
from tidyimb.port.list_columns import note_list_column
from tidyimb.port.r.tree import Argument, RCall
from tidyimb.port.rules.language.indexing import PARTS
from tidyimb.port.rules.models.objects import first_is_object
from tidyimb.port.rules.vectors.named import first_is
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value, commas, frame, integers
from tidyimb.port.vectors import series_code

PARTS[ti.Split, "data"] = frame("{}.data")
PARTS[ti.Split, "in_id"] = integers("pl.Series({}.rows['training'] + 1)", Kind.SERIES, is_position=True)


def _verb_on_resamples(call: RCall, scope: Scope) -> Value:
    with scope.masked(None):
        resamples = scope.value(call.operands[0])
    note_list_column("splits", Value("", Kind.OBJECT, detail=ti.Split), scope)
    scope.note_column("id", "text")
    with scope.standing_in(frame(f"splits_table({resamples.code})")) as table:
        return scope.value(attrs.evolve(call, arguments=(Argument(table), *call.arguments[1:])))


def _is_on_resamples(call: RCall, scope: Scope) -> bool:
    """Not on the result of another verb, which is a frame already."""
    first = call.operands[0] if call.operands else None
    is_direct = not isinstance(first, RCall) or first.name.endswith(("_cv", "bootstraps"))
    return is_direct and first_is_object(ti.Resamples)(call, scope)


for _verb in ("mutate", "transmute", "select", "as_tibble"):
    CONDITIONAL_RULES.setdefault(_verb, []).append((_is_on_resamples, _verb_on_resamples))


@rule("as.data.frame", "x data", when=first_is(lambda value: value.detail is ti.Split))
def _rows(args: Arguments, scope: Scope) -> Value:
    part = "testing" if scope.literal(args.get("data")) == "assessment" else "training"
    return frame(f"{scope.code(args['x'])}.{part}()")


@rule("createDataPartition", "y times p list")
def _partition(args: Arguments, scope: Scope) -> Value:
    if scope.literal(args.get("list"), True) or scope.literal(args.get("times"), 1) != 1:
        raise Untranslatable("createDataPartition() is translated for one partition, with list = FALSE")
    share = [scope.code(args["p"])] if "p" in args else []
    code = f"data_partition({commas([series_code(scope.value(args['y']), scope)], share)})"
    return integers(code, Kind.SERIES, is_position=True)
