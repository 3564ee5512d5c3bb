"""nanfuzz diff and nanfuzz probe."""

import json

import pytest
from conftest import DATA

ROWS = f"{DATA}/rows.c"
SMALL = ("--max-bytes", "16K")


@pytest.mark.parametrize("faulty", [0, 1])
def test_diff_says_whose_side_the_reference_takes(nanfuzz, faulty):
    sides = ["fixed/torch-nan@cpu"]
    sides.insert(faulty, "faults/torch-nan@cpu")
    (finding,) = nanfuzz("diff", *sides, *SMALL, "--cases=200", "--seed=1", status=1)["findings"]
    assert (finding["kind"], finding["shape"]) == ("differs", [1, 2])
    assert finding["reference"] == ("the second", "the first")[faulty]
    assert "FAIL: nan-dropped" in nanfuzz.repro(finding).stdout
    nanfuzz("diff", *sides, finding["case"], status=1)


def test_two_targets_that_are_wrong_alike_do_not_differ(nanfuzz, device):
    run = ("faults/torch-nan@cpu", f"faults/torch-nan@{device}", *SMALL, "--cases=300", "--jobs=2")
    assert nanfuzz("diff", *run, status=0)["slices"] > 0


def test_diff_across_languages_and_what_a_contract_allows(nanfuzz):
    source = "def last(x, axis): return x.max(1), x.shape[1] - 1 - x[:, ::-1].argmax(1)"
    run = (
        "diff",
        f"{ROWS}:right",
        f"{nanfuzz.write('last.py', source)}:last",
        "--op=maxloc",
        *SMALL,
        "--cases=200",
        "--seed=1",
    )
    finding = nanfuzz(*run, status=1)["findings"][0]
    assert finding["reference"] == "the first" and finding["repro"].endswith(".py")
    nanfuzz(*run, "--contract", nanfuzz.write("any.json", {"nan": "propagate"}), status=0)


@pytest.mark.parametrize("names", [("keeps", "flushes"), ("flushes", "keeps")])
def test_each_clamp_is_judged_by_its_own_first_step(nanfuzz, names):
    source = """#include <math.h>
    static float flush(float x) { return fabsf(x) < 0x1p-126f ? copysignf(0, x) : x; }
    static float clamp(float x, float lo, float hi) { return x < lo ? lo : x > hi ? hi : x; }
    #define CLAMP(f, result) void f(const float *x, long n, float lo, float hi, float *value) \\
      { for (long i = 0; i < n; i++) value[i] = result; }
    CLAMP(keeps, clamp(x[i], lo, hi))
    CLAMP(flushes, flush(clamp(x[i], lo, hi)))
    CLAMP(drops, fminf(fmaxf(x[i], lo), hi))"""
    nanfuzz.write("k.c", source)
    rules = nanfuzz.write("rules.json", {"subnormals": "may-flush"})
    run = ("--op=clamp", f"--contract={rules}", "--max-bytes=4K", "--cases=300", "--seed=1")
    nanfuzz("diff", *(f"k.c:{name}" for name in names), *run, status=0)
    pair = (f"k.c:{name.replace('flushes', 'drops')}" for name in names)
    assert {f["severity"] for f in nanfuzz("diff", *pair, *run, status=1)["findings"]} == {"hazard"}


def test_diff_names_the_side_that_crashes_and_pairs_families_by_name(nanfuzz):
    run = ("--op=maxloc", "--length=6:8", "--cases=50", "--seed=1")
    (finding,) = nanfuzz("diff", f"{ROWS}:right", f"{ROWS}:crashes", *run, status=1)["findings"]
    assert finding["kind"] == "crash" and "in the second target" in finding["got"]
    result = nanfuzz("diff", "builtin@cpu", "builtin@cpu", *run, "--dtype=f32", status=0)
    assert [t["name"].count("skip") for t in result["targets"]] == [0, 2]
    assert (
        "in common" in nanfuzz("diff", "faults/clang-min", "faults/short-index", status=3)["error"]
    )


def probe(nanfuzz, *args):
    (result,) = nanfuzz("probe", *args, "--device=cpu", status=0)["probes"]
    contract = json.loads((nanfuzz.folder / result["contract"]).read_text())
    return result["contract"], contract, {rule["rule"]: rule for rule in result["rules"]}


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        (
            "builtin/propagate",
            {
                "nan": "propagate",
                "nan_ties": "first",
                "nan_bits": "input",
                "ties": "first",
                "zeros": "equal",
                "subnormals": "kept",
                "empty": {"value": "nan", "index": -1},
            },
        ),
        (
            "builtin/skip",
            {"nan": "skip", "all_nan": {"value": "nan"}, "signalling_nan": "as-quiet"},
        ),
        ("faults/flushes-subnormals", {"subnormals": "may-flush"}),
        ("faults/finite-seed", {"initial": "losing-finite"}),
        ("fixed/clang-min", {"nan": "first-operand", "zeros": "equal"}),
    ],
)
def test_a_probed_contract_is_one_that_the_target_keeps(nanfuzz, target, expected):
    path, contract, rules = probe(nanfuzz, target, "--dtype=f32", "--length=0:1100")
    assert contract.items() >= expected.items()
    assert all(rules[rule]["witnesses"] for rule in expected)
    nanfuzz.fuzz(
        f"{target}@cpu", *SMALL, "--contract", path, "--fail-on=violation", status=0, cases=500
    )


def test_probe_gives_two_witnesses_where_position_decides(nanfuzz):
    _, contract, rules = probe(nanfuzz, "faults/torch-nan")
    assert contract["nan"] == "unspecified" and "depends on position" in rules["nan"]["behaviour"]
    texts = [witness["text"] for witness in rules["nan"]["witnesses"]]
    assert sorted(text.endswith("gives nan") for text in texts) == [False, True]


def test_probe_sees_magnitudes_and_the_index_base(nanfuzz):
    source = "def f(x, axis): return abs(x).argmax(axis) + 1"
    _, contract, _ = probe(nanfuzz, f"{nanfuzz.write('blas.py', source)}:f", "--op=argmax")
    assert (contract["index_base"], contract["by_magnitude"], contract["ties"]) == (
        1,
        True,
        "first",
    )
