"""Fuzzes right kernels of each op that does arithmetic, in several styles, until so many outputs
are judged. Fails on any finding."""

import argparse
import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SHORT_ROWS = ["--length=1:12", "--rows=2000:"]
# For each op, the limits that keep a call quick; and more of them, which give many outputs.
OPS: dict[str, tuple[list[str], list[str]]] = {
    "attention": (
        ["--length=1:512", "--param=rows=1:32 heads=1:4 d=1:64"],
        ["--length=1:4", "--param=rows=32 heads=4 d=8:32"],
    ),
    "route": (["--length=1:2048", "--param=k=1:16"], ["--length=1:12", "--rows=500:"]),
    "segsum": ([], ["--param=segments=2000:"]),
    "scattersum": (["--length=1:4096"], ["--length=1:16", "--param=segments=2000:"]),
    **dict.fromkeys(("sum", "mean", "prod", "var", "norm", "cross-entropy"), ([], SHORT_ROWS)),
    **dict.fromkeys(("cumsum", "rmsnorm", "layernorm"), ([], [])),
}


def fuzz(args: argparse.Namespace, op: str, seed: int) -> tuple[int, int, int]:
    """The outputs judged, the cases, and the findings. Odd seeds are built with fast math."""
    limits, many = OPS[op]
    with tempfile.TemporaryDirectory() as out:
        command = [args.nanfuzz, "fuzz", f"{ROOT}/tests/data/styles.cu@{args.device}", f"--op={op}"]
        command += [f"--time={args.time}", "--max-bytes=512K", "--jobs=1", f"--seed={seed}"]
        command += [
            *limits,
            *many * (seed > args.plain_seeds),
            *["--cflags=--use_fast_math"] * (seed % 2),
        ]
        command += ["--out", str(args.keep / f"{op}-{seed}") if args.keep else out, "--json"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    result = json.loads(done.stdout)
    if done.returncode:
        print(done.stderr, flush=True)
    if done.returncode > 1:
        sys.exit(done.returncode)
    return result["slices"], result["cases"], len(result["findings"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nanfuzz", type=Path, default=ROOT / "build/bin/nanfuzz")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--outputs", type=int, default=10**7, help="for each op")
    parser.add_argument("--time", default="6s", help="for each seed")
    parser.add_argument("--plain-seeds", type=int, default=2, help="before those for many outputs")
    parser.add_argument("--parallel", type=int, default=2, help="ops at once")
    parser.add_argument("--keep", type=Path, help="a folder for the findings")
    parser.add_argument("ops", nargs="*", default=list(OPS))
    args = parser.parse_args()

    def check(op: str) -> int:
        runs: list[tuple[int, int, int]] = []
        while len(runs) < args.plain_seeds or sum(run[0] for run in runs) < args.outputs:
            runs.append(fuzz(args, op, len(runs) + 1))
        judged, cases, findings = map(sum, zip(*runs, strict=True))
        print(f"{op}: {findings} findings in {judged:,} outputs of {cases:,} cases", flush=True)
        return findings

    with ThreadPoolExecutor(args.parallel) as pool:
        return int(sum(pool.map(check, args.ops)) > 0)


if __name__ == "__main__":
    sys.exit(main())
