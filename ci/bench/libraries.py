"""Runs a command on each bundled library target, several at once, and then each finding's repro.

    libraries.py [--parallel N] [--only REGEX] --out DIR COMMAND [OPTION...]

Ends with the worst result for each library and family of ops.
Fails if a target cannot be tested, or if a repro does not show its finding.
"""

import argparse
import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import DEFAULT_NANFUZZ, Result, print_head, print_row

FAMILIES = "torch,jax,triton,cupy,cudnn,cub,cublas,thrust,cuda,numpy,onnxruntime,clang"
FAMILIES += ",tinygrad,opencv,ggml"
BACK_ENDS = "eager|compiled|cpu|opencl|vulkan|mat|umat"
OPS = {  # the first that an op's name matches
    "scan": "cum",
    "segment": "seg",
    "scatter": "scatter",
    "pool": "pool",
    "elementwise": "imum|clamp|relu",
    "order": "topk|kth|sort",
    "softmax": "softmax|logsumexp",
    "reduce": "",
}
RESULTS = ["none", "✓", "hazard", "not tested", "**violation**"]  # from best to worst


def command(nanfuzz: Path, *args: str) -> Result:
    result: Result = json.loads(
        subprocess.run([nanfuzz, *args, "--json"], capture_output=True, check=False).stdout
    )
    return result


def repro_fails(finding: Result) -> bool:
    source = Path(finding["repro"])
    line = source.read_text().splitlines()[0].split(" ", 1)[1]
    done = subprocess.run(
        line, shell=True, cwd=source.parent, capture_output=True, text=True, check=False
    )
    if source.suffix == ".sh":  # it replays a case that is too large for a source file
        return done.returncode == 1
    return done.returncode != 0 and ("FAIL" in done.stdout or finding["kind"] in ("crash", "error"))


def worst_of(result: Result) -> str:
    severities = {finding["severity"] for finding in result["findings"]}
    if "violation" in severities:
        return "**violation**"
    if result["error"]:
        return "not tested"
    return "hazard" if severities else "✓"


def print_matrix(targets: list[Result], results: dict[str, Result]) -> None:
    rows: dict[str, dict[str, str]] = {}
    for target in targets:
        library = re.sub(rf"^([^/]+(/({BACK_ENDS})(?=/))?).*", r"\1", target["name"])
        row = rows.setdefault(library, dict.fromkeys(OPS, "none"))
        for op in target.get("ops", []):
            family = next(name for name, pattern in OPS.items() if re.search(pattern, op))
            row[family] = max(row[family], worst_of(results[target["name"]]), key=RESULTS.index)
    print_head(["library", *OPS])
    for library, row in rows.items():
        print_row([library, *row.values()])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nanfuzz", type=Path, default=DEFAULT_NANFUZZ)
    parser.add_argument("--parallel", type=int, default=4)
    parser.add_argument("--families", default=FAMILIES)
    parser.add_argument("--only", default="")
    parser.add_argument(
        "--against", default="", help="for diff: REGEX=TEXT makes the other target's name"
    )
    parser.add_argument("--no-repros", action="store_true")
    parser.add_argument("--out", required=True)
    parser.add_argument("command", nargs=argparse.REMAINDER)
    args = parser.parse_args()

    results: dict[str, Result] = {}

    def run(name: str) -> bool:
        verb, *rest = args.command
        pattern, _, text = args.against.partition("=")
        other = [re.sub(pattern, text, name)] if pattern else []
        result = command(args.nanfuzz, verb, name, *other, *rest, "--out", args.out)
        results[name] = result
        counts = "{slices:,} slices, {cases:,} cases, {seconds:.0f} s".format(**result)
        lines = [f"{name}: {counts} {result['error'] or ''}"]
        shown = [args.no_repros or f["known"] or repro_fails(f) for f in result["findings"]]
        for f, is_shown in zip(result["findings"], shown, strict=True):
            text = (
                "  {severity} {kind} {op} {dtype} {input}; expected {expected}, got {got}".format(
                    **f
                )
            )
            lines.append(
                text + " (known)" * f["known"] + " (NOT SHOWN BY ITS REPRO)" * (not is_shown)
            )
        print("\n".join(lines), flush=True)
        return all(shown) and not result["error"]

    with ThreadPoolExecutor(args.parallel) as pool:
        lists = pool.map(
            lambda family: command(args.nanfuzz, "targets", family)["targets"],
            args.families.split(","),
        )
        targets = [t for listed in lists for t in listed if re.search(args.only, t["name"])]
        passed = list(pool.map(run, [target["name"] for target in targets]))
    print_matrix(targets, results)
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
