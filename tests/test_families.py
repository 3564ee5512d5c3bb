"""The families beyond the basic reductions: their judges, and each command on them."""

import json
import math
import random
import subprocess
import sys
import xml.etree.ElementTree as ET

import pytest
from conftest import DATA, ROOT

NUMPY = f"{DATA}/numpy_ops.py"
SMALL = ("--max-bytes=16K",)
FAMILIES = [
    "integers",
    "absmax",
    "scan",
    "segment",
    "scatter",
    "pool",
    "elementwise",
    "order",
    "softmax",
]
OPS = [
    "maxloc",
    "minloc",
    "absmax",
    "cummax",
    "cummin",
    "segmax",
    "segmin",
    "scattermax",
    "scattermin",
    "maxpool",
    "adaptive-maxpool",
    "maximum",
    "minimum",
    "clamp",
    "relu",
    "topk",
    "sort",
    "kth",
    "softmax",
    "logsoftmax",
    "logsumexp",
]


def test_each_judge_agrees_with_numpy(nanfuzz):
    (target,) = nanfuzz.fuzz(NUMPY, "--max-bytes=2K", status=0, cases=6000)["targets"]
    assert sorted(target["covered"]["ops"]) == sorted(OPS) and not target["untested"]["dtypes"]


@pytest.mark.long
def test_each_judge_agrees_with_pytorch(nanfuzz):
    (target,) = nanfuzz.fuzz(f"{DATA}/torch_ops.py@cpu", *SMALL, status=0, cases=4000)["targets"]
    assert not target["untested"]["ops"]


def random_case(rng, op):
    is_float = "soft" in op or op == "logsumexp" or rng.random() < 0.7
    pool = [0, 1, 2, -1, -3, 7, *(["nan", "inf", "-inf", "-0", 0.5] if is_float else [])]
    height, width = rng.randint(1, 4) if "pool" in op else 1, rng.choice([1, 2, 3, 6, 40])
    n = height * width

    def draw(count):
        return rng.choices(rng.sample(pool, 4), k=count)

    case = {"op": op, "dtype": "f32" if is_float else "i64", "values": draw(n), "shape": [n]}
    if op.startswith("seg"):
        case["offsets"] = [0, *sorted(rng.choices(range(n + 1), k=3)), n]
    elif op.startswith("scatter"):
        case |= {"ids": rng.choices(range(3), k=n), "value": draw(3)}
    elif op == "maxpool":
        case |= {"shape": [1, height, width], "window_h": 1, "window_w": 3, "pad_w": 1}
        case |= {"stride_h": rng.randint(1, 2), "stride_w": rng.randint(1, 3)}
    elif op == "adaptive-maxpool":
        case |= {"shape": [1, height, width], "out_height": 2, "out_width": rng.randint(1, 5)}
    elif op in ("maximum", "minimum", "clamp"):
        case |= {"lo": -1, "hi": 2} if op == "clamp" else {"y": draw(n)}
    elif op != "relu":
        case |= {"axes": [0], **({"k": rng.randint(1, n)} if op in ("topk", "kth") else {})}
    return case


def test_each_judge_rejects_each_single_corruption(nanfuzz):
    rng = random.Random(1)
    for i in range(60 * len(OPS)):
        nanfuzz.write(f"cases/{i}.json", random_case(rng, OPS[i % len(OPS)]))
    assert nanfuzz("replay", NUMPY, "cases", status=0)["targets"][0]["skipped"] == 0
    nanfuzz("replay", NUMPY, "cases", "--junit=all.xml", status=1, env={"CORRUPT": "1"})
    tests = list(ET.parse(nanfuzz.folder / "all.xml").iter("testcase"))
    assert len(tests) == 60 * len(OPS)
    assert [test.get("name") for test in tests if test.find("failure") is None] == []


@pytest.mark.parametrize(
    "op", ["cummin", "segmax", "scattermin", "maxpool", "minimum", "clamp", "topk", "softmax"]
)
def test_a_python_repro_fails_while_the_fault_is_there(nanfuzz, monkeypatch, op):
    monkeypatch.setenv("CORRUPT", "1")
    case = nanfuzz.write("case.json", random_case(random.Random(2), op))
    (finding,) = nanfuzz("replay", NUMPY, case, status=1)["findings"]
    assert f"FAIL: {finding['kind']}" in nanfuzz.repro(finding).stdout
    monkeypatch.delenv("CORRUPT")
    assert nanfuzz.repro(finding).stdout == "pass\n"


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.bulk
def test_the_correct_kernels_are_clean(nanfuzz, device, family):
    run = (f"builtin/{family}@{device}", "--max-bytes=64K")
    (target,) = nanfuzz.fuzz(*run, status=0, cases=500)["targets"]
    assert not target["untested"]["ops"] and not target["untested"]["dtypes"]


@pytest.mark.parametrize(
    ("name", "kind", "most"),
    [
        ("topk-starts-at-zero", "duplicate-index", 2),
        ("pool-uniform-windows", None, 5),
        ("softmax-masked-prefix", "nan-returned", 5),
        ("int-idle-lanes-zero", "wrong-value", 33),
        ("scatter-merges-across-gap", None, 3),
        ("segment-skips-empty", "unwritten-output", 1),
    ],
)
@pytest.mark.bulk
def test_a_fault_is_minimized_and_its_repro_follows_the_fix(nanfuzz, name, kind, most):
    (finding,) = nanfuzz.fuzz(f"faults/{name}@cpu", *SMALL, "--stop-on-first", status=1)["findings"]
    assert kind in (None, finding["kind"]) and math.prod(finding["shape"]) <= most
    assert f"FAIL: {finding['kind']}" in nanfuzz.repro(finding).stdout
    if name.startswith(("topk", "scatter")):
        assert nanfuzz.repro(finding, "-DFIXED=1").stdout == "pass\n"
    assert "expected</i>" in (nanfuzz.folder / "nanfuzz-out/report.html").read_text()


@pytest.mark.parametrize("function", ["two_pass", "online"])
@pytest.mark.bulk
def test_the_softmax_bound_passes_plain_f32_at_any_length(nanfuzz, function):
    run = (f"{DATA}/softmaxes.c:{function}", "--op=softmax")
    nanfuzz.fuzz(*run, "--max-bytes=1M", status=0, cases=2000)
    long = {"op": "softmax", "dtype": "f32", "shape": [1, 2**22], "fill": -17, "set": {"0": 0}}
    nanfuzz("replay", *run, nanfuzz.write("long.json", long), status=0)  # the sum never moves
    strict = nanfuzz("replay", *run, "long.json", "--rtol=1e-3", status=1)
    assert strict["findings"][0]["kind"] == "inaccurate"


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
nanfuzz.check(narrow(1), **options)
nanfuzz.check(lambda x, axis, k: -np.sort(-x, axis).take(range(k), axis), op="topk",
              params={"k": "1:3"}, contract={"nan": "skip"}, cases=200, max_bytes="4K", seed=1)
try:
    nanfuzz.check(narrow(1), atol=0, **options)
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
    assert done.stdout == "inaccurate\n", done.stderr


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
    {"blanket", "", run, ~0U, ~0U}};
NF_PLUGIN(targets)"""


def test_a_plugin_of_version_2(nanfuzz):
    run = (nanfuzz.write("k.c", PLUGIN) + "/scatter", *SMALL)
    (target,) = nanfuzz.fuzz(*run, "--cflags=-DFIXED=1", status=0, cases=1000)["targets"]
    assert target["covered"]["layouts"] == ["strided", "reversed"]
    (finding,) = nanfuzz.fuzz(*run, "--cflags=-DFIXED=0", "--stop-on-first", status=1)["findings"]
    assert finding["input"].startswith("shape [1], segments 5: ") and "ids: [4]" in finding["input"]
    assert "FAIL: wrong-value" in nanfuzz.repro(finding).stdout
    assert nanfuzz.repro(finding, "-UFIXED -DFIXED=1").stdout == "pass\n"
    (target,) = nanfuzz("targets", "k.c/blanket", "--cflags=-DFIXED=1", status=0)["targets"]
    assert (len(target["ops"]), len(target["dtypes"])) == (6, 6)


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
        ("builtin/order --param=k=0", "k is at least 1"),
        ("builtin/order --param=kk=1", "no op has a size named kk"),
        ("builtin/order --param=k", "is not NAME=N"),
        ("builtin/scan --param=k=1", "no op of these targets has k"),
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
