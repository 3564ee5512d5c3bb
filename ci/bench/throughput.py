"""Slices a second on a GPU, with 1,024-float slices: the plain loop, the transfer limit, the target
alone, and nanfuzz. Then elements a second with no options.

Further arguments go to each run of this nanfuzz.
"""

import argparse
import os
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import DEFAULT_NANFUZZ, ROOT, Result, print_head, print_row, run

SOURCE = Path(__file__).with_name("throughput.cu")
FLAGS = [f"-I{ROOT}/kernels/builtin"]
LENGTH = 1024
FUNCTION = [f"{SOURCE}:row_max"]
CALL = [str(SOURCE), "--call=row_max(x, rows, n, value, index)"]
ROWS = {"free rows": "1:", "one row": "1"}


def clean_run(nanfuzz: Path, command: str, *args: object) -> Result:
    result = run(
        nanfuzz, command, *args, "--op=maxloc", "--device=cuda", "--cflags", " ".join(FLAGS)
    )
    if result["status"]:
        raise RuntimeError(result["error"] or result["findings"])
    target: Result = result["targets"][0]
    return target


def build(nanfuzz: Path, work: str) -> None:
    """The plain loops' program and the plug-in; and the rest into nanfuzz's cache."""
    nvcc = ["nvcc", "-std=c++17", "-O2", "-arch=native", *FLAGS, str(SOURCE), "-o"]
    headers = nanfuzz.parent.parent / "lib" / "nanfuzz" / "include"
    as_plugin = ["-shared", "-Xcompiler=-fPIC", "-DAS_PLUGIN", f"-I{headers}"]
    commands = [[*nvcc, f"{work}/plain"], [*nvcc, f"{work}/plugin.so", *as_plugin]]
    once = ["--cases=1", "--length=2"]
    with ThreadPoolExecutor() as pool:
        built = pool.map(subprocess.check_call, commands)
        list(pool.map(lambda target: clean_run(nanfuzz, "fuzz", *target, *once), [FUNCTION, CALL]))
        list(built)


def sweep_rate(nanfuzz: Path, *options: str) -> float:
    """For the pairs at lengths about LENGTH, less the time of a sweep that only starts."""
    whole, start = (
        clean_run(nanfuzz, "conform", *options, "--level=exhaustive", "--filter=every-t", lengths)
        for lengths in (f"--length={LENGTH // 2}:{LENGTH * 3 // 2}", "--length=2")
    )
    return float(whole["elements"] / LENGTH / (whole["seconds"] - start["seconds"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nanfuzz", type=Path, default=DEFAULT_NANFUZZ)
    parser.add_argument("--release", type=Path, help="an earlier nanfuzz, as a baseline")
    parser.add_argument("--time", type=float, default=10, help="seconds for each line")
    parser.add_argument("--only", default="", help="a regular expression for the lines")
    parser.add_argument("--ordinary", action="store_true", help="not the built-in kernel")
    args, more = parser.parse_known_args()
    FLAGS.extend(["-DORDINARY"] * args.ordinary)
    time = f"--time={args.time}"
    with tempfile.TemporaryDirectory() as work:
        build(args.nanfuzz, work)
        loops = subprocess.check_output([f"{work}/plain", "1"])
        plain, limit, alone, alone_in_sweep = map(float, loops.split())

        def show(name: str, rate: float) -> None:
            shares = [f"{rate / plain:.1f}", f"{rate / limit:.2f}", f"{rate / alone:.1%}"]
            print_row([name, f"{rate:,.0f}", *shares])

        times = ["times the plain loop", "times the transfer limit", "share of the target alone"]
        print_head(["loop", "slices/s", *times])
        show("plain: copy, launch, copy; one slice", plain)
        show("the transfer limit", limit)
        show("the target alone", alone)
        show("the target alone, at the sweep's lengths", alone_in_sweep)
        targets = {
            "function": [*FUNCTION, *more],
            "call": [*CALL, *more],
            "plug-in": [f"{work}/plugin.so", *more],
            "function, --judge cpu": [*FUNCTION, *more, "--judge=cpu"],
        }
        for kind, options in targets.items():
            for name, rows in ROWS.items():
                if re.search(args.only, line := f"{kind}, {name}"):
                    limits = [f"--length={LENGTH}", f"--rows={rows}", time]
                    done = clean_run(args.nanfuzz, "fuzz", *options, *limits)
                    show(line, done["judged"] / done["seconds"])
            if "--judge=cpu" not in options and re.search(args.only, line := f"{kind}, exhaustive"):
                show(line, sweep_rate(args.nanfuzz, *options))
        print_head(["loop", "elements/s", "cases/s"])
        runs = [(kind, args.nanfuzz, options) for kind, options in targets.items()]
        runs += [("function, the release", args.release, FUNCTION)] * bool(args.release)
        count = Path(work, "count")
        os.environ["COUNT"] = str(count)
        for kind, nanfuzz, options in runs:
            if re.search(args.only, line := f"{kind}, no options"):
                count.write_bytes(bytes(8))
                done = clean_run(nanfuzz, "fuzz", *options, time)
                totals = int.from_bytes(count.read_bytes(), "little"), done["cases"]
                print_row([line, *(f"{total / done['seconds']:,.0f}" for total in totals)])


if __name__ == "__main__":
    main()
