"""The time to replay 10,000 small cases against a C function, and 100,000; and to minimize."""

import argparse
import json
import random
import subprocess
import tempfile
import time
from pathlib import Path

from common import DEFAULT_NANFUZZ, ROOT

ROWS = ROOT / "tests/data/rows.c"
HEAD = {"format": 1, "op": "maxloc", "dtype": "f32", "axes": [1]}


def seconds(nanfuzz: Path, work: str, status: int, *args: str) -> float:
    start = time.monotonic()
    done = subprocess.run([nanfuzz, *args], cwd=work, capture_output=True, check=False)
    if done.returncode != status:
        raise RuntimeError(done.stderr)
    return time.monotonic() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nanfuzz", type=Path, default=DEFAULT_NANFUZZ)
    nanfuzz, rng = parser.parse_args().nanfuzz, random.Random(1)
    with tempfile.TemporaryDirectory() as work:
        for count in (10_000, 100_000):
            Path(work, str(count)).mkdir()
            for i in range(count):
                values = rng.choices([0, 1, -2.5, "nan", "inf", "-0"], k=rng.randint(1, 32))
                Path(work, f"{count}/{i}.json").write_text(
                    json.dumps({**HEAD, "shape": [1, len(values)], "values": values})
                )
            taken = seconds(nanfuzz, work, 0, "replay", f"{ROWS}:right", str(count))
            print(f"replay {count:,}: {taken:.2f} s")
        values = [*(round(rng.uniform(-1, 1), 3) for _ in range(2**20 - 1)), 2]
        Path(work, "big.json").write_text(
            json.dumps({**HEAD, "shape": [1, 2**20], "values": values})
        )
        taken = seconds(nanfuzz, work, 0, "replay", f"{ROWS}:right", "big.json")
        print(f"read, compile and run 2^20 random elements: {taken:.2f} s")
        for name in ("two_faults", "only_past_70000", "only_past_a_million"):
            taken = seconds(nanfuzz, work, 1, "minimize", f"{ROWS}:{name}", "big.json")
            print(f"read, compile and minimize them on {name}: {taken:.2f} s")


if __name__ == "__main__":
    main()
