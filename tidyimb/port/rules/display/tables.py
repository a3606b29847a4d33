"""Tables for display. The table is kept, and its styling is dropped."""

from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.marks import leave_out
from tidyimb.port.r.tree import RName
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value, commas, keywords
from tidyimb.port.vectors import as_scalar

_OPTIONS = {"digits": "digits", "col.names": "col_names", "colnames": "col_names", "caption": "caption"}
_STYLING = """
    kable_styling kable_paper kable_classic kable_classic_2 kable_minimal kable_material kable_material_dark
    scroll_box row_spec column_spec collapse_rows landscape tab_style tab_options data_color cols_align cols_width
    opt_stylize opt_row_striping opt_table_font opt_interactive opt_align_table_header gt_theme_538 gt_theme_espn
    gt_theme_nytimes gt_color_rows formatStyle autofit theme_vanilla theme_booktabs theme_zebra
"""
_WORDING = """
    add_header_above pack_rows group_rows footnote add_footnote tab_header tab_spanner tab_footnote tab_source_note
    tab_caption cols_label cols_hide fmt_number fmt_percent fmt_currency fmt_integer fmt_scientific fmt_markdown
    sub_missing formatRound formatSignif formatPercentage formatCurrency set_caption colformat_double
"""


@rule("kable kbl", "x format digits row.names col.names align caption ...")
@rule("gt datatable pander flextable reactable paged_table formattable", "x ... data caption colnames")
def _kable(args: Arguments, scope: Scope) -> Value:
    table = scope.value(args.get("data") or args["x"])
    if table.kind not in (Kind.FRAME, Kind.TABLE, Kind.SERIES, Kind.UNKNOWN):
        raise Untranslatable(f"{args.function}() is not translated for {table.kind.value}")
    options = {}
    for name, node in args.named.items():
        if name in _OPTIONS and node != RName("NA"):
            try:
                options[_OPTIONS[name]] = scope.code(node)
            except Untranslatable as error:
                leave_out(f"`{name}` of {args.function}(), since {error}", scope, node)
    is_frame = table.kind is Kind.FRAME
    code = f"{table.code}.pipe({commas(['kable'], keywords(options))})"
    return Value(code if is_frame else f"kable({commas([table.code], keywords(options))})", Kind.TABLE)


@rule(_STYLING + _WORDING, "kable_input ...")
def _styling(args: Arguments, scope: Scope) -> Value:
    if args.function in _WORDING.split():
        leave_out(f"{args.function}()", scope)
    return scope.value(args["kable_input"])


@rule("include_graphics", "path ...")
def _picture(args: Arguments, scope: Scope) -> Value:
    return Value(f"include_graphics({as_scalar(scope.value(args['path']))})", Kind.TABLE)
