"""The launch shapes of CUB that fuzzing reaches when they guide it, and when they do not."""

import argparse
from pathlib import Path

from common import DEFAULT_NANFUZZ, fuzz, print_head, print_row

TARGETS = ["cub/reduce/max", "cub/segmented/max"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nanfuzz", type=Path, default=DEFAULT_NANFUZZ)
    parser.add_argument("--cases", type=int, default=5000)
    parser.add_argument("--seeds", type=int, default=2)
    args = parser.parse_args()
    # CUB's own findings would only take time here, so nothing that it gets wrong is judged.
    contract = Path(__file__).with_name("cub_numbers.json")
    print_head(["shapes (thresholds), by seed", "guided by CUPTI", "not guided"])
    for target in TARGETS:
        cells = []
        for feedback in ("launches", "edges"):
            options = [
                "--cases",
                args.cases,
                "--feedback",
                feedback,
                "--contract",
                contract,
                "--length",
                "1:",
            ]
            runs = [
                fuzz(args.nanfuzz, target, *options, "--seed", seed + 1)["targets"][0]["covered"]
                for seed in range(args.seeds)
            ]
            cells.append(", ".join(f"{run['launch_shapes']} ({run['thresholds']})" for run in runs))
        print_row([target, *cells])


if __name__ == "__main__":
    main()
