"""Times nanfuzz, a plain libFuzzer harness and tuned Hypothesis on rows.c, each on one core.

nanfuzz has its defaults and no coverage. Fails if it misses a fault, or if anyone flags `right`.
"""

import argparse
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import DEFAULT_NANFUZZ, MISSED, ONE_CORE, first_hit, print_head, print_row

HERE = Path(__file__).parent


def with_nanfuzz(args: argparse.Namespace, work: Path, name: str, seed: int) -> float:
    options = ["--op", "maxloc", "--time", args.time, "--seed", seed]
    return first_hit(args.nanfuzz, f"{work}/rows.so:{name}", *options, one_core=True)


def with_libfuzzer(args: argparse.Namespace, work: Path, name: str, seed: int) -> float:
    build = ["clang", "-O2", "-fsanitize=fuzzer", f"-DFAULT={name}", "-o", "plain", "rows.o"]
    subprocess.run([*build, str(HERE / "plain_harness.c")], cwd=work, check=True)
    start = time.monotonic()
    command = [*ONE_CORE, "./plain", f"-max_total_time={args.time}", f"-seed={seed}"]
    done = subprocess.run(command, cwd=work, capture_output=True, check=False)
    return time.monotonic() - start if b"deadly signal" in done.stderr else MISSED


def with_hypothesis(args: argparse.Namespace, work: Path, name: str, seed: int) -> float:
    peer = [sys.executable, str(HERE / "hypothesis_peer.py"), f"{work}/rows.so", name]
    command = [*ONE_CORE, *peer, str(args.time), str(seed)]
    return float(subprocess.run(command, cwd=work, capture_output=True, check=True).stdout)


def show(times: list[float]) -> str:
    median, longest = statistics.median(times), max(times)
    text = "missed" if median == MISSED else f"{median:.3f}"
    return text + f" ({longest:.2f})" * (len(times) > 1 and longest < MISSED)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nanfuzz", type=Path, default=DEFAULT_NANFUZZ)
    parser.add_argument("--time", type=int, default=10, help="seconds for each run")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--peer-seeds", type=int, default=1, help="a miss takes the whole time")
    args = parser.parse_args()
    source = HERE / "rows.c"
    names = re.findall(r"^(?:TAKES_IF|ENDS_WITH)\((\w+)", source.read_text(), re.MULTILINE)
    tools = {"nanfuzz": (with_nanfuzz, args.seeds)}
    if args.peer_seeds:
        tools["plain libFuzzer"] = (with_libfuzzer, args.peer_seeds)
        tools["Hypothesis"] = (with_hypothesis, args.peer_seeds)
    times: dict[str, list[float]] = {tool: [] for tool in tools}
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        for flags in ("-shared -fPIC -o rows.so", "-c -fsanitize=fuzzer-no-link -o rows.o"):
            subprocess.run(["clang", "-O2", *flags.split(), source], cwd=work, check=True)
        print_head(["median (longest) seconds", *tools])
        for name in names:
            row = {
                tool: [run(args, work, name, seed + 1) for seed in range(seeds)]
                for tool, (run, seeds) in tools.items()
            }
            print_row([name, *map(show, row.values())])
            for tool in tools:
                times[tool] += row[tool]
        alarms = [tool for tool, (run, _) in tools.items() if run(args, work, "right", 1) < MISSED]
    print_row(["found", *(f"{sum(t < MISSED for t in ts)} of {len(ts)}" for ts in times.values())])
    print_row(["all", *map(show, times.values())])
    print("false alarms:", alarms)
    return int(MISSED in times["nanfuzz"] or bool(alarms))


if __name__ == "__main__":
    sys.exit(main())
