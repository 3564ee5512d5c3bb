"""Run it with pytest. With no GPU, the extension is built for the CPU runner."""

from pathlib import Path

import nanfuzz
import torch
from torch.utils.cpp_extension import load

extension = load("rms_norm", [str(Path(__file__).with_name("rms_norm.cu"))])


def rms_norm(x, weight, eps):
    return extension.rms_norm(x, weight, eps)


def reference(x, weight, eps):
    return x * torch.rsqrt(x.square().mean(-1, keepdim=True) + eps) * weight


def test_rms_norm():
    example = (torch.randn(4, 96).half(), torch.randn(96).half(), 1e-5)
    nanfuzz.check(rms_norm, reference=reference, example=example, dtype="f16,bf16", cases=300)
