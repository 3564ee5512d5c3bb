"""Kernels, and wrappers as people write them for a GPU."""

import torch
import triton
import triton.language as tl

DEVICE = triton.runtime.driver.active.get_active_torch_device()


@triton.jit
def softmax_kernel(out, x, n, scale, BLOCK: tl.constexpr):
    at = tl.program_id(0) * n + tl.arange(0, BLOCK)
    inside = tl.arange(0, BLOCK) < n
    row = tl.load(x + at, mask=inside, other=-float("inf")).to(tl.float32) * scale
    terms = tl.exp(row - tl.max(row, 0))
    tl.store(out + at, terms / tl.sum(terms, 0), mask=inside)


def softmax(x):
    assert x.is_cuda and x.device == DEVICE
    out = torch.empty(x.shape, dtype=x.dtype, device="cuda")
    with torch.cuda.device(x.device):
        softmax_kernel[(len(x),)](out, x, x.shape[1], 1.0, triton.next_power_of_2(x.shape[1]))
    return out


@triton.jit
def any_argmax(x, out, N: tl.constexpr):
    """With more threads than elements, several hold an answer, and need not agree."""
    row = tl.load(x + tl.program_id(0) * N + tl.arange(0, N))
    tl.store(out + tl.program_id(0), tl.argmax(row, 0, tie_break_left=False))


@triton.autotune([triton.Config({"BLOCK": 32}, 1), triton.Config({"BLOCK": 64}, 1)], key=[])
@triton.jit(do_not_specialize=["n"])
def tuned(x, out, n, BLOCK: tl.constexpr):
    """Right for rows of 64, but only in one configuration."""
    at = tl.arange(0, BLOCK)
    row = tl.load(x + tl.program_id(0) * n + tl.minimum(at, n - 1))
    tl.store(out + tl.program_id(0), tl.max(row, 0))


def tuned_max(x):
    out = x.new_empty(len(x))
    tuned[(len(x),)](x, out, x.shape[1])
    return out


@triton.jit(do_not_specialize=["n"])
def scatter(x, ids, out, n, IS_ATOMIC: tl.constexpr):
    at = tl.program_id(0) * 32 + tl.arange(0, 32)
    to, new = out + tl.load(ids + at, mask=at < n), tl.load(x + at, mask=at < n)
    if IS_ATOMIC:
        tl.atomic_max(to, new, mask=at < n)
    else:
        tl.store(to, tl.maximum(tl.load(to, mask=at < n), new), mask=at < n)


@triton.jit(do_not_specialize=["n"])
def clamp_unmasked(x, out, n, lo, hi):
    at = tl.program_id(0) * 4 + tl.arange(0, 4)
    tl.store(out + at, tl.minimum(tl.maximum(tl.load(x + at, mask=at < n), lo), hi))


@triton.jit
def misspelt(x, out):
    tl.store(out, tl.lode(x))


@triton.jit
def relu_in_place(p, n, BLOCK: tl.constexpr):
    """Has more threads than elements, so several warps load what one stores."""
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    old = tl.load(p + at, mask=at < n)
    tl.store(p + at, tl.maximum(old, 0), mask=at < n)


@triton.jit
def max_at_address(address, out, N: tl.constexpr):
    x = address.to(tl.pointer_type(tl.int32))
    tl.store(out + tl.program_id(0), tl.max(tl.load(x + tl.program_id(0) * N + tl.arange(0, N))))


@triton.jit
def row_max(x, out, N: tl.constexpr):
    tl.store(out + tl.program_id(0), tl.max(tl.load(x + tl.program_id(0) * N + tl.arange(0, N))))


class View:
    """Triton takes any object that has a dtype and data_ptr()."""

    def __init__(self, tensor):
        self.dtype, self.data_ptr = tensor.dtype, tensor.data_ptr


class OwnTuner(triton.runtime.Autotuner):
    def run(self, *args, **kwargs):
        self.nargs = dict(zip(self.arg_names, args, strict=False))
        best = min(self.configs, key=lambda config: self._bench(*args, config=config, **kwargs))
        return self.fn.run(*args, **kwargs, **best.all_kwargs())


tuned_row_max = OwnTuner(row_max, row_max.arg_names, [triton.Config({"N": 64})], [], None, None)


@triton.autotune([triton.Config({"BLOCK": 32}), triton.Config({"BLOCK": 64})], [], None, ["out"])
@triton.jit
def raise_to_max(x, out, BLOCK: tl.constexpr):
    """Needs zeros in `out`, which reset_to_zero gives only to the call that tunes."""
    at = tl.program_id(0) * 64 + tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
    tl.atomic_max(out + tl.program_id(0), tl.max(tl.load(x + at)))


def unsigned_max(x, make):
    out = make(len(x), dtype=x.dtype, device=x.device)
    raise_to_max[lambda meta: (len(x), 64 // meta["BLOCK"])](x, out)
    return out
