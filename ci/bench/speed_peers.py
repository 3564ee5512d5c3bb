"""The kernels of speed.cu for Triton's interpreter and for Numba's simulator."""

import math
import os
from typing import Any

os.environ |= {"TRITON_INTERPRET": "1", "NUMBA_ENABLE_CUDASIM": "1"}

import torch
import triton
import triton.language as tl
from numba import cuda, float32


def for_triton(x: Any, w: Any, y: Any, n: tl.constexpr, which: tl.constexpr) -> None:
    row, at, depth = tl.program_id(0), tl.arange(0, n), tl.arange(0, 16)
    own = tl.load(x + row * n + at)
    if which == 0:
        tl.store(y + row, tl.max(own))
    elif which == 1:
        tl.store(y + row * n + at, own * tl.rsqrt(tl.sum(own * own) / n + 1e-5) * tl.load(w + at))
    elif which == 2:
        top = tl.max(own)
        tl.store(y + row, top - tl.load(x + row * n) + tl.log(tl.sum(tl.exp(own - top))))
    else:
        keys = tl.load(w + depth[:, None] * n + at[None, :])
        scores = tl.sum(tl.load(x + row * n + depth)[:, None] * keys, 0) / 4
        terms = tl.exp(scores - tl.max(scores))
        tl.store(y + row * 16 + depth, tl.sum(terms[None, :] * keys, 1) / tl.sum(terms))


def in_triton(which: int, x: Any, w: Any, y: Any) -> None:
    triton.jit(for_triton)[(len(x),)](*map(torch.from_numpy, (x, w, y)), x.shape[1], which)


def of_block(own: float, is_max: bool, parts: Any) -> Any:
    thread = cuda.threadIdx.x
    cuda.syncthreads()
    parts[thread] = own
    cuda.syncthreads()
    if thread == 0:
        parts[0] = parts.max() if is_max else parts.sum()
    cuda.syncthreads()
    return parts[0]


def for_numba(which: int, x: Any, w: Any, y: Any) -> None:
    row, thread, n = cuda.blockIdx.x, cuda.threadIdx.x, x.shape[1]
    parts = cuda.shared.array(256, float32)
    scores = cuda.shared.array(4096, float32)
    own = range(thread, n, 256)
    if which == 1:
        scale = (of_block(sum(x[row, i] ** 2 for i in own), False, parts) / n + 1e-5) ** -0.5
        for i in own:
            y[row * n + i] = x[row, i] * scale * w[0, i]
        return
    for i in own:
        scores[i] = sum(x[row, d] * w[d, i] for d in range(16)) / 4 if which == 3 else x[row, i]
    top = of_block(max(scores[i] for i in own), True, parts)
    total = which and of_block(sum(math.exp(scores[i] - top) for i in own), False, parts)
    if which == 3 and thread < 16:
        terms = (math.exp(scores[i] - top) * w[thread, i] for i in range(n))
        y[row * 16 + thread] = sum(terms) / total
    elif which != 3 and thread == 0:
        y[row] = top - x[row, 0] + math.log(total) if which else top


def in_numba(which: int, x: Any, w: Any, y: Any) -> None:
    cuda.jit(for_numba)[len(x), 256](which, x, w, y)
