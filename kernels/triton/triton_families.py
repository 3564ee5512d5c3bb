"""Triton's ops beyond the basic reductions. Where no rule is given, its documents are silent."""

from pathlib import Path

import triton
import triton_blocks
from nanfuzz._library import ENDS, Library

PROPAGATES = {"nan": ("propagate", "triton.language.maximum, minimum and clamp: propagate_nan")}
library = Library(
    "triton",
    "from triton_blocks import *",
    array="torch",
    device="cuda",
    dtype="f32,f64,f16,bf16",
    outputs="value",
    version=f"Triton {triton.__version__}",
)
library.head = Path(triton_blocks.__file__).read_text()  # Triton compiles only what is in a file
add = library.add
for end in ENDS:
    call = f'on_rows("cum{end}", x)'
    add(f"associative-scan-{end}", f"cum{end}", call, PROPAGATES, max_length=4096)
    call = f'on_elements("scatter{end}", x, ids, value)'
    add(f"atomic-{end}", f"scatter{end}", call, dtype="f32,f64,i32,i64")
for suffix, mode, promises in (("", "NONE", None), ("-propagate", "ALL", PROPAGATES)):
    for op in ("maximum", "minimum"):
        add(op + suffix, op, f'on_elements("{op}", x, y, nan="{mode}")', promises)
    call = f'on_elements("clamp", x, x.new_tensor([lo, hi]), nan="{mode}")'
    add(f"clamp{suffix}", "clamp", call, promises)
add("softmax", "softmax", 'on_rows("softmax", x)', dtype="f32,f16,bf16", max_length=4096)
# These take whole blocks: what filled one up would take part.
add("sort", "sort", 'on_rows("sort", whole(x))', max_length=256)
add("topk", "topk", 'on_rows("topk", whole(x), k)', max_length=256, params={"k": "2,4,8,32"})
