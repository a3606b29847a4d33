"""Reading and writing tables, and paths."""

from tidyimb.port.arguments import Arguments, match, rule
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
from tidyimb.port.values import Kind, Untranslatable, Value, commas, frame, keywords
from tidyimb.port.vectors import as_list

_NO_EFFECT = "show_col_types progress lazy num_threads guess_max fill encoding as_tibble"
_READR = "col_names col_types ... na quote comment trim_ws skip n_max locale col_select"
_BASE = "row.names col.names na.strings colClasses nrows skip check.names strip.white comment.char stringsAsFactors"
_BASE += " as.is fileEncoding"
_TIDY_TUESDAY = "https://raw.githubusercontent.com/rfordatascience/tidytuesday/main"
_RENAMED = {"colClasses": "col_classes", "stringsAsFactors": "strings_as_factors", "fileEncoding": "encoding"}
_DEFAULTS: dict[str, dict[str, object]] = {
    "read_csv2": {"delim": ";", "decimal": ","},
    "read_tsv": {"delim": "\t"},
    "read_table": {"delim": "", "na": "NA"},
    "read_delim": {"delim": None, "trim_ws": False},
    "vroom": {"delim": None},
    "read.table": {"quote": "\"'", "comment_char": "#"},
    "read.csv": {"header": True, "sep": ","},
    "read.csv2": {"header": True, "sep": ";", "dec": ","},
    "read.delim": {"header": True, "sep": "\t"},
    "fread": {"header": True, "sep": None, "check_names": False, "strip_white": True},
}
# The letters of `runtime.read_csv`, which are readr's and "F" for a factor with sorted levels.
_COLLECTORS = {"character": "c", "double": "d", "integer": "i", "logical": "l", "number": "n", "factor": "f"}
_COLLECTORS |= {"date": "D", "datetime": "T", "time": "t", "skip": "_", "guess": "?"}
_CLASSES = {"character": "c", "numeric": "d", "double": "d", "integer": "i", "logical": "l", "factor": "F"}
_CLASSES |= {"Date": "D", "NULL": "_", "NA": "?"}


def _read(reader: str, args: Arguments, scope: Scope, special: dict[str, object]) -> Value:
    """`special` holds the options that are already translated, as values."""
    if args.unnamed:
        raise Untranslatable(f"{args.function}() is translated only with its options named")
    options = {name: repr(value) for name, value in (_DEFAULTS.get(args.function, {}) | special).items()}
    handled = {
        "file",
        "path",
        "input",
        "col_types",
        "colClasses",
        "locale",
        "col_select",
        "as.is",
        *_NO_EFFECT.split(),
    }
    for name, node in args.named.items():
        if name not in handled and node != RConstant(None):
            value = scope.value(node)
            code = as_list(value) if value.kind is Kind.SERIES else value.code
            options[_RENAMED.get(name, name.replace(".", "_"))] = code
    scope.reads_files = True
    file = scope.value(args.get("path") or args.get("input") or args["file"])
    if "\n" in str(file.literal):
        raise Untranslatable("the table is written in the code, and not in a file")
    return frame(f"{reader}({commas([file.code], keywords(options))})")


@rule("read_csv read_csv2 read_tsv read_table", f"file {_READR} {_NO_EFFECT}")
@rule("read_delim vroom", f"file delim ... {_READR.replace('...', '')} escape_double {_NO_EFFECT}")
def _readr(args: Arguments, scope: Scope) -> Value:
    special: dict[str, object] = {}
    if "escape_double" in args:  # RStudio's import dialog writes it
        scope.differs("two quotes in a row are read as one, whatever `escape_double` says (Ported code).")
        args.named.pop("escape_double")
    if (node := args.get("col_types")) and (types := _column_types(node, scope)):
        special["col_types"] = types
    if "locale" in args:
        special |= _locale(args["locale"], scope)
    if "col_select" in args:
        rest = [Argument(node, name) for name, node in args.named.items() if name != "col_select"]
        return scope.value(make_call("select", RCall(RName(args.function), tuple(rest)), args["col_select"]))
    return _read("read_csv", args, scope, special)


def _locale(node: Node, scope: Scope) -> dict[str, object]:
    if not isinstance(node, RCall) or node.name != "locale":
        raise Untranslatable("`locale` must be a call to locale()")
    given = match("locale", node.arguments, ["...", "encoding", "decimal_mark"])
    if given.unnamed:
        raise Untranslatable("locale() is translated only for `encoding` and `decimal_mark`")
    return {name.removesuffix("_mark"): scope.literal(value) for name, value in given.named.items()}


def _column_types(node: Node, scope: Scope) -> object:
    if not isinstance(node, RCall) or node.name not in ("cols", "cols_only", "list", "c"):
        if node == RConstant(None):
            return None
        if not set(letters := str(scope.literal(node))) <= {*_COLLECTORS.values(), "-"}:
            raise Untranslatable(f"`col_types` cannot be {letters!r}")
        return letters
    types = [(each.name, _column_type(each.value, scope)) for each in node.arguments if each.value]
    if types and not any(name for name, _ in types):
        return [kind for _, kind in types]
    if not all(name for name, _ in types):
        raise Untranslatable("only some of the column types have names")
    for name, kind in types:
        if name and (isinstance(kind, list) or kind == "f"):
            scope.factors.add(name)
    return dict(types + [(".default", "_")] * (node.name == "cols_only"))


def _column_type(node: Node, scope: Scope) -> object:
    if isinstance(node, RConstant) and node.value in _COLLECTORS.values():
        return node.value
    kind = call_name(node).removeprefix("col_")
    if (
        isinstance(node, RCall)
        and kind == "factor"
        and len(node.operands) == 1
        and node.operands != [RConstant(None)]
    ):
        levels = scope.literal(match(node.name, node.arguments, ["levels"])["levels"])
        return [str(level) for level in (levels if isinstance(levels, list) else [levels])]
    if kind not in _COLLECTORS or set(operands(node, call_name(node))) - {RConstant(""), RConstant(None)}:
        raise Untranslatable(f"the column type `{deparse(node)[:40]}` has no translation")
    return _COLLECTORS[kind]


@rule("read.csv read.csv2 read.delim read.table", f"file header sep quote dec ... {_BASE} {_NO_EFFECT}")
@rule("fread", "input ... file sep header dec na.strings nrows skip stringsAsFactors col.names data.table")
def _base_reader(args: Arguments, scope: Scope) -> Value:
    special: dict[str, object] = {}
    if "colClasses" in args:
        special["col_classes"] = _column_classes(args["colClasses"])
    if "as.is" in args:
        if not isinstance(as_is := scope.literal(args["as.is"]), bool):
            raise Untranslatable("`as.is` is translated only as TRUE or FALSE")
        special["strings_as_factors"] = not as_is
    if (
        scope.literal(args.get("stringsAsFactors"))
        or special.get("strings_as_factors")
        or "colClasses" in args
    ):
        scope.converts_unnamed = True
    if args.function == "fread":
        args.named.pop("data.table", None)
        scope.differs("fread() takes the first line as the header, and leaves dates as text (Ported code).")
    return _read("read_table", args, scope, special)


def _column_classes(node: Node) -> object:
    items = node.arguments if isinstance(node, RCall) and node.name == "c" else (Argument(node),)
    if not all(name_of(each.value) in _CLASSES for each in items):
        raise Untranslatable(f"`colClasses` is translated only for {', '.join(_CLASSES)}, written out")
    kinds = [_CLASSES[str(name_of(each.value))] for each in items]
    if all(each.name for each in items):
        return {each.name: kind for each, kind in zip(items, kinds, strict=True)}
    return kinds if kinds[1:] else {".default": kinds[0]}


@rule("read_excel read_xlsx read_xls read_ods", f"path sheet ... col_names na skip n_max {_NO_EFFECT}")
def _spreadsheet(args: Arguments, scope: Scope) -> Value:
    return _read("read_excel", args, scope, {})


@rule("read_parquet", "file")
@rule("read_dta read_sav read_sas read_stata read_spss", "file")
def _typed_file(args: Arguments, scope: Scope) -> Value:
    if args.function != "read_parquet":
        scope.differs(f"{args.function}() reads labelled values as ti.read_data does (Ported code).")
    file, scope.reads_files = scope.value(args["file"]), True
    return frame(f"ti.read_data({f'download({file.code})' if '://' in file.code else file.code})")


@rule("url gzcon gzfile file", "description open ... method")
def _connection(args: Arguments, scope: Scope) -> Value:
    """The readers open a path or a URL themselves."""
    if "open" in args and not str(scope.literal(args["open"])).startswith("r"):
        raise Untranslatable("a connection is translated only for reading")
    return scope.value(args["description"])


@rule("download.file", "url destfile method quiet mode")
def _download(args: Arguments, scope: Scope) -> Value:
    return Value(f"download({scope.code(args['url'])}, {scope.code(args['destfile'])})", Kind.NOTHING)


@rule("here file.path")
def _path(args: Arguments, scope: Scope) -> Value:
    parts = commas(map(scope.code, args.unnamed))
    code = f"here({parts})" if args.function == "here" else f"'/'.join([{parts}])"
    return Value(code, Kind.SCALAR, "text", never_na=True)


@rule("write_csv write_tsv vroom_write", "x file ... delim na path")
@rule("write.csv", "x file ... row.names na")
def _write_file(args: Arguments, scope: Scope) -> Value:
    if args.unnamed:
        raise Untranslatable(f"{args.function}() is translated only with its options named")
    rows = scope.data(args["x"]).code
    if args.function == "write.csv" and scope.literal(args.get("row.names"), True):
        scope.differs("write.csv() numbers the rows from 1, whatever their names were (Ported code).")
        rows += ".with_row_index('', offset=1)"
    separator = scope.literal(args.get("delim"), "," if args.function.endswith("csv") else "\t")
    options = (
        f"{scope.code(args.get('path') or args['file'])}, null_value={scope.literal(args.get('na'), 'NA')!r}"
    )
    if separator != ",":
        options += f", separator={separator!r}"
    return Value(f"{rows}.write_csv({options})", Kind.NOTHING)


@rule("tt_load", "x week")
def _tidy_tuesday(args: Arguments, scope: Scope) -> Value:
    scope.reads_files = True
    when = commas(scope.code(args[name]) for name in ("x", "week") if name in args)
    return Value(f"tt_load({when}, repository={_TIDY_TUESDAY!r})", Kind.DICT, detail=frame(""))
