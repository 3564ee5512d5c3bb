"""Liger's autograd functions, with their usual settings."""

import os
import sys
from typing import Any

import triton  # noqa: F401 (this file's functions need CUDA tensors)

sys.path.insert(0, os.path.abspath("src"))
from liger_kernel import ops


def layer_norm(x: Any, weight: Any, bias: Any) -> Any:
    return ops.LigerLayerNormFunction.apply(x, weight, bias, 1e-5)


def softmax(x: Any) -> Any:
    return ops.LigerSoftmaxFunction.apply(x)


def swiglu(gate: Any, up: Any) -> Any:
    return ops.LigerSiLUMulFunction.apply(gate, up)


def dyt(x: Any, alpha: Any, gamma: Any, beta: Any) -> Any:
    return ops.LigerDyTFunction.apply(x, alpha, gamma, beta)


def neighborhood_attention(q: Any, k: Any, v: Any) -> Any:
    return ops.LigerFusedNeighborhoodAttentionFunction.apply(q, k, v, 7)
