"""JAX's ops beyond the basic reductions. Where no rule is given, its documents are silent."""

import jax
from nanfuzz._library import ENDS, IEEE, INTEGERS, Library

FLOATS = "f32,f64,f16,bf16"
FLUSHES = "JAX - The Sharp Bits: on some back ends, subnormals are flushed to zero"
HEAD = """import jax
import jax.numpy as jnp
from jax import lax


def max_pool(x, window, stride, pad):
    rest = x.ndim - 2
    pads = [(0, 0)] * rest + [(each, each) for each in pad]
    least = jnp.array(-jnp.inf, x.dtype)
    return lax.reduce_window(x, least, lax.max, (1,) * rest + window, (1,) * rest + stride, pads)


def by_segment(reduce, x, offsets):
    ids = jnp.searchsorted(offsets[1:], jnp.arange(len(x)), side="right")
    return reduce(x, ids, len(offsets) - 1, indices_are_sorted=True)
"""
PROPAGATES = {"nan": ("propagate", "jax.numpy.maximum and minimum: nan, if one element is")}
SKIPS = {
    "nan": ("skip", "jax.numpy.fmax and fmin: the other element, if one is nan"),
    "all_nan": ({"value": "nan"}, "the same: nan, if both are"),
}
SORTED = {
    "nan_order": ("greatest", "jax.lax.sort: NaN values are sorted to the end"),
    "stable": (True, "jax.numpy.argsort: stable=True is the default"),
}
library = Library(
    "jax",
    HEAD,
    {"subnormals": ("may-flush", FLUSHES)},
    array="jax",
    dtype=f"{FLOATS},{INTEGERS}",
    takes="any-axis",
    compiles_per_shape=True,
    version=f"JAX {jax.__version__}",
)
add = library.add
for end in ENDS:
    add(f"cum{end}", f"cum{end}", f"lax.cum{end}(x, axis)", outputs="value")
    add(f"{end}imum", f"{end}imum", f"jnp.{end}imum(x, y)", PROPAGATES)
    add(f"f{end}", f"{end}imum", f"jnp.f{end}(x, y)", SKIPS)
    call = f"by_segment(jax.ops.segment_{end}, x, offsets)"
    add(f"segment-{end}", f"seg{end}", call, outputs="value", takes=())
    add(f"at-{end}", f"scatter{end}", f"value.at[ids].{end}(x)", takes=())
add("clip", "clamp", "jnp.clip(x, jnp.array(lo, x.dtype), jnp.array(hi, x.dtype))")
add("relu", "relu", "jax.nn.relu(x)")
call = "max_pool(x, (window_h, window_w), (stride_h, stride_w), (pad_h, pad_w))"
add("reduce-window", "maxpool", call, dtype=FLOATS, outputs="value")
LOWER_FIRST = {"stable": (True, "jax.lax.top_k: of two equal elements, the lower index is first")}
add("top-k", "topk", "tuple(lax.top_k(x, k))", LOWER_FIRST, takes=())
add("sort", "sort", "jnp.sort(x, axis)", SORTED, outputs="value")
add("argsort", "sort", "jnp.argsort(x, axis)", SORTED, outputs="index")
BY_SIGN = {"nan_order": ("by-sign", "jax.numpy.partition: NaNs with the sign bit come first")}
for name, output in (("partition", "value"), ("argpartition", "index")):
    add(name, "kth", f"jnp.{name}(x, k - 1, axis).take(k - 1, axis)", BY_SIGN, outputs=output)
ALL_NAN = {"infinite_row": ("nan", "jax.nn.softmax and log_softmax: with a +inf, all is NaN")}
add("softmax", "softmax", "jax.nn.softmax(x, axis)", ALL_NAN, dtype=FLOATS)
add("log-softmax", "logsoftmax", "jax.nn.log_softmax(x, axis)", ALL_NAN, dtype=FLOATS)
add("logsumexp", "logsumexp", "jax.nn.logsumexp(x, axis)", dtype=FLOATS)
for name in ("sum", "mean", "prod", "var", "cumsum"):
    AS_NEUTRAL = {"nan": ("skip", f"jax.numpy.nan{name}: NaNs are left out")}
    add(name, name, f"jnp.{name}(x, axis)", IEEE, dtype=FLOATS)
    add(f"nan{name}", name, f"jnp.nan{name}(x, axis)", AS_NEUTRAL, dtype=FLOATS)
add("norm", "norm", "jnp.linalg.norm(x, axis=axis)", IEEE, dtype=FLOATS)
call = "by_segment(jax.ops.segment_sum, x, offsets)"
add("segment-sum", "segsum", call, IEEE, dtype=FLOATS, takes=())
add("at-add", "scattersum", "value.at[ids].add(x)", IEEE, dtype=FLOATS, takes=())
call = "jax.nn.standardize(x, epsilon=eps) * weight + bias"
add("standardize", "layernorm", call, IEEE, dtype=FLOATS, takes=())
