"""R's own files: saveRDS() and readRDS(), save() and load()."""

from collections.abc import Sequence

import attrs

import tidyimb as ti
from tidyimb.port.arguments import STATEMENT_RULES, Arguments, match, rule
from tidyimb.port.r.tree import Argument, Node, RCall, RName, call_name, deparse, name_of
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value, mapping
from tidyimb.port.vectors import as_scalar

_FROM_FILE = "from a file"  # the detail of a value that is taken for a frame until it is used as a fit
_FOR_FITS = (
    *("predict", "augment", "tidy", "glance", "bake", "juice", "vi", "vip", "extract_fit_engine"),
    *("extract_fit_parsnip", "extract_recipe", "extract_spec_parsnip", "extract_preprocessor"),
)
_FOR_SCORES = (
    *("collect_metrics", "collect_predictions", "show_best", "select_best", "select_by_one_std_err"),
    "autoplot",
)
_FOR_OTHERS = (
    *(
        "collect_notes",
        "rank_results",
        "select_by_pct_loss",
        "fit_best",
        "extract_workflow",
        "conf_mat_resampled",
    ),
    *(
        "extract_workflow_set_result",
        "training",
        "testing",
        "analysis",
        "assessment",
        "prep",
        "fit",
        "last_fit",
    ),
    *("fit_resamples", "tune_grid", "tune_bayes", "tune_race_anova", "finalize_workflow", "finalize_model"),
    *("add_model", "add_recipe", "update_model", "update_recipe", "workflow_map"),
)
_UNSAVED_ARGUMENTS = ("recipe", "spec", "model", "preprocessor", "resamples", "split")


@attrs.define
class SavedObjects:
    # What the script saved, by the R code of the path.
    files: dict[str, dict[str, Value]] = attrs.Factory(dict)
    workspace: str = ""  # the variable that holds what load() found in other files
    loaded: set[str] = attrs.Factory(set)  # the names that were looked for there


def _note_saved(file: Node, objects: dict[str, Value], scope: Scope) -> None:
    scope.state(SavedObjects).files[deparse(file)] = objects
    scope.differs(
        "what is saved goes into a folder beside the file, in formats that R cannot read (Ported code)."
    )


@rule("saveRDS", "object file ascii version compress")
@rule("write_rds", "x file compress path")
def _write_rds(args: Arguments, scope: Scope) -> Value:
    value, file = scope.value(args.get("object") or args["x"]), args.get("path") or args["file"]
    _note_saved(file, {"": value}, scope)
    return Value(f"write_rds({value.code}, {scope.code(file)})", Kind.NOTHING)


@rule("readRDS read_rds", "file path")
def _read_rds(args: Arguments, scope: Scope) -> Value:
    file = args.get("path") or args["file"]
    code = f"read_rds({scope.code(file)})"
    if saved := scope.state(SavedObjects).files.get(deparse(file), {}).get(""):
        return saved.with_code(code)
    scope.reads_files = True
    return Value(code, Kind.FRAME, detail=_FROM_FILE)


def _first(arguments: Sequence[Argument]) -> Node | None:
    return next((each.value for each in arguments if each.name in (None, "x", "object")), None)


def _comes_from_file(node: Node | None, scope: Scope) -> bool:
    if not isinstance(node, RName):
        return call_name(node) in ("readRDS", "read_rds") and scope.value(node).detail == _FROM_FILE
    saved, variable = scope.state(SavedObjects), scope.variables.get(node.name)
    if variable is None:
        return bool(saved.workspace)
    return variable.detail == _FROM_FILE or (node.name in saved.loaded and variable == Value(variable.code))


def _not_in_files(node: Node | None) -> Untranslatable:
    return Untranslatable(
        f"`{deparse(node)}` is read from a file, from which only frames, fits and tuning scores can come. "
        "Run the code that made it"
    )


def refuse_if_from_file(parameter: str, node: Node, scope: Scope) -> None:
    """For an argument of tidymodels that is a recipe, a model or a split, none of which has a file format."""
    if parameter in _UNSAVED_ARGUMENTS and _comes_from_file(node, scope):
        raise _not_in_files(node)


def _is_from_file(call: RCall, scope: Scope) -> bool:
    return _comes_from_file(_first(call.arguments), scope)


@rule(" ".join(_FOR_FITS + _FOR_SCORES + _FOR_OTHERS), when=_is_from_file)
def _use_saved_object(args: Arguments, scope: Scope) -> Value:
    first = _first(args.dots)
    name = deparse(first)
    if args.function in _FOR_OTHERS:
        raise _not_in_files(first)
    if args.function in _FOR_FITS:
        scope.differs(f"`{name}` can be read only if ported code saved it (Ported code).")
    known = Value(scope.code(first), Kind.OBJECT, detail=ti.TuneResults)
    if isinstance(first, RName) and first.name in scope.variables:  # it is not a frame after all
        scope.variables[first.name] = Value(known.code)
        scope.state(SavedObjects).loaded.add(first.name)
    with scope.standing_in(known if args.function in _FOR_SCORES else Value(known.code)) as saved:
        arguments = (attrs.evolve(each, value=saved) if each.value is first else each for each in args.dots)
        return scope.value(RCall(RName(args.function), tuple(arguments)))


@rule("file.exists", "file")
def _exists(args: Arguments, scope: Scope) -> Value:
    return Value(
        f"file_exists({as_scalar(scope.value(args['file']))})", Kind.SCALAR, "logical", never_na=True
    )


@rule("save", "... file compress version")
def _save(args: Arguments, scope: Scope) -> Value:
    if not all(names := [name_of(node) for node in args.unnamed]):
        raise Untranslatable("save() needs the names of variables")
    objects = {str(name): scope.value(RName(str(name))) for name in names}
    _note_saved(args["file"], objects, scope)
    codes = mapping({name: value.code for name, value in objects.items()})
    return Value(f"save_objects({codes}, {scope.code(args['file'])})", Kind.NOTHING)


def _load(call: RCall, scope: Scope) -> list[str]:
    file, saved = match("load", call.arguments, ["file", "verbose"])["file"], scope.state(SavedObjects)
    code = f"load_objects({scope.code(file)})"
    if objects := saved.files.get(deparse(file)):
        found = scope.fresh_name("saved", "objects")
        return [
            f"{found} = {code}",
            *(f"{scope.bind(n, value)} = {found}[{n!r}]" for n, value in objects.items()),
        ]
    if any(each.kind is not Kind.FUNCTION for each in scope.variables.values()):
        scope.differs("load() does not replace the variables that the script has already made (Ported code).")
    sign = "|=" if saved.workspace else "="
    saved.workspace, scope.reads_files = scope.fresh_name("loaded", "workspace"), True
    return [f"{saved.workspace} {sign} {code}"]


STATEMENT_RULES["load"] = _load


@rule("save.image", "file")
def _save_image(args: Arguments, scope: Scope) -> Value:
    if "load" in scope.mentioned:
        raise Untranslatable("save.image() has no translation. Name the variables in save()")
    scope.shows_less("save.image() is left out. To keep variables for another script, name them in save().")
    return Value("", Kind.NOTHING)
