"""The Mersenne Twister, which is R's default generator."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tidyimb.core.arrays import Floats, Ints

_POWERS = np.cumprod([1] + [69069] * (51 + 624), dtype=np.uint32)


class Twister:
    """NumPy's, seeded as R seeds it."""

    def __init__(self, seed: int) -> None:
        # R applies x -> 69069 x + 1 to the seed again and again, modulo 2 ** 32, and drops the first 51 results.
        words = _POWERS[1:] * np.uint32(int(seed) % 2**32) + _POWERS[:-1].cumsum(dtype=np.uint32)
        self._bits = np.random.MT19937(0)
        self.state = {"bit_generator": "MT19937", "state": {"key": words[51:], "pos": 624}}

    @property
    def state(self) -> Mapping[str, Any]:
        return self._bits.state

    @state.setter
    def state(self, state: Any) -> None:
        self._bits.state = state

    def words(self, size: int) -> Ints:
        return self._bits.random_raw(size).view(np.int64)

    @staticmethod
    def uniforms(words: Ints) -> Floats:
        found = words * 2.0**-32
        found[words == 0] = 2.0**-33  # R never returns exactly 0
        return found

    @staticmethod
    def leading_bits(words: Ints) -> Ints:
        """The first 16 bits of each word's uniform number."""
        return words >> 16
