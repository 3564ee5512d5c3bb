"""What the audited kernels compute, in PyTorch's own ops or as their projects' tests have it."""

from typing import Any

import torch
import torch.nn.functional as F


def exponentials(x: Any) -> Any:
    return F.softplus(x), F.logsigmoid(x), F.elu(x), F.silu(x), torch.sigmoid(x), torch.tanh(x)


def more_exponentials(x: Any) -> Any:
    return F.gelu(x), F.gelu(x, approximate="tanh"), torch.expm1(x), torch.cosh(x), torch.asinh(x)


def clamps(x: Any) -> Any:
    return F.relu(x), F.relu6(x), F.hardsigmoid(x), F.softshrink(x), torch.clamp(x, -1, 1)


def pairs(x: Any, y: Any) -> Any:
    ops = torch.logaddexp, torch.hypot, torch.maximum, torch.fmin, torch.copysign
    return [op(x, y) for op in ops]


def softmaxes(x: Any) -> Any:
    return torch.softmax(x, 1), torch.log_softmax(x, 1)


def moments(x: Any) -> Any:
    return x.var(1), x.std(1), x.mean(1), torch.linalg.vector_norm(x, dim=1)


def extremes(x: Any) -> Any:
    return x.amax(1), x.max(1).values, x.argmax(1), x.cummax(1).values


def orders(x: Any) -> Any:
    return x.topk(2).values, x.sort().values


def max_pool(x: Any) -> Any:
    return F.max_pool2d(x, 2)


def layer_norm(x: Any, w: Any, b: Any) -> Any:
    return F.layer_norm(x, w.shape, w, b, 1e-5)


def rms_norm(x: Any, w: Any) -> Any:
    return F.rms_norm(x, w.shape, w, 1e-5)


def add_rms_norm(x: Any, r: Any, w: Any) -> Any:
    return rms_norm(x + r, w), x + r


def group_norm(x: Any, w: Any, b: Any) -> Any:
    return F.group_norm(x, 2, w, b, 1e-5)


def poly_norm(x: Any, w: Any, b: Any) -> Any:
    powers = [x**3, x**2, x]
    return b + sum(w[i] * F.rms_norm(p, p.shape[-1:], None, 1e-6) for i, p in enumerate(powers))


def l2_norm(x: Any) -> Any:
    return x * torch.rsqrt((x * x).sum(-1, keepdim=True) + 1e-6)


def cross_entropy(x: Any, labels: Any) -> Any:
    return F.cross_entropy(x, labels, reduction="none")


def smoothed_cross_entropy(x: Any, labels: Any) -> Any:
    return F.cross_entropy(x, labels, reduction="sum", label_smoothing=0.125)


def kl_div(log_q: Any, p: Any) -> Any:
    return F.kl_div(log_q, p, reduction="sum")


def jsd(log_q: Any, log_p: Any) -> Any:
    log_m = torch.logaddexp(log_p, log_q) - 0.6931471805599453
    terms = [F.kl_div(log_m, own, reduction="sum", log_target=True) for own in (log_p, log_q)]
    return sum(terms) / 2 / len(log_q)


def tvd(p: Any, q: Any) -> Any:
    return (p - q).abs().sum() / 2


def sparsemax(x: Any) -> Any:
    x = x - x.amax(-1, keepdim=True)
    ranked = x.sort(-1, descending=True).values
    counts = torch.arange(1, x.shape[-1] + 1, device=x.device)
    is_kept = 1 + counts * ranked > ranked.cumsum(-1)
    kept = torch.where(is_kept, ranked, 0).sum(-1, keepdim=True)
    return (x - (kept - 1) / is_kept.sum(-1, keepdim=True)).clamp(min=0)


def gates(a: Any, b: Any) -> Any:
    return F.gelu(a, approximate="tanh") * b, F.relu(a) ** 2


def gated_activations(a: Any, b: Any) -> Any:
    return F.logsigmoid(a), torch.sigmoid(a), F.silu(a), F.silu(a) * b
