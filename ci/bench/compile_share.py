"""The share of a run that JAX or CuPy spends compiling, by its own clock, from an empty cache."""

import argparse
import os
import tempfile
from pathlib import Path

from common import DEFAULT_NANFUZZ, fuzz


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nanfuzz", type=Path, default=DEFAULT_NANFUZZ)
    parser.add_argument("--time", default="60s")
    parser.add_argument("library", choices=["jax", "cupy"])
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        log = Path(work, "log")
        os.environ.update(COMPILE_LOG=str(log), COMPILE_LIBRARY=args.library, CUPY_CACHE_DIR=work)
        result = fuzz(
            args.nanfuzz, Path(__file__).with_name("compile_timers.py"), "--time", args.time
        )
        compiling = sum(map(float, log.read_text().split()))
    (target,) = result["targets"]
    print(f"{args.library} on {target['device']}: {compiling:.1f} s of {target['seconds']:.1f} s")
    print(f"{target['cases']:,} cases, {target['judged']:,} slices")
    for finding in result["findings"]:
        print("{kind} {op} {dtype} {input}: expected {expected}, got {got}".format(**finding))


if __name__ == "__main__":
    main()
