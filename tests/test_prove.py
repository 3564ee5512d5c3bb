"""`nanfuzz prove`: what it proves, what it refutes, and what it leaves unknown."""

import json
import shutil
import xml.etree.ElementTree as ET

import pytest
from conftest import DATA, ROOT, kinds

PLUGIN = DATA / "proofs/plugin.cu"
STYLES = ["shuffles", "shared_tree", "vector_loads", "packed_keys", "two_launches", "nan_flag"]
STYLES += ["two_passes", "stops_at_nan", "warp_scan"]
SUMMARIES_ALONE = {"NANFUZZ_PROOF_METHOD": "summaries"}


def prove(nanfuzz, name, *args, status, env=None):
    result = nanfuzz("prove", f"{PLUGIN}/{name}", "--jobs=1", *args, status=status, env=env)
    (proof,) = result["proofs"]
    return result, proof


@pytest.mark.parametrize("style", STYLES)
def test_each_style_is_proved(nanfuzz, style):
    result, proof = prove(nanfuzz, style, "--length=1:70", status=0)
    assert (proof["proved"], proof["failed"], proof["unknown"]) == ([[1, 70]], [], [])
    assert proof["rows"] == [[1, 1], [3, 3]] and not result["findings"]


def test_it_says_what_it_proved(nanfuzz):
    done = nanfuzz.text("prove", f"{PLUGIN}/vector_loads", "--rows=1")
    assert done.returncode == 0
    for words in ("at lengths 1:1024", "max and f32", "contract numpy", "1 contiguous row"):
        assert words in done.stdout
    assert "<<<1, 4>>>" in done.stdout and "not of what ptxas makes" in done.stdout


@pytest.mark.parametrize(
    ("fault", "first"),
    [
        ("magic_value", 1),
        ("last_bit", 78),
        ("three_places", 91),
        ("one_merge", 9),
        ("read_outside", 1),
    ],
)
def test_a_fault_that_few_inputs_show_is_refuted_where_it_starts(nanfuzz, fault, first):
    result, proof = prove(nanfuzz, fault, "--length=1:95", "--rows=1", status=1)
    assert proof["failed"] == [[first, 95]] and proof["proved"] == [[1, first - 1]] * (first > 1)
    finding = result["findings"][0]
    assert finding["minimized"] and finding["shape"] == [1, first]
    assert finding["where"]["file"].endswith(("plugin.cu", "styles.cuh"))
    assert nanfuzz("replay", f"{PLUGIN}/{fault}@cpu", finding["case"], status=1)["findings"]


def test_no_lemma_of_a_shorter_length_covers_a_broken_merge(nanfuzz):
    done = nanfuzz.text(
        "prove", f"{PLUGIN}/one_merge", "--length=1:40", "--jobs=1", "--json", env=SUMMARIES_ALONE
    )
    assert done.returncode in (1, 3)
    assert json.loads(done.stdout)["proofs"][0]["proved"] == [[1, 8]]


@pytest.mark.bulk
@pytest.mark.parametrize("name", ["torch-nan", "clang-min", "arrayfire-index"])
def test_a_historic_bug_is_refuted_and_its_fix_is_proved(nanfuzz, name):
    result = nanfuzz("prove", f"faults/{name}", "--length=1:40", status=1)
    assert result["findings"][0]["where"]["line"] > 0
    fixed = nanfuzz("prove", f"fixed/{name}", "--length=1:40", status=0)["proofs"]
    assert len(fixed) == len(result["proofs"])
    assert all(proof["proved"] and not proof["unknown"] for proof in fixed)


@pytest.mark.bulk
@pytest.mark.parametrize(
    ("target", "op", "dtype"),
    [
        ("propagate", "maxloc", "bf16"),
        ("skip", "min", "f64"),
        ("integers", "argmin", "i32"),
        ("absmax", "absmax", "f16"),
        ("segment", "segmax", "f32"),
        ("pool", "maxpool", "f32"),
        ("elementwise", "clamp", "f32"),
        ("order", "sort", "f32"),
    ],
)
def test_each_family(nanfuzz, target, op, dtype):
    given = [f"builtin/{target}", f"--op={op}", f"--dtype={dtype}", "--length=3:4"]
    proof = nanfuzz("prove", *given, "--jobs=1", status=0)["proofs"][0]
    assert proof["proved"] == [[3, 4]] and proof["launch"]["length"] == 4


@pytest.mark.bulk
@pytest.mark.parametrize("name", ["assumes-contiguous", "strided-zero"])
def test_a_fault_that_needs_strides_is_refuted(nanfuzz, name):
    result = nanfuzz("prove", f"faults/{name}", "--length=9", "--jobs=1", status=1)
    assert result["proofs"][0]["failed"] == [[9, 9]]
    assert nanfuzz("replay", f"faults/{name}@cpu", result["findings"][0]["case"], status=1)


def test_a_leak_is_no_proof_but_a_workspace_is(nanfuzz):
    assert kinds(prove(nanfuzz, "leaks", "--length=3", status=1)[0]) == {"leak"}
    assert prove(nanfuzz, "keeps_a_workspace", "--length=3", status=0)[1]["proved"] == [[3, 3]]


POOL = """
__global__ void pool(const float *x, float *value, int h, int w, int wh, int ww, int sh, int sw,
                     int ph, int pw) {
  const float *plane = x + blockIdx.x * h * w;
  float best = -INFINITY;
  for (int i = 0; i < wh * ww; i++) {
    const int down = blockIdx.y * sh - ph + i / ww, along = blockIdx.z * sw - pw + i %% ww;
    if (down >= 0 && down < h && along >= 0 && along < w && !(%s)) {
      const float next = plane[down * w + along];
      best = next > best || next != next ? next : best;
    }
  }
  value[(blockIdx.x * gridDim.y + blockIdx.y) * gridDim.z + blockIdx.z] = best;
}
"""
POOL_CALL = ["--op=maxpool", "--jobs=1", "--call"]
POOL_CALL += [
    "pool<<<dim3(rows, out_height, out_width), 1>>>(x, value, height, width, window_h, window_w, "
    "stride_h, stride_w, pad_h, pad_w)"
]


def test_a_pool_is_proved_on_tall_planes_and_at_a_case(nanfuzz):
    nanfuzz.write("pool.cu", POOL % "(h > w && down == 2) || (ww == 7 && i == 6)")
    found = nanfuzz("prove", "pool.cu", *POOL_CALL, "--length=6", status=1)["findings"][0]
    assert found["shape"][-2] > found["shape"][-1]
    wide = {"op": "maxpool", "dtype": "f32", "shape": [1, 1, 9], "axes": [1, 2], "values": [0] * 9}
    wide |= {"window_h": 1, "stride_h": 1, "stride_w": 1, "pad_h": 0, "pad_w": 0}
    for window, status in ((6, 0), (7, 1)):
        wide["window_w"] = window
        result = nanfuzz(
            "prove", "pool.cu", *POOL_CALL, "--at", nanfuzz.write("wide.json", wide), status=status
        )
        (proof,) = result["proofs"]
        assert (proof["case"], proof["failed" if status else "proved"]) == ("wide.json", [[9, 9]])


def test_a_case_gives_its_own_offsets_and_strides(nanfuzz):
    for name in ("strided-zero", "segment-empty-takes-next"):
        at = ("--at", ROOT / "corpus/faults" / name)
        assert nanfuzz("prove", f"faults/{name}", *at, status=1)["proofs"][0]["failed"]
        assert nanfuzz("prove", f"fixed/{name}", *at, status=0)["proofs"][0]["proved"]
    assert "no case is of an op" in nanfuzz("prove", "builtin/pool", *at, status=3)["error"]


def test_a_projects_corpus_need_not_have_a_case_for_each_target(nanfuzz):
    targets = {"p": {"file": str(PLUGIN)}}
    nanfuzz.write("nanfuzz.yaml", json.dumps({"format": 1, "targets": targets}))
    case = {"op": "cummax", "dtype": "f32", "shape": [1, 3], "axes": [1], "values": [0] * 3}
    nanfuzz.write("corpus/scan.json", case)
    (proof,) = nanfuzz("prove", "--at=corpus", status=0)["proofs"]
    assert proof["op"] == "cummax" and proof["proved"] == [[3, 3]]
    nanfuzz.write("corpus/other.json", case | {"dtype": "f64"})
    assert "no target takes corpus/other.json" in nanfuzz("prove", "--at=corpus", status=3)["error"]


def test_a_race_is_no_proof(nanfuzz):
    result = nanfuzz("prove", "faults/missing-barrier", "--length=32:33", status=1)
    assert kinds(result) == {"race"} and result["proofs"][0]["proved"] == [[32, 32]]


def test_what_has_no_model_is_unknown_with_its_line(nanfuzz):
    result, proof = prove(nanfuzz, "squares", "--length=1:5", "--junit=j.xml", status=3)
    assert (proof["proved"], proof["unknown"]) == ([], [[1, 5]]) and not result["findings"]
    assert "no model of fma.rn.f32" in result["error"] and "plugin.cu:18" in result["error"]
    assert ET.parse(nanfuzz.folder / "j.xml").find(".//error") is not None


def test_what_is_out_of_time_is_unknown(nanfuzz):
    _, proof = prove(nanfuzz, "shuffles", "--length=1:16000", "--time=0.3", status=3)
    assert proof["unknown"][-1][1] == 16000 and proof["reasons"][-1]["reason"] == "out of time"


def test_rows_that_do_not_fit_are_unknown(nanfuzz):
    _, proof = prove(nanfuzz, "shuffles", "--length=341:342", "--max-bytes=4K", status=3)
    assert (proof["proved"], proof["unknown"]) == ([[341, 341]], [[342, 342]])
    assert "--max-bytes" in proof["reasons"][0]["reason"]


def test_an_accepted_finding_is_still_no_proof(nanfuzz):
    prove(nanfuzz, "magic_value", "--length=1", status=1)
    nanfuzz("accept", "nanfuzz-out", status=0)
    result, _ = prove(nanfuzz, "magic_value", "--length=1", "--known=corpus/known.json", status=3)
    assert "there is no proof" in result["error"]


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["builtin/softmax", "--op=softmax"], "softmax cannot be proved"),
        (["builtin/scatter"], "only an op that compares"),
        (["builtin/skip", "--length=1:100000"], "at most 65536 lengths"),
        (["builtin/skip", "--length=200000"], "at most 262144 elements"),
        (["rows.c:f", "--op=max"], "CUDA"),
    ],
)
def test_what_cannot_be_proved_is_bad_usage(nanfuzz, args, words):
    nanfuzz.write("rows.c", "void f(const float *x, long rows, long n, float *v, long *i) {}")
    assert words in nanfuzz("prove", *args, status=2)["error"]


@pytest.mark.bulk
def test_a_project_its_reports_and_several_jobs(nanfuzz):
    argmax = f"file: {ROOT}/examples/argmax.cu, op: argmax, index-type: i32"
    nanfuzz.write(
        "nanfuzz.yaml",
        f"format: 1\ntargets:\n  wrong: {{{argmax}, call: 'argmax<<<rows, 128>>>(x, index, n)'}}\n"
        f"  right: {{file: {PLUGIN}, op: minloc}}\n",
    )
    given = ["--length=1:40", "--jobs=2", "--junit=j.xml", "--sarif=s.json"]
    result = nanfuzz("prove", *given, status=1)
    assert [proof["proved"] for proof in result["proofs"]] == [[], [[1, 40]]]
    cases = ET.parse(nanfuzz.folder / "j.xml").findall(".//testcase")
    assert [len(case.findall("failure")) for case in cases] == [1, 0]
    (run,) = json.loads((nanfuzz.folder / "s.json").read_text())["runs"]
    assert run["results"][0]["locations"][0]["physicalLocation"]["region"]["startLine"] == 11
    page = (nanfuzz.folder / "nanfuzz-out/report.html").read_text()
    assert "at lengths 1:40" in page and "&#60;&#60;&#60;" in page


@pytest.mark.long
def test_triton(nanfuzz):
    shutil.copytree(ROOT / "examples/triton", nanfuzz.folder, dirs_exist_ok=True)
    result = nanfuzz("prove", "--length=17:20", "--jobs=1", status=1)
    assert [proof["proved"] for proof in result["proofs"]] == [[], [[17, 20]]]
    assert result["findings"][0]["where"]["line"] == 13
