"""The forms of TARGET: functions in each language, libraries, plug-ins and devices."""

import re
import subprocess
from pathlib import Path

import pytest
from conftest import DATA, kinds, of_kind

PAIRS = ("--op", "max", "--length", "2", "--max-bytes", "4K")
CXX = """
#include <algorithm>
#include <cstdint>
namespace lib {
template <class T> void rows(const T *x, int64_t rows, int64_t n, T *value, int64_t *) {
  for (int64_t r = 0; r < rows; r++) value[r] = *std::max_element(x + r * n, x + r * n + n);
}
}
static void loose(float *x, int rows, long long n, float *value, long long *) {
  lib::rows<float>(x, rows, n, value, nullptr);
}
extern "C" void plain(const float *x, int64_t rows, int64_t n, float *value, int64_t *index) {
  lib::rows(x, rows, n, value, index);
}
"""
NARROW = """
#include <cstdint>
#include <cuda_fp8.h>
template <class T> __global__ void kernel(const T *x, T *value) {
  const T a = x[2 * blockIdx.x], b = x[2 * blockIdx.x + 1];
  value[blockIdx.x] = float(a) < float(b) ? b : a;
}
template <class T> void f(const T *x, int64_t rows, int64_t, T *value, int64_t *) {
  kernel<<<rows, 1>>>(x, value);
}
"""


@pytest.mark.parametrize(
    ("function", "dtype"), [("plain", "f32"), ("loose", "f32"), ("lib::rows", "f64")]
)
def test_cxx_functions(nanfuzz, function, dtype):
    run = (f"{nanfuzz.write('lib.cpp', CXX)}:{function}", *PAIRS, "--dtype", dtype)
    nanfuzz.fuzz(*run, "--contract", "cxx", status=0, cases=500)
    (finding,) = nanfuzz.fuzz(*run, status=1, cases=500)["findings"]
    assert (finding["input"], finding["dtype"]) == ("shape [1, 2], axis 1: [0, nan]", dtype)
    assert nanfuzz.repro(finding).returncode == 1


@pytest.mark.parametrize(
    "dtype",
    ["bf16", *(pytest.param(d, marks=pytest.mark.long) for d in ("f16", "f8e4m3", "f8e5m2"))],
)
def test_narrow_types_in_cuda(nanfuzz, device, dtype):
    run = (f"{nanfuzz.write('narrow.cu', NARROW)}:f@{device}", *PAIRS, "--dtype", dtype)
    result = nanfuzz.fuzz(*run, status=1, cases=500)
    assert [f["input"] for f in result["findings"]] == ["shape [1, 2], axis 1: [0, nan]"]
    assert nanfuzz.repro(result["findings"][0]).returncode == 1


def test_a_shared_library(nanfuzz):
    subprocess.run(
        ["cc", "-shared", "-fPIC", DATA / "rows.c", "-o", nanfuzz.folder / "rows.so"], check=True
    )
    options = ("--op", "maxloc", "--max-bytes", "4K")
    nanfuzz.fuzz("rows.so:right", *options, status=0)
    finding = of_kind(
        nanfuzz.fuzz("rows.so:skips_an_output", *options, status=1), "unwritten-output"
    )
    assert nanfuzz.repro(finding).returncode == 1
    assert "exports no absent" in nanfuzz.fuzz("rows.so:absent", *options, status=2)["error"]


@pytest.mark.gpu
def test_a_shared_library_on_the_gpu(nanfuzz):
    nanfuzz.write(
        "lib.cu",
        "#include <cstdint>\n"
        'extern "C" void row_max(const float *, int64_t, int64_t, float *, int64_t *);\n'
        f'#include "{DATA}/tail.cu"\n',
    )
    subprocess.run(
        "nvcc -shared -Xcompiler=-fPIC lib.cu -o lib.so", shell=True, cwd=nanfuzz.folder, check=True
    )
    (finding,) = nanfuzz.fuzz("lib.so:row_max@cuda", "--op", "maxloc", "--stop-on-first", status=1)[
        "findings"
    ]
    assert finding["shape"] == [1, 513] and nanfuzz.repro(finding).returncode == 1


def test_cflags_and_ldflags(nanfuzz):
    nanfuzz.write("my include/config.h", "#define INNER skips_an_output\n")
    nanfuzz.write(
        "outer.c",
        '#include "config.h"\n#include <stdint.h>\n'
        "void INNER(const float *, int64_t, int64_t, float *, int64_t *);\n"
        "void f(const float *x, int64_t r, int64_t n, float *v, int64_t *i) {"
        "INNER(x, r, n, v, i); }\n",
    )
    subprocess.run(
        ["cc", "-shared", "-fPIC", DATA / "rows.c", "-o", nanfuzz.folder / "librows.so"], check=True
    )
    run = ("outer.c:f", "--op", "maxloc", "--max-bytes", "4K", "--cflags", "-I 'my include'")
    assert "--ldflags" in nanfuzz.fuzz(*run, status=2)["error"]
    (finding,) = nanfuzz.fuzz(*run, "--ldflags", "-L. -lrows", status=1)["findings"]
    assert nanfuzz.repro(finding).returncode == 1


@pytest.mark.parametrize("name", ["bad.c", "bad.cpp", "bad.cu"])
def test_a_compile_error_shows_the_compilers_message(nanfuzz, name):
    nanfuzz.write(name, "\nint f(void) { return undeclared_name; }\n")
    error = nanfuzz.fuzz(f"{name}:f", "--op", "max", "--device", "cpu", status=2)["error"]
    assert re.search(rf"{name}[:(]2", error) and "undeclared_name" in error


@pytest.mark.parametrize(
    ("function", "dtype"), [("right", "f64"), ("right", "f16"), ("absent", "f32")]
)
def test_a_wrong_signature_is_bad_input_and_no_finding(nanfuzz, function, dtype):
    result = nanfuzz.fuzz(f"{DATA}/rows.c:{function}", "--op", "max", "--dtype", dtype, status=2)
    assert f"void {function}(const " in result["error"]


def test_gcc_serves_where_there_is_no_clang(nanfuzz):
    tools = nanfuzz.folder / "bin"
    tools.mkdir()
    for program in Path("/usr/bin").iterdir():
        if "clang" not in program.name:
            (tools / program.name).symlink_to(program)
    run = (f"{DATA}/tail.cu:row_max@cpu", "--op=maxloc", "--stop-on-first")
    result = nanfuzz("fuzz", *run, "--cases=20000", "--seed=1", status=1, env={"PATH": str(tools)})
    assert result["findings"][0]["shape"] == [1, 513]


def test_a_plugin_gets_every_layout_and_may_refuse(nanfuzz):
    (target,) = nanfuzz.fuzz(f"{DATA}/plugin.c/right", "--max-bytes", "64K", status=0)["targets"]
    assert len(target["covered"]["layouts"]) == 7  # all but empty: the contract has no rule for it
    assert set(target["skips"]) == {
        "refused by the target",
        "no elements, and the contract has no rule for empty",
    }


def test_a_layout_fault_keeps_just_the_layout_that_it_needs(nanfuzz):
    result = nanfuzz.fuzz(f"{DATA}/plugin.c/memory-order", "--max-bytes", "16K", status=1)
    assert kinds(result) == {"wrong-tie"}
    finding = result["findings"][0]
    assert (nanfuzz.case(finding)["shape"], nanfuzz.case(finding)["strides"]) == ([2, 2], [1, 2])
    assert "FAIL: wrong-tie" in nanfuzz.repro(finding).stdout


def test_an_error_from_a_binary_plugin_has_a_replay_for_its_repro(nanfuzz):
    include = nanfuzz.prefix / "lib/nanfuzz/include"
    subprocess.run(
        [
            "cc",
            "-shared",
            "-fPIC",
            f"-I{include}",
            DATA / "plugin.c",
            "-o",
            nanfuzz.folder / "p.so",
        ],
        check=True,
    )
    (finding,) = nanfuzz.fuzz("p.so/fails", "--max-bytes", "4K", status=1)["findings"]
    assert (finding["kind"], finding["got"], finding["versions"]) == (
        "error",
        "no plan for 9 elements",
        "1.2.3",
    )
    script = nanfuzz.folder / finding["repro"]
    path = f"{nanfuzz.program.parent}:/usr/bin:/bin"
    assert subprocess.run(["sh", script], env={"PATH": path}, capture_output=True).returncode == 1


def test_a_run_that_judged_nothing_is_not_green(nanfuzz):
    result = nanfuzz.fuzz(f"{DATA}/plugin.c/refuses", "--max-bytes", "4K", status=3, cases=100)
    assert "no slice was judged" in result["error"]
    assert set(result["targets"][0]["skips"]) == {"refused by the target", "out of memory"}


def test_a_library_that_dies_while_loading_cannot_be_tested(nanfuzz):
    source = (
        DATA / "rows.c"
    ).read_text() + "__attribute__((constructor)) static void die(void) { abort(); }"
    result = nanfuzz.fuzz(f"{nanfuzz.write('dies.c', source)}:right", "--op", "max", status=3)
    assert "while the target was loading" in result["error"] and result["findings"] == []


def test_cuda_without_a_gpu_exits_3(nanfuzz):
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    for target in (
        ["builtin", "--device", "cuda"],
        ["builtin@cuda:1"],
        [f"{DATA}/tail.cu:row_max@cuda", "--op=max"],
    ):
        assert "no CUDA device" in nanfuzz("fuzz", *target, status=3, env=hidden)["error"]
    assert "needs an NVIDIA GPU" in nanfuzz("fuzz", "cudnn", status=3, env=hidden)["error"]
    listed = nanfuzz("targets", "builtin/skip", "cudnn", status=0, env=hidden)["targets"]
    assert listed[0]["device"] == "CPU runner" and not listed[1]["available"]


def test_a_broken_driver_is_an_error_not_a_reason_to_use_the_cpu(nanfuzz):
    names = """DriverGetVersion DeviceGetCount DeviceGet DeviceGetName DeviceGetAttribute
        DevicePrimaryCtxRetain CtxSetCurrent CtxSynchronize StreamCreate StreamSynchronize
        MemAlloc_v2 MemFree_v2 MemHostRegister_v2 MemHostUnregister MemcpyHtoDAsync_v2
        MemcpyDtoHAsync_v2 MemcpyDtoDAsync_v2 MemGetInfo_v2 EventCreate EventRecord
        EventElapsedTime DevicePrimaryCtxSetFlags_v2 Init
        ModuleLoad ModuleGetFunction LaunchKernel"""
    source = "".join(f"int cu{name}(void) {{ return 803; }}\n" for name in names.split())
    source += 'int cuGetErrorString(int e, const char **s) { *s = "driver mismatch"; return 0; }'
    nanfuzz.write("driver.c", source)
    subprocess.run(
        "cc -shared -fPIC driver.c -o libcuda.so.1", shell=True, cwd=nanfuzz.folder, check=True
    )
    env = {"LD_LIBRARY_PATH": str(nanfuzz.folder)}
    assert "driver mismatch" in nanfuzz("fuzz", "builtin", status=3, env=env)["error"]
    nanfuzz("fuzz", "builtin@cpu", "--cases", 10, status=0, env=env)
