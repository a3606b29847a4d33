"""Several parameters, each under its id."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

import attrs
import numpy as np

from tidyimb.core.checks import check_type, public, public_methods
from tidyimb.core.errors import ArgumentError
from tidyimb.core.placeholders import Placeholder, find_placeholders
from tidyimb.core.text import format_list, pluralize, suggestion
from tidyimb.data.frames import AnyFrame, as_frame
from tidyimb.dials.defaults import default_parameter
from tidyimb.dials.parameter import Parameter, unknown_end

Parameters: TypeAlias = Parameter | Mapping[str, Parameter | None] | Sequence[Parameter]


@public_methods
@attrs.frozen(eq=False, repr=False)
class ParameterSet(Mapping[str, Parameter | None]):
    """A read-only mapping from id to :class:`Parameter`, or to `None` where no range is known.

    It comes from :func:`parameters`, or from `extract_parameter_set_dials()` on anything that holds `tune()`.

    >>> found = ti.recipe("y ~ .").step_smote(neighbors=ti.tune()).extract_parameter_set_dials()
    >>> list(found), found["neighbors"].range
    (['neighbors'], (1, 10))
    """

    _by_id: Mapping[str, Parameter | None]

    def __getitem__(self, id: str) -> Parameter | None:
        return self._by_id[id]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_id)

    def __len__(self) -> int:
        return len(self._by_id)

    @property
    def unknown(self) -> list[str]:
        """The ids whose range has an end for `finalize` to settle."""
        return [id for id, parameter in self.items() if parameter is not None and not parameter.is_known]

    def update(self, changes: Mapping[str, Parameter] | None = None, /, **by_id: Parameter) -> "ParameterSet":
        """A new set in which some parameters are replaced, such as by ones with other ranges.

        Args:
            changes: A mapping from ids to their new parameters, which serves for ids with spaces.
            by_id: The new parameters, each with its id as the keyword.

        >>> ti.parameters(ti.mtry(), ti.trees()).update(mtry=ti.mtry((1, 5)))["mtry"].range
        (1, 5)
        """
        if changes is not None:
            check_type("changes", changes, Mapping, "given by id, as in update(penalty=penalty())")
        replaced = {**(changes or {}), **by_id}
        for id, parameter in replaced.items():
            if id not in self:
                raise ArgumentError(f"No parameter has the id {id!r}. {suggestion(id, self)}")
            check_parameter(id, parameter)
        return ParameterSet({**self, **replaced})

    def finalize(self, data: "AnyFrame | int") -> "ParameterSet":
        """A new set in which the ends that depend on the data are settled.

        Args:
            data: A frame of the predictors, without the outcome, or their number.

        >>> ti.parameters(ti.mtry(), ti.trees()).finalize(8)["mtry"].range
        (1, 8)
        """
        known = data if isinstance(data, int | np.integer) else as_frame(data)
        return ParameterSet({id: parameter and parameter.finalize(known) for id, parameter in self.items()})

    def _known(self) -> dict[str, Parameter]:
        """The parameters by id, or an error for the first that cannot yet give values."""
        found = {}
        for id, parameter in self.items():
            if parameter is None:
                given = "new_quant_param(range=(low, high))"
                change = f"{id}={given}" if id.isidentifier() else f"{{{id!r}: {given}}}"
                raise ArgumentError(
                    f"No range is known for {id!r}. Give the parameter set one with update({change}), "
                    "or write the grid as a frame."
                )
            if not parameter.is_known:
                raise unknown_end(id, parameter)
            found[id] = parameter
        return found

    def __repr__(self) -> str:
        title = f"Collection of {pluralize(len(self), 'parameter')} for tuning"
        if not self:
            return title
        rows = [("id", "type", "scale", "values"), *(_row(id, parameter) for id, parameter in self.items())]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = [title, *("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)]
        if self.unknown:
            lines.append(f"finalize() settles {format_list(self.unknown)}.")
        if without_range := [id for id, parameter in self.items() if parameter is None]:
            lines.append(f"update() must give a range to {format_list(without_range)}.")
        return "\n".join(lines)


def _row(id: str, parameter: Parameter | None) -> tuple[str, str, str, str]:
    if parameter is None:
        return id, "?", "", "?"
    if parameter.values is not None:
        return id, "choice", "", parameter.describe()
    scale = "linear" if parameter.log_base is None else f"log-{parameter.log_base:g}"
    return id, "whole" if parameter.whole else "real", scale, parameter.describe()


def check_parameter(name: str, value: object) -> None:
    check_type(name, value, Parameter, "a parameter such as penalty() or new_quant_param(range=(0, 1))")


@public
def parameters(*given: Parameters, **by_id: Parameter) -> ParameterSet:
    """Collect parameters into a set, for a grid or for the `param_info` of a search.

    Args:
        given: Parameters, whose names become their ids; lists, mappings by id or sets of them; or a model, recipe
            or workflow, for its arguments that are marked `tune()`.
        by_id: More parameters, each with its keyword as its id.

    Returns:
        A :class:`ParameterSet`.

    >>> ti.parameters(ti.penalty(), ti.mtry(), k=ti.neighbors())
    Collection of 3 parameters for tuning
    id       type   scale   values
    penalty  real   log-10  [1e-10, 1]
    mtry     whole  linear  [1, ?]
    k        whole  linear  [1, 10]
    finalize() settles 'mtry'.
    """
    collected: dict[str, Parameter | None] = {}
    for id, parameter in (pair for item in (*given, by_id) for pair in _pairs(item)):
        if not id:
            raise ArgumentError("A parameter has no name. Pass it by keyword, or give it a `label`.")
        if id in collected:
            raise ArgumentError(f"Two parameters have the id {id!r}. Pass one by keyword, under another id.")
        collected[id] = parameter
    return ParameterSet(collected)


def _pairs(item: object) -> Iterator[tuple[str, Parameter | None]]:
    if isinstance(item, Parameter):
        yield item.name, item
    elif isinstance(item, ParameterSet):
        yield from item.items()
    elif isinstance(item, Mapping):
        for id, parameter in item.items():
            check_parameter(id, parameter)
            yield str(id), parameter
    elif isinstance(item, list | tuple):
        for member in item:
            yield from _pairs(member)
    elif hasattr(item, "extract_parameter_set_dials"):
        yield from item.extract_parameter_set_dials().items()
    else:
        check_parameter("parameters", item)


def parameter_set_of(*parts: object) -> ParameterSet:
    """The parameters of the `tune()` placeholders in these specs, in order."""
    by_id: dict[str, list[Placeholder]] = {}
    for placeholder in find_placeholders(parts):
        by_id.setdefault(placeholder.id, []).append(placeholder)
    return ParameterSet({id: _shared_parameter(id, placeholders) for id, placeholders in by_id.items()})


def _shared_parameter(id: str, placeholders: list[Placeholder]) -> Parameter | None:
    if len(placeholders) > 1 and not all(placeholder.is_named for placeholder in placeholders):
        raise ArgumentError(
            f"{len(placeholders)} arguments marked tune() have the id {id!r}. Name one, as in "
            f'tune("other_{id}"), or write tune("{id}") for each if they are to take the same value.'
        )
    return next(filter(None, map(default_parameter, placeholders)), None)
