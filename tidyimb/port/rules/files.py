"""Reading and writing files."""

from tidyimb.port.arguments import Given, rule
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value, frame, joined, keywords

_OPTIONS = {"col_names": "col_names", "header": "col_names", "na": "null_values", "na.strings": "null_values"}
_OPTIONS |= {"skip": "skip", "n_max": "n_max", "sheet": "sheet", "sep": "separator", "delim": "separator"}
_TEXT_READERS = "read_csv read_csv2 read_tsv read_delim read.csv vroom"
_READERS = f"{_TEXT_READERS} read_excel read_xlsx readRDS read_rds read_parquet"


@rule(_READERS, f"file ... {' '.join(_OPTIONS)} show_col_types stringsAsFactors")
def _read(given: Given, scope: Scope) -> Value:
    path = scope.value(given["file"])
    if given.unnamed or "://" in str(path.literal):
        raise Untranslatable("only a local file can be read, with named options. Download it first")
    options = {python: scope.code(given[name]) for name, python in _OPTIONS.items() if name in given}
    if given.function in _TEXT_READERS.split():
        options.setdefault("null_values", "'NA'")  # to R, "N/A" and "NULL" are text
    scope.reads_files = True
    code = f"ti.read_data({joined([path.code], keywords(options))})"
    if given.function in ("readRDS", "read_rds"):  # in R, row names are no column
        code += ".drop('row_names', strict=False)"
    if given.function == "read.csv":
        scope.differs(
            "read.csv() gives a tibble, with names as in the file, dates parsed and empty text missing (Ported code)."
        )
    if scope.literal(given.get("stringsAsFactors")):
        rows, scope.converts_unnamed = scope.rows, True
        code += f".pipe(lambda {rows}: {rows}.with_columns(map(as_factor, {rows}.select(cs.string()))))"
    return frame(code)


@rule("here file.path")
def _path(given: Given, scope: Scope) -> Value:
    return Value(f"'/'.join([{joined(map(scope.code, given.unnamed))}])", Kind.SCALAR, "text")


@rule("write_csv vroom_write", "x file delim")
def _write(given: Given, scope: Scope) -> Value:
    separator = scope.literal(given.get("delim"), "," if given.function == "write_csv" else "\t")
    options = f"{scope.code(given['file'])}, null_value='NA'"
    if separator != ",":
        options += f", separator={separator!r}"
    return Value(f"{scope.data(given['x']).code}.write_csv({options})", Kind.NOTHING)
