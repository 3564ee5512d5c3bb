"""NumPy's reductions. Each rule's source is the function's docstring."""

from typing import Any

import nanfuzz
import numpy as np
import numpy_families  # noqa: F401 (it declares targets)
from nanfuzz._library import INTEGERS, documented

CONTRACTS: dict[str, dict[str, Any]] = {
    "": {
        "name": "numpy-max",
        "nan": "propagate",
        "sources": {"nan": "numpy.max and min, Notes: NaN values are propagated"},
    },
    "arg": {
        "name": "numpy-argmax",
        "ties": "first",
        "sources": {"ties": "numpy.argmax and argmin, Notes: the first occurrence"},
    },
    "nan": {
        "name": "numpy-nanmax",
        "nan": "skip",
        "all_nan": {"value": "nan"},
        "sources": {
            "nan": "numpy.nanmax and nanmin: any NaNs are ignored",
            "all_nan": "the same: a slice of NaN gives NaN, with a warning",
        },
    },
    "nanarg": {
        "name": "numpy-nanargmax",
        "nan": "skip",
        "initial": "losing-inf",
        "sources": {
            "nan": "numpy.nanargmax and nanargmin: NaNs are ignored",
            "initial": "the same: not to be trusted for a slice of only NaN and that infinity",
        },
    },
}


def declare(kind: str, end: str) -> None:
    function = getattr(np, kind + end)

    @nanfuzz.target(
        name=kind + end,
        op=kind.removeprefix("nan") + end,
        dtype="f32,f64,f16" + f",{INTEGERS}" * ("nan" not in kind),
        takes=[
            "any-axis" if "arg" in kind else "axis-sets",
            "strided",
            "reversed",
            "broadcast",
            "unaligned",
        ],
        contract=documented(CONTRACTS[kind]),
        summary=f"numpy.{kind}{end}",
        version=f"NumPy {np.__version__}",
        repro_call=f"np.{kind}{end}(x, axis)",
    )
    def reduce(x: Any, axis: Any) -> Any:
        if kind == "nanarg" and np.isnan(x).all(axis).any():
            raise NotImplementedError  # it is documented to raise ValueError
        return function(x, axis)


for kind in CONTRACTS:
    for end in ("max", "min"):
        declare(kind, end)
