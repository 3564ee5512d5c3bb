"""Kernels with a signature and a reference of the user's own, through each command."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from conftest import DATA, kinds

NORM = (
    "kernels.c:add_rms_norm",
    "--reference=references.py:add_rms_norm",
    "--signature=x: T[rows, n], residual: T[rows, n], w: T[n], eps: f32 = 1e-5"
    " -> residual, y: T[rows, n]",
    "--max-bytes=16K",
)
SCALE = (
    "kernels.c:scale_rows",
    "--signature=x: f32[rows, n] strided, factor: f32 in -2..2 -> y: f32[rows, n]",
    "--max-bytes=4K",
)
WEIGHTED = (
    "--signature=x: f32[rows, n], w: f32[n] -> sums: f32[rows]",
    "--reference=references.py:weighted_sum",
    "--length=1:32",
    "--rows=1:3",
)


@pytest.fixture(autouse=True)
def files(nanfuzz):
    shutil.copytree(DATA / "signatures", nanfuzz.folder, dirs_exist_ok=True)


@pytest.fixture
def fault(monkeypatch):
    monkeypatch.setenv("FAULT", "1")
    return lambda: monkeypatch.delenv("FAULT")


def first_finding(nanfuzz, *run, cases=300):
    (finding,) = nanfuzz.fuzz(*run, "--stop-on-first", status=1, cases=cases)["findings"]
    return finding


@pytest.mark.parametrize("engine", ["libfuzzer", "afl"])
def test_a_finding_is_minimal_in_every_size_and_tensor(nanfuzz, fault, engine):
    finding = first_finding(nanfuzz, *NORM, f"--engine={engine}")
    assert (finding["output"], finding["needs"], finding["shape"]) == ("residual", [], [1, 6])
    case = nanfuzz.case(finding)
    assert case["format"] == 2 and case["signature"].endswith("-> residual, y: T[rows, n]")
    assert nanfuzz.repro(finding).returncode == 1
    assert (nanfuzz.folder / "nanfuzz-out/report.html").read_text().count(", of shape ") == 3
    fault()
    assert nanfuzz.repro(finding).stdout == "pass\n"
    nanfuzz("replay", *NORM[:2], finding["case"], status=0)  # the case holds the signature
    nanfuzz.fuzz(*NORM, f"--engine={engine}", status=0, cases=300)


@pytest.mark.bulk
@pytest.mark.long
def test_the_suite_and_known_findings(nanfuzz, fault):
    nanfuzz("conform", *NORM, "--level=quick", status=1)
    nanfuzz.fuzz(*NORM, status=1, cases=300)
    nanfuzz("accept", "nanfuzz-out", status=0)
    for seed in (2, 3):
        result = nanfuzz.fuzz(*NORM, "--known=corpus/known.json", status=0, cases=200, seed=seed)
        assert result["findings"]
    fault()
    nanfuzz("conform", *NORM, "--level=quick", "--out=fixed", status=0)


def test_diff_needs_no_reference(nanfuzz):
    pair = ("fixed/rmsnorm-eps-outside@cpu", "faults/rmsnorm-eps-outside@cpu", "--max-bytes=4K")
    (finding,) = nanfuzz("diff", *pair, "--cases=100", "--stop-on-first", status=1)["findings"]
    assert (finding["kind"], finding["reference"]) == ("differs", "the first")
    own = ("references.py:add_rms_norm", NORM[0], *NORM[2:], "--cases=100", "--seed=1")
    nanfuzz("diff", *own, status=0)
    assert kinds(nanfuzz("diff", *own, "--stop-on-first", status=1, env={"FAULT": "1"})) == {
        "differs"
    }


def test_a_strided_tensor_gets_other_layouts(nanfuzz, fault):
    run = (*SCALE, "--reference=references.py:scale_rows")
    finding = first_finding(nanfuzz, *run)
    assert "layout" in json.dumps(nanfuzz.case(finding)) and nanfuzz.repro(finding).returncode == 1
    fault()
    nanfuzz.fuzz(*run, status=0, cases=200)


@pytest.mark.parametrize(
    "run",
    [
        "kernels.c:may_find_inf --op=fold --value-type=i32 --reference=kernels.c:found_inf",
        "kernels.c:may_truncate --op=map --value-type=i8 --reference=kernels.c:rounds",
    ],
)
def test_an_integer_is_exact_but_at_a_half(nanfuzz, fault, run):
    assert first_finding(nanfuzz, *run.split(), "--max-bytes=4K")["kind"] == "wrong-value"
    fault()
    nanfuzz.fuzz(*run.split(), "--max-bytes=4K", status=0, cases=1000)


def test_a_plain_sum_passes_against_f64_and_rtol_overrides(nanfuzz):
    run = ("kernels.c:sum", "--op=fold", "--reference=references.py:total")
    nanfuzz.fuzz(*run, "--max-bytes=64K", status=0, cases=500)
    case = {"op": "fold", "dtype": "f32", "shape": [1, 5001], "axes": [1], "fill": 6.83792}
    nanfuzz("replay", *run, nanfuzz.write("long.json", case), status=0)
    assert kinds(nanfuzz("replay", *run, "long.json", "--rtol=1e-6", status=1)) == {"inaccurate"}


@pytest.mark.parametrize(
    ("reference", "status", "cause"),
    [
        ("raises", 3, "ValueError: my own mistake"),
        ("two_results", 2, "it returned 2 results, where the signature has: y"),
        ("wrong_shape", 2, "for y it returned shape"),
        ("add_rms_norm", 2, "nanfuzz calls add_rms_norm(x, factor)"),
        ("declines", 3, "nearly all of its outputs went unjudged"),
    ],
)
def test_a_bad_reference_is_no_finding(nanfuzz, reference, status, cause):
    run = (*SCALE, f"--reference=references.py:{reference}")
    result = nanfuzz.fuzz(*run, status=status, cases=100)
    assert cause in result["error"] and not result["findings"]


@pytest.mark.parametrize(
    ("signature", "cause", "place"),
    [
        ("x: T[rows n] -> y: T[n]", "expected `,` or `]`", "n] -> y"),
        ("x: float[n] -> y: T[n]", "expected a type", "float"),
        ("x: T[n] -> y: T[m]", "nothing determines `m`", "m]"),
        ("x: T[n] -> y", "no input tensor has this name", ""),
        ("x: T[n] in 3..1 -> x", "this range is empty", "3..1"),
        ("x: T[" + "n, " * 9 + "] -> x", "at most 8 dims", "n, ]"),
        (", ".join(f"x{i}: T[n]" for i in range(17)) + " -> x0", "at most 16 input", "x16"),
        ("x: T[" + "(" * 99 + "n] -> x", "nests at most 16", "((("),
    ],
    ids=range(8),
)
def test_a_bad_signature_is_pointed_at(nanfuzz, signature, cause, place):
    error = nanfuzz.fuzz(SCALE[0], f"--signature={signature}", status=2)["error"]
    *_, text, caret = error.splitlines()
    assert cause in error and text[caret.index("^") :].startswith(place)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_an_archive_replays(nanfuzz, fault, save):
    x = np.random.default_rng(1).normal(size=(9, 40)).astype("f4")
    save(nanfuzz.folder / "dump.npz", x=x, residual=np.asfortranarray(x), w=np.ones(40), y=x)
    assert nanfuzz("minimize", *NORM, "dump.npz", status=1)["findings"][0]["shape"] == [1, 6]
    fault()
    assert nanfuzz("replay", *NORM, "dump.npz", status=0)["slices"] == 2 * x.size
    save(nanfuzz.folder / "segments.npz", x=x[0], offsets=np.array([0, 0, 40], "i4"))
    assert (
        nanfuzz("replay", "fixed/segsum-skips-empty@cpu", "segments.npz", status=0)["slices"] == 2
    )
    nanfuzz("replay", "faults/segment-skips-empty@cpu", "segments.npz", status=1)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"w": None}, "no array named w"),
        ({"w": np.ones(3, "f4")}, "w has the shape [3], and the other arrays make it [4]"),
        ({"w": np.ones((1, 4), "f4")}, "w has 2 dims"),
        ({"w": np.full(4, 0.1)}, "w is f64, with values that f32 cannot hold"),
        ({"eps": np.ones(2)}, "eps is to be one number"),
        ({"x": np.ones((99, 999), "f4")}, "--max-bytes"),
        ({}, "cut short"),
    ],
    ids=range(7),
)
def test_a_bad_archive_is_named(nanfuzz, arrays, cause):
    path, x = nanfuzz.folder / "bad.npz", np.ones((2, 4), "f4")
    given = {"x": x, "residual": x, "w": x[0]} | arrays
    np.savez(path, **{name: array for name, array in given.items() if array is not None})
    path.write_bytes(path.read_bytes()[: None if arrays else 100])
    error = nanfuzz("replay", *NORM, "bad.npz", status=2)["error"]
    assert error.startswith("bad.npz: ") and cause in error


@pytest.mark.long
def test_opencl(nanfuzz):
    run = ("weighted.cl", "--call=weighted_sum<<<rows, 1>>>(x, w, n, sums)", *WEIGHTED)
    done = nanfuzz.text("fuzz", *run, "--cflags=-DLONGEST=32", "--cases=100", "--seed=1")
    if "there is no OpenCL device" in done.stderr:
        pytest.skip(done.stderr.strip())
    assert done.returncode == 0, done.stderr
    finding = first_finding(nanfuzz, *run, "--cflags=-DLONGEST=4")
    assert finding["shape"] == [1, 5] and nanfuzz.repro(finding).returncode == 1


@pytest.mark.long
def test_triton_from_init(nanfuzz, device, monkeypatch):
    pytest.importorskip("triton")
    monkeypatch.setenv("TRITON_CACHE_DIR", str(nanfuzz.folder / "triton"))
    nanfuzz("init", "weighted.py", status=0)
    text = (nanfuzz.folder / "nanfuzz.yaml").read_text()
    for todo, filled in [
        ("x_ptr: TODO[TODO]", "x_ptr: f32[rows, n]"),
        ("w_ptr: TODO[TODO]", "w_ptr: f32[n]"),
        ("sums_ptr: TODO[TODO],\n      padding: TODO", ""),
        ("-> TODO", "-> sums_ptr: f32[rows]"),
        ("reference: TODO", "reference: references.py:weighted_sum"),
        ("(TODO,)", "(rows,)"),
        ("=padding, BLOCK=TODO", "=float('-inf')"),
    ]:
        assert todo in text
        text = text.replace(todo, filled)
    nanfuzz.write("nanfuzz.yaml", text)
    finding = first_finding(nanfuzz, f"--device={device}", *WEIGHTED[2:], cases=40)
    assert (finding["kind"], finding["needs"]) == ("nan-returned", [])
    assert device != "cpu" or "made a NaN" in finding["where"]["what"]
    assert nanfuzz.repro(finding).returncode == 1


@pytest.mark.parametrize(
    ("dims", "grows"), [("4, 8", [False, False]), ("m, 8", [True, False]), ("m, n", [True, True])]
)
def test_only_a_named_size_is_left_untested(nanfuzz, dims, grows):
    same = nanfuzz.write("same.py", "def f(x): return x") + ":f"
    run = (same, "--reference", same, f"--signature=x: f32[{dims}] -> y: f32[{dims}]")
    untested = nanfuzz.fuzz(*run, status=0, cases=5)["targets"][0]["untested"]
    assert [untested[key] is not None for key in ("lengths_over", "rows_over")] == grows


@pytest.mark.parametrize(("dims", "status"), [("m, 8", 0), ("m", 3)])
def test_a_run_of_single_elements_alone_has_tested_nothing(nanfuzz, dims, status):
    source = "def f(x):\n    if len(x) > 1: raise NotImplementedError\n    return x"
    run = (nanfuzz.write("one.py", source) + ":f", "--reference=same.py:f")
    nanfuzz.write("same.py", "def f(x): return x")
    nanfuzz.fuzz(*run, f"--signature=x: f32[{dims}] -> y: f32[{dims}]", status=status, cases=90)


def test_init_knows_a_triton_pointer_by_its_use(nanfuzz):
    source = "@triton.jit\ndef k(M, O, D):\n    tl.store(\n  O, tl.load((M + D)))\n"
    nanfuzz("init", nanfuzz.write("k.py", source + "@other\ndef f(D): tl.load(D)"), status=0)
    text = (nanfuzz.folder / "nanfuzz.yaml").read_text()
    assert "M: TODO[TODO]" in text and "O: TODO[TODO]" in text and "shapes: D." in text


def test_init_guesses_no_op_for_two_integer_outputs(nanfuzz):
    source = "__global__ void row_max(const float *x, int *at, int *ties, int n, float scale) {}"
    nanfuzz("init", nanfuzz.write("k.cu", source), status=0)
    text = " ".join((nanfuzz.folder / "nanfuzz.yaml").read_text().split())
    assert "x: f32[TODO], scale: f32 = TODO -> at: i32[TODO], ties: i32[TODO]" in text
    assert "(x, at, ties, n, scale)" in text and " op:" not in text


CHECK = """
import nanfuzz, torch, layers
try:
    nanfuzz.check(layers.fused_rms_norm, reference=layers.rms_norm, backward=True, device="{}",
                  example=(torch.ones(2, 8), torch.ones(8), 1e-5), cases=150, seed=1,
                  max_bytes="8K")
except nanfuzz.FindingsError as error:
    finding = error.result["findings"][0]
    print(finding["output"], finding["shape"][0], *finding["needs"])
"""


@pytest.mark.long
@pytest.mark.parametrize("is_faulty", [True, False])
def test_an_example_stands_for_the_signature_of_a_backward_pass(nanfuzz, device, is_faulty):
    setting = [f"PYTHONPATH={nanfuzz.prefix}/lib/nanfuzz/python", *["FAULT=1"] * is_faulty]
    command = ["env", *setting, sys.executable, "-c", CHECK.format(device)]
    done = subprocess.run(command, cwd=nanfuzz.folder, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "grad_weight 4 shape\n" * is_faulty), done.stderr


@pytest.mark.bulk
@pytest.mark.long
def test_modules_as_kernelbench_writes_them(nanfuzz, fault):
    run = ("layers.py:ModelNew@cpu", "--reference=layers.py:Model", "--max-bytes=4K")
    finding = first_finding(nanfuzz, *run, cases=100)
    assert (finding["kind"], finding["needs"]) == ("nan-dropped", ["nan"])
    assert nanfuzz.repro(finding).returncode == 1
    fault()
    nanfuzz.fuzz(*run, status=0, cases=200)


def test_an_unwritten_output_is_that_where_an_infinity_is_due(nanfuzz):
    nanfuzz.write("idle.c", "void f(const float *x, long n, float *y) {}")
    nanfuzz.write("infinite.py", "def f(x):\n    return x * 0 + float('inf')\n")
    given = ["idle.c:f", "--signature=x: f32[n] finite -> y: f32[n]", "--reference=infinite.py:f"]
    assert first_finding(nanfuzz, *given, cases=5)["kinds"] == ["unwritten-output"]


def test_no_dims_is_no_dims_and_none_is_unwritten_in_the_repro_too(nanfuzz):
    nanfuzz.write("f.py", "def f(x, b):\n    assert b.shape == ()\n    return x + b, None\n")
    nanfuzz.write("ref.py", "def f(x, b):\n    return x + b, x\n")
    given = ["f.py:f", "--signature=x: f32[n], b: f32[] -> y: f32[n], z: f32[n]"]
    finding = first_finding(nanfuzz, *given, "--reference=ref.py:f", cases=5)
    assert (finding["kind"], finding["output"]) == ("unwritten-output", "z")
    assert "FAIL: unwritten-output" in nanfuzz.repro(finding).stdout


@pytest.mark.parametrize(
    "size", ["d", *(pytest.param(n, marks=pytest.mark.long) for n in ("rows", "n"))]
)
def test_the_runner_tries_a_grid_that_is_too_tall(nanfuzz, size):
    source = "__global__ void one(float *y) { if (!blockIdx.y) *y = 1; }"
    nanfuzz.write("one.c", "void f(float *y) { *y = 1; }")
    given = [nanfuzz.write("one.cu", source) + "@cpu", "--reference=one.c:f", "--stop-on-first"]
    given += ["--signature=a: f32[rows], b: f32[d], x: f32[n] -> y: f32"]
    call = f"--call=one<<<dim3(1, ({size} + 15) / 16), 1>>>(y)"
    finding = first_finding(nanfuzz, *given, call, cases=90)
    assert "CUDA error" in finding["got"] and f"{size} 1048561" in finding["input"]


PLANE_NORM = """
void norm(const float *x, float *y, int h, int w) {
  float sum = 0;
  for (int i = 0; i < h * w; i++) sum += x[i] * x[i];
  for (int i = 0; i < h * w; i++) y[i] = %s * x[i] / (sum / (h * w));
}
"""


@pytest.mark.parametrize(("scale", "status"), [("1", 0), ("1.1f", 1)])
def test_a_sum_over_several_dims_has_all_their_terms(nanfuzz, scale, status):
    signature = "x: f32[h, w] -> y: f32[h, w]"
    nanfuzz.write("ref.py", "def norm(x):\n    return x / (x * x).mean()\n")
    sizes = [
        {"name": "h", "value": 200},
        {"name": "w", "value": 200},
        {"name": "x", "fill": "0x1.2ap-4"},
    ]
    case = {"format": 2, "op": "kernel", "signature": signature, "dtype": "f32", "arguments": sizes}
    given = [nanfuzz.write("norm.c", PLANE_NORM % scale) + ":norm", nanfuzz.write("c.json", case)]
    assert nanfuzz("replay", *given, "--reference=ref.py:norm", status=status)["slices"] == 40000


def test_a_small_error_is_not_said_to_need_another_shape(nanfuzz):
    nanfuzz.write("f.py", "def f(x):\n    return x * 1.0002\ndef same(x):\n    return x\n")
    given = [
        "f.py:f",
        "--reference=f.py:same",
        "--signature=x: f32[n] finite -> y: f32[n]; example n = 16384",
    ]
    assert first_finding(nanfuzz, *given, cases=20)["needs"] == []
