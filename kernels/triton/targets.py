"""Triton's block reductions, with a program for each row."""

from pathlib import Path
from typing import Any

import nanfuzz
import triton
import triton_families  # noqa: F401
import triton_rows

VALUE = {"name": "triton-max"}  # its documents say nothing of NaN
INDEX: dict[str, Any] = {
    "name": "triton-argmax",
    "ties": "first",
    "sources": {"ties": "triton.language.argmax and argmin: tie_break_left, which is the default"},
}

for op in ("max", "min", "argmax", "argmin"):
    nanfuzz.target(
        name=op,
        op=op,
        dtype="f32,f64,f16,bf16",
        array="torch",
        device="cuda",
        max_length=8192,
        contract=INDEX if "arg" in op else VALUE,
        summary=f"triton.language.{op}",
        version=f"Triton {triton.__version__}",
        repro_head=Path(triton_rows.__file__).read_text(),
        repro_call="reduce_rows(x, axis, op)",
    )(triton_rows.reduce_rows)
