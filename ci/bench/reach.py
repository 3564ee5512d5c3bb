"""Fuzzes the model of each public bug report from an empty queue, and prints a row for each.

Fails if a model's fault is missed, or if its fix has a finding.
"""

import argparse
import json
import sys
from pathlib import Path

from common import DEFAULT_NANFUZZ, ROOT, Result, fuzz, print_head, print_row


def link(address: str) -> str:
    *_, repository, _, number = address.split("/")
    return f"[{repository}#{number}]({address})"


def try_model(args: argparse.Namespace, report: Result) -> tuple[str, bool]:
    """What came of it, and whether that is right."""
    name = report["model"]
    faulty = report.get("faulty", [f"faults/{name}"])
    fixed = report.get("fixed", [f"fixed/{name}"])
    options = ["--device=cpu", f"--seed={args.seed}", *report.get("options", ["--timeout=2"])]
    result = fuzz(args.nanfuzz, *faulty, *options, f"--time={args.time}", "--stop-on-first")
    if not result["findings"]:
        return f"MISSED {result['error'] or ''}", False
    finding = result["findings"][0]
    found = f"`{finding['kind']}`, {finding['shape']}"
    if fuzz(args.nanfuzz, *fixed, *options, "--time=3s")["status"]:
        return f"{found}; ITS FIX IS NOT CLEAN", False
    return found, True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nanfuzz", type=Path, default=DEFAULT_NANFUZZ)
    parser.add_argument("--time", default="2m", help="the most for one model")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()

    is_right = True
    print_head(["report", "what goes wrong", "model", "found as", "note"])
    text = Path(__file__).with_suffix(".json").read_text()
    for report in json.loads(text.replace("ROOT/", f"{ROOT}/")):
        model, found = "none", "no"
        if "model" in report:
            found, is_this_right = try_model(args, report)
            model, is_right = f"`{report['model']}`", is_right and is_this_right
        print_row([link(report["report"]), report["what"], model, found, report.get("note", "")])
    return int(not is_right)


if __name__ == "__main__":
    sys.exit(main())
