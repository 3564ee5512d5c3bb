"""CuPy's reductions. Each rule's source is the function's docstring, unless it says."""

from typing import Any

import cupy
import nanfuzz
from cupy_families import FLUSHES
from nanfuzz._library import documented

RULES: dict[str, dict[str, tuple[Any, str]]] = {
    "": {"nan": ("propagate", "cupy.amax and amin: NaN, when at least one element is")},
    "arg": {},
    "nan": {
        "nan": ("skip", "cupy.nanmax and nanmin: NaN is ignored"),
        "all_nan": ({"value": "nan"}, "the same: NaN with a warning, for a slice of nothing else"),
    },
    "nanarg": {
        "nan": ("skip", "cupy.nanargmax and nanargmin: NaNs are ignored"),
        "all_nan": ({"index": -1}, "the same: -1, for a slice of nothing but NaN"),
    },
}

for kind, own_rules in RULES.items():
    rules = {**own_rules, "subnormals": ("may-flush-f32", FLUSHES)}
    contract = {key: rule for key, (rule, _) in rules.items()}
    contract |= {
        "name": f"cupy-{kind}max",
        "sources": {key: source for key, (_, source) in rules.items()},
    }
    for end in ("max", "min"):
        nanfuzz.target(
            name=kind + end,
            op=kind.removeprefix("nan") + end,
            dtype="f32,f64,f16",
            array="cupy",
            takes=[
                "any-axis" if "arg" in kind else "axis-sets",
                "strided",
                "reversed",
                "broadcast",
                "unaligned",
            ],
            contract=documented(contract),
            summary=f"cupy.{kind}{end}",
            version=f"CuPy {cupy.__version__}",
            repro_head="import cupy\n",
            repro_call=f"cupy.{kind}{end}(x, axis)",
        )(getattr(cupy, kind + end))
