"""A run is not green for having tested nothing, nor red for what is no fault of the target's."""

import json
import os
import signal
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from conftest import DATA, kinds
from test_cli import left_behind, processes_in

RIGHT = (f"{DATA}/rows.c:right", "--op=maxloc", "--max-bytes=16K")
ROWS = """%s
void f(const float *x, int64_t rows, int64_t n, float *value, int64_t *index) {
  for (int64_t r = 0; r < rows; r++, x += n) {
    value[r] = %s;
    for (int64_t i = 0; i < n; i++) value[r] = %s;
  }
}"""
HEAD, STEP = (
    "#include <math.h>\n#include <stdlib.h>",
    "isnan(x[i]) || x[i] > value[r] ? x[i] : value[r]",
)


def python(nanfuzz, body, head="def f(x, axis):"):
    return (
        nanfuzz.write("f.py", f"import numpy\n{head}\n    {body}") + ":f",
        "--op=max",
        "--max-bytes=4K",
    )


def test_a_run_that_compared_nothing(nanfuzz):
    run = python(nanfuzz, "if x.shape[axis] > 1: raise NotImplementedError\n    return x.max(axis)")
    result = nanfuzz.fuzz(*run, status=3, cases=200)
    assert "compared" in result["error"] and result["targets"][0]["untested"]["lengths_over"] == 1
    nanfuzz("conform", *run, "--level=quick", status=3)
    nanfuzz.fuzz(*run, "--length=1", status=0, cases=20)


@pytest.mark.parametrize("length", ["9", "40:48:8", "700,6", "5000:"])
def test_the_suite_is_built_inside_the_limits(nanfuzz, length):
    run = ("conform", "k.c:f", "--op=max", "--level=quick", "--length", length, "--max-bytes=1M")
    nanfuzz.write("k.c", ROWS % (HEAD, "-0x1.fffffep127f", STEP))
    assert kinds(nanfuzz(*run, "--filter=[!r]*", status=1)) == {"wrong-value"}
    nanfuzz.write("k.c", ROWS % (HEAD, "x[0]", STEP))
    tests = nanfuzz(*run, status=0)["tests"]
    assert {t["name"].split("/")[0] for t in tests if not t["judged"]} <= {"long", "empty"}


def test_each_summary_says_what_was_not_reached(nanfuzz):
    text = nanfuzz.text(
        "conform", *RIGHT, "--level=quick", "--filter=zeros/*", "--max-bytes=1G"
    ).stdout
    assert "  untested  NaN; lengths over 16385; rows over" in text


def test_all_axes_at_once(nanfuzz):
    body = "return numpy.nanmax(x) if axis is None else x.max(axis)"
    nanfuzz.fuzz(*python(nanfuzz, body), status=0, cases=300)
    nanfuzz.fuzz(*python(nanfuzz, body), "--takes=all-axes", "--stop-on-first", status=1)
    run = python(nanfuzz, body, "def f(x, axis=None):")
    (finding,) = nanfuzz.fuzz(*run, "--stop-on-first", status=1)["findings"]
    assert "axes [0, 1]" in finding["input"] and nanfuzz.repro(finding).returncode == 1
    nanfuzz.fuzz(
        *python(nanfuzz, "return x.max(axis)"), "--takes=all-axes,axis-sets", status=0, cases=500
    )
    assert "--takes" in nanfuzz.fuzz(*RIGHT, "--takes=all-axes", status=2)["error"]


@pytest.mark.parametrize(
    "body",
    [
        "import absent_library",
        "import ctypes; ctypes.CDLL('libabsent.so.9')",
        "raise RuntimeError('CUDA driver version is insufficient for CUDA runtime version')",
        "raise RuntimeError('cuDNN error: CUDNN_STATUS_NOT_INITIALIZED')",
        "raise RuntimeError('CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED')",
    ],
)
def test_what_the_machine_lacks_is_no_finding(nanfuzz, body):
    assert nanfuzz.fuzz(*python(nanfuzz, body), status=3, cases=20)["findings"] == []


def test_a_library_of_kernels_with_no_gpu(nanfuzz):
    declared = 'extern "C" void row_max(const float *, long, long, float *, long *);\n'
    nanfuzz.write("k.cu", f'{declared}#include "{DATA}/tail.cu"')
    subprocess.run(
        "nvcc -shared -Xcompiler=-fPIC k.cu -o k.so", shell=True, cwd=nanfuzz.folder, check=True
    )
    result = nanfuzz("fuzz", "k.so:row_max", "--op=max", status=3, env={"CUDA_VISIBLE_DEVICES": ""})
    assert "no GPU" in result["error"] and result["findings"] == []


def test_the_files_own_feature_macros_come_first(nanfuzz):
    head = "#define _GNU_SOURCE\n#include <math.h>\n#include <stdint.h>"
    nanfuzz.write("k.c", ROWS % (head, "x[0]", "i ? fmaximumf(value[r], x[i] * exp10f(0)) : x[0]"))
    nanfuzz.fuzz("k.c:f", "--op=max", "--contract=ieee-maximum", "--max-bytes=1K", status=0)


def test_a_target_that_allows_no_nan_gets_none(nanfuzz):
    nanfuzz.write("k.c", ROWS % (HEAD, "-0x1.fffffep127f", f"isnan(x[i]) ? abort(), 0 : {STEP}"))
    run = (
        "k.c:f",
        "--op=max",
        "--max-bytes=4K",
        "--contract",
        nanfuzz.write("c.json", {"nan": "not-allowed"}),
    )
    for result in (
        nanfuzz.fuzz(*run, status=1, cases=500),
        nanfuzz("conform", *run, "--level=quick", status=1),
    ):
        assert kinds(result) == {"wrong-value"}


def test_dlpack_copies_when_it_is_asked_to(nanfuzz, device):
    library = "numpy" if device == "cpu" else "cupy"
    source = f"""import nanfuzz, {library}
@nanfuzz.target(op="max", array="dlpack", takes="strided,any-axis")
def f(x, axis):
    class Asks:
        __dlpack_device__ = x.__dlpack_device__
        def __dlpack__(self, **options): return x.__dlpack__(**options | {{"copy": True}})
    mine, other = {library}.from_dlpack(Asks()), {library}.from_dlpack(Asks())
    other[...] = 0
    return mine.max(axis)"""
    contract = nanfuzz.write("c.json", {"base": "numpy", "subnormals": "may-flush-f32"})
    run = (
        nanfuzz.write("f.py", source),
        "--device",
        device,
        "--max-bytes=1K",
        "--contract",
        contract,
    )
    nanfuzz.fuzz(*run, status=0, cases=100)


def test_options_of_nvcc(nanfuzz):
    nanfuzz.write("more.txt", "--define-macro SECOND=1")
    flags = """-Xcompiler -ffast-math,-Wall --compiler-options=-march=native --ftz false -fmad=false
        --std c++17 --threads 2 -Xfatbin -compress-all -Xcudafe --diag_suppress=177 -m64 --restrict
        -Werror cross-execution-space-call -Xptxas -v --options-file more.txt --include-path . -w
        --gpu-architecture sm_80 -prec-div=true --extra-device-vectorization --optimize 3"""
    kernel = """__global__ void k(const float *x, float *v) {
        *v = isnan(x[0]) || x[0] > x[SECOND] ? x[0] : x[1]; }"""
    run = (nanfuzz.write("k.cu", kernel), "--call=k<<<1, 1>>>(x, value)", "--op=max", "--length=2")
    nanfuzz.fuzz(*run, "--rows=1", "--device=cpu", "--cflags", flags, status=0)


def test_afl_takes_any_options_for_the_sanitizers(nanfuzz):
    nanfuzz(
        "fuzz",
        *RIGHT,
        "--engine=afl",
        "--cases=50",
        status=0,
        env={"ASAN_OPTIONS": "detect_leaks=0"},
    )


def test_a_python_that_is_too_old(nanfuzz):
    nanfuzz.write("site/sitecustomize.py", "import sys; sys.version_info = (3, 9, 0)")
    env = {"PYTHONPATH": str(nanfuzz.folder / "site"), "NANFUZZ_PYTHON": sys.executable}
    error = nanfuzz("fuzz", *python(nanfuzz, "pass"), status=3, env=env)["error"]
    assert "3.10 or later" in error and "Traceback" not in error


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_to_the_whole_job(nanfuzz, number):
    nanfuzz.write(
        "k.c",
        ROWS
        % (
            HEAD + "\n#include <stdio.h>\nstatic int rows_seen;",  # so that some have been judged
            'n > 9 && ++rows_seen > 999 && !fclose(fopen("ran", "w")) ? x[0] : x[0]',
            STEP,
        ),
    )
    (nanfuzz.folder / "tmp").mkdir()
    command = [nanfuzz.program, "fuzz", "k.c:f", "--op=max", "--max-bytes=1K", "--cases=1000000000"]
    env = {**os.environ, "TMPDIR": str(nanfuzz.folder / "tmp")}
    process = subprocess.Popen(command, cwd=nanfuzz.folder, env=env)
    while not (nanfuzz.folder / "ran").exists():
        assert process.poll() is None
    for pid in sorted(map(int, processes_in(nanfuzz.folder)), reverse=True):
        os.kill(pid, number)
    if number != signal.SIGKILL:
        assert process.wait() == 0 and (nanfuzz.folder / "nanfuzz-out/report.html").exists()
    process.wait()
    assert not left_behind(nanfuzz.folder)
    sweeper = ["pgrep", "-f", str(nanfuzz.folder / "tmp")]
    while not subprocess.run(sweeper, capture_output=True).returncode:
        continue
    assert not any((nanfuzz.folder / "tmp").iterdir())


def test_junit_goes_through_a_link_or_a_pipe(nanfuzz):
    link, pipe = nanfuzz.folder / "link", nanfuzz.folder / "pipe"
    link.symlink_to("real.xml")
    os.mkfifo(pipe)
    with subprocess.Popen(["cat", pipe], stdout=subprocess.PIPE) as reader:
        for path in (link, pipe):
            nanfuzz.fuzz(*RIGHT, "--junit", path, status=0, cases=50)
        texts = [reader.stdout.read(), (nanfuzz.folder / "real.xml").read_bytes()]
    assert link.is_symlink() and pipe.is_fifo()
    assert [ElementTree.fromstring(text).tag for text in texts] == ["testsuites"] * 2


def test_json_that_cannot_be_written(nanfuzz):
    with open(nanfuzz.folder / nanfuzz.write("read-only", "")) as stdout:
        command = [nanfuzz.program, "fuzz", *RIGHT, "--cases=50", "--json"]
        done = subprocess.run(command, cwd=nanfuzz.folder, stdout=stdout, stderr=subprocess.PIPE)
    assert done.returncode == 2 and b"cannot write the JSON" in done.stderr


def test_a_large_array_is_kept_whole_and_small(nanfuzz):
    x = np.random.default_rng(1).random((3, 100000), np.float32)
    x[1, 5], x[2, -1] = np.inf, 2
    np.save(nanfuzz.folder / "x.npy", x)
    target = (f"{DATA}/rows.c:two_faults", "--op=maxloc")
    (finding,) = nanfuzz("replay", *target, "x.npy", status=1)["findings"]
    case = nanfuzz.folder / finding["case"]
    assert case.with_name(json.loads(case.read_text())["values_file"]).read_bytes() == x.tobytes()
    assert nanfuzz("minimize", *target, case, status=1)["findings"][0]["shape"] == [1, 3001]
