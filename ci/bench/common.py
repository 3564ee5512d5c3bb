"""What the benchmarks share: running nanfuzz, and printing tables."""

import json
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
DEFAULT_NANFUZZ = ROOT / "build" / "bin" / "nanfuzz"
Result = dict[str, Any]


def fuzz(nanfuzz: Path, *args: object, one_core: bool = False) -> Result:
    """One run with an empty queue, and the JSON that it prints, with its exit status."""
    with tempfile.TemporaryDirectory() as out:
        command = [str(nanfuzz), "fuzz", *map(str, args), "--out", out, "--json"]
        done = subprocess.run(
            ["taskset", "-c", "0"] * one_core + command, capture_output=True, check=False
        )
    result: Result = json.loads(done.stdout)
    result["status"] = done.returncode
    return result


def first_hit(result: Result) -> float | None:
    """Seconds to the first failure. A run that could not test is an error, not a miss."""
    if result["status"] > 1:
        raise RuntimeError(result["error"])
    return min((float(finding["seconds"]) for finding in result["findings"]), default=None)


def print_row(cells: Iterable[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_head(names: Sequence[str]) -> None:
    print_row(names)
    print("|" + "---|" * len(names), flush=True)
