"""What only a clock can show. These need a quiet machine, so they are not among the tests."""

import json
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
NANFUZZ = Path(sys.argv[1]).resolve() if sys.argv[1:] else ROOT / "build/bin/nanfuzz"
HOSTILE, RIGHT = f"{ROOT}/tests/data/hostile.c", f"{ROOT}/tests/data/rows.c:right"
SLEEPERS = """import functools, random, time
compiled = functools.cache(lambda shape: time.sleep(0.02))
started = functools.cache(lambda: time.sleep(4))
def compiles(x, axis): return compiled(x.shape) or x.max(axis)
def contends(x, axis): return time.sleep(0.01 * (random.random() < 0.2)) or x.max(axis)
def starts_late(x, axis): return started() or (x.max(1), x.argmax(1))
"""


def start(folder: Path, *args: str) -> subprocess.Popen[bytes]:
    (folder / "sleepers.py").write_text(SLEEPERS)
    pipe = subprocess.PIPE
    return subprocess.Popen([NANFUZZ, *args, "--json"], cwd=folder, stdout=pipe, stderr=pipe)


def run(folder: Path, *args: str) -> Any:
    return json.loads(start(folder, *args).communicate(timeout=60)[0])


def reused_share(folder: Path, function: str) -> float:
    options = ("--op=max", "--max-bytes=16K", "--time=3s")
    (target,) = run(folder, "fuzz", f"sleepers.py:{function}", *options)["targets"]
    return float(target["reused"] / target["cases"])


def a_compiler_is_noticed(folder: Path) -> bool:
    return reused_share(folder, "compiles") > 0.5


def contention_is_not_taken_for_one(folder: Path) -> bool:
    return reused_share(folder, "contends") < 0.1


def crashes_are_avoided(folder: Path) -> bool:
    result = run(folder, "fuzz", f"{HOSTILE}/segfaults", "--time=2s", "--max-bytes=16K")
    return bool(result["targets"][0]["avoided"] and result["findings"])


def a_hang_that_outlasts_the_run_is_not_lost(folder: Path) -> bool:
    options = ("--length=6:7", "--rows=1", "--time=3s", "--timeout=4", "--jobs=1")
    return [f["kind"] for f in run(folder, "fuzz", f"{HOSTILE}/spins", *options)["findings"]] == [
        "hang"
    ]


def a_hang_that_comes_now_and_then_is_not_taken_for_a_slow_call(folder: Path) -> bool:
    target = f"{ROOT}/tests/data/rare_hang.c:rare_hang"
    options = ("--op=max", "--length=40", "--rows=1", "--time=5s", "--timeout=2", "--jobs=1")
    findings = run(folder, "fuzz", target, *options, "--seed=1")["findings"]
    return [f["kind"] for f in findings] == ["hang"]


def the_clock_starts_after_the_first_call_of_both_sides(folder: Path) -> bool:
    options = ("--op=maxloc", "--max-bytes=16K", "--time=1s", "--jobs=1")
    return bool(run(folder, "diff", RIGHT, "sleepers.py:starts_late", *options)["cases"] > 1)


def a_run_ends_though_its_engine_waits_to_hand_over_failures(folder: Path) -> bool:
    options = ("--max-bytes=64K", "--jobs=1", "--seed=1", "--time=2s")
    process = start(folder, "fuzz", "faults/assumes-contiguous@cpu", *options)
    any(b"first failure" in line for line in process.stderr or [])
    process.send_signal(signal.SIGSTOP)  # meanwhile the engine fills its pipe
    time.sleep(4)
    process.send_signal(signal.SIGCONT)
    return bool(json.loads(process.communicate(timeout=60)[0])["findings"])


def many_jobs_leave_time_to_see_that_failures_are_known(folder: Path) -> bool:
    options = ("--time=2s", "--jobs=16", f"--known={ROOT}/corpus/known.json")
    results = (
        run(folder, "fuzz", f"faults/{name}@cpu", *options, f"--seed={seed}", f"--out={seed}")
        for name in ("torch-nan", "arrayfire-index")
        for seed in range(8)
    )
    return all(r["findings"] and all(f["known"] for f in r["findings"]) for r in results)


def main() -> int:
    failures = 0
    for check in (
        a_compiler_is_noticed,
        contention_is_not_taken_for_one,
        crashes_are_avoided,
        a_hang_that_outlasts_the_run_is_not_lost,
        a_hang_that_comes_now_and_then_is_not_taken_for_a_slow_call,
        the_clock_starts_after_the_first_call_of_both_sides,
        a_run_ends_though_its_engine_waits_to_hand_over_failures,
        many_jobs_leave_time_to_see_that_failures_are_known,
    ):
        with tempfile.TemporaryDirectory() as folder:
            holds = check(Path(folder))
        failures += not holds
        print("ok    " if holds else "FAILED", check.__name__.replace("_", " "), flush=True)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
