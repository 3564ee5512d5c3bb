"""Slices a second on a GPU, with 1,024-float slices, beside the plain loop and the transfer limit.

Further arguments go to each nanfuzz run.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

from common import DEFAULT_NANFUZZ, ROOT, fuzz, print_head, print_row

SOURCE = Path(__file__).with_name("throughput.cu")
INCLUDE = f"-I{ROOT}/kernels/builtin"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nanfuzz", type=Path, default=DEFAULT_NANFUZZ)
    parser.add_argument("--time", type=float, default=5, help="seconds for each line")
    args, more = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as work:
        nvcc = ["nvcc", "-std=c++17", "-O2", "-arch=native", INCLUDE, str(SOURCE), "-o"]
        headers = args.nanfuzz.parent.parent / "lib" / "nanfuzz" / "include"
        subprocess.run([*nvcc, f"{work}/plain"], check=True)
        subprocess.run(
            [
                *nvcc,
                f"{work}/plugin.so",
                "-shared",
                "-Xcompiler=-fPIC",
                "-DAS_PLUGIN",
                f"-I{headers}",
            ],
            check=True,
        )
        plain, limit = map(
            float, subprocess.check_output([f"{work}/plain", str(args.time)]).split()
        )

        def show(name: str, rate: float) -> None:
            print_row([name, f"{rate:,.0f}", f"{rate / plain:.1f}", f"{rate / limit:.1%}"])

        print_head(["loop", "slices/s", "times the plain loop", "share of the transfer limit"])
        show("plain: copy, launch, copy; one slice", plain)
        show("the transfer limit", limit)
        targets = {"concurrent plug-in": f"{work}/plugin.so", "row function": f"{SOURCE}:row_max"}
        for kind, target in targets.items():
            for name, rows in {
                "default rows": "1:",
                "256 slices a case": "256",
                "one slice a case": "1",
            }.items():
                options = [
                    "--op",
                    "maxloc",
                    "--length",
                    1024,
                    "--rows",
                    rows,
                    f"--cflags={INCLUDE}",
                ]
                result = fuzz(args.nanfuzz, f"{target}@cuda", *options, "--time", args.time, *more)
                if result["status"]:
                    raise RuntimeError(result["error"] or result["findings"])
                show(f"nanfuzz, {kind}, {name}", result["slices"] / result["targets"][0]["seconds"])
    print("on", result["targets"][0]["device"])


if __name__ == "__main__":
    main()
