"""Reading and writing files."""

from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value, commas, frame, keywords

_OPTIONS = {"col_names": "col_names", "header": "col_names", "na": "null_values", "na.strings": "null_values"}
_OPTIONS |= {"skip": "skip", "n_max": "n_max", "sheet": "sheet", "sep": "separator", "delim": "separator"}
_TEXT_READERS = "read_csv read_csv2 read_tsv read_delim read.csv vroom"
_READERS = f"{_TEXT_READERS} read_excel read_xlsx readRDS read_rds read_parquet"


@rule(_READERS, f"file ... {' '.join(_OPTIONS)} show_col_types stringsAsFactors")
def _read_file(args: Arguments, scope: Scope) -> Value:
    path = scope.value(args["file"])
    if args.unnamed or "://" in str(path.literal):
        raise Untranslatable("only a local file can be read, with named options. Download it first")
    options = {python: scope.code(args[name]) for name, python in _OPTIONS.items() if name in args}
    if args.function in _TEXT_READERS.split():
        options.setdefault("null_values", "'NA'")  # to R, "N/A" and "NULL" are text
    scope.reads_files = True
    code = f"ti.read_data({commas([path.code], keywords(options))})"
    if args.function in ("readRDS", "read_rds"):  # in R, row names are no column
        code += ".drop('row_names', strict=False)"
    if args.function == "read.csv":
        scope.differs(
            "read.csv() gives a tibble, with names as in the file, dates parsed and empty text missing (Ported code)."
        )
    if scope.literal(args.get("stringsAsFactors")):
        rows, scope.converts_unnamed = scope.frame_name, True
        code += f".pipe(lambda {rows}: {rows}.with_columns(map(as_factor, {rows}.select(cs.string()))))"
    return frame(code)


@rule("here file.path")
def _path(args: Arguments, scope: Scope) -> Value:
    return Value(f"'/'.join([{commas(map(scope.code, args.unnamed))}])", Kind.SCALAR, "text")


@rule("write_csv vroom_write", "x file delim")
def _write_file(args: Arguments, scope: Scope) -> Value:
    separator = scope.literal(args.get("delim"), "," if args.function == "write_csv" else "\t")
    options = f"{scope.code(args['file'])}, null_value='NA'"
    if separator != ",":
        options += f", separator={separator!r}"
    return Value(f"{scope.data(args['x']).code}.write_csv({options})", Kind.NOTHING)
