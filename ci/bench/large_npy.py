"""Time, memory and disk for replaying one large .npy file that fails."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import DEFAULT_NANFUZZ, ROOT, print_head, print_row

# In a process of its own, since a child's peak memory starts from its parent's.
MAKE = """import numpy, sys
x = numpy.random.default_rng(1).random((1, int(sys.argv[1]) * 250000), numpy.float32)
x[0, -1] = 2
numpy.save(sys.argv[2], x)"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, nargs="*", default=[DEFAULT_NANFUZZ])
    parser.add_argument("--megabytes", type=int, nargs="+", default=[40, 400])
    args = parser.parse_args()
    print_head(["nanfuzz", "MB", "seconds", "MB of memory, in its largest process", "MB on disk"])
    for megabytes in args.megabytes:
        for program in args.programs:
            with tempfile.TemporaryDirectory() as folder:
                array, out = Path(folder, "x.npy"), Path(folder, "out")
                subprocess.run([sys.executable, "-c", MAKE, str(megabytes), array], check=True)
                target = [
                    f"{ROOT}/tests/data/rows.c:two_faults",
                    str(array),
                    "--op=maxloc",
                    "--max-bytes=1G",
                ]
                start = time.monotonic()
                run = subprocess.Popen(
                    [program, "replay", *target, "--out", out], stdout=subprocess.DEVNULL
                )
                _, status, usage = os.wait4(run.pid, 0)
                seconds = time.monotonic() - start
                if os.waitstatus_to_exitcode(status) != 1:
                    raise RuntimeError("the array does not fail")
                disk = sum(path.stat().st_size for path in out.rglob("*"))
                print_row(
                    [
                        program,
                        megabytes,
                        f"{seconds:.2f}",
                        round(usage.ru_maxrss * 1024e-6),
                        round(disk * 1e-6),
                    ]
                )


if __name__ == "__main__":
    main()
