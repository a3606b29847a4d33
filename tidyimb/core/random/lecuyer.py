"""MRG32k3a (L'Ecuyer, 1999), which R's tune uses within resamples, and its substreams (L'Ecuyer et al., 2002).

The generator is the difference of two linear recurrences, each on its last three values. Any later value is thus a
fixed combination of those three, and one matrix product gives thousands at once. Arrays here have the two recurrences
on their first axis.
"""

from functools import cache
from typing import Any, Self, TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from tidyimb.core.arrays import Floats, Ints

_Matrices: TypeAlias = NDArray[np.uint64]
_Triple: TypeAlias = tuple[int, ...]

_M1, _M2 = 2**32 - 209, 2**32 - 22853
_UNIT = 1 / (_M1 + 1)
_MODULI = np.array([_M1, _M2], np.uint64).reshape(2, 1, 1)
# A state is a row of three values, oldest first. Its product with this is the next state.
_STEP = np.array(
    [[[0, 0, _M1 - 810728], [1, 0, 1403580], [0, 1, 0]], [[0, 0, _M2 - 1370589], [1, 0, 0], [0, 1, 527612]]],
    np.uint64,
)
_STREAM_BITS, _SUBSTREAM_BITS = 127, 76  # they are 2 ** bits values long
_BLOCK = 1 << 12  # small enough to stay in cache


@attrs.frozen
class LecuyerSeed:
    """The state that the generator starts from."""

    state: tuple[_Triple, _Triple]

    @classmethod
    def of(cls, seed: int) -> Self:
        """As R's `set.seed` makes it: from x -> 69069 x + 1, without the first 50 results or any that are too large."""
        value, values, turn = int(seed), list[int](), 0
        while len(values) < 6:
            value, turn = (69069 * value + 1) % 2**32, turn + 1
            if turn > 50 and value < _M2:
                values.append(value)
        return cls((tuple(values[:3]), tuple(values[3:])))

    def substreams(self, count: int) -> list["LecuyerSeed"]:
        """The second substream of this stream and of each that follows, which is what tune gives its resamples."""
        first = _product(np.array(self.state, np.uint64)[:, None], _jump(_SUBSTREAM_BITS))
        starts = _sequence(first, _jump(_STREAM_BITS), count).tolist()
        return [LecuyerSeed((tuple(one), tuple(other))) for one, other in zip(*starts, strict=True)]


class Lecuyer:
    def __init__(self, seed: LecuyerSeed) -> None:
        self.state: Any = np.array(seed.state, np.int64)

    def words(self, size: int) -> Ints:
        """Integers from 1 to the first modulus."""
        found, moduli = np.empty(size, np.int64), _MODULI[:, 0].astype(np.float64)
        for start in range(0, size, _BLOCK):
            block = found[start : start + _BLOCK]
            # With the state in halves of 16 bits, every sum is below 2 ** 51, and so is exact in floats.
            halves = np.concatenate(np.divmod(self.state, 1 << 16), axis=1, dtype=np.float64)
            values = (halves[:, None] @ _coefficients()[:, :, : len(block) + 3])[:, 0]
            values -= np.floor(values / moduli) * moduli
            self.state = values[:, -3:].astype(np.int64)
            block[:] = values[0, 3:] - values[1, 3:]
            block += (block <= 0) * _M1
        return found

    @staticmethod
    def uniforms(words: Ints) -> Floats:
        return words * _UNIT

    @staticmethod
    def leading_bits(words: Ints) -> Ints:
        """The first 16 bits of each word's uniform number."""
        return (words * (_UNIT * 2**16)).astype(np.int64)


def _product(left: _Matrices, right: _Matrices) -> _Matrices:
    """Each term is reduced before the sum, which would otherwise overflow."""
    terms = left[:, :, :, None] * right[:, None] % _MODULI[..., None]
    product: _Matrices = terms.sum(axis=2) % _MODULI
    return product


@cache
def _jump(bits: int) -> _Matrices:
    """The matrices that take 2 ** bits steps at once."""
    return _product(_jump(bits - 1), _jump(bits - 1)) if bits else _STEP


def _sequence(first: _Matrices, step: _Matrices, count: int) -> _Matrices:
    """The rows `first`, `first @ step`, `first @ step @ step` and so on."""
    rows = first
    while (missing := count - rows.shape[1]) > 0:
        rows = np.concatenate([rows, _product(rows[:, :missing], step)], axis=1)
        step = _product(step, step)
    return rows[:, :count]


@cache
def _coefficients() -> Floats:
    """Column j takes the high and low halves of a state to the value j steps after its oldest."""
    oldest = np.array([[[1, 0, 0]]] * 2, np.uint64)
    low = _sequence(oldest, _STEP.mT, _BLOCK + 3).mT
    return np.ascontiguousarray(np.concatenate([(low << 16) % _MODULI, low], axis=1), np.float64)
