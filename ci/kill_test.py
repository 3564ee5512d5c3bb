"""Kills a run's engines, workers and command with SIGKILL at random moments, and checks its folder.

Only the run's own processes are killed: those below the command that this script starts.
"""

import argparse
import contextlib
import json
import os
import random
import re
import signal
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TARGETS = ["faults/finite-seed", "faults/nan-in-tail", "faults/whole-tiles", "fixed/torch-nan"]


def below(pid: int) -> list[tuple[int, str]]:
    found = []
    with contextlib.suppress(OSError):
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            name = Path(f"/proc/{child}/comm").read_text()
            role = "engine" if "libfuzz" in name else "worker" if "work" in name else ""
            found += [(int(child), role)] * bool(role) + below(int(child))
    return found


def is_alive(pid: int) -> bool:
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1][0] != "Z"
    return False


def check_folder(out: Path, log: str) -> int:
    announced = set(re.findall(r"repro +(\S+)/repro", log))
    for folder in announced:
        for name in ("finding.json", "case.json", "report.md", "repro.cu"):
            assert Path(folder, name).stat().st_size, f"{folder} lacks {name}"
    for path in out.rglob("*.json"):
        json.loads(path.read_text())
    for path in out.glob("findings/*/finding.json"):
        finding = json.loads(path.read_text())
        assert finding["target"] != TARGETS[-1] and "crash" not in finding["kinds"], finding
    return len(announced)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nanfuzz", type=Path, default=ROOT / "build/bin/nanfuzz")
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    rng = random.Random(args.seed)
    kills: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as work, open(Path(work, "log"), "a") as log:
        out, env = Path(work, "out"), {**os.environ, "TMPDIR": work}
        options = ["--device=cpu", "--jobs=2", "--max-bytes=1M", "--out", str(out)]
        whole_runs = 0
        while kills.total() < args.kills or not any(out.glob("findings/*/finding.json")):
            whole_runs += kills.total() >= args.kills
            assert whole_runs <= 5, "runs that nothing killed have saved no finding"
            command = [
                args.nanfuzz,
                "fuzz",
                *rng.sample(TARGETS, len(TARGETS)),
                *options,
                "--time=4s",
            ]
            with subprocess.Popen(command, stdout=log, stderr=log, env=env) as run:
                while run.poll() is None and kills.total() < args.kills:
                    time.sleep(rng.uniform(0.02, 0.8))
                    family = below(run.pid)
                    pid, role = (
                        rng.choice(family)
                        if family and rng.random() < 0.75
                        else (run.pid, "command")
                    )
                    if run.poll() is None:
                        with contextlib.suppress(ProcessLookupError):
                            os.kill(pid, signal.SIGKILL)
                            kills[role] += 1
                    if role == "command":
                        run.wait()
                        deadline = time.monotonic() + 30
                        while any(is_alive(pid) for pid, _ in family):
                            assert time.monotonic() < deadline, "a process was left behind"
                            time.sleep(0.01)
            assert run.returncode in (1, -signal.SIGKILL), Path(log.name).read_text()[-3000:]
            announced = check_folder(out, Path(log.name).read_text())
        saved = {json.loads(p.read_text())["target"] for p in out.glob("findings/*/finding.json")}
        # Too few cases to find anything anew.
        command = [args.nanfuzz, "fuzz", *TARGETS, *options, "--cases=2", "--length=2:", "--json"]
        result = json.loads(
            subprocess.run(command, capture_output=True, env=env, check=False).stdout
        )
        assert saved and saved <= {f["target"] for f in result["findings"]}
        assert not result["error"], result["error"]
    print(
        f"killed: {dict(kills)}; all {announced} announced findings are whole, and the run resumes"
    )


if __name__ == "__main__":
    main()
