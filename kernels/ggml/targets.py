"""ggml, on its CPU and Vulkan back ends. ggml.h says nothing of NaN or ties."""

import ctypes
import functools
from pathlib import Path

from nanfuzz._library import IEEE, Library

library = Library("ggml", Path(__file__).with_name("ggml_graph.py").read_text())
version = library.names["call"]("version", gives=ctypes.c_char_p)
library.options["version"] = f"ggml {version.decode()}"
UNSORTED = {"sorted": (False, "ggml.h, ggml_top_k: the indices are in no particular order")}
FLUSHES = {"subnormals": ("may-flush", "Vulkan, Precision of SPIR-V: denormals may be flushed")}


def lack_of(device: str) -> str:
    return "" if library.names["backend"](device) else f"this ggml has no device {device}"


for folder, device, own in (("cpu", "CPU", {}), ("vulkan", "Vulkan0", FLUSHES)):
    add = functools.partial(library.add, lack=functools.partial(lack_of, device))
    on = f'compute("{device}"'
    add(f"{folder}/argmax", "argmax", f'{on}, "argmax", x)', own)
    add(
        f"{folder}/argsort",
        "sort",
        f'{on}, "argsort", x, 0).reshape(x.shape)',
        own,
        outputs="index",
    )
    call = f'{on}, "top_k", x, k).reshape(-1, k)'
    add(f"{folder}/top-k", "topk", call, {**own, **UNSORTED}, outputs="index")
    add(f"{folder}/soft-max", "softmax", f'{on}, "soft_max", x).reshape(x.shape)', own)
    add(f"{folder}/clamp", "clamp", f'{on}, "clamp", x, lo, hi)', own)
    add(f"{folder}/relu", "relu", f'{on}, "relu", x)', own)
    call = f'max_pool("{device}", x, (window_h, window_w), (stride_h, stride_w), (pad_h, pad_w))'
    add(f"{folder}/pool-2d", "maxpool", call, own, outputs="value")
    add(f"{folder}/sum-rows", "sum", f'{on}, "sum_rows", x)', own | IEEE)
    add(f"{folder}/mean", "mean", f'{on}, "mean", x)', own | IEEE)
    add(f"{folder}/cumsum", "cumsum", f'{on}, "cumsum", x).reshape(x.shape)', own | IEEE)
    call = f'{on}, "rms_norm", x, eps).reshape(x.shape) * weight'
    add(f"{folder}/rms-norm", "rmsnorm", call, own | IEEE)
    call = f'{on}, "norm", x, eps).reshape(x.shape) * weight + bias'
    add(f"{folder}/norm", "layernorm", call, own | IEEE)
