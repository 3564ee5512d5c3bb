"""An RMSNorm with a PyTorch reference on a GPU, judged there and on the CPU.

Prints the outputs judged a second, and what crossed the bus as nvidia-smi samples it.
"""

import argparse
import statistics
import subprocess
import tempfile
from pathlib import Path

from common import DEFAULT_NANFUZZ, fuzz, print_head, print_row

SIGNATURE = "x: T[rows, n], w: T[n], eps: f32 = 1e-5 -> y: T[rows, n]"
PYTHON = """
import torch

def reference(x, w, eps):
    return x * torch.rsqrt((x * x).mean(-1, keepdim=True) + eps) * w

def fused(x, w, eps):
    return torch.nn.functional.rms_norm(x, w.shape, w, eps)
"""
CUDA = """
__global__ void rms_norm(const float *x, const float *w, float eps, int n, float *y) {
  x += (size_t)blockIdx.x * n, y += (size_t)blockIdx.x * n;
  float squares = 0;
  for (int i = threadIdx.x; i < n; i += 32) squares += x[i] * x[i];
  for (int lane = 16; lane; lane /= 2) squares += __shfl_xor_sync(~0u, squares, lane);
  for (int i = threadIdx.x; i < n; i += 32) y[i] = x[i] * rsqrtf(squares / n + eps) * w[i];
}
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nanfuzz", type=Path, default=DEFAULT_NANFUZZ)
    parser.add_argument("--seconds", type=int, default=15)
    parser.add_argument("--rows", type=int, nargs="+", default=[256])
    args = parser.parse_args()
    print_head(["target", "rows", "judge", "M outputs/s", "CPU's share", "bus, MB/s", "exit"])
    with tempfile.TemporaryDirectory() as folder:
        python, cuda = Path(folder, "norm.py"), Path(folder, "norm.cu")
        python.write_text(PYTHON)
        cuda.write_text(CUDA)
        targets = {
            "PyTorch": [f"{python}:fused@cuda"],
            "CUDA": [f"{cuda}@cuda", "--call=rms_norm<<<rows, 32>>>(x, w, eps, n, y)"],
        }
        common = [f"--reference={python}:reference", f"--signature={SIGNATURE}", "--dtype=f32"]
        common += ["--length=4096", "--jobs=1", "--seed=1", f"--time={args.seconds}s"]
        for name, target in targets.items():
            for rows, judge in ((r, judge) for r in args.rows for judge in ("cpu", "device")):
                sample = ["nvidia-smi", "dmon", "-s", "t"]
                with subprocess.Popen(sample, stdout=subprocess.PIPE, text=True) as monitor:
                    result = fuzz(
                        args.nanfuzz, *target, *common, f"--rows={rows}", "--judge", judge
                    )
                    monitor.terminate()
                    lines = monitor.communicate()[0].splitlines()
                rates = [sum(map(int, line.split()[1:])) for line in lines if line[0] != "#"]
                if result["error"]:
                    raise SystemExit(result["error"])
                (own,) = result["targets"]
                alone = own.get("judged_on_device", 0) - own.get("judged_on_both", 0)
                rate, share = own["judged"] / args.seconds / 1e6, 1 - alone / own["judged"]
                bus = statistics.mean(rates[-args.seconds :])
                cells = [f"{rate:,.0f}", f"{share:.1%}", f"{bus:,.0f}", result["status"]]
                print_row([name, rows, judge, *cells])


if __name__ == "__main__":
    main()
