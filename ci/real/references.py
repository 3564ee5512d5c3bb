"""What the kernels of real-kernels.json should compute, by the textbook."""

from typing import Any

import numpy as np


def log_softmax(x: Any) -> Any:
    shifted = x - x.max(-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))


def rms_norm(x: Any, weight: Any, eps: float) -> Any:
    return x / np.sqrt((x * x).mean(-1, keepdims=True) + eps) * weight


def soft_cross_entropy(logits: Any, labels: Any, k: int) -> Any:
    return -(log_softmax(logits) * labels).sum(-1) / k


def smoothed_cross_entropy(x: Any, labels: Any, smoothing: float) -> Any:
    logs = log_softmax(x)
    loss = -logs[np.arange(len(x)), np.maximum(labels, 0)]
    if smoothing:
        loss = (1 - smoothing) * loss - smoothing * logs.mean(-1)
    return np.where(labels < 0, 0, loss)


def quantize_q8_1(x: Any) -> Any:
    """Codes, the scale of each block of 32, and its sum. Only a scale says that it holds a NaN."""
    scale = np.abs(x).max(-1) / 127
    codes = np.where(scale[..., None] == 0, 0, x / scale[..., None])
    return codes, scale, np.rint(codes).sum(-1) * scale
