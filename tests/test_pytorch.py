"""PyTorch's extensions and Triton's products. With no GPU, cuda:0 is the CPU runner."""

import importlib.util
import os
import shutil
import subprocess
import sys

import pytest
from conftest import DATA, ROOT, of_kind

FOLDER = DATA / "pytorch"
pytestmark = [
    pytest.mark.bulk,
    pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="there is no PyTorch"),
]


@pytest.fixture(scope="module", autouse=True)
def own_folders(tmp_path_factory):
    for name in ("TRITON_CACHE_DIR", "TORCH_EXTENSIONS_DIR"):
        os.environ[name] = str(tmp_path_factory.mktemp("built"))


def options(target, reference, signature="x: T[n] -> y: T[n]"):
    reference = f"--reference={FOLDER}/references.py:{reference}"
    return FOLDER / target, reference, f"--signature={signature}", "--jobs=1", "--max-bytes=32K"


def test_the_example_passes(prefix, tmp_path, device):
    shutil.copytree(ROOT / "examples/pytorch", tmp_path, dirs_exist_ok=True)
    env = {**os.environ, "PYTHONPATH": str(prefix / "lib/nanfuzz/python")}
    env |= {"CUDA_VISIBLE_DEVICES": ""} if device == "cpu" else {}
    command = [sys.executable, "-m", "pytest"]
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_the_pragma_of_a_loop_stays_out_of_the_host_half(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "harness/runner")
    from for_torch.halves import split

    source = tmp_path / "sum.cu"
    body = "#pragma unroll\nfor (int i = 1; i < 4; i++)\n#ifdef A\nx[0] += x[i]\n#endif\n;"
    source.write_text(f"#include <torch/extension.h>\n__global__ void sum(float *x) {{\n{body}}}\n")
    halves = split(source, 0)
    assert "#pragma unroll" in halves.device and "#pragma" not in halves.host
    assert "#ifdef A" in halves.host and "#endif" in halves.host


@pytest.mark.long
def test_a_right_kernel_passes_in_each_dtype(nanfuzz):
    given = options("inline.py:relu@cpu", "relu")
    result = nanfuzz.fuzz(*given, "--dtype=f32,f64,f16", status=0, cases=200)
    assert result["targets"][0]["device"] == "CPU runner" and result["slices"] > 200


@pytest.mark.long
@pytest.mark.parametrize(
    ("function", "reference", "kind", "code"),
    [
        ("relu_too_far", "relu", "crash", "y[i] = "),
        ("relu_too_short", "relu", "inaccurate", None),
        ("doubled_softplus", "doubled_softplus", "wrong-value", "// overflows"),
        ("racy_sum", "total", "race", "// races"),
        ("sum_reads_on", "total", "read-outside", "// reads on"),
    ],
)
def test_a_fault_has_its_line_in_the_python_file_and_a_repro(
    nanfuzz, function, reference, kind, code
):
    signature = f"x: T[n] in -200..200 -> y: T[{1 if reference == 'total' else 'n'}]"
    given = options(f"inline.py:{function}@cpu", reference, signature)
    finding = of_kind(nanfuzz.fuzz(*given, status=1, cases=30), kind)
    if code:
        assert finding["where"]["file"].endswith("inline.py") and code in finding["where"]["text"]
    assert nanfuzz.repro(finding).returncode == 1


@pytest.mark.long
@pytest.mark.parametrize(
    ("function", "status", "cause"),
    [("with_cublas", 3, "getCurrentCUDABlasHandle"), ("with_a_cpu_tensor", 1, "same device")],
)
def test_what_a_gpu_refuses_is_a_finding_and_a_gap_is_none(nanfuzz, function, status, cause):
    done = nanfuzz.text("fuzz", *options(f"inline.py:{function}@cpu", "relu"), "--cases=3")
    assert done.returncode == status and cause in done.stdout + done.stderr


@pytest.mark.long
def test_a_refused_launch_that_nothing_asks_about_is_an_error(nanfuzz, device):
    given = options(f"inline.py:tall_relu@{device}", "relu")
    nanfuzz.text("fuzz", *given, "--cases=1", timeout=600)  # PyTorch's own build takes minutes
    result = nanfuzz.fuzz(*given, "--max-bytes=32M", "--length=65536", status=1, cases=3)
    (finding,) = result["findings"]
    assert finding["kind"] == "error"
    assert device != "cpu" or "grid (1, 65536, 1)" in finding["got"]
    assert nanfuzz.repro(finding).returncode == 1


@pytest.mark.long
def test_the_stable_abi_and_a_changed_header(nanfuzz):
    shutil.copytree(FOLDER, nanfuzz.folder, dirs_exist_ok=True)
    given = options(nanfuzz.folder / "stable.py:relu@cpu", "relu")
    assert "compiling the extension own" in nanfuzz.text("fuzz", *given, "--cases=1").stderr
    again = nanfuzz.text("fuzz", *given, "--cases=50")
    assert again.returncode == 0 and "compiling" not in again.stderr
    header = nanfuzz.folder / "stable.cuh"
    header.write_text(header.read_text().replace("x[i] < 0 ? 0 : x[i]", "fmaxf(x[i], 0)"))
    finding = of_kind(nanfuzz.fuzz(*given, status=1, cases=50), "nan-dropped")
    assert finding["where"]["file"].endswith("stable.cuh")
    header.write_text("no C++")
    done = nanfuzz.text("fuzz", *given)
    assert done.returncode == 2 and "stable.cuh" in done.stderr


def product(function, rows, device):
    signature = f"a: T[{rows}, n], b: T[n, 32] -> c: T[{rows}, 32]"
    return *options(f"matmuls.py:{function}@{device}", "matmul", signature), "--length=8:120:16"


@pytest.mark.long
@pytest.mark.parametrize(("function", "rows"), [("right", 16), ("right", 64), ("with_tma", 64)])
def test_right_products_pass(nanfuzz, device, function, rows):
    given = (*product(function, rows, device), "--dtype=f16,f32", "--races=all")
    assert nanfuzz.fuzz(*given, status=0, cases=100)["slices"] > 10000


@pytest.mark.long
@pytest.mark.parametrize("rows", [16, 64])
def test_a_nan_is_followed_through_a_tensor_core(nanfuzz, rows):
    signature = f"a: T[{rows}, n], b: T[32, 32] -> c: T[{rows}, 32]"
    given = options("matmuls.py:multiplies_by_padding@cpu", "matmul", signature)
    result = nanfuzz.fuzz(*given, "--dtype=f16", "--length=8", status=1, cases=100)
    where = of_kind(result, "nan-returned")["where"]
    assert ("tl.load(b" if "does not let reach" in where["what"] else "tl.dot") in where["text"]
