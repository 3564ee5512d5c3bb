"""Liger's autograd functions. Those that work in place get copies."""

from typing import Any

import torch
import triton  # noqa: F401 (this file's functions need CUDA tensors)
from liger_kernel import ops
from liger_kernel.ops import grpo_loss


def add_rms_norm(x: Any, r: Any, w: Any) -> Any:
    return ops.LigerFusedAddRMSNormFunction.apply(x, r, w, 1e-5)


def group_norm(x: Any, w: Any, b: Any) -> Any:
    return ops.LigerGroupNormFunction.apply(x, w, b, x.shape[1], 2, 1e-5)


def poly_norm(x: Any, w: Any, b: Any) -> Any:
    return ops.LigerPolyNormFunction.apply(x, w, b, 1e-6, False)


def smoothed_cross_entropy(x: Any, labels: Any) -> Any:
    return ops.LigerCrossEntropyFunction.apply(x.clone(), labels, None, -100, 0.0, 0.125, "sum")[0]


def kl_div(log_q: Any, p: Any) -> Any:
    return ops.LigerKLDivLossFunction.apply(log_q, p, "sum")


def jsd(log_q: Any, log_p: Any) -> Any:
    return ops.LigerJSDFunction.apply(log_q, log_p)


def tvd(p: Any, q: Any) -> Any:
    return ops.LigerTVDLossFunction.apply(p, q, None, "sum")


def sparsemax(x: Any) -> Any:
    return ops.LigerSparsemaxFunction.apply(x, -1)


def gates(a: Any, b: Any) -> Any:
    gated = ops.LigerGELUMulFunction.apply(a.clone(), b.clone())
    return gated, ops.LigerReLUSquaredFunction.apply(a.clone())


def label_log_probability(x: Any, labels: Any) -> Any:
    padded = torch.cat([x, x[:1]])[None]  # it drops the last position
    return grpo_loss.fused_selective_log_softmax(padded, labels[None], 1.0)[0]
