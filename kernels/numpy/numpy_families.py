"""NumPy's scans, segments, scatters, elementwise ops and sorts."""

import numpy as np
from nanfuzz._library import ENDS, IEEE, INTEGERS, Library

HEAD = """

def reduce_at(ufunc, x, offsets):
    if offsets[-2] == len(x):
        raise NotImplementedError  # a start at the end is documented to be an error
    return ufunc.reduceat(x, offsets[:-1])


def scatter(ufunc, value, ids, x):
    ufunc.at(value, ids, x)
    return value
"""
LAYOUTS = "any-axis,strided,reversed,broadcast,unaligned"
PROPAGATES = {"nan": ("propagate", "numpy.maximum and minimum: NaNs are propagated")}
SKIPS = {
    "nan": ("skip", "numpy.fmax and fmin: the element that is no NaN is returned"),
    "all_nan": ({"value": "nan"}, "the same: of two NaNs, the first"),
}
SORTED = {"nan_order": ("greatest", "numpy.sort, Notes: nan values are sorted to the end")}
STABLE = {"stable": (True, "numpy.argsort: stable=True keeps equal elements in their order")}

numpy = Library(
    "numpy",
    "import numpy as np\n" + HEAD,
    dtype=f"f32,f64,f16,{INTEGERS}",
    takes=LAYOUTS,
    version=f"NumPy {np.__version__}",
)
FLAT = "strided,reversed,unaligned"
for end in ENDS:
    for name, promises in ((f"{end}imum", PROPAGATES), (f"f{end}", SKIPS)):
        ufunc = f"np.{name}"
        numpy.add(name, f"{end}imum", f"{ufunc}(x, y)", promises)
        call = f"{ufunc}.accumulate(x, axis)"
        numpy.add(f"{name}-accumulate", f"cum{end}", call, promises, outputs="value")
        call = f"reduce_at({ufunc}, x, offsets)"
        numpy.add(f"{name}-reduceat", f"seg{end}", call, promises, outputs="value", takes=FLAT)
        call = f"scatter({ufunc}, value, ids, x)"
        numpy.add(f"{name}-at", f"scatter{end}", call, promises, takes=FLAT)
CLIPS = {"nan": ("propagate", "numpy.clip: equivalent to minimum(a_max, maximum(a, a_min))")}
numpy.add("clip", "clamp", "np.clip(x, lo, hi)", CLIPS)
numpy.add("sort", "sort", "np.sort(x, axis)", SORTED, outputs="value")
numpy.add("argsort", "sort", "np.argsort(x, axis)", SORTED, outputs="index")
call = "np.argsort(x, axis, stable=True)"
numpy.add("argsort-stable", "sort", call, {**SORTED, **STABLE}, outputs="index")
for name, output in (("partition", "value"), ("argpartition", "index")):
    numpy.add(name, "kth", f"np.{name}(x, k - 1, axis).take(k - 1, axis)", SORTED, outputs=output)

FLOATS = "f32,f64,f16"
SETS = LAYOUTS.replace("any-axis", "axis-sets")
for name in ("sum", "mean", "prod", "var", "cumsum"):
    AS_NEUTRAL = {"nan": ("skip", f"numpy.nan{name}: NaNs are left out")}
    takes = LAYOUTS if name == "cumsum" else SETS
    for prefix, promises in (("", IEEE), ("nan", AS_NEUTRAL)):
        call = f"np.{prefix}{name}(x, axis)"
        numpy.add(prefix + name, name, call, promises, dtype=FLOATS, takes=takes)
numpy.add("norm", "norm", "np.linalg.norm(x, axis=axis)", IEEE, dtype=FLOATS)
numpy.add("add-at", "scattersum", "scatter(np.add, value, ids, x)", IEEE, dtype=FLOATS, takes=FLAT)
