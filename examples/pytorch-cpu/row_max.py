"""Builds the extension on the first import, and loads it."""

from pathlib import Path

import torch
from torch.utils.cpp_extension import load

load("row_max", [str(Path(__file__).with_suffix(".cpp"))], is_python_module=False)


def row_max(x: torch.Tensor, axis: int) -> torch.Tensor:
    rows = x.movedim(axis, -1)
    return torch.ops.example.row_max(rows.reshape(-1, rows.shape[-1])).reshape(rows.shape[:-1])
