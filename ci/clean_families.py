"""Fuzzes each family's correct kernel until so many outputs are judged. Fails on any finding."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FAMILIES = "integers absmax scan segment scatter pool elementwise order softmax"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nanfuzz", type=Path, default=ROOT / "build/bin/nanfuzz")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--outputs", type=int, default=10**7)
    args = parser.parse_args()
    for family in FAMILIES.split():
        judged = cases = seed = 0
        while judged < args.outputs:
            seed += 1
            # A reduction has one output a row, so after the first run it gets more rows.
            shapes = ["--length=1:40", "--rows=1000:"] * (
                seed > 1 and family in FAMILIES.split()[:2]
            )
            with tempfile.TemporaryDirectory() as out:
                command = [args.nanfuzz, "fuzz", f"builtin/{family}@{args.device}", "--time=5s"]
                command += [*shapes, f"--seed={seed}", "--out", out, "--json"]
                done = subprocess.run(command, capture_output=True, text=True, check=False)
            if done.returncode:
                sys.exit(done.stderr)
            result = json.loads(done.stdout)
            judged, cases = judged + result["slices"], cases + result["cases"]
        print(
            f"{family}: {judged:,} outputs in {cases:,} cases, on {result['targets'][0]['device']}",
            flush=True,
        )
    return 0


if __name__ == "__main__":
    sys.exit(main())
