"""Fuzzes for 30 minutes, and compares memory and rate in the last five with minutes 5 to 10.

Further arguments replace the targets and options. Fails on a change of over 10%, or 100 MB on disk.
"""

import argparse
import contextlib
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from kill_test import ROOT, below


def memory_of(pid: int) -> int:
    """Proportional set size in KiB, so that shared memory counts once."""
    with contextlib.suppress(OSError):
        found = re.search(r"^Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.M)
        return int(found[1]) if found else 0
    return 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nanfuzz", type=Path, default=ROOT / "build/bin/nanfuzz")
    parser.add_argument("--minutes", type=float, default=30)
    args, more = parser.parse_known_args()
    total, samples = 60 * args.minutes, []
    with tempfile.TemporaryDirectory() as out:
        command = [
            args.nanfuzz,
            "fuzz",
            *(more or [f"{ROOT}/ci/bench/rows.c:nan_in_tail", "--op", "maxloc"]),
            "--time",
            str(total),
            "--out",
            out,
        ]
        with subprocess.Popen(command) as run:
            start = time.monotonic()
            while run.poll() is None:
                pids = [run.pid, *(pid for pid, _ in below(run.pid))]
                samples.append((time.monotonic() - start, sum(map(memory_of, pids)) / 1024))
                time.sleep(5)
        timeline = json.loads(next(Path(out).glob("runs/*.json")).read_text())["timeline"]
        disk = sum(os.lstat(path).st_blocks * 512 for path in Path(out).rglob("*")) / 1e6

    def figures(begin: float, end: float) -> tuple[float, float]:
        points = [point for point in timeline if begin <= point[0] <= end]
        rate = (points[-1][1] - points[0][1]) / (points[-1][0] - points[0][0])
        return statistics.median(size for at, size in samples if begin <= at <= end), rate

    early, late = figures(total / 6, total / 3), figures(total * 5 / 6, total)
    changes = [b / a - 1 for a, b in zip(early, late, strict=True)]
    for name, a, b, change in zip(("MiB", "slices/s"), early, late, changes, strict=True):
        print(f"{name}: {a:,.0f}, then {b:,.0f} ({change:+.1%})")
    print(f"the folder: {disk:.1f} MB")
    return int(max(map(abs, changes)) > 0.1 or disk >= 100)


if __name__ == "__main__":
    sys.exit(main())
