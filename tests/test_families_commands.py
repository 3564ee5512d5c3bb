"""The commands and options on the families: references, probe, calls, plug-ins, bad input."""

import json
import math
import subprocess
import sys

import pytest
from conftest import DATA, ROOT

SMALL = ("--max-bytes=16K",)

REFERENCES = {
    "right.py:right": """import numpy as np
def right(x, axis):
    top = np.abs(x).max(axis, keepdims=True)
    return np.rint(x / np.where(top == 0, 1, top) * 127)""",
    "right.c:right": """#include <math.h>
void right(const float *x, int64_t rows, int64_t n, float *value) {
  for (int64_t r = 0; r < rows; r++, x += n, value += n) {
    float top = 0;
    for (int64_t i = 0; i < n; i++) top = fmaxf(top, fabsf(x[i]));
    for (int64_t i = 0; i < n; i++) value[i] = rintf(x[i] / (top ? top : 1) * 127);
  }
}""",
}
QUANTIZE = (f"{DATA}/quantize.cu", "--call=quantize<<<rows, 1>>>(x, n, value)", "--op=map", *SMALL)


@pytest.mark.parametrize("reference", REFERENCES)
@pytest.mark.bulk
def test_a_fused_kernel_against_its_reference(nanfuzz, reference):
    nanfuzz.write(reference.partition(":")[0], REFERENCES[reference])
    numbers = nanfuzz.write("numbers.json", {"nan": "not-allowed"})
    run = (*QUANTIZE, "--device=cpu", "--reference", reference, "--contract", numbers)
    (finding,) = nanfuzz.fuzz(*run, "--stop-on-first", status=1)["findings"]
    assert (finding["kind"], finding["input"]) == ("nan-returned", "shape [1, 1], axis 1: [0]")
    assert "FAIL: nan-returned" in nanfuzz.repro(finding).stdout
    nanfuzz.fuzz(*run, "--cflags=-DFIXED", status=0, cases=500)


@pytest.mark.bulk
def test_check_takes_a_reference_and_another_value_type(nanfuzz):
    script = """import nanfuzz, numpy as np
def narrow(step):
    return lambda x, axis: np.clip(np.nan_to_num(x), -100, 100).astype(np.int8) + np.int8(step)
options = dict(op="map", reference=narrow(0), value_type="i8", cases=200, max_bytes="4K", seed=1)
nanfuzz.check(narrow(1), atol=1, **options)
nanfuzz.check(lambda x, axis, k: -np.sort(-x, axis).take(range(k), axis), op="topk",
              params={"k": "1:3"}, contract={"nan": "skip"}, cases=200, max_bytes="4K", seed=1)
try:
    nanfuzz.check(narrow(1), **options)
except nanfuzz.FindingsError as error:
    print(error.result["findings"][0]["kind"])"""
    command = [
        "env",
        f"PYTHONPATH={nanfuzz.prefix}/lib/nanfuzz/python",
        sys.executable,
        "-c",
        script,
    ]
    done = subprocess.run(command, cwd=nanfuzz.folder, capture_output=True, text=True)
    assert done.stdout == "wrong-value\n", done.stderr


SEGMENTS = """#include <math.h>
#include <stdint.h>
void f(const float *x, int64_t n, const int32_t *offsets, int64_t segments, float *value,
       int32_t *index) {
  for (int64_t s = 0; s < segments; s++) {
    value[s] = -INFINITY, index[s] = -1;
    for (int i = offsets[s]; i < offsets[s + 1]; i++)
      if (!isnan(x[i]) && x[i] >= value[s]) value[s] = x[i], index[s] = i;
  }
}"""


def test_probe_finds_a_familys_rules(nanfuzz):
    run = (nanfuzz.write("k.c", SEGMENTS) + ":f", "--op=segmax", "--index-type=i32")
    (probe,) = nanfuzz("probe", *run, status=0)["probes"]
    found = {rule["rule"]: rule["behaviour"] for rule in probe["rules"]}
    assert [found[key] for key in ("segment_index", "nan", "ties")] == ["absolute", "skip", "last"]
    assert "unexplained" not in found
    nanfuzz.fuzz(*run, *SMALL, "--contract", probe["contract"], status=0, cases=1000)
    (finding,) = nanfuzz.fuzz(*run, *SMALL, "--stop-on-first", status=1)["findings"]
    assert f"FAIL: {finding['kind']}" in nanfuzz.repro(finding).stdout


@pytest.mark.parametrize(
    ("body", "rules"),
    [
        ("np.argsort(x, axis, stable=True)[:, :k]", {"topk": "smallest", "stable": True}),
        ("np.sort(x, axis)[:, -k:]", {"sorted": False}),
        ("-np.sort(-x, axis)[:, :k]", {"nan_order": "last"}),
    ],
)
def test_the_rules_of_order(nanfuzz, body, rules):
    source = (
        f"import nanfuzz, numpy as np\n@nanfuzz.target(op='topk')\ndef f(x, axis, k): return {body}"
    )
    run = (nanfuzz.write("k.py", source), "--max-bytes=2K")
    contract = nanfuzz.write("c.json", {"base": "numpy", **rules})
    nanfuzz.fuzz(*run, "--contract", contract, status=0, cases=500)
    (finding,) = nanfuzz.fuzz(*run, "--stop-on-first", status=1)["findings"]
    assert math.prod(finding["shape"]) == 2 and "FAIL" in nanfuzz.repro(finding).stdout


def test_a_call_has_the_parameters_within_their_limits(nanfuzz):
    source = nanfuzz.write("k.cpp", "#include <algorithm>\n#include <cassert>\n#include <vector>")
    call = """assert(k == 2 || k == 40);
        for (int64_t r = 0; r < rows; r++) {
          std::vector<T> row(x + r * n, x + r * n + n);
          std::sort(row.rbegin(), row.rend());
          std::copy_n(row.begin(), k, value + r * k);
        }"""
    run = (source, "--call", call, "--op=topk", "--dtype=i16,u64", "--param=k=2,40", *SMALL)
    nanfuzz.fuzz(*run, status=0, cases=500)
    tests = nanfuzz("conform", *run, "--level=quick", "--filter=p*/i16", status=0)["tests"]
    assert [(t["name"], t["status"]) for t in tests] == [
        ("pairs/topk/i16", "pass"),
        ("parameters/topk/i16", "pass"),
    ]


@pytest.mark.parametrize(
    "name",
    [
        "scan-later-tie",
        "segment-skips-empty",
        "scatter-signed-bits",
        "pool-clips-first",
        "maximum-second-nan",
        "topk-masks-with-inf",
        "softmax-masked-prefix",
    ],
)
def test_the_suite_and_diff(nanfuzz, name):
    suite = ("--level=quick", "--max-bytes=64K", "--jobs=1")
    group = {"scan": "tie", "softmax": "extremes"}.get(name.split("-")[0], "parameters")
    suite = (*suite, "--filter", "pairs" if name.startswith("maximum") else group)
    nanfuzz("conform", f"fixed/{name}@cpu", *suite, status=0)
    case = ROOT / "corpus/faults" / name
    result = nanfuzz("diff", f"fixed/{name}@cpu", f"faults/{name}@cpu", case, status=1)
    assert result["findings"][0]["reference"] == "the first"
    nanfuzz("diff", f"faults/{name}@cpu", f"faults/{name}@cpu", case, status=0)
    nanfuzz("conform", f"faults/{name}@cpu", *suite, status=1)


def test_an_accepted_fault_stays_green(nanfuzz):
    run = ("faults/scatter-drops-nan@cpu", "--max-bytes=4K")
    nanfuzz.fuzz(*run, "--out=first", status=1, cases=100)
    nanfuzz("accept", "first", status=0)
    nanfuzz.fuzz(*run, "--known=corpus/known.json", status=0, cases=100, seed=2)


PLUGIN = """#include <nanfuzz/target.h>
static nf_status run(const nf_call *call) {
  const int16_t *x = call->input->data;
  const int64_t *ids = nf_call_tensor(call, "ids")->data;
  int16_t *value = call->value->data;
  if (call->dtype != NF_DTYPE_I16 || call->is_max || nf_call_size(call, "segments") > 5 ||
      call->value->ndim != 1)
    return NF_ERROR;
  for (int64_t i = 0; i < call->length; i++)
    if (x[i * call->input->strides[0]] < value[ids[i]] && (ids[i] < 4 || FIXED))
      value[ids[i]] = x[i * call->input->strides[0]];
  return NF_OK;
}
static const nf_target targets[] = {
    {"scatter", "", run, .dtypes = NF_DTYPE_I16, .takes = NF_TAKES_STRIDES | NF_TAKES_REVERSED,
     .op_names = "scattermin", .params = "segments=1:5"},
    {"blanket", "", run, NF_OP_MAX, ~0U}};
NF_PLUGIN(targets)"""


def test_a_plugin_of_version_2(nanfuzz):
    run = (nanfuzz.write("k.c", PLUGIN) + "/scatter", *SMALL)
    (target,) = nanfuzz.fuzz(*run, "--cflags=-DFIXED=1", status=0, cases=1000)["targets"]
    assert target["covered"]["layouts"] == ["strided", "reversed"]
    (finding,) = nanfuzz.fuzz(*run, "--cflags=-DFIXED=0", "--stop-on-first", status=1)["findings"]
    assert finding["input"].startswith("shape [1], segments 5: ") and "ids: [4]" in finding["input"]
    assert "FAIL: wrong-value" in nanfuzz.repro(finding).stdout
    assert nanfuzz.repro(finding, "-UFIXED -DFIXED=1").stdout == "pass\n"
    error = nanfuzz("targets", "k.c/blanket", "--cflags=-DFIXED=1", status=2)["error"]
    assert "bits that are no NF_DTYPE_*" in error


def test_a_project_file_has_parameters_and_references(nanfuzz):
    nanfuzz.write(
        "nanfuzz.yaml",
        f"""format: 1
max-bytes: 16K
targets:
  online: {{file: {DATA}/softmaxes.c, function: online, op: map,
    reference: "{DATA}/softmaxes.c:two_pass",
    rtol: 1e-2, contract: numbers.json}}
  zero: {{file: k.c, op: kth, call: "*value = 0", param: [k=2:3], rows: 1}}""",
    )
    nanfuzz.write("numbers.json", {"nan": "not-allowed"})
    nanfuzz.write("k.c", "")
    nanfuzz.fuzz("online", status=0, cases=300)
    (finding,) = nanfuzz.fuzz("zero", "--stop-on-first", status=1)["findings"]
    assert "shape [1, 2], axis 1, k 2: " in finding["input"]


PLANE = {"op": "maxpool", "shape": [1, 1, 2], "stride_h": 1, "stride_w": 1, "window_h": 1}


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ({"op": "topk", "k": 3}, "k is more than n"),
        ({"op": "topk"}, '"k" is missing'),
        ({"op": "sort", "k": 1}, '"k"'),
        ({"op": "segmax", "offsets": [0, 2, 1, 2]}, "offsets must not fall, and offsets[2] does"),
        ({"op": "segmax", "offsets": [0, 1]}, "end at n"),
        ({"op": "segmax", "offsets": []}, "there is no segment"),
        (
            {"op": "scattermax", "ids": [0, -1], "segments": 2},
            "ids[1] is -1, which is out of range",
        ),
        ({"op": "scattermax", "ids": [0], "value": [0]}, '"ids": "values" has 1 elements'),
        ({**PLANE, "window_w": 2, "pad_w": 2}, "a window may hold nothing"),
        ({**PLANE, "window_w": 3}, "larger than the padded plane"),
        ({**PLANE, "window_w": 1, "out_width": 5}, "the rest makes it 2"),
        ({"op": "clamp", "lo": 1, "hi": 0}, "lo is above hi"),
        ({"op": "softmax", "dtype": "i32"}, "it is for floats"),
        ({"op": "cummax", "dtype": "u8", "values": [1, 256]}, "u8 cannot hold 256"),
    ],
)
def test_an_illegal_case(nanfuzz, case, cause):
    path = nanfuzz.write("case.json", {"dtype": "f32", "shape": [2], "values": [1, 2], **case})
    assert cause in nanfuzz("replay", "builtin/scan@cpu", path, status=2)["error"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("builtin/order --op=topk --param=k=9 --length=1:8", "k is more than n"),
        ("builtin/order --param=k=0", "a parameter is below its least value"),
        ("builtin/order --param=kk=1", "has a size named kk"),
        ("builtin/order --param=k", "is not NAME=N"),
        ("builtin/scan --param=k=1", "none of these targets has a size named k"),
        ("builtin/pool --op=maxpool --param=window_h=1 --param=pad_h=1", "may hold nothing"),
        (f"{DATA}/softmaxes.c:online --op=map", "needs --reference"),
        (f"{DATA}/softmaxes.c:online --op=softmax --dtype=i32", "is for floats"),
        (f"{DATA}/softmaxes.c:online --op=softmax,sort", "cannot be both"),
        (f"{DATA}/softmaxes.c:online --op=topk", "online(x, rows, n, k, value, index)"),
        ("builtin/softmax --rtol=-1", "not a tolerance"),
    ],
)
def test_illegal_options(nanfuzz, arguments, cause):
    assert (
        cause in nanfuzz("fuzz", *arguments.split(), "--device=cpu", "--cases=1", status=2)["error"]
    )


def test_an_array_takes_its_parameters_from_the_options(nanfuzz):
    numpy = pytest.importorskip("numpy")
    numpy.save(nanfuzz.folder / "x.npy", numpy.array([[0, 1, -numpy.inf, 2]], numpy.float32))
    run = ("minimize", "faults/topk-masks-with-inf@cpu", "x.npy", "--op=topk")
    assert "--param k=N" in nanfuzz(*run, status=2)["error"]
    (finding,) = nanfuzz(*run, "--param=k=4", status=1)["findings"]
    assert json.loads((nanfuzz.folder / finding["case"]).read_text())["k"] == 4


@pytest.mark.parametrize(("status", "got"), [(0, 1e-45), (0, 0), (1, 3e-45), (1, 1)])
def test_a_clamp_that_may_flush_gives_its_bound_or_zero(nanfuzz, status, got):
    source = nanfuzz.write("mine.py", f"def f(x, lo, hi): return x * 0 + {got}")
    case = {"op": "clamp", "dtype": "f32", "shape": [1], "axes": [0], "values": [0]}
    case |= {"lo": 1e-45, "hi": 1, "repeat": 2}  # a repeated call is judged with no shortcut
    case = nanfuzz.write("case.json", case)
    contract = nanfuzz.write("contract.json", {"subnormals": "may-flush"})
    nanfuzz("replay", f"{source}:f", case, "--contract", contract, status=status)
