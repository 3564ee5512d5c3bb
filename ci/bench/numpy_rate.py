"""Slices a second on numpy.argmax, on one core: nanfuzz, and the tuned Hypothesis test."""

import argparse
import os
import time
from pathlib import Path

import numpy as np
from common import DEFAULT_NANFUZZ, fuzz
from hypothesis import given, seed, settings
from hypothesis_peer import TUNED, inputs
from numpy.typing import NDArray


def hypothesis_rate(examples: int) -> float:
    """Its oracle is one more NumPy call, which costs it far less than a scalar reference would."""
    rows = []

    @seed(1)
    @settings(TUNED, max_examples=examples)
    @given(inputs)
    def check(x: NDArray[np.float32]) -> None:
        assert np.array_equal(x[range(len(x)), x.argmax(1)], x.max(1), equal_nan=True)
        rows.append(len(x))

    start = time.monotonic()
    check()
    return sum(rows) / (time.monotonic() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nanfuzz", type=Path, default=DEFAULT_NANFUZZ)
    parser.add_argument("--time", default="10s")
    args = parser.parse_args()
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    (target,) = fuzz(
        args.nanfuzz, "numpy/argmax", "--contract=numpy", "--dtype=f32", "--time", args.time
    )["targets"]
    ours, theirs = target["judged"] / target["seconds"], hypothesis_rate(3000)
    print(f"nanfuzz {ours:,.0f}, Hypothesis {theirs:,.0f}: {ours / theirs:,.0f} times")


if __name__ == "__main__":
    main()
