"""Accepts each fault of the zoo, and adds a second: that must be red, and the first alone green.

A pair counts if the second fails on an input that the first passes. The zoo needs a build with
NANFUZZ_MODULES="faults@cpu;fixed@cpu", as `ci/test` makes. With --alike, the faults are those of
tests/data/two_faults.c, which are harder to tell apart.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# The f32 maxima that return, and that fail within the bytes allowed below.
PLAIN = """last-vector-flag later-nan bare-compare fmax-skips position-decides bit-order nan-in-tail
    no-tie-break arrival-order zeros-tie flushes-subnormals flt-min-start finite-seed sentinel-index
    idle-lanes-zero padded-pieces atomic-drops-nan atomic-negative-zero unsigned-atomic
    stale-scratch missing-barrier reads-past-the-end whole-tiles"""
WITH_LAYOUTS = "memory-order-index strided-zero assumes-contiguous skips-unaligned-head"


ALIKE = re.findall(r'X\("([\w-]+)"', (ROOT / "tests/data/two_faults.c").read_text())


class Check:
    def __init__(self, args: argparse.Namespace, work: Path) -> None:
        self.args, self.work = args, work

    def run(self, *words: object, **faults: str) -> tuple[int, list[str]]:
        """The exit status, and the new findings."""
        families = self.args.nanfuzz.resolve().parents[1] / "lib/nanfuzz/targets"
        env = {"NANFUZZ_CACHE": str(self.work), **os.environ, "FAMILIES": str(families), **faults}
        source = "two_faults.c" if self.args.alike else "two_faults.cu@cpu"
        target = [ROOT / "tests/data" / source, "--max-bytes=64K"]
        with tempfile.TemporaryDirectory(dir=self.work) as out:
            command = [self.args.nanfuzz, words[0], *target, "--out", out, "--json", *words[1:]]
            done = subprocess.run(list(map(str, command)), env=env, capture_output=True, text=True)
        result = json.loads(done.stdout)
        new = ["{kind} {input}".format(**f) for f in result["findings"] if not f["known"]]
        return done.returncode, new or [result["error"]]

    def fuzz(self, seed: int, *words: object, **faults: str) -> tuple[int, list[str]]:
        return self.run("fuzz", "--cases", self.args.cases, "--seed", seed, *words, **faults)

    def conform(self, first: str, **faults: str) -> tuple[int, list[str]]:
        known = ("--known", self.work / first / "known.json")
        return self.run(
            "conform", "--level=quick", "--filter=[!r]*", "--jobs=1", *known, FIRST=first, **faults
        )

    def alone(self, first: str) -> bool:
        out, known = self.work / first / "out", self.work / first / "known.json"
        self.fuzz(0, "--out", out, "--cases", 3 * self.args.cases, FIRST=first)
        accept = [self.args.nanfuzz, "accept", out, "--known", known]
        subprocess.run(accept, check=True, capture_output=True)
        seeds = range(1, self.args.seeds + 1)
        runs = [self.fuzz(seed, "--known", known, FIRST=first) for seed in seeds]
        alarms = [new for status, new in (*runs, self.conform(first)) if status]
        print(f"{first} alone: {len(alarms)} false alarms", *alarms[:3], flush=True)
        return not alarms

    def pair(self, names: tuple[str, str]) -> bool | None:
        """None if the pair does not count."""
        first, second = names
        if not self.fuzz(1, "--stop-on-first", FIRST=first, SECOND=second, HIDE_FIRST="1")[0]:
            return None
        known = ("--known", self.work / first / "known.json", "--stop-on-first")
        statuses = (
            self.fuzz(1, *known, FIRST=first, SECOND=second)[0],
            self.conform(first, SECOND=second)[0],
        )
        if statuses == (1, 0) and not self.conform(first, SECOND=second, HIDE_FIRST="1")[0]:
            return None  # no test of the quick suite shows the second
        if statuses != (1, 1):
            print(f"{first} hides {second}: fuzz and conform exit with {statuses}", flush=True)
        return statuses == (1, 1)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nanfuzz", type=Path, default=ROOT / "build/bin/nanfuzz")
    parser.add_argument("--alike", action="store_true", help="faults in C, in place of the zoo")
    parser.add_argument("--firsts", type=int, default=27, help="how many faults to accept")
    parser.add_argument("--seconds", type=int, default=8, help="how many to add to each")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--cases", type=int, default=1000)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--first", action="append", help="this one, in place of a sample")
    args = parser.parse_args()
    rng = random.Random(1)
    seconds = ALIKE if args.alike else PLAIN.split()
    every = ALIKE if args.alike else seconds + WITH_LAYOUTS.split()
    firsts = args.first or rng.sample(every, min(args.firsts, len(every)))
    pairs = [
        (a, b) for a in firsts for b in rng.sample([b for b in seconds if b != a], args.seconds)
    ]
    with tempfile.TemporaryDirectory() as work, ThreadPoolExecutor(args.jobs) as pool:
        check = Check(args, Path(work))
        check.run("fuzz", "--cases=1", FIRST=firsts[0])  # so that it is built once
        green = list(pool.map(check.alone, firsts))
        red = [is_red for is_red in pool.map(check.pair, pairs) if is_red is not None]
    print(f"{sum(green)} of {len(green)} faults stay green; {sum(red)} of {len(red)} pairs are red")
    return int(not (all(green) and all(red) and (red or not pairs)))


if __name__ == "__main__":
    sys.exit(main())
