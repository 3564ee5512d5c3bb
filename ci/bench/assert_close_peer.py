"""The usual test of a kernel: random inputs, PyTorch's own op, and torch.testing.assert_close.

It calls a plug-in that nanfuzz has built for the CPU runner, in a process of its own.
"""

import ctypes
import functools
import os
import signal
import subprocess
import tempfile
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F

SHAPES = [(1, 1), (2, 7), (5, 16), (4, 33), (3, 128), (70, 40), (2, 1000)]
SPECIALS = [float("nan"), float("inf"), -float("inf")]
PAD = 1 << 16  # around each tensor, as a caching allocator leaves
EPS = int(torch.tensor(1e-5).view(torch.int32))


class Case(NamedTuple):
    op: str
    is_planted: bool
    tensors: dict[str, Any]
    sizes: dict[str, int]
    expected: Any


def attention(q: Any, k: Any, v: Any, lengths: Any, causal: bool) -> Any:
    heads = [(q[i, None], k[i, None, :n], v[i, None, :n]) for i, n in enumerate(lengths.tolist())]
    return torch.cat([F.scaled_dot_product_attention(*h, is_causal=causal) for h in heads])


def cases_of_shape(rows: int, n: int, is_planted: bool) -> list[Case]:
    x, flat, k, q = (
        torch.randn(rows, n),
        torch.randn(n),
        torch.randn(2, n, 12),
        torch.randn(2, rows, 12),
    )
    for tensor in (x, flat, k) if is_planted else ():
        tensor.view(-1)[torch.randint(tensor.numel(), ())] = SPECIALS[torch.randint(3, ())]
    weight, bias, start, v = torch.randn(n), torch.randn(n), torch.randn(rows), torch.randn_like(k)
    labels, ids = torch.randint(n, (rows,)), torch.randint(rows, (n,))
    labels[1::3] = -100
    offsets = torch.cat([torch.tensor([0, n]), torch.randint(n + 1, (rows - 1,))]).sort().values
    lengths, top, causal = torch.randint(n, (2,)) + 1, min(n, 4), n % 2
    calls = {
        "sum": ({}, x.sum(1)),
        "mean": ({}, x.mean(1)),
        "prod": ({}, x.prod(1)),
        "var": ({}, x.var(1, correction=0)),
        "norm": ({}, x.norm(dim=1)),
        "cumsum": ({}, x.cumsum(1)),
        "segsum": (
            {"x": flat, "offsets": offsets},
            torch.segment_reduce(flat, "sum", offsets=offsets),
        ),
        "scattersum": ({"x": flat, "ids": ids, "value": start}, start.index_add(0, ids, flat)),
        "rmsnorm": ({"weight": weight}, F.rms_norm(x, (n,), weight, 1e-5)),
        "layernorm": ({"weight": weight, "bias": bias}, F.layer_norm(x, (n,), weight, bias)),
        "cross-entropy": ({"labels": labels}, F.cross_entropy(x, labels, reduction="none")),
        "attention": (
            {"q": q, "k": k, "v": v, "lengths": lengths},
            attention(q, k, v, lengths, bool(causal)),
        ),
        "route": ({}, tuple(x.softmax(1).topk(top))),
    }
    sizes = {
        "rows": rows,
        "n": n,
        "segments": rows,
        "heads": 2,
        "d": 12,
        "eps": EPS,
        "causal": causal,
    }
    return [
        Case(op, is_planted, {"x": x, **given}, sizes | ({"k": top} if op == "route" else {}), due)
        for op, (given, due) in calls.items()
    ]


def all_cases() -> list[Case]:
    torch.manual_seed(1)
    torch.set_num_threads(1)
    return [
        c
        for planted in (False, True)
        for shape in SHAPES * 2
        for c in cases_of_shape(*shape, planted)
    ]


class Argument(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("tensor", c_void_p), ("size", c_int64))


class Call(ctypes.Structure):
    """Mirrors nf_call. Of a DLTensor, these kernels read only its first field."""

    _fields_ = (
        *((name, c_uint32) for name in ("size", "op", "dtype", "axes")),
        *((name, c_int64) for name in ("rows", "length")),
        *((name, c_void_p) for name in ("input", "value", "index", "stream")),
        *(("message", c_char_p), ("message_size", c_int64), ("target", c_void_p)),
        *(("op_name", c_char_p), ("is_max", c_uint32), ("argument_count", c_uint32)),
        ("arguments", POINTER(Argument)),
    )


def passes(runner: ctypes.CDLL, reduce: Any, case: Case) -> bool:
    due = case.expected if isinstance(case.expected, tuple) else (case.expected,)
    given = {
        "value": torch.full_like(due[0], 1e9),
        "index": torch.full(due[0].shape, -1),
        **case.tensors,
    }
    rooms = {name: torch.zeros(t.nbytes + 2 * PAD, dtype=torch.uint8) for name, t in given.items()}
    views = {n: rooms[n][PAD:-PAD].view(t.dtype).view(t.shape).copy_(t) for n, t in given.items()}
    cells = {n: c_uint64(runner.nf_ptx_map(r.data_ptr(), r.nbytes) + PAD) for n, r in rooms.items()}
    at = {name: ctypes.addressof(cell) for name, cell in cells.items()}
    listed = [Argument(name.encode(), None, size) for name, size in case.sizes.items()]
    listed += [Argument(name.encode(), place, 0) for name, place in at.items()]
    call = Call(0, 0, 1, 0, case.sizes["rows"], case.sizes["n"], at["x"], at["value"], at["index"])
    call.op_name, call.argument_count = case.op.encode(), len(listed)
    call.arguments = (Argument * len(listed))(*listed)
    status = reduce(ctypes.byref(call))
    for cell in cells.values():
        runner.nf_ptx_unmap(cell.value - PAD)
    try:
        torch.testing.assert_close(
            (views["value"], views["index"])[: len(due)], due, equal_nan=True
        )
    except AssertionError:
        return False
    return not status


def targets_of(module: Path) -> dict[str, Any]:
    """Each op's function, from the fields of nf_target that are `reduce` and `op_names`."""
    library = ctypes.CDLL(str(module), os.RTLD_LAZY)
    library.nanfuzz_plugin.restype = POINTER(c_int32)
    plugin = library.nanfuzz_plugin()
    first = ctypes.cast(plugin, POINTER(c_uint64))[2]
    found: dict[str, Any] = {}
    for start in range(first, first + plugin[1] * plugin[2], plugin[1]):
        reduce = ctypes.CFUNCTYPE(c_int32, c_void_p)(c_uint64.from_address(start + 16).value)
        names = c_char_p.from_address(start + 120).value or b""
        found |= dict.fromkeys(names.decode().split(","), reduce)
    return found


@functools.cache
def ignore_coverage() -> None:
    """The plug-in calls these, which nanfuzz's worker would give it."""
    sized = [f"{kind}{size}" for kind in ("cmp", "const_cmp") for size in (1, 2, 4, 8)]
    names = ["pc", "pc_guard", "pc_guard_init", "switch", *sized]
    source = "".join(f"void __sanitizer_cov_trace_{name}(void) {{}}\n" for name in names)
    with tempfile.NamedTemporaryFile(suffix=".so") as library:
        command = ["cc", "-shared", "-xc", "-", "-o", library.name]
        subprocess.run(command, input=source, text=True, check=True)
        ctypes.CDLL(library.name, ctypes.RTLD_GLOBAL)


def failing(nanfuzz: Path, module: Path, cases: list[Case]) -> set[int]:
    """The numbers of the cases that fail. After a crash or a hang, that one and all later do."""
    ignore_coverage()
    reading, writing = os.pipe()
    assert module.exists()
    if not (child := os.fork()):
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        runner = ctypes.CDLL(
            str(nanfuzz.parents[1] / "lib/nanfuzz/python-worker.so"), ctypes.RTLD_GLOBAL
        )
        runner.nf_ptx_map.restype, runner.nf_ptx_map.argtypes = c_uint64, (c_void_p, c_uint64)
        runner.nf_ptx_unmap.argtypes = (c_uint64,)
        targets = targets_of(module)
        os.write(writing, b"+")
        for case in cases:
            signal.alarm(3)
            os.write(
                writing,
                b"01"[case.op in targets and not passes(runner, targets[case.op], case) :][:1],
            )
        os._exit(0)
    os.close(writing)
    with open(reading, "rb") as answers:
        assert answers.read(1), f"{module} does not load"
        failed = answers.read().ljust(len(cases), b"1")
    os.waitpid(child, 0)
    return {i for i, answer in enumerate(failed) if answer == ord("1")}
