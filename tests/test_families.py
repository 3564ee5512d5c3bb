"""The families beyond the basic reductions: their judges, and their kernels, right and faulty."""

import math
import random
import xml.etree.ElementTree as ET

import pytest
from conftest import DATA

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
def test_the_softmax_bound_passes_plain_f32_while_a_row_adds_up(nanfuzz, function):
    run = (f"{DATA}/softmaxes.c:{function}", "--op=softmax")
    nanfuzz.fuzz(*run, "--max-bytes=1M", status=0, cases=2000)
    long = {"op": "softmax", "dtype": "f32", "shape": [1, 2**20], "fill": -17, "set": {"0": 0}}
    nanfuzz("replay", *run, nanfuzz.write("long.json", long), status=0)  # the sum never moves
    strict = nanfuzz("replay", *run, "long.json", "--rtol=1e-3", status=1)
    assert strict["findings"][0]["kind"] == "inaccurate"
    nanfuzz("replay", *run, nanfuzz.write("long.json", long | {"shape": [1, 2**22]}), status=1)
