"""For the bundled targets. Each is one expression, which nanfuzz runs and its repros show."""

import dataclasses
import functools
from collections.abc import Callable, Mapping
from typing import Any

from nanfuzz._ops import all_ops
from nanfuzz._target import declared, target

Promises = Mapping[str, tuple[Any, str]]  # a contract's rules, each with where it is promised
INTEGERS = "i8,i16,i32,i64,u8,u16,u32,u64"
ENDS = ("max", "min")
IEEE = {"nan": ("propagate", "IEEE 754: arithmetic on a NaN gives a NaN")}


def documented(contract: Mapping[str, Any]) -> dict[str, Any]:
    """A contract's defaults promise two things that few libraries' documents do."""
    return {"signalling_nan": "unspecified", "accuracy": "unspecified", **contract}


class Library:
    """`head` is the source that the expressions need. `options` are for nanfuzz.target."""

    def __init__(self, name: str, head: str, promises: Promises | None = None, **options: Any):
        self.name, self.head, self.promises, self.options = name, head, promises or {}, options
        self.names: dict[str, Any] = {"__name__": name}
        exec(head, self.names)

    def add(
        self,
        name: str,
        op: str,
        call: str,
        promises: Promises | None = None,
        *,
        wrap: str = "",
        lack: Callable[[], str] = str,
        **options: Any,
    ) -> None:
        """`wrap` is source around the function, such as jit({}). `lack` says why it cannot run."""
        signature = next(each.signature for each in all_ops() if each.name == op)
        source = (wrap or "{}").replace("{}", f"lambda {signature}: {call}")
        function = functools.cache(lambda: eval(source, self.names))
        rules = {**self.promises, **(promises or {})}
        contract = {
            "name": f"{self.name}-{name.rpartition('/')[2]}",
            **{key: rule for key, (rule, _) in rules.items()},
            "sources": {key: where for key, (_, where) in rules.items()},
        }
        target(
            name=name,
            op=op,
            contract=documented(contract),
            summary=call,
            repro_head=self.head,
            repro_call=f"({source})({signature})" if wrap else call,
            **self.options | options,
        )(lambda *arguments: function()(*arguments))
        declared[-1] = dataclasses.replace(declared[-1], lack=lack)
