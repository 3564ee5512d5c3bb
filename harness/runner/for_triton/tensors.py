"""Lets GPU code run: PyTorch's tensors stay on the CPU, and claim to be on a CUDA device."""

import contextlib
from collections.abc import Callable
from typing import Any, NoReturn

import torch

from for_triton.errors import UnmodelledError

CUDA = torch.device("cuda", 0)
UNDEFINED = 0x7B


class StandIn:
    """Stands in for an object of PyTorch's or Triton's. What it lacks is not the user's error."""


class Properties(StandIn):
    """An H100's, but for the number of multiprocessors, which varies with the case."""

    name = gcnArchName = "CPU runner"
    major, minor, warp_size, total_memory = 9, 0, 32, 1 << 34
    max_threads_per_block, max_threads_per_multi_processor = 1024, 2048
    regs_per_multiprocessor = 65536
    shared_memory_per_block, shared_memory_per_block_optin = 48 << 10, 227 << 10
    shared_memory_per_multiprocessor, L2_cache_size = 228 << 10, 50 << 20
    clock_rate, memory_clock_rate, memory_bus_width = 1980000, 2619000, 5120
    is_integrated = is_multi_gpu_board = pci_bus_id = pci_device_id = pci_domain_id = 0

    def __init__(self, count_multiprocessors: Callable[[], int]) -> None:
        self.count_multiprocessors = count_multiprocessors

    @property
    def multi_processor_count(self) -> int:
        return self.count_multiprocessors()


def on_cpu(argument: Any) -> Any:
    is_cuda = isinstance(argument, (str, torch.device)) and str(argument).startswith("cuda")
    return "cpu" if is_cuda else argument


class AsIfOnGpu(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    def __init__(
        self, note_copy: Callable[[Any, Any], None], note_pointer: Callable[[Any], None]
    ) -> None:
        super().__init__()
        self.note_copy, self.note_pointer = note_copy, note_pointer

    def __torch_function__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = getattr(func, "__name__", "")
        if name == "__get__" and func.__self__.__name__ in ("is_cuda", "is_cpu", "device"):
            return {"is_cuda": True, "is_cpu": False, "device": CUDA}[func.__self__.__name__]
        if name == "data_ptr":
            self.note_pointer(args[0])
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


def pretend(properties: Properties, mode: AsIfOnGpu) -> None:
    def refuse() -> NoReturn:
        raise UnmodelledError("this use of torch.cuda")

    answers = {
        "is_available": True,
        "device_count": 1,
        "current_device": 0,
        "set_device": None,
        "synchronize": None,
        "is_bf16_supported": True,
        "get_device_name": properties.name,
        "get_device_capability": (properties.major, properties.minor),
        "get_device_properties": properties,
    }
    for name, answer in answers.items():
        setattr(torch.cuda, name, lambda *_, answer=answer, **__: answer)
    torch.cuda.device, torch.cuda._lazy_init = contextlib.nullcontext, refuse
    mode.__enter__()
