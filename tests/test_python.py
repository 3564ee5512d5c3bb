"""Python functions and plug-ins as targets, and nanfuzz.check."""

import os
import subprocess
import sys

import pytest
from conftest import kinds

FUNCTIONS = """
import ctypes, sys
import numpy as np

def right(x, axis): return x.max(axis), x.argmax(axis)
def skips(x, axis): return np.fmax.reduce(x, axis)
def as_lists(x, axis): return x.max(axis, keepdims=True).tolist()
def forgets_the_axis(x, axis): return x.max(-1)
def sorts(x, axis):
    x.sort(axis)
    return x.max(axis)
def refuses(x, axis): raise NotImplementedError
def widens(x, axis): return np.abs(x.astype("f8")).max(axis)
def one_argument(x): return x.max()

def unruly(x, axis):
    print('{"not": "the JSON of nanfuzz"}', flush=True)
    if x.shape[axis] == 5: raise ValueError("no fives")
    if x.shape[axis] == 40: ctypes.string_at(0)
    return x.max(axis)
def exits(x, axis):
    if x.shape[axis] == 5: sys.exit(0)
    return x.max(axis)
"""
PLUGIN = """
import nanfuzz, numpy as np

@nanfuzz.target(op="max,min", dtype="f16,bf16,f8e4m3,f8e5m2",
                takes=["axis-sets", "strided", "reversed", "broadcast", "unaligned"])
def right(x, axis, op): return getattr(x.astype("f4"), op)(axis)

@nanfuzz.target(op="argmax", array="dlpack", takes="any-axis,strided",
                contract={"ties": "first"}, length_multiple=4)
def through_dlpack(x, axis):
    assert np.from_dlpack(x).shape[axis] % 4 == 0
    return np.from_dlpack(x).argmax(axis)

@nanfuzz.target(op="argmax", dtype="bf16", takes="any-axis,strided", version="2.5.1")
def last(x, axis): return x.shape[axis] - 1 - np.flip(x.astype("f4"), axis).argmax(axis)
"""
SMALL = ("--max-bytes", "16K")


@pytest.fixture
def mine(nanfuzz):
    return nanfuzz.write("my dir/mine.py", FUNCTIONS)


def test_a_function_gets_any_axis_and_strides(nanfuzz, mine):
    for op in ("max", "argmax", "maxloc"):
        (target,) = nanfuzz.fuzz(f"{mine}:right", "--op", op, *SMALL, status=0, cases=500)[
            "targets"
        ]
        assert target["covered"]["layouts"] == ["any-axis", "strided", "reversed", "broadcast"]
    nanfuzz.fuzz(f"{mine}:as_lists", "--op=max", *SMALL, status=0, cases=300)


def test_the_lowest_integers_true_magnitude_is_no_error(nanfuzz, mine):
    for dtype, lowest in (("i8", -(2**7)), ("i16", -(2**15)), ("i32", -(2**31))):
        case = {"op": "absmax", "dtype": dtype, "shape": [2, 2], "axes": [1]}
        case = nanfuzz.write("case.json", {**case, "values": [lowest, 0, -3, 2]})
        assert nanfuzz("replay", f"{mine}:widens", case, status=0)["slices"] == 1


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("skips", "nan-dropped"),
        ("forgets_the_axis", "error"),
        ("sorts", "input-changed"),
        ("exits", "crash"),
    ],
)
def test_a_repro_is_a_plain_script_that_follows_the_file(nanfuzz, mine, name, kind):
    result = nanfuzz.fuzz(
        f"{mine}:{name}",
        "--op=max",
        "--length=1:6",
        "--rows=1:4",
        "--stop-on-first",
        status=1,
        cases=40,
    )
    finding = result["findings"][0]
    assert finding["repro"].endswith("repro.py") and kind in finding["kinds"]
    assert "FAIL" in nanfuzz.repro(finding).stdout
    nanfuzz.write(mine, f"{FUNCTIONS}\ndef {name}(x, axis): return x.max(axis)")
    assert nanfuzz.repro(finding).stdout == "pass\n"
    (nanfuzz.folder / mine).unlink()
    assert nanfuzz.repro(finding).returncode == 1


@pytest.mark.long
def test_one_that_raises_segfaults_and_prints_breaks_nothing(nanfuzz, mine):
    result = nanfuzz.fuzz(
        f"{mine}:unruly", "--op=max", "--length=5:110:35", "--rows=1", status=1, cases=40
    )
    got = {f["kind"]: f["got"] for f in result["findings"]}
    assert got.keys() == {"error", "crash"} and result["cases"] == 40 and result["slices"] > 0
    assert "ValueError: no fives" in got["error"] and "in unruly" in got["error"]
    assert "Segmentation fault" in got["crash"]


@pytest.mark.parametrize(
    ("target", "op", "status", "text"),
    [
        ("skips", "argmax", 2, "must return indices"),
        ("skips", "maxloc", 2, "the pair"),
        ("absent", "max", 2, "it has no absent"),
        ("one_argument", "max", 2, "one_argument(x, axis)"),
        ("refuses", "max", 3, "no slice was judged"),
    ],
)
def test_a_mistake_is_no_finding(nanfuzz, mine, target, op, status, text):
    result = nanfuzz.fuzz(f"{mine}:{target}", "--op", op, status=status, cases=20)
    assert text in result["error"] and not result["findings"]


@pytest.mark.parametrize(
    ("source", "status", "text"),
    [
        ("def f(:", 2, "SyntaxError"),
        ("import no_such_library", 3, "no_such_library"),
        ("x = 1", 2, "FILE:FUNCTION"),
        ("import nanfuzz\nfor _ in 1, 2: nanfuzz.target(op='max')(max)", 2, "two of its targets"),
        ("import nanfuzz\nnanfuzz.target(op='median')", 2, "'median' is not one of"),
    ],
)
def test_a_file_that_does_not_load(nanfuzz, source, status, text):
    assert text in nanfuzz.fuzz(nanfuzz.write("bad.py", source), status=status)["error"]


def test_a_plugin(nanfuzz):
    result = nanfuzz.fuzz(nanfuzz.write("plugin.py", PLUGIN), *SMALL, status=1, cases=600)
    assert [t["judged"] > 0 for t in result["targets"]] == [True] * 3
    assert len(result["targets"][0]["covered"]["layouts"]) == 7
    assert {(f["target"], f["versions"]) for f in result["findings"]} == {
        ("plugin.py/last", "2.5.1")
    }
    assert kinds(result) == {"wrong-tie"} and "FAIL" in nanfuzz.repro(result["findings"][0]).stdout


def test_a_target_that_compiles_gets_many_values_for_a_shape(nanfuzz):
    source = """import nanfuzz
nanfuzz.target(op="max", compiles_per_shape=True)(lambda x, axis: x.max(axis))"""
    (target,) = nanfuzz.fuzz(nanfuzz.write("jit.py", source), *SMALL, status=0, cases=400)[
        "targets"
    ]
    assert target["reused"] > target["cases"] / 2


CHECKS = """
import nanfuzz, numpy as np, pytest
RUN = dict(op="max", cases=200, seed=1, max_bytes="16K")

def skips(x, axis): return np.fmax.reduce(x, axis)
def test_lambda(): assert nanfuzz.check(lambda x, axis: x.max(axis), **RUN)["slices"] > 0
def test_contract(): nanfuzz.check(skips, contract={"base": "c-fmax"}, **RUN)
def test_library_function(): nanfuzz.check(np.max, dtype="f16", **RUN)
def test_top_level(): nanfuzz.check(skips, **RUN)
def test_closure():
    floor = -3
    nanfuzz.check(lambda x, axis: x.max(axis, initial=floor), **RUN)
def test_nothing_judged():
    def refuses(x, axis): raise NotImplementedError
    with pytest.raises(nanfuzz.CannotTestError, match="no slice"): nanfuzz.check(refuses, **RUN)
"""


def run_pytest(nanfuzz, source, *options):
    env = {**os.environ, "PYTHONPATH": str(nanfuzz.prefix / "lib/nanfuzz/python")}
    command = [
        sys.executable,
        "-m",
        "pytest",
        "--override-ini=addopts=-q",
        nanfuzz.write("test_mine.py", source),
        *options,
    ]
    return subprocess.run(
        command, cwd=nanfuzz.folder, env=env, capture_output=True, text=True
    ).stdout


def test_check_fails_with_the_minimized_case(nanfuzz):
    printed = run_pytest(nanfuzz, CHECKS)
    assert "2 failed, 4 passed" in printed
    assert '"values": [0, "nan"]' in printed or '"values": ["nan", 0]' in printed
    assert "got       -3" in printed
    # A function that can be imported has a script; a closure has a command.
    repros = sorted(path.name for path in nanfuzz.folder.glob("nanfuzz-out/findings/*/repro.*"))
    assert repros == ["repro.py", "repro.sh"]
    script = next(nanfuzz.folder.glob("nanfuzz-out/findings/*/repro.py"))
    assert "FAIL" in subprocess.run([sys.executable, script], capture_output=True, text=True).stdout


WITH_A_CORPUS = """
import nanfuzz, numpy as np, os
def rare(x): return np.where(x == 0.375, 1, x) if os.path.exists("faulty") else x
def test_it():
    nanfuzz.check(rare, reference=np.copy, signature="x: f32[n] in %s -> y: f32[n]", cases=2, **%r)
"""


def test_check_replays_what_was_accepted(nanfuzz):
    nanfuzz.write("faulty", "")
    assert "1 failed" in run_pytest(nanfuzz, WITH_A_CORPUS % ("0.375..0.375", {}))
    nanfuzz("accept", "nanfuzz-out", "--cases-only", status=0)
    again = WITH_A_CORPUS % ("0..1", {"corpus": "corpus/check.py-rare", "out": "again"})
    assert "on a case of the corpus" in run_pytest(nanfuzz, again)
    (nanfuzz.folder / "faulty").unlink()
    assert "1 passed" in run_pytest(nanfuzz, again)


@pytest.mark.gpu
def test_check_after_the_test_process_has_used_cuda(nanfuzz):
    source = """
import nanfuzz, torch, pytest
def test_it():
    floor = float(torch.full([1], -3.0, device="cuda").item())
    def clamped(x, axis):
        assert x.is_cuda
        return x.amax(axis).clamp(min=floor)
    with pytest.raises(nanfuzz.FindingsError, match="got +-3"):
        nanfuzz.check(clamped, op="max", array="torch", device="cuda", cases=100, seed=1)
"""
    assert "1 passed" in run_pytest(nanfuzz, source)
