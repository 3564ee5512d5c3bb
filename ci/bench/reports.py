"""Runs the models of public reports in examples/reports: how soon each fault is found and
minimized on one core, and whether its fix is clean."""

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from common import DEFAULT_NANFUZZ, ROOT, print_head, print_row

FOLDER = ROOT / "examples" / "reports"


def run(args: argparse.Namespace, name: str, seed: int, is_fixed: bool) -> Any:
    bound = [f"--cases={args.cases}"] if is_fixed else ["--time=10s", "--stop-on-first"]
    with tempfile.TemporaryDirectory() as out:
        command = [args.nanfuzz, "fuzz", name, f"--seed={seed}", "--jobs=1", "--json", *bound]
        done = subprocess.run(
            ["taskset", "-c", str(args.core), *command, f"--out={out}"],
            cwd=FOLDER,
            env={**os.environ, **({"FIXED": "1"} if is_fixed else {})},
            capture_output=True,
            check=False,
        )
    return json.loads(done.stdout) | {"status": done.returncode}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nanfuzz", type=Path, default=DEFAULT_NANFUZZ)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--fixed-seeds", type=int, default=20)
    parser.add_argument("--cases", type=int, default=400, help="for each seed of a fix")
    parser.add_argument("--core", type=int, default=0)
    parser.add_argument("--filter", default="", help="a regular expression")
    args = parser.parse_args()
    names = re.findall(r"(?m)^  ([\w-]+):$", (FOLDER / "nanfuzz.yaml").read_text())
    print_head(["model", "found", "median seconds", "as", "needs", "fix is clean"])
    for name in filter(re.compile(args.filter).search, names):
        runs = [run(args, name, seed, False) for seed in range(1, args.seeds + 1)]
        found = [r for r in runs if r["status"] == 1 and r["findings"][0]["minimized"]]
        first = found[0]["findings"][0] if found else {"kind": "", "needs": []}
        seconds = statistics.median(r["targets"][0]["seconds"] for r in runs) if runs else 0
        fixes = [run(args, name, seed, True) for seed in range(1, args.fixed_seeds + 1)]
        clean = f"{sum(not r['status'] for r in fixes)} of {len(fixes)}"
        needs = ", ".join(first["needs"])
        print_row(
            [name, f"{len(found)} of {len(runs)}", f"{seconds:.1f}", first["kind"], needs, clean]
        )


if __name__ == "__main__":
    main()
