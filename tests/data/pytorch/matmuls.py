"""Products on tensor cores, in Triton."""

import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

triton.set_allocator(lambda size, *_: torch.empty(size, dtype=torch.int8, device="cuda"))


@triton.jit
def by_pointers(a, b, c, k, M: tl.constexpr, MASKS_B: tl.constexpr):
    rows, columns, depth = tl.arange(0, M)[:, None], tl.arange(0, 32)[None, :], tl.arange(0, 32)
    total = tl.zeros((M, 32), tl.float32)
    for start in range(0, k, 32):
        at = start + depth
        x = tl.load(a + rows * k + at[None, :], at[None, :] < k, 0)
        y = tl.load(b + at[:, None] * 32 + columns, at[:, None] < (k if MASKS_B else 32), 0)
        total = tl.dot(x, y, total)
    tl.store(c + rows * 32 + columns, total)


@triton.jit
def by_descriptors(a, b, c, k):
    y = tl.make_tensor_descriptor(b, [k, 32], [32, 1], [32, 32])
    total = tl.zeros((64, 32), tl.float32)
    for start in range(0, k, 32):
        total = tl.dot(a.load([0, start]), y.load([start, 0]), total)
    c.store([0, 0], total.to(c.dtype))


def right(a, b, masks_b=True):
    c = a.new_empty(len(a), 32)
    by_pointers[(1,)](a, b, c, a.shape[1], len(a), masks_b)
    return c


def multiplies_by_padding(a, b):
    return right(a, b, False)


def with_tma(a, b):
    c, describe = a.new_empty(64, 32), TensorDescriptor.from_tensor
    by_descriptors[(1,)](describe(a, [64, 32]), b, describe(c, [64, 32]), len(b))
    return c
