"""tinygrad, on its CPU and OpenCL back ends. Its docstrings promise only that sorts are stable."""

import functools
from importlib.metadata import version

from nanfuzz._library import ENDS, IEEE, Library
from tinygrad import Device

HEAD = """import numpy as np
from tinygrad import Tensor


def on(device, function):
    def put(a):
        return Tensor(a.copy(), device=device) if isinstance(a, np.ndarray) else a

    def run(*arguments):
        found = function(*map(put, arguments))
        return tuple(each.numpy() for each in found) if isinstance(found, tuple) else found.numpy()

    return run
"""
FLOATS = "f32,f64"
STABLE = {"stable": (True, "Tensor.sort and topk: equivalent elements keep their order")}
SUMS = {name: f"x.{name}(axis)" for name in ("sum", "mean", "prod", "cumsum")}
SUMS["var"] = "x.var(axis, correction=0)"
library = Library(
    "tinygrad",
    HEAD,
    dtype=f"{FLOATS},i8,i32,i64,u8,u32",
    takes="any-axis",
    compiles_per_shape=True,
    version=f"tinygrad {version('tinygrad')}",
)


@functools.cache
def lack_of(device: str) -> str:
    try:
        Device[device]
    except Exception as error:
        return f"tinygrad cannot open its {device} device: {error}"
    return ""


for folder, device in (("cpu", "CPU"), ("opencl", "CL")):
    add = functools.partial(
        library.add, wrap=f'on("{device}", {{}})', lack=functools.partial(lack_of, device)
    )
    # Its scans, scatters and sorts take the square of the length in time.
    short = functools.partial(add, max_length=2048, max_rows=16)
    for end in ENDS:
        add(f"{folder}/{end}", end, f"x.{end}(axis)")
        add(f"{folder}/arg{end}", f"arg{end}", f"x.arg{end}(axis)")
        add(f"{folder}/{end}imum", f"{end}imum", f"x.{end}imum(y)")
        short(f"{folder}/cum{end}", f"cum{end}", f"x.cum{end}(axis)")
        call = f'value.scatter_reduce(0, ids, x, "a{end}")'
        short(
            f"{folder}/scatter-a{end}",
            f"scatter{end}",
            call,
            takes=(),
            params={"segments": ":2048"},
        )
    add(f"{folder}/clamp", "clamp", "x.clamp(lo, hi)")
    add(f"{folder}/relu", "relu", "x.relu()")
    sizes = "(window_h, window_w), (stride_h, stride_w), padding=(pad_h, pad_w)"
    short(f"{folder}/max-pool", "maxpool", f"x.max_pool2d({sizes}, return_indices=True)")
    short(f"{folder}/topk", "topk", "x.topk(k, axis)", STABLE)
    short(f"{folder}/sort", "sort", "x.sort(axis)", STABLE)
    for name in ("softmax", "log_softmax", "logsumexp"):
        op = name.replace("_", "")
        add(f"{folder}/{name.replace('_', '-')}", op, f"x.{name}(axis)", dtype=FLOATS)
    for op, call in SUMS.items():
        (short if op == "cumsum" else add)(f"{folder}/{op}", op, call, IEEE, dtype=FLOATS)
    call = "x.layernorm(eps=eps) * weight + bias"
    add(f"{folder}/layernorm", "layernorm", call, IEEE, dtype=FLOATS, takes=())
