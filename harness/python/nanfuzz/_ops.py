"""The ops, as python-worker.so lists them."""

import ctypes
import functools
import itertools
from dataclasses import dataclass

from nanfuzz._program import worker_library

VALUE, INDEX = 1, 2
ALONG_AXES, ALONG_AXIS, NAMED_SIZES = 0, 1, 4  # nf_op_form
BASIC = ("max", "min", "argmax", "argmin", "maxloc", "minloc")


@dataclass(frozen=True)
class Op:
    name: str
    form: int
    outputs: int
    is_arithmetic: bool
    extras: tuple[str, ...]  # the kind of each: "input", or "start" for what the outputs hold
    params: tuple[str, ...]  # "size", "element" or "implied"
    signature: str  # of a Python function


def parse(line: str) -> Op:
    name, form, outputs, is_arithmetic, *arguments = line.split()
    kinds = [argument.partition(":")[2] for argument in arguments]
    extras = tuple(kind for kind in kinds if kind in ("input", "start"))
    names = ["x"] * (int(form) != NAMED_SIZES) + ["axis"] * (int(form) in (ALONG_AXES, ALONG_AXIS))
    names += [each.partition(":")[0] for each in arguments if not each.endswith(":implied")]
    params = tuple(kinds[len(extras) :])
    return Op(name, int(form), int(outputs), is_arithmetic == "1", extras, params, ", ".join(names))


@functools.cache
def all_ops() -> list[Op]:
    describe = ctypes.CDLL(str(worker_library())).nf_python_op
    describe.restype = ctypes.c_char_p
    lines = itertools.takewhile(bool, map(describe, itertools.count()))
    return [parse(line.decode()) for line in lines]
