"""An output that a contract leaves open must be written, and be what some setting allows."""

import json

import pytest
from conftest import DATA, kinds, of_kind

FILE = DATA / "open_outputs.c"


@pytest.mark.parametrize(
    ("function", "op", "contract", "faults"),
    [
        ("softmax", "softmax", {}, {"unwritten": "unwritten-output", "garbage": "wrong-value"}),
        ("logsumexp", "logsumexp", {}, {"nan": "nan-returned", "zero": "wrong-value"}),
        ("segmax", "segmax", {}, {"unwritten": "unwritten-output"}),
        ("row_fmax", "max", {"base": "c-fmax"}, {"garbage": "value-not-in-slice"}),
        ("sort", "sort", {"nan_order": "unspecified"}, {"garbage": "wrong-order"}),
    ],
)
def test_it_is_checked_all_the_same(nanfuzz, monkeypatch, function, op, contract, faults):
    rules = nanfuzz.write("c.json", {"base": "numpy"} | contract)
    run = (f"{FILE}:{function}", "--op", op, "--outputs=value", "--contract", rules)
    for which, kind in faults.items():
        monkeypatch.setenv("WHICH", which)
        result = nanfuzz.fuzz(*run, "--max-bytes=1K", "--out", which, status=1, cases=400)
        assert nanfuzz.repro(finding := of_kind(result, kind)).returncode == 1
        monkeypatch.setenv("WHICH", "")
        assert nanfuzz.repro(finding).returncode == 0
    monkeypatch.setenv("WHICH", "guarded")
    result = nanfuzz.fuzz(*run, "--max-bytes=1K", status=0, cases=400)
    rule = {"segmax": "no rule for empty", "max": "signalling_nan"}.get(op, "")
    assert rule in json.dumps(result["targets"])


@pytest.mark.parametrize(("which", "status"), [("", 0), ("negative", 1), ("short", 1)])
def test_a_long_row_must_still_add_up_to_one(nanfuzz, which, status):
    case = {"op": "softmax", "dtype": "f32", "shape": [1, 1 << 21], "fill": 0}
    run = ("replay", f"{FILE}:softmax", nanfuzz.write("c.json", case))
    nanfuzz(*run, status=status, env={"WHICH": which})


@pytest.mark.parametrize(
    ("which", "kind"), [("", "wrong-value"), ("unwritten", "unwritten-output")]
)
def test_a_result_that_equals_the_poison_was_written(nanfuzz, which, kind):
    case = {"op": "max", "dtype": "f8e4m3", "shape": [1, 2], "axes": [1], "fill": 1}
    run = ("replay", f"{FILE}:bytes", nanfuzz.write("c.json", case))
    assert kinds(nanfuzz(*run, status=1, env={"WHICH": which})) == {kind}


def test_scratch_has_guards(nanfuzz, monkeypatch):
    call = "--call=past_scratch(x, n, value, (char *)scratch + scratch_bytes)"
    run = (FILE, call, "--op=max", "--rows=1", "--max-bytes=1K")
    nanfuzz.fuzz(*run, status=0, cases=50)
    monkeypatch.setenv("WHICH", "outside")
    finding = of_kind(nanfuzz.fuzz(*run, status=1, cases=50), "write-outside")
    assert nanfuzz.repro(finding).returncode == 1


def test_a_call_that_the_reference_declines_is_not_the_targets_doing(nanfuzz):
    nanfuzz.write(
        "f.py", "def same(x, axis): return x\ndef declines(x, axis): raise NotImplementedError"
    )
    result = nanfuzz.fuzz("f.py:same", "--op=map", "--reference=f.py:declines", status=3, cases=5)
    assert "declined by the reference" in json.dumps(result["targets"])
