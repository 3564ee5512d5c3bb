"""ArrayFire's reductions."""

import ctypes
import functools
import json
from pathlib import Path

from nanfuzz._library import ENDS, Library

HERE = Path(__file__).parent
CONTRACT = json.loads((HERE / "contract.json").read_text())
library = Library(
    "arrayfire",
    (HERE / "arrayfire_reduce.py").read_text(),
    {rule: (CONTRACT[rule], source) for rule, source in CONTRACT["sources"].items()},
    dtype="f32,f64,i16,i32,i64,u8,u16,u32,u64",
    takes="any-axis",
)
backends, *parts = (ctypes.c_int() for _ in range(4))
library.names["call"]("get_available_backends", ctypes.byref(backends))
library.names["call"]("get_version", *map(ctypes.byref, parts))
version = ".".join(str(part.value) for part in parts)
library.options["version"] = f"ArrayFire {version}"

for folder, backend in (("cpu", 1), ("cuda", 2), ("opencl", 4)):
    lack = "" if backends.value & backend else f"this ArrayFire has no {folder} back end"
    for end in ENDS:
        for name, op in ((end, end), (f"i{end}", f"{end}loc")):
            call = f'reduce({backend}, "{name}", x, axis)'
            library.add(f"{folder}/{name}", op, call, lack=functools.partial(str, lack))
