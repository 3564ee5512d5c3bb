"""The baseline in Hypothesis, tuned: long axes, sparse arrays, many special values, no shrinking.

hypothesis_peer.py LIBRARY FUNCTION SECONDS SEED prints the seconds to the first failure, or "inf".
"""

import ctypes
import os
import sys
import time
from typing import NoReturn

import numpy as np
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.typing import NDArray

SPECIALS = [0.0, -0.0, 1.0, -1.0, np.nan, -np.nan, np.inf, -np.inf, 2.0**-149, 2.0**127]
elements = st.sampled_from(SPECIALS) | st.floats(width=32)
near_powers = st.builds(lambda k, d: max(2**k + d, 1), st.integers(1, 17), st.integers(-3, 3))
shapes = st.tuples(st.integers(1, 4), st.integers(1, 64) | st.integers(1, 5000) | near_powers)
inputs = arrays(np.float32, shapes, elements=elements, fill=elements)
TUNED = settings(
    deadline=None, database=None, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
)


def end(seconds: float) -> NoReturn:
    print(seconds, flush=True)
    os._exit(0)


def main() -> None:
    function = ctypes.CDLL(sys.argv[1])[sys.argv[2]]
    function.argtypes = [
        ctypes.c_void_p,
        ctypes.c_int64,
        ctypes.c_int64,
        ctypes.c_void_p,
        ctypes.c_void_p,
    ]
    start = time.monotonic()

    @seed(int(sys.argv[4]))
    @settings(TUNED, max_examples=10**9)
    @given(inputs)
    def check(x: NDArray[np.float32]) -> None:
        value, index = np.empty(len(x), np.float32), np.empty(len(x), np.int64)
        function(x.ctypes.data, *x.shape, value.ctypes.data, index.ctypes.data)
        if not np.array_equal(value, x.max(1), equal_nan=True) or (index != x.argmax(1)).any():
            end(time.monotonic() - start)
        if time.monotonic() - start > float(sys.argv[3]):
            end(float("inf"))

    check()


if __name__ == "__main__":
    main()
