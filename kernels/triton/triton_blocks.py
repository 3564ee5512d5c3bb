from typing import Any

import torch
import triton
import triton.language as tl


@triton.jit  # type: ignore[misc]
def greater(a: tl.tensor, b: tl.tensor) -> tl.tensor:
    return tl.maximum(a, b, tl.PropagateNan.ALL).to(a.dtype)


@triton.jit  # type: ignore[misc]
def lesser(a: tl.tensor, b: tl.tensor) -> tl.tensor:
    return tl.minimum(a, b, tl.PropagateNan.ALL).to(a.dtype)


@triton.jit(do_not_specialize=["n"])  # type: ignore[misc]
def row_kernel(
    x: tl.tensor,
    n: tl.int32,
    value: tl.tensor,
    OP: tl.constexpr,
    K: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    row, i = tl.program_id(0).to(tl.int64), tl.arange(0, BLOCK)
    block = tl.load(x + row * n + i, i < n, -float("inf"))
    if OP == "topk":
        tl.store(value + row * K + tl.arange(0, K), tl.topk(block, K))
    else:
        if OP == "cummax":
            block = tl.associative_scan(block, 0, greater)
        elif OP == "cummin":
            block = tl.associative_scan(block, 0, lesser)
        elif OP == "sort":
            block = tl.sort(block)
        else:
            block = tl.softmax(block.to(tl.float32)).to(block.dtype)
        tl.store(value + row * n + i, block, i < n)


@triton.jit(do_not_specialize=["n"])  # type: ignore[misc]
def flat_kernel(
    x: tl.tensor,
    other: tl.tensor,
    n: tl.int32,
    value: tl.tensor,
    OP: tl.constexpr,
    NAN: tl.constexpr,
) -> None:
    i = tl.program_id(0) * 1024 + tl.arange(0, 1024)
    block = tl.load(x + i, i < n)
    if OP == "clamp":
        tl.store(value + i, tl.clamp(block, tl.load(other), tl.load(other + 1), NAN), i < n)
    elif OP == "maximum":
        tl.store(value + i, tl.maximum(block, tl.load(other + i, i < n), NAN), i < n)
    elif OP == "minimum":
        tl.store(value + i, tl.minimum(block, tl.load(other + i, i < n), NAN), i < n)
    elif OP == "scattermax":
        tl.atomic_max(value + tl.load(other + i, i < n), block, i < n)
    else:
        tl.atomic_min(value + tl.load(other + i, i < n), block, i < n)


def whole(x: Any) -> Any:
    if x.shape[1].bit_count() != 1:
        raise NotImplementedError  # a block is a power of two
    return x


def on_rows(op: str, x: Any, k: int = 0) -> Any:
    rows, n = x.shape
    value = x.new_empty(rows, k or n)
    row_kernel[(rows,)](x, n, value, op, k, triton.next_power_of_2(n))
    return value


def on_elements(op: str, x: Any, other: Any, value: Any = None, nan: str = "NONE") -> Any:
    value = torch.empty_like(x) if value is None else value
    grid = (triton.cdiv(x.numel(), 1024),)
    flat_kernel[grid](x, other, x.numel(), value, op, getattr(tl.PropagateNan, nan))
    return value
