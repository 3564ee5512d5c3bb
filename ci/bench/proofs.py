"""Measures `nanfuzz prove` on the bundled kernels.

right    proves right kernels, and counts those that are proved at every length
faults   fuzzes each fault, and proves it at the shape where it fails; a proof there is an error
speed    times a CUB argmax on one core, by summaries and by one whole query for each length
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from common import DEFAULT_NANFUZZ, ROOT, Result, fuzz, print_head, print_row, run

ARGMAX = [ROOT / "ci/bench/cub_argmax.cu", "--op=maxloc", "--index-type=i32", "--rows=1"]
ARGMAX += ["--call=argmax<<<rows, 128>>>(x, value, index, n)"]


def prove(args: argparse.Namespace, *more: object) -> Result:
    return run(args.nanfuzz, "prove", *more, f"--time={args.time}", "--jobs=1")


def targets(args: argparse.Namespace, default: str) -> list[str]:
    command = [args.nanfuzz, "targets", *(args.names or [default]), "--device=cpu", "--json"]
    return [target["name"] for target in json.loads(subprocess.check_output(command))["targets"]]


def shortfall(result: Result) -> str:
    reasons = [reason for proof in result["proofs"] for reason in proof["reasons"]]
    return f"from {reasons[0]['lengths'][0][0]}: {reasons[0]['reason']}" if reasons else ""


def right(args: argparse.Namespace, more: list[str]) -> int:
    statuses: Counter[int] = Counter()
    print_head(["target", "ops", "exit status", "seconds", "unknown"])
    for name in targets(args, "fixed"):
        if (result := prove(args, name, *more))["status"] != 2:
            statuses[result["status"]] += 1
            ops = " ".join(dict.fromkeys(proof["op"] for proof in result["proofs"]))
            print_row([name, ops, result["status"], round(result["seconds"], 1), shortfall(result)])
    print(f"{statuses[0]} proved, {statuses[3]} unknown, {statuses[1]} refuted")
    return int(statuses[1] > 0)


def verdict_on_fault(args: argparse.Namespace, name: str, out: Path) -> list[object]:
    options = [f"--time={args.time}", "--stop-on-first", "--seed=1", "--jobs=1", "--timeout=1"]
    findings = fuzz(args.nanfuzz, f"{name}@cpu", *options, "--max-bytes=1M", keep=out)["findings"]
    if not findings:
        return ["", "beyond a proof's sizes", ""]
    shape = findings[0]["shape"]
    result = prove(args, name, f"--at={findings[0]['case']}", "--timeout=1")
    return [shape, {0: "PROVED", 1: "refuted"}.get(result["status"], "unknown"), shortfall(result)]


def faults(args: argparse.Namespace, _: list[str]) -> int:
    verdicts: Counter[object] = Counter()
    print_head(["fault", "fails at", "verdict", ""])
    for name in targets(args, "faults"):
        if " compare" not in (prove(args, name, "--length=2")["error"] or ""):
            with tempfile.TemporaryDirectory() as out:
                row = verdict_on_fault(args, name, Path(out))
            verdicts[row[1]] += 1
            print_row([name, *row])
    print(dict(verdicts))
    return int(verdicts["PROVED"] > 0)


def speed(args: argparse.Namespace, _: list[str]) -> int:
    prove(args, *ARGMAX, "--length=1")  # builds it
    os.sched_setaffinity(0, {0})
    print_head(["method", "lengths", "proved", "seconds", "peak MB so far"])
    for method, lengths in (("summaries", 1024), ("summaries", 4096), ("whole", 1024)):
        os.environ["NANFUZZ_PROOF_METHOD"] = method
        result = prove(args, *ARGMAX, f"--length=1:{lengths}")
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10
        print_row([method, lengths, result["proofs"][0]["proved"], result["seconds"], peak])
    return 0


def main() -> int:
    parts = {"right": right, "faults": faults, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("names", nargs="*", help="targets, in place of the part's own")
    parser.add_argument("--nanfuzz", type=Path, default=DEFAULT_NANFUZZ)
    parser.add_argument("--time", type=float, default=120, help="seconds for each run")
    args, more = parser.parse_known_args()
    return parts[args.part](args, more)


if __name__ == "__main__":
    sys.exit(main())
