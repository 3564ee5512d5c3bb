"""How often `where` is right: on the zoo's faults, or on mutants of the built-in kernels.

A line is the changed one if it, or a line that it was inlined at, is. It is governed if it is the
load or comparison at which the change shows: lines.json says so for the zoo, and for a mutant the
finding's own `sort` must say that the line is not itself at fault.
"""

import argparse
import json
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import mutants
from common import DEFAULT_NANFUZZ, ROOT, Result, fuzz

LABELS = json.loads(Path(__file__).with_name("lines.json").read_text())
ZOO = ROOT / "kernels/faults"
AT_FAULT = ("lost", "changed", "index")


Lines = set[tuple[str, int]]


def changed_lines(file: str, name: str) -> Lines:
    """Those of the fault's own struct, or of an expression that asks for it."""
    lines: Lines = set()
    is_inside, open_brackets = False, 0
    for number, line in enumerate((ZOO / file).read_text().splitlines(), 1):
        is_inside = line.startswith(f"struct {name} ") or (is_inside and line != "};")
        if is_inside or open_brackets > 0 or re.search(rf"HAS\({name}\)|\b{name} (&&|\?)", line):
            lines.add((file, number))
            open_brackets = max(open_brackets + line.count("(") - line.count(")"), 0)
    return lines


def classify(where: Result | None, changed: Lines, is_governed: bool) -> str:
    if not where:
        return "none"
    places = {(Path(p["file"]).name, p["line"]) for p in (where, *where["callers"])}
    return "changed" if places & changed else "governed" if is_governed else "other"


def show(verdict: str, name: str, where: Result | None) -> None:
    told = "{file}:{line} {what}".format(**where).rpartition("/")[2] if where else ""
    print(f"{verdict:9} {name}  {told}", flush=True)


def on_the_zoo(nanfuzz: Path) -> Counter[str]:
    counts: Counter[str] = Counter()
    times = []
    for name, label in LABELS["faults"].items():
        case = sorted((ROOT / "corpus/faults" / name).glob("*.json"))[0]
        if not label["counts"]:
            continue
        with tempfile.TemporaryDirectory() as out:
            command = [nanfuzz, "explain", f"faults/{name}@cpu", case, "--json"]
            start = time.monotonic()
            done = subprocess.run([*command, "--out", out], capture_output=True, check=False)
            times.append(time.monotonic() - start)
        where = json.loads(done.stdout)["findings"][0]["where"]
        is_governed = bool(where) and label.get("governs", "\n") in where["text"]
        verdict = classify(where, changed_lines(*label["in"].split()), is_governed)
        show(verdict, name, where)
        counts[verdict] += 1
    print(f"explain: median {statistics.median(times):.2f} s, longest {max(times):.2f} s")
    return counts


def findings_of(nanfuzz: Path, mutant: mutants.Mutant, *options: str) -> list[Result]:
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(mutants.KERNELS, folder, dirs_exist_ok=True)
        Path(folder, mutant.file).write_text(mutant.text)
        plugin = Path(folder, "plugin.cu")
        plugin.write_text(mutants.narrowed(plugin.read_text(), mutant.file))
        usual = "--dtype f32,i64 --jobs 1 --seed 1 --max-bytes 4M"
        findings: list[Result] = fuzz(nanfuzz, f"{plugin}@cpu", *usual.split(), *options)[
            "findings"
        ]
    return findings


def on_a_mutant(nanfuzz: Path, mutant: mutants.Mutant, seconds: float) -> str:
    found = findings_of(nanfuzz, mutant, f"--time={seconds}", "--timeout=1", "--stop-on-first")
    finding = found[0] if found else None
    where = finding and finding["where"]
    is_governed = bool(where and where["sort"] not in AT_FAULT)
    verdict = classify(where, {(mutant.file, mutant.line)}, is_governed) if finding else "alive"
    show(
        verdict, f"{mutant.file}:{mutant.line} {mutant.name} [{finding and finding['kind']}]", where
    )
    return verdict


def races_of(nanfuzz: Path, mutant: mutants.Mutant, seconds: float) -> list[Result]:
    """A barrier between two rows of one block is needed only where rows outnumber blocks."""
    time_limit = f"--time={seconds}"
    return findings_of(nanfuzz, mutant, time_limit) or findings_of(
        nanfuzz, mutant, time_limit, "--rows=1025:", "--length=:64"
    )


def without_atomics() -> mutants.Mutant:
    text = (mutants.KERNELS / "scatter.cuh").read_text()
    plain = "if (outdoes(x[i], value[ids[i]], is_max)) value[ids[i]] = x[i];"
    text = re.sub(r"atomic_best\(value.*;", plain, text)
    return mutants.Mutant("scatter.cuh", 0, "no atomic", text)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nanfuzz", type=Path, default=DEFAULT_NANFUZZ)
    parser.add_argument("--mutants", type=int, help="a seeded sample of so many, not the zoo")
    parser.add_argument("--barriers", action="store_true", help="remove each; it must be a race")
    parser.add_argument("--time", type=float, default=20, help="seconds for a mutant")
    parser.add_argument("--jobs", type=int, default=2)
    args = parser.parse_args()
    living = [m for m in mutants.mutants() if m.name not in mutants.EQUIVALENT]
    with ThreadPoolExecutor(args.jobs) as pool:
        if args.barriers:
            chosen = [m for m in living if "«__syncthreads" in m.name]
            chosen.append(without_atomics())
            runs = pool.map(lambda m: races_of(args.nanfuzz, m, args.time), chosen)
            kinds = [sorted({finding["kind"] for finding in run}) for run in runs]
            for mutant, own in zip(chosen, kinds, strict=True):
                print(f"{mutant.file}:{mutant.line} {mutant.name}: {', '.join(own)}")
            return int(not all("race" in own for own in kinds))
        if args.mutants:
            chosen = random.Random(1).sample(living, args.mutants)
            counts = Counter(pool.map(lambda m: on_a_mutant(args.nanfuzz, m, args.time), chosen))
        else:
            counts = on_the_zoo(args.nanfuzz)
    print(dict(counts))
    right, total = counts["changed"] + counts["governed"], counts.total()
    return int(not args.mutants and (right < 0.9 * total or counts["other"] > 0.02 * total))


if __name__ == "__main__":
    sys.exit(main())
