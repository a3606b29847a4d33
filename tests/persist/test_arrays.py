import io

import numpy as np
import pytest

from tidyimb.persist.arrays import to_npy

TABLE = np.arange(12.0).reshape(3, 4)


@pytest.mark.parametrize("array", [TABLE, TABLE.T, TABLE.T[::2], TABLE[:0], TABLE > 3, np.array(1)])
def test_an_array_has_the_bytes_that_numpy_writes(array):
    np.save(file := io.BytesIO(), array)
    assert to_npy(array) == file.getvalue()
