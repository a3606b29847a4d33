"""What the translator knows at one point of a script."""

import builtins
import keyword
import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Literal, TypeVar

import attrs

from tidyimb.port import runtime
from tidyimb.port.r.tree import Node, RName
from tidyimb.port.runtime.vectors.distributions import DRAWS
from tidyimb.port.values import Element, Kind, Untranslatable, Value, quoted

PLOTNINE_NAMES = {
    "aes",
    "annotate",
    "ggplot",
    "ggtitle",
    "guides",
    "labs",
    "theme",
    "xlab",
    "xlim",
    "ylab",
    "ylim",
}
_MAX_CODE_SIZE = 1_000_000  # some rules write an operand twice, so nesting them doubles the code each time
_RESERVED = {
    "pl",
    "cs",
    "ti",
    "math",
    "os",
    "datetime",
    *PLOTNINE_NAMES,
    *keyword.kwlist,
    *dir(builtins),
    *runtime.__all__,
}

State = TypeVar("State")


@attrs.frozen(order=True)
class PortNote:
    line: int
    kind: Literal["untranslated", "display", "difference"]
    text: str


@attrs.define
class DataMask:
    """R's data mask: inside a verb such as `mutate`, a bare name is a column."""

    has_frame: bool = True  # a recipe's step has none, since its rows come later
    bound: dict[str, Value] = attrs.Factory(dict)  # names that stand for an expression
    variables: set[str] = attrs.Factory(set)  # names read as variables, which no column may have
    uses_frame: bool = False  # for whole columns, whatever the groups
    uses_names: bool = False  # of the frame's columns
    looks_across_rows: bool = False
    is_rowwise: bool = False
    is_changed: bool = False  # the verb has changed its frame, which magrittr's `.` would not see

    def include(self, other: "DataMask") -> None:
        """Take on the needs of code that joins the same Polars call."""
        self.variables |= other.variables
        self.uses_frame |= other.uses_frame
        self.uses_names |= other.uses_names


@attrs.define
class Scope:
    translate: Callable[[Node, "Scope"], Value]
    mentioned: set[str]  # every name in the script
    line: int = 1
    variables: dict[str, Value] = attrs.Factory(dict)
    mask: DataMask | None = None
    verb_mask: DataMask | None = None  # the innermost verb's, even where `mask` is lifted
    notes: set[PortNote] = attrs.Factory(set)
    undefined: list[str] = attrs.Factory(list)  # names that the statement reads and the script never made
    columns: set[str] = attrs.Factory(set)  # names seen as columns of any frame
    factors: set[str] = attrs.Factory(set)
    elements: dict[str, set[Element]] = attrs.Factory(dict)  # what columns of each name were made to hold
    list_items: dict[str, Value] = attrs.Factory(dict)  # what each list column holds
    converts_unnamed: bool = False  # whether columns whose names are not known were made factors or text
    reads_files: bool = False
    frequencies: set[str] = attrs.Factory(set)  # columns of frequency weights
    outcomes: dict[str, int] = attrs.Factory(dict)  # not known as factors, and the line of each
    classifies: bool = False
    code_size: int = 0  # characters written for this statement, drafts included
    _python_names: dict[str, str] = attrs.Factory(dict)
    _taken: set[str] = attrs.Factory(set)
    _states: dict[type, Any] = attrs.Factory(dict)

    def state(self, kind: type[State]) -> State:
        """This script's one instance of a class, in which a family of rules keeps what it has learned."""
        found: State = self._states.setdefault(kind, kind())
        return found

    def value(self, node: Node | None) -> Value:
        if node is None:
            raise Untranslatable("an argument is missing")
        value = self.translate(node, self)
        self.code_size += len(value.code) + 100
        if self.code_size > _MAX_CODE_SIZE:
            raise Untranslatable("it is too complex. Split it into several statements")
        if value.kind is Kind.NOTHING:
            raise Untranslatable("it uses the value of a call that has none in Python")
        return value

    def code(self, node: Node | None) -> str:
        """An option, which cannot vary from row to row."""
        if (value := self.value(node)).kind is Kind.COLUMN:
            raise Untranslatable("a column is used where it has no translation")
        return value.code

    def data(self, node: Node | None) -> Value:
        """A frame, as the first argument of a verb."""
        with self.masked(None):
            value = self.value(node)
        if value.kind not in (Kind.FRAME, Kind.UNKNOWN):
            what = f"a {value.detail.__name__}" if isinstance(value.detail, type) else value.kind.value
            raise Untranslatable(f"a verb for data frames is used on {what}")
        return value

    def literal(self, node: Node | None, default: object = None) -> object:
        """An option that decides what code is written, and so must be spelt out."""
        if node is None:
            return default
        with self.masked(None):
            if (literal := self.value(node).literal) is None:
                raise Untranslatable("an option is computed, where a constant is needed")
        return literal

    @contextmanager
    def masked(self, mask: DataMask | None) -> Iterator[None]:
        outer = self.mask, self.verb_mask
        self.mask, self.verb_mask = mask, mask or self.verb_mask
        try:
            yield
        finally:
            self.mask, self.verb_mask = outer

    @contextmanager
    def standing_in(self, value: Value) -> Iterator[RName]:
        """A name for the value, to put into R code that a rule writes. No script has it, so it hides nothing."""
        name = f"the value {sum(each.startswith('the value ') for each in self.variables)}"
        self.variables[name] = value
        try:
            yield RName(name)
        finally:
            self.variables.pop(name, None)

    def differs(self, text: str) -> None:
        self.notes.add(PortNote(self.line, "difference", text))

    def shows_less(self, text: str) -> None:
        """Note something left out that changes only what is shown."""
        self.notes.add(PortNote(self.line, "display", text))

    def note_column(self, name: str, element: Element) -> None:
        self.columns.add(name)
        self.list_items.pop(name, None)
        self.elements.setdefault(name, set()).add(element)

    def note_outcome(self, name: str | None) -> None:
        if name and name not in self.factors:
            self.outcomes.setdefault(name, self.line)

    def bind(self, name: str, value: Value) -> str:
        self.variables[name] = value.with_code(self.python_name(name))
        return self.python_name(name)

    def python_name(self, name: str) -> str:
        """A Python name for an R name, which no other R name has."""
        if name not in self._python_names:
            text = unicodedata.normalize("NFKC", name)
            python = "".join(each if f"_{each}".isidentifier() else "_" for each in text)
            python = re.sub(r"^_+(?=_)", "", python if python[:1].isidentifier() else f"_{python}")
            while (
                python in _RESERVED or python in self._taken or (python != name and python in self.mentioned)
            ):
                python += "_"
            self._python_names[name] = python
            self._taken.add(python)
        return self._python_names[name]

    def fresh_name(self, *choices: str) -> str:
        """A name for a lambda or a comprehension, which hides none of the script's."""
        name = next((each for each in choices if each not in self.mentioned), f"{choices[0]} ")
        return self.python_name(name)

    @property
    def frame_name(self) -> str:
        """What a lambda calls the frame that is piped into it."""
        return self.fresh_name("df", "rows", "frame")

    def frame_in_mask(self) -> str:
        if self.mask is None or not self.mask.has_frame:
            raise Untranslatable("this needs a whole column, which a recipe's expression does not have")
        self.mask.uses_frame = True
        return self.frame_name

    def verb(self, data: Value, step: str, mask: DataMask) -> str:
        """`data.step`, through a lambda if the step names the frame."""
        code = data.code + f".pipe(lacking, {quoted(sorted(mask.variables))})" * bool(mask.variables)
        if mask.uses_frame or mask.uses_names:
            return f"{code}.pipe(lambda {self.frame_name}: {self.frame_name}{step})"
        return code + step

    def may_use_rng(self, value: Value) -> bool:
        """Whether writing this code twice could take more from the random stream."""
        own = {self.python_name(name) for name, each in self.variables.items() if each.kind is Kind.FUNCTION}
        return bool(set(re.findall(r"(\w+)[(,)]", value.code)) & {*DRAWS, *own})
