"""The bundled libraries that run without a GPU, for real."""

import re
import subprocess

import pytest
from conftest import DATA, ROOT, kinds, of_kind

SMALL = ("--device", "cpu", "--max-bytes", "256K")


def test_numpy(nanfuzz):
    clean = [f"numpy/{name}" for name in ("max", "min", "argmax", "argmin", "nanargmax", "nanmax")]
    nanfuzz.fuzz(*clean, *SMALL, status=0, cases=300)
    strict = [f"numpy/{name}" for name in ("max", "min", "argmax", "argmin")]
    nanfuzz.fuzz(*strict, *SMALL, "--contract", "numpy", status=0, cases=600)
    # What its documents warn of.
    result = nanfuzz.fuzz("numpy/nanargmax", *SMALL, "--contract=numpy-nan", "--rows=1", status=1)
    assert result["findings"][0]["input"].endswith("[nan, -inf]")
    assert "FAIL" in nanfuzz.repro(result["findings"][0]).stdout


@pytest.mark.long
def test_pytorch(nanfuzz):
    result = nanfuzz.fuzz("torch/eager/max", *SMALL, "--contract", "numpy", status=0, cases=800)
    dtypes = ["f32", "f64", "f16", "bf16", "i8", "i16", "i32", "i64", "u8"]
    assert result["targets"][0]["covered"]["dtypes"] == dtypes
    case = nanfuzz.write(
        "case.json",
        {
            "op": "min",
            "dtype": "bf16",
            "shape": [2, 2],
            "axes": [0],
            "strides": [1, 3],
            "values": [1, "nan", 2, 3],
        },
    )
    (finding,) = nanfuzz("replay", "torch/eager/aminmax@cpu", case, "--contract=c-fmax", status=1)[
        "findings"
    ]
    assert "FAIL: nan-returned" in nanfuzz.repro(finding).stdout


@pytest.mark.long
def test_onnx_runtime(nanfuzz):
    numbers = nanfuzz.write("numbers.json", {"nan": "not-allowed", "ties": "last"})
    nanfuzz.fuzz(
        "onnxruntime/max",
        "onnxruntime/argmin-last",
        *SMALL,
        "--contract",
        numbers,
        status=0,
        cases=600,
    )
    result = nanfuzz.fuzz(
        "onnxruntime/argmin", *SMALL, "--contract", numbers, "--stop-on-first", status=1, cases=200
    )
    assert kinds(result) == {"wrong-tie"} and "FAIL" in nanfuzz.repro(result["findings"][0]).stdout


@pytest.mark.long
def test_jax(nanfuzz):
    pytest.importorskip("jax")
    result = nanfuzz(
        "conform", "jax/nanargmax@cpu", "--filter=specials/*/f32", "--level=quick", status=1
    )
    (finding,) = result["findings"]
    assert finding["input"].endswith("[nan, -inf]") and "FAIL" in nanfuzz.repro(finding).stdout


def test_no_argument_hides_a_function_of_a_repro(nanfuzz):
    signatures = " ".join(op["signature"] for op in nanfuzz("ops", status=0)["ops"])
    sources = "".join(path.read_text() for path in ROOT.glob("kernels/*/*.py"))
    assert not set(re.findall(r"def (\w+)", sources)) & set(re.findall(r"\w+", signatures))


@pytest.mark.parametrize(("name", "status"), [("host", 0), ("14", 1), ("19", 0)])
def test_clangs_wrapper_header(nanfuzz, name, status):
    if f"clang/{name}" not in [t["name"] for t in nanfuzz("targets", "clang", status=0)["targets"]]:
        pytest.skip(f"the headers of clang {name} are not installed")
    result = nanfuzz.fuzz(f"clang/{name}", status=status, cases=500)
    assert kinds(result) == ({"nan-dropped", "nan-returned", "zero-sign"} if status else set())
    assert all("FAIL" in nanfuzz.repro(finding).stdout for finding in result["findings"])


def test_the_arrayfire_adapter_on_a_mock(nanfuzz, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(nanfuzz.folder))
    mock = ["cc", "-shared", "-fPIC", DATA / "mock_arrayfire.c", "-o", "libaf.so.3"]
    subprocess.run(mock, cwd=nanfuzz.folder, check=True)
    nanfuzz.fuzz("arrayfire/cpu", *SMALL, "--dtype=f32", status=0, cases=200)
    assert "no cuda back end" in nanfuzz("fuzz", "arrayfire/cuda/min", status=3)["error"]
    subprocess.run([*mock, "-DFAULTY"], cwd=nanfuzz.folder, check=True)
    result = nanfuzz.fuzz("arrayfire/cpu/imin", *SMALL, "--dtype=f32", status=1, cases=200)
    assert "31" in nanfuzz.repro(of_kind(result, "index-out-of-range")).stdout


def test_a_missing_library_is_listed_with_the_way_to_get_it(nanfuzz):
    nanfuzz.write("hidden/cupy.py", "raise ModuleNotFoundError('No module named cupy')")
    env = {"PYTHONPATH": str(nanfuzz.folder / "hidden")}
    cupy, arrayfire = nanfuzz("targets", "cupy", "arrayfire", status=0, env=env)["targets"]
    assert "No module named cupy; to get it: pip install cupy" in cupy["reason"]
    assert "libaf.so.3 on LD_LIBRARY_PATH" in arrayfire["reason"]
    nanfuzz("fuzz", "cupy", status=3, env=env)


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("target", "kind"),
    [("cub/reduce/max", "wrong-value"), ("cupy/max", "wrong-value"), ("cupy/argmax", "wrong-tie")],
)
def test_gpu_libraries_differ_from_numpy(nanfuzz, target, kind):
    result = nanfuzz.fuzz(
        target, "--contract=numpy", "--dtype=f32", "--max-bytes=1K", status=1, cases=300
    )
    assert "FAIL" in nanfuzz.repro(of_kind(result, kind)).stdout
