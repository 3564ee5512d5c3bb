from pathlib import Path

import torch
from torch.utils.cpp_extension import load

SOURCES = [str(Path(__file__).with_name("stable.cu"))]
load("own", SOURCES, extra_cuda_cflags=["-DUSE_CUDA"], is_python_module=False)


def relu(x):
    return torch.ops.own.relu(x)
