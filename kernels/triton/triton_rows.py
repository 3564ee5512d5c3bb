from typing import Any

import torch
import triton
import triton.language as tl


# A block is a power of two. It is filled up with the row's last element, not with an infinity,
# so that no value can come from the padding, nor an index while ties go to the left.
@triton.jit(do_not_specialize=["n"])  # type: ignore[misc]
def kernel(
    x: tl.tensor,
    n: tl.int32,
    value: tl.tensor,
    index: tl.tensor,
    OP: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    row = tl.program_id(0).to(tl.int64)
    block = tl.load(x + row * n + tl.minimum(tl.arange(0, BLOCK), n - 1))
    if OP == "max":
        tl.store(value + row, tl.max(block, 0))
    elif OP == "min":
        tl.store(value + row, tl.min(block, 0))
    elif OP == "argmax":
        tl.store(index + row, tl.argmax(block, 0))
    else:
        tl.store(index + row, tl.argmin(block, 0))


def reduce_rows(x: Any, axis: int, op: str) -> Any:
    rows, n = x.shape
    value, index = x.new_empty(rows), x.new_empty(rows, dtype=torch.int64)
    block = triton.next_power_of_2(n)
    kernel[(rows,)](x, n, value, index, op, block)
    # NaNs do not tie, so a copy of a last one stands for it. Any other index is left as it is.
    is_copy = (index >= n) & (index < block) & x[:, -1].isnan()
    return value, index.masked_fill(is_copy, n - 1)
