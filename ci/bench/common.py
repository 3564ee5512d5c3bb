"""What the benchmarks share: running nanfuzz, and printing tables."""

import json
import os
import re
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
DEFAULT_NANFUZZ = ROOT / "build" / "bin" / "nanfuzz"
MISSED = float("inf")
ONE_CORE = ["taskset", "-c", "0"]
Result = dict[str, Any]


def fuzz(nanfuzz: Path, *args: object, keep: Path | None = None) -> Result:
    return run(nanfuzz, "fuzz", *args, keep=keep)


def run(nanfuzz: Path, verb: str, *args: object, keep: Path | None = None) -> Result:
    """One run in an empty folder, and the JSON that it prints, with its exit status."""
    with tempfile.TemporaryDirectory() as out:
        command = [str(nanfuzz), verb, *map(str, args), "--out", str(keep or out), "--json"]
        done = subprocess.run(command, capture_output=True, check=False)
    result: Result = json.loads(done.stdout)
    result["status"] = done.returncode
    return result


def first_hit(nanfuzz: Path, *args: object, one_core: bool = False) -> float:
    """Seconds to the first failure from an empty queue, or MISSED. Does not minimize it."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as out:
        command = [*ONE_CORE * one_core, str(nanfuzz), "fuzz", *map(str, args), "--out", out]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, env={**os.environ, "TMPDIR": out}
        ) as run:
            for line in run.stdout or []:
                if found := re.match(r"first failure after ([\d.]+) s", line):
                    run.kill()
                    run.communicate()
                    return float(found[1])
    if run.returncode:
        raise RuntimeError(f"{command} exited with {run.returncode}")
    return MISSED


def print_row(cells: Iterable[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_head(names: Sequence[str]) -> None:
    print_row(names)
    print("|" + "---|" * len(names), flush=True)
