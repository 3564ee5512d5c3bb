"""Kernels that look right where a GPU fails, or wrong where it does not, if C++ stands for CUDA."""

import pytest
from conftest import kinds

SOURCE = """
#include <cuda_bf16.h>
#include <cuda_fp16.h>
__global__ void __launch_bounds__(96, 2) bounded(const float *x, float *value) { *value = *x; }

// Reads a row's first element as a part of a wider type.
template <class Wide, class T> __global__ void widely(const T *x, int n, T *value) {
  Wide wide = *(const Wide *)(x + blockIdx.x * n);
  __shared__ Wide kept;
  kept = wide;
  __syncthreads();
  value[blockIdx.x] = *(T *)&kept;
}

// It counts on the NaN of a GPU's arithmetic being positive, and so the greatest key.
template <int HOW, class T> __global__ void by_key(const T *x, T *value, float one) {
  unsigned best = 0;
  for (int i = 0; i < 2; i++) {
    const float v = x[2 * blockIdx.x + i];
    const float made = HOW == 0 ? v : HOW == 1 ? v * one : HOW == 2 ? v / one : fmaf(v, one, 0);
    const unsigned bits = __float_as_uint(made), key = bits >> 31 ? ~bits : bits | 1U << 31;
    if (key >= best) best = key, value[blockIdx.x] = x[2 * blockIdx.x + i];
  }
}

void run(const float *x, int rows, int n, float *value) {
  if (n == 1) bounded<<<1, 97>>>(x, value);
  if (n == 2 && rows == 1) by_key<1><<<rows, 1>>>(x, value, 1);
  if (n == 2 && rows == 2) by_key<2><<<rows, 1>>>(x, value, 1);
  if (n == 2 && rows > 2) by_key<3><<<rows, 1>>>(x, value, 1);
  if (n == 3) widely<unsigned long long><<<rows, 1>>>(x, n, value);
}
void run(const __half *x, int rows, int n, __half *value) {
  if (n == 2) by_key<0><<<rows, 1>>>(x, value, 1);
  if (n == 3) widely<__half2><<<rows, 1>>>(x, n, value);
}
"""


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("source") / "k.cu"
    path.write_text(SOURCE)
    return path


@pytest.fixture
def target(source, device):
    return (source, "--call=run(x, rows, n, value)", "--op=max", "--device", device)


def test_more_threads_than_the_launch_bounds(nanfuzz, target):
    (finding,) = nanfuzz.fuzz(*target, "--length=1", "--rows=1", status=1, cases=5)["findings"]
    assert finding["kind"] == "unwritten-output" and "invalid" in finding["got"]


@pytest.mark.parametrize("dtype", ["f32", "f16"])
def test_a_misaligned_access(nanfuzz, target, dtype):
    case = {"op": "max", "dtype": dtype, "shape": [2, 3], "axes": [1], "fill": 0}
    case = nanfuzz.write("c.json", case)
    result = nanfuzz("replay", target[0], case, *target[1:], "--length=3", "--rows=2", status=1)
    assert kinds(result) == {"crash"} and "misaligned" in result["findings"][0]["got"]


@pytest.mark.parametrize("dtype", ["f32", "f16"])
def test_arithmetic_and_widening_give_the_positive_nan(nanfuzz, target, dtype):
    nanfuzz.fuzz(*target, "--dtype", dtype, "--length=2", "--rows=1:3", status=0, cases=1000)
