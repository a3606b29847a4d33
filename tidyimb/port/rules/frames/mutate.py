"""mutate and transmute."""

import itertools
from collections.abc import Sequence

import attrs

from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.conversions import Converted, split_conversions
from tidyimb.port.list_columns import note_list_column
from tidyimb.port.r.tree import Node, RCall, RConstant, RName, all_names, call_name, deparse
from tidyimb.port.rules.frames.across import across_step
from tidyimb.port.rules.frames.groups import ROWWISE, groups_of, key_columns, over
from tidyimb.port.rules.frames.quoting import computed_name, with_plain_assignments
from tidyimb.port.rules.vectors.factors import FACTORS, element_type
from tidyimb.port.scope import DataMask, Scope
from tidyimb.port.selection import choice_code
from tidyimb.port.values import Kind, Untranslatable, Value, column_code, commas, frame, keywords, quoted
from tidyimb.port.vectors import as_expr, operand, series_code, vectorised

Items = Sequence[tuple[str | None, Node]]
# With these, code can read a column without naming it.
_INDIRECT = {"across", "pick", "c_across", "if_any", "if_all", ".data", "sym", "as.name", "as.symbol", ":="}


@rule("mutate", ".data ... .by .keep .before .after")
def _mutate(args: Arguments, scope: Scope) -> Value:
    data, keep = scope.data(args[".data"]), scope.literal(args.get(".keep"), "all")
    if keep not in ("all", "none"):
        raise Untranslatable("mutate() is translated with `.keep` as 'all' or 'none'")
    groups = groups_of(data, args, scope)
    known = scope.columns.union(*(all_names(node) for _, node in args.items))
    result = add_columns(data, args.items, groups, scope)
    if keep == "none":
        names = [*key_columns(frame("", groups)), *_names_made(args.items)]
        result = frame(f"{result.code}.select(cs.all() & cs.by_name({quoted(names)}))")
    if ".before" in args or ".after" in args:
        if known & set(_names_made(args.items)):
            scope.differs("mutate() also moves a column that it replaces, which R leaves in its place.")
        with scope.masked(mask := DataMask()):
            result = frame(scope.verb(result, relocation(repr(_names_made(args.items)), args, scope), mask))
    return frame(result.code, data.groups)


@rule("transmute", ".data ...")
def _transmute(args: Arguments, scope: Scope) -> Value:
    data, names = scope.data(args[".data"]), _names_made(args.items)
    names = [*(name for name in data.groups if name not in (*names, *ROWWISE)), *names]
    return frame(
        f"{add_columns(data, args.items, data.groups, scope).code}.select({quoted(names)})", data.groups
    )


def _is_column_in_verb(call: RCall, scope: Scope) -> bool:
    return bool(
        scope.mask and scope.mask.has_frame and all(isinstance(each, RName) for each in call.operands)
    )


@rule("as.factor", "x", when=_is_column_in_verb)
def _as_factor(args: Arguments, scope: Scope) -> Value:
    """The column may be a factor already, and then keeps its unused levels, which factor() would drop."""
    return Value(f"to_factor({series_code(scope.value(args['x']), scope)})", Kind.SERIES)


def _names_made(items: Items) -> list[str]:
    if any(call_name(node) in ("across", ":=") and not name for name, node in items):
        raise Untranslatable("the names of the new columns must be written out here")
    return list(dict.fromkeys(name or _default_name(node) for name, node in items))


def _default_name(node: Node) -> str:
    return deparse(node) if isinstance(node, RCall) else deparse(node).strip("`")


def relocation(columns: str, args: Arguments, scope: Scope) -> str:
    """The step that moves columns, as `.before` or `.after` says."""
    place = {name[1:]: choice_code([args[name]], scope) for name in (".before", ".after") if name in args}
    return f".pipe(relocate, {commas([columns], keywords(place))})"


def add_columns(data: Value, items: Items, groups: tuple[str, ...], scope: Scope) -> Value:
    """R makes columns one after another and Polars all at once, so a column that needs a new one starts a new call."""
    writer = _ColumnWriter(frame(data.code), groups, scope)
    for name, node in with_plain_assignments(list(items)):
        writer.add(name, node)
    writer.finish()
    return writer.data


@attrs.define
class _ColumnWriter:
    """Gathers independent columns into one `with_columns`, which is followed by their conversions."""

    data: Value
    groups: tuple[str, ...]
    scope: Scope
    _expressions: dict[str, str] = attrs.Factory(dict)
    _conversions: list[tuple[str, str]] = attrs.Factory(list)  # a column, and a function with its options
    _mask: DataMask = attrs.Factory(DataMask)
    _checked: set[str] = attrs.Factory(set)  # variables that are known not to be columns
    _is_changed: bool = False

    def add(self, given_name: str | None, node: Node) -> None:
        name, scope = given_name or _default_name(node), self.scope
        pending = {*self._expressions, *(column for column, _ in self._conversions)}
        if ({name} | all_names(node)) & (pending | _INDIRECT) or node == RConstant(None):
            self.finish()
        mask = DataMask(is_rowwise=self.groups == ROWWISE, is_changed=self._is_changed)
        with scope.masked(mask):
            if node == RConstant(None):
                self._write(f".drop({name!r}, strict=False)", mask)
            elif isinstance(node, RCall) and node.name == "across" and not given_name:
                self._write(across_step(node, self.groups, scope), mask)
            elif call_name(node) == ":=":
                label, source = computed_name(node, scope)
                value = vectorised(scope.value(source))
                scope.converts_unnamed |= element_type(source, value) == "text"
                self._write(
                    f".with_columns(({as_expr(value)}{over(self.groups, mask)}).alias({label}))", mask
                )
            else:
                self._add_column(name, node, mask)

    def _add_column(self, name: str, node: Node, mask: DataMask) -> None:
        scope = self.scope
        if (value := scope.value(node)).kind is Kind.LIST and call_name(node) != "list":
            note_list_column(name, value.detail, scope)
            self._expressions[name] = f"list_column({value.code})"
            self._mask.include(mask)
            return
        value = vectorised(value)
        scope.note_column(name, element_type(node, value))
        (scope.factors.add if call_name(node) in FACTORS else scope.factors.discard)(name)
        if call_name(node) == "frequency_weights":
            scope.frequencies.add(name)
        if within := over(self.groups, mask):
            self._expressions[name] = as_expr(value) + within
        elif value.kind is not Kind.SERIES:
            self._expressions[name] = operand(value)
        elif split := self._conversions_in(value, mask):
            mask.uses_frame = False
            if split.source != column_code(name):
                self._expressions[name] = split.source
            self._conversions += [(name, step) for step in split.steps]
        else:
            self._expressions[name] = value.code
        self._mask.include(mask)

    def _conversions_in(self, value: Value, mask: DataMask) -> Converted | None:
        """They run after the other columns, so they must not draw random numbers."""
        if not mask.uses_frame or self.scope.may_use_rng(value):
            return None
        return split_conversions(value.code, self.scope.frame_name)

    def finish(self) -> None:
        if self._expressions:
            self._write(f".with_columns({commas(keywords(self._expressions))})", self._mask)
            self._mask = DataMask()
        for step, alike in itertools.groupby(self._conversions, lambda each: each[1]):
            names = [name for name, _ in alike]
            self._write(f".pipe(convert, {names if names[1:] else repr(names[0])}, {step})", self._mask)
        self._expressions, self._conversions, self._mask = {}, [], DataMask()

    def _write(self, step: str, mask: DataMask) -> None:
        mask.variables -= self._checked
        self._checked |= mask.variables
        self.data, self._is_changed = frame(self.scope.verb(self.data, step, mask)), True
