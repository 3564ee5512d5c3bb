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
    return (p - q.detach()).abs().sum() / 2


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


def inverses(x: Any) -> Any:
    ops = torch.log1p, torch.sinh, torch.atanh, torch.floor, torch.acos, torch.round, torch.logit
    return [op(x) for op in ops]


def special_functions(x: Any) -> Any:
    return torch.i0(x), torch.special.i0e(x), torch.special.i1(x), F.celu(x), F.selu(x)


def quotients(x: Any, y: Any) -> Any:
    return x % y, x // y, x**y


def margin_loss(x: Any, y: Any) -> Any:
    return F.softplus(-x * y)


def softmax(x: Any) -> Any:
    return torch.softmax(x, 1)


def safe_softmax(x: Any) -> Any:
    return torch.ops.aten._safe_softmax(x, 1)


def temperature_softmax(x: Any, temperature: Any) -> Any:
    return torch.softmax(x / temperature, 1)


def log_sum_exp(x: Any) -> Any:
    return x.logsumexp(1)


def more_moments(x: Any) -> Any:
    return x.var(1), torch.linalg.vector_norm(x, 3, 1), x.quantile(0.5, 1), x.cumsum(1)


def batch_norm(x: Any, w: Any, b: Any) -> Any:
    return F.batch_norm(x, None, None, w, b, True)


def instance_norm(x: Any, w: Any, b: Any) -> Any:
    return F.instance_norm(x, weight=w, bias=b)


def add_layer_norm(x: Any, r: Any, w: Any, b: Any) -> Any:
    return layer_norm(x + r, w, b)


def attention(q: Any, k: Any, v: Any, mask: Any) -> Any:
    return torch.softmax(q @ k.mT / q.shape[-1] ** 0.5 + mask, -1) @ v


def label_log_probability(x: Any, labels: Any) -> Any:
    return -cross_entropy(x, labels)


def linear_kl_div(x: Any, teacher_x: Any, w: Any, teacher_w: Any) -> Any:
    log_q, log_p = (x @ w.T).log_softmax(1), (teacher_x @ teacher_w.T).log_softmax(1)
    return F.kl_div(log_q, log_p, reduction="batchmean", log_target=True)


def merge_states(a: Any, a_lse: Any, b: Any, b_lse: Any) -> Any:
    both = torch.stack([a_lse, b_lse])
    weights = both.softmax(0)[..., None]
    return weights[0] * a + weights[1] * b, both.logsumexp(0)


def merge_many_states(v: Any, s: Any) -> Any:
    """The logarithms are to base 2."""
    natural = s * 0.6931471805599453
    return (natural.softmax(1)[..., None] * v).sum(1), natural.logsumexp(1) / 0.6931471805599453


def gdn_gates(a_log: Any, a: Any, b: Any, bias: Any) -> Any:
    return -a_log.exp() * F.softplus(a + bias), b.sigmoid()


def entropy(x: Any) -> Any:
    return x.softmax(1), torch.special.entr(x.softmax(1)).sum(1)


def top_two(x: Any) -> Any:
    return x.topk(2).values


def draft_token(x: Any) -> Any:
    return x.argmax(1)


def route(x: Any, w: Any, bias: Any) -> Any:
    return (30 * torch.tanh(x @ w.T / 30) + bias).softmax(1).topk(2).values


def quantize(x: Any) -> Any:
    scale = x.abs().amax(1).clamp(min=1e-10) / 127
    return (x / scale[:, None]).round(), scale
