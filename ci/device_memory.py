"""Fuzzes on a GPU, and samples what its workers hold of the GPU's memory.

Fails if that is over the bound of docs/overnight.md, or grows by over 10% in the second half.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from kill_test import ROOT, below

MAX_MIB, CONTEXT_MIB = 256, 1024


def mebibytes(pid: int) -> int:
    own = {str(child) for child, _ in below(pid)}
    query = ["nvidia-smi", "--query-compute-apps=pid,used_memory", "--format=csv,noheader,nounits"]
    lines = [line.split(", ") for line in subprocess.check_output(query, text=True).splitlines()]
    return sum(int(used) for process, used in lines if process in own)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nanfuzz", type=Path, default=ROOT / "build/bin/nanfuzz")
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--jobs", type=int, default=4)
    args = parser.parse_args()
    samples = []
    with tempfile.TemporaryDirectory() as out:
        command = [args.nanfuzz, "fuzz", "builtin/propagate@cuda", f"--time={args.minutes}m"]
        command += [f"--jobs={args.jobs}", f"--max-bytes={MAX_MIB}M", f"--out={out}"]
        with subprocess.Popen(command) as run:
            while run.poll() is None:
                samples.append(mebibytes(run.pid))
                time.sleep(2)
    quarters = [max(samples[len(samples) * i // 4 : len(samples) * (i + 1) // 4]) for i in range(4)]
    bound = CONTEXT_MIB + args.jobs * MAX_MIB * 4
    print(f"most MiB in each quarter: {quarters}; the bound is {bound}")
    is_flat = 0 < quarters[3] <= 1.1 * max(quarters[:2])
    return run.returncode or int(not is_flat or max(quarters) > bound)


if __name__ == "__main__":
    sys.exit(main())
