"""Parse R's files that hold kinds of object that rdata does not know, as workspaces with fits and results do."""

from typing import Any

from rdata.parser import RData, RObject, RObjectType
from rdata.parser._parser import BYTECODE_SPECIAL_SET, AltRepConstructorMap
from rdata.parser._xdr import ParserXDR

_UNBOUND_VALUE, _BASE_NAMESPACE, _PACKAGE = 252, 250, 248
# Each is read as a kind that is stored in the same way. None can be a column.
_STAND_INS = {
    _UNBOUND_VALUE: RObjectType.MISSINGARG.value,
    _BASE_NAMESPACE: RObjectType.BASEENV.value,
    _PACKAGE: RObjectType.NAMESPACE.value,
    RObjectType.RAW.value: RObjectType.CHAR.value,
    RObjectType.WEAKREF.value: RObjectType.MISSINGARG.value,
}


def parse_leniently(data: bytes, expanders: AltRepConstructorMap) -> RData:
    """`data` is in R's usual binary format, from just after the line "X"."""
    return _Parser(memoryview(data), expand_altrep=True, altrep_constructor_dict=expanders).parse_all()


class _Parser(ParserXDR):
    _is_at_header = False
    _references: list[Any]

    def parse_R_object(
        self, reference_list: Any = None, bytecode_rep_list: Any = None, info_int: int | None = None
    ) -> RObject:
        self._references = [] if reference_list is None else reference_list
        if info_int is not None and RObjectType(info_int) not in BYTECODE_SPECIAL_SET:
            info_int = None  # or rdata would read a function among byte code's constants as byte code
        self._is_at_header = info_int is None
        return super().parse_R_object(self._references, bytecode_rep_list if info_int else None, info_int)

    def parse_int(self) -> int:
        value, is_header, self._is_at_header = super().parse_int(), self._is_at_header, False
        if not is_header:
            return value
        if (kind := value & 0xFF) == RObjectType.WEAKREF.value:
            self._references.append(None)  # it takes a place among the objects that others refer to
        return value - kind + _STAND_INS.get(kind, kind)
