"""OpenCL files, on the first device there is: PoCL in CI."""

import os
import shutil

import pytest
from conftest import DATA, ROOT, Nanfuzz, kinds, of_kind

EXAMPLE = ROOT / "examples" / "opencl"
KERNELS = DATA / "kernels.cl"
ROW_MAX = "row_max<<<rows, 0>>>(x, n, value)"
SMALL = ("--max-bytes=16K", "--cflags=-DITEMS=8")


@pytest.fixture(scope="module", autouse=True)
def opencl(prefix, tmp_path_factory, own_cache):
    os.environ["POCL_CACHE_DIR"] = str(tmp_path_factory.mktemp("pocl"))
    runner = Nanfuzz(prefix, tmp_path_factory.mktemp("probe"))
    done = runner.text("fuzz", KERNELS, "--op=max", "--call", ROW_MAX, "--device=opencl:999")
    assert done.returncode == 3
    if "there is no OpenCL device" in done.stderr:
        pytest.skip(done.stderr.strip())
    assert "opencl:0" in done.stderr


@pytest.fixture
def example(nanfuzz):
    nanfuzz.folder = nanfuzz.folder / "a folder"
    shutil.copytree(EXAMPLE, nanfuzz.folder)
    return nanfuzz


def test_the_example_gives_index_31_and_its_repro_runs_alone(example):
    finding = of_kind(example.fuzz(status=1, cases=60), "index-out-of-range")
    assert finding["device"].startswith("OpenCL ")
    assert example.case(finding)["shape"] == [1, 1]
    (example.folder / "argmin.cl").unlink()
    shown = example.repro(finding)
    assert shown.returncode == 1 and "31" in shown.stdout


@pytest.mark.bulk
def test_four_nans_give_index_31_and_the_fix_is_clean(example):
    case = {"op": "minloc", "dtype": "f32", "shape": [1, 4], "axes": [1], "fill": "nan"}
    shown = example.text("replay", "argmin", example.write("four.json", case))
    assert shown.returncode == 1 and "inf at 31" in shown.stdout
    assert not example.fuzz("--cflags=-DFIXED", status=0, cases=500)["findings"]


@pytest.mark.bulk
@pytest.mark.parametrize(
    ("options", "call"),
    [
        (
            ["--op=max", "--dtype=f64,i16"],
            """struct { int64_t n; int step; } s = {n, 3 * ITEMS};
            T *found = (T *)scratch + 1;
            parts<<<dim3(3, rows), ITEMS>>>(x, s, local(ITEMS * sizeof(T)), found);
            row_max<<<rows, 1>>>(found, 3, value);""",
        ),
        pytest.param(["--op=clamp"], "clamped<<<n, 1>>>(x, lo, hi, value)", marks=pytest.mark.long),
        (["--op=segmax", "--index-type=i32"], "segments<<<segments, 1>>>(x, offsets, value)"),
    ],
    ids=["two-passes", "elements", "offsets"],
)
def test_right_kernels_pass(nanfuzz, options, call):
    result = nanfuzz.fuzz(KERNELS, *SMALL, *options, "--call", call, status=0, cases=150)
    assert result["slices"] > 150


@pytest.mark.long
def test_a_change_to_an_included_file_shows(nanfuzz):
    shutil.copy(KERNELS, nanfuzz.folder)
    options = ("kernels.cl", *SMALL, "--op=max", "--call", "row_max<<<rows, 1>>>(x, n, value)")
    nanfuzz.write("larger.h", (DATA / "larger.h").read_text())
    nanfuzz.fuzz(*options, status=0, cases=50)
    nanfuzz.write("larger.h", "#define larger fmax\n")
    assert "nan-dropped" in kinds(nanfuzz.fuzz(*options, "--stop-on-first", status=1))


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        (["--call=row_max(x, n, value)"], 2, "launches no kernel"),
        (["--call", ROW_MAX, "--device=cuda"], 3, "needs --device opencl"),
        (["--call", ROW_MAX, "--sanitize"], 3, "OpenCL has no --sanitize"),
        ([], 2, "takes a --call"),
        *(
            pytest.param([f"--call={call}", *more], 2, cause, marks=pytest.mark.long)
            for call, cause, *more in [
                ("rowmax<<<rows, 1>>>(x, n, value)", "has no kernel rowmax; it has: "),
                ("row_max<<<rows, 1>>>(x, value)", "takes 3 arguments, and the call gives 2"),
                ("row_max<<<rows, 1>>>(x, value, n)", "argument 2 of row_max is `uint n`"),
                (ROW_MAX, "kernels.cl:", "--cflags=-Dbarrier=)"),
            ]
        ),
        pytest.param(
            ["--call=clamped<<<rows, 1>>>(x, 0, 1, value)", "--dtype=f64"],
            2,
            "points at 64-bit floats",
            marks=pytest.mark.bulk,
        ),
    ],
)
def test_a_wrong_call_is_no_finding(nanfuzz, options, status, cause):
    done = nanfuzz.text("fuzz", KERNELS, "--op=max", "--cases=20", *SMALL, *options)
    assert done.returncode == status and cause in done.stderr


def test_init_lists_the_kernels(nanfuzz):
    listed = nanfuzz("init", KERNELS, status=0)["kernels"]
    assert [k["name"] for k in listed] == [
        "parts",
        "row_max",
        "clamped",
        "segments",
        "max_of_three",
    ]
    project = (nanfuzz.folder / "nanfuzz.yaml").read_text()
    assert "local(TODO /* bytes */), " in project
    assert ">>>(a, b, c, n, out);" in project


def test_arguments_may_overlap(nanfuzz):
    call = "--call=max_of_three<<<1, 1>>>(x, x + 1, x + 2, n, value)"
    given = (KERNELS, "--op=max", call, "--rows=1", "--length=3:64", *SMALL)
    assert nanfuzz.fuzz(*given, status=0, cases=100)["slices"] >= 90
