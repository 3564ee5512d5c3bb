"""FlagGems, whose kernels take the place of PyTorch's own."""

import os
from typing import Any

import triton  # noqa: F401 (this file's functions need CUDA tensors)

os.environ["GEMS_VENDOR"] = "nvidia"
import flag_gems as gems


def exponentials(x: Any) -> Any:
    ops = gems.softplus, gems.log_sigmoid, gems.elu, gems.silu, gems.sigmoid, gems.tanh
    return [op(x) for op in ops]


def more_exponentials(x: Any) -> Any:
    gelus = gems.gelu(x), gems.gelu(x, approximate="tanh")
    return *gelus, gems.expm1(x), gems.cosh(x), gems.arcsinh(x)


def clamps(x: Any) -> Any:
    ops = gems.relu, gems.relu6, gems.hardsigmoid, gems.softshrink
    return *(op(x) for op in ops), gems.clamp(x, -1.0, 1.0)


def pairs(x: Any, y: Any) -> Any:
    return [op(x, y) for op in (gems.logaddexp, gems.hypot, gems.maximum, gems.fmin, gems.copysign)]


def softmaxes(x: Any) -> Any:
    return gems.softmax(x, 1), gems.log_softmax(x, 1)


def moments(x: Any) -> Any:
    return gems.var(x, [1]), gems.std(x, [1]), gems.mean_dim(x, [1]), gems.vector_norm(x, dim=[1])


def extremes(x: Any) -> Any:
    return gems.amax(x, [1]), gems.max_dim(x, 1)[0], gems.argmax(x, 1), gems.cummax(x, 1)[0]


def orders(x: Any) -> Any:
    return gems.topk(x, 2)[0], gems.sort(x)[0]


def max_pool(x: Any) -> Any:
    return gems.max_pool2d_with_indices(x, 2)[0]


def layer_norm(x: Any, w: Any, b: Any) -> Any:
    return gems.layer_norm(x, w.shape, w, b)[0]


def rms_norm(x: Any, w: Any) -> Any:
    return gems.rms_norm(x, w.shape, w)


def cross_entropy(x: Any, labels: Any) -> Any:
    return gems.cross_entropy_loss(x, labels, reduction="none")


def inverses(x: Any) -> Any:
    in_place = gems.log1p_, gems.sinh_, gems.arctanh_, gems.floor_
    return *(op(x.clone()) for op in in_place), gems.acos(x), gems.round(x), gems.logit(x)


def special_functions(x: Any) -> Any:
    return gems.i0(x), gems.special_i0e(x), gems.special_i1(x), gems.celu(x), gems.selu(x)


def quotients(x: Any, y: Any) -> Any:
    return gems.remainder(x, y), gems.floor_divide(x, y), gems.pow_tensor_tensor(x, y)


def margin_loss(x: Any, y: Any) -> Any:
    return gems.soft_margin_loss(x, y, "none")


def safe_softmax(x: Any) -> Any:
    return gems._safe_softmax(x, 1)


def more_moments(x: Any) -> Any:
    median = gems.quantile(x, 0.5, 1)
    return gems.var_mean(x, [1])[0], gems.vector_norm(x, 3, [1]), median, gems.cumsum(x, 1)


def batch_norm(x: Any, w: Any, b: Any) -> Any:
    return gems.batch_norm(x, w, b, w.new_zeros(4), w.new_ones(4), True)[0]


def group_norm(x: Any, w: Any, b: Any) -> Any:
    return gems.group_norm(x, w, b, *x.shape, 2)[0]


def instance_norm(x: Any, w: Any, b: Any) -> Any:
    return gems.instance_norm(x, w, b)


def add_layer_norm(x: Any, r: Any, w: Any, b: Any) -> Any:
    return gems.skip_layer_norm(x, r, w.shape, w, b)


def attention(q: Any, k: Any, v: Any, mask: Any) -> Any:
    return gems.scaled_dot_product_attention(q, k, v, mask)
