"""ONNX Runtime's CPU provider. The sources are ONNX's docs/Operators.md, which is silent on NaN."""

import functools
from typing import Any

import nanfuzz
import onnx_node
from nanfuzz._library import documented
from onnx_families import DTYPES, HEAD, VERSION

VALUE = {
    "name": "onnx-reduce",
    "empty": {"value": "losing-inf"},
    "sources": {"empty": "ReduceMax and ReduceMin: an empty set gives minus or plus infinity"},
}


def index_contract(ties: str) -> dict[str, Any]:
    return {
        "name": f"onnx-arg-{ties}",
        "ties": ties,
        "sources": {"ties": "ArgMax and ArgMin: select_last_index"},
    }


for end in ("Max", "Min"):
    for name, operator, contract, last in (
        (end.lower(), f"Reduce{end}", VALUE, False),
        (f"arg{end.lower()}", f"Arg{end}", index_contract("first"), False),
        (f"arg{end.lower()}-last", f"Arg{end}", index_contract("last"), True),
    ):
        nanfuzz.target(
            name=name,
            op=name.removesuffix("-last"),
            dtype=DTYPES,
            takes="axis-sets,unaligned,empty" if contract is VALUE else "any-axis,unaligned",
            contract=documented(contract),
            summary=operator + ", with select_last_index" * last,
            version=VERSION,
            repro_head=HEAD,
            repro_call=f"run_node({operator!r}, x, axis, {last})",
        )(functools.partial(onnx_node.run_node, operator, last=last))
