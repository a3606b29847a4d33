"""Arrays of plain numbers as `.npy` files."""

import io
import math
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tidyimb.persist.errors import require

_START = b"\x93NUMPY\x01\x00"
_HEADER_AT = len(_START) + 2
_HEADER = re.compile(
    rb"\{'descr': '(\|b1|\|[iu]1|<[iu][248]|<f[48])', 'fortran_order': (True|False), "
    rb"'shape': \(([0-9, ]*)\), \} *\n"
)


def is_plain(array: NDArray[Any]) -> bool:
    return array.dtype.kind in "biu" or array.dtype.name in ("float32", "float64")


def to_npy(array: NDArray[Any]) -> bytes:
    """The order in memory is kept, since it decides the last bit of a matrix product."""
    file = io.BytesIO()
    little_endian = array.astype(array.dtype.newbyteorder("<"), copy=False)
    header = np.lib.format.header_data_from_array_1_0(little_endian)
    np.lib.format.write_array_header_1_0(file, header)
    return b"".join([file.getvalue(), little_endian.ravel("F" if header["fortran_order"] else "C").data])


def from_npy(content: bytes) -> NDArray[Any]:
    """NumPy's own reader would allocate whatever the header asks for."""
    start = _HEADER_AT + int.from_bytes(content[len(_START) : _HEADER_AT], "little")
    header = _HEADER.fullmatch(content, _HEADER_AT, start)
    if header is None or not content.startswith(_START):
        raise ValueError("an array is not of plain numbers")
    dtype, shape = np.dtype(header[1].decode()), [int(size) for size in header[3].replace(b",", b" ").split()]
    require(math.prod(shape) * dtype.itemsize == len(content) - start, "an array does not fill its shape")
    values = np.frombuffer(content, dtype, offset=start).astype(dtype.newbyteorder("="))
    return values.reshape(shape, order="F" if header[2] == b"True" else "C")
