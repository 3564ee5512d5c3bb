import triton
import triton.language as tl


@triton.autotune([triton.Config({}, num_warps=1)], key=[])
@triton.jit(do_not_specialize=["n"])
def weighted_sum(
    x_ptr,  # (rows, n)
    w_ptr,
    sums_ptr,
    n,
    padding,
    BLOCK: tl.constexpr = 32,
):
    at = tl.arange(0, BLOCK)
    x = tl.load(x_ptr + tl.program_id(0) * n + at, at < n, other=padding)
    tl.store(sums_ptr + tl.program_id(0), tl.sum(x * tl.load(w_ptr + at, at < n, other=0)))
