"""Case, contract and known-findings files: as people write them, and as they get them wrong."""

import json

import pytest

CLEAN = (
    '{"format": 1, "op": "min", "dtype": "f32", "shape": [2, 2], "axes": [1], '
    '"values": [0.1, "inf", "-0", 0]}'
)
CASE = json.loads(CLEAN)
TARGET = "faults/clang-min@cpu"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace(", ", ",\r\n\t"),
        CLEAN.encode("utf-16"),
        ("\ufeff" + CLEAN).encode("utf-16-be"),
        CLEAN.upper(),
        CLEAN.replace('"inf"', "Infinity").replace('"-0"', "-0"),
        CLEAN.replace('"-0"', "-0.0").replace("0.1", "1e-1").replace("[2, 2]", "[2.0, 2.0]"),
        CLEAN.replace('"-0"', '"bits:0x80000000"').replace("0.1", '"0x1.99999ap-4"'),
        json.dumps({**CASE, "dtype": "float32", "axes": [-1], "note": "a [note]: -0"}),
        json.dumps({**CASE, "values": [[0.1, float("inf")], [-0.0, 0]]}),
        json.dumps({**CASE, "axes": 0, "values": [0.1, "-0", "inf", 0]}),
        json.dumps({**CASE, "strides": [-1, 5], "offset": 3}),
        CLEAN.replace(
            '"values": [0.1, "inf", "-0", 0]', '"fill": 0, "set": {"2": -0, "0": 0.1, "1": "inf"}'
        ),
    ],
)
def test_each_spelling_gives_the_same_case(nanfuzz, content):
    (finding,) = nanfuzz("replay", TARGET, nanfuzz.write("a case.json", content), status=1)[
        "findings"
    ]
    assert finding["kind"] == "zero-sign"
    assert nanfuzz.case(finding)["values"] == ["0.1", "inf", "-0", 0]


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (CLEAN.encode("utf-16-be"), "save the file as UTF-8"),
        ("", "line 1"),
        (CLEAN.replace(", ", ",\n").replace("[1]", "[1"), "line 7"),
        ("[" * 100, "nested deeper"),
        (b"\xff\xff{}", "not UTF-8"),
        (CLEAN.replace('"format": 1, ', ""), '"format" is missing'),
        (CLEAN.replace('"op"', '"axes": [0], "op"'), "duplicate"),
        ({**CASE, "format": 3}, "needs a newer nanfuzz"),
        ({**CASE, "axis": 1}, 'the key "axis" is not one of'),
        ({**CASE, "values": [1, 2, 3]}, 'has 3 elements, and "shape" needs 4'),
        ({**CASE, "values": [[1, 2], [3]]}, "axis 1 needs a list of 2"),
        ({**CASE, "values": [1, 2, None, 4]}, "values[2]: expected a number"),
        ({**CASE, "dtype": "f8e4m3"}, "values[1]: f8e4m3 cannot hold inf"),
        ({**CASE, "fill": 0}, "either"),
        ({**CASE, "axes": [2]}, "axes[0] must be an integer from -2 to 1"),
        ({**CASE, "axes": [1, -1]}, "axis 1 twice"),
        ({**CASE, "shape": [1] * 9}, "limit on rank is 8"),
        ({**CASE, "shape": [2**30, 2**30]}, "2^40"),
        ({**CASE, "strides": [0, 1]}, "different values in one place"),
        ({**CASE, "before": [{"op": "min"}]}, 'before[0]: "dtype" is missing'),
        (
            CLEAN.replace('"values": [0.1, "inf", "-0", 0]', '"fill": 0, "set": {"4": 1}'),
            "not a position below 4",
        ),
    ],
)
def test_a_bad_case_names_the_file_and_the_place(nanfuzz, content, text):
    error = nanfuzz("replay", TARGET, nanfuzz.write("bad.json", content), status=2)["error"]
    assert error.startswith("bad.json: ") and text in error


def test_a_huge_case_is_skipped_not_allocated(nanfuzz):
    case = nanfuzz.write(
        "huge.json", {"op": "min", "dtype": "f32", "shape": [2**39], "axes": [0], "fill": 0}
    )
    assert nanfuzz("replay", "builtin/skip", case, status=3)["targets"][0]["skips"] == {
        "more bytes than --max-bytes": 1
    }


def test_a_contract_file_changes_the_verdict_and_survives_the_finding(nanfuzz):
    case = nanfuzz.write("case.json", CASE)
    nanfuzz(
        "replay",
        TARGET,
        case,
        "--contract",
        nanfuzz.write("c.json", {"base": "cxx", "zeros": "either"}),
        status=0,
    )
    rules = {
        "name": "ours",
        "nan": "skip",
        "zeros": "ordered",
        "initial": 0.5,
        "all_nan": {"value": "losing-inf", "index": -1},
        "sources": {"zeros": "our manual, page 3"},
    }
    (finding,) = nanfuzz(
        "replay", TARGET, case, "--contract", nanfuzz.write("c.json", rules), status=1
    )["findings"]
    written = (nanfuzz.folder / finding["case"]).with_name("contract.json")
    assert json.loads(written.read_text()).items() >= {**rules, "initial": "0.5"}.items()
    assert (
        nanfuzz("replay", TARGET, case, "--contract", written, status=1)["findings"][0]["id"]
        == finding["id"]
    )


ENTRY = {"target": "faults/clang-min", "kind": "zero-sign", "reason": "why", "case": CASE}


@pytest.mark.parametrize(
    ("change", "status"),
    [
        ({}, 0),
        ({"when": {"ops": ["min", "max"], "dtypes": "f32,f16", "length": "1:8", "rows": 2}}, 0),
        ({"target": "faults/torch-nan"}, 1),
        ({"target": "clang-min"}, 1),
        ({"kind": "wrong-value"}, 1),
        ({"when": {"length": "3:"}}, 1),
        ({"when": {"dtypes": ["f64"]}}, 1),
        ({"case": {**CASE, "values": [0, "nan", "-0", 0]}}, 1),
    ],
)
def test_a_known_entry_covers_only_what_it_says(nanfuzz, change, status):
    known = nanfuzz.write("known.json", {"findings": [{**ENTRY, **change}]})
    result = nanfuzz(
        "replay", TARGET, nanfuzz.write("case.json", CASE), "--known", known, status=status
    )
    assert result["findings"][0]["known"] == (status == 0)


@pytest.mark.parametrize(
    ("option", "content", "text"),
    [
        ("--contract", {"nan": "ignore"}, '"nan": "ignore" is not one of'),
        ("--contract", {"tie": "first"}, 'the key "tie"'),
        ("--contract", {"empty": {"value": "big"}}, '"empty"'),
        ("--contract", {"initial": "nan"}, "cannot be nan"),
        ("--known", {"findings": [{**ENTRY, "kind": "odd"}]}, 'findings[0]: "kind"'),
        ("--known", {"findings": [ENTRY, {**ENTRY, "case": "absent.json"}]}, "findings[1]"),
        ("--known", {"findings": [{**ENTRY, "when": {"length": "long"}}]}, '"when": "length"'),
        ("--known", {"findings": [{**ENTRY, "when": {"rows": -1}}]}, '"when": "rows"'),
    ],
)
def test_other_bad_files(nanfuzz, option, content, text):
    error = nanfuzz("fuzz", TARGET, option, nanfuzz.write("bad.json", content), status=2)["error"]
    assert "bad.json: " in error and text in error
