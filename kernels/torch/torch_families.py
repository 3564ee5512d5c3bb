"""PyTorch's ops beyond the basic reductions. Where no rule is given, its documents are silent."""

from typing import Any

import torch
from nanfuzz._library import ENDS, IEEE, Library, Promises

FLOATS = "f32,f64,f16,bf16"
DTYPES = f"{FLOATS},i8,i16,i32,i64,u8"
HEAD = """import torch
import torch.nn.functional as F


def compiled(function):
    # Past its limit on recompiles, it would run eagerly, and not be tested.
    torch._dynamo.config.recompile_limit = 1 << 20
    torch._dynamo.config.accumulated_recompile_limit = 1 << 20
    return torch.compile(function, dynamic=True, fullgraph=True)


def channels_last(x):
    return x.reshape(-1, *x.shape[-3:]).contiguous(memory_format=torch.channels_last)


def attention(q, k, v, lengths, causal):
    calls = [(q[i, None], k[i, None, :n], v[i, None, :n]) for i, n in enumerate(lengths.tolist())]
    heads = [F.scaled_dot_product_attention(*(t[None] for t in c), is_causal=causal) for c in calls]
    return torch.cat(heads, 1)[0]
"""
PROPAGATES = {"nan": ("propagate", "torch.maximum and minimum: a NaN is returned")}
SKIPS = {
    "nan": ("skip", "torch.fmax and fmin: the element that is no NaN is taken"),
    "all_nan": ({"value": "nan"}, "the same: NaN, only if both are"),
}
STABLE = {"stable": (True, "torch.sort: stable=True keeps equivalent elements in their order")}
library = Library(
    "torch", HEAD, array="torch", dtype=DTYPES, version=f"PyTorch {torch.__version__}"
)


def add(name: str, op: str, call: str, promises: Promises | None = None, **options: Any) -> None:
    eager: dict[str, Any] = {"takes": "any-axis,strided,broadcast,unaligned", **options}
    library.add(f"eager/{name}", op, call, promises, **eager)
    options = {"takes": "any-axis,strided", "compiles_per_shape": True, **options}
    library.add(f"compiled/{name}", op, call, promises, wrap="compiled({})", **options)


for end in ENDS:
    add(f"cum{end}", f"cum{end}", f"torch.cum{end}(x, axis)")
    add(f"{end}imum", f"{end}imum", f"torch.{end}imum(x, y)", PROPAGATES)
    add(f"f{end}", f"{end}imum", f"torch.f{end}(x, y)", SKIPS)
    call = f'torch.segment_reduce(x, "{end}", offsets=offsets, unsafe=True)'
    add(f"segment-{end}", f"seg{end}", call, dtype=FLOATS, outputs="value", takes="strided")
    for kind in ("scatter", "index"):
        call = f'value.{kind}_reduce(0, ids, x, "a{end}")'
        add(f"{kind}-a{end}", f"scatter{end}", call, takes="strided")
call = 'torch.linalg.vector_norm(x, float("inf"), axis)'
add("vector-norm", "absmax", call, dtype=FLOATS, outputs="value")
add("clamp", "clamp", "torch.clamp(x, lo, hi)")
add("relu", "relu", "torch.relu(x)")
for suffix, planes in (("", "x"), ("-channels-last", "channels_last(x)")):
    sizes = "(window_h, window_w), (stride_h, stride_w), (pad_h, pad_w)"
    add(f"max-pool{suffix}", "maxpool", f"F.max_pool2d({planes}, {sizes}, return_indices=True)")
    call = f"F.adaptive_max_pool2d({planes}, (out_height, out_width), return_indices=True)"
    add(f"adaptive-max-pool{suffix}", "adaptive-maxpool", call, dtype=FLOATS)
add("topk", "topk", "torch.topk(x, k, axis)")
SMALLEST = {"topk": ("smallest", "torch.topk: largest=False")}
add("topk-smallest", "topk", "torch.topk(x, k, axis, largest=False)", SMALLEST)
add("sort", "sort", "torch.sort(x, axis)")
add("sort-stable", "sort", "torch.sort(x, dim=axis, stable=True)", STABLE)
DESCENDS = {**STABLE, "sort": ("descending", "torch.sort: descending=True")}
add("sort-descending", "sort", "torch.sort(x, dim=axis, descending=True, stable=True)", DESCENDS)
add("kthvalue", "kth", "torch.kthvalue(x, k, axis)")
for name in ("softmax", "log_softmax", "logsumexp"):
    add(name.replace("_", "-"), name.replace("_", ""), f"torch.{name}(x, axis)", dtype=FLOATS)

SUMS = {
    "sum": "torch.sum(x, axis)",
    "mean": "torch.mean(x, axis)",
    "prod": "torch.prod(x, axis)",
    "var": "torch.var(x, axis, correction=0)",
    "norm": "torch.linalg.vector_norm(x, 2, axis)",
    "cumsum": "torch.cumsum(x, axis)",
}
for name, call in SUMS.items():
    add(name, name, call, IEEE, dtype=FLOATS)
for name in ("sum", "mean"):
    AS_NEUTRAL = {"nan": ("skip", f"torch.nan{name}: NaNs are left out")}
    add(f"nan{name}", name, f"torch.nan{name}(x, axis)", AS_NEUTRAL, dtype=FLOATS)
call = 'torch.segment_reduce(x, "sum", offsets=offsets, unsafe=True)'
add("segment-sum", "segsum", call, IEEE, dtype=FLOATS, takes="strided")
add("index-add", "scattersum", "value.index_add(0, ids, x)", IEEE, dtype=FLOATS, takes="strided")
LAYERS = {
    "rmsnorm": "F.rms_norm(x, weight.shape, weight, eps)",
    "layernorm": "F.layer_norm(x, weight.shape, weight, bias, eps)",
    "cross-entropy": 'F.cross_entropy(x, labels, reduction="none")',
    "route": "tuple(torch.softmax(x, -1).topk(k))",
}
for name, call in LAYERS.items():
    add(name, name, call, IEEE, dtype=FLOATS, takes=())
call = "attention(q, k, v, lengths, causal)"
FEW = {"heads": "1:4", "rows": "1:256", "d": "1:128"}
library.add("eager/attention", "attention", call, dtype=FLOATS, max_length=4096, params=FEW)
