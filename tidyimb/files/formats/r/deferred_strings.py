"""Expand R's deferred strings: results of `as.character()` that are saved as the original numbers."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from rdata.parser import RObject, RObjectInfo

_NA_PAYLOAD = 1954  # in the low bits of the NaN that R uses for NA
_DIGITS = 15


def expand_deferred_strings(state: "RObject") -> tuple["RObjectInfo", Any]:
    """In place of rdata's own, which writes NA as "nan", 100000L as "1e+05", and doubles with 17 digits."""
    from rdata.parser import CharFlags, RObject, RObjectInfo, RObjectType

    def info(kind: RObjectType, flags: int) -> RObjectInfo:
        return RObjectInfo(type=kind, object=False, attributes=False, tag=False, gp=flags, reference=0)

    vector, scipen = state.value
    numbers, is_missing = np.ma.getdata(vector.value), np.ma.getmaskarray(vector.value)
    if vector.info.type is RObjectType.INT:
        texts = list(map(str, numbers.tolist()))
    else:
        payloads = numbers.astype(np.float64).view(np.uint64) & np.uint64(2**32 - 1)
        is_missing = is_missing | (np.isnan(numbers) & (payloads == _NA_PAYLOAD))
        texts = [double_as_text(number, int(scipen.value[0])) for number in numbers.tolist()]
    character = info(RObjectType.CHAR, CharFlags.ASCII)
    return info(RObjectType.STR, 0), [
        RObject(info=character, value=None if missing else text.encode(), attributes=None)
        for text, missing in zip(texts, is_missing, strict=True)
    ]


def double_as_text(number: float, scipen: int) -> str:
    """To 15 significant digits, in fixed notation unless that is more than `scipen` characters longer."""
    if not math.isfinite(number):
        return "NaN" if math.isnan(number) else "Inf" if number > 0 else "-Inf"
    number += 0.0  # R drops the sign of zero
    mantissa, exponent = f"{number:.{_DIGITS - 1}e}".split("e")
    mantissa = mantissa.rstrip("0").removesuffix(".")
    decimals = max(len(mantissa.partition(".")[2]) - int(exponent), 0)
    fixed, scientific = f"{number:.{decimals}f}", f"{mantissa}e{exponent}"
    return fixed if len(fixed) <= len(scientific) + scipen else scientific
