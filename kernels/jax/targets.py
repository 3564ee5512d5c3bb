"""The reductions of jax.numpy. Each rule's source is the function's docstring, unless it says."""

from typing import Any

import jax
import jax.numpy as jnp
import nanfuzz
from jax_families import FLOATS, FLUSHES
from nanfuzz._library import INTEGERS, documented

RULES: dict[str, dict[str, tuple[Any, str]]] = {
    "": {},
    "arg": {"ties": ("first", "jax.numpy.argmax and argmin: the smallest index is returned")},
    "nan": {
        "nan": ("skip", "jax.numpy.nanmax and nanmin: NaNs are ignored"),
        "all_nan": ({"value": "nan"}, "the same: NaN, if all values are"),
    },
    "nanarg": {
        "nan": ("skip", "jax.numpy.nanargmax and nanargmin: NaNs are ignored"),
        "all_nan": ({"index": -1}, "the same: -1, for an axis of nothing but NaN"),
    },
}

for kind, own_rules in RULES.items():
    rules = {**own_rules, "subnormals": ("may-flush", FLUSHES)}
    contract = {key: rule for key, (rule, _) in rules.items()}
    contract |= {
        "name": f"jax-{kind}max",
        "sources": {key: source for key, (_, source) in rules.items()},
    }
    for end in ("max", "min"):
        nanfuzz.target(
            name=kind + end,
            op=kind.removeprefix("nan") + end,
            dtype=FLOATS + f",{INTEGERS}" * ("nan" not in kind),
            array="jax",
            takes="any-axis" if "arg" in kind else "axis-sets",
            contract=documented(contract),
            compiles_per_shape=True,
            summary=f"jax.numpy.{kind}{end}",
            version=f"JAX {jax.__version__}",
            repro_head="import jax.numpy as jnp\n",
            repro_call=f"jnp.{kind}{end}(x, axis)",
        )(getattr(jnp, kind + end))
