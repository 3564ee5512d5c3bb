"""Input elements judged a second in each family, beside reductions; and at ten times the size."""

import argparse
from pathlib import Path

from common import DEFAULT_NANFUZZ, fuzz, print_head, print_row

SOURCE = Path(__file__).with_name("families.c")
OPS = ["maxloc", "cummax", "segmax", "scattermax", "maxpool", "maximum", "sort", "softmax"]


def rate(nanfuzz: Path, op: str, length: int, args: argparse.Namespace) -> float:
    # A plane's two sides seldom give just that length, so a pool gets one shape.
    shape = [f"--param=height={length // 1000}", "--param=width=1000"] * (op == "maxpool")
    options = [f"--length={length}", "--rows=1", "--jobs=1", "--seed=1", "--feedback=none", *shape]
    runs = [
        fuzz(nanfuzz, f"{SOURCE}:{op}", f"--op={op}", f"--time={args.time}", *options)
        for _ in range(args.repeats)
    ]
    if any(run["status"] for run in runs):
        raise RuntimeError(f"{op}: {runs[0]['error'] or runs[0]['findings']}")
    return max(float(run["cases"] * length / run["targets"][0]["seconds"]) for run in runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nanfuzz", type=Path, default=DEFAULT_NANFUZZ)
    parser.add_argument("--baseline", type=Path, help="another nanfuzz, for reductions")
    parser.add_argument("--lengths", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--time", type=float, default=2)
    parser.add_argument("--repeats", type=int, default=2, help="the fastest counts")
    args = parser.parse_args()
    print_head(["million elements/s (share of the first row)", *map(str, args.lengths)])
    first: list[float] = []
    rows = [("maxloc, baseline", args.baseline, "maxloc")] * bool(args.baseline)
    for name, program, op in rows + [(op, args.nanfuzz, op) for op in OPS]:
        rates = [rate(program, op, length, args) for length in args.lengths]
        first = first or rates
        print_row(
            [name, *(f"{a / 1e6:.0f} ({a / b:.0%})" for a, b in zip(rates, first, strict=True))]
        )


if __name__ == "__main__":
    main()
