"""Mutates the kernels of tests/data/proofs/styles.cuh, and checks the prover on each mutant.

Each is proved by summaries alone, by whole queries alone and as a user would, and is fuzzed. Fails
if one way proves a length at which another shows a failure.
"""

import argparse
import os
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from common import DEFAULT_NANFUZZ, ROOT, Result, fuzz, run
from mutants import OPERATORS

FOLDER = ROOT / "tests/data/proofs"
HEAD = "#include <climits>\n#include <cmath>\n#include <cstdint>\n"
MORE_OPERATORS = {
    r"(?<= )<=(?= )": ["<", ">="],
    r"(?<![\w.])(2|4|16|32)(?![\w.,)]|>)": [r"(\1 / 2)", r"(\1 + 1)"],
    r"-INFINITY": ["0.F", "-3.4e38F", "INFINITY", "NAN"],
    r"\bINT_MAX\b": ["0", "-1", "5"],
    r"\bisnan\b": ["isinf", "!isnan"],
    r"\b(min|fmaxf)\(": ["max("],
    r"\b(larger|fmaxf)\((?!float)": ["fminf("],
    r"\blarger\((?!float)": ["fmaxf("],
    r"\b(\w+(?:\[i\])?) != \1(?!\w)": ["false", r"isinf(\1)"],
    r"\b(\w+) == \1\b": ["true"],
    r"(?<=x)\[i\]": ["[i / 2]", "[i ^ 1]", "[0]"],
    r"_(down|xor)_": ["_up_"],
    r"_xor_": ["_down_"],
    r"(?<!int )\bn\b": ["(n - 1)", "(n + 1)"],
    r"(?<!float )\ba\b": ["b"],
    r"(?<!float )\bb\b": ["a"],
    r"(?<!int )\b(k|their_place|before_place)\b": ["0"],
    r"_(down|up)_": ["_xor_"],
    r"\b(a|i) (<|>) (b|k)\b": [r"fabsf(\1) \2 fabsf(\3)"],
}
BATCH = 40


def mutants() -> Iterator[tuple[str, str]]:
    """Each one's name, and the text of its namespace on one line."""
    text = (FOLDER / "styles.cuh").read_text()
    for style, body in re.findall(r"namespace (\w+) \{\n(.*?)\n\} //", text, re.DOTALL):
        body = body.replace("\n", " ")
        for pattern, replacements in (OPERATORS | MORE_OPERATORS).items():
            for match in re.finditer(pattern, body):
                before, after = body[: match.start()], body[match.end() :]
                for new in map(match.expand, replacements):
                    name = f"{style}: {before[-30:]}«{match[0]} → {new}»{after[:20]}"
                    yield re.sub(" +", " ", name), before + new + after


def write_plugin(path: Path, bodies: dict[int, str]) -> list[int]:
    """Leaves out the mutants that do not compile, and returns the numbers of the rest."""
    while True:
        lines = [f"namespace m{number} {{ {body} }}\n" for number, body in bodies.items()]
        path.write_text(HEAD + "".join(lines))
        command = ["nvcc", "-ptx", "-w", "-o", f"{path}.ptx", str(path)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode == 0:
            break
        bad = {int(line) - 4 for line in re.findall(r"\((\d+)\): error", done.stderr)}
        assert bad, done.stderr
        bodies = {number: body for i, (number, body) in enumerate(bodies.items()) if i not in bad}
    listed = ", ".join(f"TARGET(m{number})" for number in bodies)
    with path.open("a") as file:
        file.write(f'#include "{FOLDER}/target.cuh"\n')
        file.write(f"const nf_target targets[] = {{{listed}}};\nNF_PLUGIN(targets)\n")
    return list(bodies)


def lengths(result: Result, key: str) -> set[int]:
    return {n for p in result["proofs"] for first, last in p[key] for n in range(first, last + 1)}


def check(args: argparse.Namespace, target: str) -> list[str]:
    options = [f"{target}@cpu", f"--length={args.length}", "--rows=2", "--timeout=0.2", "--jobs=1"]
    results = {}
    for method in ("whole", "summaries", ""):
        os.environ.pop("NANFUZZ_PROOF_METHOD", None)
        os.environ.update({"NANFUZZ_PROOF_METHOD": method} if method else {})
        results[method] = run(args.nanfuzz, "prove", *options, f"--time={args.time}")
    fuzzed = fuzz(args.nanfuzz, *options, "--cases=300", "--seed=1", "--stop-on-first")["findings"]
    failed = {finding["shape"][-1] for finding in fuzzed}
    failed = failed.union(*(lengths(result, "failed") for result in results.values()))
    whole, summaries, usual = (lengths(result, "proved") for result in results.values())
    verdict = {0: "proved", 1: "refuted"}.get(results[""]["status"], "unknown")
    notes = {
        "FALSE PROOF": (whole | summaries | usual) & failed,
        "fuzzing kills it": fuzzed,
        "only fuzzing kills it": fuzzed and verdict != "refuted",
        "only a proof kills it": not fuzzed and verdict == "refuted",
        "the verdict is not the whole query's": usual != whole,
        "summaries prove less": whole - summaries,
        "summaries prove more": summaries - whole,
    }
    return [verdict, *(note for note, holds in notes.items() if holds)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nanfuzz", type=Path, default=DEFAULT_NANFUZZ)
    parser.add_argument("--length", default="3:6")
    parser.add_argument("--time", type=float, default=10, help="seconds for each proof")
    parser.add_argument("--count", type=int, default=560, help="how many mutants to draw")
    parser.add_argument("--filter", default="", help="a regular expression, for their names")
    args = parser.parse_args()
    chosen = [mutant for mutant in mutants() if re.search(args.filter, mutant[0])]
    chosen = random.Random(1).sample(chosen, min(args.count, len(chosen)))
    counts: Counter[str] = Counter()
    for first in range(0, len(chosen), BATCH):
        with tempfile.TemporaryDirectory() as folder:
            os.environ["NANFUZZ_CACHE"] = f"{folder}/cache"
            plugin = Path(folder, "mutants.cu")
            bodies = {i: chosen[i][1] for i in range(first, min(first + BATCH, len(chosen)))}
            for number in write_plugin(plugin, bodies):
                notes = check(args, f"{plugin}/m{number}")
                counts.update(["mutants", *notes])
                print(f"{'; '.join(notes):50}  {chosen[number][0]}", flush=True)
    print(dict(counts))
    return int(counts["FALSE PROOF"] > 0)


if __name__ == "__main__":
    sys.exit(main())
