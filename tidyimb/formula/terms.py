"""The algebra of formulas: from `a * b - 1` to a list of terms."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import Self

import attrs

from tidyimb.core.checks import check_type
from tidyimb.core.errors import ArgumentError
from tidyimb.core.saved import saved_as
from tidyimb.core.text import format_list
from tidyimb.data.frames import require_columns
from tidyimb.data.row_names import is_row_names
from tidyimb.formula.bases import is_basis, settings_of, source_of
from tidyimb.formula.contrasts import declared_by, is_contrasts
from tidyimb.formula.functions import to_expression
from tidyimb.formula.syntax import Call, Constant, Dot, Name, Negative, Node, Operation, columns_in, parse

MAX_PRODUCTS = 100_000

_Term = frozenset[int]  # positions in the list of variables


@attrs.frozen
class Terms:
    """Each term is the variables that it multiplies. Main effects come first, as in R."""

    terms: tuple[tuple[Node, ...], ...]
    intercept: bool = True
    ordered: frozenset[str] = frozenset()  # the columns that are ordered factors

    @classmethod
    def main_effects(cls, columns: Iterable[str]) -> Self:
        return cls(tuple((Name(name),) for name in columns))

    @cached_property
    def variables(self) -> list[Node]:
        return list(dict.fromkeys(variable for term in self.terms for variable in term))

    @cached_property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for variable in self.variables for name in columns_in(variable)))


@saved_as("formula")
@attrs.frozen(repr=False)
class Formula:
    left: Node | None
    right: Node

    @classmethod
    def parse(cls, text: str) -> Self:
        check_type("formula", text, str, 'text such as "y ~ ."')
        formula = cls(*parse(text))
        # Expanding now reports an unknown function or operator where the formula is written.
        _Expander([]).expand(formula.right)
        if formula.left is not None:
            to_expression(formula.left)
        return formula

    @property
    def outcome_columns(self) -> list[str]:
        return [] if self.left is None else list(dict.fromkeys(columns_in(self.left)))

    @property
    def columns(self) -> list[str]:
        """Every column that the formula names."""
        return [*self.outcome_columns, *columns_in(self.right)]

    @property
    def computed(self) -> list[str]:
        """The terms and outcomes that are more than a plain column."""
        # Two dummy names for the columns of `.`, so that its interactions show too.
        terms = self.terms(list(dict.fromkeys([*self.columns, ".", ".."])))
        left = self.left
        outcomes = [left.first, *(node for _, node in left.rest)] if isinstance(left, Operation) else [left]
        computed = [
            ":".join(map(str, term)) for term in terms.terms if len(term) > 1 or not isinstance(term[0], Name)
        ]
        computed += [str(node) for node in outcomes if node is not None and not isinstance(node, Name)]
        return computed

    def terms(self, columns: Sequence[str], not_in_dot: Iterable[str] = ()) -> Terms:
        """Expand the right side, where `.` is every column but the outcome, row names and `not_in_dot`."""
        outcomes = self.outcome_columns
        require_columns(columns, self.columns)
        # In a table that was once sorted by class, the row names give the outcome away.
        excluded = {*outcomes, *not_in_dot, *filter(is_row_names, columns)}
        expander = _Expander([name for name in columns if name not in excluded])
        found = sorted(expander.expand(self.right), key=len)
        variables = list(expander.variables)
        products = tuple(tuple(variables[i] for i in sorted(term)) for term in found)
        terms = Terms(products, expander.intercept, frozenset(expander.ordered))
        if isinstance(self.left, Name | Call) and len(outcomes) == 1 and outcomes[0] in terms.columns:
            raise ArgumentError(
                f"The outcome {format_list(outcomes)} is also among the predictors of {self}."
            )
        return terms

    def without(self, name: str) -> "Formula":
        """The same formula, in which `.` leaves out this column."""
        rest = Operation(Dot(), (("-", Name(name)),))

        def replace(node: Node) -> Node:
            match node:
                case Dot():
                    return Call("", (rest,))
                case Call("", (inner,)):
                    return Call("", (replace(inner),))
                case Operation(first, others):
                    return Operation(replace(first), tuple((sign, replace(each)) for sign, each in others))
            return node

        return Formula(self.left, rest if self.right == Dot() else replace(self.right))

    def __str__(self) -> str:
        return f"{self.left or ''} ~ {self.right}".lstrip()

    def __repr__(self) -> str:
        return repr(str(self))


@attrs.define
class _Expander:
    dot: list[str]
    variables: dict[Node, int] = attrs.field(factory=dict)
    intercept: bool = True
    ordered: list[str] = attrs.field(factory=list)

    def expand(self, node: Node, adding: bool = True) -> list[_Term]:
        match node:
            case Constant(0 | 1 as value):
                self.intercept = bool(value) == adding
                return []
            case Dot():
                return [self.term(Name(name)) for name in self.dot]
            case Call("", (inner,)):
                return self.expand(inner, adding)
            case Name():
                return [self.term(node)]
            case Call() if is_contrasts(node):
                self.ordered += declared_by(node)
                return []
            case Call() if any(True for _ in columns_in(node)):
                to_expression(source_of(node))
                if is_basis(node):
                    settings_of(node)
                return [self.term(node)]
            case Negative(operand):
                self.expand(operand, not adding)
                return []
            case Operation(base, (("^", Constant(float(power))),)) if power >= 1 and power.is_integer():
                terms = result = self.expand(base, adding)
                for _ in range(min(int(power), len(terms)) - 1):
                    result = _unique(_products(terms, result))
                return result
            case Operation(first, rest) if all(sign in ("+", "-", "*", ":", "/") for sign, _ in rest):
                return self.combine(first, rest, adding)
        raise ArgumentError(f"{node} is not a model term. For arithmetic, wrap it in I().")

    def combine(self, first: Node, rest: Iterable[tuple[str, Node]], adding: bool) -> list[_Term]:
        terms = dict.fromkeys(self.expand(first, adding))  # a set that keeps its order
        for sign, operand in rest:
            others = self.expand(operand, adding != (sign == "-"))
            match sign:
                case "+":
                    terms |= dict.fromkeys(others)
                case "-":
                    for term in others:
                        terms.pop(term, None)
                case ":":
                    terms = dict.fromkeys(_products(terms, others))
                case "*":
                    terms |= dict.fromkeys(others + _products(terms, others))
                case "/":
                    terms |= dict.fromkeys(_products([frozenset().union(*terms)], others))
        return list(terms)

    def term(self, variable: Node) -> _Term:
        return frozenset([self.variables.setdefault(variable, len(self.variables))])


def _products(left: Collection[_Term], right: list[_Term]) -> list[_Term]:
    if len(left) * len(right) > MAX_PRODUCTS:
        raise ArgumentError(f"The formula multiplies out to more than {MAX_PRODUCTS:,} terms. Use fewer.")
    return [a | b for a in left for b in right]


def _unique(terms: list[_Term]) -> list[_Term]:
    return list(dict.fromkeys(terms))
