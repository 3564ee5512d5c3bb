"""The greatest element of each row. `tl.maximum` and `tl.max` drop NaN; `torch.amax` does not."""

import triton
import triton.language as tl


@triton.jit
def faulty(x, out, n, BLOCK: tl.constexpr):
    row = tl.program_id(0).to(tl.int64)
    best = tl.full([BLOCK], -float("inf"), tl.float32)
    for start in range(0, n, BLOCK):
        at = start + tl.arange(0, BLOCK)
        best = tl.maximum(best, tl.load(x + row * n + at, mask=at < n, other=-float("inf")))
    tl.store(out + row, tl.max(best, 0))


@triton.jit
def larger(a, b):
    return tl.maximum(a, b, propagate_nan=tl.PropagateNan.ALL)


@triton.jit
def fixed(x, out, n, BLOCK: tl.constexpr):
    row = tl.program_id(0).to(tl.int64)
    best = tl.full([BLOCK], -float("inf"), tl.float32)
    for start in range(0, n, BLOCK):
        at = start + tl.arange(0, BLOCK)
        best = larger(best, tl.load(x + row * n + at, mask=at < n, other=-float("inf")))
    tl.store(out + row, tl.reduce(best, 0, larger))
