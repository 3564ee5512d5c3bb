"""Builds one of vLLM's source files, with its own flags, and registers some of its launchers."""

import os
from pathlib import Path
from typing import Any

import torch
from torch.utils.cpp_extension import load

FLAGS = ["-DUSE_CUDA", "-DTORCH_TARGET_VERSION=0x020B000000000000ULL", "-DENABLE_FP8"]
CONVERSIONS = ("HALF_OPERATORS", "HALF_CONVERSIONS", "BFLOAT16_CONVERSIONS", "HALF2_OPERATORS")


def launchers(source: str, **schemas: str) -> Any:
    """vLLM's own bindings need all of its files, so these are written to the current folder."""
    name = Path(source).stem
    lines = ['#include "ops.h"', "#include <torch/csrc/stable/library.h>"]
    for op, schema in schemas.items():
        lines += [f'STABLE_TORCH_LIBRARY_FRAGMENT(vllm, m) {{ m.def("{op}({schema}) -> ()"); }}']
        lines += [
            f'STABLE_TORCH_LIBRARY_IMPL(vllm, CUDA, m) {{ m.impl("{op}", TORCH_BOX(&{op})); }}'
        ]
    bindings, draft = Path(f"bindings_of_{name}.cpp"), Path(f"draft-{os.getpid()}")
    if not bindings.exists() or bindings.read_text() != "\n".join(lines):
        draft.write_text("\n".join(lines))
        draft.rename(bindings)
    load(
        name,
        [f"csrc/{source}", str(bindings)],
        extra_cflags=FLAGS,
        extra_cuda_cflags=[
            *FLAGS,
            "--extended-lambda",
            *(f"-U__CUDA_NO_{each}__" for each in CONVERSIONS),
        ],
        extra_include_paths=["csrc"],
        is_python_module=False,
    )
    return torch.ops.vllm
