"""A signature with a PyTorch reference, judged where the target runs."""

import pytest
from conftest import kinds

pytestmark = pytest.mark.bulk
LONG = pytest.mark.long
SMALL = ("--max-bytes=64K", "--jobs=1")
NORM = "x: T[rows, n], r: T[rows, n], w: T[n], eps: f32 = 1e-5 -> r, y: T[rows, n]"
NORMS = """
import torch

def reference(x, r, w, eps):
    r = x + r
    return r, r * torch.rsqrt((r * r).mean(-1, keepdim=True) + eps) * w

def right(x, r, w, eps):
    total, y = reference(x.double(), r.double(), w.double(), eps)
    r.copy_(total)
    return y.to(x.dtype)
"""
# The bytes of every input, beside what the CPU says that they are.
MIXED = (
    "a: T[rows, n], b: f32[n] in -2..5 | -inf, c: f16[rows] finite, d: i32[rows, n] in 0..n | -100,"
    "e: bool[rows, n], f: i64[n], g: f32[rows] in 0.1 | 0.3, h: f8e4m3[n] -> "
    "a2: T[rows, n], b2: f32[n], c2: f16[rows], d2: i32[rows, n], e2: bool[rows, n], f2: i64[n],"
    "g2: f32[rows], h2: f8e4m3[n]"
)
SCALE = """
__global__ void scale(const float *x, int n, float *y) {
  const int i = blockIdx.x * 64 + threadIdx.x;
  if (i < n) { %s; }
}
"""


def counts(result):
    (target,) = result["targets"]
    return target["judged"], target["judged_on_device"], target["judged_on_both"]


def test_a_right_function_passes_there(nanfuzz, device):
    nanfuzz.write("norm.py", NORMS)
    run = (f"norm.py:right@{device}", "--reference=norm.py:reference", f"--signature={NORM}")
    result = nanfuzz.fuzz(*run, "--dtype=f32,bf16", "--judge=device", *SMALL, status=0, cases=600)
    judged, on_device, on_both = counts(result)
    assert on_device > judged / 3
    assert on_both < on_device / 3


def test_the_device_generates_the_inputs_that_the_cpu_does(nanfuzz, device):
    nanfuzz.write("copy.py", "import torch\ndef copy(*all): return [torch.clone(x) for x in all]")
    run = (f"copy.py:copy@{device}", "--reference=copy.py:copy", f"--signature={MIXED}")
    run += ("--dtype=f32,f64,f16,bf16", "--judge=both", "--rtol=0", "--atol=0")
    judged, on_device, on_both = counts(nanfuzz.fuzz(*run, *SMALL, status=0, cases=600))
    assert on_both == on_device > judged / 3


@pytest.mark.parametrize(
    ("statement", "kind"),
    [
        pytest.param("y[i] = 2 * x[i]", None, marks=LONG),
        ("y[i] = 2 * x[i] + (n == 777 && i == 700)", "inaccurate"),
        pytest.param("if (n != 777 || i != 700) y[i] = 2 * x[i]", "unwritten-output", marks=LONG),
        pytest.param(
            "y[i] = 2 * x[i]; if (n == 777 && i == 700) ((float *)x)[i] = 12345",
            "input-changed",
            marks=LONG,
        ),
    ],
)
def test_a_fault_of_a_compiled_kernel_is_left_to_the_cpu(nanfuzz, device, statement, kind):
    nanfuzz.write("scale.cu", SCALE % statement)
    nanfuzz.write("ref.py", "import torch\ndef scale(x): return torch.mul(x, 2)")
    run = (f"scale.cu@{device}", "--reference=ref.py:scale", "--call=scale<<<13, 64>>>(x, n, y)")
    run += ("--signature=x: f32[n] in -9..9 -> y: f32[n]", "--length=777", "--judge=device")
    result = nanfuzz.fuzz(*run, *SMALL, status=int(bool(kind)), cases=200)
    _, on_device, on_both = counts(result)
    assert kinds(result) == ({kind} if kind else set())
    assert on_both == on_device > 0 if kind else on_both < on_device / 4
