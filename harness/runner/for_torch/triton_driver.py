"""A Triton driver whose device is the CPU runner. Triton compiles as it does for an H100."""

import ctypes
import random
from collections.abc import Iterator
from ctypes import c_bool, c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any

import torch
import triton
from triton.backends.nvidia import driver as nvidia

from for_torch import triton_ptx
from for_torch.errors import LaunchError, StandIn, UnmodelledError
from for_torch.torch_cuda import Properties

REGISTERS, MOST_THREADS = 32, 1024
FLOATS = {
    "fp16": torch.float16,
    "bf16": torch.bfloat16,
    "fp32": torch.float32,
    "fp64": torch.float64,
}
TUNING_SHARE = 0.25  # of the calls, which are as the first with a new key
TensorMap = ctypes.c_ubyte * 128


class Limits(dict[str, int]):
    """The device's properties, by Triton's names."""

    def __init__(self, properties: Properties) -> None:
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


class Utilities(StandIn):
    def __init__(self, library: ctypes.CDLL, properties: Properties) -> None:
        self.library, self.limits = library, Limits(properties)

    def get_device_properties(self, _: int) -> Limits:
        return self.limits

    def load_binary(self, *_: Any) -> tuple[Any, ...]:
        return self, None, REGISTERS, 0, MOST_THREADS

    def fill_tma_descriptor(self, address: int, swizzle: int, size: int, *rest: Any) -> Any:
        kind, box, shape, strides, padding = rest
        made, rank = TensorMap(), len(box)
        if self.library.nf_ptx_encode_tensor_map(
            *(made, kind, rank, c_uint64(address), (c_uint64 * rank)(*shape[::-1])),
            (c_uint64 * rank)(*(size * stride for stride in strides[-2::-1])),
            *((c_uint32 * rank)(*box[::-1]), (c_uint32 * rank)(*[1] * rank)),
            *(0, swizzle, 0, padding),
        ):
            raise LaunchError(f"CUDA refuses a tensor descriptor of {shape}, strides {strides}")
        return made

    fill_tma_descriptor_tiled = fill_tma_descriptor


def flattened(kinds: Any, arguments: Any, descriptors: Iterator[Any]) -> Iterator[tuple[str, Any]]:
    for kind, argument in zip(kinds, arguments, strict=True):
        if isinstance(kind, tuple):
            yield from flattened(kind, argument, descriptors)
        elif kind.startswith("tensordesc"):
            unused = [None] * (nvidia.make_tensordesc_arg.__code__.co_argcount - 2)  # by version
            made, *sizes = nvidia.make_tensordesc_arg(argument, next(descriptors), *unused)
            yield from [("map", made), *(("i64", size) for size in sizes)]
        elif kind != "constexpr":
            yield kind, argument


def address_of(pointer: Any) -> int:
    if pointer is None or isinstance(pointer, int):
        return pointer or 0
    tensor = getattr(pointer, "base", pointer)  # as after triton.reinterpret
    if getattr(tensor, "is_cpu", False) and not tensor.is_pinned():  # any data_ptr() will do
        raise LaunchError("Pointer argument cannot be accessed from Triton (cpu tensor?)")
    return int(pointer.data_ptr())


def bits_of(kind: str, argument: Any) -> Any:
    if kind.startswith("*"):
        return c_uint64(address_of(argument))
    if kind == "fp32":
        return ctypes.c_float(argument)
    if kind in FLOATS:
        raw = torch.tensor([argument], dtype=torch.float64).to(FLOATS[kind]).view(torch.uint8)
        return c_uint64(int.from_bytes(bytes(raw.tolist()), "little"))
    if kind[0] not in "ium":
        raise UnmodelledError(f"an argument of the type {kind}")
    return argument if kind == "map" else c_uint64(argument)


class Driver(StandIn):
    """Becomes Triton's driver."""

    def __init__(self, library: ctypes.CDLL, properties: Properties, chance: random.Random) -> None:
        self.library, self.chance = library, chance
        self.utils = Utilities(library, properties)
        triton.runtime.driver.set_active(self)
        self.tune_by_chance()

    def tune_by_chance(self) -> None:
        """Any configuration may be the fastest on some GPU, so the call's seed picks one.

        A call that tunes also runs the kernel for its timing, between the hooks that reset and
        restore arguments. Any later call has neither.
        """
        tuner = triton.runtime.Autotuner
        run, bench = tuner.run, tuner._bench
        refusals = triton.OutOfResources, triton.compiler.errors.CompileTimeAssertionFailure

        def run_one_that_fits(kernel: Any, *args: Any, **kwargs: Any) -> Any:
            while True:
                kernel.cache, kernel.cache_results, kernel.best_config = {}, False, None
                try:
                    return run(kernel, *args, **kwargs)
                except refusals:
                    if any(kernel.best_config is c for c in (None, *kernel.refused)):
                        raise
                    kernel.refused.append(kernel.best_config)

        def run_afresh(kernel: Any, *args: Any, **kwargs: Any) -> Any:
            hook, tunes = kernel.pre_hook, self.chance.random() > 1 - TUNING_SHARE
            kernel.pre_hook = hook if tunes else lambda *_, **__: None
            kernel.timings_left = int(tunes)
            kernel.refused = []
            try:
                return run_one_that_fits(kernel, *args, **kwargs)
            finally:
                kernel.pre_hook = hook

        def bench_once(kernel: Any, *args: Any, **kwargs: Any) -> list[float]:
            if kernel.timings_left:
                kernel.timings_left = 0
                vars(kernel)["do_bench"] = lambda call, **_: call()
                bench(kernel, *args, **kwargs)
            time = self.chance.random() + any(kwargs["config"] is c for c in kernel.refused)
            return [time] * 3  # the median, and two more quantiles

        tuner.run, tuner._bench = run_afresh, bench_once
        tuner.timings_left, tuner.refused = 0, ()  # for a subclass with a run() of its own

    def launcher_cls(self, source: Any, metadata: Any) -> Any:
        if metadata.num_ctas > 1:
            raise UnmodelledError("clusters of blocks")
        ptx = triton.runtime.cache.get_cache_manager(metadata.hash).get_file(f"{metadata.name}.ptx")
        library = ctypes.CDLL(str(triton_ptx.kernel_library(Path(ptx).read_text())))
        load = getattr(library, triton_ptx.LOADER)
        load.restype = c_void_p
        unit = c_void_p(load())

        def launch(*given: Any) -> None:
            grid, arguments = given[:3], given[9:]  # between them are the stream, and hooks
            descriptors = iter(getattr(metadata, "tensordesc_meta", None) or ())
            pairs = flattened(source.signature.values(), arguments, descriptors)
            scratch = None
            if size := metadata.global_scratch_size * grid[0] * grid[1] * grid[2]:
                allocate = triton.runtime._allocation._allocator.get()
                scratch = allocate(size, metadata.global_scratch_align, 0)
            cells = [bits_of(*pair) for pair in (*pairs, ("*", scratch), ("*", None))]
            if all(grid) and self.library.nf_ptx_launch_unit(
                unit,
                (c_uint32 * 3)(*grid),
                32 * metadata.num_warps,
                metadata.shared,
                (c_void_p * len(cells))(*map(ctypes.addressof, cells)),
                c_bool(metadata.launch_cooperative_grid),
                c_bool(getattr(metadata, "launch_pdl", False)),
            ):
                raise LaunchError(f"CUDA refuses a launch of {metadata.name} with the grid {grid}")

        return launch

    def get_current_target(self) -> Any:
        return triton.backends.compiler.GPUTarget("cuda", 90, 32)

    def get_current_device(self) -> int:
        return 0

    def get_current_stream(self, _: int = 0) -> int:
        return 0

    def get_active_torch_device(self) -> Any:
        return torch.device("cuda", 0)
