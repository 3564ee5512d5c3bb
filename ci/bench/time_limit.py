"""How far past --time a run goes, and how small its findings are, beside another nanfuzz."""

import argparse
import json
import math
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import DEFAULT_NANFUZZ, fuzz, print_head, print_row

SLOW = """#include <stdint.h>
#include <unistd.h>
void f(const float *x, int64_t rows, int64_t n, float *value, int64_t *index) {
  sleep(1);
  for (int64_t r = 0; r < rows; r++) value[r] = x[r * n];
}"""
HANG_SECONDS = 10  # the usual --timeout: a hang is a call in flight for so long


def measure(nanfuzz: Path, target: list[str], seconds: float) -> tuple[float, float]:
    """The seconds past the time, and the elements of the smallest finding."""
    subprocess.run([nanfuzz, "targets", *target], capture_output=True, check=True)  # builds it
    start = time.monotonic()
    findings = fuzz(nanfuzz, *target, "--time", seconds, "--seed=1", "--jobs=1")["findings"]
    late = time.monotonic() - start - seconds
    late -= HANG_SECONDS * any(f["kind"] == "hang" for f in findings)
    return late, min((math.prod(f["shape"]) for f in findings), default=math.inf)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nanfuzz", type=Path, default=DEFAULT_NANFUZZ)
    parser.add_argument("--baseline", type=Path, required=True)
    parser.add_argument("--time", type=float, default=10)
    parser.add_argument("--parallel", type=int, default=1, help="runs at once; each takes 2 cores")
    args = parser.parse_args()
    listed = json.loads(subprocess.check_output([args.nanfuzz, "targets", "faults@cpu", "--json"]))
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(args.parallel) as pool:
        Path(folder, "slow.c").write_text(SLOW)
        targets = [[f"{folder}/slow.c:f", "--op=max"]]
        targets += [[t["name"] + "@cpu"] for t in listed["targets"] if "int32" not in t["name"]]
        runs = [
            [pool.submit(measure, program, target, args.time) for target in targets]
            for program in (args.baseline, args.nanfuzz)
        ]
        print_head(["target", "baseline: s late", "elements", "now: s late", "elements"])
        for target, *both in zip(targets, *runs, strict=True):
            print_row(
                [
                    Path(target[0]).name,
                    *(
                        f"{x:.1f}" if i == 0 else x
                        for run in both
                        for i, x in enumerate(run.result())
                    ),
                ]
            )
        print_row(
            [
                "worst",
                *(
                    cell
                    for each in runs
                    for cell in (f"{max(run.result()[0] for run in each):.1f}", "")
                ),
            ]
        )


if __name__ == "__main__":
    main()
