"""CuPy's ops beyond the basic reductions. Where no rule is given, its documents are silent."""

import cupy
from nanfuzz._library import ENDS, IEEE, INTEGERS, Library

FLOATS = "f32,f64,f16"
FLUSHES = "cupy/cuda/compiler.py builds every kernel with -ftz=true, which is for f32 alone"
HEAD = """import cupy


def special(name, x, axis):
    import cupyx.scipy.special

    return getattr(cupyx.scipy.special, name)(x, axis)


def scatter(ufunc, value, ids, x):
    ufunc.at(value, ids, x)
    return value


def max_pool(x, window, stride):
    from cupyx.scipy.ndimage import maximum_filter

    rest = x.ndim - 2
    sides = zip(x.shape[rest:], window, stride)
    inside = [slice(size // 2, side - (size - 1) // 2, step) for side, size, step in sides]
    return maximum_filter(x, size=(1,) * rest + window)[(..., *inside)]
"""
PROPAGATES = {"nan": ("propagate", "cupy.maximum and minimum: if NaN appears, it is returned")}
SKIPS = {"nan": ("skip", "cupy.fmax and fmin: if NaN appears, the other operand is returned")}
AS_NUMPY = {"nan": ("propagate", "cupyx.scatter_max: it behaves identically to numpy.maximum.at")}
CLIPS = {"nan": ("propagate", "cupy.clip: equivalent to maximum(minimum(a, a_max), a_min)")}
STABLE = {"stable": (True, "cupy.argsort: the sorting is stable")}
library = Library(
    "cupy",
    HEAD,
    {"subnormals": ("may-flush-f32", FLUSHES)},
    array="cupy",
    dtype=f"{FLOATS},{INTEGERS}",
    takes="any-axis,strided,reversed,unaligned",
    version=f"CuPy {cupy.__version__}",
)
add = library.add
for end in ENDS:
    add(f"{end}imum", f"{end}imum", f"cupy.{end}imum(x, y)", PROPAGATES)
    add(f"f{end}", f"{end}imum", f"cupy.f{end}(x, y)", SKIPS)
    call = f"scatter(cupy.{end}imum, value, ids, x)"
    add(f"{end}imum-at", f"scatter{end}", call, AS_NUMPY, dtype="f32,f64,i32,u32,u64", takes=())
add("clip", "clamp", "cupy.clip(x, x.dtype.type(lo), x.dtype.type(hi))", CLIPS)
call = "max_pool(x, (window_h, window_w), (stride_h, stride_w))"
UNPADDED = {"pad_h": "0", "pad_w": "0"}
add("maximum-filter", "maxpool", call, dtype="f32,f64", outputs="value", takes=(), params=UNPADDED)
add("sort", "sort", "cupy.sort(x, axis)", outputs="value")
add("argsort", "sort", "cupy.argsort(x, axis)", STABLE, outputs="index")
for name, output in (("partition", "value"), ("argpartition", "index")):
    add(name, "kth", f"cupy.{name}(x, k - 1, axis).take(k - 1, axis)", outputs=output, max_rows=64)
for name in ("softmax", "log_softmax", "logsumexp"):
    call = f'special("{name}", x, axis)'
    add(name.replace("_", "-"), name.replace("_", ""), call, dtype="f32,f64")
for name in ("sum", "mean", "prod", "var", "cumsum"):
    AS_NEUTRAL = {"nan": ("skip", f"cupy.nan{name}: NaNs are left out")}
    add(name, name, f"cupy.{name}(x, axis)", IEEE, dtype=FLOATS)
    add(f"nan{name}", name, f"cupy.nan{name}(x, axis)", AS_NEUTRAL, dtype=FLOATS)
add("norm", "norm", "cupy.linalg.norm(x, axis=axis)", IEEE, dtype=FLOATS)
add("add-at", "scattersum", "scatter(cupy.add, value, ids, x)", IEEE, dtype=FLOATS, takes=())
