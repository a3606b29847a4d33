"""Finding and replacing patterns."""

import attrs

from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.r.tree import Argument, Node, RCall, RConstant, RName, call_name, make_call
from tidyimb.port.rules.strings.editing import piece, text_method
from tidyimb.port.rules.strings.patterns import Dialect, note_alternatives, pattern_code, replacement_code
from tidyimb.port.scope import Scope
from tidyimb.port.values import Untranslatable, Value


def _replacing(method: str, pattern: str, replacement: str) -> str:
    if "$" in replacement:  # Polars takes the replacement literally if the pattern is a plain word
        pattern = (
            f"'(?:' + {pattern} + ')'" if pattern[0] not in "'\"" else repr(f"(?:{Value(pattern).literal})")
        )
    return f".str.{method}({pattern}, {replacement})"


@rule("str_replace str_replace_all", "string pattern replacement")
@rule("str_remove str_remove_all", "string pattern")
def _replace(args: Arguments, scope: Scope) -> Value:
    method, node = "replace" + "_all" * args.function.endswith("all"), args["pattern"]
    pairs: list[tuple[Node, Node]]
    if isinstance(node, RCall) and node.name == "c" and args.function == "str_replace_all":
        if not all(each.name for each in node.arguments):
            raise Untranslatable("only one pattern at a time is translated")
        pairs = [(RConstant(each.name), each.value) for each in node.arguments if each.value]
    else:
        pairs = [(node, RConstant("") if "remove" in args.function else args["replacement"])]
    steps = "".join(
        _replacing(
            method, pattern_code(old, "icu", scope), replacement_code(new, scope, call_name(old) == "fixed")
        )
        for old, new in pairs
    )
    return text_method(args["string"], steps, "text", scope)


def _base_pattern(args: Arguments, scope: Scope) -> tuple[str, Dialect]:
    is_fixed, is_perl, ignores_case = (
        scope.literal(args.get(name)) for name in ("fixed", "perl", "ignore.case")
    )
    dialect: Dialect = "fixed" if is_fixed else "perl" if is_perl else "posix"
    return pattern_code(args["pattern"], dialect, scope, ignores_case and not is_fixed), dialect


@rule("sub gsub", "pattern replacement x ignore.case perl fixed")
def _substitute(args: Arguments, scope: Scope) -> Value:
    pattern, dialect = _base_pattern(args, scope)
    if dialect == "posix":
        note_alternatives(args["pattern"], scope)
    replacement = replacement_code(args["replacement"], scope, dialect == "fixed")
    step = _replacing("replace_all" if args.function == "gsub" else "replace", pattern, replacement)
    return text_method(args["x"], step, "text", scope)


@rule("grepl", "pattern x ignore.case perl fixed")
def _has_pattern(args: Arguments, scope: Scope) -> Value:
    step = f".str.contains({_base_pattern(args, scope)[0]}).fill_null(False)"
    return attrs.evolve(text_method(args["x"], step, "logical", scope), never_na=True)


@rule("grep", "pattern x ignore.case perl value fixed")
def _find_pattern(args: Arguments, scope: Scope) -> Value:
    options = (Argument(node, name) for name, node in args.named.items() if name != "value")
    places = make_call("which", RCall(RName("grepl"), tuple(options)))
    if not scope.literal(args.get("value")):
        return scope.value(places)
    if scope.may_use_rng(scope.value(args["x"])):
        raise Untranslatable("grep() would run a function twice. Assign its result first")
    return scope.value(make_call("[", make_call("as.character", args["x"]), places))


@rule("str_split_i", "string pattern i")
def _split(args: Arguments, scope: Scope) -> Value:
    step = f".str.split({pattern_code(args['pattern'], 'icu', scope)}, literal=False)"
    return text_method(args["string"], step + piece(args["i"], scope), "text", scope)


@rule("str_detect", "string pattern negate")
def _detect(args: Arguments, scope: Scope) -> Value:
    step = f".str.contains({pattern_code(args['pattern'], 'icu', scope)})"
    step += ".not_()" * bool(scope.literal(args.get("negate")))
    return text_method(args["string"], step, "logical", scope)


@rule("str_extract", "string pattern group")
def _extract(args: Arguments, scope: Scope) -> Value:
    if not isinstance(group := scope.literal(args.get("group"), 0), int):
        raise Untranslatable("`group` must be a whole number")
    step = f".str.extract({pattern_code(args['pattern'], 'icu', scope)}, {group})"
    return text_method(args["string"], step, "text", scope)


@rule("str_count", "string pattern")
def _count(args: Arguments, scope: Scope) -> Value:
    step = f".str.count_matches({pattern_code(args['pattern'], 'icu', scope)}).cast(int)"
    return attrs.evolve(text_method(args["string"], step, "number", scope), is_integer=True)


@rule("str_starts str_ends", "string pattern negate")
def _anchored_pattern(args: Arguments, scope: Scope) -> Value:
    if not isinstance(pattern := Value(pattern_code(args["pattern"], "icu", scope)).literal, str):
        raise Untranslatable(f"{args.function}() needs its pattern written out")
    pattern = f"(?:{pattern})" if "|" in pattern else pattern
    step = f".str.contains({'^' + pattern if args.function == 'str_starts' else pattern + '$'!r})"
    return text_method(
        args["string"], step + ".not_()" * bool(scope.literal(args.get("negate"))), "logical", scope
    )


@rule("startsWith", "x prefix")
@rule("endsWith", "x suffix")
def _prefix_or_suffix(args: Arguments, scope: Scope) -> Value:
    method, end = ("starts_with", "prefix") if args.function == "startsWith" else ("ends_with", "suffix")
    return text_method(args["x"], f".str.{method}({scope.code(args[end])})", "logical", scope)
