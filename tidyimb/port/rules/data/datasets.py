"""The data sets of R's packages, and other names that a script reads and never makes."""

import re

import attrs

from tidyimb.datasets.r_packages import ARCHIVE, FACTOR_TYPES, ISLP, Facts, all_data_sets
from tidyimb.port.arguments import STATEMENT_RULES, Arguments, match, rule
from tidyimb.port.r.tree import Node, RCall, RName, Span, call_name, name_of, operands, walk
from tidyimb.port.rules.data.saving import SavedObjects
from tidyimb.port.rules.vectors.ordered import OrderedFactors
from tidyimb.port.scope import Scope
from tidyimb.port.values import Element, Kind, Untranslatable, Value, frame

_BUNDLED = ("credit_data", "lending_club", "hpc_data", "two_class_dat")  # from modeldata
_ATTACHED_WITH = {
    "tidyverse": ["ggplot2", "tidyr", "dplyr", "forcats"],
    "tidymodels": ["dplyr", "ggplot2", "infer", "modeldata", "tidyr"],
    "openintro": ["cherryblossom", "usdata"],
    "mosaic": ["dplyr", "ggplot2", "mosaicData"],
    "car": ["carData"],
    "rpart.plot": ["rpart"],
    **{name: ["ggplot2"] for name in ("caret", "GGally", "plotly", "ggformula", "ggrepel", "ggforce")},
    **{name: ["dplyr"] for name in ("recipes", "themis", "textrecipes", "embed")},
    "klaR": ["MASS"],
    "censored": ["survival"],
    "mgcv": ["nlme"],
}
_TAKE_FRAMES = (
    *("select", "filter", "mutate", "rename", "count", "group_by", "as_tibble", "glimpse", "skim", "head"),
    *("drop_na", "na.omit", "clean_names", "setNames", "initial_split"),
)
_REPOSITORIES = {"dsbox": "tidyverse/dsbox"}  # the others are in the mirror of CRAN
_ELEMENTS: dict[str, Element] = {"double": "number", "integer": "number", "logical": "logical"}
_ELEMENTS |= dict.fromkeys(("character", *FACTOR_TYPES), "text")


@attrs.frozen
class DataSet:
    name: str
    package: str

    @property
    def ordered(self) -> list[str]:
        return [column for column, kind in self.types.items() if kind == "ordered"]

    @property
    def facts(self) -> Facts:
        """Nothing is known of the columns if the package is not listed, or they are very many."""
        return all_data_sets().get(self.package, {}).get(self.name) or {"types": {}, "source": ARCHIVE}

    @property
    def types(self) -> dict[str, str]:
        return self.facts["types"]

    def code(self, *options: str) -> str:
        if self.facts.get("source") == ARCHIVE:
            repository = _REPOSITORIES.get(self.package, f"cran/{self.package}")
            address = f"https://github.com/{repository}/archive/HEAD.tar.gz"
            return f"package_data({', '.join([repr(self.name), repr(address), *options])})"
        if self.package == "modeldata" and self.name in _BUNDLED and not options:
            return f"ti.datasets.{self.name}()"
        return f"ti.datasets.from_r({', '.join([repr(self.name), repr(self.package), *options])})"

    def value(self, scope: Scope) -> Value:
        for column, kind in self.types.items():
            scope.note_column(column, _ELEMENTS.get(kind))
        scope.factors.update(column for column, kind in self.types.items() if kind in FACTOR_TYPES)
        scope.state(OrderedFactors).note_data(self.ordered)
        if not self.types:
            scope.differs(f"any ordered factors of `{self.name}` are treated as unordered (Ported code).")
        if self.facts.get("source") == ISLP:
            scope.differs(f"`{self.name}` comes from a Python package: pip install --no-deps {ISLP}")
        if not self.types or any(kind not in _ELEMENTS for kind in self.types.values()):
            scope.reads_files = True  # its dates need the same care as a file's
        return frame(self.code())


@attrs.define
class Packages:
    attached: list[str] = attrs.Factory(lambda: ["datasets"])  # a later one masks those before it
    loaded: dict[str, tuple[DataSet, Value]] = attrs.Factory(dict)  # with the variable as it was then
    awaited: dict[str, Node] = attrs.Factory(dict)  # to be loaded before this loop or `if`
    used_as_data: set[Span] = attrs.Factory(set)  # names that the statement gives to a verb for frames

    def attach(self, package: str) -> None:
        self.attached += [
            each for each in [*_ATTACHED_WITH.get(package, []), package] if each not in self.attached
        ]

    def find_listed(self, name: str, package: str | None = None) -> DataSet | None:
        """Outside data(), `package::name` may as well be a function, unless the package's data sets are known."""
        return self.find(name, package) if self.holder_of(name, package) else None

    def holder_of(self, name: str, package: str | None = None) -> str | None:
        searched = [package] if package else reversed(self.attached)
        return next((each for each in searched if name in all_data_sets().get(each, {})), None)

    def find(self, name: str, package: str | None = None) -> DataSet | None:
        """A data set that is not available still masks those behind it."""
        if package and package not in all_data_sets():
            return DataSet(name, package) if re.fullmatch(r"[A-Za-z][A-Za-z\d.]+", package) else None
        holder = self.holder_of(name, package)
        return DataSet(name, holder) if holder and all_data_sets()[holder][name] else None


def note_statement(node: Node, scope: Scope) -> None:
    """Learn, before a statement is translated, which packages it attaches and which factors it orders."""
    packages, ordered = scope.state(Packages), scope.state(OrderedFactors)
    for name, statement in list(packages.awaited.items()):
        if not any(each is node for each in walk(statement)):  # it was not translated, so nothing was loaded
            scope.variables.pop(name, None)
            del packages.awaited[name]
    nodes = list(walk(node))[::-1]
    for package in (
        name_of(part) for each in nodes for part in operands(each, "library", "require", "p_load")
    ):
        packages.attach(package or "")
    packages.used_as_data = {parts[0].span for each in nodes if (parts := operands(each, *_TAKE_FRAMES))}
    named = [
        found
        for each in nodes
        if isinstance(each, RName) and (found := packages.find_listed(each.name, each.package))
        if each.package or (each.name not in scope.variables and each.name not in scope.columns)
    ]
    ordered.note_statement(node, [column for found in named for column in found.ordered], scope)
    if call_name(node) in ("for", "while", "repeat", "if") and not scope.state(SavedObjects).workspace:
        sides = [parts for each in nodes if len(parts := operands(each, "<-", "for")) > 1]
        made = {name_of(target) for target, source, *_ in sides if target not in walk(source)}
        for found in named:
            if found.name not in made and found == packages.find(found.name):
                scope.undefined.append(found.name)  # so that it is loaded once, and on every path
                packages.awaited[found.name] = node
                _bind(found, scope)


def package_data(node: RName, scope: Scope) -> Value | None:
    """The data set that a bare name, or `package::name`, stands for."""
    name, packages = node.name, scope.state(Packages)
    if node.package:
        if found := packages.find_listed(name, node.package):
            return found.value(scope)
        if node.span in packages.used_as_data and (found := packages.find(name, node.package)):
            return found.value(scope)
        if any(name in sets for sets in all_data_sets().values()):
            raise _not_available(name)
    if name in scope.variables:
        return None
    if not (found := packages.find(name)):
        if packages.holder_of(name) and not scope.state(SavedObjects).workspace:
            scope.bind(name, Value(""))
            raise _not_available(name)
        return None
    scope.undefined.append(name)
    return found.value(scope).with_code(scope.python_name(name))


def load_attached(name: str, scope: Scope) -> list[str]:
    """The lines that load a name which the script reads and never makes, from a package or a loaded file."""
    found, workspace = scope.state(Packages).find(name), scope.state(SavedObjects).workspace
    if workspace:
        scope.differs(f"`{name}` is looked for in the file that load() read (Ported code).")
        scope.state(SavedObjects).loaded.add(name)
        otherwise = f" if {name!r} in {workspace} else {found.code()}" if found else ""
        return [f"{scope.python_name(name)} = {workspace}[{name!r}]{otherwise}"]
    if not found:
        return []
    scope.state(Packages).awaited.pop(name, None)
    if name not in scope.variables:  # the statement may have assigned to it
        _bind(found, scope)
    return [f"{scope.python_name(name)} = {found.code()}"]


def _not_available(name: str) -> Untranslatable:
    return Untranslatable(f"the data set `{name}` is not available. Save it from R, and use readRDS()")


def _bind(found: DataSet, scope: Scope) -> str:
    python = scope.bind(found.name, found.value(scope))
    scope.state(Packages).loaded[found.name] = found, scope.variables[found.name]
    return python


def _load_data(call: RCall, scope: Scope) -> list[str]:
    args = match("data", call.arguments, ["...", "package", "list", "envir", "verbose"])
    names = [name_of(node) or "" for node in [*args.unnamed, *operands(args.get("list"), "c")]]
    if "list" in args and call_name(args["list"]) != "c":
        names.append(str(scope.literal(args["list"])))
    package = str(scope.literal(args["package"])) if "package" in args else None
    find = scope.state(Packages).find
    found = {name: find(name, package or ("modeldata" if name in _BUNDLED else None)) for name in names}
    lines = [f"{_bind(each, scope)} = {each.code()}" for each in found.values() if each]
    if absent := [name for name, each in found.items() if not each]:
        for name in absent:
            scope.bind(name, frame(""))
        if not package and not scope.state(Packages).holder_of(absent[0]):
            holder = next((each for each, sets in all_data_sets().items() if sets.get(absent[0])), "...")
            raise Untranslatable(
                f'no attached package is known to have `{absent[0]}`. Add package = "{holder}"'
            )
        raise _not_available(absent[0])
    return lines


def _unchanged(node: Node | None, scope: Scope) -> DataSet | None:
    """The data set that this name still holds, so that its row names are known."""
    if not isinstance(node, RName) or scope.state(SavedObjects).workspace:
        return None
    packages = scope.state(Packages)
    if node.package or node.name not in scope.variables:
        return packages.find_listed(node.name, node.package)
    found, variable = packages.loaded.get(node.name, (None, None))
    return found if scope.variables[node.name] is variable else None


def _reads_row_names(call: RCall, scope: Scope) -> bool:
    asks = not call.name.startswith("as_") or any(each.name == "rownames" for each in call.arguments)
    return asks and bool(call.operands and _unchanged(call.operands[0], scope))


@rule("rownames_to_column", ".data var", when=_reads_row_names)
@rule("as_tibble", "x rownames", when=_reads_row_names)
@rule("rownames row.names", "x", when=_reads_row_names)
def _row_names(args: Arguments, scope: Scope) -> Value:
    found = _unchanged(args.get(".data") or args["x"], scope)
    if not found or not found.facts.get("has_row_names", True):
        raise Untranslatable("the row names of this data set are not available")
    found.value(scope)
    column = str(scope.literal(args.get("var") or args.get("rownames"), "rowname"))
    code = found.code(f"row_names={column!r}")
    if args.function in ("rownames", "row.names"):
        return Value(f"{code}[{column!r}]", Kind.SERIES, "text", never_na=True)
    scope.note_column(column, "text")
    return frame(code)


STATEMENT_RULES["data"] = _load_data
