"""Makes cuda:0 the CPU runner, for this process and for good."""

import ctypes
import random
from ctypes import c_bool, c_uint32, c_void_p
from pathlib import Path
from typing import Any

import torch

from for_torch import builds, extensions, torch_cuda
from for_torch.errors import LaunchError, UnmodelledError
from for_torch.imports import after_import

SOURCES, HEADERS = ("device.cpp", "aten_ops.cpp"), ("device.h", "../runtime/host_ops.h")
DEVICE_BITS = 0x700  # NF_DEVICE_BITS


class Watch(ctypes.Structure):
    """Mirrors nf_watch."""

    _fields_ = (
        ("checks_races", c_bool),
        ("stops_at_races", c_bool),
        ("stops_at_reads", c_bool),
        ("host_line", c_void_p),
        ("prepare", c_void_p),
    )


def device_library() -> Path:
    def make(folder: Path) -> None:
        text = "".join(f'#include "{name}"\n' for name in SOURCES)
        options = [*extensions.torch_options(), f"-I{Path(__file__).parent}", "-O1", "-shared"]
        options += ["-x", "c++", "-", "-o", str(folder / "device.so"), *extensions.link_options()]
        done = builds.attempt(builds.cxx_compiler(), *options, given=text)
        if done.returncode:
            raise UnmodelledError(f"PyTorch {torch.__version__}: {done.stderr[:1000]}")

    files = [Path(__file__).parent / name for name in (*SOURCES, *HEADERS)]
    key = (extensions.torch_key(), builds.digest(files))
    return builds.cached("the CPU runner's device for PyTorch", key, make)


def passes_self_check() -> bool:
    """The device uses PyTorch's internals, which change."""
    with torch.enable_grad():
        x = torch.arange(6.0).view(2, 3).cuda().requires_grad_()
        (x.t()[1:] * 2).sum().backward()
    grown = torch.zeros(1, device="cuda")
    torch.add(x.detach(), 1, out=grown.resize_(0))
    return bool(
        x.grad.is_cuda
        and x.grad.tolist() == [[0, 2, 2]] * 2
        and grown.data_ptr() >> 48
        and grown[1].cpu().tolist() == [4, 5, 6]
    )


class Runner:
    """`library` holds the CPU runner; without one, it is built."""

    def __init__(
        self,
        library: Path | None = None,
        stops_at_races: bool = False,
        stops_at_reads: bool = False,
    ) -> None:
        self.library = ctypes.CDLL(str(library or builds.runner_library()), ctypes.RTLD_GLOBAL)
        (ctypes.c_char * 4096).in_dll(self.library, "nf_ptx_runner_folder").value = bytes(
            builds.RUNNER
        )
        self.refusal = (ctypes.c_char * 256).in_dll(self.library, "nf_ptx_refused_launch")
        self.chance = random.Random(0)
        ctypes.PyDLL(str(device_library() / "device.so")).nf_torch_install()
        self.properties = torch_cuda.Properties(self.library.nf_runner_multiprocessors)
        torch_cuda.stand_in(self.properties, lambda: self.library.nf_ptx_synchronize(None))
        try:
            problem = "" if passes_self_check() else "a wrong result"
        except Exception as error:
            problem = f"{error!r:.500}"
        if problem:
            raise UnmodelledError(f"PyTorch {torch.__version__}: its self-check gave {problem}")
        if stops_at_races or stops_at_reads:
            watch = Watch(stops_at_races, stops_at_races, stops_at_reads)
            self.library.nf_ptx_watch(ctypes.byref(watch))
        if not library:  # or else nanfuzz watches the builds
            extensions.take_over_builds()
        after_import("triton", self.drive_triton)

    def drive_triton(self, _: Any) -> None:
        from for_torch.triton_driver import Driver

        Driver(self.library, self.properties, self.chance)

    def begin(self, schedule: int) -> None:
        self.library.nf_runner_seed(c_uint32(schedule))
        self.chance.seed(schedule & ~DEVICE_BITS)
        self.refusal.value = b""

    def raise_launch_error(self) -> None:
        """As PyTorch's next op does on a GPU, if an extension has not asked for the error."""
        if self.refusal.value:
            raise LaunchError(self.refusal.value.decode())
