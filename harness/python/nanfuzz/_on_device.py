"""Passes a call's outputs where they lie, against a PyTorch reference that runs there too.

It takes the first steps of the rule in reference/rounding.c, and never fails an output: what it
cannot pass goes to the CPU.
"""

import contextlib
import ctypes
import dataclasses
from collections.abc import Iterator
from typing import Any

import torch

from nanfuzz import _describe, _named
from nanfuzz._request import WHOLE_FRAME, Names, Request, Tensor, ask, names_of, request_at

SAW_NAN = 1  # as in execute/task.h
SHARES = (0.0, 1.0, None, -1.0)  # of a nudge, for each run in f32; None is at random
MOST_INTEGER_SPREAD = 4


class Bound(ctypes.Structure):
    """Mirrors python_bound, of execute/python_backend.c."""

    _fields_ = (
        *((name, ctypes.c_double) for name in ("relative", "absolute", "nudge")),
        *((name, ctypes.c_int64) for name in ("outputs_end", "nudged_inputs")),
        *((name, ctypes.c_int64) for name in ("judged", "undefined", "sensitive", "seen")),
        *((name, ctypes.c_int64) for name in ("kept_inputs", "passes")),
    )


class UndecidedError(Exception):
    pass


@dataclasses.dataclass
class Output:
    """All are tensors of its shape. `is_open` marks the elements that do not pass yet."""

    got: Any
    exact: Any
    is_open: Any
    is_integer: bool
    low: Any
    high: Any


@contextlib.contextmanager
def without_the_targets_settings(device: Any) -> Iterator[None]:
    dtype, precision = torch.get_default_dtype(), torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision("highest")
    try:
        with (
            torch.device(device),
            torch.backends.cudnn.flags(enabled=True, allow_tf32=False),
            torch.autocast(device.type, enabled=False),
        ):
            yield
    finally:
        torch.set_default_dtype(dtype)
        torch.set_float32_matmul_precision(precision)


class Judge:
    def __init__(self, worker: ctypes.CDLL) -> None:
        setup = ask(worker, "setup")
        device, (path, _, function) = setup["device"], setup["partner"].rpartition(":")
        (target,) = _describe.load(path, function, "torch")
        self.reference = _named.Caller(target, worker, device, _named.REFERENCE)
        self.worker, self.whole = worker, Tensor(worker, device, WHOLE_FRAME)

    def frame(self) -> Any:
        return torch._C._from_dlpack(self.whole.__dlpack__())

    def keep_inputs(self) -> None:
        self.before = self.frame().clone()
        int(self.before[0])  # waits, since the target may use another stream

    def bytes_of(self, request: Request, place: int, frame: Any) -> Any:
        at = request.layout(place)
        start = at.address - request.layout(WHOLE_FRAME).address
        return frame[start:][: torch.Size(at.shape).numel() * getattr(torch, at.dtype).itemsize]

    def tensor(self, request: Request, names: Names, place: int, frame: Any) -> Any:
        at = request.layout(place)
        dtype = torch.bool if names.bools[place] else getattr(torch, at.dtype)
        return self.bytes_of(request, place, frame).view(dtype).view(at.shape)

    def run(self, request: Request, names: Names, bound: Bound, run: int | None) -> dict[str, Any]:
        """The exact results, or those of one of the runs on nudged inputs."""
        is_wide = run is None or bound.absolute < 2.0**-40
        share, inputs = 0.0 if run is None else SHARES[run], {}
        for place in names.inputs:
            if place >= request.tensor_count:
                inputs[names.names[place]] = self.reference.arrays.argument(request, names, place)
                continue
            x = self.tensor(request, names, place, self.before)
            if x.is_floating_point():
                x = x.to(torch.float64 if is_wide else torch.float32, copy=True)
            if share != 0 and bound.nudged_inputs >> place & 1 and x.is_floating_point():
                signs = torch.randint_like(x, 2) * 2 - 1 if share is None else share
                moved = x * (1 + min(bound.nudge, 2.0**-4) * signs)
                x = torch.where(moved.isinf(), x, moved)
            inputs[names.names[place]] = x if x.is_floating_point() else x.clone()
        dtype = "float64" if is_wide else "float32"
        results = self.reference.results(request, names, inputs, dtype)
        return {
            name: torch.as_tensor(results[name]).detach().double().flatten()
            for name in (names.names[place] for place in names.outputs)
        }

    def first_look(
        self, request: Request, names: Names, bound: Bound, place: int, exact: Any
    ) -> Output:
        stored = self.tensor(request, names, place, self.frame()).flatten()
        got, is_integer = stored.double(), not stored.is_floating_point()
        if exact.shape != got.shape or (is_integer and bool((exact.abs() >= 2.0**53).any())):
            raise UndecidedError
        exact = exact.round() if is_integer else exact
        error, relative = (got - exact).abs(), bound.relative * exact.abs() * (not is_integer)
        is_plain = (got == exact) | (error <= relative) & exact.isfinite()
        raw = self.bytes_of(request, place, self.frame()).view(len(got), -1)
        if place not in names.inputs and ((raw == _named.POISON).all(1) & ~is_plain).any():
            raise UndecidedError
        passes = is_plain | (error <= relative + bound.absolute) & exact.isfinite()
        if not is_integer:
            passes |= got.isnan() & ~exact.isfinite()
            passes |= got.isinf() & (exact.to(stored.dtype).double() == got)
        if not bound.seen & SAW_NAN:
            bound.undefined += int(exact.isnan().sum())
            passes |= exact.isnan()
        return Output(got, exact, ~passes, is_integer, exact, exact)

    def take_run(self, output: Output, near: Any, bound: Bound) -> None:
        """Only a run that is finite, where the exact result is, can widen a bound."""
        near = torch.where(near.isfinite(), near.round() if output.is_integer else near, output.low)
        output.low, output.high = torch.minimum(output.low, near), torch.maximum(output.high, near)
        got, exact = output.got, output.exact
        spread = torch.maximum(exact - output.low, output.high - exact)
        if output.is_integer:
            passes = (got >= output.low) & (got <= output.high)
            is_sensitive = output.high - output.low > MOST_INTEGER_SPREAD
        else:
            passes = (
                got - exact
            ).abs() <= 4 * spread + bound.relative * exact.abs() + bound.absolute
            is_sensitive = spread > exact.abs().clamp(min=1) / 4
        passes &= exact.isfinite()
        bound.sensitive += int((output.is_open & passes & is_sensitive).sum())
        output.is_open &= ~passes

    def check_the_rest_of_the_frame(self, request: Request, names: Names, bound: Bound) -> None:
        differs = self.frame() != self.before
        for place in names.outputs:
            self.bytes_of(request, place, differs).fill_(False)
        bound.kept_inputs = not differs[bound.outputs_end :].any()
        if differs.any():
            raise UndecidedError

    def pass_outputs(self, request: Request, names: Names, bound: Bound) -> None:
        self.check_the_rest_of_the_frame(request, names, bound)
        for place in names.inputs:
            if place < request.tensor_count:
                x = self.tensor(request, names, place, self.before)
            else:
                x = torch.tensor(request.scalar(place - request.tensor_count))
            bound.seen |= SAW_NAN * bool((x != x).any())
        exact = self.run(request, names, bound, None)
        outputs = {
            names.names[place]: self.first_look(request, names, bound, place, exact[name])
            for place, name in zip(names.outputs, exact, strict=True)
        }
        for run in range(len(SHARES) + 1):
            if not any(output.is_open.any() for output in outputs.values()):
                break
            if run == len(SHARES) or not bound.nudge:
                raise UndecidedError
            for name, near in self.run(request, names, bound, run).items():
                self.take_run(outputs[name], near, bound)
        count = sum(len(output.got) for output in outputs.values())
        bound.judged, bound.passes = count - bound.undefined - bound.sensitive, True

    def judge(self, address: int, bound_address: int) -> None:
        """It raises unless all outputs pass. A reference may raise here, and work on the CPU."""
        request, bound = request_at(address), Bound.from_address(bound_address)
        try:
            with without_the_targets_settings(self.before.device):
                self.pass_outputs(request, names_of(self.worker, request.op), bound)
        finally:
            del self.before
