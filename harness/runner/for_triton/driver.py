"""A Triton driver whose device is the CPU runner. Triton compiles as it does for an H100."""

import ctypes
import random
import sys
from collections.abc import Iterator
from ctypes import c_bool, c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any

import torch
import triton

from for_triton import compiler, tensors
from for_triton.errors import LaunchError, UnmodelledError

REGISTERS, MOST_THREADS = 32, 1024
FLOATS = {
    "fp16": torch.float16,
    "bf16": torch.bfloat16,
    "fp32": torch.float32,
    "fp64": torch.float64,
}
FUNCTIONS: dict[str, tuple[Any, ...]] = {  # the result, and then the parameters
    "nf_ptx_lent_address": (c_uint64, c_void_p),
    "nf_ptx_map": (c_uint64, c_void_p, c_uint64),
    "nf_ptx_unmap": (None, c_uint64),
    "nf_ptx_note_copy": (None, c_void_p, c_void_p, c_uint64),
    "nf_ptx_pin": (c_bool, c_void_p, c_uint64),
    "nf_ptx_release": (c_bool, c_uint64),
    "nf_ptx_launch_unit": (
        ctypes.c_int,
        c_void_p,
        c_void_p,
        c_uint32,
        c_uint32,
        c_void_p,
        c_bool,
        c_bool,
    ),
}


DEVICE_BITS = 0x700  # NF_DEVICE_BITS
TUNING_SHARE = 0.25  # of the calls, which are as the first with a new key


class Watch(ctypes.Structure):
    """Mirrors nf_watch."""

    _fields_ = (
        ("checks_races", c_bool),
        ("stops_at_races", c_bool),
        ("stops_at_reads", c_bool),
        ("has_redundant_warps", c_bool),
        ("host_line", c_void_p),
    )


class Limits(dict[str, int]):
    """The device's properties, by Triton's names."""

    def __init__(self, properties: tensors.Properties) -> None:
        super().__init__(
            max_shared_mem=properties.shared_memory_per_block_optin,
            max_num_regs=properties.regs_per_multiprocessor,
            warpSize=properties.warp_size,
            sm_clock_rate=properties.clock_rate,
            mem_clock_rate=properties.memory_clock_rate,
            mem_bus_width=properties.memory_bus_width,
        )
        self.properties = properties

    def __missing__(self, key: str) -> int:
        if key != "multiprocessor_count":
            raise UnmodelledError(f"the device property {key}")
        return self.properties.multi_processor_count

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self or key == "multiprocessor_count" else default


class Utilities(tensors.StandIn):
    def __init__(self, properties: tensors.Properties) -> None:
        self.limits = Limits(properties)

    def get_device_properties(self, _: int) -> Limits:
        return self.limits

    def load_binary(self, *_: Any) -> tuple[Any, ...]:
        return self, None, REGISTERS, 0, MOST_THREADS


def flattened(kinds: Any, arguments: Any) -> Iterator[tuple[str, Any]]:
    for kind, argument in zip(kinds, arguments, strict=True):
        if isinstance(kind, tuple):
            yield from flattened(kind, argument)
        elif kind != "constexpr":
            yield kind, argument


class Runner(tensors.StandIn):
    """Becomes Triton's driver. `library` holds the runner; without one, it is built."""

    def __init__(
        self,
        library: Path | None = None,
        stops_at_races: bool = False,
        stops_at_reads: bool = False,
    ) -> None:
        self.library = ctypes.CDLL(str(library or compiler.runner_library()), ctypes.RTLD_GLOBAL)
        for name, (result, *parameters) in FUNCTIONS.items():
            function = getattr(self.library, name)
            function.restype, function.argtypes = result, parameters
        if stops_at_races or stops_at_reads:
            watch = Watch(stops_at_races, stops_at_races, stops_at_reads, True)
            self.library.nf_ptx_watch(ctypes.byref(watch))
        self.seen: set[int] = set()
        self.exposed: dict[int, Any] = {}
        self.chance = random.Random(0)
        properties = tensors.Properties(self.library.nf_runner_multiprocessors)
        self.utils = Utilities(properties)
        triton.runtime.driver.set_active(self)
        tensors.pretend(properties, tensors.AsIfOnGpu(self.note_copy, self.note_pointer))
        self.tune_by_chance()

    def tune_by_chance(self) -> None:
        """Any configuration may be the fastest on some GPU, so the call's seed picks one.

        A call that tunes also runs the kernel for its timing, between the hooks that reset and
        restore arguments. Any later call has neither.
        """
        tuner = triton.runtime.Autotuner
        run, bench = tuner.run, tuner._bench

        def run_afresh(kernel: Any, *args: Any, **kwargs: Any) -> Any:
            kernel.cache, kernel.cache_results = {}, False
            hook, tunes = kernel.pre_hook, self.chance.random() > 1 - TUNING_SHARE
            kernel.pre_hook = hook if tunes else lambda *_, **__: None
            kernel.timings_left = int(tunes)
            try:
                return run(kernel, *args, **kwargs)
            finally:
                kernel.pre_hook = hook

        def bench_once(kernel: Any, *args: Any, **kwargs: Any) -> list[float]:
            if kernel.timings_left:
                kernel.timings_left = 0
                vars(kernel)["do_bench"] = lambda call, **_: call()
                bench(kernel, *args, **kwargs)
            return [self.chance.random()]

        tuner.run, tuner._bench = run_afresh, bench_once

    def begin(self, schedule: int) -> None:
        self.library.nf_runner_seed(c_uint32(schedule))
        self.chance.seed(schedule & ~DEVICE_BITS)
        self.seen.clear()
        while self.exposed:
            self.library.nf_ptx_release(self.exposed.popitem()[0])

    def note_pointer(self, tensor: Any) -> None:
        """Code that has a tensor's address as a number may pass it to a kernel in any way."""
        caller = sys._getframe(2).f_code.co_filename
        if caller.startswith((triton.__path__[0], str(Path(__file__).parent))):
            return
        storage = tensor.untyped_storage()
        if storage.data_ptr() not in self.exposed and storage.nbytes():
            self.exposed[storage.data_ptr()] = storage
            self.library.nf_ptx_pin(storage.data_ptr(), storage.nbytes())

    def has_seen(self, tensor: Any) -> bool:
        """Whether, since `begin`, it was given to a kernel or copied from a tensor that was."""
        return tensor.untyped_storage().data_ptr() in self.seen

    def note_copy(self, to: Any, source: Any) -> None:
        self.library.nf_ptx_note_copy(to.data_ptr(), source.data_ptr(), to.nbytes)
        if self.has_seen(source):
            self.seen.add(to.untyped_storage().data_ptr())

    def address_of(self, tensor: Any, mapped: dict[int, int]) -> int:
        if tensor is None:
            return 0
        if isinstance(tensor, int):
            return tensor
        storage = getattr(tensor, "base", tensor).untyped_storage()  # as after triton.reinterpret
        start: int = storage.data_ptr()
        self.seen.add(start)
        if (
            not (address := self.library.nf_ptx_lent_address(start) or mapped.get(start, 0))
            and start
        ):
            address = mapped[start] = self.library.nf_ptx_map(start, storage.nbytes())
        return int(address + tensor.data_ptr() - start)

    def bits_of(self, kind: str, argument: Any, mapped: dict[int, int]) -> c_uint64:
        if kind.startswith("*"):
            return c_uint64(self.address_of(argument, mapped))
        if kind in FLOATS:
            raw = torch.tensor([argument], dtype=torch.float64).to(FLOATS[kind]).view(torch.uint8)
            return c_uint64(int.from_bytes(bytes(raw.tolist()), "little"))
        if kind[0] not in "iu":
            raise UnmodelledError(f"an argument of the type {kind}")
        return c_uint64(argument)

    def launcher_cls(self, source: Any, metadata: Any) -> Any:
        if metadata.num_ctas > 1 or metadata.global_scratch_size:
            raise UnmodelledError("clusters of blocks, or tensor descriptors")
        ptx = triton.runtime.cache.get_cache_manager(metadata.hash).get_file(f"{metadata.name}.ptx")
        library = ctypes.CDLL(str(compiler.kernel_library(Path(ptx).read_text())))
        load = getattr(library, compiler.LOADER)
        load.restype = c_void_p
        unit = load()

        def launch(*given: Any) -> None:
            grid, arguments = given[:3], given[9:]  # between them are the stream, and hooks
            mapped: dict[int, int] = {}
            pairs = flattened(source.signature.values(), arguments)
            cells = [self.bits_of(kind, argument, mapped) for kind, argument in pairs]
            cells += [c_uint64(), c_uint64()]  # for scratch memory
            refused = all(grid) and self.library.nf_ptx_launch_unit(
                unit,
                (c_uint32 * 3)(*grid),
                32 * metadata.num_warps,
                metadata.shared,
                (c_void_p * len(cells))(*map(ctypes.addressof, cells)),
                metadata.launch_cooperative_grid,
                getattr(metadata, "launch_pdl", False),
            )
            for address in mapped.values():
                self.library.nf_ptx_unmap(address)
            if refused:
                raise LaunchError(f"CUDA refuses a launch of {metadata.name} with the grid {grid}")

        return launch

    def get_current_target(self) -> Any:
        return triton.backends.compiler.GPUTarget("cuda", 90, 32)

    def get_current_device(self) -> int:
        return 0

    def get_current_stream(self, _: int = 0) -> int:
        return 0

    def get_active_torch_device(self) -> Any:
        return tensors.CUDA
