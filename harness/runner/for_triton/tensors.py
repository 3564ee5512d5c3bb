"""Lets GPU code run: PyTorch's tensors stay on the CPU, and claim to be on a CUDA device."""

import contextlib
import types
from collections.abc import Callable
from typing import Any, NoReturn

import torch

from for_triton.errors import UnmodelledError

CUDA = torch.device("cuda", 0)
UNDEFINED = 0x7B
PROPERTIES = types.SimpleNamespace(
    name="CPU runner", major=9, minor=0, multi_processor_count=4, warp_size=32, total_memory=1 << 34
)


def on_cpu(argument: Any) -> Any:
    is_cuda = isinstance(argument, (str, torch.device)) and str(argument).startswith("cuda")
    return "cpu" if is_cuda else argument


class AsIfOnGpu(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    def __init__(self, note_copy: Callable[[Any, Any], None]) -> None:
        super().__init__()
        self.note_copy = note_copy

    def __torch_function__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = getattr(func, "__name__", "")
        if name == "__get__" and func.__self__.__name__ in ("is_cuda", "is_cpu", "device"):
            return {"is_cuda": True, "is_cpu": False, "device": CUDA}[func.__self__.__name__]
        if name == "cuda":
            return args[0]
        kwargs = {k: "cpu" if k == "device" else v for k, v in (kwargs or {}).items()}
        result = func(*(map(on_cpu, args) if name == "to" else args), **kwargs)
        if "empty" in name and isinstance(result, torch.Tensor):  # so that a call can be repeated
            result.untyped_storage().fill_(UNDEFINED)
        elif name in ("copy_", "__setitem__") and isinstance(
            args[1 + (name != "copy_")], torch.Tensor
        ):
            to, source = (args[0], args[1]) if name == "copy_" else (args[0][args[1]], args[2])
            is_plain = to.is_contiguous() and source.is_contiguous() and to.dtype == source.dtype
            if is_plain and to.nbytes == source.nbytes:
                self.note_copy(to, source)
        return result


def pretend(note_copy: Callable[[Any, Any], None]) -> None:
    def refuse() -> NoReturn:
        raise UnmodelledError("this use of torch.cuda")

    answers = {
        "is_available": True,
        "device_count": 1,
        "current_device": 0,
        "set_device": None,
        "synchronize": None,
        "is_bf16_supported": True,
        "get_device_name": PROPERTIES.name,
        "get_device_capability": (PROPERTIES.major, PROPERTIES.minor),
        "get_device_properties": PROPERTIES,
    }
    for name, answer in answers.items():
        setattr(torch.cuda, name, lambda *_, answer=answer, **__: answer)
    torch.cuda.device, torch.cuda._lazy_init = contextlib.nullcontext, refuse
    AsIfOnGpu(note_copy).__enter__()
