"""Follows the kernels that Triton builds in a worker."""

import ctypes
from typing import Any

LARGEST_BLOCK = 1 << 16  # Triton takes minutes to compile a larger one
uses_tf32 = False


def watch(worker: ctypes.CDLL, triton: Any) -> None:
    triton._utils.TRITON_MAX_TENSOR_NUMEL = LARGEST_BLOCK
    construct = triton.compiler.CompiledKernel.__init__

    def watched(kernel: Any, *args: Any, **kwargs: Any) -> None:
        global uses_tf32
        construct(kernel, *args, **kwargs)
        uses_tf32 |= ".tf32" in kernel.asm.get("ptx", "")
        worker.nf_python_has_progressed()  # a call that tunes hundreds of kernels is no hang

    triton.compiler.CompiledKernel.__init__ = watched
