"""Rows a second on one core, for four kernels at 4,096 columns: on the CPU runner, and beside it.

The peers need `pip install numba pyopencl`, and PoCL. Each result is checked against NumPy's.
"""

import argparse
import ctypes
import functools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from ctypes import c_uint64, c_void_p
from pathlib import Path
from typing import Any

import numpy as np
from common import DEFAULT_NANFUZZ, print_head, print_row

HERE = Path(__file__).resolve().parent
KERNELS, N = ("row_max", "rms_norm", "cross_entropy", "attention"), 4096
Launch = Callable[[int, Any, Any, Any], None]


def expected(which: int, x: Any, w: Any) -> Any:
    terms = np.exp(x[:, :16] @ w / 4)
    return [
        x.max(1),
        x / np.sqrt((x * x).mean(1, keepdims=True) + 1e-5) * w[0],
        np.log(np.exp(x).sum(1)) - x[:, 0],
        terms @ w.T / terms.sum(1, keepdims=True),
    ][which].ravel()


def on_runner(nanfuzz: Path, in_lockstep: bool) -> Launch:
    home = nanfuzz.resolve().parents[1] / "lib/nanfuzz"
    runner = ctypes.CDLL(str(home / "python-worker.so"), ctypes.RTLD_GLOBAL)
    runner.nf_ptx_map.restype = c_uint64
    with tempfile.NamedTemporaryFile(suffix=".so") as made:
        command = [home / "runner/build", "-shared", HERE / "speed.cu", "-o", made.name]
        subprocess.run(list(map(str, command)), check=True)
        module = ctypes.CDLL(made.name)
    if in_lockstep:  # as nf_watch
        runner.nf_ptx_watch((c_void_p * 3)(0, 0, ctypes.cast(runner.nf_prepare_lockstep, c_void_p)))

    def launch(which: int, *arrays: Any) -> None:
        x, w, y = (c_uint64(runner.nf_ptx_map(c_void_p(a.ctypes.data), a.nbytes)) for a in arrays)
        module.nanfuzz_launch(which, x, w, len(arrays[0]), N, y)
        for address in (x, w, y):
            runner.nf_ptx_unmap(address)

    return launch


def on_pocl() -> Launch:
    os.environ["POCL_MAX_PTHREAD_COUNT"] = "1"
    import pyopencl as cl

    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    program = cl.Program(queue.context, (HERE / "speed.cl").read_text()).build()
    kernels = [cl.Kernel(program, name) for name in KERNELS]

    def launch(which: int, *arrays: Any) -> None:
        x, w, y = (cl.Buffer(queue.context, cl.mem_flags.USE_HOST_PTR, hostbuf=a) for a in arrays)
        kernels[which](queue, (256 * len(arrays[0]),), (256,), x, w, np.int32(N), y).wait()

    return launch


def rates(launch: Launch, rows: int, seconds: float) -> list[float]:
    """By the fastest launch after the first."""
    x, w = (np.random.default_rng(n).standard_normal((n, N), np.float32) for n in (rows, 16))
    found = []
    for which in range(len(KERNELS)):
        y, due = np.zeros(rows * N, np.float32), expected(which, x, w)
        launch(which, x, w, y)
        np.testing.assert_allclose(y[: len(due)], due, rtol=1e-3, atol=1e-4)
        times: list[float] = []
        while sum(times) < seconds:
            start = time.perf_counter()
            launch(which, x, w, y)
            times.append(time.perf_counter() - start)
        found.append(rows / min(times))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nanfuzz", type=Path, default=DEFAULT_NANFUZZ)
    parser.add_argument("--baseline", type=Path, help="another nanfuzz")
    parser.add_argument("--seconds", type=float, default=0.5, help="for each kernel")
    parser.add_argument("--only", help="print one row's rates, as JSON")
    args = parser.parse_args()
    peers = functools.partial(__import__, "speed_peers")
    ways: dict[str, Callable[[], tuple[Launch, int]]] = {
        "the runner, in lockstep": lambda: (on_runner(args.nanfuzz, True), 64),
        "the runner, with threads taking turns": lambda: (on_runner(args.nanfuzz, False), 64),
        **(
            {"the baseline": lambda: (on_runner(args.baseline, False), 64)} if args.baseline else {}
        ),
        "PoCL": lambda: (on_pocl(), 64),
        "Triton's interpreter": lambda: (peers().in_triton, 64),
        "Numba's simulator": lambda: (peers().in_numba, 1),
    }
    if args.only:
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
        print(json.dumps(rates(*ways[args.only](), args.seconds)))
        return
    print_head(["rows a second", *KERNELS, "the first row is faster, in the median"])
    first: list[float] = []
    for name in ways:
        own = json.loads(subprocess.check_output([sys.executable, *sys.argv, "--only", name]))
        first = first or own
        times = statistics.median(a / b for a, b in zip(first, own, strict=True))
        print_row([name, *(f"{rate:,.0f}" for rate in own), f"{times:,.1f} times"])


if __name__ == "__main__":
    main()
