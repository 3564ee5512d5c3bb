"""Fuzzes each kernel in kernels/faults from an empty queue, and prints the time to its first hit.

Fails if one is missed. With --findings, fuzzes each for the whole time, and counts its findings.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import DEFAULT_NANFUZZ, MISSED, first_hit, fuzz, print_head, print_row

NEEDS_GIGABYTES = "faults/int32-index"
MOST_FINDINGS = 3


def faults_of(nanfuzz: Path, device: str) -> list[str]:
    command = [str(nanfuzz), "targets", "faults", "--device", device, "--json"]
    listed = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["targets"]
    return [t["name"] for t in listed if t["name"] != NEEDS_GIGABYTES]


def list_faults(args: argparse.Namespace) -> list[str]:
    names = faults_of(args.nanfuzz, args.device)
    shared = faults_of(args.release, args.device) if args.release else names
    return [name for name in names if name in shared and re.search(args.filter, name)]


def contenders(args: argparse.Namespace) -> dict[str, tuple[Path, str]]:
    """By its column's name, a command and an option."""
    own = {variant: (args.nanfuzz, variant) for variant in args.variants}
    return own | ({"the release": (args.release, args.variants[0])} if args.release else {})


def options(args: argparse.Namespace, seed: int) -> list[object]:
    return [
        "--device",
        args.device,
        "--time",
        args.time,
        "--seed",
        seed,
        "--jobs",
        args.jobs,
        "--timeout",
        1,
    ]


def count_findings(args: argparse.Namespace, name: str) -> bool:
    findings = fuzz(args.nanfuzz, name, *options(args, 1), keep=args.keep and args.keep / name)[
        "findings"
    ]
    print_row([name, len(findings), "; ".join(f"{f['kind']} {f['shape']}" for f in findings)])
    return 1 <= len(findings) <= MOST_FINDINGS


def time_to_find(args: argparse.Namespace, name: str) -> list[list[float]]:
    """For each contender, the time on each seed; a miss is infinite."""
    rows: list[list[float]] = [[] for _ in contenders(args)]
    for seed in range(1, args.seeds + 1):
        for times, (nanfuzz, variant) in zip(rows, contenders(args).values(), strict=True):
            times.append(first_hit(nanfuzz, name, *options(args, seed), variant))
    print_row([name, *(f"{statistics.median(times):.3f} ({max(times):.2f})" for times in rows)])
    return rows


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nanfuzz", type=Path, default=DEFAULT_NANFUZZ)
    parser.add_argument("--release", type=Path, help="an earlier nanfuzz, on the faults both have")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--time", default="120s")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--jobs", type=int, default=1, help="for each run")
    parser.add_argument("--parallel", type=int, default=2, help="runs at once")
    parser.add_argument("--filter", default="", help="a regular expression")
    parser.add_argument("--findings", action="store_true")
    parser.add_argument("--keep", type=Path, help="a new folder, for those findings")
    parser.add_argument(
        "variants",
        nargs="*",
        default=["--engine=libfuzzer", "--engine=afl"],
        help="after --: an option for each column",
    )
    args = parser.parse_args()
    with ThreadPoolExecutor(args.parallel) as pool:
        if args.findings:
            print_head(["fault", "findings", "kinds and shapes"])
            return int(
                not all(list(pool.map(lambda name: count_findings(args, name), list_faults(args))))
            )
        print_head(["median (longest) seconds", *contenders(args)])
        table = list(pool.map(lambda name: time_to_find(args, name), list_faults(args)))
    columns = [[t for row in table for t in row[i]] for i in range(len(contenders(args)))]
    print_row(["found", *(f"{sum(t < MISSED for t in c)} of {len(c)}" for c in columns)])
    print_row(["all", *(f"{statistics.median(c):.3f} ({max(c):.2f})" for c in columns)])
    print_row(["mean", *(f"{statistics.mean(c):.3f}" for c in columns)])
    return int(any(MISSED in column for column in columns))


if __name__ == "__main__":
    sys.exit(main())
