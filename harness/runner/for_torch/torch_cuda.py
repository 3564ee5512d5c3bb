"""Stands in for torch.cuda. There is one device, with one stream."""

from collections.abc import Callable
from typing import Any, NoReturn

import torch

from for_torch.errors import StandIn, UnmodelledError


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


class DefaultStream(StandIn):
    cuda_stream = stream_id = device_index = priority = 0
    device = torch.device("cuda", 0)

    def __init__(self, synchronize: Callable[[], None]) -> None:
        self.synchronize = synchronize

    def wait_stream(self, _: Any) -> None:
        """It can only be itself."""


def refuse(cls: type, *_: Any, **__: Any) -> NoReturn:
    raise UnmodelledError(f"torch.cuda.{cls.__name__}")


def stand_in(properties: Properties, synchronize: Callable[[], None]) -> None:
    stream = DefaultStream(synchronize)
    answers = {
        "_lazy_init": None,
        "_exchange_device": 0,
        "_maybe_exchange_device": 0,
        "is_available": True,
        "device_count": 1,
        "current_device": 0,
        "set_device": None,
        "set_stream": None,
        "current_stream": stream,
        "default_stream": stream,
        "is_current_stream_capturing": False,
        "is_bf16_supported": True,
        "get_device_name": properties.name,
        "get_device_capability": (properties.major, properties.minor),
        "get_device_properties": properties,
    }
    for name, answer in answers.items():
        setattr(torch.cuda, name, lambda *_, answer=answer, **__: answer)
    torch.cuda.synchronize = lambda *_, **__: stream.synchronize()
    torch._C._cuda_getCurrentRawStream = lambda _: 0
    for refused in (torch.cuda.Stream, torch.cuda.Event, torch.cuda.CUDAGraph):
        refused.__new__ = refuse
    # These choose kernels that only a GPU has.
    torch.backends.cudnn.enabled = False
    for kind in ("flash", "mem_efficient", "cudnn"):
        getattr(torch.backends.cuda, f"enable_{kind}_sdp")(False)
    torch.autograd.set_multithreading_enabled(False)
