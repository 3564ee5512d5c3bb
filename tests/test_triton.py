"""A user's Triton kernels through --call."""

import importlib.util
import os
import shutil

import pytest
from conftest import DATA, ROOT, kinds, of_kind

KERNELS = DATA / "triton_kernels.py"
pytestmark = [
    pytest.mark.bulk,
    pytest.mark.skipif(not importlib.util.find_spec("triton"), reason="there is no Triton"),
]


@pytest.fixture(scope="module", autouse=True)
def own_triton_cache(tmp_path_factory):
    os.environ["TRITON_CACHE_DIR"] = str(tmp_path_factory.mktemp("triton"))


def options(device, op, call, *more):
    return (f"{KERNELS}@{device}", f"--op={op}", f"--call={call}", "--max-bytes=8K", *more)


@pytest.fixture
def example(nanfuzz):
    shutil.copytree(ROOT / "examples" / "triton", nanfuzz.folder, dirs_exist_ok=True)
    return nanfuzz


def test_the_example_has_a_finding_with_its_line_and_a_clean_fix(example, device):
    result = example.fuzz(f"--device={device}", "--length=2:7", "--rows=1:2", status=1, cases=40)
    (finding,) = result["findings"]
    assert (finding["target"], finding["kind"]) == ("faulty", "nan-dropped")
    assert [target["judged"] > 0 for target in result["targets"]] == [True, True]
    if device == "cpu":
        assert finding["where"]["line"] == 13


@pytest.mark.long
def test_the_repro_runs_alone_and_shows_a_fix(example, device):
    result = example.fuzz("faulty", f"--device={device}", "--stop-on-first", status=1)
    shown = example.repro(result["findings"][0])
    assert shown.returncode == 1 and "FAIL: nan-dropped" in shown.stdout
    source = example.folder / "row_max.py"
    source.write_text(source.read_text() + "\nfaulty = fixed\n")
    assert example.repro(result["findings"][0]).returncode == 0


@pytest.mark.long
@pytest.mark.parametrize(
    "given",
    [
        ("softmax", "value[:] = softmax(x)", "--dtype=f32,bf16", "--length=1,5,48,200"),
        (
            "scattermax",
            "scatter[(triton.cdiv(n, 32),)](x, ids, value, n, True, num_warps=1)",
            "--dtype=i32",
            "--index-type=i32",
        ),
    ],
    ids=["wrapper", "atomic"],
)
def test_right_kernels_pass(nanfuzz, device, given):
    assert nanfuzz.fuzz(*options(device, *given), status=0, cases=200)["slices"] > 200


@pytest.mark.long
def test_warps_that_each_store_a_right_answer_do_not_race(nanfuzz):
    given = options("cpu", "argmax", "any_argmax[(rows,)](x, index, n)", "--length=64,128")
    rules = ("--races=all", "--contract", nanfuzz.write("c.json", {"nan": "not-allowed"}))
    assert nanfuzz.fuzz(*given, *rules, status=0, cases=200)["slices"] > 200


@pytest.mark.long
@pytest.mark.parametrize(
    "given",
    [
        ("relu", "value[:] = x; relu_in_place[(triton.cdiv(n, 32),)](value, n, 32)", "--length=24"),
        ("relu", "value[:] = x; relu_in_place[(triton.cdiv(n, 8),)](value, n, 8)", "--length=7"),
        ("max", "max_at_address[(rows,)](x.data_ptr(), value, 64)", "--length=64"),
        (
            "max",
            "most = torch.cuda.get_device_properties(x.device).max_threads_per_multi_processor\n"
            "max_at_address[(rows,)](x.data_ptr(), value, 64, num_warps=most // 1024)",
            "--length=64",
        ),
        ("max", "row_max[(rows,)](View(x), value, 64)", "--length=64"),
        ("max", "tuned_row_max[(rows,)](x, value)", "--length=64"),
    ],
    ids=["redundant-warps", "redundant-lanes", "address", "properties", "view", "own-tuner"],
)
def test_what_is_right_on_a_gpu_is_right_on_the_runner(nanfuzz, given):
    given = options("cpu", *given, "--dtype=i32", "--races=all")
    assert nanfuzz.fuzz(*given, status=0, cases=30)["slices"] >= 30


@pytest.mark.long
@pytest.mark.parametrize(("make", "status"), [("zeros", 0), ("empty", 1)])
def test_only_the_call_that_tunes_resets_to_zero(nanfuzz, make, status):
    call = f"value[:] = unsigned_max(x, torch.{make})"
    given = options("cpu", "max", call, "--dtype=u32", "--length=64", "--stop-on-first")
    assert len(nanfuzz.fuzz(*given, status=status, cases=40)["findings"]) == status


@pytest.mark.long
def test_the_runner_tries_each_configuration_and_follows_a_copy(nanfuzz):
    given = options("cpu", "max", "value[:] = tuned_max(x)", "--dtype=i32", "--length=64")
    finding = of_kind(nanfuzz.fuzz(*given, status=1, cases=100), "wrong-value")
    assert "tl.load" in finding["where"]["text"]
    assert nanfuzz.repro(finding).returncode == 1


@pytest.mark.long
@pytest.mark.parametrize(
    ("kind", "given"),
    [
        ("race", ("scattermax", "scatter[(triton.cdiv(n, 32),)](x, ids, value, n, False)")),
        ("write-outside", ("clamp", "clamp_unmasked[(triton.cdiv(n, 4),)](x, value, n, lo, hi)")),
    ],
)
def test_faults_beside_the_result(nanfuzz, kind, given):
    result = nanfuzz.fuzz(*options("cpu", *given, "--dtype=i32"), status=1, cases=100)
    assert kind in kinds(result)
    assert nanfuzz.repro(of_kind(result, kind)).returncode == 1


@pytest.mark.parametrize(
    ("call", "status", "cause"),
    [
        ("tuned[(rows,)](x, value", 2, "--call:1: "),
        *(
            pytest.param(*each, marks=pytest.mark.long)
            for each in [
                ("\ntunned[(rows,)](x, value, n)", 2, "NameError"),
                ("tuned[(rows,)](x, value)", 2, "'n'"),
                ("value = tuned_max(x)", 2, "value[:] = "),
                ("misspelt[(1,)](x, value)", 2, "lode"),
                ("torch.cuda.Stream(), value", 3, "torch.cuda.Stream"),
                ("torch.cuda.memory_stats(); torch.cuda.mem_get_info(), value", 3, "driver"),
            ]
        ),
    ],
)
def test_what_cannot_run_is_no_finding(nanfuzz, call, status, cause):
    done = nanfuzz.text("fuzz", *options("cpu", "max", call), "--cases=5")
    assert done.returncode == status and cause in done.stderr


SLOW_TO_TUNE = """
import time, torch, triton, triton.language as tl

@triton.jit
def copy(x, y, VARIANT: tl.constexpr):
    tl.store(y + tl.arange(0, 2), tl.load(x + tl.arange(0, 2)))

def tunes(x, seen=[]):
    y = torch.empty_like(x)
    while len(seen) < 10:
        seen.append(copy[(1,)](x, y, len(seen)))
        time.sleep(4)
    copy[(1,)](x, y, 0)
    return y
"""


@pytest.mark.gpu
def test_a_call_that_goes_on_compiling_is_no_hang(nanfuzz):
    nanfuzz.write("same.py", "def same(x):\n    return x\n")
    given = [nanfuzz.write("slow.py", SLOW_TO_TUNE) + ":tunes@cuda", "--reference=same.py:same"]
    nanfuzz.fuzz(*given, "--signature=x: f32[2] -> y: f32[2]", "--timeout=30", status=0, cases=3)
