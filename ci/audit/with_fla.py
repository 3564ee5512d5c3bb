"""The modules of Flash Linear Attention."""

from typing import Any

import triton  # noqa: F401 (this file's functions need CUDA tensors)
from fla.modules import activations
from fla.modules.fused_cross_entropy.ops import cross_entropy_loss
from fla.modules.fused_kl_div.ops import fused_kl_div_loss
from fla.modules.norm import l2norm, layernorm
from fla.ops.utils import logsumexp


def layer_norm(x: Any, w: Any, b: Any) -> Any:
    return layernorm.layer_norm(x, w, b)


def l2_norm(x: Any) -> Any:
    return l2norm.l2norm(x)


def cross_entropy(x: Any, labels: Any) -> Any:
    return cross_entropy_loss(x, labels)[0]


def gated_activations(a: Any, b: Any) -> Any:
    alone = activations.logsigmoid, activations.sigmoid, activations.swish
    return *(op(a) for op in alone), activations.swiglu(a, b)


def log_sum_exp(x: Any) -> Any:
    return logsumexp.logsumexp_fwd(x)


def linear_kl_div(x: Any, teacher_x: Any, w: Any, teacher_w: Any) -> Any:
    return fused_kl_div_loss(x, teacher_x, w, teacher_w)
