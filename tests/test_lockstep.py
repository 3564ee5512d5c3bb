"""A warp in lockstep gives what its threads give when they take turns."""

import ctypes
import subprocess
from ctypes import c_uint, c_uint64, c_void_p
from pathlib import Path

import numpy as np
import pytest
from conftest import DATA

KERNELS = ["diverges", "exchanges", "shares", "widths", "floats", "has_an_atomic"]
pytestmark = [
    pytest.mark.bulk,
    pytest.mark.skipif(
        " avx2 " not in Path("/proc/cpuinfo").read_text(), reason="there is no AVX2"
    ),
]


class Dim(ctypes.Structure):
    _fields_ = tuple((axis, c_uint) for axis in "xyz")


@pytest.fixture(scope="module")
def launch(prefix, tmp_path_factory):
    home, module = prefix / "lib/nanfuzz", tmp_path_factory.mktemp("lockstep") / "kernels.so"
    subprocess.run(
        [home / "runner/build", "-shared", DATA / "lockstep.cu", "-o", module], check=True
    )
    runner = ctypes.CDLL(str(home / "python-worker.so"), ctypes.RTLD_GLOBAL)
    kernels = ctypes.CDLL(str(module))
    runner.nf_ptx_map.restype = c_uint64
    prepare_type = ctypes.CFUNCTYPE(c_void_p, c_void_p, c_void_p, Dim, c_void_p)
    prepare = prepare_type(("nf_prepare_lockstep", runner))

    def run(which, block, seed, may_use_lockstep):
        """The output, and whether the kernel ran in lockstep."""
        x = np.random.default_rng(seed).integers(0, 1 << 32, 4096, np.uint32)
        y, answers = np.zeros_like(x), []
        hook = prepare_type(lambda *given: answers.append(prepare(*given)) or answers[-1])
        runner.nf_ptx_watch(
            (c_void_p * 3)(0, 0, ctypes.cast(hook, c_void_p) if may_use_lockstep else 0)
        )
        runner.nf_runner_seed(seed)
        places = [c_uint64(runner.nf_ptx_map(c_void_p(a.ctypes.data), a.nbytes)) for a in (x, y)]
        kernels.nanfuzz_launch(which, *block, *places)
        return y, any(answers)

    return run


@pytest.mark.parametrize("name", KERNELS)
@pytest.mark.parametrize("block", [(16, 1), (64, 2), (7, 5), (3, 1)])
def test_the_results_are_the_same(launch, name, block):
    used = 0  # a kernel that has lost time in lockstep takes turns for a while
    for seed in range(100):
        in_turns, _ = launch(KERNELS.index(name), block, seed, False)
        result, was_in_lockstep = launch(KERNELS.index(name), block, seed, True)
        assert in_turns.any() and (result == in_turns).all()
        used += was_in_lockstep
    assert (used > 0) == (name != "has_an_atomic")
