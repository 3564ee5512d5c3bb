"""What the kernels that take PyTorch's tensors should compute, by the textbook."""

from typing import Any

import torch
import torch.nn.functional as F


def fused_add_rms_norm(x: Any, residual: Any, weight: Any, eps: float) -> Any:
    total = x + residual
    return total * torch.rsqrt(total.square().mean(-1, keepdim=True) + eps) * weight, total


def layer_norm(x: Any, weight: Any, bias: Any) -> Any:
    centred = x - x.mean(-1, keepdim=True)
    return centred * torch.rsqrt(centred.square().mean(-1, keepdim=True) + 1e-5) * weight + bias


def softmax(x: Any) -> Any:
    return torch.softmax(x, -1)


def swiglu(gate: Any, up: Any) -> Any:
    return F.silu(gate) * up


def silu_and_mul(x: Any) -> Any:
    return swiglu(*torch.chunk(x, 2, -1))


def gelu_tanh_and_mul(x: Any) -> Any:
    gate, up = torch.chunk(x, 2, -1)
    return F.gelu(gate, approximate="tanh") * up


def dyt(x: Any, alpha: Any, gamma: Any, beta: Any) -> Any:
    return torch.tanh(alpha * x) * gamma + beta


def quantize_each_token(x: Any) -> Any:
    scale = x.abs().amax(-1, keepdim=True) / 127
    return torch.where(scale == 0, 0, x / scale), scale


def attend(q: Any, k: Any, v: Any, is_seen: Any) -> Any:
    scores = q @ k.transpose(-1, -2) * q.shape[-1] ** -0.5
    return torch.softmax(scores.masked_fill(~is_seen, -torch.inf), -1) @ v


def prefill_attention(q: Any, k: Any, v: Any, causal: bool) -> Any:
    is_seen = torch.ones(len(q), len(q), dtype=torch.bool).tril(0 if causal else len(q))
    q, k, v = (each.transpose(0, 1) for each in (q, k, v))
    return attend(q, k, v, is_seen).transpose(0, 1)


def neighborhood_attention(q: Any, k: Any, v: Any) -> Any:
    at = torch.arange(q.shape[-2])
    return attend(q, k, v, (at[:, None] - at).abs() <= 3)
