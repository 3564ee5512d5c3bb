"""Matrix instructions, tensor copies and fused multiply-adds give a GPU's results."""

import json

import pytest
import tensor_cores
from conftest import DATA

pytestmark = pytest.mark.bulk


def answers(compiler, folder):
    forms = tensor_cores.all_forms()
    program = tensor_cores.build(forms, compiler, folder)
    return tensor_cores.answers_of(tensor_cores.run(forms, program))


def test_the_recorded_answers(prefix, device, tmp_path):
    compiler = "nvcc" if device == "cuda" else prefix / "lib/nanfuzz/runner/build"
    recorded = json.loads((DATA / "tensor_cores.json").read_text())["answers"]
    assert answers([compiler], tmp_path) == recorded


@pytest.mark.long
def test_tf32_is_judged_as_tf32_and_a_kernel_is_compiled_when_it_is_launched(
    nanfuzz, device, monkeypatch
):
    monkeypatch.setenv("NANFUZZ_CACHE", str(nanfuzz.folder / "cache"))
    signature = "a: f32[16, n] in -4..4, b: f32[n, 16] in -4..4 -> c: f32[16, 16]"
    reference = nanfuzz.write("reference.py", "def f(a, b):\n    return a @ b\n")
    given = [f"{DATA}/wmma.cu@{device}", "--call=multiply(a, b, n, c)", f"--signature={signature}"]
    given += [f"--reference={reference}:f", "--cflags=-DLOSES_A_STEP=9", "--max-bytes=64K"]
    nanfuzz.fuzz(*given, "--length=16,24", status=0, cases=100)
    compiled = nanfuzz.folder.glob("cache/kernels-1/*")
    assert device == "cuda" or len(list(compiled)) == 2
    (finding,) = nanfuzz.fuzz(*given, "--length=72", "--stop-on-first", status=1)["findings"]
    assert "nothing read a[" in finding["where"]["what"]
    assert "FAIL" in nanfuzz.repro(finding).stdout
