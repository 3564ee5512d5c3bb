"""Mutates the built-in kernels mechanically, and fuzzes each mutant on the CPU runner.

Fails if one survives that equivalent.json does not explain, or if one that it lists is killed.
One that survives the defaults is tried again with --sanitize.
With --peer, the kernels that do arithmetic also get the usual test, of assert_close_peer.py.
With --prove, each that is killed also goes to the prover, at the call that fails.
Further arguments go to each nanfuzz run.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from common import DEFAULT_NANFUZZ, ROOT, Result, fuzz, print_head, print_row

KERNELS = ROOT / "kernels" / "builtin"
LEFT_OUT = {
    KERNELS / name for name in ("load.cuh", "overlap.cuh", "families.cuh", "arithmetic.cuh")
}  # GPU-only; glue
# The targets that run each file, where those are not the reductions.
USERS = {name: {name} for name in ("scan", "scatter", "pool", "elementwise", "order", "softmax")}
USERS |= {"segment": {"segment", "absmax"}, "best": {"segment", "absmax", "elementwise", "scan"}}
ARITHMETIC = {"sums": {"sums"}, "norms": {"layers"}, "scores": {"layers", "attention", "route"}}
ARITHMETIC["team"] = {"sums", "layers"}
USERS |= ARITHMETIC
REASONS = json.loads(Path(__file__).with_name("equivalent.json").read_text())["equivalent"]
EQUIVALENT = {name for names in REASONS.values() for name in names}
PROOFS: dict[str, str] = {}  # with --prove, the verdict on each mutant
# A pattern, and what each match becomes.
OPERATORS = {
    r"(?<= )<(?= )": ["<=", ">"],
    r"(?<= )>(?= )": [">=", "<"],
    r"(?<= )>=(?= )": [">"],
    r"(?<= )==(?= )": ["!="],
    r"(?<= )!=(?= )": ["=="],
    r"(?<= )&&(?= )": ["||"],
    r"(?<= )\|\|(?= )": ["&&"],
    r"(?<= )\+(?= )": ["-"],
    r"(?<= )-(?= )": ["+"],
    r"(?<= )\*(?= )": ["+"],
    r"(?<= )/(?= )": ["%"],
    r"(?<= )%(?= )": ["/"],
    r"(?<= )[+*/]=(?= )": ["="],
    r"(?<= < )([\w.]+)(?=;)": [r"\1 - 1"],  # a loop's bound
    r"(?<![\w~.-])0(?![\w.])": ["1"],
    r"(?<![\w.-])1(?![\w.])": ["0", "2"],
    r"\{Order::lowest, no_index\}": ["{0, no_index}", "{Order::lowest, 0}"],  # the identity
    r" & is_number\(\w+\)": [""],
    r"!\(x <= best\)": ["(x > best)"],
    r"isfinite\(best.value\)": ["true"],
    r"\? (\w+) : (\w+)": [r"? \2 : \1"],
    r"sign \* ": [""],
    r"__syncthreads\(\);": [";"],
    r"(?<=  )best = P::better[^;]*;": [";"],
    r"(?<= )[&|](?= )": ["^"],
}


@dataclass(frozen=True)
class Mutant:
    file: str
    line: int
    name: str
    text: str


def mutants() -> Iterator[Mutant]:
    seen: Counter[str] = Counter()

    for path in sorted(set(KERNELS.glob("*.cuh")) - LEFT_OUT, key=lambda p: (p.stem in USERS, p)):
        lines = path.read_text().splitlines()
        for number, line in enumerate(lines):
            code = line.split("//")[0].rstrip()
            if code.lstrip().startswith(("#", "constexpr", "template", "std::conditional_t")):
                continue  # sizes that only tune, and types for the dtypes that are left out
            for pattern, replacements in OPERATORS.items():
                for match in re.finditer(pattern, code):
                    for replacement in replacements:
                        new = match.expand(replacement)
                        before, after = code[: match.start()], code[match.end() :]
                        name = f"{before}«{match[0]} → {new}»{after}".strip()
                        seen[name] += 1
                        name += f" (#{seen[name]})" * (seen[name] > 1)
                        text = [*lines[:number], before + new + after, *lines[number + 1 :]]
                        yield Mutant(path.name, number + 1, name, "\n".join(text) + "\n")


def narrowed(plugin: str, file: str) -> str:
    """The other targets and dtypes would only take longer to compile."""
    head, start, targets = plugin.partition("const nf_target targets[] = {")
    targets, end, rest = targets.partition("\n};")
    users = USERS.get(Path(file).stem, {"propagate", "skip"})
    entries = re.split(r"(?=\n    (?:families::)?target<)", targets)
    kept = "".join(entry for entry in entries[1:] if entry.split('"')[1] in users)
    kept = kept.replace("1 << 17", "1 << 9")  # a long sort would use up the time
    dtypes = "float, int64_t" if "absmax" in users else "float"
    kept = re.sub(r"(<families::\w+(?:<>)?),[^>]*>", rf"\1, {dtypes}>", kept)
    return (
        re.sub(r"reduce_as<Order, \w+>", "reduce_as<Order, float>", head)
        + start
        + kept
        + end
        + rest
    )


def verdict_of_prover(command: list[str], finding: Result) -> str:
    """`command` is the one that found it."""
    command = ["prove" if word == "fuzz" else word for word in command if word[:6] != "--seed"]
    command[4] = f"{finding['target']}@cpu"
    command += [f"--at={finding['case']}", "--time=20"]
    status = subprocess.run(command, capture_output=True, check=False).returncode
    return ("PROVED", "refuted", "not a provable op", "unknown")[status]


def trial(
    args: argparse.Namespace, mutant: Mutant, seconds: float, more: list[str], module: Path
) -> tuple[str, float]:
    """How it ended (a kind, "survived" or "invalid"), and when. Its build goes to `module`."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(KERNELS, folder, dirs_exist_ok=True)
        Path(folder, mutant.file).write_text(mutant.text)
        plugin = Path(folder, "plugin.cu")
        plugin.write_text(narrowed(plugin.read_text(), mutant.file))
        options = "--dtype f32,i64 --jobs 1 --seed=1 --timeout 1 --stop-on-first --cflags -O1"
        command = [
            "env",
            f"NANFUZZ_CACHE={folder}/cache",
            str(args.nanfuzz),
            "fuzz",
            f"{plugin}@cpu",
            "--json",
        ]
        command += [f"--time={seconds}", f"--out={folder}/out", *options.split(), *more]
        done = subprocess.run(command, capture_output=True, check=False)
        result = json.loads(done.stdout) | {"status": done.returncode}
        if args.prove and result["findings"]:
            PROOFS[mutant.name] = verdict_of_prover(command, result["findings"][0])
        for entry in () if module.exists() else Path(folder, "cache").glob("*/*"):
            module.write_bytes(b"".join(entry.read_bytes().partition(b"\x7fELF")[1:]))
    if result["findings"]:
        return result["findings"][0]["kind"], result["findings"][0]["seconds"]
    if result["status"] == 3:
        raise RuntimeError(f"{mutant.name}: {result['error']}")
    return "invalid" if result["status"] == 2 else "survived", seconds


def compare_with_peer(nanfuzz: Path, valid: list[Path], killed: int, right: Path) -> None:
    """A case that fails on the right kernel too is a false alarm, and kills nothing."""
    import assert_close_peer as peer

    print_head(["test", f"killed, of {len(valid)}", "cases that fail on the right kernels"])
    names = sorted(f"builtin/{name}@cpu" for name in set().union(*ARITHMETIC.values()))
    own = fuzz(nanfuzz, *names, "--dtype=f32", "--cases=2000", "--max-bytes=1M", "--seed=1")
    print_row(["nanfuzz", killed, f"{len(own['findings'])} of {own['cases']}"])
    everything = peer.all_cases()
    for planting in (False, True):
        cases = [case for case in everything if planting or not case.is_planted]
        alarms = peer.failing(nanfuzz, right, cases)
        quiet = [case for i, case in enumerate(cases) if i not in alarms]
        kills = sum(bool(peer.failing(nanfuzz, module, quiet)) for module in valid)
        name = "assert_close" + ", with NaN and inf too" * planting
        print_row([name, kills, f"{len(alarms)} of {len(cases)}"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nanfuzz", type=Path, default=DEFAULT_NANFUZZ)
    parser.add_argument("--time", type=float, default=60, help="seconds for a mutant")
    parser.add_argument("--retry-time", type=float, default=300, help="for the retry")
    parser.add_argument("--equivalent-time", type=float, default=2, help="for a listed one")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--filter", default="", help="a regular expression, for FILE NAME")
    parser.add_argument("--peer", action="store_true")
    parser.add_argument("--prove", action="store_true")
    parser.add_argument("--every", type=int, default=1, help="take only one mutant in so many")
    args, more = parser.parse_known_args()
    chosen = [m for m in mutants() if re.search(args.filter, f"{m.file} {m.name}")]
    chosen = [m for m in chosen if not (args.prove and m.name in EQUIVALENT)][:: args.every]
    stale = EQUIVALENT - {m.name for m in mutants()}

    needed: list[str] = []
    kept = tempfile.TemporaryDirectory()
    modules = {mutant: Path(kept.name, f"{i}.so") for i, mutant in enumerate(chosen)}

    def run(mutant: Mutant) -> tuple[str, float]:
        listed = mutant.name in EQUIVALENT
        limit = args.equivalent_time if listed else args.time
        end, seconds = trial(args, mutant, limit, more, modules[mutant])
        how = ""
        if end == "survived" and not listed and not args.prove:
            options, how = [*more, "--sanitize"], "  [--sanitize]"
            end, seconds = trial(args, mutant, args.retry_time, options, modules[mutant])
            assert end != "invalid", f"{mutant.name} builds only without --sanitize"
            needed.extend([mutant.name] * (end != "survived"))
        if listed:
            end = "equivalent" if end == "survived" else "killed, yet listed"
        how += f"  [{PROOFS[mutant.name]}]" if mutant.name in PROOFS else ""
        print(f"{end:20} {seconds:7.3f}  {mutant.name}{how}", flush=True)
        return end, seconds

    with ThreadPoolExecutor(args.jobs) as pool:
        ends = list(pool.map(run, chosen))
    others = ("invalid", "equivalent", "survived", "killed, yet listed")
    counts = Counter(end if end in others else "killed" for end, _ in ends)
    times = sorted(seconds for end, seconds in ends if end not in others)
    print(
        dict(counts),
        f"killed only with --sanitize: {len(needed)}",
        f"stale entries: {sorted(stale)}",
    )
    if times:
        print(f"time to kill: median {times[len(times) // 2]:.3f} s, longest {times[-1]:.1f} s")
    if args.prove:
        print("the prover:", dict(Counter(PROOFS.values())))
        return int("PROVED" in PROOFS.values())
    if args.peer:
        pairs = [
            (m, end)
            for m, (end, _) in zip(chosen, ends, strict=True)
            if Path(m.file).stem in ARITHMETIC
        ]
        right = args.nanfuzz.parents[1] / "lib/nanfuzz/targets/builtin/plugin.cpu.so"
        valid = [modules[m] for m, end in pairs if end != "invalid"]
        compare_with_peer(args.nanfuzz, valid, sum(end not in others for _, end in pairs), right)
    return int(bool(counts["survived"] or counts["killed, yet listed"] or stale))


if __name__ == "__main__":
    sys.exit(main())
