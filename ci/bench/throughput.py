"""Slices a second on a GPU, with 1,024-float slices: the plain loop, the transfer limit, the target
alone, and nanfuzz under each judge. Then elements a second with no options.

Further arguments go to each nanfuzz run.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

from common import DEFAULT_NANFUZZ, ROOT, Result, print_head, print_row, run

SOURCE = Path(__file__).with_name("throughput.cu")
INCLUDE = f"-I{ROOT}/kernels/builtin"
ROWS = {"default rows": "1:", "256 slices a case": "256", "one slice a case": "1"}


def build(nanfuzz: Path, work: str) -> dict[str, list[str]]:
    """The plain loops' program, and the ways to name the kernel as a target."""
    nvcc = ["nvcc", "-std=c++17", "-O2", "-arch=native", INCLUDE, str(SOURCE), "-o"]
    headers = nanfuzz.parent.parent / "lib" / "nanfuzz" / "include"
    as_plugin = ["-shared", "-Xcompiler=-fPIC", "-DAS_PLUGIN", f"-I{headers}"]
    subprocess.run([*nvcc, f"{work}/plain"], check=True)
    subprocess.run([*nvcc, f"{work}/plugin.so", *as_plugin], check=True)
    return {
        "concurrent plug-in": [f"{work}/plugin.so"],
        "row function": [f"{SOURCE}:row_max"],
        "--call": [str(SOURCE), "--call=row_max(x, rows, n, value, index)"],
    }


def clean_run(nanfuzz: Path, command: str, *args: object) -> Result:
    result = run(nanfuzz, command, *args, "--op=maxloc", "--device=cuda", f"--cflags={INCLUDE}")
    if result["status"]:
        raise RuntimeError(result["error"] or result["findings"])
    target: Result = result["targets"][0]
    return target


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nanfuzz", type=Path, default=DEFAULT_NANFUZZ)
    parser.add_argument("--time", type=float, default=5, help="seconds for each line")
    args, more = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as work:
        targets = build(args.nanfuzz, work)
        loops = subprocess.check_output([f"{work}/plain", str(args.time)]).split()
        plain, limit, alone = map(float, loops)

        def show(name: str, rate: float) -> None:
            shares = [f"{rate / plain:.1f}", f"{rate / limit:.2f}", f"{rate / alone:.1%}"]
            print_row([name, f"{rate:,.0f}", *shares])

        times = ["times the plain loop", "times the transfer limit", "share of the target alone"]
        print_head(["loop", "slices/s", *times])
        show("plain: copy, launch, copy; one slice", plain)
        show("the transfer limit", limit)
        show("the target alone", alone)
        for judge in ("cpu", "device"):
            for kind, target in targets.items():
                options = [*target, f"--judge={judge}", *more]
                for name, rows in ROWS.items():
                    limits = ["--length=1024", f"--rows={rows}", f"--time={args.time}"]
                    done = clean_run(args.nanfuzz, "fuzz", *options, *limits)
                    show(f"{judge} judge, {kind}, {name}", done["judged"] / done["seconds"])
                lengths = "1020:1028" if judge == "cpu" else "896:1152"
                sweep = ["--level=exhaustive", "--filter=every-tie", f"--length={lengths}"]
                done = clean_run(args.nanfuzz, "conform", *options, *sweep)
                show(f"{judge} judge, {kind}, exhaustive", done["judged"] / done["seconds"])
        for judge in ("cpu", "device"):
            options = [*targets["row function"], f"--judge={judge}", f"--time={args.time}", *more]
            done = clean_run(args.nanfuzz, "fuzz", *options)
            print(f"{judge} judge, any shape: {done['elements'] / done['seconds']:,.0f} elements/s")
    print("on", done["device"])


if __name__ == "__main__":
    main()
